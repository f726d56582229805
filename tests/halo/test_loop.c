/* hs_loop: stages, arrays of its own, and its choice of schedule. */
#include "halo/relay.h"

#include <string.h>

/* The loop makes its own plan. */
static bool open_grid(fixture *made, const problem *given) {
    if (!fixture_begin(made, given) || !fixture_create_grid(made))
        return false;
    fixture_lay_out(made);
    return true;
}

static void check_random_loop(uint64_t seed, hs_transport transport) {
    uint64_t state = ~seed;
    problem given = random_problem(seed, transport);
    for (int i = 0; i < given.field_count; i++) {
        given.fields[i].element_size = sizeof(double);
        given.fields[i].type = HS_TYPE_BY_SIZE;
        for (int face = 0; face < AXES * SIDES; face++)
            given.fields[i].wall[face / SIDES][face % SIDES] =
                (hs_wall)pick(&state, HS_WALL_EVEN, HS_WALL_ODD);
    }
    const hs_loop_options options = {
        .schedule = given.plan.band_pairs ? HS_SCHEDULE_PIPELINE
                                          : (hs_schedule)pick(&state, 0, HS_SCHEDULE_AUTO),
        .replay = pick(&state, 0, 1)};
    fixture made;
    relay run;
    if (!open_grid(&made, &given))
        return;
    if (relay_create(&run, &made, options, (uint64_t)pick(&state, 0, 3))) {
        for (int call = 0; call < 3; call++)
            relay_steps(&run, pick(&state, 0, 5));
        relay_finish(&run);
    }
    fixture_close(&made);
}

static void check_random_loops(int count) {
    uint64_t seed = rig.seed * 100000 + 75000;
    for (hs_transport transport = 0; find_transport(&transport); transport++)
        for (int i = 0; i < count; i++)
            check_random_loop(seed++, transport);
}

static void random_loops(void) {
    check_random_loops(rig.is_real_gpu ? 6 : 10);
}

static void many_random_loops(void) {
    check_random_loops(rig.is_real_gpu ? 40 : 300);
}

static void a_replayed_loop_records_few_graphs(void) {
    problem given = plain_problem(HS_TRANSPORT_AUTO, 1, 1, 1);
    given.plan.band_pairs = 3;
    fixture made;
    relay run;
    if (!open_grid(&made, &given))
        return;
    if (relay_create(&run, &made,
                     (hs_loop_options){.schedule = HS_SCHEDULE_PIPELINE, .replay = true}, 1)) {
        hs_loop_info info = HS_LOOP_INFO_INIT;
        SUCCEEDS(hs_loop_describe, run.loop, &info, &made.info);
        EXPECT(info.replays == rig.device.is_gpu && made.info.band_pairs == 3);
        const int steps = 3 * HS_ROUNDS_PER_GRAPH + 5, boxes = 5;
        relay_steps(&run, steps);
        EXPECT(run.launches ==
               (info.replays ? HS_ROUNDS_PER_GRAPH + 2 + 1 : steps) * RELAY_STAGES * boxes);
        relay_finish(&run);
    }
    fixture_close(&made);
}

/* Field 0 takes what field 1, which nothing writes, holds one cell further along z. */
static int take_from_above(const hs_box *box, void *const in[], void *const out[], void *stream,
                           void *context) {
    (void)context;
    const box_copy copy = {.to = (char *)out[0] + 1 + box->lo[Z],
                           .from = (char *)in[1] + 2 + box->lo[Z],
                           .to_stride = {[Z] = 1},
                           .from_stride = {[Z] = 1},
                           .extent = {1, 1, box_extent(*box, Z)},
                           .element_size = 1};
    DEVICE(copy_boxes, &copy, 1, stream);
    return 0;
}

static const hs_field column_of_bytes = {
    .size = sizeof(hs_field), .element_size = 1, .halo = {[Z] = {1, 1}}};
static const hs_stage first_from_second = {.size = sizeof(hs_stage),
                                           .kernel = take_from_above,
                                           .writes = (const int[]){0},
                                           .write_count = 1};

