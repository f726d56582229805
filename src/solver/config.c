#include "solver/config.h"

#include "kernels/cpu/threads.h"
#include "model/initial.h"
#include "solver/files.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

/* The smallest blocks on which fused steps pay. A CPU's cache holds more single-precision cells. */
enum { FUSED_CELLS = 1 << 20, FUSED_SINGLE_CPU_CELLS = 1 << 22, FUSED_THICKNESS = 48 };

/* A thinner slab of a fused sweep is mostly start-up; a thicker one leaves less to hide behind. */
enum { FUSED_SLAB_PLANES = 16 };

/* Compact x faces pay from this many cells on a GPU, and on a CPU from this length of row. */
enum { COMPACT_CELLS = 1 << 21, COMPACT_ROW = 32 };

/* A GPU moves memory in sectors of this size. */
enum { SECTOR_BYTES = 32 };

/* In a graph, a GPU updates so small a block's interior in less time than joining streams takes. */
enum { UNSPLIT_CELLS = 1 << 18 };

/* For each cell of the longest edge. A contrast of 1,000 in viscosity takes some 600. */
enum { ITERATIONS_PER_CELL = 10000 };

/* Probes that are read this seldom can wait for the end of a batch, which keeps fused steps. */
enum { STEPS_BETWEEN_RARE_SAMPLES = 64 };

static const double share_of_stability_limit = 0.9;
static const double default_tolerance[] = {[PRECISION_DOUBLE] = 1e-8, [PRECISION_SINGLE] = 1e-4};

bool config_samples_in_steps(const run_config *config) {
    return deck_probe_count(&config->settings) > 0 && !config->lists->is_iterative &&
           config->settings.probes.every < STEPS_BETWEEN_RARE_SAMPLES;
}

/* No key under `exchange` may change a bit. A graph would replay the time that it was made at. */
static void keep_steps_exact(run_config *config) {
    deck *settings = &config->settings;
    config->obstacle_to_fusing = obstacle_to_fusing(config->lists, &config->analysis, settings);
    if (config_samples_in_steps(config))
        config->obstacle_to_fusing = "probes read the steps in between";
    if (settings->sources.count > 0)
        config->obstacle_to_fusing = "sources add to every step";
    if (config->obstacle_to_fusing)
        settings->exchange.fuse = 1;
    if (config->analysis.all.reads_time)
        settings->exchange.graph = GRAPH_OFF;
}

/* An iteration has no time, so its `time` is only a count. */
static bool settle_solve(const model_description *lists, deck *settings, hs_error *error) {
    double *tolerance = &settings->solve.tolerance;
    if (!lists->is_iterative)
        return *tolerance <= 0 ||
               fail(error, HS_ERROR_ARGUMENT,
                    "solve.tolerance is given, but model %s steps in time, and has no residual",
                    settings->model);
    if (settings->time.end > 0 || (settings->time.dt != DECK_AUTO && settings->time.dt != 1))
        return fail(error, HS_ERROR_ARGUMENT,
                    "time.%s is given, but model %s iterates to solve.tolerance, and has no time",
                    settings->time.end > 0 ? "end" : "dt", settings->model);
    if (*tolerance == DECK_AUTO)
        *tolerance = default_tolerance[settings->precision];
    return true;
}

static bool model_accepts(const run_config *config, hs_error *error) {
    const model_description *lists = config->lists;
    const char *complaint = lists->complaint ? lists->complaint(&config->setup) : NULL;
    return !complaint ||
           fail(error, HS_ERROR_ARGUMENT, "model %s: %s", config->settings.model, complaint);
}

bool config_begin(run_config *config, model *equations, const deck *settings, hs_error *error) {
    const model_description *lists = equations->code.lists;
    *config = (run_config){.settings = *settings,
                           .named_transport = settings->exchange.transport,
                           .equations = equations,
                           .lists = lists};
    if (!keys_settle(lists, &config->settings, error) ||
        !settle_solve(lists, &config->settings, error))
        return false;
    config->setup = setup_of_deck(lists, &config->settings);
    for (int name = lists->field_count; name < lists->array_count; name++)
        config->varies |= config_source(config, name).kind != SOURCE_CONSTANT;
    if (!model_accepts(config, error) ||
        !model_analyse(equations, &config->settings, &config->analysis, error))
        return false;
    keep_steps_exact(config);
    return true;
}

