#include "model/analysis.h"

#include "model/keys.h"

#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { TRIALS = 320, MIRROR_TRIALS = 40, CPU_SECONDS_FOR_A_STAGE = 3 };

static bool check_name(const char *name, hs_error *error) {
    const size_t length =
        strspn(name, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789");
    return (length < DECK_NAME_SIZE && length > 0 && !name[length]) ||
           fail(error, HS_ERROR_ARGUMENT, "the name '%s' is not 1 to %d letters, digits and _",
                name, DECK_NAME_SIZE - 1);
}

static bool check_previous(const model_description *lists, int index, hs_error *error) {
    const level_description *level = &lists->previous[index];
    int writers = 0;
    for (int i = 0; level->field < lists->field_count && i < lists->stage_count; i++)
        writers += (int)(lists->stages[i].writes >> level->field & 1)
                   << lists->stages[i].is_in_place;
    bool is_taken = false;
    for (int i = 0; i < lists->field_count; i++)
        is_taken |= strcmp(lists->names[i].name, level->name) == 0;
    for (const level_description *other = lists->previous; other < level; other++)
        is_taken |= other->field == level->field || strcmp(other->name, level->name) == 0;
    if (level->starts_at_rest && lists->name_count == lists->first_weight)
        return fail(error, HS_ERROR_ARGUMENT, "AT_REST halves the WEIGHTS, but there are none");
    return check_name(level->name, error) &&
           ((writers == 1 && !is_taken) ||
            fail(error, HS_ERROR_ARGUMENT,
                 "the previous level %s needs a name of its own, and a field of its own that one "
                 "stage WRITES",
                 level->name));
}

static bool check_lists(const model_description *lists, hs_error *error) {
    for (int i = 0; i < lists->name_count; i++)
        if (check_name(lists->names[i].name, error) && lists->names[i].components == 2)
            error_set(error, HS_ERROR_ARGUMENT, "parameter %s needs one default or three",
                      lists->names[i].name);
    for (int i = 0; i < lists->stage_count; i++)
        if (lists->stages[i].writes >> (lists->field_count - 1) > 1)
            error_set(error, HS_ERROR_ARGUMENT, "stage %s can write only fields",
                      lists->stages[i].name);
    for (int i = 0; i < lists->previous_count; i++)
        check_previous(lists, i, error);
    return error_is_clear(error);
}

static bool are_equal(double one, double other) {
    return one == other || (isnan(one) && isnan(other));
}

/* A cell beside the wall and its image must come to mirrored results. They may differ in the sign
 * of a zero, so no neighbour's may matter. */
static bool check_mirror(trial_cell where, hs_error *error) {
    enum { OWN, FLIPPED, CELL_IMAGE, FACE_IMAGE, CALLS };
    const model_description *lists = where.lists;
    const int cells[CALLS] = {where.cell, where.cell, -1 - where.cell, -where.cell};
    double next[CALLS][HS_MAX_NAMES];
    stage_reads ignored = {0};
    for (int i = 0; i < CALLS; i++) {
        where.cell = cells[i];
        where.flips_zeros = i == FLIPPED;
        if (!trial_run(&where, next[i], &ignored, error))
            return false;
    }
    for (int field = 0; field < lists->field_count; field++) {
        const double own = next[OWN][field];
        const int image = lists->names[field].staggered >> where.axis & 1 ? FACE_IMAGE : CELL_IMAGE;
        const char *stage = lists->stages[where.stage].name, *name = lists->names[field].name;
        if (!are_equal(own, wall_sign(lists, where.wall, field, where.axis) * next[image][field]))
            return fail(error, HS_ERROR_ARGUMENT,
                        "stage %s is not SYMMETRIC: in the mirror of a %s wall across %c, it gives "
                        "%s other bits",
                        stage, where.wall->name, "xyz"[where.axis], name);
        if (!isnan(own) && !same_bits(own, next[FLIPPED][field]))
            return fail(error, HS_ERROR_ARGUMENT,
                        "stage %s is not SYMMETRIC: %s depends on the sign of a neighbour's zero; "
                        "use without_negative_zero()",
                        stage, name);
    }
    return true;
}

static bool check_symmetry(trial_cell where, hs_error *error) {
    const int radius = where.lists->stages[where.stage].radius;
    bool ok = true;
    for (int wall = 0; wall < where.lists->wall_count; wall++)
        for (where.axis = 0; where.axis < AXES; where.axis++)
            for (where.seed = 0; ok && where.seed < MIRROR_TRIALS; where.seed++) {
                where.wall = &where.lists->walls[wall];
                where.cell = (int)(where.seed / 8) % (radius + 1);
                ok = wall_is_active(where.wall) || check_mirror(where, error);
            }
    return ok;
}

/* The exchange holds the high wall at 0. The low one is a cell of the stage's. */
static bool check_wall(trial_cell where, hs_error *error) {
    const model_description *lists = where.lists;
    stage_reads ignored = {0};
    double next[HS_MAX_NAMES];
    for (where.seed = 0; where.wall && where.seed < MIRROR_TRIALS; where.seed++) {
        if (!trial_run(&where, next, &ignored, error))
            return false;
        for (int field = 0; field < lists->field_count; field++)
            if (lists->names[field].staggered >> where.axis & 1 && fabs(next[field]) > 0)
                return fail(error, HS_ERROR_ARGUMENT,
                            "stage %s moves %s on the low wall across %c, where it must stay 0: "
                            "is_on_wall() says where that is",
                            lists->stages[where.stage].name, lists->names[field].name,
                            "xyz"[where.axis]);
    }
    return true;
}

/* What lies on a free wall has no mirror image that the exchange could make. */
static bool check_free_wall(const trial_cell *where, const stage_reads *seen, hs_error *error) {
    const model_description *lists = where->lists;
    for (int field = 0; field < lists->field_count; field++)
        if (lists->names[field].staggered >> where->axis & 1 &&
            seen->reach[field][where->axis][LOW] > 0)
            return fail(error, HS_ERROR_ARGUMENT,
                        "stage %s reads %s beyond the low wall across %c, which FREES it",
                        lists->stages[where->stage].name, lists->names[field].name,
                        "xyz"[where->axis]);
    return true;
}

/* A flux's term is over the conductor in the ghost that it is added to. */
static void read_conductors(const model_description *lists, stage_reads *seen) {
    for (const wall_description *wall = lists->walls; wall->name; wall++)
        for (int face = 0; wall->conductor && face < AXES * SIDES; face++) {
            const int axis = face / SIDES, side = face % SIDES;
            int *reach = &seen->reach[wall->conductor][axis][side];
            *reach = (int)max64(*reach, seen->reach[__builtin_ctzll(wall->shifts)][axis][side]);
        }
}

/* No trial is sure to take every branch. */
static void assume_all_is_read(const model_description *lists, int radius, stage_reads *seen) {
    for (int i = 0; radius > 0 && i < lists->array_count; i++) {
        seen->reads_corners[i] = true;
        for (int face = 0; face < AXES * SIDES; face++)
            seen->reach[i][face / SIDES][face % SIDES] = radius;
    }
}

static void add_stage(const model_description *lists, const stage_description *stage,
                      const stage_reads *seen, model_analysis *result) {
    stage_reads *all = &result->all;
    const bool is_in_step = stage < lists->stages + lists->stage_count;
    for (int i = 0; i < lists->array_count; i++) {
        for (int face = 0; face < AXES * SIDES; face++) {
            int *reach = &all->reach[i][face / SIDES][face % SIDES];
            *reach = (int)max64(*reach, seen->reach[i][face / SIDES][face % SIDES]);
        }
        if (i >= lists->field_count) {
            result->coefficients_moved += is_in_step && seen->reads[i];
            continue;
        }
        const bool writes = stage->writes >> i & 1;
        result->reads_corners |= seen->reads_corners[i];
        if (is_in_step)
            result->fields_moved += writes + (seen->reads[i] || (writes && stage->is_in_place)) +
                                    seen->reads_previous[i];
    }
    all->reads_position |= seen->reads_position;
    all->reads_time |= seen->reads_time;
}

typedef struct {
    const model *equations;
    const deck *settings;
    trial_cell where;
    model_analysis *result;
} examination;

static bool try_twice(const trial_cell *where, stage_reads *seen, hs_error *error) {
    double next[2][HS_MAX_NAMES];
    if (!trial_run(where, next[0], seen, error) || !trial_run(where, next[1], seen, error))
        return false;
    for (int field = 0; field < where->lists->field_count; field++)
        if (!are_equal(next[0][field], next[1][field]))
            return fail(error, HS_ERROR_ARGUMENT,
                        "stage %s gives %s two results for one cell; it may keep no state, as "
                        "rand() does",
                        where->lists->stages[where->stage].name, where->lists->names[field].name);
    return true;
}

static bool try_stage(const examination *task, hs_error *error) {
    trial_cell where = task->where;
    const stage_description *stage = &where.lists->stages[where.stage];
    stage_reads seen = {0};
    for (where.seed = 0; where.seed < TRIALS; where.seed++)
        if (!try_twice(&where, &seen, error))
            return false;
    for (where.axis = 0; where.axis < AXES; where.axis++) {
        where.wall = wall_at(where.lists, task->settings, where.axis, LOW);
        if (!(where.wall && where.wall->is_free ? check_free_wall(&where, &seen, error)
                                                : check_wall(where, error)))
            return false;
    }
    if (task->equations->text.branches)
        assume_all_is_read(where.lists, stage->radius, &seen);
    read_conductors(where.lists, &seen);
    add_stage(where.lists, stage, &seen, task->result);
    return !stage->is_symmetric || check_symmetry(where, error);
}

static sigjmp_buf way_out;

static void escape(int number) {
    siglongjmp(way_out, number); // NOLINT(bugprone-signal-handler): a stage holds no lock
}

/* A stage that looks a cell's value up in a table, or iterates on it, can be led astray by the
 * values that we make up. */
static void try_stage_in_time(const examination *task, hs_error *error) {
    const char *stage = task->where.lists->stages[task->where.stage].name;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = SIGVTALRM};
    const struct itimerspec limit = {.it_value.tv_sec = CPU_SECONDS_FOR_A_STAGE};
    timer_t timer;
    event._sigev_un._tid = (pid_t)syscall(SYS_gettid);
    const bool is_timed = timer_create(CLOCK_THREAD_CPUTIME_ID, &event, &timer) == 0;
    switch (sigsetjmp(way_out, true)) {
    case 0:
        if (is_timed) /* a system without such clocks only goes without the limit */
            (void)timer_settime(timer, 0, &limit, NULL);
        try_stage(task, error);
        break;
    case SIGVTALRM:
        error_set(error, HS_ERROR_ARGUMENT,
                  "stage %s never ends on some values, and is tried on any: limit its loops",
                  stage);
        break;
    default:
        error_set(error, HS_ERROR_ARGUMENT,
                  "stage %s crashes on some values, and is tried on any: keep its indices and "
                  "divisors in range, and assert nothing",
                  stage);
    }
    if (is_timed && timer_delete(timer) != 0)
        error_set(error, HS_ERROR_SYSTEM, "cannot stop a timer");
}

