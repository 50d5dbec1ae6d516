/* Tables that OpenSM and real clusters made, and tables of our own given back. */
#include "support/program.h"
#include "support/reference.h"

#define FABRICS "data/fabrics/"

/* The strings of this file are interned, so that a skip leaks nothing. */
G_GNUC_PRINTF(1, 2) static const char *text_of(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    g_autofree char *text = g_strdup_vprintf(format, values);
    va_end(values);
    return g_intern_string(text);
}

static const char *case_file(const char *name, const char *file)
{
    const char *path = text_of("%s/%s/%s", shared_path_or_skip(FABRICS "opensm"), name, file);
    return g_file_test(path, G_FILE_TEST_EXISTS) ? path : text_of("%s.gz", path);
}

static const char *with_tables(const char *name)
{
    return text_of("%s routing.tables=%s", case_file(name, "ibnetdiscover.txt"),
                   case_file(name, "opensm-lfts.dump"));
}

static const char *with_levels(const char *name)
{
    return text_of("%s routing.service_levels=%s routing.sl2vl=%s", with_tables(name),
                   case_file(name, "path-sl.txt"), case_file(name, "opensm-sl2vl.dump"));
}

/* With or without a fault. */
static json_t *answer(const char *command, const char *arguments)
{
    g_auto(Finished) finished = run_program("%s %s --json", command, arguments);
    if (finished.status > 1)
        fail_msg("%s", finished.err);
    return json_loads(finished.out, 0, NULL);
}

static const char *finding(json_t *document, const char *list, const char *code)
{
    for (size_t i = 0; i < json_array_size(json_at(document, list)); i++) {
        json_t *item = json_array_get(json_at(document, list), i);
        if (g_str_equal(text_at(item, "code"), code))
            return text_at(item, "message");
    }
    return "";
}

static void assert_row(json_t *check, GHashTable *row, const char *loop_heading)
{
    assert_int_equal(json_is_false(json_at(check, "deadlock_free")),
                     g_str_equal(cell_text(row, loop_heading), "yes"));
    assert_near(number_at(check, "unreachable_pairs"), cell_number(row, "unreachable_pairs"), 0);
    assert_near(number_at(check, "longest_path_links"), cell_number(row, "max_hops"), 0);
    assert_near(number_at(check, "max_paths_per_link"), cell_number(row, "max_paths_per_link"), 0);
}

static void opensms_tables_give_the_known_answers(void **state)
{
    g_autoptr(GPtrArray) rows = reference_rows_or_skip(FABRICS "opensm/expected.csv");
    assert_int_equal(rows->len, 15);
    for (guint i = 0; i < rows->len; i++) {
        const char *name = cell_text(rows->pdata[i], "case");
        g_autoptr(json_t) check = answer("check", with_tables(name));
        assert_row(check, rows->pdata[i], "credit_loop");
        assert_string_equal(finding(check, "warnings", "damaged-table"), "");
        if (cell_number(rows->pdata[i], "sls_used") == 1)
            continue;
        assert_contains(finding(check, "faults", "can-deadlock"), "routing.service_levels");
        g_autoptr(json_t) levelled = answer("check", with_levels(name));
        assert_row(levelled, rows->pdata[i], "credit_loop_with_sls");
    }
}

static void real_tables_give_the_known_answers(void **state)
{
    const char *folder = shared_path_or_skip(FABRICS "real");
    g_autoptr(GPtrArray) rows = reference_rows_or_skip(FABRICS "real/expected-routes.csv");
    assert_int_equal(rows->len, 2);
    for (guint i = 0; i < rows->len; i++) {
        GHashTable *row = rows->pdata[i];
        g_autoptr(json_t) check =
            answer("check", text_of("%s/%s routing.tables=%s/%s traffic.hosts=all", folder,
                                    cell_text(row, "fabric"), folder, cell_text(row, "tables")));
        assert_row(check, row, "credit_loop");
        const char *damage = finding(check, "warnings", "damaged-table");
        if (!g_str_has_prefix(cell_text(row, "note"), "damaged")) {
            assert_string_equal(damage, "");
            continue;
        }
        assert_contains(damage, "ibroute:600: the table of TS-i12k00066a00e30076ab (LID 60)");
        assert_contains(damage, "(0x003f) is repeated");
        assert_contains(damage, "missing: 42");
        assert_contains(damage, "no closing line");
    }
}