int config_halo(const run_config *config) {
    return config->lists->radius * (int)max64(config->settings.exchange.fuse, 1);
}

static void set_mode_eigenvalue(run_config *config) {
    bool is_mode = config_source(config, 0).kind == SOURCE_MODE;
    for (int field = 1; field < config->lists->field_count; field++) {
        const field_source source = config_source(config, field);
        is_mode &= source.kind == SOURCE_CONSTANT && source.constant == 0;
    }
    for (int face = 0; face < AXES * SIDES; face++) {
        const deck_face wall = deck_wall(&config->settings, face / SIDES, face % SIDES);
        is_mode &= wall.kind != BOUNDARY_ABSORBING && wall.number == 0;
    }
    config->setup.mode_eigenvalue = is_mode ? initial_mode_eigenvalue(&config->settings) : NAN;
}

void config_take_grid(run_config *config, const subdomain *part) {
    deck *settings = &config->settings;
    settings->device = part->device.is_gpu ? HS_DEVICE_CUDA : HS_DEVICE_CPU;
    for (int axis = 0; axis < AXES; axis++) {
        config->setup.cells[axis] = settings->grid.cells[axis] = part->block.cells[axis];
        settings->grid.ranks[axis] = part->block.ranks[axis];
    }
    if (settings->solve.tolerance > 0 && !settings->time.has_steps)
        settings->time.steps = ITERATIONS_PER_CELL * config_longest_edge(config);
    set_mode_eigenvalue(config);
}

static hs_box smallest_block(const subdomain *part) {
    const int64_t extent[AXES] = {subdomain_thinnest(part, X), subdomain_thinnest(part, Y),
                                  subdomain_thinnest(part, Z)};
    return box_of_size(extent);
}

sweep_reads config_reads(const run_config *config) {
    return (sweep_reads){.varying = config->varies,
                         .is_star = fits_star_sweep(config->lists, &config->analysis)};
}

static bool set_limits(run_config *config, const subdomain *part, int substeps, hs_error *error) {
    const int status = config->kernel->load(config_reads(config), substeps, &config->limits);
    if (part->device.runs_cuda)
        return part->device.ops->launched(status, error);
    return cpu_allocate_scratch() ||
           fail(error, HS_ERROR_MEMORY, "out of host memory for the kernel");
}

/* GPUs of different kinds fuse different numbers of steps, and the halos must match. */
static bool load_kernel(run_config *config, const subdomain *part, hs_error *error) {
    const deck *settings = &config->settings;
    MPI_Comm comm = part->grid ? part->group->comm : MPI_COMM_NULL;
    int substeps = settings->exchange.fuse == DECK_AUTO ? INT32_MAX : (int)settings->exchange.fuse;
    if (config->analysis.all.reads_time) /* a pass has one time */
        substeps = 1;
    config->kernel = model_kernel(config->equations, part->device.runs_cuda,
                                  precision_size(settings->precision), comm, error);
    if (!config->kernel)
        return false;
    set_limits(config, part, substeps, error);
    substeps = config->limits.most_substeps;
    return subdomain_agree(part, error) &&
           (!part->grid || reduce_all(comm, &substeps, 1, MPI_INT, MPI_MIN, error)) &&
           set_limits(config, part, substeps, error);
}

/* Deep halos only pay with a kernel that takes all their steps in one pass. */
static void choose_fuse(run_config *config, hs_box block, bool on_gpu) {
    deck *settings = &config->settings;
    const int64_t thinnest = min64(min64(block.hi[X], block.hi[Y]), block.hi[Z]);
    const bool is_single = precision_size(settings->precision) == sizeof(float);
    const int64_t fewest_cells = is_single && !on_gpu ? FUSED_SINGLE_CPU_CELLS : FUSED_CELLS;
    const bool pays = box_volume(block) >= fewest_cells && thinnest >= FUSED_THICKNESS &&
                      settings->exchange.x_faces != X_FACES_COMPACT;
    if (settings->exchange.fuse == DECK_AUTO)
        settings->exchange.fuse = pays ? config->limits.most_substeps : 1;
    if (settings->exchange.fuse == 1)
        config->limits = (sweep_limits){1, {1, 1}};
}

