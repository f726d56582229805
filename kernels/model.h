/* The model file that the compiler is given in MODEL_FILE, and its lists as constants. */
#ifndef KERNELS_MODEL_H
#define KERNELS_MODEL_H

#include "kernels/sweep.h"

#include <halostream/cell.h>

/* A set of fields, from up to 64 of their names. */
#define SET_OF(...) SET_OF_64(__VA_ARGS__, NONE_32, NONE_32, NONE_8)
#define NONE_8 -1, -1, -1, -1, -1, -1, -1, -1
#define NONE_32 NONE_8, NONE_8, NONE_8, NONE_8
#define SET_OF_64(...) (SET_OF_32(__VA_ARGS__) | SET_OF_32(PAST_16(PAST_16(__VA_ARGS__))))
#define SET_OF_32(...) (SET_OF_16(__VA_ARGS__) | SET_OF_16(PAST_16(__VA_ARGS__)))
#define SET_OF_16(...) SET_OF_FIRST(__VA_ARGS__)
#define PAST_16(...) PAST_FIRST(__VA_ARGS__)
#define PAST_FIRST(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...) __VA_ARGS__
#define SET_OF_FIRST(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, ...)                          \
    (SET_OF_4(a, b, c, d) | SET_OF_4(e, f, g, h) | SET_OF_4(i, j, k, l) | SET_OF_4(m, n, o, p))
#define SET_OF_4(a, b, c, d) (SET_OF_1(a) | SET_OF_1(b) | SET_OF_1(c) | SET_OF_1(d))
#define SET_OF_1(field) ((uint64_t)((field) >= 0) << ((field)&63))

/* A stage's words are pasted on to these, so they need not be macros that a file could trip on. */
#define FIELDS_IN_WRITES SET_OF
#define FIELDS_IN_OVERWRITES SET_OF
#define IN_PLACE_IF_WRITES(...) false
#define IN_PLACE_IF_OVERWRITES(...) true
#define CELLS_IN_RADIUS(cells) (cells)
#define FIRST_WORD(...) FIRST_OF(__VA_ARGS__, )
#define FIRST_OF(first, ...) first
#define PASTED(left, right) PASTED_NOW(left, right)
#define PASTED_NOW(left, right) left##right

/* So is a wall's, which becomes the numbers of a wall_description. */
#define WALL_THAT_ 0, 0, 0, 0, false
#define WALL_THAT_NEGATES(...) SET_OF(__VA_ARGS__), 0, 0, 0, false
#define WALL_THAT_NEGATES_ALL UINT64_MAX, 0, 0, 0, false
#define WALL_THAT_FREES(...) SET_OF(__VA_ARGS__), 0, 0, 0, true
#define WALL_THAT_SETS(field) SET_OF_1(field), SET_OF_1(field), 0, 0, false
#define WALL_THAT_CONDUCTS(field, coefficient) 0, SET_OF_1(field), 0, coefficient, false
#define WALL_THAT_DAMPS(...) 0, 0, SET_OF(__VA_ARGS__), 0, false
#define WALL_NUMBERS(kind, word, ...) WALL_THAT_##word
#define PICKED(pick, ...) pick(__VA_ARGS__)
#define SHIFTS_OF(negates, shifts, damps, conductor, is_free) (shifts)
#define DAMPS_OF(negates, shifts, damps, conductor, is_free) (damps)
#define CONDUCTOR_OF(negates, shifts, damps, conductor, is_free) (conductor)

// NOLINTBEGIN(bugprone-macro-parentheses): these are parts of expressions
#define OR_SHIFTS(...) | PICKED(SHIFTS_OF, WALL_NUMBERS(__VA_ARGS__, , ))
#define OR_DAMPS(...) | PICKED(DAMPS_OF, WALL_NUMBERS(__VA_ARGS__, , ))
#define OR_CONDUCTOR(...) | PICKED(CONDUCTOR_OF, WALL_NUMBERS(__VA_ARGS__, , ))
#define STAGGER_OF(field, ...) hs_field == (field) ? PASTED(AXES_OF_, FIRST_WORD(__VA_ARGS__)):
#define PLUS_ONE(...) +1
#define STAGE_NUMBER(name, ...) stage_number_##name,
#define IF_STAGE(name) hs_stage == stage_number_##name
#define STAGE_WRITES(name, writes, ...) IF_STAGE(name) ? FIELDS_IN_##writes:
#define STAGE_IN_PLACE(name, writes, ...) IF_STAGE(name) ? IN_PLACE_IF_##writes:
#define RADIUS_IN(...) PASTED(CELLS_IN_, FIRST_WORD(__VA_ARGS__))
#define STAGE_RADIUS(name, writes, ...) IF_STAGE(name) ? RADIUS_IN(__VA_ARGS__):
#define OR_RADIUS_BIT(name, writes, ...) | 1 << RADIUS_IN(__VA_ARGS__)
#define OR_FIELD(field, ...) | SET_OF_1(field)
// NOLINTEND(bugprone-macro-parentheses)
#define CALL_STAGE(name, ...)                                                                      \
    if (IF_STAGE(name))                                                                            \
        name(hs_at, hs_next);

/* A bit for each axis on whose low face a field lies. */
enum {
    AXES_OF_CELLS,
    AXES_OF_X_FACES,
    AXES_OF_Y_FACES,
    AXES_OF_XY_EDGES,
    AXES_OF_Z_FACES,
    AXES_OF_XZ_EDGES,
    AXES_OF_YZ_EDGES
};

/* a / b to the bit, if both lie between 1e-140 and 1e140. A GPU's own division has a branch for
 * other numbers, which keeps it from working on several at once. This is Newton's method for 1 / b,
 * and Markstein's correction of the product. */
