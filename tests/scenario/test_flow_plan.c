/* The costs that a flow backend is told, against hand arithmetic. */
#include "scenario/flow_limits.h"
#include "scenario/flow_plan.h"
#include "scenario/subject.h"
#include "scenario/testbed.h"
#include "support/program.h"
#include "workload/collective.h"

#define FLOWS "run.fidelity=flow traffic.size=1MiB "

typedef struct {
    WeftSubject *subject;
    WeftTestbed *testbed;
    const WeftFlowPlan *plan;
} Planned;

static void planned_clear(Planned *planned)
{
    weft_testbed_free(planned->testbed);
    weft_subject_free(planned->subject);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Planned, planned_clear)

static Planned plan_for(const char *fabric, const char *settings)
{
    g_autofree char *text = g_strstrip(g_strdup(settings));
    g_auto(GStrv) words = g_strsplit(text, " ", 0);
    g_autoptr(GError) error = NULL;
    Planned planned = { weft_subject_open(NULL, fabric, (const char *const *)words, &error), NULL,
                        NULL };
    if (planned.subject)
        planned.testbed = weft_testbed_for_seed(planned.subject->fabric, planned.subject->settings,
                                                0, NULL, &error);
    if (error)
        fail_msg("%s %s: %s", fabric, settings, error->message);
    planned.plan = weft_testbed_flow_plan(planned.testbed);
    return planned;
}

static WeftFlowLink link_from_host(const Planned *planned)
{
    return planned->plan->links[weft_host_port(weft_testbed_routed(planned->testbed).fabric, 0)];
}

