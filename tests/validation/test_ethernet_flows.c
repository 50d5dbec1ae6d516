/* Flows against packets on Ethernet. It prints the figures of docs/flows.md. */
#include "support/program.h"

#include <math.h>

static const char *const workloads[] = {
    "permutation traffic.size=1MiB",
    "permutation traffic.size=8MiB",
    "incast traffic.size=2MiB",
    "allreduce collective.algorithm=ring job.placement=random traffic.size=8MiB",
    "alltoall traffic.size=256KiB",
};

/* Congestion control takes time to find the shares that flows have at once. */
static void flows_lack_only_the_cost_of_control(void **state)
{
    static const struct {
        const char *model;
        double least, most;
    } cases[] = {
        { "roce roce.congestion=none", -0.05, 0.25 },
        { "roce", -0.15, 0.05 },
        { "roce roce.queue_pairs=4", -0.15, 0.05 },
        { "uec", -0.15, 0.15 },
    };
    const size_t count = G_N_ELEMENTS(workloads);
    for (size_t i = 0; i < count * G_N_ELEMENTS(cases); i += cases_a_step(6)) {
        g_autofree char *command = g_strdup_printf(
            "run fattree:ports=8,hosts=32 traffic.messages=1 model=%s traffic.pattern=%s",
            cases[i / count].model, workloads[i % count]);
        g_autoptr(json_t) packets = run_json("%s --threads 1", command);
        g_autoptr(json_t) flows = run_json("%s run.fidelity=flow", command);
        double error = number_at(flows, "completion_ns") / number_at(packets, "completion_ns") - 1;
        print_message("%+.0f%%: %s, %s\n", 100 * error, cases[i / count].model,
                      workloads[i % count]);
        assert_true(error > cases[i / count].least && error < cases[i / count].most);
    }
}

/* Whether a fault costs a timeout depends on what is left to send, and on the recovery. */
static void flows_pay_for_a_fault_as_packets_do(void **state)
{
    static const char *const models[] = { "roce", "roce roce.pfc=false",
                                          "roce roce.recovery=selective", "uec" };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(models); i += cases_a_step(3)) {
        g_autofree char *command = g_strdup_printf(
            "run fattree:k=4,n=2 traffic.pattern=shift traffic.shift=4 traffic.messages=1 "
            "faults.links=leaf0[5]@20us traffic.size=%s model=%s",
            i % 2 ? "4MiB" : "1MiB", models[i / 2]);
        g_autoptr(json_t) packets = run_json("%s --threads 1", command);
        g_autoptr(json_t) flows = run_json("%s run.fidelity=flow", command);
        assert_within_share(number_at(flows, "completion_ns"), number_at(packets, "completion_ns"),
                            0.25);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flows_lack_only_the_cost_of_control),
        cmocka_unit_test(flows_pay_for_a_fault_as_packets_do),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
