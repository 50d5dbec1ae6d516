/* Bad input to `weft run` gets status 2 and one message that names the cause. */
#include "support/program.h"

static void assert_run_refused(const char *fabric, const char *settings, const char *cause)
{
    g_autofree char *arguments = g_strjoin(" ", "run", fabric, settings, NULL);
    assert_refused(arguments, cause);
}

static void bad_fabrics(void **state)
{
    static const char *const cases[][2] = {
        { "torus:4x", "the length of a side is missing" },
        { "torus:4x0", "torus:4x0" },
        { "tours:4x4", "torus" },
        { "switch:0", "number of hosts" },
        { "switch:1", "no host here has another to send to" },
        { "torus:1000x1000x1000", "too large" },
        { "fattree:k=64,n=6", "too large" },
        { "mesh:40000", "39999 links apart" },
        { "absent.txt", "absent.txt: cannot be opened" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_run_refused(cases[i][0], "", cases[i][1]);
    assert_run_refused(scratch_file("empty.txt", ""), "", "it is empty");
    assert_run_refused(scratch_file("bare.edges", "hosts=0\na b\n"), "", "has no host");
    assert_run_refused(scratch_file("slow.edges", "a b 1b/s\n"), "", "rates run from");
    assert_run_refused(scratch_file("long.edges", "a b 2s\n"), "", "the most is");
}

static void bad_settings(void **state)
{
    static const char *const cases[][2] = {
        { "trafic.load=1", "did you mean 'traffic.load'" },
        { "traffic.pattern=unifrom", "did you mean 'uniform'" },
        { "traffic.size=big", "traffic.size: 'big' is not a size" },
        { "traffic.size=4ns", "traffic.size: '4ns' is not a size" },
        { "traffic.size=0", "traffic.size: a message holds from 1B" },
        { "traffic.size=-4KiB", "traffic.size" },
        { "traffic.load=0", "traffic.load: 0 is out of range" },
        { "traffic.load=30", "traffic.load: 30 is out of range" },
        { "traffic.load=nan", "traffic.load" },
        { "traffic.messages=0", "traffic.messages" },
        { "traffic.hosts=host[0-99]", "traffic.hosts" },
        { "traffic.destination=3", "means nothing to uniform traffic" },
        { "link.rate=100", "it needs a unit" },
        { "link.delay=0ns", "link.delay: 0ns is out of range" },
        { "packet.mtu=0", "packet.mtu" },
        { "switch.buffer=512B", "switch.buffer: 512B cannot hold a packet of 1KiB" },
        { "switch.buffer=2KiB traffic.size=exponential:1KiB", "cannot hold a packet of 4KiB" },
        { "routing.algorithm=dmodk", "fat tree" },
        { "run.duration=0ns", "run.duration" },
        { "run.batches=1", "run.batches" },
        { "--threads 0", "--threads takes a whole number" },
        { "traffic.pattern=stream traffic.size=1TiB link.rate=1kb/s", "would last beyond" },
        { "traffic.messages=1000000000 traffic.size=1GiB", "would last beyond" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_run_refused("torus:4x4", cases[i][0], cases[i][1]);
}

static void too_few_lanes(void **state)
{
    static const char adaptive[] = "routing.algorithm=adaptive switch.lanes=1";
    assert_run_refused("torus:4x4", "switch.lanes=1", "dor routing needs 2 lanes");
    assert_run_refused("torus:4x4", "routing.algorithm=adaptive switch.lanes=2", "needs 3 lanes");
    assert_run_refused("mesh:4x4", adaptive, "needs 2 lanes");
    assert_run_refused(WEFT_SOURCE_DIR "/examples/fabrics/petersen.edges", adaptive,
                       "needs 2 lanes");
}

/* Ten thousand seeds of a million hosts would keep over a terabyte of link counts. */
static void a_job_too_large_for_memory(void **state)
{
    assert_run_refused("torus:100x100x100", "run.seeds=10000", "memory");
}

static void a_truncated_dump(void **state)
{
    size_t length = 0;
    g_autofree char *dump =
        file_contents(WEFT_SOURCE_DIR "/examples/fabrics/cluster.ibnetdiscover", &length);
    for (size_t tenths = 1; tenths < 10; tenths++) {
        g_autofree char *start = g_strndup(dump, length * tenths / 10);
        assert_run_refused(scratch_file("cut.txt", start), "", "again");
    }
}

/* The input is sound and the network is not, so this is a fault. */
static void hosts_that_cannot_reach_each_other(void **state)
{
    const char *planes = scratch_file("planes.edges", "a b\nb c\nd e\ne f\n");
    g_auto(Finished) finished = run_program("run %s", planes);
    assert_int_equal(finished.status, 1);
    assert_contains(finished.err, "host0 cannot reach host3");
    g_autoptr(json_t) result = run_json("run %s traffic.hosts=3-4 traffic.messages=5", planes);
    assert_near(number_at(result, "messages.delivered"), 10, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_fabrics),      cmocka_unit_test(bad_settings),
        cmocka_unit_test(too_few_lanes),    cmocka_unit_test(a_job_too_large_for_memory),
        cmocka_unit_test(a_truncated_dump), cmocka_unit_test(hosts_that_cannot_reach_each_other),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