static void links_keep_up_what_their_limits_allow(void **state)
{
    /* A packet of 4 KiB takes 327.68 ns, and a buffer holds eight. */
    static const struct {
        const char *settings;
        double gbps, delay_ns;
    } cases[] = {
        { "", 100, 110 },
        { "host.rate=40Gb/s", 40, 110 },
        { "link.delay=5us", 8 * 32768 / (10100 + 327.68), 5100 },
        { "link.delay=5us switch.lanes=2", 16 * 32768 / (10100 + 327.68), 5100 },
        { "link.delay=5us switch.forwarding=store-and-forward", 8 * 32768 / (10100 + 655.36),
          5100 },
        { "switch.service=1us switch.servers=2", 32768 / 500.0, 1110 },
        { "faults.degraded=host0:25%", 25, 110 },
        /* A packet is sound with a chance of exp(-0.32768), and a resend waits 120 ns. */
        { "link.error_rate=1e-5 link.retry=true", 32768 / (327.68 + 0.38774 * 447.68), 110 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *settings = g_strconcat(FLOWS, cases[i].settings, NULL);
        g_auto(Planned) planned = plan_for("switch:4", settings);
        assert_within_share(link_from_host(&planned).bits_per_s, cases[i].gbps * 1e9, 1e-5);
        assert_near((double)link_from_host(&planned).delay_ps, cases[i].delay_ns * 1e3, 0);
    }
}

static void timed_faults_come_in_order(void **state)
{
    g_auto(Planned) planned =
        plan_for("torus:4x4", FLOWS "faults.links=1@3us faults.degraded=1:50%@2us,1:10%@7us");
    static const double times_us[] = { 2, 3, 7 }, gbps[] = { 50, 0, 10 };
    assert_int_equal(planned.plan->changes->len, 3);
    for (guint i = 0; i < 3; i++) {
        WeftLinkChange change = g_array_index(planned.plan->changes, WeftLinkChange, i);
        assert_near((double)change.time_ps, times_us[i] * 1e6, 0);
        assert_near(change.bits_per_s, gbps[i] * 1e9, 1);
    }
}

/* An entry of 64 blocks starts one packet of 4 KiB, and one of 128 starts two. */
static void arbitration_tables_weigh_the_lanes(void **state)
{
    g_auto(Planned) planned =
        plan_for("switch:4", FLOWS "model=infiniband classes.a.infiniband.sl=1 "
                                   "classes.b.infiniband.sl=2 infiniband.qos_vlarb_low=1:64,2:128");
    const WeftFlowClass *classes = planned.plan->classes;
    assert_int_not_equal(classes[0].lane_group, classes[1].lane_group);
    assert_within_share(classes[1].lane_weight, 2 * classes[0].lane_weight, 1e-3);
    assert_true(planned.plan->has_back_pressure);
    g_auto(Planned) controlled =
        plan_for("switch:4", FLOWS "model=infiniband infiniband.congestion_control=true");
    assert_false(controlled.plan->has_back_pressure);
}

/* Sixteen hosts and four leaves lie under one spine. The root's leaf has three more hosts. */
static void a_groups_tree_holds_the_links_that_carry_data(void **state)
{
    static const struct {
        const char *pattern;
        WeftCollectiveKind kind;
        uint32_t port_count, receiver_count;
    } cases[] = {
        { "allreduce", WEFT_ALLREDUCE, 20 + 20, 16 },
        { "reduce", WEFT_REDUCE, 20 + 2, 1 },
        { "broadcast", WEFT_BROADCAST, 2 + 19, 15 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *settings = g_strconcat(
            FLOWS "switch.combine_delay=50ns collective.algorithm=in-switch traffic.pattern=",
            cases[i].pattern, NULL);
        g_auto(Planned) planned = plan_for("fattree:k=4,n=2", settings);
        const WeftFlowClass *class = planned.plan->classes;
        WeftMessage message = { .addressing = WEFT_TO_GROUP, .route = (uint8_t)cases[i].kind };
        const WeftFlowTree *tree = class->tree(class, &message);
        assert_int_equal(tree->port_count, cases[i].port_count);
        assert_int_equal(tree->receiver_count, cases[i].receiver_count);
        assert_int_equal(tree->host_count, 16);
        assert_int_equal(tree->delay_ps, (4 * 10 + 3 * 100 + 2 * 50) * WEFT_PS_PER_NS);
        message.source = 5;
        assert_ptr_equal(class->tree(class, &message), tree);
        assert_null(class->tree(class, &(WeftMessage){ .destination = 1 }));
    }
}

static void the_managers_sweep_is_near_that_of_packets(void **state)
{
    static const char *const fabrics[] = { "fattree:k=4,n=2", "fattree:k=8,n=2", "fattree:k=6,n=3",
                                           "torus:6x6" };
    const char *settings = "model=infiniband faults.links=1@1us traffic.pattern=stream "
                           "traffic.messages=2 traffic.interval=20ms";
    for (size_t i = 0; i < G_N_ELEMENTS(fabrics); i++) {
        g_autoptr(json_t) packets = run_json("run %s %s", fabrics[i], settings);
        g_autofree char *as_flows = g_strconcat("run.fidelity=flow ", settings, NULL);
        g_auto(Planned) planned = plan_for(fabrics[i], as_flows);
        assert_within_share((double)planned.plan->reroute_ps / WEFT_PS_PER_NS,
                            number_at(packets, "fault_cost.rerouted_after_ns"), 1.0 / 3);
    }
}

static void flows_are_suggested_only_where_they_answer(void **state)
{
    static const struct {
        const char *settings;
        bool would_answer;
    } cases[] = {
        { "traffic.pattern=allreduce traffic.size=1GiB", true },
        { "traffic.messages=1 traffic.size=256KiB model=infiniband", true },
        { "traffic.pattern=training motif.gradients=1GiB", true },
        { "traffic.pattern=halo motif.size=1KiB", false },
        { "traffic.pattern=allreduce traffic.size=1KiB", false },
        { "traffic.size=1MiB", false },
        { "traffic.messages=1 traffic.size=1MiB switch.queueing=fifo", false },
        { "traffic.messages=1 traffic.size=1MiB model=infiniband infiniband.operation=read",
          false },
        { "traffic.messages=1 traffic.size=1MiB run.fidelity=flow", false },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Planned) planned = plan_for("switch:8", cases[i].settings);
        if (weft_flows_would_answer(planned.testbed) != cases[i].would_answer)
            fail_msg("%s", cases[i].settings);
    }
}

static void what_needs_packets_is_refused(void **state)
{
    static const char *const cases[][2] = {
        { "switch.queueing=fifo", "switch.queueing: flows" },
        { "switch.overflow=drop", "switch.overflow: flows" },
        { "transport.window=4 transport.timer=periodic", "transport.timer: flows" },
        { "link.error_rate=1e-9", "link.error_rate: flows" },
        { "model=loongson", "link.error_rate=0" },
        { "model=infiniband infiniband.sm.discover=true", "infiniband.sm.discover: flows" },
        { "model=infiniband infiniband.errors.crc=0.1", "infiniband.errors.crc: flows" },
        { "model=infiniband infiniband.perfquery.ports=0", "infiniband.perfquery.ports: flows" },
        { "model=infiniband classes.a.infiniband.static_rate=10Gb/s", "static_rate: flows" },
        { "model=infiniband infiniband.operation=read", "infiniband.operation: flows" },
        { "model=infiniband 'infiniband.partitions=Default=0x7fff:ALL=limited;'", "pkey: flows" },
        { "model=bluegene bluegene.network=tree", "bluegene.network: flows" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *arguments =
            g_strconcat("run torus:4x4 run.fidelity=flow ", cases[i][0], NULL);
        assert_refused(arguments, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(links_keep_up_what_their_limits_allow),
        cmocka_unit_test(timed_faults_come_in_order),
        cmocka_unit_test(arbitration_tables_weigh_the_lanes),
        cmocka_unit_test(a_groups_tree_holds_the_links_that_carry_data),
        cmocka_unit_test(the_managers_sweep_is_near_that_of_packets),
        cmocka_unit_test(flows_are_suggested_only_where_they_answer),
        cmocka_unit_test(what_needs_packets_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
