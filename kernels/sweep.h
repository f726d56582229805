/* A sweep: one stage of a model, over some boxes. A model file is compiled into a kernel for each
 * device and precision, all with the same point arithmetic and so with the same bits. */
#ifndef KERNELS_SWEEP_H
#define KERNELS_SWEEP_H

#include "kernels/exact_sum.h"

#include <halostream/setup.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { SWEEP_MAX_ARRAYS = HS_MAX_FIELDS + HS_MAX_COEFFICIENTS, SWEEP_MAX_BOXES = 6 };

/* Rows start on this boundary, and so does cell (0, 0, 0). */
enum { SWEEP_ROW_ALIGNMENT = 128 };

/* A CPU's, in bytes; and what each of its threads has for rows and planes in between. */
enum { CACHE_LINE = 64, SWEEP_SCRATCH_BYTES = 864 * 1024 };

/* What else runs beside a sweep, or waits for it. That changes only how it is dealt out. */
typedef enum { SWEEP_ALONE, SWEEP_SHELL, SWEEP_OUTER_BANDS, SWEEP_INNER_BANDS } sweep_role;

/* What one of the grid's walls does, beyond the mirror image that the exchange leaves there. */
typedef struct {
    double shift;   /* added to the ghosts */
    double inflow;  /* and this, for each cell between a ghost and its image, over the conductor */
    int sign;       /* of that field's mirror image */
    int layer;      /* the cells that absorb */
    double damping; /* the share that a step takes away, over the square of the depth in them */
} sweep_wall;

typedef struct {
    sweep_wall face[AXES][SIDES];
    bool is_periodic[AXES];
    bool have_terms;
    hs_box clear; /* the cells of the grid that no term reaches */
} sweep_walls;

/* What only a run knows of its stages. */
typedef struct {
    bool varying; /* the coefficients are arrays */
    bool is_star; /* they read no more than a GPU's sweep of a star has at hand */
} sweep_reads;

typedef struct sweep_kernel sweep_kernel;

/* Pointers are to cell (0, 0, 0), and strides in elements. */
typedef struct {
    const sweep_kernel *kernel;
    const hs_setup *setup;
    const sweep_walls *walls;
    int stage;
    exact_sum *residual; /* if set, no stage is run, and the cells' residuals are added to this */
    double time;
    int64_t offset[AXES]; /* of the block, in the grid */

    /* The fields, and then the coefficients if any of them varies. */
    const void *in[SWEEP_MAX_ARRAYS];
    void *out[HS_MAX_FIELDS];
    sweep_reads reads;
    int64_t stride[AXES]; /* 1 along x, or along y when the arrays are compact x faces */

    /* If faces[0] is set: the compact x faces of `out`, whose outer columns are done already. */
    void *faces[HS_MAX_FIELDS];
    int64_t face_stride[AXES];
    int64_t row_length;

    hs_box boxes[SWEEP_MAX_BOXES];
    int box_count;
    int substeps;
    sweep_role role;
    bool outgrows_caches; /* so that no result would still be there for the next sweep */
} sweep;

typedef struct {
    int most_substeps; /* in one pass over memory */
    int tile[2];       /* the x and y extent that such a pass works in */
} sweep_limits;

/* Statuses are a cudaError_t, or 0. */
struct sweep_kernel {
    int (*load)(sweep_reads reads, int substeps, sweep_limits *limits);

    /* On a GPU. */
    int (*launch)(const sweep *work, void *stream);

    /* On a CPU. The threads are the program's, so a model needs no OpenMP library of its own. */
    void (*size_tiles)(const sweep *work, hs_box box, int64_t l2_bytes, int64_t most[AXES]);
    void (*update_tile)(const sweep *work, hs_box tile, void *scratch);
};

/* The size of the fewest equal parts that are no larger than `most`. */
HS_INLINE int64_t even_part(int64_t whole, int64_t most) {
    return max64(divide_up(whole, max64(divide_up(whole, max64(most, 1)), 1)), 1);
}

#ifdef __cplusplus
}
#endif

#endif
