/* The choice of schedule, on trials like those of one H100 with 512^3 doubles. */
#include "halo/policy.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static loop_facts facts_of(int64_t edge, int fused, double exchange_us, bool blocks_host) {
    const double scale = (double)edge / 512;
    return (loop_facts){.is_gpu = true,
                        .cells = edge * edge * edge,
                        .fused = fused,
                        .blocks_host = blocks_host,
                        .exchange_seconds = 1e-6 * exchange_us * scale * scale,
                        .copies_seconds = 80e-6 * scale * scale,
                        .crossing_seconds = 420e-6 * scale * scale * scale};
}

static bool wins(loop_facts facts) {
    assert_true(pipeline_wins(&facts) || !pipeline_wins_on_any_link(facts));
    return pipeline_wins(&facts);
}

static void a_fast_link_needs_a_large_block_and_three_fused_steps(void **state) {
    (void)state;
    assert_true(wins(facts_of(512, 4, 80, false)));
    assert_true(wins(facts_of(320, 3, 80, false)));
    assert_false(wins(facts_of(256, 4, 80, false)));
    assert_false(wins(facts_of(512, 2, 80, false)));
    assert_false(wins(facts_of(1024, 4, 80, false)));
}

static void a_slow_link_needs_less_unless_the_host_drives_it(void **state) {
    (void)state;
    assert_true(wins(facts_of(192, 2, 1400, false)));
    assert_true(wins(facts_of(1024, 4, 1400, false)));
    assert_false(wins(facts_of(128, 4, 1400, false)));
    assert_false(wins(facts_of(512, 1, 1400, false)));
    assert_false(wins(facts_of(256, 4, 900, true)));
    assert_true(wins(facts_of(512, 2, 900, true)));
}

static void only_a_fast_link_that_the_device_drives_leaves_a_block_whole(void **state) {
    (void)state;
    loop_facts fast = facts_of(512, 4, 80, false), slow = facts_of(512, 4, 1400, false);
    fast.may_stay_whole = slow.may_stay_whole = slow.can_replay = true;
    assert_true(!stays_whole(&fast) && pipeline_wins(&fast));
    assert_true(!stays_whole(&slow) && pipeline_wins(&slow));
    fast.can_replay = true;
    assert_true(stays_whole(&fast) && !pipeline_wins(&fast));
    fast.has_named_bands = true;
    assert_true(pipeline_wins(&fast));
}

static void the_cpu_pipelines_only_behind_a_network(void **state) {
    (void)state;
    loop_facts near = facts_of(256, 4, 300, true), far = facts_of(256, 4, 3000, true);
    near.is_gpu = far.is_gpu = false;
    assert_true(!wins(near) && wins(far) && !is_link_bound(&far));
}

static void a_link_sets_the_pace_once_it_outlasts_a_pass(void **state) {
    (void)state;
    const loop_facts hidden = facts_of(512, 4, 900, true), exposed = facts_of(512, 4, 2300, true);
    assert_true(has_slow_link(&hidden) && !is_link_bound(&hidden) && is_link_bound(&exposed));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fast_link_needs_a_large_block_and_three_fused_steps),
        cmocka_unit_test(a_slow_link_needs_less_unless_the_host_drives_it),
        cmocka_unit_test(only_a_fast_link_that_the_device_drives_leaves_a_block_whole),
        cmocka_unit_test(the_cpu_pipelines_only_behind_a_network),
        cmocka_unit_test(a_link_sets_the_pace_once_it_outlasts_a_pass),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
