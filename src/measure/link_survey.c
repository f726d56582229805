#include "measure/link_survey.h"

#include "measure/link_probe.h"
#include "measure/meeting.h"
#include "process/console.h"

#include <stdlib.h>
#include <string.h>

/* A link that looks slow is timed again, for twice as long each time, and keeps its best figures:
 * a fault lasts, and another job's burst does not. */
enum { RETRIALS = 3 };

enum { SIZE_FACTOR = 4, NO_LINK = -1, EVERY_TURN = -1 };

/* Arrays, message buffers and their pinned copies, in messages. */
enum { DEVICE_ROOM = 6, HOST_ROOM = 4 };

/* Whether a way is tried depends on those before it. */
static const int way_order[] = {HS_TRANSPORT_STAGED, HS_TRANSPORT_IPC,  HS_TRANSPORT_SHM,
                                HS_TRANSPORT_MPI,    HS_TRANSPORT_NCCL, PINGPONG};

typedef struct {
    const process_group *group;
    const survey_request *request;
    link_map *map;
    link_probe probe;
    link_figures *own; /* of this rank's link in each round */
    bool *is_due;      /* by load, and then by link */
    int trial;         /* 0, and then each retrial */
    link_load load;
} survey;

static bool is_wanted(const survey *state, int way) {
    const hs_transport named = state->request->transport;
    if (way == PINGPONG)
        return state->request->with_pingpong && state->group->ranks > 1 &&
               (named == HS_TRANSPORT_AUTO || named == HS_TRANSPORT_MPI);
    if (named != HS_TRANSPORT_AUTO)
        return way == (int)named;
    return !transport_needs_gpu((hs_transport)way) ||
           (state->probe.part->device.is_gpu && way != HS_TRANSPORT_NCCL);
}

/* Within a host, MPI opens the peer's memory just as ipc does; but where that fails, it may abort
 * or hang. */
static const char *reason_to_spare_mpi(const survey *state, const link_figures *figures) {
    const way_state ipc = figures->by[HS_TRANSPORT_IPC].state;
    if (state->request->spares_gpu_mpi && state->probe.part->device.is_gpu)
        return "--no-gpu-mpi was given";
    return ipc == WAY_IS_CLOSED || ipc == WAY_IS_BROKEN
               ? "MPI may take the path on which ipc failed"
               : NULL;
}

static bool may_try(const survey *state, const rank_pair *link, link_figures *figures, int way) {
    if (figures->by[way].state != WAY_UNTRIED)
        return figures->by[way].state == WAY_WORKS;
    if (way == HS_TRANSPORT_IPC || way == HS_TRANSPORT_SHM)
        return link->within_host;
    if (way == PINGPONG)
        return figures->by[HS_TRANSPORT_MPI].state == WAY_WORKS;
    const char *reason = way == HS_TRANSPORT_MPI ? reason_to_spare_mpi(state, figures) : NULL;
    if (reason)
        way_rule_out(&figures->by[way], WAY_UNTRIED, reason);
    return !reason;
}

static bool sit_out(const survey *state, hs_error *error) {
    return meet(state->group, error) && (state->load == LOAD_ALONE || meet(state->group, error));
}

/* At once, all pairs start together, and none stops before the last has its figure. */
static bool time_message(survey *state, double *best, hs_error *error) {
    const double budget = state->request->sample_seconds * (1 << state->trial);
    MPI_Request all_are_timed = MPI_REQUEST_NULL;
    double seconds = 0;
    if (!meet(state->group, error) || !probe_time(&state->probe, budget, &seconds, error))
        return false;
    *best = *best > 0 && *best < seconds ? *best : seconds;
    return state->load == LOAD_ALONE ||
           (MPI_OK(error, MPI_Ibarrier, state->group->comm, &all_are_timed) &&
            probe_keep_busy(&state->probe, &all_are_timed, error));
}

/* `link` is NULL for a rank that has none in this turn. */
static bool take_sample(survey *state, const rank_pair *link, int way, int size, hs_error *error) {
    if (!link || !may_try(state, link, &state->own[link->round], way))
        return sit_out(state, error);
    way_figures *found = &state->own[link->round].by[way];
    if (!probe_open(&state->probe, way, state->map->sizes[size], found, error))
        return false;
    if (found->state != WAY_WORKS)
        return sit_out(state, error);
    return time_message(state, &found->seconds[state->load][size], error) &&
           probe_close(&state->probe, found, error);
}

/* A retrial takes only the sizes that a link is judged by. */
static bool take_samples(survey *state, const rank_pair *link, hs_error *error) {
    const int last = state->map->size_count - 1;
    bool ok = true;
    for (int i = 0; i < COUNT_OF(way_order); i++)
        for (int size = 0; ok && size <= last && is_wanted(state, way_order[i]); size++)
            if (state->trial == 0 || size == 0 || size == last)
                ok = take_sample(state, link, way_order[i], size, error);
    return ok && meet(state->group, error);
}

