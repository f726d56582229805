#include "solver/stepper.h"

#include "kernels/cpu/threads.h"
#include "process/patience.h"
#include "solver/halo.h"

#include <sched.h>

enum { UNCACHED_ARRAY_BYTES = 32 << 20 };

static sweep sweep_of(const solver *run, const array_set *set, int stage) {
    const run_config *config = &run->config;
    sweep work = {.kernel = config->kernel,
                  .setup = &config->setup,
                  .walls = &config->walls,
                  .stage = stage,
                  .reads = config_reads(config),
                  .row_length = run->part.block.extent[X],
                  .boxes = {box_of_size(run->part.block.extent)},
                  .box_count = 1,
                  .substeps = 1,
                  .outgrows_caches = set->newest[0].layout.bytes >= UNCACHED_ARRAY_BYTES};
    const bool is_in_place = config->lists->stages[stage].is_in_place;
    for (int i = 0; i < config->lists->array_count; i++)
        work.in[i] = set->newest[i].origin;
    for (int i = 0; i < config->lists->field_count; i++)
        work.out[i] = is_in_place ? set->newest[i].origin : set->other[i].origin;
    for (int axis = 0; axis < AXES; axis++) {
        work.offset[axis] = run->part.block.offset[axis];
        work.stride[axis] = set->newest[0].layout.stride[axis];
        work.face_stride[axis] = config->face_layout.stride[axis];
    }
    return work;
}

/* A step that runs out of memory, as recording a graph can, does so on this rank alone. That is no
 * refusal that the ranks have agreed on, and only a failure of the device ends the others too. */
static bool fail_alone(hs_error *error) {
    if (error_is_refusal(error))
        error->status = HS_ERROR_DEVICE;
    return false;
}

static bool launch_sweep(const solver *run, const sweep *work, void *stream, hs_error *error) {
    const device_ops *ops = run->part.device.ops;
    return (run->part.device.runs_cuda ? ops->launched(work->kernel->launch(work, stream), error)
                                       : ops->run(cpu_sweep, work, sizeof *work, stream, error)) ||
           fail_alone(error);
}

static sweep_role role_of(const hs_task *task) {
    if (task->part == HS_PART_OUTER_BANDS || task->part == HS_PART_INNER_BANDS)
        return task->part == HS_PART_OUTER_BANDS ? SWEEP_OUTER_BANDS : SWEEP_INNER_BANDS;
    return task->box_count > 1 ? SWEEP_SHELL : SWEEP_ALONE;
}

static int launch_task(const hs_task *task, void *context) {
    solver *run = context;
    const bool is_faces = task->part == HS_PART_X_FACES;
    sweep work = sweep_of(run, is_faces ? &run->faces : &run->whole, (int)task->stage);
    work.time = (double)(run->step + task->step) * run->config.setup.dt;
    work.substeps = task->substeps;
    work.role = role_of(task);
    work.box_count = task->box_count;
    for (int i = 0; i < task->box_count; i++)
        work.boxes[i] = task->boxes[i];
    for (int field = 0; field < run->config.lists->field_count; field++) {
        work.in[field] = task->in[field];
        work.out[field] = task->out[field];
        work.faces[field] = task->x_faces && !is_faces ? task->x_faces[field] : NULL;
    }
    hs_error *error = &run->launch_error;
    return !(launch_sweep(run, &work, task->stream, error) &&
             (!points_are_in_steps(&run->points) ||
              points_follow_sweep(&run->points, &work, task, error)));
}

static int launch_nothing(const hs_task *task, void *context) {
    (void)task;
    (void)context;
    return 0;
}

/* To the library a previous level is one more field, whose two arrays are the other way round. */
typedef struct {
    void *newest[HS_MAX_FIELDS], *other[HS_MAX_FIELDS];
} pointers;

static pointers pointers_to(const model_description *lists, const array_set *set) {
    pointers result = {0};
    for (int i = 0; i < saved_count(lists); i++) {
        const int field = field_of_saved(lists, i);
        (i == field ? result.newest : result.other)[i] = set->newest[field].origin;
        (i == field ? result.other : result.newest)[i] = set->other[field].origin;
    }
    return result;
}

