/* Whom a check is about, why a job is slow, and the best free nodes. */
#include "analysis/jobs/choice.h"
#include "scenario/subject.h"
#include "scenario/testbed.h"
#include "support/program.h"

#include <math.h>

#define RAILS                                                                                      \
    "fattree:ports=16,nodes=32,rails=4 model=infiniband infiniband.preset=hdr node.gpus=4 "        \
    "node.rate=900GB/s "
#define JOB RAILS "traffic.hosts=node[0-15] "
#define AS_FLOWS " traffic.size=1GiB run.fidelity=flow "
#define RINGS " traffic.pattern=allreduce collective.algorithm=ring "
#define ALL_TO_ALL " traffic.pattern=alltoall "

/* Its status is 1 if a fault cuts a host off. */
static json_t *check_with_faults(const char *scenario, const char *more)
{
    g_auto(Finished) finished = run_program("check %s %s --json", scenario, more);
    json_t *document = json_loads(finished.out, 0, NULL);
    if (!document)
        fail_msg("weft check %s %s: %s", scenario, more, finished.err);
    return document;
}

static double completion_ns(const char *scenario, const char *more)
{
    g_autoptr(json_t) run = run_json("run %s %s" AS_FLOWS, scenario, more);
    return number_at(run, "completion_ns");
}

/* A leaf of k hosts among n sends k (n - k) paths over its uplinks. */
static void paths_are_those_of_the_chosen_hosts(void **state G_GNUC_UNUSED)
{
    static const char *const algorithms[] = { "ftree", "updn", "adaptive", "ecmp", "dfsssp" };
    for (size_t i = 0; i < G_N_ELEMENTS(algorithms); i++) {
        g_autoptr(json_t) check = run_json(
            "check fattree:k=4,n=2 traffic.hosts=0-2,4-5 routing.algorithm=%s", algorithms[i]);
        assert_near(number_at(check, "mean_paths_per_link") * 32, 2 * 2 * 3 * 2, 1e-6);
        assert_near(number_at(check, "scope.other_hosts"), 11, 0);
    }
    g_autoptr(json_t) usual =
        run_json("check fattree:ports=8,hosts=16,management=4 --rank-failures 20");
    assert_string_equal(text_at(usual, "scope.class"), "compute");
    assert_near(number_at(usual, "ranked_failures.switches.worst.4.hosts_cut_off"), 0, 0);
    g_autoptr(json_t) all = run_json(
        "check fattree:ports=8,hosts=16,management=4 traffic.hosts=all --rank-failures 20");
    assert_near(number_at(all, "ranked_failures.switches.worst.4.hosts_cut_off"), 4, 0);
}

static void runs_on_files_keep_to_compute_hosts(void **state G_GNUC_UNUSED)
{
    const char *path = scratch_path("cables.csv");
    g_auto(Finished) written =
        run_program("topo fattree:ports=8,hosts=12,management=2 --to cables -o %s", path);
    assert_int_equal(written.status, 0);
    g_autoptr(json_t) usual = run_json("run %s run.fidelity=flow", path);
    g_autoptr(json_t) all = run_json("run %s run.fidelity=flow traffic.hosts=all", path);
    assert_near(number_at(usual, "senders"), 12, 0);
    assert_string_equal(text_at(usual, "warnings.0.code"), "compute-hosts");
    assert_near(number_at(all, "senders"), 14, 0);
}

