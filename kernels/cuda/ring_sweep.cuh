// Two time steps of any stage of radius 1 in one pass over memory.
//
// A block streams an x-y tile along z. It takes the first step as a plain sweep would, but into a
// ring of planes in shared memory, and the second from there, a plane behind and without the rim.
#pragma once

#include "kernels/cuda/fused_tiling.cuh"

namespace {
namespace ring {

constexpr int LANES = 32, ROWS = 16;
constexpr fused::tile_shape SHAPE = {2, {LANES * WIDTH, ROWS}, {WIDTH, 1}, {0, 0}};
constexpr int KEPT_WIDTH = SHAPE.kept(X), KEPT_HEIGHT = SHAPE.kept(Y);

// With two planes a turn, both steps meet in one of them. What they work out there from the
// coefficients alone, the compiler works out once. Several fields leave no registers for that.
constexpr int TURN_PLANES = FIELD_COUNT == 1 ? 2 : 1;

// There is room for the next turn's planes beside this one's, so one barrier a turn is enough.
constexpr int SLOTS = 2 * TURN_PLANES + 2;
typedef cells kept_planes[SLOTS][FIELD_COUNT][ROWS][LANES];

// Whether the ring has the level in between of this array.
HS_INLINE bool is_stepped(int array) {
    return array < FIELD_COUNT && (stage_writes(0) >> (array & 63) & 1);
}

// All that lies round a thread's cells in a turn. The compiler drops what the stage does not read.
template <int PLANES> struct surroundings {
    cells of[ARRAY_COUNT][PLANES + 3][3][3];

    __device__ __forceinline__ surroundings(const sweep_operands &data, int64_t first) {
#pragma unroll
        for (int j = 0; j < ARRAY_COUNT * (PLANES + 3) * 9; j++) {
            const int array = j / 9 / (PLANES + 3), z = j / 9 % (PLANES + 3), y = j / 3 % 3;
            const real *row =
                data.in[array] + first + (z - 1) * data.stride[Z] + (y - 1) * data.stride[Y];
#pragma unroll
            for (int lane = 0; lane < WIDTH; lane++)
                of[array][z][y][j % 3].x[lane] = sweep_load(row, (j % 3 - 1) * WIDTH + lane);
        }
    }
};

// A thread's cells in a block's chunk. Planes are counted from two below that.
template <bool VARYING> struct column {
    const sweep_operands &data;
    kept_planes &kept;
    int64_t first;
    unsigned to_store;

    __device__ __forceinline__ cells &slot(int plane, int field) const {
        return kept[(unsigned)plane % SLOTS][field][threadIdx.y][threadIdx.x];
    }

    template <int STEP, int PLANES>
    __device__ __forceinline__ sweep_window window(const surroundings<PLANES> &near, int start,
                                                   int plane) const {
        sweep_window result;
#pragma unroll
        for (int j = 0; j < 3 * ARRAY_COUNT; j++) {
            const int array = j / 3, z = plane + j % 3;
            const bool is_kept = STEP == 2 && is_stepped(array);
            result.plane[array][j % 3] =
                is_kept ? slot(start + z - 1, array).x : near.of[array][z][1][1].x;
            result.row_stride[array] = (is_kept ? LANES : 3) * WIDTH;
        }
        return result;
    }

    template <int STEP>
    __device__ __forceinline__ void step(const sweep_window &window, int plane) const {
        cells next[FIELD_COUNT];
#pragma unroll
        for (int lane = 0; lane < WIDTH; lane++) {
            real updated[NAME_COUNT];
            const hs_place place = sweep_place_in(&data, VARYING, &window, lane);
            sweep_call_stage(&place, updated);
#pragma unroll
            for (int field = 0; field < FIELD_COUNT; field++)
                next[field].x[lane] = updated[field];
        }
#pragma unroll
        for (int field = 0; field < FIELD_COUNT; field++)
            if (is_stepped(field) && STEP == 1)
                slot(plane, field) = next[field];
            else if (is_stepped(field))
                store_cells(data.out[field] + first + plane * data.stride[Z], next[field],
                            to_store);
    }

    template <int STEPS, int PLANES> __device__ __forceinline__ void turn(int start) const {
        const surroundings<PLANES> near(data, first + start * data.stride[Z]);
#pragma unroll
        for (int i = 1; i <= PLANES; i++)
            step<1>(window<1>(near, start, i), start + i);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < PLANES; i++)
            if (STEPS == 2 && to_store)
                step<2>(window<2>(near, start, i), start + i);
    }
};

template <bool VARYING>
__global__ __launch_bounds__(LANES *ROWS,
                             1) void sweep_boxes(const __grid_constant__ fused::arguments work) {
    extern __shared__ cells dynamic_memory[];
    const sweep_operands &data = work.data;
    const fused::chunk own = fused::chunk_of_block(work.boxes, KEPT_WIDTH, KEPT_HEIGHT);
    const int x = own.tile_x + ((int)threadIdx.x - 1) * WIDTH, y = own.lo[Y] - 1 + threadIdx.y;

    // Threads beyond the box repeat the work of its rim, so that all read within the arrays.
    const int read_x = min(max(x, (own.lo[X] - 1) & -WIDTH), own.hi[X] & -WIDTH);
    const column<VARYING> thread = {
        data, *(kept_planes *)dynamic_memory,
        read_x + min(y, own.hi[Y]) * data.stride[Y] + (own.lo[Z] - 2) * data.stride[Z],
        y >= own.lo[Y] && y < own.hi[Y] ? mask_of_range(x, WIDTH, own.lo[X], own.hi[X]) : 0};

    const int end = own.hi[Z] - own.lo[Z] + 2;
    int plane = 0;
#pragma unroll 1
    for (; plane < 2; plane++)
        thread.template turn<1, 1>(plane);
#pragma unroll 1
    for (; plane + TURN_PLANES <= end; plane += TURN_PLANES)
        thread.template turn<2, TURN_PLANES>(plane);
    if (TURN_PLANES > 1 && plane < end)
        thread.template turn<2, 1>(plane);
}

// No GPU has more shared memory, so a model with too many fields need not compile this kernel.
constexpr size_t MOST_SHARED_BYTES = 227 << 10;

template <bool EXISTS = SWEEP_CAN_FUSE && sizeof(kept_planes) <= MOST_SHARED_BYTES>
fused::variant variant_for(int steps, bool varying) {
    constexpr bool CAN_VARY = EXISTS && COEFFICIENT_COUNT > 0, CONSTANT = !EXISTS;
    if constexpr (EXISTS)
        if (steps == SHAPE.steps)
            return {varying ? sweep_boxes<CAN_VARY> : sweep_boxes<CONSTANT>, SHAPE,
                    dim3(LANES, ROWS), sizeof(kept_planes)};
    return {};
}

} // namespace ring
} // namespace