static bool take_turn(survey *state, const rank_pair *link, hs_error *error) {
    if (!link)
        return take_samples(state, NULL, error);
    hs_error cause = {0};
    return (probe_join(&state->probe, link, &cause) && take_samples(state, link, &cause) &&
            probe_leave(&state->probe, &cause)) ||
           fail(error, HS_ERROR_MPI,
                "ranks %d and %d cannot exchange; numbered 0 and 1 as a pair: %s", link->ranks[0],
                link->ranks[1], cause.message);
}

static bool has_rank(const rank_pair *link, int rank) {
    return link->ranks[0] == rank || link->ranks[1] == rank;
}

/* Alone, only the links that are due take part; at once, the whole round does if one is. */
static bool take_turn_if_due(survey *state, int round, int turn, hs_error *error) {
    const pairing *links = &state->map->links;
    const bool *is_due = state->is_due + (ptrdiff_t)state->load * links->count;
    const rank_pair *own = NULL;
    bool any_is_due = false;
    for (int i = 0; i < links->count; i++) {
        const rank_pair *link = &links->pairs[i];
        if (link->round != round || (turn != EVERY_TURN && (link->turn != turn || !is_due[i])))
            continue;
        any_is_due |= is_due[i];
        own = has_rank(link, state->group->rank) ? link : own;
    }
    return !any_is_due || take_turn(state, own, error);
}

static bool take_round(survey *state, int round, hs_error *error) {
    const int turns = pairing_turns(&state->map->links, round);
    bool ok = true;
    if (turns > 0 && state->trial == 0 && console_is_terminal())
        console_progress("links: round %d of %d", round + 1, state->map->links.rounds);
    state->load = LOAD_ALONE;
    for (int turn = 0; ok && turn < turns; turn++)
        ok = take_turn_if_due(state, round, turn, error);
    state->load = LOAD_AT_ONCE;
    return ok &&
           (!state->request->with_all_at_once || take_turn_if_due(state, round, EVERY_TURN, error));
}

/* A link's lower rank sends its figures. Links are in order of that, so a rank's lie together. */
static bool gather_figures(const survey *state, hs_error *error) {
    const process_group *group = state->group;
    const pairing *links = &state->map->links;
    link_figures *sent = allocate((size_t)links->rounds, sizeof *sent, error);
    int *counts = allocate(2 * (size_t)group->ranks, sizeof *counts, error);
    MPI_Datatype type = MPI_DATATYPE_NULL;
    bool ok = all_succeeded(group->comm, error) && sent && counts;
    for (int i = 0; ok && i < links->count; i++) {
        const int owner = links->pairs[i].ranks[0];
        if (owner == group->rank)
            sent[counts[owner]] = state->own[links->pairs[i].round];
        counts[group->ranks + owner] = i - counts[owner]++;
    }
    ok = ok && MPI_OK(error, MPI_Type_contiguous, sizeof *sent, MPI_BYTE, &type) &&
         MPI_OK(error, MPI_Type_commit, &type) &&
         MPI_OK(error, MPI_Gatherv, sent, counts[group->rank], type, state->map->figures, counts,
                counts + group->ranks, type, 0, group->comm) &&
         MPI_OK(error, MPI_Type_free, &type);
    free(sent);
    free(counts);
    return ok;
}

static void mark_suspects(const survey *state) {
    const link_map *map = state->map;
    memset(state->is_due, false, LOADS * (size_t)map->links.count * sizeof *state->is_due);
    for (int link = 0; link < map->links.count; link++)
        for (link_flaw flaw = FLAW_PAST_LIMIT; flaw <= FLAW_SLOW; flaw++) {
            const link_symptom found = link_symptom_of(map, link, flaw);
            const bool is_at_once = found.aspect == ASPECT_BANDWIDTH_AT_ONCE;
            state->is_due[is_at_once * map->links.count + link] |= found.severity > 0;
        }
}

static bool agree_on_suspects(const survey *state, hs_error *error) {
    if (state->group->rank == 0 && link_map_find_typical(state->map, error))
        mark_suspects(state);
    return all_succeeded(state->group->comm, error) &&
           MPI_OK(error, MPI_Bcast, state->is_due, LOADS * state->map->links.count, MPI_C_BOOL, 0,
                  state->group->comm);
}

static bool hold_trials(survey *state, hs_error *error) {
    const pairing *links = &state->map->links;
    bool ok = true;
    memset(state->is_due, true, LOADS * (size_t)links->count * sizeof *state->is_due);
    for (; ok && state->trial <= RETRIALS; state->trial++) {
        for (int round = 0; ok && round < links->rounds; round++)
            ok = take_round(state, round, error);
        ok = ok && gather_figures(state, error) && agree_on_suspects(state, error);
    }
    return ok;
}

