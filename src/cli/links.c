/* Times the job's links against message size, and prints what is typical and what stands out. */
#include "cli/gate.h"
#include "cli/launch.h"
#include "cli/links_report.h"
#include "measure/stand_in.h"

#include <math.h>
#include <string.h>

enum { DEFAULT_BYTES = 64 << 20, DEFAULT_SAMPLE_MS = 10, LONGEST_SAMPLE_MS = 1000 };
enum { MAX_PARTNERS = 255 };

static bool read_transport(const invocation *call, hs_transport *named, hs_error *error) {
    const char *text = option_text(call, "--transport");
    for (*named = HS_TRANSPORT_AUTO; (int)*named < PINGPONG; ++*named)
        if (!text || strcmp(text, transport_name(*named)) == 0)
            return true;
    return fail(error, HS_ERROR_ARGUMENT,
                "--transport takes mpi, staged, ipc, shm, nccl or auto, not '%s'", text);
}

static bool read_options(const invocation *call, hs_device *wanted, survey_request *request,
                         hs_error *error) {
    int bytes = DEFAULT_BYTES, sample_ms = DEFAULT_SAMPLE_MS;
    double latency_us = 0;
    *request = (survey_request){.least_bytes = SMALLEST_MESSAGE,
                                .partners = DEFAULT_PARTNERS,
                                .with_pingpong = true,
                                .with_all_at_once = true};
    const bool ok =
        gate_read_options(call, wanted, request, error) &&
        read_transport(call, &request->transport, error) &&
        option_amount(call, "--max-latency-us", &latency_us, error) &&
        option_count(call, "--max-bytes", SMALLEST_MESSAGE, LARGEST_MESSAGE, &bytes, error) &&
        option_count(call, "--partners", 1, MAX_PARTNERS, &request->partners, error) &&
        option_count(call, "--sample-ms", 1, LONGEST_SAMPLE_MS, &sample_ms, error);
    request->most_bytes = bytes;
    request->sample_seconds = 1e-3 * sample_ms;
    request->limits.most_latency_seconds = 1e-6 * latency_us;
    return ok;
}

static bool check_transport(const subdomain *part, hs_transport named, hs_error *error) {
    return part->device.is_gpu || !transport_needs_gpu(named) ||
           fail(error, HS_ERROR_UNSUPPORTED, "transport %s needs a GPU; the CPU has mpi and staged",
                transport_name(named));
}

/* A gate must not pass because it has measured nothing. */
static bool check_something_was_timed(const link_map *map, hs_transport named, hs_error *error) {
    for (int link = 0; link < map->links.count; link++) {
        const double seconds = link_seconds(map, link, ASPECT_BANDWIDTH);
        if ((seconds > 0 && isfinite(seconds)) ||
            link_symptom_of(map, link, FLAW_BROKEN).severity > 0)
            return true;
    }
    const char *reason = map->figures[0].by[named].reason;
    return fail(error, HS_ERROR_UNSUPPORTED, "transport %s reaches across no link: %s",
                transport_name(named), reason[0] ? reason : "no two ranks share a host");
}

static void print_curves(const link_map *map, const link_figures *curves, link_load load) {
    console_print("%-10s", load == LOAD_ALONE ? "alone" : "at once");
    for (int way = FIRST_WAY; way < WAYS; way++)
        if (curves->by[way].state == WAY_WORKS)
            console_print("%12s%10s", way_name(way), "GB/s");
    for (int size = 0; size < map->size_count; size++) {
        console_print("\n%10s", text_of_size(map->sizes[size]).text);
        for (int way = FIRST_WAY; way < WAYS; way++) {
            const double seconds = curves->by[way].seconds[load][size];
            if (curves->by[way].state == WAY_WORKS)
                console_print("%12s%10.3g", text_of_seconds(seconds).text,
                              (double)map->sizes[size] / seconds / 1e9);
        }
    }
    console_print("\n\n");
}

/* The first link's reason stands for all. */
static void print_refusal(const link_map *map, int kind, int way) {
    const char *reason = NULL;
    int count = 0;
    for (int link = 0; link < map->links.count; link++) {
        const way_figures *found = &map->figures[link].by[way];
        if (map->links.pairs[link].within_host == kind && found->reason[0] && count++ == 0)
            reason = found->reason;
    }
    if (reason)
        console_print("%s was not timed on %d of them: %s\n", way_name(way), count, reason);
}

static void print_kind(const link_map *map, const link_curves *curves, int kind,
                       const char *device_name) {
    const char *where = kind == WITHIN_HOST ? "within a host" : "between hosts";
    console_print("The median of %d link(s) %s, on the %s:\n", curves->links[kind],
                  map->ranks == 1 ? "from rank 0 to itself" : where, device_name);
    for (int way = FIRST_WAY; way < WAYS; way++)
        print_refusal(map, kind, way);
    console_print("\n");
    for (link_load load = 0; load < LOADS; load++)
        print_curves(map, &curves->medians[kind], load);
}

static json_t *present(invocation *call, const subdomain *part, link_map *map, hs_error *error) {
    static const char *const checks[FLAWS] = {"delivery", "limits", "speed"};
    link_diagnosis diagnosis;
    link_curves curves;
    finding findings[FLAWS];
    if (!diagnose_links(map, &diagnosis, error) || !link_curves_find(map, &curves, error))
        return NULL;
    for (link_flaw flaw = 0; flaw < FLAWS; flaw++) {
        findings[flaw] = judge_link_flaw(map, &diagnosis, flaw);
        findings[flaw].check = checks[flaw];
    }
    gate_print_outcome(call, findings, FLAWS);
    console_print("A transport's time is that of a message each way at once, packing included.\n"
                  "pingpong's is half a round trip of plain MPI. GB/s are of one direction.\n\n");
    for (int kind = LINK_KINDS - 1; kind >= 0; kind--)
        if (curves.links[kind] > 0)
            print_kind(map, &curves, kind, part->device.name);
    json_t *report = report_begin(call, part, NULL, error);
    if (report &&
        report_add(report, error, "{ss}", "device", part->device.is_gpu ? "cuda" : "cpu") &&
        gate_record(call, findings, FLAWS, report, error) && option_text(call, "--report"))
        links_report_add(report, map, &curves, &diagnosis, error);
    return report;
}

static bool perform(invocation *call, hs_error *error) {
    hs_device wanted = HS_DEVICE_AUTO;
    survey_request request;
    if (!read_options(call, &wanted, &request, error) || !gate_open(call, &request, error))
        return false;
    subdomain part = {0};
    link_map map = {0};
    json_t *report = NULL;
    if (stand_in_open(&part, call->group, wanted, &call->settings, error) &&
        check_transport(&part, request.transport, error) &&
        survey_links(&part, &request, &map, error) && call->group->rank == 0 &&
        check_something_was_timed(&map, request.transport, error))
        report = present(call, &part, &map, error);
    launch_settle(call->group, NULL, error);
    link_map_free(&map);
    subdomain_close(&part, error);
    return gate_close(call, report, error);
}

const command links_command = {
    .name = "links",
    .summary = "Measure latency and bandwidth link by link, and name what is slow.",
    .operands = "",
    .options = {GATE_OPTIONS,
                {"--max-latency-us", "X", "fail if a link takes longer for 8 bytes", false},
                {"--transport", "NAME", "only this one; by default, all but nccl", false},
                {"--max-bytes", "N", "the largest message (default 67108864, or 64 MiB)", false},
                {"--partners", "N", "of a rank on its host, and on others (default 3)", false},
                {"--sample-ms", "N", "time each message size about this long (default 10)", false}},
    .perform = perform};