/* The mirror of a field that lies on a wall reaches one cell further in than its halo is deep. */
static bool x_faces_hold_mirrors(const run_config *config) {
    bool hold = true;
    for (int field = 0; field < config->lists->field_count; field++)
        hold &= !(config->lists->names[field].staggered >> X & 1) ||
                config->analysis.all.reach[field][X][LOW] < config->lists->radius;
    return hold || deck_is_periodic(&config->settings, X);
}

/* Such x faces waste nothing as slabs. And the stencil is so wide that a thin slab of any sweep
 * reads three times its cells. */
static bool halo_fills_sectors(const run_config *config) {
    return (size_t)config->lists->radius * precision_size(config->settings.precision) >=
           SECTOR_BYTES;
}

static bool compact_faces_pay(const run_config *config, hs_box block, bool on_gpu) {
    if (!on_gpu)
        return block.hi[X] >= COMPACT_ROW;
    return box_volume(block) >= COMPACT_CELLS &&
           (!halo_fills_sectors(config) ||
            config->settings.exchange.packing == HS_PACKING_MEMCPY3D);
}

static bool choose_x_faces(run_config *config, hs_box block, bool on_gpu, hs_error *error) {
    deck *settings = &config->settings;
    const int columns = 4 * config->lists->radius;
    if (!x_faces_hold_mirrors(config))
        settings->exchange.x_faces = X_FACES_SLAB;
    if (settings->exchange.x_faces == X_FACES_AUTO) {
        const bool can = settings->exchange.fuse == 1 && block.hi[X] >= columns &&
                         settings->exchange.schedule != HS_SCHEDULE_SEQUENTIAL &&
                         settings->exchange.shell_width[X] == DECK_AUTO;
        settings->exchange.x_faces =
            can && compact_faces_pay(config, block, on_gpu) ? X_FACES_COMPACT : X_FACES_SLAB;
    }
    return !config_has_faces(config) || block.hi[X] >= columns ||
           fail(error, HS_ERROR_ARGUMENT,
                "exchange.x_faces can be compact only on blocks of at least %d cells along x, not "
                "%" PRId64,
                columns, block.hi[X]);
}

/* A sweep works in grains: tiles if it is fused, and otherwise cache lines along x. */
static int64_t grain_along(const run_config *config, int axis, bool on_gpu) {
    if (config->limits.most_substeps > 1)
        return axis == Z ? FUSED_SLAB_PLANES : config->limits.tile[axis];
    const size_t line_bytes = on_gpu ? SWEEP_ROW_ALIGNMENT : CACHE_LINE;
    return axis == X ? (int64_t)(line_bytes / precision_size(config->settings.precision)) : 1;
}

/* A shell of whole grains gives up the odd cells on its high side, so that no grain is cut. */
static void choose_shell(run_config *config, const subdomain *part, int axis) {
    const int64_t grain = grain_along(config, axis, part->device.is_gpu);
    const int64_t halo = config_halo(config), extent = part->block.extent[axis];
    int64_t *width = &config->settings.exchange.shell_width[axis];
    if (*width == DECK_AUTO)
        *width = round_up(halo, grain);
    *width = max64(*width, halo);
    int64_t high = *width;
    if (*width % grain == 0)
        high = extent - min64(round_down(extent - *width + grain - 1, grain),
                              round_down(extent - halo, grain));
    config->shell[axis][LOW] = (int)min64(*width, extent);
    config->shell[axis][HIGH] = (int)min64(high, extent);
}

static bool may_stay_whole(const run_config *config, hs_box block) {
    const deck *settings = &config->settings;
    const bool splits_badly = config->limits.most_substeps > 1 || halo_fills_sectors(config) ||
                              box_volume(block) <= UNSPLIT_CELLS;
    return splits_badly && settings->exchange.graph != GRAPH_OFF &&
           settings->exchange.shell_width[Z] == DECK_AUTO && !config_has_faces(config);
}

/* The largest block may have one plane more than the smallest. */
static void widen_shell_to_block(run_config *config, const subdomain *part) {
    config->settings.exchange.shell_width[Z] = subdomain_thinnest(part, Z) / 2 + 1;
    choose_shell(config, part, Z);
}

/* The ranks are the block's, since `check` plans for more than it runs on. */
static bool sends_messages(const deck *settings, const subdomain *part) {
    return part->block.ranks[X] * part->block.ranks[Y] * part->block.ranks[Z] > 1 ||
           settings->exchange.transport != HS_TRANSPORT_AUTO ||
           settings->exchange.link.latency_us > 0 || settings->exchange.link.gb_per_second > 0;
}

