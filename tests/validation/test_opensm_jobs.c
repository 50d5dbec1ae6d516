/* Jobs on a real cluster, under weft's tables and under those that OpenSM makes for it. */
#include "support/program.h"

#define SCRIPTS "'" WEFT_SOURCE_DIR "/tests/scripts'"

enum {
    CANNOT_RUN_HERE = 77,
};

/* The core switches are the roots. ibsim changes the ports' GUIDs but keeps the LIDs, so the tables
 * are dumped without GUIDs. */
static const char *tables_of_opensm(const char *dump)
{
    const char *roots = scratch_path("roots"), *folder = scratch_path("opensm");
    const char *tables = scratch_path("tables");
    Finished opensm =
        run_shell("sed -n 's/^Switch.*\"S-\\([0-9a-f]*\\)\".*CCORE.*/0x\\1/p' %s >%s && "
                  "IBSIM_FLAGS='-N 8192 -S 1024 -P 65536' OPENSM_FLAGS='-a %s' LIMIT_S=200 " SCRIPTS
                  "/discover-under-ibsim %s updn %s dump_fts -n >%s && "
                  "grep 'updn tables configured on all switches' %s/osm.log",
                  dump, roots, roots, dump, folder, tables, folder);
    int status = opensm.status;
    if (status != 0)
        print_message("%s", opensm.err);
    finished_clear(&opensm);
    if (status == CANNOT_RUN_HERE)
        skip();
    assert_int_equal(status, 0);
    return tables;
}

static double all_to_all_gbps(const char *dump, const char *nodes, const char *key,
                              const char *value)
{
    g_autoptr(json_t) result =
        run_json("run %s node.rate=300GB/s traffic.pattern=alltoall traffic.size=16KiB "
                 "'traffic.hosts=luna-[%s]' %s=%s --threads 1",
                 dump, nodes, key, value);
    return number_at(result, "collective.bus_bandwidth_gbps");
}

static void jobs_on_selene_do_as_well_as_under_opensm(void **state)
{
    if (cases_a_step(2) > 1)
        skip(); /* OpenSM alone takes half a minute */
    const char *dump = shared_path_or_skip("data/fabrics/real/selene-compute.ibnetdiscover");
    const char *tables = tables_of_opensm(dump);
    const char *jobs[] = { "0001-0032", "0142-0173", "0215-0246" };
    const char *engines[] = { "updn", "minhop", "ftree" };
    for (size_t i = 0; i < G_N_ELEMENTS(jobs); i++) {
        double theirs = all_to_all_gbps(dump, jobs[i], "routing.tables", tables);
        for (size_t j = 0; j < G_N_ELEMENTS(engines); j++) {
            double own = all_to_all_gbps(dump, jobs[i], "routing.algorithm", engines[j]);
            print_message("%s on luna-[%s]: %.0f Gb/s, and %.0f under OpenSM\n", engines[j],
                          jobs[i], own, theirs);
            assert_true(theirs > 100 && own >= 0.95 * theirs);
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(jobs_on_selene_do_as_well_as_under_opensm),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