static hs_plan_options exchange_options(const solver *run, bool has_faces) {
    const run_config *config = &run->config;
    hs_plan_options options = halo_options(&config->settings);
    options.transport = config->named_transport;
    options.corners = halo_has_corners(config);
    options.x_face_depth = has_faces ? config->lists->radius : 0;
    options.band_pairs = (int)max64(config->settings.exchange.band_pairs, 0);
    options.band_multiple = config->limits.tile[Y];
    const hs_transport far =
        run->exchange.far_transport; /* no second trial, with another outcome */
    if (run->loop && far != run->exchange.transport && far != HS_TRANSPORT_SHM)
        options.far_transport = far;
    return options;
}

static hs_stage stage_of(solver *run, int index, int written[HS_MAX_FIELDS]) {
    const model_description *lists = run->config.lists;
    hs_stage stage = {.size = sizeof stage,
                      .context = run,
                      .writes = written,
                      .in_place = lists->stages[index].is_in_place};
    for (int i = 0; i < saved_count(lists); i++)
        if (lists->stages[index].writes >> field_of_saved(lists, i) & 1)
            written[stage.write_count++] = i;
    return stage;
}

bool stepper_create_loop(solver *run, step_style style, hs_loop **loop, hs_error *error) {
    const run_config *config = &run->config;
    const model_description *lists = config->lists;
    const bool has_faces = config_has_faces(config) && style.schedule != HS_SCHEDULE_SEQUENTIAL;
    hs_field fields[HS_MAX_FIELDS];
    hs_stage stages[HS_MAX_STAGES];
    int written[HS_MAX_STAGES][HS_MAX_FIELDS];
    for (int i = 0; i < saved_count(lists); i++)
        fields[i] = halo_of_saved_field(config, i);
    for (int i = 0; i < lists->stage_count; i++) {
        stages[i] = stage_of(run, i, written[i]);
        stages[i].launch = style.exchanges_only ? launch_nothing : launch_task;
    }
    const pointers whole = pointers_to(lists, &run->whole), faces = pointers_to(lists, &run->faces);
    const hs_plan_options exchange = exchange_options(run, has_faces);
    const hs_loop_options options = {.size = sizeof options,
                                     .exchange = &exchange,
                                     .schedule = style.schedule,
                                     .replay = style.replays,
                                     .arrays = whole.newest,
                                     .other_arrays = whole.other,
                                     .x_faces = has_faces ? faces.newest : NULL,
                                     .other_x_faces = faces.other,
                                     .substeps = (int)config->settings.exchange.fuse,
                                     .substeps_per_pass = config->limits.most_substeps,
                                     .radius = lists->radius,
                                     .may_stay_whole = config->may_stay_whole};
    return HS_CALL(error, hs_loop_create, run->part.grid, fields, saved_count(lists), stages,
                   lists->stage_count, &options, loop) &&
           HS_CALL(error, hs_loop_set_shell, *loop, (const int *)config->shell);
}

bool stepper_run_loop(const solver *run, hs_loop *loop, int64_t steps, hs_error *error) {
    hs_error outcome = {0};
    hs_loop_run(loop, steps, run->part.stream, &outcome);
    return (error_merge(error, &run->launch_error) && error_merge(error, &outcome)) ||
           fail_alone(error);
}

static void swap_arrays(array_set *set, int field) {
    const array newest = set->other[field];
    set->other[field] = set->newest[field];
    set->newest[field] = newest;
}

static bool take_steps(solver *run, int64_t steps, hs_error *error) {
    const bool ok = stepper_run_loop(run, run->loop, steps, error);
    for (int field = 0; field < run->config.lists->field_count; field++)
        if (hs_loop_array(run->loop, field) != run->whole.newest[field].origin) {
            swap_arrays(&run->whole, field);
            swap_arrays(&run->faces, field);
        }
    run->step += steps;
    return ok;
}

static bool queue_table(const solver *run, int64_t steps, hs_error *error) {
    const point_set *points = &run->points;
    return !points_are_in_steps(points) || (stepper_wait_for(run, points->table_is_read, error) &&
                                            points_queue_table(points, run->step, steps, error));
}

/* A rank without points makes the same calls as one with them. */
bool stepper_advance(solver *run, int64_t steps, hs_error *error) {
    const bool has_tables = run->points.sources.count > 0 || config_samples_in_steps(&run->config);
    bool ok = true;
    for (int64_t left = steps, part = 0; ok && left > 0; left -= part) {
        part = has_tables ? min64(left, TABLE_STEPS) : left;
        ok = queue_table(run, part, error) && take_steps(run, part, error);
    }
    return ok;
}