static void expect_column(hs_loop *loop, const char *second, const char *expected) {
    char found[] = "?????";
    DEVICE(copy, hs_loop_array(loop, 1), second, 5, rig.streams[0]);
    SUCCEEDS(hs_loop_exchange, loop, rig.streams[0]);
    SUCCEEDS(hs_loop_run, loop, 1, rig.streams[0]);
    DEVICE(copy, found, hs_loop_array(loop, 0), 5, rig.streams[0]);
    DEVICE(stream_synchronize, rig.streams[0]);
    EXPECT_THAT(strcmp(found, expected) == 0, "the column holds %s", found);
}

static void a_loop_allocates_arrays_and_fills_every_ghost(void) {
    for (int periodic = 0; periodic < 2; periodic++) {
        problem given = plain_problem(HS_TRANSPORT_AUTO, 1, 1, 1);
        set_cells(&given, 1, 1, 3);
        given.grid.periodic[Z] = periodic;
        fixture made;
        hs_loop *loop = NULL;
        if (!open_grid(&made, &given))
            continue;
        if (SUCCEEDS(hs_loop_create, made.grid, (hs_field[]){column_of_bytes, column_of_bytes}, 2,
                     &first_from_second, 1, NULL, &loop)) {
            DEVICE(copy, hs_loop_array(loop, 0), "(...)", 5, rig.streams[0]);
            expect_column(loop, "[abc]", periodic ? "abcab" : "(bc])");
            expect_column(loop, "<def>", periodic ? "defde" : "(ef>)");
            EXPECT(!hs_loop_array(loop, 2) && !hs_loop_array(loop, -1));
        }
        SUCCEEDS(hs_loop_destroy, loop);
        fixture_close(&made);
    }
}

enum { DEEP = 2, WIDE = 1 + 2 * DEEP, PLANE = WIDE * WIDE, COLUMN = DEEP * (1 + WIDE + PLANE) };

/* In a block of 1 x 1 x 4 bytes, each plane takes the middle of the one below it. */
static int shift_up(const hs_box *box, void *const in[], void *const out[], void *stream,
                    void *context) {
    (void)context;
    for (int64_t z = box->lo[Z]; z < box->hi[Z]; z++)
        DEVICE(copy, (char *)out[0] + COLUMN + z * PLANE, (char *)in[0] + COLUMN + (z - 1) * PLANE,
               1, stream);
    return 0;
}

static void substeps_keep_the_values_beyond_a_fixed_wall(void) {
    problem given = plain_problem(HS_TRANSPORT_AUTO, 1, 1, 1);
    set_cells(&given, 1, 1, 4);
    given.grid.periodic[Z] = 0;
    given.plan.corners = true;
    const hs_field bytes = {.size = sizeof bytes,
                            .element_size = 1,
                            .halo = {{DEEP, DEEP}, {DEEP, DEEP}, {DEEP, DEEP}}};
    const hs_stage shift = {.size = sizeof shift, .kernel = shift_up};
    const hs_loop_options options = {
        .size = sizeof options, .exchange = &given.plan, .substeps = 2, .radius = 1};
    fixture made;
    hs_loop *loop = NULL;
    char found = 0;
    if (!open_grid(&made, &given))
        return;
    if (SUCCEEDS(hs_loop_create, made.grid, &bytes, 1, &shift, 1, &options, &loop)) {
        DEVICE(copy, (char *)hs_loop_array(loop, 0) + COLUMN - PLANE, "w", 1, rig.streams[0]);
        SUCCEEDS(hs_loop_run, loop, 2, rig.streams[0]);
        DEVICE(copy, &found, (char *)hs_loop_array(loop, 0) + COLUMN, 1, rig.streams[0]);
        DEVICE(stream_synchronize, rig.streams[0]);
        EXPECT(found == 'w');
    }
    SUCCEEDS(hs_loop_destroy, loop);
    fixture_close(&made);
}

static int launch_nothing(const hs_task *task, void *context) {
    (void)task;
    (void)context;
    return 0;
}