static bool try_stages(examination task, hs_error *error) {
    static const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGVTALRM};
    struct sigaction ours = {.sa_handler = escape}, theirs[COUNT_OF(signals)];
    for (int i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], &ours, &theirs[i]) != 0)
            return fail(error, HS_ERROR_SYSTEM, "cannot catch signals");
    const int stages = task.where.lists->stage_count + task.where.lists->is_iterative;
    for (; error_is_clear(error) && task.where.stage < stages; task.where.stage++)
        try_stage_in_time(&task, error);
    for (int i = 0; i < COUNT_OF(signals); i++)
        if (sigaction(signals[i], &theirs[i], NULL) != 0)
            error_set(error, HS_ERROR_SYSTEM, "cannot restore the handling of signals");
    return error_is_clear(error);
}

bool model_analyse(const model *equations, const deck *settings, model_analysis *result,
                   hs_error *error) {
    const model_description *lists = equations->code.lists;
    const hs_setup setup = setup_of_deck(lists, settings);
    *result = (model_analysis){.all = {.reads_position = equations->text.names_position,
                                       .reads_time = equations->text.names_time}};
    return check_lists(lists, error) &&
           try_stages((examination){equations, settings, {.lists = lists, .setup = &setup}, result},
                      error);
}

const char *obstacle_to_fusing(const model_description *lists, const model_analysis *analysis,
                               const deck *settings) {
    const bool has_walls = !deck_is_periodic(settings, X) || !deck_is_periodic(settings, Y) ||
                           !deck_is_periodic(settings, Z);
    if (lists->stage_count > 1)
        return "it has several stages";
    if (lists->stages[0].is_in_place)
        return "its stage OVERWRITES its fields";
    if (analysis->all.reads_position)
        return "its stage reads the position";
    if (walls_are_active(lists, settings))
        return "one of its walls is more than a mirror";
    return has_walls && !lists->stages[0].is_symmetric
               ? "there are walls, and its stage is not SYMMETRIC"
               : NULL;
}

bool fits_star_sweep(const model_description *lists, const model_analysis *analysis) {
    static const int nowhere[AXES][SIDES];
    bool fits = !analysis->reads_corners || lists->fuses_corners;
    for (int i = lists->field_count; i < lists->array_count; i++)
        fits &= memcmp(analysis->all.reach[i], nowhere, sizeof nowhere) == 0;
    return fits;
}
