/* Stores that pass the caches by, so that a line is not read from memory only to be replaced. These
 * are built-ins, since the header of the intrinsics declares names that a model may want. */
#ifndef KERNELS_CPU_STREAMING_H
#define KERNELS_CPU_STREAMING_H

#include "kernels/sweep.h"

typedef long long streamed_unit __attribute__((vector_size(16), may_alias));

HS_INLINE void stream_unit(streamed_unit *to, streamed_unit value) {
#if defined(__clang__)
    __builtin_nontemporal_store(value, to);
#elif defined(__x86_64__) && !defined(__NVCOMPILER)
    __builtin_ia32_movntdq(to, value);
#else
    *to = value;
#endif
}

HS_INLINE void stream_lines(void *to, const void *from, size_t bytes) {
    streamed_unit *line = to;
    const streamed_unit *values = from;
    enum { UNITS = CACHE_LINE / sizeof *line };
    for (size_t done = 0; done < bytes; done += CACHE_LINE, line += UNITS, values += UNITS)
#pragma GCC unroll 4
        for (int i = 0; i < UNITS; i++)
            stream_unit(line + i, values[i]);
}

/* Both addresses lie equally far into a cache line. Only whole lines are streamed. */
HS_INLINE void stream_bytes(void *to, const void *from, size_t bytes) {
    const size_t head = (size_t)min64((int64_t)(-(uintptr_t)to % CACHE_LINE), (int64_t)bytes);
    const size_t end = bytes - (bytes - head) % CACHE_LINE;
    if (head > 0)
        __builtin_memcpy(to, from, head);
    stream_lines((char *)to + head, (const char *)from + head, end - head);
    if (end < bytes)
        __builtin_memcpy((char *)to + end, (const char *)from + end, bytes - end);
}

/* Before another thread reads what was streamed. */
HS_INLINE void finish_streaming(void) {
#if defined(__x86_64__) && !defined(__NVCOMPILER)
    __builtin_ia32_sfence();
#endif
}

#endif
