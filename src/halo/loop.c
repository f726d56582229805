/* hs_loop: a plan that keeps its stages and arrays, and chooses its own schedule. */
#include "base/collective.h"
#include "halo/api.h"
#include "halo/plan.h"
#include "halo/policy.h"
#include "halo/schedule/schedule.h"
#include "halo/stages.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Graphs come in two lengths only, so that few are ever recorded. Both are even, so that the arrays
 * end where they began. */
enum { SHORT_GRAPH_ROUNDS = 2 };

struct hs_loop {
    hs_plan *plan;
    stage_list stages;
    program steps;
    hs_loop_info info;
    void **owned; /* two for each field, if the loop allocated the arrays */
    bool has_ghosts;
};

typedef struct {
    hs_grid *grid;
    const hs_field *fields;
    hs_loop_options options;
    hs_plan_options exchange;
} loop_request;

static loop_facts facts_of(const loop_request *request) {
    const decomposition *layout = &request->grid->layout;
    return (loop_facts){
        .is_gpu = request->grid->device.is_gpu,
        .cells = box_volume(box_of_size(layout->cells)) / layout->ranks[X] / layout->ranks[Y] /
                 layout->ranks[Z],
        .fused = (int)min64(request->options.substeps, request->options.substeps_per_pass),
        .may_stay_whole = request->options.may_stay_whole,
        .has_named_bands = request->exchange.band_pairs > 1};
}

static void add_trial(loop_facts *facts, const hs_plan *plan, const link_times *times) {
    double bytes = 0;
    for (int i = 0; i < plan->exchange.space.field_count; i++)
        bytes += (double)facts->cells * (double)plan->fields[i].shape.element_size;
    facts->blocks_host = link_abilities(plan->exchange.link).blocks_host;
    facts->can_replay = plan->info.can_replay;
    facts->exchange_seconds = times->exchange;
    facts->copies_seconds = times->copies;
    facts->crossing_seconds =
        times->copied_bytes > 0 ? times->copies * bytes / times->copied_bytes : 0;
}

static bool open_plan(hs_loop *loop, const loop_request *request, bool has_bands, bool is_bound,
                      link_times *times, hs_error *error) {
    hs_plan_options options = request->exchange;
    options.band_pairs = !has_bands           ? 1
                         : options.band_pairs ? options.band_pairs
                                              : USUAL_BAND_PAIRS;
    if (!plan_read(request->grid, request->fields, loop->stages.field_count, &options, &loop->plan,
                   error))
        return false;
    loop->plan->counted_sets = loop->stages.count;
    loop->plan->is_link_bound = is_bound;
    return plan_build(loop->plan, loop->stages.writes, loop->stages.set_count, times, error);
}

/* The link is timed on the plan that is likeliest to stay, which is made again if that was wrong.
 */
static bool open_plan_for_schedule(hs_loop *loop, const loop_request *request, hs_error *error) {
    const hs_schedule named = request->options.schedule;
    loop_facts facts = facts_of(request);
    link_times times;
    const bool had_bands = named == HS_SCHEDULE_PIPELINE ||
                           (named == HS_SCHEDULE_AUTO && pipeline_wins_on_any_link(facts));
    if (!open_plan(loop, request, had_bands, false, &times, error))
        return false;
    add_trial(&facts, loop->plan, &times);
    loop->info.has_slow_link = has_slow_link(&facts);
    const bool has_bands = named == HS_SCHEDULE_AUTO ? pipeline_wins(&facts) : had_bands;
    const bool is_bound = has_bands && is_link_bound(&facts);
    loop->info.is_link_bound = is_bound;
    if (has_bands != had_bands || is_bound) {
        hs_plan_destroy(loop->plan, error);
        loop->plan = NULL;
        if (!all_succeeded(request->grid->comm, error) ||
            !open_plan(loop, request, has_bands, is_bound, NULL, error))
            return false;
        facts.can_replay = loop->plan->info.can_replay;
    }
    loop->info.stays_whole = !has_bands && stays_whole(&facts);
    return true;
}

