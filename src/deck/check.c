#include "deck/check.h"

#include <float.h>
#include <limits.h>
#include <math.h>

/* Room for 16 arrays of doubles, so that no size in bytes overflows. */
#define MAX_CELLS 0x1p56

typedef struct {
    const deck *settings;
    const origin *origins;
    hs_error *error;
} checker;

/* If the rule does not hold, blames the place where the key was set. */
static bool require(const checker *check, bool holds, const char *key, const char *complaint) {
    return holds || refuse(check->error, check->origins[key_named(key) - deck_keys], "%s %s", key,
                           complaint);
}

static bool is_given(const checker *check, const char *key) {
    return check->origins[key_named(key) - deck_keys].source != NULL;
}

static phrase wall_key(int axis, int side) {
    return phrase_of("walls.%c_%s", "xyz"[axis], side == LOW ? "low" : "high");
}

/* Of the factors that are not 0. */
static double product_of(const int64_t factors[AXES]) {
    return (double)max64(factors[X], 1) * (double)max64(factors[Y], 1) *
           (double)max64(factors[Z], 1);
}

static bool check_sizes(const checker *check) {
    const deck *settings = check->settings;
    const char *too_large = "makes a grid too large for its bytes to be counted in 64 bits";
    const double ranks = product_of(settings->grid.ranks);
    return require(check, ranks <= INT_MAX, "grid.ranks", "makes more ranks than MPI can count") &&
           require(check, ranks * product_of(settings->grid.cells_per_rank) < MAX_CELLS,
                   "grid.cells_per_rank", too_large) &&
           require(check, product_of(settings->grid.cells) < MAX_CELLS, "grid.cells", too_large);
}

/* The stencils use the value to that power. Only where it divides or scales must it be normal. */
static bool check_magnitude(const checker *check, const char *key, double value, int power,
                            bool is_factor) {
    const bool is_single = check->settings->precision == PRECISION_SINGLE;
    const double used = power == 2 ? value * value : fabs(value);
    const bool fits = used <= (is_single ? FLT_MAX : DBL_MAX) &&
                      (!is_factor || value == 0 || used >= (is_single ? FLT_MIN : DBL_MIN));
    return fits || require(check, false, key,
                           phrase_of("cannot hold %s: %s is beyond the range of %s precision",
                                     number_text(value).text, power == 2 ? "its square" : "that",
                                     precision_name(check->settings->precision))
                               .text);
}

static bool check_magnitudes(const checker *check) {
    const deck *settings = check->settings;
    bool ok = true;
    for (int axis = 0; ok && axis < AXES; axis++)
        ok = check_magnitude(check, "grid.spacing", settings->grid.spacing[axis], 2, true);
    const char *name = NULL;
    for (deck_map map = MAP_FIELDS; map <= MAP_COEFFICIENTS; map++)
        for (int i = 0; ok && (name = deck_entry_name(settings, map, i)); i++)
            ok = check_magnitude(check, key_of_map(map)->name,
                                 deck_source(settings, map, name).constant, 1, false);
    for (int face = 0; ok && face < AXES * SIDES; face++)
        ok = check_magnitude(check, wall_key(face / SIDES, face % SIDES).text,
                             settings->walls.face[face / SIDES][face % SIDES].number, 1, false);
    for (int i = 0; ok && i < settings->sources.count; i++)
        ok = check_magnitude(check, "sources", settings->sources.items[i].amplitude, 1, false);
    return ok && check_magnitude(check, "time.dt", settings->time.dt, 1, true) &&
           check_magnitude(check, "coefficient", settings->coefficient.constant, 1, true) &&
           check_magnitude(check, "initial", settings->initial.constant, 1, false);
}

static bool check_walls(const checker *check) {
    bool ok = true;
    for (int axis = 0; ok && axis < AXES; axis++)
        for (int side = 0; ok && side < SIDES; side++)
            ok = require(check,
                         deck_wall(check->settings, axis, side).kind == BOUNDARY_PERIODIC ||
                             deck_wall(check->settings, axis, !side).kind != BOUNDARY_PERIODIC,
                         wall_key(axis, side).text,
                         phrase_of("needs %s too, since grid.boundary is periodic along %c",
                                   wall_key(axis, !side).text, "xyz"[axis])
                             .text);
    return ok;
}

static bool check_line(const checker *check) {
    static const char *const ends[] = {"probes.line.from", "probes.line.to"};
    const char *count = "probes.line.count";
    bool ok = true;
    for (int i = 0; ok && i < COUNT_OF(ends); i++)
        ok = require(check, is_given(check, count) || !is_given(check, ends[i]), ends[i],
                     "needs probes.line.count") &&
             require(check, check->settings->probes.line.count == 0 || is_given(check, ends[i]),
                     count, phrase_of("needs %s", ends[i]).text);
    return ok;
}

static bool check_transport(const checker *check, const char *key, hs_transport transport) {
    return require(check,
                   !transport_needs_gpu(transport) || check->settings->device != HS_DEVICE_CPU, key,
                   "can be shm, ipc or nccl only with a GPU, but device is cpu");
}

static bool check_exchange(const checker *check) {
    const deck *settings = check->settings;
    bool compact_can_work =
        settings->exchange.fuse <= 1 && settings->exchange.schedule != HS_SCHEDULE_SEQUENTIAL;
    return check_transport(check, "exchange.transport", settings->exchange.transport) &&
           check_transport(check, "exchange.far_transport", settings->exchange.far_transport) &&
           require(check, settings->exchange.x_faces != X_FACES_COMPACT || compact_can_work,
                   "exchange.x_faces",
                   "can be compact only with exchange.fuse 1, and not with exchange.schedule "
                   "sequential") &&
           require(check, settings->exchange.graph != GRAPH_ON || settings->device != HS_DEVICE_CPU,
                   "exchange.graph", "can be on only with a GPU, but device is cpu");
}

static bool check_directories(const checker *check) {
    const deck *settings = check->settings;
    bool saves = settings->checkpoint.directory[0] != '\0';
    const char *nowhere_to_save = "needs checkpoint.directory (checkpoint=off turns both off)";
    const bool writes = settings->output.directory[0] != '\0';
    const char *nowhere_to_write = "needs output.directory (output=off turns both off)";
    return require(check, saves || settings->checkpoint.every == 0, "checkpoint.every",
                   nowhere_to_save) &&
           require(check, saves || settings->checkpoint.wall_limit == 0, "checkpoint.wall_limit",
                   nowhere_to_save) &&
           require(check, writes || settings->output.every == 0, "output.every",
                   nowhere_to_write) &&
           require(check, writes || settings->output.fields.count == 0, "output.fields",
                   nowhere_to_write) &&
           require(check, writes || !settings->output.plane.given, "output.plane",
                   nowhere_to_write) &&
           require(check, writes || settings->probes.points.count == 0, "probes.points",
                   nowhere_to_write) &&
           require(check, writes || settings->probes.line.count == 0, "probes.line.count",
                   nowhere_to_write);
}

bool deck_settle(deck *settings, const origin origins[KEY_TOTAL], hs_error *error) {
    const checker check = {settings, origins, error};
    settings->time.has_steps = is_given(&check, "time.steps");
    if (settings->grid.cells_per_rank[X] > 0)
        memset(settings->grid.cells, 0, sizeof settings->grid.cells);
    if (settings->probes.line.count == 0)
        settings->probes.line = (point_line){0};
    return check_sizes(&check) && check_magnitudes(&check) && check_walls(&check) &&
           check_line(&check) && check_exchange(&check) && check_directories(&check);
}
