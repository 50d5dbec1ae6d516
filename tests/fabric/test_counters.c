/* Files of counters, as the tools write them, held against a small dump. */
#include "support/program.h"

#include <string.h>

#define END(kind, lid, port, guid) kind " " #lid " " #port " 0x000000000000" #guid
#define CABLE(near, near_name, far, far_name)                                                      \
    near " 4x EDR - " far " ( '" near_name "' - '" far_name "' )\n" far " 4x EDR - " near          \
         " ( '" far_name "' - '" near_name "' )\n"
#define LEAF "MF0;r1-leaf-a:MQM9700/U1"
#define DUMP                                                                                       \
    CABLE(END("SW", 1, 1, 1000), LEAF, END("CA", 11, 1, 3001), "n1 HCA-1")                         \
    CABLE(END("SW", 1, 2, 1000), LEAF, END("CA", 12, 1, 3002), "n2 HCA-1")                         \
    CABLE(END("SW", 1, 3, 1000), LEAF, END("SW", 2, 3, 2000), "r2-leaf-a")                         \
    CABLE(END("SW", 2, 1, 2000), "r2-leaf-a", END("CA", 13, 1, 3003), "n3.site.org HCA-1")         \
    CABLE(END("SW", 2, 2, 2000), "r2-leaf-a", END("CA", 14, 1, 3004), "=n\"4\\ HCA-1")
#define PLAIN(lid, port) "# Port counters: Lid " #lid " port " #port " (CapMask: 0x1300)\n"
#define EXTENDED(lid, port) "# Port extended counters: Lid " #lid " port " #port "\n"
#define SYMBOLS(count) "SymbolErrorCounter:..............." #count "\n"
#define DOWNS(count) "LinkDownedCounter:..............." #count "\n"

static const char *dump(void)
{
    return scratch_file("fabric.ports", DUMP);
}

/* `before` may be NULL. The text is interned. */
static const char *arguments_for(const char *before, const char *after)
{
    g_autofree char *text =
        g_strdup_printf("check %s%s%s --counters %s", dump(), before ? " --counters " : "",
                        before ? scratch_file("before", before) : "", scratch_file("after", after));
    return g_intern_string(text);
}

/* Each finding's code, and its first port if it has one. */
static void assert_found(const char *before, const char *after, const char *expected)
{
    g_autoptr(json_t) result = run_json("%s", arguments_for(before, after));
    g_autoptr(GString) found = g_string_new(NULL);
    json_t *warnings = json_at(result, "warnings");
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *finding = json_array_get(warnings, i);
        const char *port = json_string_value(json_array_get(json_at(finding, "ports"), 0));
        g_string_append_printf(found, "%s%s%s", i ? " " : "", text_at(finding, "code"),
                               port ? strrchr(port, '[') : "");
    }
    assert_string_equal(found->str, expected);
}

static void every_format_gives_one_finding_for_both_ends(void **state)
{
    static const char *const files[] = {
        PLAIN(1, 3) SYMBOLS(300) PLAIN(2, 3) SYMBOLS(20) PLAIN(1, 255) SYMBOLS(300),
        "$ perfquery -x\r\n" EXTENDED(1, 3) SYMBOLS(300) PLAIN(1, 3) SYMBOLS(7) EXTENDED(2, 3)
            SYMBOLS(20),
        "Errors for 0x1000 \"a\"\n GUID 0x1000 port ALL: [SymbolErrorCounter == 300]\n"
        " GUID 0x1000 port 3: [SymbolErrorCounter == 300] [PortXmitData == 1440 (5.625KB)]\n"
        " GUID 0x2000 port 3: [SymbolErrorCounter == 20]\n",
        "Port=3 Lid=0x0001 GUID=0x0000000000001000 Device=1 Port Name=a/P3\n------\n"
        "symbol_error_counter=0x0000012c\nlink_down_counter=NA\n"
        "Port=3 Lid=0x0002 GUID=0x2000 Device=1 Port Name=b/P3\nsymbol_error_counter=0x14\n",
        "START_PM_INFO\nNodeGUID,PortNumber,SymbolErrorCounter,SymbolErrorCounterExt,"
        "PortRcvErrorsExt\n"
        "0x1000,3,1,0x12c,0xfffffffffffffffe\n0x2000,3,20,N/A,0\n0x2000,0,99,99,0\nEND_PM_INFO\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        assert_found(NULL, files[i], "link-errors[3]");
        g_autoptr(json_t) result = run_json("%s", arguments_for(NULL, files[i]));
        json_t *cable = json_at(result, "warnings.0.cables.0");
        assert_near(number_at(cable, "from_counters.SymbolErrorCounter"), 300, 0);
        assert_near(number_at(cable, "to_counters.SymbolErrorCounter"), 20, 0);
    }
}