static bool allocate_array(hs_loop *loop, int index, void **array, hs_error *error) {
    const hs_plan *plan = loop->plan;
    const device_ops *ops = plan->queue.ops;
    const field *described = &plan->fields[index];
    if (described->origin <
        dot3((int64_t[]){described->shape.halo[X][LOW], described->shape.halo[Y][LOW],
                         described->shape.halo[Z][LOW]},
             described->array.stride))
        return fail(error, HS_ERROR_ARGUMENT,
                    "field %d: its origin leaves no room for the low ghosts", index);
    const size_t bytes = (size_t)field_bytes(described, &plan->exchange.space.block);
    return ops->allocate(MEMORY_DEVICE, bytes, array, error) &&
           ops->fill(*array, 0, bytes, plan->queue.boundary, error);
}

static bool allocate_arrays(hs_loop *loop, hs_error *error) {
    const int count = loop->stages.field_count;
    const work_queue *queue = &loop->plan->queue;
    bool ok = (loop->owned = allocate(2 * (size_t)count, sizeof *loop->owned, error));
    for (int i = 0; ok && i < count; i++) {
        ok = allocate_array(loop, i, &loop->owned[i], error) &&
             (!needs_other_array(&loop->stages, i) ||
              allocate_array(loop, i, &loop->owned[count + i], error));
        loop->steps.newest[i] = loop->owned[i];
        loop->steps.other[i] = loop->owned[count + i];
    }
    return ok && queue->ops->stream_synchronize(queue->boundary, error);
}

static bool take_arrays(hs_loop *loop, void *const first[], void *const other[], int offset,
                        hs_error *error) {
    if (!plan_has_arrays(loop->plan, first, error))
        return false;
    for (int i = 0; i < loop->stages.field_count; i++) {
        const bool needs_other = needs_other_array(&loop->stages, i);
        if (needs_other && (!other || !other[i] || other[i] == first[i]))
            return fail(error, HS_ERROR_ARGUMENT, "field %d needs another array to be written to",
                        i);
        loop->steps.newest[offset + i] = first[i];
        loop->steps.other[offset + i] = needs_other ? other[i] : NULL;
    }
    return true;
}

static bool write_program(hs_loop *loop, const hs_loop_options *options, hs_error *error) {
    const int count = loop->stages.field_count;
    void **pointers = loop->plan->pointers;
    loop->steps = (program){.schedule = options->schedule,
                            .substeps = options->substeps,
                            .substeps_per_pass = options->substeps_per_pass,
                            .radius = options->radius,
                            .stages = loop->stages.stages,
                            .stage_count = loop->stages.count,
                            .newest = pointers,
                            .other = pointers + 2 * (ptrdiff_t)count,
                            .written = pointers + 4 * (ptrdiff_t)count,
                            .has_x_faces = options->x_faces,
                            .is_link_bound = loop->plan->is_link_bound};
    loop->steps.shell[Z][LOW] = loop->info.stays_whole ? INT_MAX : 0;
    if (!schedule_check(&loop->plan->exchange.space, &loop->steps, error))
        return false;
    loop->info.schedule = loop->steps.schedule;
    loop->info.replays = options->replay && loop->plan->info.can_replay;
    return (options->arrays ? take_arrays(loop, options->arrays, options->other_arrays, 0, error)
                            : allocate_arrays(loop, error)) &&
           (!options->x_faces ||
            take_arrays(loop, options->x_faces, options->other_x_faces, count, error));
}

static bool read_request(loop_request *request, const hs_loop_options *options, hs_error *error) {
    request->options = HS_LOOP_OPTIONS_INIT;
    const bool ok = (!options || read_sized(&request->options, sizeof *options, options,
                                            "hs_loop_options", error)) &&
                    (!request->options.exchange ||
                     read_sized(&request->exchange, sizeof request->exchange,
                                request->options.exchange, "hs_plan_options", error));
    request->exchange.size = sizeof request->exchange;
    return ok;
}

