/* Several time steps of one field, with a stage of radius 1, in one pass over memory.
 *
 * A thread takes an x-y tile and streams it along z. Each plane that comes in yields one plane of
 * every later time level, each a plane behind the last and a cell smaller all round. A level in
 * between keeps only its three newest planes, which stay in the cache. */
#ifndef KERNELS_CPU_FUSED_SWEEP_H
#define KERNELS_CPU_FUSED_SWEEP_H

#include "kernels/cpu/plain_sweep.h"

enum { KEPT_PLANES = 3, MAX_KEPT_LEVELS = 3 };

/* Memory is much slower in short runs than in long ones, so tiles are wide. */
enum { TILE_WIDTH = 64 * LINE_CELLS };

/* Just short of whole pages: a load stalls if a pending store has the same place in its page. */
enum { PLANE_CELLS = (1536 - 2) * LINE_CELLS };

typedef struct {
    _Alignas(CACHE_LINE) real of[MAX_KEPT_LEVELS][KEPT_PLANES][PLANE_CELLS];
} kept_planes;

_Static_assert(sizeof(kept_planes) <= SWEEP_SCRATCH_BYTES, "a thread has room for its planes");

/* One row of a plane, from the tile's first column. */
typedef struct {
    sweep_window in;
    real *out;
    const real *upcoming; /* what the next turn will want from memory */
} fused_row;

typedef struct {
    sweep_operands data;
    hs_box tile;
    int steps;
    int64_t pitch;
    kept_planes *kept;
} fused_pass;

HS_INLINE void fuse_cell(const sweep_operands *data, const fused_row *line, int x, bool varying) {
    const struct hs_place place = sweep_place_in(data, varying, &line->in, x);
    real next[NAME_COUNT];
    sweep_call_stage(&place, next);
    line->out[x] = next[0];
}

HS_INLINE void fuse_cells(const sweep_operands *data, const fused_row *line, int first, int count,
                          bool varying) {
    prefetch_bytes(line->upcoming + first, CACHE_LINE);
#pragma omp simd
    for (int i = 0; i < count; i++)
        fuse_cell(data, line, first + i, varying);
}

/* In whole cache lines. Those at the two ends overlap the rest, which beats a scalar remainder. */
HS_INLINE void fuse_row(const sweep_operands *data, const fused_row *line, int margin, int width,
                        bool varying) {
    const int end = width + margin;
    prefetch_bytes(line->upcoming + end, CACHE_LINE);
    if (width < LINE_CELLS) {
        fuse_cells(data, line, -margin, end + margin, varying);
        return;
    }
    if (margin > 0)
        fuse_cells(data, line, -margin, LINE_CELLS, varying);
    for (int x = 0; x + LINE_CELLS < end; x += LINE_CELLS)
        fuse_cells(data, line, x, LINE_CELLS, varying);
    fuse_cells(data, line, end - LINE_CELLS, LINE_CELLS, varying);
}

HS_INLINE int64_t fused_offset(const fused_pass *state, int64_t y, int64_t z) {
    const int64_t cell[AXES] = {state->tile.lo[X], state->tile.lo[Y] + y, z};
    return dot3(cell, state->data.stride);
}

HS_INLINE real *kept_row(const fused_pass *state, int level, int64_t y, int64_t z) {
    const int64_t plane = (z - state->tile.lo[Z] + state->steps) % KEPT_PLANES;
    return state->kept->of[level - 1][plane] + (y + state->steps - 1) * state->pitch + LINE_CELLS;
}

/* The levels share the prefetching, so that memory stays busy while they compute. */
HS_INLINE const real *upcoming_row(const fused_pass *state, int level, int64_t y, int64_t z,
                                   bool varying) {
    const sweep_operands *data = &state->data;
    const real *array = level == 1              ? data->in[0]
                        : level == 2 && varying ? data->in[ARRAY_COUNT - 1]
                                                : data->out[0];
    return array + fused_offset(state, y, z + (level <= 2 ? 2 : level + 1 - state->steps));
}

HS_INLINE fused_row fused_row_at(const fused_pass *state, int level, int64_t y, int64_t z,
                                 bool varying) {
    const sweep_operands *data = &state->data;
    const int64_t offset = fused_offset(state, y, z);
    fused_row line = {.out = level == state->steps ? data->out[0] + offset
                                                   : kept_row(state, level, y, z),
                      .upcoming = upcoming_row(state, level, y, z, varying)};
    const int rows = varying ? 3 * ARRAY_COUNT : 3;
    SWEEP_UNROLL
    for (int j = 0; j < rows; j++) {
        const int i = j / 3, dz = j % 3 - 1;
        const bool is_kept = level > 1 && i == 0;
        line.in.plane[i][dz + 1] = is_kept ? kept_row(state, level - 1, y, z + dz)
                                           : data->in[i] + offset + dz * data->stride[Z];
        line.in.row_stride[i] = is_kept ? state->pitch : data->stride[Y];
    }
    return line;
}

HS_INLINE void fuse_plane(const fused_pass *state, int level, int64_t z, bool varying) {
    const sweep_operands data = state->data;
    const int margin = state->steps - level;
    for (int64_t y = -margin; y < box_extent(state->tile, Y) + margin; y++) {
        const fused_row line = fused_row_at(state, level, y, z, varying);
        fuse_row(&data, &line, margin, (int)box_extent(state->tile, X), varying);
    }
}

static int64_t pitch_for(int64_t width) {
    return round_up(width, LINE_CELLS) + 2 * (int64_t)LINE_CELLS;
}

HS_INLINE void fused_sweep(const sweep *work, hs_box tile, kept_planes *kept) {
    const int steps = work->substeps;
    const fused_pass state = {operands_of(work), tile, steps, pitch_for(box_extent(tile, X)), kept};
    for (int64_t front = tile.lo[Z] - steps + 1; front < tile.hi[Z] + steps - 1; front++)
        for (int level = 1; level <= steps; level++) {
            const int64_t z = front + 1 - level;
            if (z < tile.lo[Z] - (steps - level))
                break;
            if (COEFFICIENT_COUNT > 0 && work->reads.varying)
                fuse_plane(&state, level, z, true);
            else
                fuse_plane(&state, level, z, false);
        }
}

/* A tile has some 16 planes in use, which may take two thirds of a large L2 cache. Tiles that fit a
 * small one would be mostly margin, so those are left to L3. */
static int64_t fused_plane_cells(int64_t l2_bytes) {
    enum { LARGE_L2_BYTES = 1 << 20, PLANES_IN_L2 = 24 };
    const int64_t fitting = l2_bytes / PLANES_IN_L2 / (int64_t)sizeof(real);
    return l2_bytes < LARGE_L2_BYTES ? PLANE_CELLS : min64(fitting, PLANE_CELLS);
}

static void size_fused_tiles(hs_box box, int steps, int64_t l2_bytes, int64_t most[AXES]) {
    const int64_t cells = fused_plane_cells(l2_bytes);
    const int64_t widest = cells < PLANE_CELLS ? TILE_WIDTH / 2 : TILE_WIDTH;
    most[X] = round_up(even_part(box_extent(box, X), widest), LINE_CELLS);
    const int64_t rows = cells / pitch_for(most[X]) - 2 * (int64_t)(steps - 1);
    most[Y] = even_part(box_extent(box, Y), rows);
    most[Z] = box_extent(box, Z);
}

#endif
