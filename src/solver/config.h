/* A run on paper: a copy of the deck with its `auto`s settled, and the arrays that follow from it.
 * Only this module settles anything, each as soon as it can be known, in the order below. Nothing
 * here is collective, yet every rank comes to the same choices. */
#ifndef SOLVER_CONFIG_H
#define SOLVER_CONFIG_H

#include "model/analysis.h"
#include "model/keys.h"
#include "model/model.h"
#include "solver/array.h"

typedef struct {
    deck settings;
    hs_transport named_transport; /* as the deck gave it */

    model *equations;
    const model_description *lists;
    model_analysis analysis;
    hs_setup setup;
    sweep_walls walls;
    bool varies;                    /* some coefficient does, and so all are arrays */
    const char *obstacle_to_fusing; /* or NULL */

    const sweep_kernel *kernel;
    sweep_limits limits;
    int shell[AXES][SIDES];
    bool may_stay_whole; /* splitting off a boundary costs more than a fast link's exchange */
    array_layout layout;
    array_layout face_layout; /* all zero without compact x faces */
} run_config;

/* Takes the deck, and refuses what its model cannot do. The model must outlive the config. */
bool config_begin(run_config *config, model *equations, const deck *settings, hs_error *error);

/* The depth of the halo: while exchange.fuse is still `auto`, the least that it can be. */
int config_halo(const run_config *config);

sweep_reads config_reads(const run_config *config);

/* Settles device, grid.cells and grid.ranks. */
void config_take_grid(run_config *config, const subdomain *part);

/* Loads the kernels, and settles fuse, x_faces and shell_width to suit the blocks. This one is
 * collective, unless on a preview. */
bool config_choose_sweeps(run_config *config, const subdomain *part, hs_error *error);

/* In place of that, for arrays that are only exchanged. */
void config_choose_no_sweeps(run_config *config, const subdomain *part, int halo);

/* Once a coefficient's values have been seen. */
void config_take_range(run_config *config, int name, double smallest, double largest);
void config_take_means(run_config *config, int name, double mean, double mean_logarithm);

/* These settle what the library has chosen. */
void config_take_transport(run_config *config, const hs_plan_info *used);
bool config_take_loop(run_config *config, const subdomain *part, const hs_loop_info *chosen,
                      const hs_plan_info *used, hs_error *error);

/* For a resumed run, whose record prevails over the deck. */
bool config_take_start(run_config *config, int field, const field_source *source, hs_error *error);

/* Works time.steps out from time.end, as long as no checkpoint brings a time.dt of its own. */
bool config_foresee_steps(run_config *config, hs_error *error);

/* Settles time.dt, by the stable step if `dt` is DECK_AUTO, and time.steps. Refuses an unstable
 * step. */
bool config_set_dt(run_config *config, double dt, hs_error *error);

/* Settles time.warmup_steps, to at most `rounds` times fuse. */
void config_choose_warmup(run_config *config, int64_t first_step, int rounds);

/* What a rank allocates for its fields, and for the copy that files are written from. */
int config_array_count(const run_config *config);
double config_device_bytes(const run_config *config);
double config_host_bytes(const run_config *config, const subdomain *part);

/* What a step moves over all ranks, by the count that defines T_eff. */
double config_bytes_per_step(const run_config *config);

/* Whether probes are read after the sweeps, or else between two batches of steps. */
bool config_samples_in_steps(const run_config *config);

/* Among the first `count` of the saved fields. `key` begins the refusal. */
bool config_find_field(const run_config *config, const char *key, const char *name, int count,
                       int *field, hs_error *error);

static inline field_source config_source(const run_config *config, int name) {
    return source_of_name(config->lists, &config->settings, name);
}

static inline int64_t config_longest_edge(const run_config *config) {
    const int64_t *cells = config->setup.cells;
    return max64(max64(cells[X], cells[Y]), cells[Z]);
}

static inline bool config_has_faces(const run_config *config) {
    return config->settings.exchange.x_faces == X_FACES_COMPACT;
}

#endif