static bool build(hs_loop *loop, const loop_request *request, hs_error *error) {
    MPI_Comm comm = request->grid->comm;
    const hs_loop_options *options = &request->options;
    const int common[] = {(int)options->schedule,  options->substeps, options->substeps_per_pass,
                          options->radius,         !options->x_faces, request->exchange.band_pairs,
                          !options->may_stay_whole};
    if (!same_on_all_ranks(comm, common, sizeof common, "the loop's options", error) ||
        !stages_agree(&loop->stages, comm, error) || !open_plan_for_schedule(loop, request, error))
        return false;
    write_program(loop, options, error);
    return all_succeeded(comm, error);
}

hs_status hs_loop_create(hs_grid *grid, const hs_field *fields, int field_count,
                         const hs_stage *stages, int stage_count, const hs_loop_options *options,
                         hs_loop **loop, hs_error *error) {
    if (loop)
        *loop = NULL;
    if (!grid || !mpi_is_running())
        return refuse("a loop needs a grid, and a running MPI", error);
    hs_error outcome = {0};
    loop_request request = {.grid = grid, .fields = fields};
    hs_loop *made = allocate(1, sizeof *made, &outcome);
    if (!loop)
        error_set(&outcome, HS_ERROR_ARGUMENT, "the loop has no place to go");
    if (made && read_request(&request, options, &outcome))
        stages_read(&made->stages, stages, stage_count, field_count, &request.options, &outcome);
    if (all_succeeded(grid->comm, &outcome) && made && loop && build(made, &request, &outcome))
        *loop = made;
    else
        hs_loop_destroy(made, NULL);
    return hand_over(&outcome, error);
}

hs_status hs_loop_describe(const hs_loop *loop, hs_loop_info *info, hs_plan_info *exchange_info,
                           hs_error *error) {
    if (!loop)
        return refuse("the loop is NULL", error);
    hs_error outcome = {0};
    if ((!info || write_sized(info, &loop->info, sizeof loop->info, "hs_loop_info", &outcome)) &&
        exchange_info)
        hs_plan_describe(loop->plan, exchange_info, &outcome);
    return hand_over(&outcome, error);
}

void *hs_loop_array(const hs_loop *loop, int index) {
    return loop && index >= 0 && index < loop->stages.field_count ? loop->steps.newest[index]
                                                                  : NULL;
}

/* Ghosts that the caller set, beyond a wall that the library leaves alone, belong in both arrays.
 */
static bool copy_to_other_arrays(const hs_loop *loop, void *stream, hs_error *error) {
    const hs_plan *plan = loop->plan;
    for (int i = 0; loop->owned && i < loop->stages.field_count; i++)
        if (loop->steps.other[i] &&
            !plan->queue.ops->copy(
                loop->steps.other[i], loop->steps.newest[i],
                (size_t)field_bytes(&plan->fields[i], &plan->exchange.space.block), stream, error))
            return false;
    return true;
}

/* The other faces too, for the ghosts that no exchange will write. */
static bool fill_x_faces(hs_loop *loop, void *stream, hs_error *error) {
    const program *steps = &loop->steps;
    for (int i = 0; i < 2 * loop->stages.field_count; i++)
        steps->written[i] = steps->other[i] ? steps->other[i] : steps->newest[i];
    return exchange_fill_x_faces(&loop->plan->exchange, steps->newest, stream, error) &&
           exchange_fill_x_faces(&loop->plan->exchange, steps->written, stream, error);
}

/* What follows the exchange is a flight of its own, for the next call to follow and for waits to
 * find. */
static bool spread_ghosts(hs_loop *loop, void *stream, hs_error *error) {
    hs_plan *plan = loop->plan;
    return flight_open(&plan->queue.flights, (observation){0}, stream, error) &&
           copy_to_other_arrays(loop, stream, error) &&
           (!loop->steps.has_x_faces || fill_x_faces(loop, stream, error)) &&
           flight_close(&plan->queue.flights, stream, error);
}