static void gains_agree_with_flows(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *scenario, *faults, *after_first, *code;
    } cases[] = {
        { JOB RINGS, "faults.links=node3-rail1 faults.degraded=node9-rail0:75%",
          "faults.degraded=node9-rail0:75%", "missing-adapter" },
        { JOB ALL_TO_ALL, "faults.links=node3-rail1 faults.degraded=node9-rail0:25%",
          "faults.links=node3-rail1", "slow-link" },
        { JOB ALL_TO_ALL, "faults.links=leaf0[9],leaf0[10],leaf0[11],leaf0[12],leaf0[13]", "",
          "missing-uplinks" },
        { JOB RINGS "routing.algorithm=ftree", "faults.degraded=leaf0[9]:25%", "", "slow-link" },
        { JOB ALL_TO_ALL "routing.algorithm=ftree", "faults.degraded=leaf0[9]:25%", "",
          "slow-link" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i += cases_a_step(3)) {
        g_autoptr(json_t) check = check_with_faults(cases[i].scenario, cases[i].faults);
        json_t *pattern = json_at(check, "job.patterns.0");
        double faulty_ns = completion_ns(cases[i].scenario, cases[i].faults);
        assert_string_equal(text_at(pattern, "causes.0.code"), cases[i].code);
        assert_near(number_at(pattern, "causes.0.limit"), number_at(pattern, "share"), 0);
        assert_within_share(1 + number_at(pattern, "causes.0.gain"),
                            faulty_ns / completion_ns(cases[i].scenario, cases[i].after_first),
                            0.05);
        assert_within_share(number_at(pattern, "share"),
                            completion_ns(cases[i].scenario, "") / faulty_ns, 0.05);
    }
}

static void each_cause_has_its_share(void **state G_GNUC_UNUSED)
{
    static const struct {
        const char *scenario, *code;
        double share;
    } cases[] = {
        /* Hosts 4 and 8 are reached by the same spine. */
        { "fattree:k=4,n=2 routing.algorithm=ftree traffic.hosts=0,1,4,8 traffic.pattern=shift "
          "traffic.shift=2",
          "shared-link", 0.5 },
        { "mesh:4 traffic.hosts=0-3" ALL_TO_ALL, "oversubscribed", 0.75 },
        { "switch:8 traffic.hosts=0-4 traffic.pattern=incast", "oversubscribed", 0.25 },
        { "switch:8 traffic.hosts=0-4 faults.links=host2", "cut-off", 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) check = check_with_faults(cases[i].scenario, "");
        assert_string_equal(text_at(check, "job.patterns.0.causes.0.code"), cases[i].code);
        assert_near(number_at(check, "job.patterns.0.share"), cases[i].share, 1e-6);
    }
}

/* Both rings cross the middle link of the line. */
static void jobs_that_share_a_link_halve_each_other(void **state G_GNUC_UNUSED)
{
    const char *list = scratch_file("jobs", "JOBID NODELIST\n7 host[0,2]\n8 host[1,3]\n");
    g_autoptr(json_t) check = run_json("check mesh:5 --jobs %s", list);
    assert_near(number_at(check, "listed_jobs.0.patterns.0.share"), 0.5, 0);
    assert_near(number_at(check, "listed_jobs.0.patterns.0.share_alone"), 1, 0);
    assert_string_equal(text_at(check, "listed_jobs.0.patterns.0.causes.0.jobs.0"), "8");
    assert_near(number_at(check, "shared_links.0.load"), 2, 0);
    assert_string_equal(text_at(check, "free_nodes.hostlist"), "host4");
    g_autoptr(json_t) own = run_json("check mesh:5 --jobs %s traffic.hosts=host[0,2]", list);
    assert_near(number_at(own, "job.patterns.0.share"), 0.5, 0);
    g_autoptr(json_t) run = run_json("run mesh:5 --jobs %s run.fidelity=flow", list);
    assert_string_equal(text_at(run, "jobs.1.name"), "job8");
    assert_within_share(number_at(run, "jobs.1.slowdown"), 2, 0.05);
    assert_refused("check mesh:5 --best 6", "only 5 are free");
}

static void a_choice_on_a_grid_is_close_together(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) check = run_json("check mesh:9 --best 2 --free 0,3,5,6,8");
    assert_string_equal(text_at(check, "best_nodes.hostlist"), "host[5-6]");
}

/* Higher is better: sound nodes, then the mean share, then few leaves. */
static double merit(const WeftCrowd *crowds, const GArray *nodes)
{
    const WeftCluster *cluster = crowds->cluster;
    g_auto(WeftJob) job = weft_job_new(cluster, nodes, NULL);
    double health = 0, share = 0;
    for (guint i = 0; i < nodes->len; i++)
        health += weft_node_health(cluster, g_array_index(nodes, uint32_t, i));
    for (size_t i = 0; i < 2; i++) {
        g_auto(WeftLoads) loads = weft_job_loads(crowds[i].carrier, &job, crowds[i].pattern);
        share += weft_job_share(cluster, &job, &loads, NULL) / 2;
    }
    return 1e7 * health + 100 * round(1000 * share) - weft_job_spread(cluster, &job, 0);
}

