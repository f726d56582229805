/* What the sweeps of both devices share: their operands, and the cell that a stage is handed. */
#ifndef KERNELS_OPERANDS_H
#define KERNELS_OPERANDS_H

#include "kernels/walls.h"

/* A sweep's arrays and numbers, in its precision. */
typedef struct {
    const real *in[ARRAY_COUNT];
    real *out[FIELD_COUNT];
    int64_t stride[AXES];
    real number[NAME_COUNT - FIELD_COUNT + 1][AXES]; /* for the names after the fields */
    real dt, time, spacing[AXES];
    int offset[AXES], row_length;
    wall_pair walls[AXES];
} sweep_operands;

HS_INLINE sweep_operands operands_of(const sweep *work) {
    const hs_setup *setup = work->setup;
    sweep_operands result;
    for (int i = 0; i < ARRAY_COUNT; i++)
        result.in[i] = (const real *)work->in[i];
    for (int i = 0; i < FIELD_COUNT; i++)
        result.out[i] = (real *)work->out[i];
    for (int axis = 0; axis < AXES; axis++) {
        for (int name = FIELD_COUNT; name < NAME_COUNT; name++)
            result.number[name - FIELD_COUNT][axis] = (real)setup->component[name][axis];
        result.stride[axis] = work->stride[axis];
        result.spacing[axis] = (real)setup->spacing[axis];
        result.offset[axis] = (int)work->offset[axis];
        result.walls[axis] = wall_pair_of(work, axis);
    }
    result.dt = (real)setup->dt;
    result.time = (real)work->time;
    result.row_length = (int)work->row_length;
    return result;
}

/* Compact x faces hold this many columns from each end of the rows. The outer half is computed in
 * the faces; a sweep takes it from there, and leaves the inner half for the next step's use. */
enum { FACE_COLUMNS = 2 * MODEL_RADIUS };

HS_INLINE bool is_outer_face_column(int64_t column) {
    return column < MODEL_RADIUS || column >= 2 * FACE_COLUMNS - MODEL_RADIUS;
}

HS_INLINE int64_t x_of_face_column(int64_t column, int64_t row_length) {
    return column < FACE_COLUMNS ? column : row_length + column - 2 * (int64_t)FACE_COLUMNS;
}

/* Where a fused sweep has each array: in the planes below, at and above the cell of lane 0. */
typedef struct {
    const real *plane[ARRAY_COUNT][3];
    int64_t row_stride[ARRAY_COUNT];
} sweep_window;

/* All of a cell's surroundings, if they are a star of one field. */
typedef struct {
    real centre, coefficient, west, east, south, north, below, above;
} sweep_star;

/* What the absorbing layers along x spare of some cells of a row, and of their low faces. */
enum { SURVIVAL_CELLS = 1024 }; /* whole pieces of a CPU's line */
typedef struct {
    int64_t first;
    real of[2][SURVIVAL_CELLS];
} sweep_survivals;

/* For speed, `stage`, `fast`, the flags and which pointers are set must be constants once this is
 * inlined. */
struct hs_place {
    const sweep_operands *data;
    int stage;
    bool varying;
    const sweep_star *star; /* in place of the rest */

    int fast;      /* the axis of stride 1 */
    int64_t first; /* the cell is `lane` after this offset in the arrays */
    int lane;
    int x, y, z;
    bool has_wall_terms;

    const sweep_window *window;     /* in place of the arrays */
    int *tally;                     /* in a rehearsal on a GPU, which is only for the loads */
    const sweep_survivals *along_x; /* in place of working them out */
};

/* Each device's way to the element that lies `lane` after `first`. */
HS_INLINE real sweep_load(const real *first, int lane);

HS_INLINE real sweep_value_of_star(const sweep_star *star, int dx, int dy, int dz) {
    if ((dx != 0) + (dy != 0) + (dz != 0) > 1)
        return NAN;
    return dx   ? (dx < 0 ? star->west : star->east)
           : dy ? (dy < 0 ? star->south : star->north)
           : dz ? (dz < 0 ? star->below : star->above)
                : star->centre;
}

HS_INLINE bool stage_may_read(int stage, int name, int dx, int dy, int dz) {
    const bool is_overwritten =
        name < FIELD_COUNT && stage_is_in_place(stage) && (stage_writes(stage) >> (name & 63) & 1);
    const int reach = is_overwritten            ? 0
                      : stage == RESIDUAL_STAGE ? +MODEL_RADIUS
                                                : stage_radius(stage);
    return -reach <= dx && dx <= reach && -reach <= dy && dy <= reach && -reach <= dz &&
           dz <= reach;
}

/* A forbidden read in a branch that the analysis never saw gives NaN, on any ranks alike. */
HS_INLINE real sweep_read(hs_cell c, int name, int dx, int dy, int dz) {
    if (name >= ARRAY_COUNT || (name >= FIELD_COUNT && !c->varying))
        return component(c, name, X);
    if (!stage_may_read(c->stage, name, dx, dy, dz))
        return NAN;
    if (c->star && name >= FIELD_COUNT)
        return dx || dy || dz ? NAN : c->star->coefficient;
    if (c->star)
        return sweep_value_of_star(c->star, dx, dy, dz);
    const int across = c->fast == X ? dy : dx, lane = c->lane + (c->fast == X ? dx : dy);
    if (c->window)
        return sweep_load(c->window->plane[name][dz + 1] + across * c->window->row_stride[name],
                          lane);
    const int64_t *stride = c->data->stride;
    const int64_t line = across * stride[c->fast == X ? Y : X] + dz * stride[Z];
    return sweep_load(c->data->in[name] + c->first + line, lane);
}