static void growth_minds_resets_and_limits(void **state)
{
    const char *clean = "## Summary: 6 nodes checked, 0 bad nodes found\n";
    assert_found(NULL, clean, "");
    assert_found(clean, "GUID 0x3002 port 1: [PortRcvErrors == 50]\n", "link-errors[2]");
    assert_found(PLAIN(1, 3) SYMBOLS(500), PLAIN(1, 3) SYMBOLS(502), "");
    assert_found(PLAIN(1, 3) SYMBOLS(500), PLAIN(1, 3) SYMBOLS(600), "link-errors[3]");
    assert_found(PLAIN(1, 3) SYMBOLS(500), PLAIN(1, 3) SYMBOLS(2), "counters-reset");
    assert_found(PLAIN(1, 3) SYMBOLS(500) PLAIN(1, 1) SYMBOLS(0),
                 PLAIN(1, 3) SYMBOLS(40) PLAIN(1, 1) SYMBOLS(0), "link-errors[3]");
    assert_found(PLAIN(1, 3) SYMBOLS(65535), PLAIN(1, 3) SYMBOLS(65535), "counters-saturated[3]");
    assert_found(PLAIN(1, 3) SYMBOLS(65533), PLAIN(1, 3) SYMBOLS(65535), "link-errors[3]");
    assert_found(EXTENDED(1, 3) SYMBOLS(65535), EXTENDED(1, 3) SYMBOLS(65535), "");
    assert_found(PLAIN(1, 1) SYMBOLS(0), PLAIN(1, 1) SYMBOLS(0) PLAIN(1, 3) SYMBOLS(900), "");
}

static void a_reboot_is_no_flap(void **state)
{
    assert_found(PLAIN(1, 1) DOWNS(40), PLAIN(1, 1) DOWNS(41), "");
    assert_found(PLAIN(1, 1) DOWNS(40), PLAIN(1, 1) DOWNS(45), "link-flapping[1]");
    assert_found(NULL, PLAIN(1, 1) DOWNS(5), "");
    assert_found(NULL, PLAIN(11, 1) DOWNS(5) SYMBOLS(99), "link-flapping[1]");
    assert_found(NULL,
                 PLAIN(1, 1) DOWNS(30) PLAIN(1, 2) DOWNS(31) PLAIN(2, 1) DOWNS(30) PLAIN(2, 2)
                     DOWNS(90),
                 "link-flapping[2]");
}

/* At 100 Gb/s, 3,125 million words take a second, and so do 250 million ticks. */
static void data_counts_words_and_waiting_ticks(void **state)
{
    const char *file =
        EXTENDED(1, 1) "PortXmitData:..3125000000\nPortXmitWait:..750000000\n" EXTENDED(
            2, 3) "PortXmitData:..3125000000\nPortXmitWait:..500000000\n";
    g_autoptr(json_t) result = run_json("%s", arguments_for(NULL, file));
    assert_int_equal(json_array_size(json_at(result, "warnings")), 1);
    assert_contains(text_at(result, "warnings.0.message"), "r1-leaf-a[1], which waits 75%");
    assert_string_equal(text_at(result, "warnings.0.cause"), "slow-receiver");
    assert_string_equal(text_at(result, "warnings.0.effects.0.ports.0"), "r2-leaf-a[3]");
    assert_found(NULL, PLAIN(1, 1) "PortXmitData:..4294967295\nPortXmitWait:..9000000\n", "");
    assert_found(NULL,
                 "GUID 0x1000 port 2: [PortXmitWait == 3000000000]\n"
                 "GUID 0x2000 port 3: [PortXmitWait == 4000000000]\n",
                 "congested-port[2]");
}

static void errors_of_a_slow_link_go_beneath_it(void **state)
{
    g_autoptr(GString) text = g_string_new(DUMP);
    g_string_replace(text, "4x EDR", "4x QDR", 2);
    g_autoptr(json_t) result =
        run_json("check %s --counters %s", scratch_file("slow.ports", text->str),
                 scratch_file("errors", PLAIN(11, 1) SYMBOLS(50)));
    assert_int_equal(json_array_size(json_at(result, "warnings")), 1);
    assert_string_equal(text_at(result, "warnings.0.code"), "slow-link");
    assert_string_equal(text_at(result, "warnings.0.effects.0.code"), "link-errors");
}

