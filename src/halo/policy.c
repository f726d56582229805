#include "halo/policy.h"

#include <math.h>

/* From these sizes on, bands outlast what they cost: launches and, where the host drives a GPU's
 * link, its time for every piece of every message. */
enum {
    CELLS_BEHIND_SLOW_LINK = 1 << 22,
    CELLS_BEHIND_FAST_LINK = 3 << 23,
    CELLS_BEHIND_HOST = 3 << 24
};

/* Beyond this a shell is so small a share that it costs less than bands do. */
enum { MAX_CELLS_BEHIND_FAST_LINK = 1 << 28 };

/* A pass reads and writes its fields, reads coefficients, and does not reach the speed of a copy.
 */
enum { CROSSINGS_PER_PASS = 4 };

/* On the CPU, MPI's own copy and a turn on a shared core are no link yet. */
bool has_slow_link(const loop_facts *facts) {
    const double least_wait_seconds = 25e-6, factor = facts->is_gpu ? 2 : 8;
    return facts->exchange_seconds >
           fmax(factor * facts->copies_seconds, facts->copies_seconds + least_wait_seconds);
}

/* Only a link that the device drives leaves no gap between the sweep and the exchange. */
bool stays_whole(const loop_facts *facts) {
    return facts->may_stay_whole && facts->can_replay && !has_slow_link(facts);
}

/* A pass of one step has so thin a boundary that `overlap` hides as much, with fewer launches.
 * Fused steps make it thick; from three on, splitting it off costs a GPU more than bands do. */
bool pipeline_wins(const loop_facts *facts) {
    const bool is_slow = has_slow_link(facts);
    const int64_t fewest_cells = facts->is_gpu && facts->blocks_host ? CELLS_BEHIND_HOST
                                 : is_slow                           ? CELLS_BEHIND_SLOW_LINK
                                                                     : CELLS_BEHIND_FAST_LINK;
    const bool beats_shell =
        facts->is_gpu && facts->fused > 2 && facts->cells <= MAX_CELLS_BEHIND_FAST_LINK;
    const bool is_needless = stays_whole(facts) && !facts->has_named_bands;
    return (is_slow ? facts->fused > 1 : beats_shell) && facts->cells >= fewest_cells &&
           !is_needless;
}

bool pipeline_wins_on_any_link(loop_facts facts) {
    facts.blocks_host = true;
    facts.exchange_seconds = 0;
    return pipeline_wins(&facts);
}

bool is_link_bound(const loop_facts *facts) {
    return facts->is_gpu && facts->cells >= CELLS_BEHIND_SLOW_LINK && has_slow_link(facts) &&
           facts->exchange_seconds > CROSSINGS_PER_PASS * facts->crossing_seconds;
}
