// What a thread of a plain sweep does. It loads the surroundings of its few cells into registers,
// and leaves what it shares with other threads to the caches.
#pragma once

#include "kernels/cuda/plain_tiling.cuh"

namespace {
namespace plain {

struct arguments {
    unsigned end_blocks[SWEEP_MAX_BOXES];
    real *faces[FIELD_COUNT];
    int64_t face_stride[AXES];
    sweep_operands data;
    int clear_lo[AXES], clear_hi[AXES]; // of the block's cells that no wall's term reaches
    tiling boxes[SWEEP_MAX_BOXES];
};

template <int PLANES> struct column { cells of[FIELD_COUNT][PLANES]; };

__device__ __forceinline__ void prefetch(const real *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// To save registers the compiler puts some loads off, and each would wait for memory in turn.
template <int PLANES, int STAGE, bool VARYING>
__device__ __forceinline__ void prefetch_column(const sweep_operands &data, int64_t first) {
#pragma unroll
    for (int plane = 0; plane < PLANES; plane++) {
        const int64_t cell = first + plane * data.stride[Z];
#pragma unroll
        for (int field = 0; field < FIELD_COUNT; field++) {
            prefetch(data.in[field] + cell + MODEL_RADIUS * data.stride[Z]);
            if ((fields_with_previous() & stage_writes(STAGE)) >> field & 1)
                prefetch(data.out[field] + cell);
        }
#pragma unroll
        for (int i = FIELD_COUNT; VARYING && i < ARRAY_COUNT; i++)
            prefetch(data.in[i] + cell + CLIMBS * data.stride[Z]);
    }
}

template <int PLANES, int STAGE, int FAST, bool VARYING, bool WALL_TERMS>
__device__ __forceinline__ column<PLANES> next_values(const sweep_operands &data, int64_t first,
                                                      int3 at, int *tally) {
    column<PLANES> next;
#pragma unroll
    for (int j = 0; j < PLANES * WIDTH; j++) {
        const int plane = j / WIDTH, lane = j % WIDTH;
        const int x = FAST == X ? at.x + lane : at.y, y = FAST == X ? at.y : at.x + lane;
        const hs_place place = {
            &data, STAGE,  VARYING, nullptr,      FAST,       first + plane * data.stride[Z],
            lane,  x,      y,       at.z + plane, WALL_TERMS, nullptr,
            tally, nullptr};
        real updated[NAME_COUNT];
        sweep_call_stage(&place, updated);
#pragma unroll
        for (int field = 0; field < FIELD_COUNT; field++)
            next.of[field][plane].x[lane] = updated[field];
    }
    return next;
}

// A division ends in a branch, and the loads that the compiler leaves behind it would each wait for
// memory in turn. So the stage is rehearsed first, of which nothing is left but its loads.
template <int PLANES, int STAGE, int FAST, bool VARYING, bool WALL_TERMS>
__device__ __forceinline__ column<PLANES> load_and_compute(const sweep_operands &data,
                                                           int64_t first, int3 at) {
    int tally = 0;
    if (GPU_PLANES == 1)
        next_values<PLANES, STAGE, FAST, VARYING, false>(data, first, at, &tally);
    const column<PLANES> next =
        next_values<PLANES, STAGE, FAST, VARYING, WALL_TERMS>(data, first, at, nullptr);
    asm volatile("" ::"r"(tally));
    return next;
}

// The walls' terms change no bit of the other cells, so a warp takes one way together.
__device__ __forceinline__ bool warp_nears_wall(const arguments &work, int3 at, int planes) {
    const int *lo = work.clear_lo, *hi = work.clear_hi;
    return __any_sync(__activemask(), at.x < lo[X] || at.x + WIDTH > hi[X] || at.y < lo[Y] ||
                                          at.y >= hi[Y] || at.z < lo[Z] || at.z + planes > hi[Z]);
}

// For the threads at the ends of the rows. Calls visit(field, plane, lane, its cell in the faces,
// whether that is in an outer column).
template <int PLANES, int STAGE, typename visitor>
__device__ __forceinline__ void for_each_in_faces(const arguments &work, int3 at, visitor visit) {
#pragma unroll
    for (int i = 0; i < WIDTH; i++) {
        const int x = at.x + i, from_end = work.data.row_length - x;
        if (x >= FACE_COLUMNS && (from_end > FACE_COLUMNS || from_end < 1))
            continue;
        const int in_faces = x < FACE_COLUMNS ? x : 2 * FACE_COLUMNS - from_end;
        const int64_t first = in_faces * work.face_stride[X] + at.y + at.z * work.face_stride[Z];
#pragma unroll
        for (int j = 0; j < FIELD_COUNT * PLANES; j++)
            if (stage_writes(STAGE) >> j / PLANES & 1)
                visit(j / PLANES, j % PLANES, i,
                      work.faces[j / PLANES][first + j % PLANES * work.face_stride[Z]],
                      is_outer_face_column(in_faces));
    }
}

template <int PLANES, int STAGE>
__device__ __forceinline__ void prefetch_faces(const arguments &work, int3 at) {
    for_each_in_faces<PLANES, STAGE>(work, at, [](int, int, int, real &kept, bool is_outer) {
        if (is_outer)
            prefetch(&kept);
    });
}

template <int PLANES, int STAGE>
__device__ __forceinline__ void trade_with_faces(const arguments &work, int3 at,
                                                 column<PLANES> &next) {
    for_each_in_faces<PLANES, STAGE>(
        work, at, [&](int field, int plane, int lane, real &kept, bool is_outer) {
            real &own = next.of[field][plane].x[lane];
            if (is_outer)
                own = kept;
            else
                kept = own;
        });
}

template <int PLANES, int STAGE>
__device__ __forceinline__ void store(const sweep_operands &data, int64_t first, unsigned mask,
                                      const column<PLANES> &next) {
#pragma unroll
    for (int j = 0; j < FIELD_COUNT * PLANES; j++)
        if (stage_writes(STAGE) >> j / PLANES & 1)
            store_cells(data.out[j / PLANES] + first + j % PLANES * data.stride[Z],
                        next.of[j / PLANES][j % PLANES], mask);
}

template <int FAST> __device__ __forceinline__ int64_t offset_of(const arguments &work, int3 at) {
    return at.x + at.y * work.data.stride[FAST == X ? Y : X] + at.z * work.data.stride[Z];
}

template <int PLANES, int STAGE, int FAST, bool VARYING, bool WALL_TERMS>
__device__ __forceinline__ void update_column(const arguments &work, int3 at, unsigned mask) {
    const sweep_operands &data = work.data;
    const int64_t first = offset_of<FAST>(work, at);
    const bool trades = FAST == X && work.faces[0] &&
                        (at.x < FACE_COLUMNS || at.x + WIDTH > data.row_length - FACE_COLUMNS);
    if ((CLIMBS || MODEL_RADIUS > 2) && trades) // the others have enough threads to wait behind
        prefetch_faces<PLANES, STAGE>(work, at);
    if (GPU_PLANES > 1)
        prefetch_column<PLANES, STAGE, VARYING>(data, first);
    column<PLANES> next =
        WALL_TERMS && (FAST == Y || warp_nears_wall(work, at, PLANES))
            ? load_and_compute<PLANES, STAGE, FAST, VARYING, WALL_TERMS>(data, first, at)
            : load_and_compute<PLANES, STAGE, FAST, VARYING, false>(data, first, at);
    if (trades)
        trade_with_faces<PLANES, STAGE>(work, at, next);
    store<PLANES, STAGE>(data, first, mask, next);
}

} // namespace plain
} // namespace
