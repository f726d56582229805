/* One stage of one time step, on a tile: its rows are vectorised. */
#ifndef KERNELS_CPU_PLAIN_SWEEP_H
#define KERNELS_CPU_PLAIN_SWEEP_H

#include "kernels/cpu/prefetch.h"
#include "kernels/cpu/streaming.h"
#include "kernels/operands.h"

/* The planes of a tile that the stencil comes back to should stay in a core's L2 cache. */
enum { CACHE_BYTES = 512 * 1024, TILE_PLANES = 64 };

/* The hardware's prefetcher loses track among this many streams, so cells are asked for ahead. */
enum { LINE_CELLS = CACHE_LINE / sizeof(real) };
enum { PREFETCH_CELLS = PREFETCH_BYTES / sizeof(real), PIECE_CELLS = RUN_BYTES / sizeof(real) };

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

/* What the update of a piece is the first to touch. */
HS_INLINE void prefetch_piece(const struct hs_place *place, const line_results *results,
                              int64_t cell, int64_t count) {
    const sweep_operands *data = place->data;
    const int64_t first = place->first + cell, bytes = count * (int64_t)sizeof(real);
    for (int field = 0; field < FIELD_COUNT; field++) {
        prefetch_bytes(data->in[field] + first + MODEL_RADIUS * data->stride[Z], bytes);
        if (stage_writes(place->stage) >> field & 1)
            prefetch_bytes(results->of[field] + cell, bytes);
    }
    for (int i = FIELD_COUNT; place->varying && i < ARRAY_COUNT; i++)
        prefetch_bytes(data->in[i] + first, bytes);
}

HS_INLINE void sweep_piece(const struct hs_place *line, const line_results *results, int64_t cell,
                           int64_t count) {
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        sweep_cell(line, results, cell + i);
}

/* The columns of the x faces are taken to be near a wall, wherever they lie in the grid. */
HS_INLINE bool sweep_nears_wall(const sweep *work, const struct hs_place *line, int64_t cell,
                                int64_t count) {
    if (!HAS_WALL_TERMS || !work->walls->have_terms)
        return false;
    const hs_box *clear = &work->walls->clear;
    const int64_t x = work->offset[X] + cell, y = work->offset[Y] + line->y,
                  z = work->offset[Z] + line->z;
    return line->fast != X || x < clear->lo[X] || x + count > clear->hi[X] || y < clear->lo[Y] ||
           y >= clear->hi[Y] || z < clear->lo[Z] || z >= clear->hi[Z];
}

/* Only the pieces near a wall pay for its terms. */
HS_INLINE void sweep_line(const sweep *work, const struct hs_place *line,
                          const line_results *results, int64_t cell, int64_t end, int64_t ahead) {
    struct hs_place near_wall = *line;
    near_wall.has_wall_terms = true;
    for (; cell < end; cell += PIECE_CELLS) {
        const int64_t count = min64(end - cell, PIECE_CELLS);
        prefetch_piece(line, results, cell + ahead, count);
        if (sweep_nears_wall(work, line, cell, count))
            sweep_piece(&near_wall, results, cell, count);
        else if (count == PIECE_CELLS)
            sweep_piece(line, results, cell, PIECE_CELLS);
        else
            sweep_piece(line, results, cell, count);
    }
}

/* How far on in memory the sweep will be after about PREFETCH_CELLS more cells. */
HS_INLINE int64_t prefetch_distance(const int64_t stride[AXES], hs_box tile, int fast, int across) {
    const int64_t length = max64(box_extent(tile, fast), 1),
                  rows = max64(box_extent(tile, across), 1);
    const int64_t lines = divide_up(PREFETCH_CELLS, length);
    if (lines == 1)
        return PREFETCH_CELLS;
    return 4 * lines < rows ? lines * stride[across] : divide_up(lines, rows) * stride[Z];
}