HS_INLINE int sweep_index_in_grid(hs_cell c, int axis) {
    const int column = c->fast == X ? c->x : (int)x_of_face_column(c->x, c->data->row_length);
    return c->data->offset[axis] + (axis == X ? column : axis == Y ? c->y : c->z);
}

/* No instruction, but a use of the value that the compiler must make at this point. */
HS_INLINE real sweep_tallied(hs_cell c, real value) {
    if (c->tally) {
#ifdef __CUDA_ARCH__
        asm("" : "+r"(*c->tally) : "d"((double)value));
#endif
    }
    return value;
}

HS_POINT real at(hs_cell c, int name, int dx, int dy, int dz) {
    const real image = sweep_tallied(c, sweep_read(c, name, dx, dy, dz));
    if (!c->has_wall_terms || name >= FIELD_COUNT || !(fields_shifted_by_walls() >> name & 1))
        return image;
    const wall_pair *walls = c->data->walls;
    const real conductor = FLUX_CONDUCTOR > 0 ? sweep_read(c, FLUX_CONDUCTOR, dx, dy, dz) : 1;
    real term = wall_term_along(&walls[X], sweep_index_in_grid(c, X), dx, conductor, 0);
    term = wall_term_along(&walls[Y], sweep_index_in_grid(c, Y), dy, conductor, term);
    term = wall_term_along(&walls[Z], sweep_index_in_grid(c, Z), dz, conductor, term);
    return term == 0 ? image : image + term; /* far from walls, a zero keeps its sign too */
}

HS_INLINE real sweep_survival(hs_cell c, int field, int axis) {
    const bool is_on_face = axes_staggered_by(field) >> axis & 1;
    if (axis == X && c->along_x)
        return c->along_x->of[is_on_face][c->x - c->along_x->first];
    return wall_survival_along(&c->data->walls[axis], sweep_index_in_grid(c, axis), is_on_face);
}

/* A layer takes the same share of a new value and of the level before, so that waves fade in it as
 * they go, and keep their shape. */
HS_INLINE real sweep_damped(hs_cell c, int field, real undamped) {
    if (!c->has_wall_terms || !(fields_damped_by_walls() >> field & 1))
        return undamped;
    return undamped * (sweep_survival(c, field, X) *
                       (sweep_survival(c, field, Y) * sweep_survival(c, field, Z)));
}

HS_POINT real before(hs_cell c, int field) {
    return c->star ? NAN
                   : sweep_damped(
                         c, field,
                         sweep_tallied(c, sweep_load(c->data->out[field] + c->first, c->lane)));
}

HS_POINT real component(hs_cell c, int name, int axis) {
    return name < FIELD_COUNT ? NAN : c->data->number[name - FIELD_COUNT][axis];
}

HS_POINT real position_of(hs_cell c, int axis) {
    return c->star ? NAN
                   : ((real)sweep_index_in_grid(c, axis) + (real)0.5) * c->data->spacing[axis];
}

HS_POINT bool is_on_wall(hs_cell c, int axis) {
    return sweep_index_in_grid(c, axis) == (c->data->walls[axis].is_periodic ? -1 : 0);
}

HS_POINT real time_of(hs_cell c) {
    return c->star ? NAN : c->data->time;
}

HS_POINT real dt_of(hs_cell c) {
    return c->data->dt;
}

HS_POINT real spacing_of(hs_cell c, int axis) {
    return c->data->spacing[axis];
}

#ifdef __CUDA_ARCH__
#define SWEEP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define SWEEP_UNROLL
#else
#define SWEEP_UNROLL _Pragma("GCC unroll 128")
#endif

/* A stage finds the present values in `next`. The compiler drops those that it replaces. */
HS_INLINE void sweep_call_stage(hs_cell c, real next[NAME_COUNT]) {
    SWEEP_UNROLL
    for (int name = 0; name < NAME_COUNT; name++)
        next[name] = name < FIELD_COUNT ? here(c, name) : NAN;
    call_stage(c->stage, c, next);
    SWEEP_UNROLL
    for (int field = 0; field < FIELD_COUNT; field++)
        next[field] = sweep_damped(c, field, next[field]);
}

/* It is taken so seldom that one version serves for every layout. */
HS_INLINE double sweep_residual(const sweep_operands *data, bool varying, int x, int y, int z) {
    const int fast = data->stride[X] == 1 ? X : Y;
    const int lane = (fast == X ? x : y) % (SWEEP_ROW_ALIGNMENT / (int)sizeof(real));
    const int64_t first = x * data->stride[X] + y * data->stride[Y] + z * data->stride[Z] - lane;
    const struct hs_place place = {
        data, RESIDUAL_STAGE,      varying, NULL, fast, first, lane, x, y,
        z,    HAS_WALL_TERMS != 0, NULL,    NULL, NULL};
    return fabs(call_residual(&place));
}

HS_INLINE struct hs_place place_of_star(const sweep_operands *data, bool varying,
                                        const sweep_star *star) {
    const struct hs_place place = {data, 0, varying, star,  X,    0,    0,
                                   0,    0, 0,       false, NULL, NULL, NULL};
    return place;
}

HS_INLINE struct hs_place sweep_place_in(const sweep_operands *data, bool varying,
                                         const sweep_window *window, int lane) {
    const struct hs_place place = {data, 0, varying, NULL,  X,      0,    lane,
                                   0,    0, 0,       false, window, NULL, NULL};
    return place;
}

HS_INLINE real sweep_star_update(const sweep_operands *data, bool varying, sweep_star star) {
    const struct hs_place place = place_of_star(data, varying, &star);
    real next[NAME_COUNT];
    sweep_call_stage(&place, next);
    return next[0];
}

#endif
