/* The deck: every setting of a run, read from YAML and from KEY=VALUE overrides. */
#ifndef DECK_DECK_H
#define DECK_DECK_H

#include "base/box.h"
#include "base/error.h"

#include <halostream.h>

#include <jansson.h>
#include <stdio.h>

#define DECK_MAX_STEPS 1e15

enum { DECK_NAME_SIZE = 32, DECK_PATH_SIZE = 4096 };

/* In a count or a number, where the key allows `auto`. */
enum { DECK_AUTO = -1 };

typedef enum { PRECISION_DOUBLE, PRECISION_SINGLE } precision_kind;
typedef enum { X_FACES_AUTO, X_FACES_SLAB, X_FACES_COMPACT } x_faces_kind;
typedef enum { GRAPH_AUTO, GRAPH_OFF, GRAPH_ON } graph_kind;
typedef enum { RESTART_AUTO, RESTART_NEVER, RESTART_FILE } restart_kind;

/* grid.boundary takes the first three. */
typedef enum {
    BOUNDARY_PERIODIC,
    BOUNDARY_DIRICHLET,
    BOUNDARY_NEUMANN,
    BOUNDARY_VALUE,
    BOUNDARY_FLUX,
    BOUNDARY_ABSORBING,
    BOUNDARY_FREE_SLIP,
    BOUNDARY_NO_SLIP,
    BOUNDARY_KINDS
} boundary_kind;

typedef struct {
    boundary_kind kind; /* under `walls`, BOUNDARY_PERIODIC leaves the face to grid.boundary */
    double number;      /* the value or the flux */
} deck_face;

typedef enum {
    SOURCE_UNSET, /* `auto`, or not given: the model decides */
    SOURCE_CONSTANT,
    SOURCE_GAUSSIAN,
    SOURCE_MODE,
    SOURCE_RANDOM,
    SOURCE_PULSE,
    SOURCE_INCLUSION,
    SOURCE_DATASET,
    SOURCE_REGIONS
} source_kind;

enum { DECK_MAX_REGIONS = 32 };

/* A value for what lies within the bounds and within the ball. What is not limited is infinite. */
typedef struct {
    double value;
    double low[AXES], high[AXES];
    double centre[AXES], radius;
} field_region;

/* Where a field's values come from. */
typedef struct {
    source_kind kind;
    double constant; /* also what holds outside the regions */
    int64_t region_count;
    field_region regions[DECK_MAX_REGIONS];
    char file[DECK_PATH_SIZE];
    char dataset[DECK_PATH_SIZE];
} field_source;

typedef struct {
    int count; /* 1 or AXES; 0 if it is not given */
    double values[AXES];
} parameter_value;

typedef struct {
    bool given;
    int boundary, interior;
} stream_priorities;

typedef struct {
    restart_kind kind;
    char file[DECK_PATH_SIZE];
} restart_choice;

enum { DECK_MAX_SOURCES = 256, DECK_MAX_POINTS = 2048, DECK_MAX_LINE = 100000 };

/* Positions are in the units of grid.spacing, from the grid's low corner, and may lie outside. */
typedef struct {
    double at[AXES];
    double amplitude;
    double frequency, delay;    /* of the wavelet; 0 where deck_signal() gives samples instead */
    char field[DECK_NAME_SIZE]; /* "" leaves it to the model */
} point_source;

typedef struct {
    int64_t count;
    point_source items[DECK_MAX_SOURCES];
} source_list;

typedef struct {
    int64_t count;
    double at[DECK_MAX_POINTS][AXES];
} point_list;

typedef struct {
    int64_t count; /* 0 for no line, or else at least 2: both ends are among its points */
    double from[AXES], to[AXES];
} point_line;

typedef struct {
    bool given;
    int axis;
    double position;
} deck_plane;

