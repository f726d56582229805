/* Which schedule suits a loop, going by its size and by what a trial of its link has shown. The
 * sizes were measured on an H100. */
#ifndef HALO_POLICY_H
#define HALO_POLICY_H

#include <stdbool.h>
#include <stdint.h>

/* Each seam between bands costs a sweep some rows that it reads twice. But a pair waits for the one
 * inside it, and only the others hide that wait. */
enum { USUAL_BAND_PAIRS = 4 };

/* The same on every rank. */
typedef struct {
    bool is_gpu;
    int64_t cells; /* of a block */
    int fused;     /* steps in a pass */
    bool may_stay_whole, has_named_bands;

    /* All 0 ahead of the trial. */
    bool blocks_host, can_replay;
    double exchange_seconds; /* an exchange alone */
    double copies_seconds;   /* its packing and unpacking, with no link between them */
    double crossing_seconds; /* reading the block's fields once, at the speed of those copies */
} loop_facts;

/* Whether there is anything to hide. */
bool has_slow_link(const loop_facts *facts);

/* Whether the block is swept in one go, ahead of its exchange. */
bool stays_whole(const loop_facts *facts);

bool pipeline_wins(const loop_facts *facts);
bool pipeline_wins_on_any_link(loop_facts facts);

/* Whether an exchange outlasts a pass, so that the device will wait whatever is done. */
bool is_link_bound(const loop_facts *facts);

#endif