static void both_x_faces_get_the_values_beyond_a_fixed_wall(void) {
    problem given = plain_problem(HS_TRANSPORT_AUTO, 1, 1, 1);
    set_cells(&given, 4, 1, 1);
    given.grid.periodic[X] = 0;
    given.plan.x_face_depth = 1;
    const hs_field row = {
        .size = sizeof row, .element_size = 1, .halo = {{1, 1}}, .x_face_stride = {1, 6, 6}};
    const hs_stage idle = {.size = sizeof idle, .launch = launch_nothing};
    fixture made;
    hs_loop *loop = NULL;
    char *faces = NULL, found[] = "????????????";
    if (!open_grid(&made, &given))
        return;
    DEVICE(allocate, MEMORY_DEVICE, sizeof found, (void **)&faces);
    const hs_loop_options options = {.size = sizeof options,
                                     .exchange = &given.plan,
                                     .x_faces = (void *[]){faces + 1},
                                     .other_x_faces = (void *[]){faces + 7}};
    if (SUCCEEDS(hs_loop_create, made.grid, &row, 1, &idle, 1, &options, &loop)) {
        DEVICE(copy, hs_loop_array(loop, 0), "[abcd]", 6, rig.streams[0]);
        SUCCEEDS(hs_loop_exchange, loop, rig.streams[0]);
        DEVICE(copy, found, faces, sizeof found - 1, rig.streams[0]);
        DEVICE(stream_synchronize, rig.streams[0]);
        EXPECT_THAT(strcmp(found, "[abcd][abcd]") == 0, "the faces hold %s", found);
    }
    SUCCEEDS(hs_loop_destroy, loop);
    DEVICE(release, MEMORY_DEVICE, faces);
    fixture_close(&made);
}

static void check_schedule(int64_t length, int fused, bool may_stay_whole, hs_schedule expected) {
    problem given = plain_problem(HS_TRANSPORT_AUTO, 1, 1, 1);
    set_cells(&given, length, 64, 64);
    given.plan.corners = true;
    hs_loop_options options = HS_LOOP_OPTIONS_INIT;
    options.exchange = &given.plan;
    options.arrays = (void *[]){&given}; /* never touched */
    options.other_arrays = (void *[]){&options};
    options.substeps = options.substeps_per_pass = fused;
    options.radius = 1;
    options.may_stay_whole = may_stay_whole;
    hs_field field = {.size = sizeof field, .element_size = 1};
    set_halos(&field, fused, HS_WALL_EVEN);
    const hs_stage stage = {.size = sizeof stage, .launch = launch_nothing};
    fixture made;
    hs_loop *loop = NULL;
    hs_loop_info info = HS_LOOP_INFO_INIT;
    if (!open_grid(&made, &given))
        return;
    if (SUCCEEDS(hs_loop_create, made.grid, &field, 1, &stage, 1, &options, &loop) &&
        SUCCEEDS(hs_loop_describe, loop, &info, NULL))
        EXPECT(info.schedule == expected && !info.has_slow_link &&
               info.stays_whole == (may_stay_whole && rig.device.is_gpu));
    SUCCEEDS(hs_loop_destroy, loop);
    fixture_close(&made);
}

static void expect_boundary_first(const hs_step_times *times, void *count) {
    for (int pair = 1; pair < times->band_pairs; pair++)
        EXPECT(times->pairs[pair].sweep_start >= times->pairs[0].pack_end);
    ++*(int *)count;
}