static double best_merit(const WeftCrowd *crowds, const GArray *free, uint32_t count)
{
    double best = 0;
    for (uint32_t set = 0; set < 1U << free->len; set++) {
        if ((uint32_t)__builtin_popcount(set) != count)
            continue;
        g_autoptr(GArray) nodes = weft_numbers_new();
        for (guint i = 0; i < free->len; i++)
            if (set >> i & 1)
                weft_numbers_add(nodes, g_array_index(free, uint32_t, i));
        best = fmax(best, merit(crowds, nodes));
    }
    return best;
}

static bool choice_is_best(GRand *random)
{
    g_autofree char *seed = g_strdup_printf("run.seed=%u", draw_below(random, 1000));
    const char *settings[] = {
        seed, "routing.algorithm=ar_updn", "faults.links=2",
        PICK(random, "faults.degraded=3:50%", "faults.degraded=leaf0[1]:50%,leaf1[2]:25%"), NULL
    };
    g_autoptr(WeftSubject) subject = weft_subject_open(
        NULL,
        PICK(random, "fattree:k=4,n=2", "fattree:k=3,n=3", "fattree:ports=8,nodes=16,rails=2"),
        settings, NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(WeftTestbed) testbed =
        weft_testbed_new_idle(subject->fabric, subject->settings, &error);
    if (!testbed)
        fail_msg("%s", error->message);
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(subject->fabric);
    g_auto(WeftCluster) cluster = weft_cluster_new(testbed, anatomy, NULL);
    g_autoptr(WeftCarrier) carrier = weft_carrier_new(&cluster);
    WeftCrowd crowds[] = { weft_crowd_new(&cluster, carrier, &weft_rings_pattern),
                           weft_crowd_new(&cluster, carrier, &weft_all_to_all_pattern) };
    g_autoptr(GArray) free = weft_numbers_new();
    for (uint32_t node = 0; node < anatomy->nodes->len; node++)
        if (draw_below(random, anatomy->nodes->len - node) < 10 - free->len)
            weft_numbers_add(free, node);
    uint32_t count = draw_between(random, 2, 8);
    g_autoptr(GArray) chosen = weft_choose_nodes(crowds, 2, free, count);
    assert_int_equal(chosen->len, count);
    double found = merit(crowds, chosen), best = best_merit(crowds, free, count);
    weft_crowd_clear(&crowds[0]);
    weft_crowd_clear(&crowds[1]);
    assert_true(found > best - 1e4);
    return found == best;
}

static void choices_match_brute_force(void **state G_GNUC_UNUSED)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(21);
    size_t misses = 0;
    for (size_t i = 0; i < 100; i += cases_a_step(5))
        misses += !choice_is_best(random);
    assert_int_equal(misses, 0);
}

static void the_choice_beats_random_ones_as_flows(void **state G_GNUC_UNUSED)
{
    const char *fabric = "fattree:ports=12,nodes=32,rails=2,oversubscription=2 model=infiniband "
                         "infiniband.preset=hdr node.gpus=2 node.rate=900GB/s "
                         "faults.links=node2-rail1 faults.degraded=node9-rail0:50%";
    g_autoptr(json_t) check = check_with_faults(fabric, "--best 12 --free node[1-30]");
    assert_string_equal(text_at(check, "free_nodes.faulty.hostlist"), "node2,node9");
    g_autofree char *best =
        g_strconcat(ALL_TO_ALL "traffic.hosts=", text_at(check, "best_nodes.hostlist"), NULL);
    double best_ns = completion_ns(fabric, best), worst_ns = 0;
    for (size_t seed = 1; seed <= 8; seed += cases_a_step(2)) {
        g_autofree char *drawn = g_strdup_printf(
            ALL_TO_ALL "traffic.hosts=node[1-30] job.ranks=24 job.placement=random run.seed=%zu",
            seed);
        double drawn_ns = completion_ns(fabric, drawn);
        assert_true(best_ns <= 1.01 * drawn_ns);
        worst_ns = fmax(worst_ns, drawn_ns);
    }
    assert_true(worst_ns > 1.5 * best_ns);
}