static bool sweep_stage_alone(const solver *run, array_set *set, int stage, int substeps,
                              hs_error *error) {
    const stage_description *described = &run->config.lists->stages[stage];
    sweep work = sweep_of(run, set, stage);
    work.substeps = substeps;
    for (int field = 0; field < run->config.lists->field_count; field++)
        if (!described->is_in_place && described->writes >> field & 1)
            swap_arrays(set, field);
    return launch_sweep(run, &work, run->part.stream, error);
}

bool stepper_sweep_alone(const solver *run, int64_t rounds, hs_error *error) {
    const int fuse = (int)run->config.settings.exchange.fuse;
    const int at_once = run->config.limits.most_substeps;
    array_set set = run->whole;
    bool ok = true;
    for (int64_t round = 0; ok && round < rounds; round++)
        for (int left = fuse; ok && left > 0; left -= at_once)
            for (int stage = 0; ok && stage < run->config.lists->stage_count; stage++)
                ok = sweep_stage_alone(run, &set, stage, (int)min64(left, at_once), error);
    return ok;
}

/* With compact x faces, only those have the ghosts beyond the outer columns. */
bool stepper_sum_residual(const solver *run, exact_sum *sum, hs_error *error) {
    sweep rows = sweep_of(run, &run->whole, 0), faces = sweep_of(run, &run->faces, 0);
    const hs_box block = rows.boxes[0];
    const int64_t outer = config_has_faces(&run->config) ? run->config.lists->radius : 0;
    rows.residual = faces.residual = sum;
    rows.boxes[0] = box_with_range(block, X, outer, block.hi[X] - outer);
    faces.boxes[LOW] = box_with_range(block, X, 0, outer);
    faces.boxes[HIGH] = box_with_range(block, X, 3 * outer, 4 * outer);
    faces.box_count = SIDES;
    return launch_sweep(run, &rows, run->part.stream, error) &&
           (outer == 0 || launch_sweep(run, &faces, run->part.stream, error));
}

bool stepper_fill_ghosts(solver *run, hs_error *error) {
    return HS_CALL(error, hs_loop_exchange, run->loop, run->part.stream) &&
           stepper_wait(run, error);
}

static bool copy_to_previous_levels(const solver *run, bool at_rest_too, hs_error *error) {
    const model_description *lists = run->config.lists;
    bool ok = true;
    for (int i = 0; ok && i < lists->previous_count; i++) {
        const int field = lists->previous[i].field;
        if (at_rest_too || !lists->previous[i].starts_at_rest)
            ok = array_assign(&run->part, &run->whole.other[field], &run->whole.newest[field],
                              error);
    }
    return ok;
}

/* With a field as its own previous level, half a step's change is all that its stage adds. */
bool stepper_start_previous_levels(solver *run, hs_error *error) {
    const model_description *lists = run->config.lists;
    hs_setup halved = run->config.setup;
    for (int i = AXES * lists->first_weight; i < AXES * lists->name_count; i++)
        halved.component[i / AXES][i % AXES] /= 2;
    uint64_t at_rest = 0;
    for (int i = 0; i < lists->previous_count; i++)
        at_rest |= (uint64_t)lists->previous[i].starts_at_rest << lists->previous[i].field;
    bool ok = copy_to_previous_levels(run, true, error);
    for (int stage = 0; ok && stage < lists->stage_count; stage++) {
        sweep work = sweep_of(run, &run->whole, stage);
        work.setup = &halved;
        ok = !(lists->stages[stage].writes & at_rest) ||
             launch_sweep(run, &work, run->part.stream, error);
    }
    return subdomain_synchronize(&run->part, error) && ok &&
           copy_to_previous_levels(run, false, error);
}

bool stepper_wait_for(const solver *run, void *event, hs_error *error) {
    patience wait = patience_start(OVERDUE_SECONDS, RANK_GRACE_SECONDS);
    bool is_done = false;
    while (run->part.device.ops->event_is_done(event, &is_done, error)) {
        if (is_done || patience_is_over(&wait))
            return is_done || stepper_wait(run, error);
        (void)sched_yield();
    }
    return false;
}

bool stepper_wait(const solver *run, hs_error *error) {
    return HS_CALL(error, hs_loop_wait, run->loop) && subdomain_synchronize(&run->part, error);
}
