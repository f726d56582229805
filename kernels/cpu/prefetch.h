#ifndef KERNELS_CPU_PREFETCH_H
#define KERNELS_CPU_PREFETCH_H

#include "kernels/sweep.h"

/* A loop asks for memory this far ahead of where it works. */
enum { PREFETCH_BYTES = 3072 };

/* Any address is harmless. */
HS_INLINE void prefetch_bytes(const void *first, int64_t bytes) {
    for (int64_t i = 0; i < bytes; i += CACHE_LINE)
        __builtin_prefetch((const char *)first + i);
}

#endif
