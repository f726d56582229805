// Several time steps of one field with a star of radius 1 in one pass over memory.
//
// A block takes an x-y tile, with a margin that goes stale by one cell per step, and streams it
// along z. Each plane that comes in yields one plane of every later time level, each a plane behind
// the last. The levels live in registers, and only the final one is stored.
#pragma once

#include "kernels/cuda/fused_tiling.cuh"
#include "kernels/cuda/opaque.cuh"
#include "kernels/cuda/star_levels.cuh"

#include <cuda_pipeline.h>

namespace {
namespace star {

constexpr int MAX_STEPS = SWEEP_CAN_BE_STAR ? FUSED_STEPS : 1;

// Turns go in twos, and each has its own place for the plane that is on its way from memory.
constexpr int AHEAD = 2;

template <int STEPS, bool VARYING> struct shared_memory {
    warp_rows incoming[AHEAD][1 + VARYING][PATCH_ROWS<STEPS, VARYING>]; // u and k
    edge_rows edges[STEPS][2];
};

constexpr __host__ __device__ fused::tile_shape shape_for(int steps, int rows) {
    return {
        steps, {LANES * WIDTH, WARPS * rows}, {(steps + WIDTH - 1) / WIDTH * WIDTH, steps}, {2, 1}};
}

// A thread's masks share a register, a byte each.
enum { ROWS_TO_LOAD = 0, ROWS_TO_STORE = 8, COLUMNS_TO_STORE = 16 };

// Where a thread's patch lies, and which parts of it matter.
struct placement {
    int64_t offset; // of its first cell, in its first plane
    int planes;
    unsigned masks;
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
    const unsigned to_load = mask_of_range(y, ROWS, own.lo[Y] - STEPS, own.hi[Y] + STEPS);
    return {x + y * stride[Y] + z * stride[Z], planes,
            (is_needed ? to_load : 0) << ROWS_TO_LOAD |
                mask_of_range(y, ROWS, own.lo[Y], own.hi[Y]) << ROWS_TO_STORE |
                mask_of_range(x, WIDTH, own.lo[X], own.hi[X]) << COLUMNS_TO_STORE};
}

template <int ROWS>
__device__ __forceinline__ void prefetch(warp_rows (&slot)[ROWS], const real *line,
                                         int64_t row_stride, unsigned rows) {
#pragma unroll
    for (int row = 0; row < ROWS; row++, line += row_stride) {
        line = opaque(line);
        if (rows >> row & 1)
            __pipeline_memcpy_async(&slot[row].own(), line, sizeof(cells));
    }
}

template <int ROWS> __device__ __forceinline__ patch<ROWS> take(warp_rows (&slot)[ROWS]) {
    patch<ROWS> result;
#pragma unroll
    for (int row = 0; row < ROWS; row++)
        result.row[row] = slot[row].own();
    return result;
}

template <int ROWS>
__device__ __forceinline__ void store(const patch<ROWS> &values, real *line, int64_t row_stride,
                                      unsigned masks) {
    const unsigned rows = masks >> ROWS_TO_STORE, columns = masks >> COLUMNS_TO_STORE;
    if (columns == ALL_CELLS) {
#pragma unroll
        for (int row = 0; row < ROWS; row++, line += row_stride) {
            line = opaque(line);
            if (rows >> row & 1)
                *(cells *)line = values.row[row];
        }
    } else if (columns) {
#pragma unroll
        for (int row = 0; row < ROWS; row++, line += row_stride) {
            line = opaque(line);
#pragma unroll
            for (int i = 0; i < WIDTH; i++)
                if (rows >> row & columns >> i & 1)
                    line[i] = values.row[row].x[i];
        }
    }
}

// A thread's patches, on their way up through a chunk. Turn t brings in plane t - STEPS of u, and
// of k the one below, where level 1 then is.
template <int STEPS, bool VARYING> struct column {
    static constexpr int ROWS = PATCH_ROWS<STEPS, VARYING>;

    const sweep_operands &data;
    shared_memory<STEPS, VARYING> &shared;
    int64_t next; // the offset of the plane of u to fetch
    int turns;
    unsigned masks;
    level<ROWS> levels[STEPS] = {};
    patch<ROWS> k[STEPS] = {};

    __device__ __forceinline__ void fetch(int turn, int slot) {
        const unsigned rows = turn < turns ? masks >> ROWS_TO_LOAD : 0;
        prefetch(shared.incoming[slot][0], data.in[0] + next, data.stride[Y], rows);
        if (VARYING && turn >= 2)
            prefetch(shared.incoming[slot][VARYING],
                     data.in[ARRAY_COUNT - 1] - data.stride[Z] + next, data.stride[Y], rows);
        __pipeline_commit();
        next = opaque(next + data.stride[Z]);
    }

    // Memory is fastest with only so much asked of it at once, so with k the fetch ends the turn.
    __device__ __forceinline__ void take_turn(int turn, int slot) {
        __builtin_assume(turn >= 0);
        masks = opaque(masks);
        __pipeline_wait_prior(AHEAD - 1);
        patch<ROWS> newest = take(shared.incoming[slot][0]);
        if (VARYING) {
#pragma unroll
            for (int i = STEPS - 1; i > 0; i--)
                k[i] = k[i - 1];
            k[0] = take(shared.incoming[slot][VARYING]);
        }
        __syncthreads();
        if (!VARYING)
            fetch(turn + AHEAD, slot);
#pragma unroll
        for (int i = 0; i < STEPS; i++)
            newest = levels[i].template advance<VARYING>(newest, k[i], data, shared.edges[i], slot);
        if (VARYING)
            fetch(turn + AHEAD, slot);
        // `next` is now AHEAD + 1 planes beyond this turn's, and the last level STEPS behind it.
        if (turn >= 2 * STEPS)
            store(newest, data.out[0] - (AHEAD + 1 + STEPS) * data.stride[Z] + next, data.stride[Y],
                  masks);
    }
};

template <int STEPS, bool VARYING>
__global__ __launch_bounds__(LANES *WARPS,
                             1) void sweep_boxes(const __grid_constant__ fused::arguments work) {
    extern __shared__ cells dynamic_memory[];
    const sweep_operands &data = work.data;
    const placement place =
        place_thread<STEPS, PATCH_ROWS<STEPS, VARYING>>(work.boxes, data.stride);
    column<STEPS, VARYING> thread = {data, *(shared_memory<STEPS, VARYING> *)dynamic_memory,
                                     place.offset - STEPS * data.stride[Z],
                                     place.planes + 2 * STEPS, place.masks};
    for (int turn = 0; turn < AHEAD; turn++)
        thread.fetch(turn, turn);
#pragma unroll 1
    for (int turn = 0; turn < thread.turns; turn += AHEAD) {
        thread.take_turn(turn, 0);
        if (turn + 1 == thread.turns)
            break;
        thread.take_turn(turn + 1, 1);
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