/* A busy machine can make the trial's copies look as slow as the link. */
static bool check_link_bound_loop(double latency) {
    problem given = plain_problem(HS_TRANSPORT_IPC, 1, 1, 1);
    set_cells(&given, 1 << 10, 64, 64);
    given.plan.link_latency_seconds = latency;
    given.fields[0].element_size = 1;
    const hs_loop_options options = {
        .size = sizeof options, .exchange = &given.plan, .schedule = HS_SCHEDULE_PIPELINE};
    const hs_stage stage = {.size = sizeof stage, .launch = launch_nothing};
    fixture made;
    hs_loop *loop = NULL;
    hs_loop_info info = HS_LOOP_INFO_INIT;
    int count = 0;
    if (open_grid(&made, &given)) {
        if (SUCCEEDS(hs_loop_create, made.grid, given.fields, 1, &stage, 1, &options, &loop) &&
            SUCCEEDS(hs_loop_describe, loop, &info, NULL) && info.is_link_bound &&
            SUCCEEDS(hs_loop_observe, loop, expect_boundary_first, &count, 6))
            SUCCEEDS(hs_loop_run, loop, 8, rig.streams[0]);
        SUCCEEDS(hs_loop_destroy, loop);
        EXPECT(!info.is_link_bound || (count == 6 && info.has_slow_link));
        fixture_close(&made);
    }
    MPI(MPI_Bcast, &info.is_link_bound, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return info.is_link_bound;
}

static void the_interior_waits_where_the_link_sets_the_pace(void) {
    if (rig.device.is_gpu)
        EXPECT(check_link_bound_loop(0.02) || check_link_bound_loop(0.2) ||
               check_link_bound_loop(1));
    else
        skip_test("the CPU has no priorities");
}

static void auto_pipelines_fused_steps_of_large_blocks(void) {
    check_schedule(64, 2, false, HS_SCHEDULE_OVERLAP);
    check_schedule(1 << 14, 1, false, HS_SCHEDULE_OVERLAP);
    check_schedule(1 << 14, 4, true, HS_SCHEDULE_OVERLAP);
    check_schedule(1 << 14, 4, false,
                   rig.device.is_gpu ? HS_SCHEDULE_PIPELINE : HS_SCHEDULE_OVERLAP);
}

#define WRONG_LOOP(words, ...)                                                                     \
    do {                                                                                           \
        hs_stage stages[] = {first_from_second, first_from_second};                                \
        hs_loop_options options = HS_LOOP_OPTIONS_INIT;                                            \
        if (rig.rank == 1)                                                                         \
            (void)(__VA_ARGS__);                                                                   \
        FAILS(HS_ERROR_ARGUMENT, words, hs_loop_create, made.grid, fields, 2, stages, 2, &options, \
              &loop);                                                                              \
    } while (0)

static void a_wrong_loop_is_refused_on_all_ranks(void) {
    const problem given = plain_problem(HS_TRANSPORT_AUTO, 1, 1, 2);
    const hs_field fields[] = {column_of_bytes, column_of_bytes};
    void *const arrays[] = {&rig, &rig};
    hs_loop *loop = NULL;
    fixture made;
    if (!open_grid(&made, &given))
        return;
    WRONG_LOOP("_INIT", stages[0].size = 0);
    WRONG_LOOP("stage 1 needs either", stages[1].kernel = NULL);
    WRONG_LOOP("writes field 2", stages[1].writes = &given.ranks);
    WRONG_LOOP("no write_count", stages[0].write_count = 0);
    WRONG_LOOP("do not agree on the stages", stages[0].in_place = true);
    WRONG_LOOP("do not agree on the loop", options.schedule = HS_SCHEDULE_PIPELINE);
    WRONG_LOOP("one stage", options.substeps = 2);
    WRONG_LOOP("needs a launcher", options.x_faces = arrays);
    WRONG_LOOP("field 0 needs another array", options.arrays = options.other_arrays = arrays);
    FAILS(HS_ERROR_ARGUMENT, "1 to 64 stages", hs_loop_create, made.grid, fields, 2, NULL, 0, NULL,
          &loop);
    FAILS(HS_ERROR_ARGUMENT, "needs a loop", hs_loop_run, NULL, 1, NULL);
    EXPECT(!loop);
    fixture_close(&made);
}

TEST_GROUP(loop, TEST(random_loops), TEST(a_replayed_loop_records_few_graphs),
           TEST(a_loop_allocates_arrays_and_fills_every_ghost),
           TEST(substeps_keep_the_values_beyond_a_fixed_wall),
           TEST(both_x_faces_get_the_values_beyond_a_fixed_wall),
           TEST(auto_pipelines_fused_steps_of_large_blocks),
           TEST(the_interior_waits_where_the_link_sets_the_pace),
           TEST(a_wrong_loop_is_refused_on_all_ranks));

TEST_GROUP(many_loops, TEST(many_random_loops));
