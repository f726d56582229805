/* production + div (conductivity grad T) = 0, with the fluxes of heat.h. The error travels as a
 * damped wave, so it leaves the grid in a number of iterations that grows like its edge. */
#define FIELDS(F) F(T, CELLS)
#define COEFFICIENTS(C) C(conductivity, 1, POSITIVE) C(capacity, 1, POSITIVE) C(production, 0)
#define WALLS(W)                                                                                   \
    W(neumann) W(dirichlet, NEGATES(T)) W(value, SETS(T)) W(flux, CONDUCTS(T, conductivity))
#define PREVIOUS_LEVELS(L) L(T, T_prev)
#define PARAMETERS(P) P(damping, 1) P(courant, 0.99)
#define WEIGHTS(W)                                                                                 \
    W(w, 1 / (h * h))                                                                              \
    W(inertia, momentum_of(setup))                                                                 \
    W(relaxation, (1 + momentum_of(setup)) * setup->value[courant] * setup->value[courant])
#define STAGES(S) S(relax, WRITES(T), RADIUS(1))
#define RESIDUAL squared_heating
#define REMEDY "lower parameters.courant, to below 1"
#define CHECK complaint_about
#define GPU_REGISTERS 96
#include <halostream/model.h>

/* Of two half cells in series. Both cells get the same bits, so what one loses the other gains. */
HS_POINT real conductance(hs_cell c, int axis, int side) {
    const real own = here(c, conductivity), other = along(c, conductivity, axis, side);
    return hs_tame_quotient(2 * (own * other), own + other);
}

HS_POINT real inflow(hs_cell c, int axis) {
    return conductance(c, axis, -1) * (along(c, T, axis, -1) - here(c, T)) +
           conductance(c, axis, 1) * (along(c, T, axis, 1) - here(c, T));
}

HS_POINT real heating(hs_cell c) {
    return here(c, production) + weighted_sum(c, w, inflow(c, X), inflow(c, Y), inflow(c, Z));
}

HS_POINT real conductances(hs_cell c, int axis) {
    return conductance(c, axis, -1) + conductance(c, axis, 1);
}

/* Each cell's step is scaled by its own faces, so the wave is equally fast in any material. */
HS_POINT void relax(hs_cell c, real next[]) {
    const real diagonal =
        weighted_sum(c, w, conductances(c, X), conductances(c, Y), conductances(c, Z));
    const real push = component(c, relaxation, X) * heating(c) / diagonal;
    const real change = fma(component(c, inertia, X), here(c, T) - before(c, T), push);
    next[T] = without_negative_zero(here(c, T) + change);
}

HS_POINT double squared_heating(hs_cell c) {
    const double left_over = heating(c);
    return left_over * left_over;
}

/* Contrasts slow the slowest wave down. Too low a guess costs less than too high a one. */
HS_HOST double slowing_by_contrast(const hs_setup *setup) {
    const double evenness = setup->geometric_mean[conductivity] / setup->mean[conductivity];
    return fmax(sqrt(setup->smallest[conductivity] / setup->largest[conductivity]),
                0.85 * evenness * evenness);
}

/* Damps the slowest wave critically: a quarter of it fits between a fixed wall and another. */
HS_HOST double momentum_of(const hs_setup *setup) {
    double squared = 0;
    for (int axis = 0; axis < AXES; axis++) {
        const double length = (double)setup->cells[axis] * setup->spacing[axis];
        const double wavenumber = M_PI / 2 * setup->fixed_ends[T][axis] / length;
        squared += wavenumber * wavenumber;
    }
    const double frequency = setup->value[damping] * slowing_by_contrast(setup) *
                             sqrt(4 * squared / setup->total_stiffness);
    return fmax(1 - frequency, 0) / (1 + frequency);
}

HS_HOST const char *complaint_about(const hs_setup *setup) {
    const int *ends = setup->fixed_ends[T];
    if (ends[X] + ends[Y] + ends[Z] == 0)
        return "no wall fixes the temperature, so there is no one steady state; give a face a "
               "value, as in walls.z_high={value: 0}";
    if (!(setup->value[damping] > 0 && setup->value[courant] > 0))
        return "parameters.damping and parameters.courant must be positive";
    return setup->smallest[conductivity] < 1e-60 || setup->largest[conductivity] > 1e60
               ? "conductivity must lie between 1e-60 and 1e60: change units"
               : NULL;
}
