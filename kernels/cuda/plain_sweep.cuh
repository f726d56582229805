// One stage over up to six boxes in one launch.
#pragma once

#include "kernels/cuda/chain.cuh"
#include "kernels/cuda/plain_column.cuh"

namespace {
namespace plain {

template <int STAGE, int FAST, bool VARYING, bool WALL_TERMS>
__global__ __launch_bounds__(THREADS,
                             MIN_BLOCKS) void sweep_boxes(const __grid_constant__ arguments work) {
    int which = 0;
#pragma unroll
    for (int i = 0; i + 1 < SWEEP_MAX_BOXES; i++)
        which += blockIdx.x >= work.end_blocks[i];
    const tiling &box = work.boxes[which];
    int3 at = first_cell_of_thread(box);
    const unsigned mask = mask_of_range(at.x, WIDTH, box.lo[0], box.hi[0]);
    wait_for_previous_kernel();
    let_next_kernel_start();
    if (!mask || at.y >= box.hi[1] || at.z >= box.hi[Z])
        return;
    if (!CLIMBS && at.z + GPU_PLANES <= box.hi[Z])
        return update_column<GPU_PLANES, STAGE, FAST, VARYING, WALL_TERMS>(work, at, mask);
    const int end = min(at.z + box.planes, box.hi[Z]);
#pragma unroll 1
    for (; (CLIMBS || GPU_PLANES > 1) && at.z < end; at.z++) {
        if (CLIMBS && MODEL_RADIUS == 1 && at.z + 1 < box.hi[Z])
            prefetch_column<1, STAGE, VARYING>(work.data,
                                               offset_of<FAST>(work, at) + work.data.stride[Z]);
        update_column<1, STAGE, FAST, VARYING, WALL_TERMS>(work, at, mask);
    }
}

typedef void (*kernel)(arguments);

template <int STAGE, bool WALL_TERMS> kernel kernel_of_stage(int fast, bool varying) {
    constexpr bool CAN_VARY = COEFFICIENT_COUNT > 0;
    if (fast == X)
        return varying ? sweep_boxes<STAGE, X, CAN_VARY, WALL_TERMS>
                       : sweep_boxes<STAGE, X, false, WALL_TERMS>;
    return varying ? sweep_boxes<STAGE, Y, CAN_VARY, WALL_TERMS>
                   : sweep_boxes<STAGE, Y, false, WALL_TERMS>;
}

// The walls' terms have kernels of their own, so that a run without any spends no register on them.
template <int STAGE = 0> kernel kernel_for(int stage, int fast, bool varying, bool wall_terms) {
    if constexpr (STAGE + 1 < STAGE_COUNT)
        if (stage > STAGE)
            return kernel_for<STAGE + 1>(stage, fast, varying, wall_terms);
    return wall_terms ? kernel_of_stage<STAGE, HAS_WALL_TERMS != 0>(fast, varying)
                      : kernel_of_stage<STAGE, false>(fast, varying);
}

inline cudaError_t launch(const sweep *work, cudaStream_t stream) {
    const int fast = work->stride[X] == 1 ? X : Y;
    arguments packed = {};
    packed.data = operands_of(work);
    for (int field = 0; field < FIELD_COUNT; field++)
        packed.faces[field] = (real *)work->faces[field];
    for (int axis = 0; axis < AXES; axis++) {
        packed.face_stride[axis] = work->face_stride[axis];
        packed.clear_lo[axis] = work->walls->clear.lo[axis] - work->offset[axis];
        packed.clear_hi[axis] = work->walls->clear.hi[axis] - work->offset[axis];
    }
    unsigned blocks = 0;
    for (int i = 0; i < SWEEP_MAX_BOXES; i++) {
        if (i < work->box_count)
            packed.boxes[i] = tile_box(work->boxes[i], fast, &blocks);
        packed.end_blocks[i] = blocks;
    }
    return launch_chained(
        kernel_for(work->stage, fast, work->reads.varying, work->walls->have_terms), blocks,
        THREADS, packed, stream);
}

inline cudaError_t load(bool varying) {
    cudaFuncAttributes attributes;
    cudaError_t status = cudaSuccess;
    for (int i = 0; i < 4 * STAGE_COUNT && !status; i++)
        status =
            cudaFuncGetAttributes(&attributes, kernel_for(i / 4, i & 1 ? Y : X, varying, i & 2));
    return status;
}

} // namespace plain
} // namespace
