/* The program under mpirun. run/test_ranks.c goes through the models and workloads. */
#include "fabric/open.h"
#include "network/events/min_cut.h"
#include "support/mpirun.h"

#include <string.h>

#define BRIEFLY " link.delay=200ns run.warmup=0 run.duration=4us run.batches=10"

/* Returns the result, which the caller owns. */
static json_t *assert_same_on_ranks(unsigned ranks, const char *arguments)
{
    g_autoptr(json_t) alone = run_json("run %s", arguments);
    g_auto(Finished) finished = run_shell("%s \"$0\" run %s --json", mpirun(ranks), arguments);
    assert_int_equal(finished.status, 0);
    json_t *together = json_loads(finished.out, 0, NULL);
    assert_int_equal(number_at(together, "engine.ranks"), ranks);
    assert_int_equal(number_at(together, "engine.events"), number_at(alone, "engine.events"));
    json_object_del(alone, "engine");
    json_object_del(together, "engine");
    assert_true(json_equal(alone, together));
    return together;
}

static void losses_reach_ranks_that_are_not_neighbours(void **state)
{
    skip_without_mpi();
    g_autoptr(json_t) result = assert_same_on_ranks(
        4, "torus:16 switch.overflow=drop switch.buffer=1KiB traffic.load=1" BRIEFLY);
    assert_true(number_at(result, "packets.dropped") > 100);
}

static void a_rank_may_have_no_switch(void **state)
{
    skip_without_mpi();
    json_decref(assert_same_on_ranks(3, "mesh:2 traffic.messages=3"));
}

/* Two rings of doubled cables, one of the even switches and one of the odd, with a cable between.
 */
static const char *write_two_rings(void)
{
    g_autoptr(GString) text = g_string_new("s0 s1\n");
    for (unsigned i = 0; i < 2 * 24; i++)
        g_string_append_printf(text, "s%u s%u\n", i % 24, (i + 2) % 24);
    return scratch_file("rings.edges", text->str);
}

static void metis_finds_the_narrowest_cut(void **state)
{
    g_autoptr(WeftText) text = weft_text_read(write_two_rings(), NULL);
    g_autoptr(WeftFabric) fabric = weft_fabric_read(text, NULL);
    uint16_t owners[24];
    assert_int_equal(fabric->switch_count, G_N_ELEMENTS(owners));
    assert_true(weft_cut_fewest_cables(fabric, 2, owners));
    unsigned cut_ends = 0;
    for (uint32_t port = 0; port < weft_host_port(fabric, 0); port++) {
        uint32_t other = weft_neighbour(fabric, port);
        cut_ends +=
            weft_is_switch(fabric, other) && owners[other] != owners[fabric->ports[port].device];
    }
    assert_int_equal(cut_ends, 2);
    assert_false(weft_cut_fewest_cables(fabric, 20, owners));
}

static void an_irregular_fabric_gives_the_same_result(void **state)
{
    skip_without_mpi();
    g_autofree char *arguments = g_strdup_printf("'%s'" BRIEFLY, write_two_rings());
    json_decref(assert_same_on_ranks(2, arguments));
}

static void a_refusal_is_printed_once(void **state)
{
    skip_without_mpi();
    static const char *const cases[][2] = {
        { "run torus:4x4 link.rat=1", "link.rate" },
        { "run - </dev/null", "one rank only" },
        { "sweep mesh:2", "without mpirun" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_auto(Finished) finished = run_shell("%s \"$0\" %s", mpirun(2), cases[i][0]);
        assert_int_equal(finished.status, 2);
        assert_string_equal(finished.out, "");
        assert_contains(finished.err, cases[i][1]);
        assert_ptr_equal(strstr(finished.err, "weft: "), g_strrstr(finished.err, "weft: "));
    }
}

/* The limit on its CPU time kills the second rank in the middle of the run. */
static void a_rank_that_dies_ends_the_job_without_a_result(void **state)
{
    skip_without_mpi();
    const char *earlier = scratch_file("earlier.json", "{}");
    g_auto(Finished) finished =
        run_shell("%s sh -c '[ $OMPI_COMM_WORLD_RANK = 0 ] || ulimit -t 1; exec \"$@\"' sh "
                  "\"$0\" run torus:8x8x8 run.duration=10s -o '%s'",
                  mpirun(2), earlier);
    assert_int_not_equal(finished.status, 0);
    assert_contains(finished.err, "signal 9");
    g_auto(Finished) files = run_shell("cat '%s'*", earlier);
    assert_string_equal(files.out, "{}");
}

static void a_task_of_srun_runs_alone(void **state)
{
    g_auto(Finished) finished =
        run_shell("SLURM_NTASKS=4 SLURM_PROCID=1 SLURM_ARRAY_TASK_ID=2 PMIX_RANK=1 PMI_SIZE=4 "
                  "\"$0\" run mesh:2 traffic.messages=1 --json");
    g_autoptr(json_t) result = json_loads(finished.out, 0, NULL);
    assert_int_equal(number_at(result, "engine.ranks"), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(losses_reach_ranks_that_are_not_neighbours),
        cmocka_unit_test(a_rank_may_have_no_switch),
        cmocka_unit_test(metis_finds_the_narrowest_cut),
        cmocka_unit_test(an_irregular_fabric_gives_the_same_result),
        cmocka_unit_test(a_refusal_is_printed_once),
        cmocka_unit_test(a_rank_that_dies_ends_the_job_without_a_result),
        cmocka_unit_test(a_task_of_srun_runs_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