/* A wide stencil's shell costs the CPU some 6% of a step, and without messages hides nothing. */
static bool is_whole_from_the_start(const run_config *config, const subdomain *part) {
    const deck *settings = &config->settings;
    bool is_left_open = settings->exchange.x_faces != X_FACES_COMPACT &&
                        settings->exchange.schedule != HS_SCHEDULE_PIPELINE;
    for (int axis = 0; axis < AXES; axis++)
        is_left_open &= settings->exchange.shell_width[axis] == DECK_AUTO;
    return is_left_open && !part->device.is_gpu && halo_fills_sectors(config) &&
           !sends_messages(settings, part);
}

bool config_choose_sweeps(run_config *config, const subdomain *part, hs_error *error) {
    const hs_box block = smallest_block(part);
    if (!walls_check_room(config->lists, &config->settings, error) ||
        !load_kernel(config, part, error))
        return false;
    choose_fuse(config, block, part->device.is_gpu);
    if (is_whole_from_the_start(config, part)) {
        config->settings.exchange.x_faces = X_FACES_SLAB;
        widen_shell_to_block(config, part);
    }
    if (!subdomain_check_halo(part, config_halo(config), error) ||
        !choose_x_faces(config, block, part->device.is_gpu, error))
        return false;
    config->may_stay_whole = may_stay_whole(config, block);
    for (int axis = 0; axis < AXES; axis++)
        choose_shell(config, part, axis);

    const size_t element_size = precision_size(config->settings.precision);
    const int64_t *extent = part->block.extent, halo = config_halo(config);
    const int64_t face_extent[AXES] = {4 * halo, extent[Y], extent[Z]};
    config->layout = array_layout_of(extent, halo, X, element_size);
    if (config_has_faces(config))
        config->face_layout = array_layout_of(face_extent, halo, Y, element_size);
    return true;
}

void config_choose_no_sweeps(run_config *config, const subdomain *part, int halo) {
    deck *settings = &config->settings;
    settings->exchange.fuse = max64(settings->exchange.fuse, 1);
    config->layout =
        array_layout_of(part->block.extent, halo, X, precision_size(settings->precision));
}

void config_take_range(run_config *config, int name, double smallest, double largest) {
    config->setup.smallest[name] = smallest;
    config->setup.largest[name] = largest;
}

/* The mean of equal values is that value, to the bit. The logarithms are each host's own, so the
 * last bits of their mean are dropped. */
void config_take_means(run_config *config, int name, double mean, double mean_logarithm) {
    hs_setup *setup = &config->setup;
    int exponent = 0;
    const float fraction = (float)frexp(exp(mean_logarithm), &exponent);
    setup->mean[name] = fmin(fmax(mean, setup->smallest[name]), setup->largest[name]);
    if (config->lists->names[name].is_positive)
        setup->geometric_mean[name] = ldexp(fraction, exponent);
}

void config_take_transport(run_config *config, const hs_plan_info *used) {
    config->settings.exchange.transport = used->transport;
}

bool config_take_loop(run_config *config, const subdomain *part, const hs_loop_info *chosen,
                      const hs_plan_info *used, hs_error *error) {
    deck *settings = &config->settings;
    if (settings->exchange.graph == GRAPH_ON && !chosen->replays)
        return fail(
            error, HS_ERROR_UNSUPPORTED,
            "exchange.graph can be on only on a GPU, and only if every message goes by ipc");
    if (chosen->schedule == HS_SCHEDULE_PIPELINE)
        settings->exchange.band_pairs = used->band_pairs;
    if (chosen->stays_whole)
        widen_shell_to_block(config, part);
    config_take_transport(config, used);
    settings->exchange.schedule = chosen->schedule;
    settings->exchange.graph = chosen->replays ? GRAPH_ON : GRAPH_OFF;
    if (settings->exchange.packing == HS_PACKING_AUTO)
        settings->exchange.packing = HS_PACKING_KERNEL;
    settings->exchange.priorities.given = true;
    settings->exchange.priorities.boundary = used->priorities[0];
    settings->exchange.priorities.interior = used->priorities[1];
    return true;
}