hs_status hs_loop_exchange(hs_loop *loop, void *stream, hs_error *error) {
    if (!loop)
        return refuse("the loop is NULL", error);
    hs_error outcome = {0};
    if (hs_exchange_begin(loop->plan, loop->steps.newest, stream, &outcome) != HS_OK ||
        hs_exchange_end(loop->plan, &outcome) != HS_OK)
        return hand_over(&outcome, error);
    loop->has_ghosts = spread_ghosts(loop, stream, &outcome);
    return plan_hand_over(loop->plan, &outcome, error);
}

/* Observed rounds come first, and are never replayed. */
static bool replay_rounds(call c) {
    program unobserved = *c.program;
    unobserved.observed_rounds = 0;
    int64_t left = c.rounds;
    c.rounds = min64(left, c.program->observed_rounds);
    bool ok = schedule_queue(&c);
    c.program = &unobserved;
    for (left -= c.rounds; ok && left > 0; left -= c.rounds) {
        c.rounds =
            left >= HS_ROUNDS_PER_GRAPH ? HS_ROUNDS_PER_GRAPH : min64(left, SHORT_GRAPH_ROUNDS);
        ok = c.rounds % 2 == 0 ? schedule_replay(&c) : schedule_queue(&c);
    }
    return ok;
}

/* A last, short round takes the steps that the substeps do not divide. */
static bool queue_steps(hs_loop *loop, int64_t steps, void *stream, hs_error *error) {
    call c = {.exchange = &loop->plan->exchange,
              .queue = &loop->plan->queue,
              .program = &loop->steps,
              .rounds = steps / loop->steps.substeps,
              .stream = stream,
              .error = error};
    if (!(loop->info.replays ? replay_rounds(c) : schedule_queue(&c)))
        return false;
    program rest = loop->steps;
    rest.substeps = (int)(steps % loop->steps.substeps);
    rest.observed_rounds -= c.rounds;
    c.program = &rest;
    c.first_step = steps - rest.substeps;
    c.rounds = rest.substeps > 0;
    return schedule_queue(&c);
}

hs_status hs_loop_run(hs_loop *loop, int64_t steps, void *stream, hs_error *error) {
    if (!loop || steps < 0)
        return refuse("a run needs a loop, and no fewer than 0 steps", error);
    hs_error outcome = {0};
    if (!plan_is_ready(loop->plan, false, &outcome) ||
        !link_may_begin(loop->plan->exchange.link, &outcome) ||
        (!loop->has_ghosts && hs_loop_exchange(loop, stream, &outcome) != HS_OK))
        return hand_over(&outcome, error);
    queue_steps(loop, steps, stream, &outcome);
    return plan_hand_over(loop->plan, &outcome, error);
}

hs_status hs_loop_set_shell(hs_loop *loop, const int shell[6], hs_error *error) {
    if (!loop || !shell)
        return refuse("the loop or its shell is NULL", error);
    if (!loop->info.stays_whole)
        memcpy(loop->steps.shell, shell, sizeof loop->steps.shell);
    return HS_OK;
}

hs_status hs_loop_observe(hs_loop *loop, hs_observer observe, void *context, int64_t rounds,
                          hs_error *error) {
    if (!loop || rounds < 0)
        return refuse("observing needs a loop, and no fewer than 0 rounds", error);
    loop->steps.observe = observe;
    loop->steps.observer = context;
    loop->steps.observed_rounds = observe ? rounds : 0;
    return HS_OK;
}

hs_status hs_loop_wait(hs_loop *loop, hs_error *error) {
    return loop ? hs_plan_wait(loop->plan, error) : refuse("the loop is NULL", error);
}

hs_status hs_loop_destroy(hs_loop *loop, hs_error *error) {
    if (!loop)
        return HS_OK;
    hs_error outcome = {0};
    const device_ops *ops = loop->plan ? loop->plan->queue.ops : NULL;
    hs_plan_destroy(loop->plan, &outcome);
    for (int i = 0; loop->owned && i < 2 * loop->stages.field_count; i++)
        device_release(ops, MEMORY_DEVICE, loop->owned[i], &outcome);
    free(loop->owned);
    stages_free(&loop->stages);
    free(loop);
    return hand_over(&outcome, error);
}
