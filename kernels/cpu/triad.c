#include "kernels/triad.h"

#include "kernels/cpu/isa.h"
#include "kernels/cpu/prefetch.h"

enum { RUN_BYTES = 2 * CACHE_LINE }; /* prefetched at a time */
enum { PIECE = 1 << 16, RUN = RUN_BYTES / sizeof(double), AHEAD = PREFETCH_BYTES / sizeof(double) };

HS_INLINE void triad_run(triad arrays, int64_t first, int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        arrays.a[first + i] = arrays.b[first + i] + 3 * arrays.c[first + i];
}

/* Prefetched as the sweeps are, or it would flatter them. */
HS_INLINE void triad_runs(triad arrays, int64_t first, int64_t end) {
    for (; first + RUN <= end; first += RUN) {
        prefetch_bytes(arrays.a + first + AHEAD, RUN_BYTES);
        prefetch_bytes(arrays.b + first + AHEAD, RUN_BYTES);
        prefetch_bytes(arrays.c + first + AHEAD, RUN_BYTES);
        triad_run(arrays, first, RUN);
    }
    triad_run(arrays, first, end - first);
}

FOR_EACH_ISA(triad_range, triad_runs, (triad arrays, int64_t first, int64_t end),
             (arrays, first, end))

void cpu_triad(const void *work) {
    const triad arrays = *(const triad *)work;
#pragma omp parallel for schedule(static)
    for (int64_t first = 0; first < arrays.count; first += PIECE)
        triad_range(arrays, first, first + PIECE < arrays.count ? first + PIECE : arrays.count);
}

#ifdef HALOSTREAM_HAS_CUDA
int (*const launch_triad)(const triad *, void *) = cuda_triad;
#else
int (*const launch_triad)(const triad *, void *) = 0;
#endif
