/* Several time steps of a stage of radius 1 in one pass over memory.
 *
 * A thread takes an x-y tile and streams it along z. Each plane that comes in yields one plane of
 * every later time level, each a plane behind the last and a cell smaller all round. A level in
 * between keeps only its three newest planes, which stay in the cache. */
#ifndef KERNELS_CPU_FUSED_SWEEP_H
#define KERNELS_CPU_FUSED_SWEEP_H

#include "kernels/cpu/plain_sweep.h"

enum { KEPT_PLANES = 3, MAX_KEPT_LEVELS = 3 };

/* The rows that a level prefetches: of the fields, the coefficients or the results. */
enum { UPCOMING = +FIELD_COUNT > +COEFFICIENT_COUNT ? +FIELD_COUNT : +COEFFICIENT_COUNT };

/* Memory is much slower in short runs than in long ones, so tiles are wide. */
enum { TILE_WIDTH = 64 / FIELD_COUNT * LINE_CELLS };

/* A little short of whole pages: a load stalls if a pending store has the same place in its page.
 */
enum { PLANE_CELLS = (1536 / FIELD_COUNT - 2) * LINE_CELLS };

typedef struct {
    _Alignas(CACHE_LINE) real of[MAX_KEPT_LEVELS][KEPT_PLANES][FIELD_COUNT][PLANE_CELLS];
} kept_planes;

_Static_assert(sizeof(kept_planes) <= SWEEP_SCRATCH_BYTES, "a thread has room for its planes");

/* One row of a plane, from the tile's first column. */
typedef struct {
    sweep_window in;
    real *out[FIELD_COUNT];
    const real *upcoming[UPCOMING]; /* what the next turn will want from memory */
} fused_row;

typedef struct {
    sweep_operands data;
    hs_box tile;
    int steps;
    int64_t pitch;
    kept_planes *kept;
} fused_pass;

HS_INLINE void fuse_cell(const sweep_operands *data, const fused_row *line, int x, bool varying) {
    const struct hs_place place = place_in_window(data, varying, &line->in, x);
    real next[NAME_COUNT];
    sweep_call_stage(&place, next);
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        if (is_stepped(field))
            line->out[field][x] = next[field];
}

HS_INLINE void fuse_cells(const sweep_operands *data, const fused_row *line, int first, int count,
                          bool varying) {
    SWEEP_UNROLL
    for (int i = 0; i < UPCOMING; i++)
        prefetch_bytes(line->upcoming[i] + first, CACHE_LINE);
#pragma omp simd
    for (int i = 0; i < count; i++)
        fuse_cell(data, line, first + i, varying);
}

/* In whole cache lines. Those at the two ends overlap the rest, which beats a scalar remainder. */
HS_INLINE void fuse_row(const sweep_operands *data, const fused_row *line, int margin, int width,
                        bool varying) {
    const int end = width + margin;
    prefetch_bytes(line->upcoming[0] + end, CACHE_LINE);
    if (width < LINE_CELLS) {
        fuse_cells(data, line, -margin, end + margin, varying);
        return;
    }
    for (int x = margin > 0 ? -LINE_CELLS : 0; x < end; x += LINE_CELLS)
        fuse_cells(data, line,
                   x < 0                  ? -margin
                   : x + LINE_CELLS > end ? end - LINE_CELLS
                                          : x,
                   LINE_CELLS, varying);
}

HS_INLINE int64_t fused_offset(const fused_pass *state, int64_t y, int64_t z) {
    const int64_t cell[AXES] = {state->tile.lo[X], state->tile.lo[Y] + y, z};
    return dot3(cell, state->data.stride);
}

HS_INLINE real *kept_row(const fused_pass *state, int level, int field, int64_t y, int64_t z) {
    const int64_t plane = (z - state->tile.lo[Z] + state->steps) % KEPT_PLANES;
    return state->kept->of[level - 1][plane][field] + (y + state->steps - 1) * state->pitch +
           LINE_CELLS;
}

/* The levels share the prefetching, so that memory stays busy while they compute. */
HS_INLINE const real *upcoming_row(const fused_pass *state, int level, int i, int64_t y, int64_t z,
                                   bool varying) {
    const sweep_operands *data = &state->data;
    const real *array = level == 1 ? data->in[i % FIELD_COUNT]
                        : level == 2 && varying
                            ? data->in[ARRAY_COUNT - 1 - i % max64(COEFFICIENT_COUNT, 1)]
                            : data->out[i % FIELD_COUNT];
    return array + fused_offset(state, y, z + (level <= 2 ? 2 : level + 1 - state->steps));
}

HS_INLINE fused_row row_of_level(const fused_pass *state, int level, int64_t y, int64_t z,
                                 bool varying) {
    const sweep_operands *data = &state->data;
    const int64_t offset = fused_offset(state, y, z);
    fused_row line;
    const int rows = 3 * (varying ? ARRAY_COUNT : FIELD_COUNT);
    SWEEP_UNROLL
    for (int j = 0; j < rows; j++) {
        const int i = j / 3, dz = j % 3 - 1;
        const bool is_kept = level > 1 && is_stepped(i);
        line.in.plane[i][dz + 1] = is_kept ? kept_row(state, level - 1, i, y, z + dz)
                                           : data->in[i] + offset + dz * data->stride[Z];
        line.in.row_stride[i] = is_kept ? state->pitch : data->stride[Y];
    }
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        line.out[field] =
            level == state->steps ? data->out[field] + offset : kept_row(state, level, field, y, z);
    SWEEP_UNROLL
    for (int i = 0; i < UPCOMING; i++)
        line.upcoming[i] = upcoming_row(state, level, i, y, z, varying);
    return line;
}

HS_INLINE void fuse_plane(const fused_pass *state, int level, int64_t z, bool varying) {
    const sweep_operands data = state->data;
    const int margin = state->steps - level;
    for (int64_t y = -margin; y < box_extent(state->tile, Y) + margin; y++) {
        const fused_row line = row_of_level(state, level, y, z, varying);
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
static int64_t plane_cells_for(int64_t l2_bytes) {
    enum { LARGE_L2_BYTES = 1 << 20, PLANES_IN_L2 = 24 };
    const int64_t fitting = l2_bytes / PLANES_IN_L2 / FIELD_COUNT / (int64_t)sizeof(real);
    return l2_bytes < LARGE_L2_BYTES ? PLANE_CELLS : min64(fitting, PLANE_CELLS);
}

static void size_fused_tiles(hs_box box, int steps, int64_t l2_bytes, int64_t most[AXES]) {
    const int64_t cells = plane_cells_for(l2_bytes);
    const int64_t widest = cells < PLANE_CELLS ? TILE_WIDTH / 2 : TILE_WIDTH;
    most[X] = round_up(even_part(box_extent(box, X), widest), LINE_CELLS);
    const int64_t rows = cells / pitch_for(most[X]) - 2 * (int64_t)(steps - 1);
    most[Y] = even_part(box_extent(box, Y), rows);
    most[Z] = box_extent(box, Z);
}

#endif
