// How a plain sweep's boxes are dealt out: a thread gets WIDTH cells of a line, in a few planes.
#pragma once

#include "kernels/cuda/cells.cuh"
#include "kernels/cuda/divisor.cuh"

namespace {
namespace plain {

// Given more registers, the compiler loads everything first, and too few threads fit to keep memory
// busy. Given too few it spills, which is far worse. Small blocks waste fewer of them.
#ifdef GPU_REGISTERS
constexpr int REGISTERS = GPU_REGISTERS, THREADS_LOG2 = 7;
#else
constexpr int REGISTERS = IS_HEAVY ? 168 : 128, THREADS_LOG2 = GPU_PLANES > 1 || IS_HEAVY ? 7 : 8;
#endif
constexpr int THREADS = 1 << THREADS_LOG2, MIN_BLOCKS = 65536 / REGISTERS / THREADS;

// Threads along a line. A wide stencil gets 8 lines for each block and the others 4, to share.
constexpr int LANES_LOG2 = THREADS_LOG2 - (MODEL_RADIUS > 2 ? 3 : 2);

// Few blocks of a heavy model fit a multiprocessor, so its L1 has room for their planes. Its
// threads therefore climb through several, as far as that leaves enough threads for the GPU.
constexpr bool CLIMBS = IS_HEAVY && GPU_PLANES == 1;
constexpr int LONGEST_CLIMB = MODEL_RADIUS == 1 ? 8 : 3;
constexpr int64_t ENOUGH_THREADS = 1 << 20;

// Blocks go through y in bands, so that the planes that a thread reads stay in L2 for those above.
constexpr int64_t BAND_BYTES = 6 << 20;
constexpr int PLANES_READ = GPU_PLANES + 2 * MODEL_RADIUS;

// Axes here are (along the lines, across them, z). Blocks are numbered in one dimension, the only
// one without a limit of 65,535.
struct tiling {
    unsigned first_block;
    int lo[AXES], hi[AXES];
    int aligned_lo;
    int planes; // of a thread
    int width_log2, height_log2;
    divisor tiles_along, tiles_per_band, tiles_z;
};

__device__ __forceinline__ int3 first_cell_of_thread(const tiling &box) {
    const int width = box.width_log2, height = box.height_log2;
    unsigned rest = blockIdx.x - box.first_block;
    const unsigned along = box.tiles_along.split(rest), in_band = box.tiles_per_band.split(rest);
    const unsigned layer = box.tiles_z.split(rest);
    const unsigned across = rest * box.tiles_per_band.value + in_band;
    const unsigned column =
        (layer << (THREADS_LOG2 - width - height)) + (threadIdx.x >> (width + height));
    return make_int3(box.aligned_lo + ((along << width) + threadIdx.x % (1u << width)) * WIDTH,
                     box.lo[1] + (across << height) + (threadIdx.x >> width) % (1u << height),
                     box.lo[Z] + column * (CLIMBS ? box.planes : GPU_PLANES));
}

inline int log2_up(int64_t value, int most) {
    int result = 0;
    while (result < most && (int64_t(1) << result) < value)
        result++;
    return result;
}

// A thin box gets thin blocks, so that few threads idle. Adds the box's blocks to `blocks`.
inline tiling tile_box(hs_box box, int fast, unsigned *blocks) {
    const int order[AXES] = {fast, fast == X ? Y : X, Z};
    const int64_t length = box_extent(box, fast), rows = box_extent(box, order[1]);
    const int64_t lanes = divide_up(length, WIDTH);
    const int height = log2_up(rows, THREADS_LOG2 - log2_up(lanes, LANES_LOG2));
    const int width = log2_up(lanes, THREADS_LOG2 - height);
    const int64_t line = SWEEP_ROW_ALIGNMENT / sizeof(real);
    const int64_t aligned_lo = round_down(box.lo[fast], min64(WIDTH << width, line));

    const int64_t tiles_across = divide_up(rows, 1 << height);
    const int64_t tile_row_bytes =
        (length << height) * PLANES_READ * FIELD_COUNT * (int64_t)sizeof(real);
    const int64_t bands = divide_up(tiles_across, max64(BAND_BYTES / tile_row_bytes, 1));
    const int64_t climb = min64(box_volume(box) / WIDTH / ENOUGH_THREADS, LONGEST_CLIMB);
    const int planes = CLIMBS ? max64(climb, 1) : GPU_PLANES;
    const int64_t tile_planes = planes << (THREADS_LOG2 - width - height);

    tiling result = {};
    for (int i = 0; i < AXES; i++) {
        result.lo[i] = box.lo[order[i]];
        result.hi[i] = box.hi[order[i]];
    }
    result.aligned_lo = aligned_lo;
    result.planes = planes;
    result.width_log2 = width;
    result.height_log2 = height;
    result.tiles_along = divisor_of(divide_up(box.hi[fast] - aligned_lo, WIDTH << width));
    result.tiles_per_band = divisor_of(divide_up(tiles_across, bands));
    result.tiles_z = divisor_of(divide_up(box_extent(box, Z), tile_planes));
    result.first_block = *blocks;
    *blocks +=
        result.tiles_along.value * result.tiles_per_band.value * result.tiles_z.value * bands;
    return result;
}

} // namespace plain
} // namespace
