/* The output of squeue and sacct, in the forms that their manuals describe. */
#include "scenario/job_list.h"
#include "scenario/registry.h"
#include "support/generate.h"
#include "support/refusal.h"

static char *summarise(const char *text, GError **error)
{
    g_autoptr(WeftFabric) fabric = generate("switch:8");
    g_autoptr(WeftAnatomy) anatomy = weft_anatomy_new(fabric);
    g_autoptr(json_t) warnings = json_array();
    g_autoptr(GArray) jobs =
        weft_read_job_list(scratch_file("jobs", text), anatomy, warnings, error);
    if (!jobs)
        return NULL;
    GString *summary = g_string_new(json_array_size(warnings) ? "warned " : "");
    for (guint i = 0; i < jobs->len; i++) {
        const WeftListedJob *job = &g_array_index(jobs, WeftListedJob, i);
        g_autofree char *nodes = weft_node_list(anatomy, job->nodes);
        g_string_append_printf(summary, "%s=%s ", job->id, nodes);
    }
    return g_string_free(summary, false);
}

static void every_form_gives_the_same_jobs(void **state G_GNUC_UNUSED)
{
    static const char *const forms[] = {
        "  JOBID PARTITION   NAME USER ST TIME NODES NODELIST(REASON)\n"
        "      9       gpu   wait  kim PD 0:00     2 (ReqNodeNotAvail, UnavailableNodes:host7)\n"
        "      7       gpu my job  ana  R 1:02     3 host[0-1,4]\n"
        "    8_1       gpu     (x  lee CG 0:09     2 host2,host3\n",
        "\xef\xbb\xbfThu Mar 05 10:00:00 2026\r\nJOBID NODELIST STATE\r\n9  PENDING\r\n\r\n7 "
        "HOST[0-1,4] RUNNING\r\n8_1 host[2-3] COMPLETI\r\n",
        "JobID     JobName      State        NodeList \n"
        "------ ---------- ---------- --------------- \n"
        "6             old CANCELLED+       host[0-7] \n"
        "7                    RUNNING     host[0-1,4] \n"
        "7.0          step    RUNNING           host0 \n"
        "8_1           a b    RUNNING       host[2-3] \n"
        "9            wait    PENDING   None assigned \n",
        "JobID|JobName|State|NodeList|\n6|old|COMPLETED|host5|\n7|a|b|RUNNING|host[0-1,4]|\n8_1||"
        "RUNNING|host[2-3]|\n",
        "JOBID,ST,NODELIST\n7,R,host[0-1,4]\n8_1,R,host2,host3\n9,PD,\n",
        "9 \n7 host[0-1,4]\n8_1 host2,host3\n",
        "9|PENDING|\n7|RUNNING|host[0-1,4]\n7.batch|RUNNING|host0\n6|CANCELLED by 100|None "
        "assigned\n8_1|RUNNING|host[2-3]\n",
        "7|host[0-1,4]|RUNNING|\n8_1|host[2-3]|RUNNING|\n",
        "  7 gpu my job ana R 1:02 3 host[0-1,4]\n  8_1 gpu x lee CG 1-00:00:09 2 host[2-3]\n",
        "jobid\tnodelist\n9\t\n7\thost[0-1,4]\n8_1\thost[2-3]\n",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(forms); i++) {
        g_autoptr(GError) error = NULL;
        g_autofree char *summary = summarise(forms[i], &error);
        assert_string_equal(summary ? summary : error->message, "7=host[0-1],host4 8_1=host[2-3] ");
    }
    g_autofree char *partly = summarise("JOBID NODELIST\n1 cpu[1-4]\n2 host1,cpu9\n", NULL);
    assert_string_equal(partly, "warned 2=host1 ");
}

static void doubtful_lists_are_refused(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        { "JobID JobName Partition Account AllocCPUS State ExitCode\n", "no NodeList column" },
        { "7 host2 R host[0-1]\n", "no header" },
        { "JobID NodeList\n----- --------\n7     host[0-+\n", "cut short" },
        { "JOBID NODES NODELIST\n7 3 host1,host2\n", "cut short" },
        { "JOBID NODELIST\n7 host[0-\n", "jobs:2: " },
        { "JOBID|STATE|NODELIST\n7|COMPLETED|host1\n", "has ended" },
        { "JOBID NODELIST\n7 gpu[1-2]\n", "no node of this fabric" },
        { "JOBID NODELIST USER\n7 ana\n", "2 columns" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_call_refused(summarise(cases[i][0], &error), cases[i][1]);
}

static void a_run_takes_only_so_many_jobs(void **state G_GNUC_UNUSED)
{
    g_autoptr(WeftFabric) fabric = generate("switch:8");
    g_autoptr(WeftSettings) settings = weft_registry_settings(NULL);
    g_autoptr(GString) text = g_string_new("JOBID NODELIST\n");
    for (int id = 0; id < 17; id++)
        g_string_append_printf(text, "%d host[0-1]\n", id);
    assert_call_refused(
        weft_add_listed_classes(settings, fabric, scratch_file("jobs", text->str), NULL, &error),
        "17 jobs");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_form_gives_the_same_jobs),
        cmocka_unit_test(doubtful_lists_are_refused),
        cmocka_unit_test(a_run_takes_only_so_many_jobs),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