/* The dump of 16 nodes with 4 rails, after a script for sed. */
static const char *edited_dump(const char *script)
{
    const char *path = scratch_path("edited.txt");
    g_auto(Finished) written = run_shell(
        "\"$0\" topo fattree:ports=16,nodes=16,rails=4 --to ibnetdiscover | sed -E -e '/^# weft/d' "
        "-e 's/-rail([0-3])/ mlx5_\\1/' -e '%s' > %s",
        script, path);
    assert_int_equal(written.status, 0);
    return path;
}

static void nodes_that_findings_name_are_avoided(void **state G_GNUC_UNUSED)
{
    const char *dump =
        edited_dump("s/node1 mlx5_0/X/; s/node1 mlx5_1/node1 mlx5_0/; s/\"X\"/\"node1 mlx5_1\"/");
    g_autoptr(json_t) check =
        check_with_faults(dump, "traffic.hosts=node[0-1] --best 3 --free node[0-2,8]");
    assert_string_equal(text_at(check, "job.findings.0.code"), "wrong-rail");
    assert_string_equal(text_at(check, "free_nodes.faulty.hostlist"), "node1");
    assert_string_equal(text_at(check, "best_nodes.hostlist"), "node0,node2,node8");
}

static void an_unnamed_adapter_is_not_missing(void **state G_GNUC_UNUSED)
{
    const char *dump = edited_dump("s/node1 mlx5_2/MT4129 ConnectX7 Mellanox Technologies/");
    g_autoptr(json_t) check = check_with_faults(dump, "traffic.hosts=node[0-3]");
    assert_near(number_at(check, "job.patterns.0.share"), 1, 0);
}

static void absent_nodes_are_named_and_left_out(void **state G_GNUC_UNUSED)
{
    g_autoptr(json_t) check =
        run_json("check switch:8 traffic.hosts=host[6-9] --best 2 --free host[0-1],gone");
    assert_near(number_at(check, "job.nodes"), 2, 0);
    assert_string_equal(text_at(check, "job.absent.hostlist"), "host[8-9]");
    assert_string_equal(text_at(check, "best_nodes.hostlist"), "host[0-1]");
    assert_string_equal(text_at(check, "warnings.1.code"), "unknown-nodes");
    assert_refused("check switch:8 traffic.hosts=host[8-9]", "unknown host");
    assert_refused("run switch:8 traffic.hosts=host[6-9]", "unknown host");
}

static void an_absent_leaf_is_one_cause(void **state G_GNUC_UNUSED)
{
    const char *dump =
        edited_dump("/^(Switch.*\"leaf2\"|Ca.*\"node[0-7] mlx5_2\")/,/^$/d; /\"leaf2\"/d");
    g_autoptr(json_t) check = check_with_faults(dump, "traffic.hosts=node[5-9]");
    assert_string_equal(text_at(check, "job.patterns.0.causes.0.code"), "missing-switch");
    assert_near(number_at(check, "job.patterns.0.cause_count"), 1, 0);
    assert_near(number_at(check, "job.patterns.0.causes.0.gain"), 1, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_those_of_the_chosen_hosts),
        cmocka_unit_test(runs_on_files_keep_to_compute_hosts),
        cmocka_unit_test(gains_agree_with_flows),
        cmocka_unit_test(each_cause_has_its_share),
        cmocka_unit_test(jobs_that_share_a_link_halve_each_other),
        cmocka_unit_test(a_choice_on_a_grid_is_close_together),
        cmocka_unit_test(choices_match_brute_force),
        cmocka_unit_test(nodes_that_findings_name_are_avoided),
        cmocka_unit_test(an_unnamed_adapter_is_not_missing),
        cmocka_unit_test(absent_nodes_are_named_and_left_out),
        cmocka_unit_test(an_absent_leaf_is_one_cause),
        cmocka_unit_test(the_choice_beats_random_ones_as_flows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