static void every_syntax_gives_the_same_routes(void **state)
{
    static const char *const files[][2] = { { "ibnetdiscover.txt", "dump_lfts.txt" },
                                            { "ibnetdiscover-p.txt", "ibroute.txt" },
                                            { "iblinkinfo.txt", "ibroute-n.txt" } };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        g_autoptr(json_t) check =
            answer("check", text_of("%s routing.tables=%s", case_file("ring5-minhop", files[i][0]),
                                    case_file("ring5-minhop", files[i][1])));
        assert_int_equal(json_array_size(json_at(check, "cycle")), 5);
        assert_near(number_at(check, "max_paths_per_link"), 12, 0);
        assert_near(number_at(check, "unreachable_pairs"), 0, 0);
    }
    g_autoptr(json_t) run = run_json("run %s run.duration=20us", with_tables("syntax-lmc1"));
    assert_true(number_at(run, "packets.delivered") > 0);
    assert_near(number_at(run, "packets.dropped"), 0, 0);
    assert_near(number_at(run, "infiniband.management.top_lid"), 17, 0);
}

static void the_ring_deadlocks_on_the_named_cycle_unless_it_has_levels(void **state)
{
    const char *ring = with_tables("ring5-minhop");
    /* Either way round the ring is a cycle, so the traffic takes the one that check names. */
    g_autoptr(json_t) check = answer("check", ring);
    bool is_named = false;
    for (int shift = 4; shift <= 6; shift += 2) {
        const char *traffic = text_of(
            "traffic.pattern=shift traffic.shift=%d traffic.load=1 run.duration=500us", shift);
        g_autoptr(json_t) run = answer("run", text_of("%s model=generic %s", ring, traffic));
        g_autofree char *seen = json_dumps(json_at(run, "deadlock.cycle"), 0);
        size_t shared = 0;
        for (size_t i = 0; i < 5; i++)
            shared += strstr(seen, text_of("\"from\": \"%s\"",
                                           text_at(check, text_of("cycle.%zu.from", i)))) != NULL;
        is_named |= shared == 5;
        g_autoptr(json_t) safe =
            run_json("run %s model=%s %s", with_levels(shift == 4 ? "ring5-lash" : "ring5-dfsssp"),
                     shift == 4 ? "generic" : "infiniband", traffic);
        assert_true(json_is_null(json_at(safe, "deadlock")));
        assert_true(number_at(safe, "accepted_load") > 0.1);
    }
    assert_true(is_named);
}

