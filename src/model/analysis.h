/* What follows from a model's stages, found by trying them. Local, with one result everywhere. */
#ifndef MODEL_ANALYSIS_H
#define MODEL_ANALYSIS_H

#include "model/model.h"
#include "model/trial.h"

typedef struct {
    stage_reads all;    /* by any stage */
    bool reads_corners; /* of a field */
    /* Arrays read or written in a step. Coefficients are arrays only if one of them varies. */
    int fields_moved, coefficients_moved;
} model_analysis;

/* Refuses lists that contradict each other, and stages that do not keep to them or to the deck's
 * walls. The deck must have been through keys_settle. */
bool model_analyse(const model *equations, const deck *settings, model_analysis *result,
                   hs_error *error);

/* Why several steps for each exchange would change a bit, or NULL if they would not. */
const char *obstacle_to_fusing(const model_description *lists, const model_analysis *analysis,
                               const deck *settings);

/* Whether the stage asks for no more than a GPU's sweep of a star has at hand. */
bool fits_star_sweep(const model_description *lists, const model_analysis *analysis);

#endif
