#include "engine/pace.h"
#include "support/program.h"

/* The events handled in ten seconds, at so many a microsecond. */
static double count_events(WeftPace *pace, uint64_t together, uint64_t alone)
{
    uint64_t sum = 0;
    for (int step = 0; step < 10000; step++) {
        uint64_t events = 1000 * (pace->is_alone ? alone : together);
        weft_pace_record(pace, events, 1000);
        sum += events;
    }
    return (double)sum;
}

static void the_faster_way_is_found_as_the_machine_changes(void **state)
{
    WeftPace pace = { 0 };
    assert_true(count_events(&pace, 20, 10) > 0.9 * 20e7);
    assert_true(count_events(&pace, 1, 10) > 0.9 * 10e7);
    assert_true(count_events(&pace, 200, 10) > 0.9 * 200e7);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_faster_way_is_found_as_the_machine_changes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
