/* One model in one precision on the CPU. */
#include "kernels/cpu/fused_sweep.h"
#include "kernels/cpu/isa.h"
#include "kernels/cpu/plain_sweep.h"

#define SWEEP_IF_STAGE(name, ...)                                                                  \
    if (work->stage == stage_number_##name)                                                        \
        plain_sweep(work, tile, scratch, stage_number_##name, sweep_piece_cells(vector_bytes));

HS_INLINE void sweep_stage(const sweep *work, hs_box tile, void *scratch, int vector_bytes) {
    STAGES(SWEEP_IF_STAGE);
}

HS_INLINE void sweep_residuals(const sweep *work, hs_box tile) {
    if (!IS_ITERATIVE)
        return;
    const sweep_operands data = operands_of(work);
    exact_sum own = {0};
    for (int64_t z = tile.lo[Z]; z < tile.hi[Z]; z++)
        for (int64_t y = tile.lo[Y]; y < tile.hi[Y]; y++)
            for (int64_t x = tile.lo[X]; x < tile.hi[X]; x++)
                exact_sum_add(&own,
                              sweep_residual(&data, work->reads.varying, (int)x, (int)y, (int)z));
    exact_sum_merge(work->residual, &own);
}

HS_INLINE void sweep_steps(const sweep *work, hs_box tile, void *scratch) {
    if (SWEEP_CAN_BE_STAR)
        fused_sweep(work, tile, scratch);
}

#define SWEEP_TILE_PARAMETERS (const sweep *work, hs_box tile, void *scratch)
#define SWEEP_STAGE(...) sweep_stage(__VA_ARGS__, VECTOR_BYTES)
FOR_EACH_ISA(sweep_plain_tile, SWEEP_STAGE, SWEEP_TILE_PARAMETERS, (work, tile, scratch))
FOR_EACH_ISA(sweep_fused_tile, sweep_steps, SWEEP_TILE_PARAMETERS, (work, tile, scratch))
FOR_EACH_ISA(sweep_residual_tile, sweep_residuals, (const sweep *work, hs_box tile), (work, tile))

static void sweep_tile(const sweep *work, hs_box tile, void *scratch) {
    if (work->residual)
        sweep_residual_tile(work, tile);
    else if (work->substeps > 1)
        sweep_fused_tile(work, tile, scratch);
    else
        sweep_plain_tile(work, tile, scratch);
}

static void sweep_size_tiles(const sweep *work, hs_box box, int64_t l2_bytes, int64_t most[AXES]) {
    if (work->substeps > 1)
        size_fused_tiles(box, work->substeps, l2_bytes, most);
    else
        size_plain_tiles(box, most);
}

/* With more arrays than a star has, the tiles that fit the cache are too small to gain. */
static int sweep_limits_for(sweep_reads reads, int substeps, sweep_limits *limits) {
    (void)reads;
    const int steps = SWEEP_CAN_BE_STAR ? (int)min64(substeps, FUSED_STEPS) : 1;
    *limits = (sweep_limits){steps, {steps > 1 ? TILE_WIDTH : 1, 1}};
    return 0;
}

const sweep_kernel MODEL_SYMBOL = {
    .load = sweep_limits_for, .size_tiles = sweep_size_tiles, .update_tile = sweep_tile};