/* Inlined, since a call from AVX code into plain SSE code costs more than a short row. */
HS_INLINE void trade_with_faces(const sweep *work, int stage, const line_results *results,
                                int64_t y, int64_t z) {
    for (int field = 0; field < FIELD_COUNT; field++) {
        if (!(stage_writes(stage) >> field & 1))
            continue;
        real *row = results->of[field];
        real *faces = (real *)work->faces[field] + y + z * work->face_stride[Z];
        for (int64_t column = 0; column < 2 * (int64_t)FACE_COLUMNS; column++) {
            const int64_t x = x_of_face_column(column, work->row_length);
            if (y % LINE_CELLS == 0) /* too short a run for the hardware to follow */
                __builtin_prefetch(faces + column * work->face_stride[X] + work->face_stride[Z]);
            if (is_outer_face_column(column))
                row[x] = faces[column * work->face_stride[X]];
            else
                faces[column * work->face_stride[X]] = row[x];
        }
    }
}

enum { SCRATCH_ROW_CELLS = SWEEP_SCRATCH_BYTES / CACHE_LINE / FIELD_COUNT * LINE_CELLS };

/* Streaming spares a read of what is replaced, so it is for arrays that the stage does not read. */
HS_INLINE uint64_t streamed_fields(const sweep *work, hs_box tile, int stage) {
    const bool fits = tile.lo[X] >= 0 && tile.hi[X] <= SCRATCH_ROW_CELLS;
    return work->outgrows_caches && fits && !stage_is_in_place(stage)
               ? stage_writes(stage) & ~fields_with_previous()
               : 0;
}

HS_INLINE line_results results_of(const struct hs_place *line, uint64_t streamed, real *scratch) {
    line_results results;
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        results.of[field] = streamed >> field & 1 ? scratch + (ptrdiff_t)field * SCRATCH_ROW_CELLS
                                                  : line->data->out[field] + line->first;
    return results;
}

HS_INLINE void stream_results(const struct hs_place *line, const line_results *results,
                              uint64_t streamed, hs_box tile) {
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        if (streamed >> field & 1)
            stream_bytes(line->data->out[field] + line->first + tile.lo[X],
                         results->of[field] + tile.lo[X],
                         (size_t)box_extent(tile, X) * sizeof(real));
}

/* `stage`, `fast` and `varying` must be constants where this is inlined. */
HS_INLINE void sweep_lines(const sweep *work, hs_box tile, real *scratch, int stage, int fast,
                           bool varying) {
    const sweep_operands data = operands_of(work);
    const int across = fast == X ? Y : X;
    const uint64_t streamed = fast == X ? streamed_fields(work, tile, stage) : 0;
    /* Not from `data`: Clang would keep that in memory, and not vectorise. */
    const int64_t ahead = prefetch_distance(work->stride, tile, fast, across);
    for (int64_t z = tile.lo[Z]; z < tile.hi[Z]; z++)
        for (int64_t i = tile.lo[across]; i < tile.hi[across]; i++) {
            const struct hs_place line = {.data = &data,
                                          .stage = stage,
                                          .varying = varying,
                                          .fast = fast,
                                          .first = z * data.stride[Z] + i * data.stride[across],
                                          .x = fast == X ? 0 : (int)i,
                                          .y = fast == X ? (int)i : 0,
                                          .z = (int)z};
            const line_results results = results_of(&line, streamed, scratch);
            sweep_line(work, &line, &results, tile.lo[fast], tile.hi[fast], ahead);
            if (work->faces[0])
                trade_with_faces(work, stage, &results, i, z);
            stream_results(&line, &results, streamed, tile);
        }
    if (streamed)
        finish_streaming();
}

HS_INLINE void plain_sweep(const sweep *work, hs_box tile, real *scratch, int stage) {
    const bool varying = COEFFICIENT_COUNT > 0 && work->reads.varying;
    if (work->stride[X] == 1 && varying)
        sweep_lines(work, tile, scratch, stage, X, true);
    else if (work->stride[X] == 1)
        sweep_lines(work, tile, scratch, stage, X, false);
    else if (varying)
        sweep_lines(work, tile, scratch, stage, Y, true);
    else
        sweep_lines(work, tile, scratch, stage, Y, false);
}

static void size_plain_tiles(hs_box box, int64_t most[AXES]) {
    most[X] = max64(box_extent(box, X), 1);
    const int64_t reused_per_row =
        most[X] * (2 * MODEL_RADIUS + FIELD_COUNT) * (int64_t)sizeof(real);
    most[Y] = even_part(box_extent(box, Y), max64(CACHE_BYTES / reused_per_row, 8));
    most[Z] = TILE_PLANES;
}

#endif