static void files_that_do_not_fit_are_refused(void **state)
{
    static const char *const cases[][2] = {
        { PLAIN(77, 1) SYMBOLS(0), "another fabric" },
        { PLAIN(11, 1) SYMBOLS(0) PLAIN(11, 7) SYMBOLS(0), "LID 11 port 7 on line 3" },
        { "GUID 0x99 port 1: [PortRcvErrors == 1]\n", "another fabric" },
        { "GUID 0x1000 port 1: [PortRcvErrors == 1", "cut short" },
        { PLAIN(1, 255) SYMBOLS(9), "only sums" },
        { PLAIN(1, 1) SYMBOLS(-1), "after:2: SymbolErrorCounter must be a whole number" },
        { SYMBOLS(1), "no heading" },
        { "START_PM_INFO\nNodeGUID,PortNumber,PortRcvErrors\n0x1000,,50\nEND_PM_INFO\n",
          "no PortNumber" },
        { DUMP, "no port's counters" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_refused(arguments_for(NULL, cases[i][0]), cases[i][1]);
    assert_refused(arguments_for(PLAIN(1, 1) SYMBOLS(0), PLAIN(1, 2) SYMBOLS(0)), "in common");
    g_autofree char *of_spec =
        g_strconcat("check switch:4 --counters ", scratch_path("before"), NULL);
    assert_refused(of_spec, "this fabric has none");
    assert_found(NULL,
                 "GUID 0x99 port 1: [PortRcvErrors == 1]\nGUID 0x1000 port 1: [VL15Dropped == 1]\n",
                 "counters-unplaced");
}

/* SOURCES.md gives their values: one link-down, discards, and some waiting. */
static void real_files_of_a_sound_fabric_add_nothing(void **state)
{
    const char *folder = shared_path_or_skip("data/operations");
    const char *all = scratch_path("real"),
               *ports = scratch_file("edr.ports",
                                     "SW 1516 1 0x7cfe900300b07320 4x EDR - SW 1719 1 "
                                     "0x7cfe9003009ce5b0 ( 'ib-i1l2s01' - 'ib-i1l1s01' )\n");
    /* The dump was trimmed: it lacks that line, and has a switch without cables. */
    g_auto(Finished) finished = run_shell("grep -v ib-i7 '%s'/edr.ports >>%s; cat '%s'/*.perfquery "
                                          ">%s; \"$0\" check %s --counters %s --json",
                                          folder, ports, folder, all, ports, all);
    g_autoptr(json_t) result = json_loads(finished.out, 0, NULL);
    assert_near(number_at(result, "counters.ports_read"), 3, 0);
    assert_null(strstr(finished.out, "\"link-"));
    assert_null(strstr(finished.out, "\"counters-"));
    assert_null(strstr(finished.out, "\"congested-port"));
}

static void cron_gets_a_status_rows_and_series(void **state)
{
    const char *rows = scratch_path("findings.csv"), *series = scratch_path("weft.prom");
    g_auto(Finished) bad = run_program("%s --strict --findings %s -o %s",
                                       arguments_for(NULL, PLAIN(14, 1) SYMBOLS(50)), rows, series);
    g_autofree char *csv = file_contents(rows, NULL), *text = file_contents(series, NULL);
    assert_int_equal(bad.status, 1);
    assert_contains(csv, "\n1,,link-errors,warning,1,r2-leaf-a,2,\"'=n\"\"4\\ HCA-1\",1,");
    assert_contains(text, "\nweft_findings{code=\"link-errors\"} 1\n");
    assert_contains(text,
                    "\nweft_finding_info{code=\"link-errors\",from=\"r2-leaf-a\",from_port=\"2\","
                    "to=\"=n\\\"4\\\\ HCA-1\",to_port=\"1\"} 1\n");

    g_auto(Finished) good =
        run_program("check %s --strict --findings %s -o %s", dump(), rows, series);
    g_autofree char *heading = file_contents(rows, NULL), *zeros = file_contents(series, NULL);
    assert_int_equal(good.status, 0);
    assert_true(g_str_has_prefix(csv, heading) && g_str_has_suffix(heading, ",action\n"));
    assert_contains(zeros, "\nweft_findings{code=\"link-errors\"} 0\n");
    assert_null(strstr(zeros, "weft_finding_info{"));
    assert_refused("run switch:4 -o run.prom", "only 'weft check'");
    assert_refused("check switch:4 --findings findings.txt", ".csv or .prom");
}

static void notes_pass_a_strict_check(void **state)
{
    const char *arguments = arguments_for(PLAIN(1, 1) "PortXmitDiscards:....5\n",
                                          PLAIN(1, 1) "PortXmitDiscards:....60005\n");
    g_auto(Finished) noted = run_program("%s --strict", arguments);
    assert_int_equal(noted.status, 0);
    assert_contains(noted.out, "new PortXmitDiscards 60000");
    assert_found(NULL, PLAIN(1, 1) "PortXmitDiscards:....99\n", "");
    g_auto(Finished) blind = run_program(
        "%s --strict", arguments_for(PLAIN(1, 1) SYMBOLS(65535), PLAIN(1, 1) SYMBOLS(65535)));
    assert_int_equal(blind.status, 1);
}

static void two_healthy_planes_pass_a_strict_check(void **state)
{
    static const char planes[] =
        CABLE(END("SW", 1, 1, 1000), "a", END("CA", 11, 1, 3001), "n1 HCA-1")
            CABLE(END("SW", 1, 2, 1000), "a", END("CA", 12, 1, 3002), "n2 HCA-1")
                CABLE(END("SW", 2, 1, 2000), "b", END("CA", 13, 1, 3003), "n1 HCA-2")
                    CABLE(END("SW", 2, 2, 2000), "b", END("CA", 14, 1, 3004), "n2 HCA-2");
    g_auto(Finished) run = run_program("check %s --strict", scratch_file("planes.ports", planes));
    assert_int_equal(run.status, 0);
    assert_contains(run.err, "2 planes");
}

/* Every code in the first column of a page's tables, from one heading to another. */
static void assert_codes_have_series(const char *series, const char *page, const char *from,
                                     const char *to)
{
    g_auto(Finished) codes = run_shell(
        "sed -n '/^%s/,/^%s/p' '" WEFT_SOURCE_DIR "/docs/%s' | "
        "sed -n '/^| code | meaning/,/^$/p' | cut -d'|' -f2 | grep -o '`[a-z-]*`' | tr -d '`'",
        from, to, page);
    g_auto(GStrv) names = g_strsplit(g_strstrip(codes.out), "\n", -1);
    assert_true(g_strv_length(names) > 0);
    for (char **name = names; *name; name++) {
        g_autofree char *line = g_strdup_printf("\nweft_findings{code=\"%s\"} 0\n", *name);
        if (!strstr(series, line))
            fail_msg("add %s to the codes of src/report/prometheus.c", *name);
    }
}

static void every_documented_code_has_a_series(void **state)
{
    g_auto(Finished) finished = run_program("check switch:4 -o %s", scratch_path("clean.prom"));
    assert_int_equal(finished.status, 0);
    g_autofree char *series = file_contents(scratch_path("clean.prom"), NULL);
    assert_codes_have_series(series, "check.md", "# ", "## Diff");
    assert_codes_have_series(series, "counters.md", "# ", "## Every night");
    assert_codes_have_series(series, "fabrics.md", "## Warnings", "## ");
}

static void a_device_answers_to_its_short_name(void **state)
{
    static const char *const same[][2] = {
        { "R1-LEAF-A[1]", "0x1000[1]" },
        { "mf0;R1-leaf-a:MQM9700/U1[1]", "0000:0000:0000:1000[1]" },
        { "N1", "0x3001" },
        { "n1 hca-1[1]", "H-0000000000003001" },
    };
    for (size_t i = 0; i < 2 * G_N_ELEMENTS(same); i++) {
        g_autoptr(json_t) result =
            run_json("topo %s 'faults.links=%s'", dump(), same[i / 2][i % 2]);
        g_autofree char *ports = json_dumps(json_at(result, "failures.0.ports"), 0);
        assert_contains(ports, "n1 HCA-1[1]");
    }
    json_decref(run_json("route %s --path N1 n3", dump()));
    json_decref(run_json("run %s 'traffic.hosts=N[1-3]' 'run.queues=r1-leaf-a[3]' run.duration=1us",
                         dump()));
    g_autofree char *ambiguous = g_strdup_printf("topo %s faults.switches=leaf-a", dump());
    assert_refused(ambiguous, "could be 'MF0;r1-leaf-a:MQM9700/U1', 'r2-leaf-a'");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_format_gives_one_finding_for_both_ends),
        cmocka_unit_test(growth_minds_resets_and_limits),
        cmocka_unit_test(a_reboot_is_no_flap),
        cmocka_unit_test(data_counts_words_and_waiting_ticks),
        cmocka_unit_test(errors_of_a_slow_link_go_beneath_it),
        cmocka_unit_test(files_that_do_not_fit_are_refused),
        cmocka_unit_test(real_files_of_a_sound_fabric_add_nothing),
        cmocka_unit_test(cron_gets_a_status_rows_and_series),
        cmocka_unit_test(notes_pass_a_strict_check),
        cmocka_unit_test(two_healthy_planes_pass_a_strict_check),
        cmocka_unit_test(every_documented_code_has_a_series),
        cmocka_unit_test(a_device_answers_to_its_short_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
