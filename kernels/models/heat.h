/* capacity dT/dt = production + div (conductivity grad T), by fluxes through the faces. */
#define FIELDS(F) F(T, CELLS)
#define COEFFICIENTS(C) C(conductivity, 1, POSITIVE) C(capacity, 1, POSITIVE) C(production, 0)
#define WALLS(W)                                                                                   \
    W(neumann) W(dirichlet, NEGATES(T)) W(value, SETS(T)) W(flux, CONDUCTS(T, conductivity))
#define WEIGHTS(W) W(w, 1 / (h * h))
#define STAGES(S) S(conduct, WRITES(T), RADIUS(1))
#define EXACT decaying_mode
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

HS_POINT void conduct(hs_cell c, real next[]) {
    next[T] = without_negative_zero(
        fma(hs_tame_quotient(dt_of(c), here(c, capacity)), heating(c), here(c, T)));
}

HS_HOST double stable_dt(const hs_setup *setup) {
    return 2 * setup->smallest[capacity] / (setup->largest[conductivity] * setup->total_stiffness);
}

HS_HOST const char *complaint_about(const hs_setup *setup) {
    const double least = fmin(fmin(setup->smallest[conductivity], setup->smallest[capacity]),
                              setup->dt),
                 most =
                     fmax(fmax(setup->largest[conductivity], setup->largest[capacity]), setup->dt);
    return least < 1e-60 || most > 1e60
               ? "conductivity, capacity and time.dt must lie between 1e-60 and 1e60: change units"
               : NULL;
}

HS_HOST double decaying_mode(const hs_setup *setup, const hs_point *point) {
    const double rate =
        setup->value[conductivity] / setup->value[capacity] * setup->mode_eigenvalue;
    return setup->value[production] == 0 ? exp(-rate * point->time) * point->mode : NAN;
}