/* The keys whose entries the user names. Only the solver knows which names a model has. */
typedef enum {
    MAP_FIELDS = 1,
    MAP_COEFFICIENTS,
    MAP_PARAMETERS,
    MAP_HINTS,
    MAP_SIGNALS, /* no key: see deck_signal() */
    MAP_END
} deck_map;

enum {
    DECK_MAX_FIELDS = 64,
    DECK_MAX_COEFFICIENTS = 16,
    DECK_MAX_PARAMETERS = 32,
    DECK_MAX_HINTS = 32
};

typedef struct {
    int64_t count;
    char names[DECK_MAX_FIELDS][DECK_NAME_SIZE]; /* no two alike */
} name_list;

/* Plain data without pointers, so it can be copied and broadcast. A key that is off is 0 or "". */
typedef struct {
    char model[DECK_PATH_SIZE]; /* a built-in name, or a file's absolute path */
    precision_kind precision;
    hs_device device;
    struct {
        int64_t cells[AXES];          /* 0 while cells_per_rank has yet to be resolved */
        int64_t cells_per_rank[AXES]; /* 0 unless given */
        double spacing[AXES];
        boundary_kind boundary[AXES];
        int64_t ranks[AXES];
    } grid;
    struct {
        deck_face face[AXES][SIDES];
        int64_t absorbing_cells;
    } walls;
    struct {
        int64_t steps;
        bool has_steps;       /* the deck gave them; they are not just the default */
        double end;           /* in place of the steps, until those are given too */
        int64_t warmup_steps; /* or DECK_AUTO */
        double dt;            /* or DECK_AUTO */
    } time;
    struct {
        double tolerance; /* or DECK_AUTO */
    } solve;
    field_source initial;
    field_source coefficient;
    source_list sources;
    struct {
        point_list points;
        point_line line;
        int64_t every; /* at least 1 */
    } probes;          /* a deck that has any has output.directory too */
    struct {
        hs_schedule schedule;
        hs_transport transport, far_transport;
        hs_delivery delivery;
        hs_packing packing;
        int64_t fuse;              /* or DECK_AUTO */
        int64_t shell_width[AXES]; /* each may be DECK_AUTO */
        int64_t band_pairs;        /* or DECK_AUTO */
        x_faces_kind x_faces;
        graph_kind graph;
        stream_priorities priorities;
        int64_t pretend_nodes;
        struct {
            double latency_us, gb_per_second;
        } link;
    } exchange;
    struct {
        char directory[DECK_PATH_SIZE];
        int64_t every, keep;
        restart_choice restart;
        double wall_limit; /* seconds */
    } checkpoint;
    struct {
        char directory[DECK_PATH_SIZE];
        int64_t every;
        name_list fields; /* none stands for all */
        deck_plane plane;
    } output;
    double watchdog_seconds;
    char entries[32 << 10]; /* of all the maps: half of what a checkpoint's header can hold */
} deck;

typedef struct {
    const char *path; /* NULL for no file */
    const char *const *overrides;
    int override_count;
    const char *const *models; /* the built-in ones; NULL ends them */
} deck_input;

/* The defaults, then the file, then the overrides. Every refusal is HS_ERROR_ARGUMENT. */
bool deck_load(const deck_input *input, deck *settings, hs_error *error);

/* The same, with the file's bytes at hand: input->path only names them in messages, and
 * locates a model file. */
bool deck_load_text(const deck_input *input, const char *text, size_t size, deck *settings,
                    hs_error *error);

/* Finds `initial`, `coefficient` or `fields.NAME` in what deck_to_yaml wrote, in this release or an
 * earlier one. It reads nothing else, so a file's deck cannot name code to run. */
bool deck_recall_source(const char *yaml, const char *key, field_source *source);

/* Lists every key with its default, its meaning and what it takes. False if writing fails. */
bool deck_print_keys(FILE *out);

/* Both forms load again as the same run. Once grid.cells is resolved, they give it in place of
 * grid.cells_per_rank, and likewise time.steps for time.end. Empty maps and lists are left out, as
 * are walls, probes and the like while they are unset. The caller owns the result, which is NULL on
 * failure. */
