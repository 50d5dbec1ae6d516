/* run.queues. */
#include "support/mpirun.h"

#define INCAST                                                                                     \
    "switch:5 traffic.pattern=incast traffic.destination=0 traffic.size=1MiB traffic.messages=1 "

/* Four links feed one, so until the senders have finished, three links' worth piles up. */
static void a_queue_grows_by_what_its_link_cannot_carry(void **state)
{
    g_autoptr(json_t) run = run_json("run " INCAST "switch.buffer=4MiB link.rate=100Gb/s");
    assert_int_equal(json_array_size(json_at(run, "queues")), 1);
    assert_contains(text_at(run, "queues.0.ports.1"), "host0");
    double growth_bytes = number_at(run, "queues.0.bytes.14") - number_at(run, "queues.0.bytes.4");
    assert_within_share(growth_bytes, 10 * number_at(run, "queues.0.step_ns") * 3 * 12.5, 0.02);
    assert_within_share(number_at(run, "queues.0.max_bytes"), 3 << 20, 0.03);
}

static void ports_can_be_named(void **state)
{
    g_autoptr(json_t) run = run_json("run " INCAST "model=roce run.queues=host2,host0");
    assert_near(number_at(run, "queues.0.max_bytes"), 0, 100);
    assert_true(number_at(run, "queues.1.max_bytes") > 1e5);
    g_autoptr(json_t) none = run_json("run " INCAST "run.queues=0");
    assert_null(json_object_get(none, "queues"));
    assert_refused("run " INCAST "run.queues=nowhere[1]", "run.queues: ");
    assert_refused("run " INCAST "run.queues=65", "64 ports at most");
}

static void ranks_agree(void **state)
{
    skip_without_mpi();
    const char *arguments =
        "run fattree:k=4,n=2 traffic.load=0.7 run.warmup=5us run.duration=20us run.queues=9";
    g_autoptr(json_t) expected = run_json("%s", arguments);
    g_auto(Finished) finished = run_shell("%s \"$0\" %s --json", mpirun(2), arguments);
    g_autoptr(json_t) actual = json_loads(finished.out, 0, NULL);
    assert_int_equal(json_array_size(json_at(actual, "queues")), 9);
    assert_true(json_equal(json_at(actual, "queues"), json_at(expected, "queues")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_queue_grows_by_what_its_link_cannot_carry),
        cmocka_unit_test(ports_can_be_named),
        cmocka_unit_test(ranks_agree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
