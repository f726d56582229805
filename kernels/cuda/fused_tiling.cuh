// How a fused sweep's boxes are dealt out: a block gets an x-y tile and a chunk of planes.
//
// A box seldom ends with a whole tile. Where little is left, a block folds: its threads make two or
// more narrow copies of the tile, each with its own part of the chunk, which is that much longer.
#pragma once

#include "kernels/cuda/cells.cuh"

#include <cuda_runtime.h>

namespace {
namespace fused {

constexpr int LONGEST_CHUNK = 192, LONGEST_OUTER_BAND_CHUNK = 96, LONGEST_INNER_BAND_CHUNK = 256;
constexpr int LONGEST_SINGLE_WAVE = 96, SHORTEST_CHUNK_PER_STEP = 6;
constexpr int SPARE_BLOCKS = 4;
constexpr int TAIL_DIVISOR = 4;

// The cells of a plane that a block holds. It stores those within the margins.
struct tile_shape {
    int steps;
    int size[2], margin[2];
    int most_folds[2]; // how often each size may be halved

    constexpr __host__ __device__ int kept(int axis, int folds = 0) const {
        return (size[axis] >> folds) - 2 * margin[axis];
    }
};

// z is cut into long chunks, as each costs 2 * steps planes to start, and then short ones, which
// keep every multiprocessor busy until the end.
struct tiling {
    int lo[AXES], hi[AXES];
    int long_chunks, long_planes, short_planes;
    unsigned tiles_x, tiles_y;
    unsigned first_block, end_block;
    unsigned char folds[2];
};

struct tilings {
    tiling of[4 * SWEEP_MAX_BOXES];
    int count;
};

struct arguments {
    sweep_operands data;
    tilings boxes;
};

// What a block stores.
struct chunk {
    int tile_x; // aligned, and so perhaps before lo[X]
    int lo[AXES], hi[AXES];
    int folds[2];
};

__device__ __forceinline__ chunk chunk_of_block(const tilings &boxes, int width, int height) {
    int which = 0;
    while (blockIdx.x >= boxes.of[which].end_block)
        which++;
    const tiling &box = boxes.of[which];
    const unsigned block = blockIdx.x - box.first_block, tile_row = block / box.tiles_x;
    const int layer = tile_row / box.tiles_y, long_before = min(layer, box.long_chunks);
    const int x = (box.lo[X] & -WIDTH) + block % box.tiles_x * width;
    const int y = box.lo[Y] + tile_row % box.tiles_y * height;
    const int z =
        box.lo[Z] + long_before * box.long_planes + (layer - long_before) * box.short_planes;
    const int planes = layer < box.long_chunks ? box.long_planes : box.short_planes;
    return {x,
            {max(x, box.lo[X]), y, z},
            {min(x + width, box.hi[X]), min(y + height, box.hi[Y]), min(z + planes, box.hi[Z])},
            {box.folds[X], box.folds[Y]}};
}

inline int64_t first_of_tiles(hs_box box, int axis) {
    return axis == X ? round_down(box.lo[X], WIDTH) : box.lo[axis];
}

// Adds the box's whole tiles, and apart from them what is left along each axis, if that folds.
inline void add_tilings(tilings &list, hs_box box, const tile_shape &shape, tiling part, int axis) {
    if (box_is_empty(box))
        return;
    if (axis == Z) {
        for (int i = 0; i < AXES; i++) {
            part.lo[i] = box.lo[i];
            part.hi[i] = box.hi[i];
        }
        part.tiles_x = divide_up(box.hi[X] - first_of_tiles(box, X), shape.kept(X));
        part.tiles_y = divide_up(box_extent(box, Y), shape.kept(Y));
        list.of[list.count++] = part;
        return;
    }
    const int64_t left = (box.hi[axis] - first_of_tiles(box, axis)) % shape.kept(axis);
    int folds = 0;
    while (folds < shape.most_folds[axis] && left <= shape.kept(axis, folds + 1))
        folds++;
    const int64_t seam = box.hi[axis] - (folds ? left : 0);
    add_tilings(list, box_clip(box, axis, box.lo[axis], seam), shape, part, axis + 1);
    part.folds[axis] = folds;
    add_tilings(list, box_clip(box, axis, seam, box.hi[axis]), shape, part, axis + 1);
}

// Lengths are in turns of a block; its short chunks take about `tail` in all. Returns its blocks.
inline unsigned cut_into_chunks(tiling &box, int64_t longest, int64_t shortest, int64_t tail) {
    const int folds = box.folds[X] + box.folds[Y];
    const int64_t tiles = (int64_t)box.tiles_x * box.tiles_y, planes = box.hi[Z] - box.lo[Z];
    const int64_t in_long_chunks = planes - min64(planes, divide_up(tail << folds, tiles));
    box.long_chunks = divide_up(in_long_chunks, longest << folds);
    box.long_planes = box.long_chunks ? divide_up(in_long_chunks, box.long_chunks) : 0;
    const int64_t rest = planes - box.long_chunks * box.long_planes;
    if (rest <= 0)
        return tiles * divide_up(planes, box.long_planes);
    box.short_planes =
        divide_up(rest, divide_up(rest, max64(longest / TAIL_DIVISOR, shortest) << folds));
    return tiles * (box.long_chunks + divide_up(rest, box.short_planes));
}

inline unsigned number_blocks(tilings &list, int64_t longest, int64_t shortest, int64_t tail) {
    unsigned blocks = 0;
    for (int i = 0; i < list.count; i++) {
        list.of[i].first_block = blocks;
        list.of[i].end_block = blocks += cut_into_chunks(list.of[i], longest, shortest, tail);
    }
    return blocks;
}

inline int64_t turns_of(const tilings &list) {
    int64_t turns = 0;
    for (int i = 0; i < list.count; i++) {
        const tiling &box = list.of[i];
        turns += (int64_t)box.tiles_x * box.tiles_y * (box.hi[Z] - box.lo[Z]) >>
                 (box.folds[X] + box.folds[Y]);
    }
    return turns;
}

// The shortest chunk, from `shortest` on, with which all blocks run at once; or longest + 1.
inline int64_t single_wave_chunk(tilings &list, int multiprocessors, int64_t shortest,
                                 int64_t longest) {
    int64_t too_short = shortest - 1, enough = longest + 1;
    while (enough - too_short > 1) {
        const int64_t middle = (too_short + enough) / 2;
        (number_blocks(list, middle, middle, 0) <= (unsigned)multiprocessors ? enough : too_short) =
            middle;
    }
    return enough;
}

// Bands run in one wave if they can, and leave a few multiprocessors free for packing. The outer
// ones are urgent, and so come in shorter blocks. Only a sweep that is alone has a tail: after the
// others, the next one fills the gaps.
inline unsigned deal_out(tilings &list, int steps, int multiprocessors, sweep_role role) {
    const int64_t shortest = SHORTEST_CHUNK_PER_STEP * steps;
    if (role == SWEEP_OUTER_BANDS || role == SWEEP_INNER_BANDS) {
        const int64_t most =
            role == SWEEP_OUTER_BANDS ? LONGEST_OUTER_BAND_CHUNK : LONGEST_INNER_BAND_CHUNK;
        const int64_t length =
            single_wave_chunk(list, multiprocessors - SPARE_BLOCKS, shortest, most);
        return number_blocks(list, min64(length, most), shortest, 0);
    }
    const int64_t length =
        single_wave_chunk(list, multiprocessors, shortest / 2, LONGEST_SINGLE_WAVE);
    if (length <= LONGEST_SINGLE_WAVE)
        return number_blocks(list, length, shortest, 0);
    const int64_t longest = max64(
        min64(turns_of(list) / multiprocessors / (role == SWEEP_ALONE ? 3 : 1), LONGEST_CHUNK),
        shortest);
    return number_blocks(list, longest, shortest,
                         role == SWEEP_ALONE ? longest * multiprocessors / 2 : 0);
}

// A kernel, and how it is launched.
struct variant {
    void (*kernel)(arguments);
    tile_shape shape;
    dim3 threads;
    size_t shared_bytes;
};

inline cudaError_t read_attribute(cudaDeviceAttr attribute, int *value) {
    int ordinal = 0;
    const cudaError_t status = cudaGetDevice(&ordinal);
    return status ? status : cudaDeviceGetAttribute(value, attribute, ordinal);
}

inline cudaError_t launch(const variant &chosen, const sweep *work, cudaStream_t stream) {
    int multiprocessors = 0;
    if (const cudaError_t status = read_attribute(cudaDevAttrMultiProcessorCount, &multiprocessors))
        return status;
    arguments packed = {operands_of(work), {}};
    for (int i = 0; i < work->box_count; i++)
        add_tilings(packed.boxes, work->boxes[i], chosen.shape, {}, X);
    const unsigned blocks = deal_out(packed.boxes, work->substeps, multiprocessors, work->role);
    void *pointers[] = {&packed};
    return cudaLaunchKernel((const void *)chosen.kernel, blocks, chosen.threads, pointers,
                            chosen.shared_bytes, stream);
}

// Leaves the limits as they are if there is no such kernel, or if it does not fit the GPU. One that
// spills many registers is slower than plain sweeps.
inline cudaError_t load(const variant &chosen, sweep_limits *limits) {
    constexpr size_t MOST_SPILLED_BYTES = 128;
    if (!chosen.kernel)
        return cudaSuccess;
    int available = 0;
    cudaFuncAttributes code = {};
    cudaError_t status = read_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin, &available);
    status = status ? status : cudaFuncGetAttributes(&code, chosen.kernel);
    if (status || chosen.shared_bytes > (size_t)available ||
        code.localSizeBytes > MOST_SPILLED_BYTES)
        return status;
    *limits = {chosen.shape.steps, {chosen.shape.kept(X), chosen.shape.kept(Y)}};
    return cudaFuncSetAttribute(chosen.kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                chosen.shared_bytes);
}

} // namespace fused
} // namespace
