#include "kernels/cpu/threads.h"

#include <omp.h>
#include <stdlib.h>
#include <unistd.h>

enum { PARALLEL_CELLS = 16384, TILES_PER_THREAD = 4, FEWEST_PLANES = 16 };

/* Too large for a thread's stack, so it is kept until the process ends. */
static char (*scratch_of_thread)[SWEEP_SCRATCH_BYTES];

/* Of one core; 0 or less if unknown. Asking is slow in a virtual machine. */
static int64_t l2_bytes;

bool cpu_allocate_scratch(void) {
    const size_t threads = (size_t)max64(omp_get_max_threads(), omp_get_num_procs());
    if (!scratch_of_thread) {
        scratch_of_thread = aligned_alloc(CACHE_LINE, threads * SWEEP_SCRATCH_BYTES);
        l2_bytes = sysconf(_SC_LEVEL2_CACHE_SIZE);
    }
    return scratch_of_thread;
}

/* Thinner than `most` where the threads would otherwise have too few tiles to finish together. */
static int64_t tile_planes(hs_box box, const int64_t most[AXES]) {
    const int64_t per_layer =
        divide_up(box_extent(box, X), most[X]) * divide_up(box_extent(box, Y), most[Y]);
    const int64_t wanted = TILES_PER_THREAD * (int64_t)omp_get_max_threads();
    const int64_t layers = divide_up(wanted, max64(per_layer, 1));
    const int64_t planes = max64(divide_up(box_extent(box, Z), layers), FEWEST_PLANES);
    return even_part(box_extent(box, Z), min64(planes, most[Z]));
}

static void sweep_box(const sweep *work, hs_box box) {
    int64_t most[AXES];
    work->kernel->size_tiles(work, box, l2_bytes, most);
    const int64_t planes = tile_planes(box, most);
#pragma omp parallel for collapse(3) schedule(dynamic) if (box_volume(box) >= PARALLEL_CELLS)
    for (int64_t z = box.lo[Z]; z < box.hi[Z]; z += planes)
        for (int64_t x = box.lo[X]; x < box.hi[X]; x += most[X])
            for (int64_t y = box.lo[Y]; y < box.hi[Y]; y += most[Y]) {
                const hs_box slab = box_clip(box, Z, z, z + planes);
                work->kernel->update_tile(
                    work, box_clip(box_clip(slab, Y, y, y + most[Y]), X, x, x + most[X]),
                    scratch_of_thread[omp_get_thread_num()]);
            }
}

void cpu_sweep(const void *work) {
    const sweep *all = work;
    for (int i = 0; i < all->box_count; i++)
        sweep_box(all, all->boxes[i]);
}
