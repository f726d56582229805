/* One stage along one line of cells, in vectorised pieces. */
#ifndef KERNELS_CPU_LINE_SWEEP_H
#define KERNELS_CPU_LINE_SWEEP_H

#include "kernels/cpu/prefetch.h"
#include "kernels/cpu/streaming.h"
#include "kernels/operands.h"

enum { LINE_CELLS = CACHE_LINE / sizeof(real) };

/* The cells of a piece: a power of two. Short ones spread their prefetches best, but one vector
 * leaves the core waiting. Clang would unroll a loop over a single cache line, and then not
 * vectorise it. */
HS_INLINE int sweep_piece_cells(int vector_bytes) {
#ifdef __clang__
    vector_bytes = CACHE_LINE;
#endif
    return (int)(max64(2 * (int64_t)vector_bytes, CACHE_LINE) / (int64_t)sizeof(real));
}

HS_INLINE real sweep_load(const real *first, int lane) {
    return first[lane];
}

HS_INLINE struct hs_place sweep_further(struct hs_place place, int64_t cells) {
    place.first += cells;
    place.x += place.fast == X ? (int)cells : 0;
    place.y += place.fast == Y ? (int)cells : 0;
    return place;
}

/* Where a line's new values go: into the arrays, or into scratch rows that are streamed there. */
typedef struct {
    real *of[FIELD_COUNT];
    int64_t piece;              /* its cells: a constant, once all is inlined */
    uint64_t streamed;          /* a bit for each field */
    int64_t early_lo, early_hi; /* the aligned pieces that leave as soon as they are done */
    int64_t ahead;              /* how far on to prefetch */
} line_results;

HS_INLINE void sweep_cell(const struct hs_place *line, const line_results *results, int64_t cell) {
    const struct hs_place place = sweep_further(*line, cell);
    real next[NAME_COUNT];
    sweep_call_stage(&place, next);
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        if (stage_writes(place.stage) >> field & 1)
            results->of[field][cell] = next[field];
}

/* What the update of a piece is the first to touch. The hardware's prefetcher loses track among
 * this many streams. */
HS_INLINE void prefetch_piece(const struct hs_place *line, const line_results *results,
                              int64_t cell) {
    const sweep_operands *data = line->data;
    const int64_t first = line->first + cell + results->ahead,
                  bytes = results->piece * (int64_t)sizeof(real);
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++) {
        prefetch_bytes(data->in[field] + first + MODEL_RADIUS * data->stride[Z], bytes);
        if ((stage_writes(line->stage) & ~results->streamed) >> field & 1)
            prefetch_bytes(data->out[field] + first, bytes);
    }
    SWEEP_UNROLL
    for (int i = FIELD_COUNT; i < ARRAY_COUNT; i++)
        if (line->varying)
            prefetch_bytes(data->in[i] + first, bytes);
}

HS_INLINE void sweep_piece(const struct hs_place *line, const line_results *results, int64_t cell,
                           int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        sweep_cell(line, results, cell + i);
}

/* Writes then go out among the reads. A whole row of them at once would leave the reads idle. */
HS_INLINE void stream_early(const struct hs_place *line, const line_results *results,
                            int64_t cell) {
    const int64_t first = cell & -results->piece;
    if (first < results->early_lo || first >= results->early_hi)
        return;
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        if (results->streamed >> field & 1)
            stream_lines(line->data->out[field] + line->first + first, results->of[field] + first,
                         (size_t)results->piece * sizeof(real));
}

HS_INLINE void sweep_run(const struct hs_place *line, const line_results *results, int64_t cell,
                         int64_t end) {
    for (; cell + results->piece <= end; cell += results->piece) {
        prefetch_piece(line, results, cell);
        sweep_piece(line, results, cell, results->piece);
        stream_early(line, results, cell);
    }
    if (cell < end) {
        prefetch_piece(line, results, cell);
        sweep_piece(line, results, cell, end - cell);
    }
}

/* Narrows a run to the whole pieces that no wall's term reaches. The columns of the x faces are
 * taken to be near a wall, wherever they lie in the grid. */
HS_INLINE void find_clear_run(const sweep *work, const struct hs_place *line, int64_t piece,
                              int64_t *cell, int64_t *end) {
    const hs_box *clear = &work->walls->clear;
    const int64_t y = work->offset[Y] + line->y, z = work->offset[Z] + line->z;
    if (!work->walls->have_terms)
        return;
    const int64_t first = *cell + round_up(max64(clear->lo[X] - work->offset[X] - *cell, 0), piece);
    const int64_t last = min64(clear->hi[X] - work->offset[X], *end);
    const bool is_clear = line->fast == X && first < last && y >= clear->lo[Y] &&
                          y < clear->hi[Y] && z >= clear->lo[Z] && z < clear->hi[Z];
    *cell = is_clear ? first : *end;
    *end = is_clear ? first + round_down(last - first, piece) : *end;
}

HS_INLINE void tabulate_survivals(sweep_survivals *table, const sweep_operands *data, int64_t cell,
                                  int64_t end) {
    table->first = cell;
    for (int on_face = 0; on_face < 2; on_face++)
        for (int64_t x = cell; x < end; x++)
            table->of[on_face][x - cell] =
                wall_survival_along(&data->walls[X], data->offset[X] + (int)x, on_face);
}

/* Only the pieces near a wall pay for its terms. */
HS_INLINE void sweep_between_walls(const sweep *work, const struct hs_place *line,
                                   const line_results *results, sweep_survivals *table,
                                   int64_t cell, int64_t end) {
    struct hs_place near_wall = *line;
    near_wall.has_wall_terms = true;
    near_wall.along_x = line->fast == X ? table : NULL;
    if (line->fast == X && fields_damped_by_walls() && work->walls->have_terms &&
        table->first != cell)
        tabulate_survivals(table, line->data, cell, end);
    int64_t ends[] = {cell, cell, end, end};
    find_clear_run(work, line, results->piece, &ends[1], &ends[2]);
#pragma GCC unroll 1
    for (int run = 0; run < 3; run++)
        if (run == 1 && ends[1] < ends[2])
            sweep_run(line, results, ends[1], ends[2]);
        else if (ends[run] < ends[run + 1])
            sweep_run(&near_wall, results, ends[run], ends[run + 1]);
}

/* `table` serves all lines of a tile, and is filled again only if they are longer than it. */
HS_INLINE void sweep_line(const sweep *work, const struct hs_place *line,
                          const line_results *results, sweep_survivals *table, int64_t cell,
                          int64_t end) {
    if (!HAS_WALL_TERMS)
        sweep_run(line, results, cell, end);
    for (; HAS_WALL_TERMS && cell < end; cell += SURVIVAL_CELLS)
        sweep_between_walls(work, line, results, table, cell, min64(end, cell + SURVIVAL_CELLS));
}

#endif