static void list_sizes(const survey_request *request, link_map *map) {
    int64_t largest = request->least_bytes;
    while (2 * largest <= request->most_bytes)
        largest *= 2;
    for (int64_t size = request->least_bytes; size < largest; size *= SIZE_FACTOR)
        map->sizes[map->size_count++] = size;
    map->sizes[map->size_count++] = largest;
}

static bool describe_own_end(const subdomain *part, link_end *own, hs_error *error) {
    const process_group *group = part->group;
    MPI_Comm sharers = MPI_COMM_NULL;
    *own = (link_end){.first_on_host = group->rank, .first_on_gpu = group->rank};
    memcpy(own->host, group->host_name, sizeof own->host);
    memcpy(own->gpu, part->device.bus_id, sizeof own->gpu);
    memcpy(own->gpu_uuid, part->device.uuid, sizeof own->gpu_uuid);
    return reduce_all(group->host, &own->first_on_host, 1, MPI_INT, MPI_MIN, error) &&
           (!part->device.is_gpu ||
            (subdomain_split_by_gpu(part, &sharers, error) &&
             reduce_all(sharers, &own->first_on_gpu, 1, MPI_INT, MPI_MIN, error) &&
             comm_release(&sharers, error)));
}

static bool pair_ranks(const survey *state, int own_host, hs_error *error) {
    const process_group *group = state->group;
    int *hosts = allocate((size_t)group->ranks, sizeof *hosts, error);
    if (all_succeeded(group->comm, error) &&
        MPI_OK(error, MPI_Allgather, &own_host, 1, MPI_INT, hosts, 1, MPI_INT, group->comm))
        pairing_make(hosts, group->ranks, state->request->partners, &state->map->links, error);
    free(hosts);
    return all_succeeded(group->comm, error);
}

static bool check_room(const subdomain *part, int64_t bytes, hs_error *error) {
    hs_error lack = {0};
    subdomain_check_memory(part, DEVICE_ROOM * (double)bytes, HOST_ROOM * (double)bytes, &lack);
    const char *figures = strchr(lack.message, ':'); /* it speaks of a grid before that */
    if (lack.status == HS_ERROR_MEMORY && figures)
        return fail(error, lack.status, "there is no room for messages of %s%s",
                    text_of_size(bytes).text, figures);
    return error_merge(error, &lack);
}

static bool make_room(survey *state, hs_error *error) {
    const subdomain *part = state->probe.part;
    link_map *map = state->map;
    const int64_t bytes = map->sizes[map->size_count - 1];
    if (!check_room(part, bytes, error))
        return false;
    if (state->group->rank == 0) {
        map->ends = allocate((size_t)map->ranks, sizeof *map->ends, error);
        map->figures = allocate((size_t)map->links.count, sizeof *map->figures, error);
    }
    state->own = allocate((size_t)map->links.rounds, sizeof *state->own, error);
    state->is_due = allocate(LOADS * (size_t)map->links.count, sizeof *state->is_due, error);
    part->device.ops->allocate(MEMORY_DEVICE, 2 * (size_t)bytes, (void **)&state->probe.planes,
                               error);
    return all_succeeded(state->group->comm, error) && state->own && state->is_due;
}

static void warn_of_crash(const survey *state) {
    if (is_wanted(state, HS_TRANSPORT_MPI) && !state->request->spares_gpu_mpi &&
        state->probe.part->device.needs_gpu_aware_mpi)
        console_note("trying MPI on GPU memory; if the job dies here, this MPI cannot take that: "
                     "give this command --no-gpu-mpi, and runs exchange.far_transport=staged");
}

bool survey_links(const subdomain *part, const survey_request *request, link_map *map,
                  hs_error *error) {
    const process_group *group = part->group;
    survey state = {.group = group,
                    .request = request,
                    .map = map,
                    .probe = {.part = part, .watchdog_seconds = request->watchdog_seconds / 2}};
    *map = (link_map){.ranks = group->ranks,
                      .limits = request->limits,
                      .is_crowded = group->shares_cores || part->gpu_sharers > 1};
    list_sizes(request, map);
    warn_of_crash(&state);
    link_end own;
    const bool ok = describe_own_end(part, &own, error) &&
                    pair_ranks(&state, own.first_on_host, error) && make_room(&state, error) &&
                    MPI_OK(error, MPI_Gather, &own, sizeof own, MPI_BYTE, map->ends, sizeof own,
                           MPI_BYTE, 0, group->comm) &&
                    hold_trials(&state, error);
    free(state.own);
    free(state.is_due);
    /* A broken exchange may still hold the device, and releasing would wait for it. */
    return error->status != HS_ERROR_MPI &&
           device_release(part->device.ops, MEMORY_DEVICE, state.probe.planes, error) && ok;
}
