/* One stage of one time step, on a tile. */
#ifndef KERNELS_CPU_PLAIN_SWEEP_H
#define KERNELS_CPU_PLAIN_SWEEP_H

#include "kernels/cpu/line_sweep.h"

/* The planes of a tile that the stencil comes back to should stay in a core's L2 cache. */
enum { CACHE_BYTES = 512 * 1024, TILE_PLANES = 64 };

enum { PREFETCH_CELLS = PREFETCH_BYTES / sizeof(real) };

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

/* What all lines of a tile share. The ends of a row wait for the x faces. Pieces count from `lo`,
 * and only a whole one streams the aligned piece in which it starts. */
HS_INLINE line_results plan_results(const sweep *work, hs_box tile, int stage, int fast,
                                    int piece) {
    const int64_t lo = tile.lo[X], hi = tile.hi[X];
    const int64_t early_lo = min64(round_up(lo + FACE_COLUMNS, piece), hi);
    const int64_t early_hi = round_down(hi - FACE_COLUMNS - lo % piece, piece);
    /* The strides are not the operands': Clang would keep those in memory, and not vectorise. */
    return (line_results){.piece = piece,
                          .streamed = fast == X ? streamed_fields(work, tile, stage) : 0,
                          .early_lo = early_lo,
                          .early_hi = max64(early_hi, early_lo),
                          .ahead = prefetch_distance(work->stride, tile, fast, fast == X ? Y : X)};
}

HS_INLINE void aim_results(line_results *results, const struct hs_place *line, real *scratch) {
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        results->of[field] = results->streamed >> field & 1
                                 ? scratch + (ptrdiff_t)field * SCRATCH_ROW_CELLS
                                 : line->data->out[field] + line->first;
}

HS_INLINE void stream_cells(const struct hs_place *line, const line_results *results, int64_t cell,
                            int64_t end) {
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        if (results->streamed >> field & 1)
            stream_bytes(line->data->out[field] + line->first + cell, results->of[field] + cell,
                         (size_t)(end - cell) * sizeof(real));
}

/* All after `scratch` must be constants where this is inlined. */
HS_INLINE void sweep_lines(const sweep *work, hs_box tile, real *scratch, int stage, int piece,
                           int fast, bool varying) {
    const sweep_operands data = operands_of(work);
    const int across = fast == X ? Y : X;
    line_results results = plan_results(work, tile, stage, fast, piece);
    sweep_survivals table;
    table.first = INT64_MIN;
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
            aim_results(&results, &line, scratch);
            sweep_line(work, &line, &results, &table, tile.lo[fast], tile.hi[fast]);
            if (work->faces[0])
                trade_with_faces(work, stage, &results, i, z);
            stream_cells(&line, &results, tile.lo[X], results.early_lo);
            stream_cells(&line, &results, results.early_hi, tile.hi[X]);
        }
    if (results.streamed)
        finish_streaming();
}

HS_INLINE void plain_sweep(const sweep *work, hs_box tile, real *scratch, int stage, int piece) {
    const bool varying = COEFFICIENT_COUNT > 0 && work->reads.varying;
    if (work->stride[X] == 1 && varying)
        sweep_lines(work, tile, scratch, stage, piece, X, true);
    else if (work->stride[X] == 1)
        sweep_lines(work, tile, scratch, stage, piece, X, false);
    else if (varying)
        sweep_lines(work, tile, scratch, stage, piece, Y, true);
    else
        sweep_lines(work, tile, scratch, stage, piece, Y, false);
}

static void size_plain_tiles(hs_box box, int64_t most[AXES]) {
    most[X] = max64(box_extent(box, X), 1);
    const int64_t reused_per_row =
        most[X] * (2 * MODEL_RADIUS + FIELD_COUNT) * (int64_t)sizeof(real);
    most[Y] = even_part(box_extent(box, Y), max64(CACHE_BYTES / reused_per_row, 8));
    most[Z] = TILE_PLANES;
}

#endif