json_t *deck_to_json(const deck *settings, hs_error *error);
char *deck_to_yaml(const deck *settings, hs_error *error);

/* A map's names in the order given, and NULL past the last; an entry's value as text, or NULL.
 * Both point into the deck, and last until an entry is set. */
const char *deck_entry_name(const deck *settings, deck_map map, int index);
const char *deck_entry_text(const deck *settings, deck_map map, const char *name);

/* Of MAP_FIELDS or MAP_COEFFICIENTS. SOURCE_UNSET stands for no entry, and so removes one. */
field_source deck_source(const deck *settings, deck_map map, const char *name);
bool deck_set_source(deck *settings, deck_map map, const char *name, const field_source *source,
                     hs_error *error);

/* Likewise, with a count of 0. */
parameter_value deck_parameter(const deck *settings, const char *name);
bool deck_set_parameter(deck *settings, const char *name, parameter_value value, hs_error *error);

/* The samples of sources.items[index]: a SOURCE_DATASET, or SOURCE_UNSET for a wavelet. */
field_source deck_signal(const deck *settings, int index);

/* The listed points come first, and then the line's. */
static inline int64_t deck_probe_count(const deck *settings) {
    return settings->probes.points.count + settings->probes.line.count;
}

void deck_probe_position(const deck *settings, int64_t index, double at[AXES]);

/* The one that someone who typed an unknown name most likely meant; NULL if there are none. */
const char *deck_nearest_name(const char *typed, const char *const names[], int count);

/* What lies beyond a face of the grid. An axis is periodic at both ends or at neither. */
static inline deck_face deck_wall(const deck *settings, int axis, int side) {
    const deck_face own = settings->walls.face[axis][side];
    return own.kind != BOUNDARY_PERIODIC ? own : (deck_face){settings->grid.boundary[axis], 0};
}

static inline bool deck_is_periodic(const deck *settings, int axis) {
    return deck_wall(settings, axis, LOW).kind == BOUNDARY_PERIODIC;
}

static inline bool deck_model_is_file(const deck *settings) {
    return settings->model[0] == '/';
}

/* Walks the files that a run reads: for (input_file file = {0}; deck_next_input(d, &file);) */
typedef struct {
    int next;
    char path[DECK_PATH_SIZE];
} input_file;

bool deck_next_input(const deck *settings, input_file *file);

/* As a deck would give it, for messages. */
typedef struct {
    char text[320];
} source_label;

source_label label_of_source(const field_source *source);

/* The words that the deck uses for its choices. */
const char *precision_name(precision_kind choice);
const char *boundary_name(boundary_kind choice);
const char *device_name(hs_device choice);
const char *schedule_name(hs_schedule choice);
const char *transport_name(hs_transport choice);
const char *delivery_name(hs_delivery choice);
const char *packing_name(hs_packing choice);
const char *x_faces_name(x_faces_kind choice);

/* For a command that only measures: no checkpoint is read or written, and no output. */
static inline void deck_leave_files_alone(deck *settings) {
    settings->checkpoint.directory[0] = settings->output.directory[0] = '\0';
    settings->checkpoint.every = settings->output.every = 0;
    settings->checkpoint.wall_limit = 0;
    settings->probes.points.count = settings->probes.line.count = settings->output.fields.count = 0;
    settings->probes.every = 1;
    settings->output.plane.given = false;
    settings->checkpoint.restart.kind = RESTART_NEVER;
}

static inline size_t precision_size(precision_kind precision) {
    return precision == PRECISION_SINGLE ? sizeof(float) : sizeof(double);
}

static inline bool transport_needs_gpu(hs_transport choice) {
    return choice == HS_TRANSPORT_IPC || choice == HS_TRANSPORT_SHM || choice == HS_TRANSPORT_NCCL;
}

#endif
