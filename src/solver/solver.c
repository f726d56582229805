#include "solver/solver.h"

#include "solver/fields.h"
#include "solver/stepper.h"

/* Beyond this, a step's launches are hidden behind the step before it anyway. */
enum { LARGEST_REPLAYED_BLOCK = 1 << 25 };

static bool create_loop(solver *run, hs_error *error) {
    run_config *config = &run->config;
    const graph_kind graph = config->settings.exchange.graph;
    const int64_t cells = box_volume(box_of_size(run->part.block.cells)) / run->part.group->ranks;
    const step_style style = {.schedule = config->settings.exchange.schedule,
                              .replays = graph == GRAPH_ON ||
                                         (graph == GRAPH_AUTO && cells <= LARGEST_REPLAYED_BLOCK)};
    hs_loop_info chosen = HS_LOOP_INFO_INIT;
    return stepper_create_loop(run, style, &run->loop, error) &&
           HS_CALL(error, hs_loop_describe, run->loop, &chosen, &run->exchange) &&
           config_take_loop(config, &run->part, &chosen, &run->exchange, error);
}

bool solver_open(solver *run, const process_group *group, model *equations, const deck *settings,
                 hs_error *error) {
    *run = (solver){.exchange = HS_PLAN_INFO_INIT};
    run_config *config = &run->config;
    if (!config_begin(config, equations, settings, error) ||
        !subdomain_open(&run->part, group, settings, config_halo(config), error))
        return false;
    config_take_grid(config, &run->part);
    return config_choose_sweeps(config, &run->part, error) &&
           points_open(&run->points, config, &run->part, error) && state_allocate(run, error) &&
           fields_load_coefficients(run, error) &&
           (settings->time.dt == DECK_AUTO || config_set_dt(config, settings->time.dt, error)) &&
           create_loop(run, error);
}

bool solver_start(solver *run, hs_error *error) {
    bool ok = config_set_dt(&run->config, run->config.settings.time.dt, error);
    for (int field = 0; ok && field < run->config.lists->field_count; field++)
        ok = fields_load_start(run, field, error);
    return ok && stepper_fill_ghosts(run, error) &&
           (run->config.lists->previous_count == 0 ||
            (stepper_start_previous_levels(run, error) && stepper_fill_ghosts(run, error)));
}

bool solver_resume(solver *run, const host_block saved[], int64_t step, double dt,
                   hs_error *error) {
    run->step = step;
    bool ok = config_set_dt(&run->config, dt, error);
    for (int i = 0; ok && i < saved_count(run->config.lists); i++)
        ok = array_transfer(&run->part, solver_field(run, i), &saved[i], TO_DEVICE, error);
    return all_succeeded(run->part.group->comm, error) && stepper_fill_ghosts(run, error);
}

bool solver_close(solver *run, hs_error *error) {
    if (!run->part.grid)
        return true;
    bool ok = HS_CALL(error, hs_loop_destroy, run->loop);
    ok &= !run->part.stream || subdomain_synchronize(&run->part, error);
    ok &= state_release(run, error) & points_close(&run->points, error);
    return subdomain_close(&run->part, error) && ok;
}