static void tables_of_another_fabric_are_refused(void **state)
{
    static const char *const cases[][4] = {
        { "ring5-minhop", "ibnetdiscover.txt", "ft36-ftree", "of another fabric" },
        { "ft36-ftree", "ibnetdiscover.txt", "ring5-minhop", "only 5 of the 12 switches" },
        { "torus4x4-dor", "ibnetdiscover.txt", "ft36-ftree", "of another fabric" },
        { "ring5-minhop", "fabric.net", "ring5-minhop", "no GUIDs or LIDs" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(text_of("check %s routing.tables=%s", case_file(cases[i][0], cases[i][1]),
                               case_file(cases[i][2], "opensm-lfts.dump")),
                       cases[i][3]);
}

/* With its host, and the heading of its table. */
static void add_ring_switch(GString *fabric, GString *tables, int i, int lmc)
{
    g_string_append_printf(
        fabric,
        "switchguid=0x%d0\nSwitch 4 \"s%d\" # \"s%d\" base port 0 lid 1%d lmc 0\n"
        "[1] \"h%d\"[1]\n[2] \"s%d\"[3]\n[3] \"s%d\"[2]\n\n"
        "Ca 1 \"h%d\" # \"h%d\"\n[1] \"s%d\"[1] # lid %d lmc %d\n\n",
        i, i, i, i, i, i % 4 + 1, (i + 2) % 4 + 1, i, i, i, i << lmc, lmc);
    g_string_append_printf(tables, "Unicast lids [0-9] of switch Lid 1%d guid 0x%d0 (s):\n", i, i);
}

static const char *with_ring_files(const GString *fabric, const GString *tables)
{
    return text_of("%s routing.tables=%s", scratch_file("ring.net", fabric->str),
                   scratch_file("ring.dump", tables->str));
}

/* Four switches, each with a host on port 1. All routes go clockwise, by port 2, but the second
 * switch sends the third host's LID to `port`. Port 3 leads back and port 4 is uncabled. */
static const char *clockwise_ring(int port)
{
    g_autoptr(GString) fabric = g_string_new(NULL);
    g_autoptr(GString) tables = g_string_new(NULL);
    for (int i = 1; i <= 4; i++) {
        add_ring_switch(fabric, tables, i, 0);
        for (int lid = 1; lid <= 4; lid++)
            g_string_append_printf(tables, "0x%04x %03d\n", lid,
                                   i == 2 && lid == 3 ? port : 1 + (lid != i));
        g_string_append(tables, "4 lids dumped\n");
    }
    return with_ring_files(fabric, tables);
}

static void a_bad_entry_loses_the_pairs_that_meet_it(void **state)
{
    for (int port = 1; port <= 4; port += port == 1 ? 2 : 1) {
        const char *ring = clockwise_ring(port);
        g_autoptr(json_t) check = answer("check", ring);
        assert_near(number_at(check, "unreachable_pairs"), 3, 0);
        g_autofree char *faults = json_dumps(json_at(check, "lost_routes"), 0);
        assert_contains(faults, port == 3 ? "LID 3" : text_of("s2 sends LID 3 to port %d", port));
        g_autoptr(json_t) path = answer("route", text_of("%s --path h1 h3", ring));
        assert_contains(finding(path, "faults", "unreachable"), port == 3 ? "loops" : "ends");
        for (int is_generic = 0; is_generic < 2; is_generic++) {
            g_autoptr(json_t) run = run_json("run %s model=%s traffic.load=0.05 run.duration=2ms",
                                             ring, is_generic ? "generic" : "infiniband");
            assert_near(number_at(run, "packets.dropped_by_cause.no_route") /
                            number_at(run, "packets.created"),
                        0.25, 0.05);
        }
    }
}

/* On a ring of four, routes to first LIDs never cross from s4 to s1 or back. Those to second LIDs
 * take the same ways, or all go clockwise. */
static void a_cycle_through_second_lids_is_found(void **state)
{
    for (int goes_round = 0; goes_round < 2; goes_round++) {
        g_autoptr(GString) fabric = g_string_new(NULL);
        g_autoptr(GString) tables = g_string_new(NULL);
        for (int i = 1; i <= 4; i++) {
            add_ring_switch(fabric, tables, i, 1);
            for (int lid = 2; lid <= 9; lid++) {
                bool is_clockwise = lid / 2 > i || (goes_round && lid % 2);
                g_string_append_printf(tables, "0x%04x %03d\n", lid,
                                       lid / 2 == i ? 1 : 3 - is_clockwise);
            }
            g_string_append(tables, "9 lids dumped\n");
        }
        g_autoptr(json_t) check = answer("check", with_ring_files(fabric, tables));
        assert_int_equal(json_array_size(json_at(check, "cycle")), 4 * goes_round);
        assert_near(number_at(check, "unreachable_pairs"), 0, 0);
    }
}

static void our_tables_read_back_and_outlive_faults(void **state)
{
    const char *tree = "fattree:k=4,n=2", *file = scratch_path("tree.dump");
    g_auto(Finished) written = run_program("route %s -o %s", tree, file);
    assert_int_equal(written.status, 0);
    const char *given = text_of("%s routing.tables=%s", tree, file);
    g_autoptr(json_t) own = run_json("route %s --path 1 14", tree);
    g_autoptr(json_t) read = run_json("route %s --path 1 14", given);
    assert_int_equal(json_array_size(json_at(own, "path")), 4);
    assert_true(json_equal(json_at(own, "path"), json_at(read, "path")));
    assert_string_equal(text_at(read, "routing.tables"), file);

    /* The cable carries 4 x 3 paths each way. */
    g_autoptr(json_t) kept = answer("check", text_of("%s 'faults.links=leaf0[5]'", given));
    assert_near(number_at(kept, "unreachable_pairs"), 24, 0);
    assert_near(number_at(kept, "leaf_sharing.max"), 1, 0);
    g_autoptr(json_t) rerouted =
        run_json("check %s 'faults.links=leaf0[5]' routing.algorithm=updn", given);
    assert_contains(finding(rerouted, "warnings", "tables-replaced"), "updn");
    assert_refused("route torus:4x4 routing.algorithm=dor", "changes lanes");
}

/* The file is read in pieces, and this one has several. */
static void long_tables_keep_their_lines_and_numbers(void **state)
{
    const char *tree = "fattree:k=12,n=2", *file = scratch_path("long.dump");
    const char *saved = scratch_path("saved.dump");
    g_auto(Finished) written =
        run_shell("\"$0\" route %s -o %s && sed 's/$/\r/' %s > %s && wc -l < %s", tree, file, file,
                  saved, saved);
    g_autoptr(json_t) check = run_json("check %s routing.tables=%s", tree, saved);
    assert_near(number_at(check, "max_paths_per_link"), 132, 0);
    assert_int_equal(json_array_size(json_at(check, "warnings")), 0);
    g_auto(Finished) stray = run_shell("printf '0x0001 001' >> %s", saved);
    assert_int_equal(stray.status, 0);
    assert_refused(text_of("check %s routing.tables=%s", tree, saved),
                   text_of("saved.dump:%d: this entry is in no table",
                           (int)g_ascii_strtoll(written.out, NULL, 10) + 1));
    g_auto(Finished) garbled = run_shell("sed '1s/Unicast/Unic st/' %s > %s", file, saved);
    assert_int_equal(garbled.status, 0);
    assert_refused(text_of("check %s routing.tables=%s", tree, saved), "saved.dump:2: this entry");
}

static void our_service_levels_read_back(void **state)
{
    const char *tables = scratch_path("torus.dump"), *levels = scratch_path("torus.sl");
    g_auto(Finished) written = run_program(
        "route torus:5x5 routing.algorithm=dfsssp -o %s --service-levels %s", tables, levels);
    assert_contains(written.err, "safe only on");
    g_autoptr(json_t) without = answer("check", text_of("torus:5x5 routing.tables=%s", tables));
    g_autoptr(json_t) with =
        run_json("check torus:5x5 routing.tables=%s routing.service_levels=%s", tables, levels);
    assert_true(json_is_false(json_at(without, "deadlock_free")));
    assert_true(json_is_true(json_at(with, "deadlock_free")));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(opensms_tables_give_the_known_answers),
        cmocka_unit_test(real_tables_give_the_known_answers),
        cmocka_unit_test(every_syntax_gives_the_same_routes),
        cmocka_unit_test(the_ring_deadlocks_on_the_named_cycle_unless_it_has_levels),
        cmocka_unit_test(tables_of_another_fabric_are_refused),
        cmocka_unit_test(a_bad_entry_loses_the_pairs_that_meet_it),
        cmocka_unit_test(a_cycle_through_second_lids_is_found),
        cmocka_unit_test(our_tables_read_back_and_outlive_faults),
        cmocka_unit_test(long_tables_keep_their_lines_and_numbers),
        cmocka_unit_test(our_service_levels_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