HS_POINT real hs_tame_quotient(real a, real b) {
#ifdef __CUDA_ARCH__
    if constexpr (sizeof(real) == sizeof(double)) {
        double inverse;
        asm("rcp.approx.ftz.f64 %0, %1;" : "=d"(inverse) : "d"((double)b));
        inverse = __hiloint2double(__double2hiint(inverse), 1);
        const double error = fma(-(double)b, inverse, 1.0);
        inverse = fma(inverse, fma(error, error, error), inverse);
        inverse = fma(inverse, fma(-(double)b, inverse, 1.0), inverse);
        const double rough = a * inverse;
        return fma(fma(-(double)b, rough, (double)a), inverse, rough);
    }
#endif
    return a / b;
}

/* CUDA's headers declare names, such as gamma and y0, that a model may want. */
#ifdef __cplusplus
namespace hs_model {
#endif

/* In C, `real u = here(c, u)` and abs() of a real compile, and compute something else. */
#ifndef __cplusplus
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wpragmas"
#pragma GCC diagnostic error "-Wshadow"
#pragma GCC diagnostic error "-Wabsolute-value"
#endif

#include MODEL_FILE

#ifndef __cplusplus
#pragma GCC diagnostic pop
#endif

#ifndef HALOSTREAM_MODEL_H
#error "a model file includes <halostream/model.h>, after its lists"
#endif

#ifndef WALLS
#define WALLS(W) W(neumann) W(dirichlet, NEGATES_ALL)
#endif

enum { STAGES(STAGE_NUMBER) };

// NOLINTBEGIN(misc-redundant-expression): most walls add a 0
enum {
    HAS_WALL_TERMS = (0 WALLS(OR_SHIFTS) WALLS(OR_DAMPS)) > 0,
    FLUX_CONDUCTOR = 0 WALLS(OR_CONDUCTOR)
};

HS_INLINE uint64_t fields_shifted_by_walls(void) {
    return 0 WALLS(OR_SHIFTS);
}

HS_INLINE uint64_t fields_damped_by_walls(void) {
    return 0 WALLS(OR_DAMPS);
}
// NOLINTEND(misc-redundant-expression)

HS_INLINE int axes_staggered_by(int hs_field) {
    return FIELDS(STAGGER_OF) 0; // NOLINT(bugprone-branch-clone)
}

#ifdef RESIDUAL
#define IS_ITERATIVE true
HS_INLINE double call_residual(hs_cell hs_at) {
    return RESIDUAL(hs_at);
}
#else
#define IS_ITERATIVE false
HS_INLINE double call_residual(hs_cell hs_at) {
    (void)hs_at;
    return 0;
}
#endif

HS_INLINE uint64_t stage_writes(int hs_stage) {
    return STAGES(STAGE_WRITES) 0;
}

HS_INLINE uint64_t fields_with_previous(void) {
    return 0 PREVIOUS_LEVELS(OR_FIELD);
}

HS_INLINE bool stage_is_in_place(int hs_stage) {
    return STAGES(STAGE_IN_PLACE) false; // NOLINT(bugprone-branch-clone)
}

HS_INLINE int stage_radius(int hs_stage) {
    return STAGES(STAGE_RADIUS) 0; // NOLINT(bugprone-branch-clone)
}

HS_INLINE void call_stage(int hs_stage, hs_cell hs_at, real hs_next[]) {
    STAGES(CALL_STAGE)
}

#ifdef __cplusplus
} // namespace hs_model

using hs_model::axes_staggered_by, hs_model::FLUX_CONDUCTOR, hs_model::HAS_WALL_TERMS;
using hs_model::call_residual, hs_model::call_stage, hs_model::fields_with_previous;
using hs_model::fields_damped_by_walls, hs_model::fields_shifted_by_walls;
using hs_model::stage_is_in_place, hs_model::stage_radius, hs_model::stage_writes;
#endif

enum {
    FIELD_COUNT = 0 FIELDS(PLUS_ONE),
    COEFFICIENT_COUNT = 0 COEFFICIENTS(PLUS_ONE),
    STAGE_COUNT = 0 STAGES(PLUS_ONE),
    RESIDUAL_STAGE = STAGE_COUNT,
    PREVIOUS_COUNT = 0 PREVIOUS_LEVELS(PLUS_ONE),
    ARRAY_COUNT = FIELD_COUNT + COEFFICIENT_COUNT,
    NAME_COUNT = ARRAY_COUNT PARAMETERS(PLUS_ONE) WEIGHTS(PLUS_ONE),

    /* The largest of any stage, and at least 1. */
    RADIUS_BITS = 2 STAGES(OR_RADIUS_BIT),
    MODEL_RADIUS = 1 + (RADIUS_BITS >= 4) + (RADIUS_BITS >= 8) + (RADIUS_BITS >= 16) +
                   (RADIUS_BITS >= 32) + (RADIUS_BITS >= 64) + (RADIUS_BITS >= 128) +
                   (RADIUS_BITS >= 256),

    /* The rest depends on what the stage reads, which is found out at run time. */
    SWEEP_CAN_FUSE = STAGE_COUNT == 1 && PREVIOUS_COUNT == 0 && MODEL_RADIUS == 1,
    SWEEP_CAN_BE_STAR = SWEEP_CAN_FUSE && FIELD_COUNT == 1 && COEFFICIENT_COUNT <= 1
};

#ifndef FUSED_STEPS
#define FUSED_STEPS 4
#endif
#ifndef GPU_PLANES
#define GPU_PLANES 1
#endif

#endif