bool config_take_start(run_config *config, int field, const field_source *source, hs_error *error) {
    const bool ok = set_source_of_name(config->lists, &config->settings, field, source, error);
    set_mode_eigenvalue(config);
    return ok;
}

static double stable_dt(const run_config *config) {
    hs_setup setup = config->setup;
    setup.dt = NAN;
    return config->lists->is_iterative ? 1 : config->lists->stable_dt(&setup);
}

static double dt_or_default(const run_config *config, double dt) {
    const double share = config->lists->is_iterative ? 1 : share_of_stability_limit;
    return dt == DECK_AUTO ? share * stable_dt(config) : dt;
}

/* Three steps of 0.3 reach 0.9, though in binary they fall short. */
static bool count_steps(deck *settings, double dt, hs_error *error) {
    if (settings->time.end == 0)
        return true;
    const double steps = ceil(settings->time.end / dt * (1 - 4 * DBL_EPSILON));
    if (!(steps >= 0 && steps <= DECK_MAX_STEPS))
        return fail(error, HS_ERROR_ARGUMENT, "time.end %g is too many steps of %g away",
                    settings->time.end, dt);
    settings->time.steps = (int64_t)steps;
    settings->time.has_steps = true;
    return true;
}

bool config_foresee_steps(run_config *config, hs_error *error) {
    return count_steps(&config->settings, dt_or_default(config, config->settings.time.dt), error);
}

bool config_set_dt(run_config *config, double dt, hs_error *error) {
    const double limit = stable_dt(config);
    dt = dt_or_default(config, dt);
    if (!(limit > 0 && dt > 0 && dt <= 1e300))
        return fail(error, HS_ERROR_ARGUMENT,
                    "grid.spacing, the coefficients and the parameters leave no time.dt that a "
                    "number can hold: the model's stable step is %g",
                    limit);
    config->setup.dt = config->settings.time.dt = dt;
    config->lists->set_weights(&config->setup);
    config->walls = walls_of_deck(config->lists, &config->settings, &config->setup);
    return dt <= limit ? model_accepts(config, error) && count_steps(&config->settings, dt, error)
                       : fail(error, HS_ERROR_ARGUMENT,
                              "time.dt %.15g is unstable: the limit for this model, spacing and "
                              "coefficients is "
                              "%.17g",
                              dt, limit);
}

void config_choose_warmup(run_config *config, int64_t first_step, int rounds) {
    deck *settings = &config->settings;
    const int64_t fuse = settings->exchange.fuse,
                  steps = max64(settings->time.steps - first_step, 0);
    const int share = settings->exchange.graph == GRAPH_ON ? 2 : 5; /* graphs take recording */
    if (settings->time.warmup_steps == DECK_AUTO)
        settings->time.warmup_steps = min64(round_down(steps / share, 2 * fuse), rounds * fuse);
}

bool config_find_field(const run_config *config, const char *key, const char *name, int count,
                       int *field, hs_error *error) {
    const char *known[HS_MAX_FIELDS];
    for (*field = 0; *field < count; ++*field) {
        known[*field] = saved_name(config->lists, *field);
        if (strcmp(known[*field], name) == 0)
            return true;
    }
    return fail(error, HS_ERROR_ARGUMENT, "%s: model %s has no field %s; did you mean %s?", key,
                config->settings.model, name, deck_nearest_name(name, known, count));
}

int config_array_count(const run_config *config) {
    const model_description *lists = config->lists;
    int count = config->varies ? lists->array_count : lists->field_count;
    for (int field = 0; field < lists->field_count; field++)
        count += has_two_arrays(lists, field);
    return count;
}

double config_device_bytes(const run_config *config) {
    return config_array_count(config) * (config->layout.bytes + config->face_layout.bytes);
}

double config_host_bytes(const run_config *config, const subdomain *part) {
    const int fields = files_are_used(&config->settings) ? saved_count(config->lists) : 0;
    return fields * (double)box_volume(subdomain_box(part)) * (double)config->layout.element_size;
}

double config_bytes_per_step(const run_config *config) {
    const model_analysis *counts = &config->analysis;
    const int arrays = counts->fields_moved + (config->varies ? counts->coefficients_moved : 0);
    return arrays * (double)box_volume(box_of_size(config->settings.grid.cells)) *
           (double)config->layout.element_size;
}
