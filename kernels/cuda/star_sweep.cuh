// Several time steps of one field with a star of radius 1 in one pass over memory.
//
// A block takes an x-y tile, with a margin that goes stale by one cell per step, and streams it
// along z. Each plane that comes in yields one plane of every later time level, each a plane behind
// the last. The levels live in registers, and only the final one is stored.
#pragma once

#include "kernels/cuda/fused_tiling.cuh"
#include "kernels/cuda/star_levels.cuh"

#include <cuda_pipeline.h>

namespace {
namespace star {

constexpr int MAX_STEPS = SWEEP_CAN_BE_STAR ? FUSED_STEPS : 1;

// The planes on their way from memory. Two steps keep within a small GPU's shared memory.
template <int STEPS, bool VARYING>
constexpr int PREFETCH = sizeof(real) == 4 || (STEPS > 2 && VARYING) ? 3 : 2;

template <int STEPS, bool VARYING> struct shared_memory {
    cells incoming[1 + VARYING][PREFETCH<STEPS, VARYING>][WARPS][PATCH_ROWS<STEPS, VARYING>]
                  [LANES]; // u and k, private to each thread
    edge_rows edges[STEPS][2];
};

constexpr __host__ __device__ fused::tile_shape shape_for(int steps, int rows) {
    return {
        steps, {LANES * WIDTH, WARPS * rows}, {(steps + WIDTH - 1) / WIDTH * WIDTH, steps}, {2, 1}};
}

// Where a thread's patch lies, and which parts of it matter.
struct placement {
    int64_t offset; // of its first cell, in its first plane
    int planes;
    unsigned rows_to_load : 8, rows_to_store : 8,
        columns_to_store : 8; // bit masks, which share a register
};

// All folds of a block take as many planes, so the last may repeat some. They get the same bits.
template <int STEPS, int ROWS>
__device__ __forceinline__ placement place_thread(const fused::tilings &boxes,
                                                  const int64_t stride[AXES]) {
    constexpr fused::tile_shape SHAPE = shape_for(STEPS, ROWS);
    const fused::chunk own = fused::chunk_of_block(boxes, SHAPE.kept(X), SHAPE.kept(Y));
    const unsigned lanes = LANES >> own.folds[X], warps = WARPS >> own.folds[Y];
    const int fold = threadIdx.x / lanes + (threadIdx.y / warps << own.folds[X]);
    const int planes = ((own.hi[Z] - own.lo[Z] - 1) >> (own.folds[X] + own.folds[Y])) + 1;

    const int x = own.tile_x - SHAPE.margin[X] + threadIdx.x % lanes * WIDTH;
    const int y = own.lo[Y] - STEPS + threadIdx.y % warps * ROWS;
    const int z = min(own.lo[Z] + fold * planes, own.hi[Z] - planes);
    const bool is_needed = mask_of_range(x, WIDTH, own.lo[X] - STEPS, own.hi[X] + STEPS);
    return {x + y * stride[Y] + z * stride[Z], planes,
            is_needed ? mask_of_range(y, ROWS, own.lo[Y] - STEPS, own.hi[Y] + STEPS) : 0,
            mask_of_range(y, ROWS, own.lo[Y], own.hi[Y]),
            mask_of_range(x, WIDTH, own.lo[X], own.hi[X])};
}

template <int ROWS>
__device__ __forceinline__ void prefetch(cells (&slot)[ROWS][LANES], const real *first,
                                         int64_t row_stride, unsigned rows) {
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        if (rows >> row & 1)
            __pipeline_memcpy_async(&slot[row][threadIdx.x], first + row * row_stride,
                                    sizeof(cells));
}

template <int ROWS> __device__ __forceinline__ patch<ROWS> take(const cells (&slot)[ROWS][LANES]) {
    patch<ROWS> result;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        result.row[row] = slot[row][threadIdx.x];
    return result;
}

template <int ROWS>
__device__ __forceinline__ void store(const patch<ROWS> &values, real *first, int64_t row_stride,
                                      const placement &place) {
    if (place.columns_to_store == ALL_CELLS) {
#pragma unroll
        for (int row = 0; row < ROWS; row++)
            if (place.rows_to_store >> row & 1)
                *(cells *)(first + row * row_stride) = values.row[row];
    } else if (place.columns_to_store) {
#pragma unroll
        for (int i = 0; i < ROWS * WIDTH; i++)
            if (place.rows_to_store >> (i / WIDTH) & place.columns_to_store >> (i % WIDTH) & 1)
                first[i / WIDTH * row_stride + i % WIDTH] = values.row[i / WIDTH].x[i % WIDTH];
    }
}

template <int STEPS, bool VARYING>
__global__ __launch_bounds__(LANES *WARPS,
                             1) void sweep_boxes(const __grid_constant__ fused::arguments work) {
    extern __shared__ cells dynamic_memory[];
    auto &shared = *(shared_memory<STEPS, VARYING> *)dynamic_memory;
    constexpr int AHEAD = PREFETCH<STEPS, VARYING>, ROWS = PATCH_ROWS<STEPS, VARYING>;
    const sweep_operands &data = work.data;
    const placement place = place_thread<STEPS, ROWS>(work.boxes, data.stride);
    const int warp = threadIdx.y, turns = place.planes + 2 * STEPS;

    // Turn t brings in plane t - STEPS of u, and of k the one below, where level 1 then is.
    const auto fetch = [&](int turn) {
        const int64_t plane = place.offset + (turn - STEPS) * data.stride[Z];
        const unsigned rows = turn < turns ? place.rows_to_load : 0;
        prefetch(shared.incoming[0][turn % AHEAD][warp], data.in[0] + plane, data.stride[Y], rows);
        if (VARYING)
            prefetch(shared.incoming[VARYING][turn % AHEAD][warp],
                     data.in[ARRAY_COUNT - 1] + plane - data.stride[Z], data.stride[Y],
                     turn >= 2 ? rows : 0);
        __pipeline_commit();
    };
    for (int turn = 0; turn < AHEAD; turn++)
        fetch(turn);

    level<ROWS> levels[STEPS] = {};
    patch<ROWS> k[STEPS] = {};
#pragma unroll 2
    for (int turn = 0; turn < turns; turn++) {
        __pipeline_wait_prior(AHEAD - 1);
        patch<ROWS> newest = take(shared.incoming[0][turn % AHEAD][warp]);
        if (VARYING) {
#pragma unroll
            for (int i = STEPS - 1; i > 0; i--)
                k[i] = k[i - 1];
            k[0] = take(shared.incoming[VARYING][turn % AHEAD][warp]);
        }
        __syncthreads();
        fetch(turn + AHEAD);
#pragma unroll
        for (int i = 0; i < STEPS; i++)
            newest = levels[i].template advance<VARYING>(newest, k[i], data, shared.edges[i], turn);
        if (turn >= 2 * STEPS)
            store(newest, data.out[0] + place.offset + (turn - 2 * STEPS) * data.stride[Z],
                  data.stride[Y], place);
    }
}

template <int STEPS, bool VARYING> fused::variant variant_of() {
    return {sweep_boxes<STEPS, VARYING>, shape_for(STEPS, PATCH_ROWS<STEPS, VARYING>),
            dim3(LANES, WARPS), sizeof(shared_memory<STEPS, VARYING>)};
}

template <int STEPS = MAX_STEPS> fused::variant variant_for(int steps, bool varying) {
    constexpr bool CAN_VARY = COEFFICIENT_COUNT > 0;
    if constexpr (STEPS < 2)
        return {};
    else if (steps != STEPS)
        return variant_for<STEPS - 1>(steps, varying);
    else
        return varying ? variant_of<STEPS, CAN_VARY>() : variant_of<STEPS, false>();
}

} // namespace star
} // namespace
