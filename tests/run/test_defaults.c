/* Any topology, model, routing, workload and faults, with all else left at its default. */
#include "support/program.h"

typedef struct {
    GString *line;
    bool ends;
} Question;

static void ask(Question *question, const char *words)
{
    g_string_append_printf(question->line, " %s", words);
}

static void draw_machine(Question *question, GRand *random)
{
    const char *dump = WEFT_SOURCE_DIR "/examples/fabrics/cluster.ibnetdiscover";
    uint32_t model = draw_between(random, 0, 7);
    bool is_torus = model == 0;
    ask(question, is_torus ? PICK(random, "torus:4x2x2", "torus:3x3", "mesh:3x2x2")
                  : model == 1
                      ? PICK(random, "torus:2x2", "mesh:3x2", "fattree:k=2,n=2")
                      : PICK(random, "torus:4x4", "mesh:3x3", "hyperx:3x3,hosts=2",
                             "fattree:k=2,n=3", "fattree:ports=6,hosts=14", "dragonfly:p=1,a=3,h=2",
                             "dragonfly+:p=2,leaves=2,spines=2,h=2", dump));
    ask(question, is_torus     ? "model=bluegene"
                  : model == 1 ? "model=loongson"
                  : model < 5  ? "model=infiniband"
                               : "model=generic");
    ask(question, is_torus     ? PICK(random, "", "routing.algorithm=dor")
                  : model == 1 ? PICK(random, "", "routing.algorithm=adaptive")
                               : PICK(random, "", "", "", "routing.algorithm=adaptive",
                                      "routing.algorithm=valiant", "routing.algorithm=ugal",
                                      "routing.algorithm=updn", "routing.algorithm=shortest"));
}

static void draw_workload(Question *question, GRand *random)
{
    question->ends = g_rand_boolean(random);
    if (!question->ends) {
        ask(question, PICK(random, "", "traffic.pattern=permutation", "traffic.pattern=shift",
                           "traffic.pattern=hotspot", "traffic.pattern=incast"));
        if (!strstr(question->line->str, "loongson"))
            ask(question,
                PICK(random, "", "traffic.load=0.6", "traffic.load=1 traffic.size=16KiB"));
        /* Only to keep the test short. */
        ask(question, "run.budget=4000");
        return;
    }
    ask(question,
        PICK(random, "traffic.pattern=alltoall", "traffic.pattern=allreduce",
             "traffic.pattern=barrier", "traffic.pattern=ping-pong",
             "traffic.pattern=halo motif.size=2KiB",
             "traffic.pattern=incast traffic.messages=2 traffic.size=8KiB", "traffic.messages=20",
             "classes.a.traffic.pattern=barrier", "traffic.pattern=stream traffic.messages=5"));
}

static void draw_faults(Question *question, GRand *random)
{
    ask(question, PICK(random, "", "", "faults.links=1", "faults.links=1@1us", "faults.links=2@3us",
                       "faults.degraded=1:25%", "faults.links=1 run.seeds=2"));
    g_string_append_printf(question->line, " run.seed=%u", draw_between(random, 1, 99));
}

#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_msg("weft run%s: not so that %s", question->line->str, #condition);               \
    } while (0)

static bool is_known(json_t *result, const char *path)
{
    return json_is_number(json_at(result, path));
}

static void require_bounds(const Question *question, json_t *result)
{
    REQUIRE(number_at(result, "link_utilization.max") <= 1);
    REQUIRE(number_at(result, "link_utilization.mean") <=
            number_at(result, "link_utilization.max"));
    if (!is_known(result, "accepted_load"))
        return;
    double accepted = number_at(result, "accepted_load");
    /* A load is a share of one link, and a node of Blue Gene/L has six. */
    REQUIRE(accepted <= (strstr(question->line->str, "bluegene") ? 6 : 1) + 1e-9);
    /* All of an incast crosses the receiver's link, give or take a packet at the window's edge. */
    if (strstr(question->line->str, "incast") && !strstr(question->line->str, "bluegene"))
        REQUIRE(number_at(result, "throughput_gbps") <= 100 * 1.01);
    /* Every sender of a workload that finished has had its whole share. */
    if (is_known(result, "completion_ns") && json_is_object(json_at(result, "bound")) &&
        strstr(question->line->str, "traffic.pattern=") && !strchr(question->line->str, '@'))
        REQUIRE(accepted <= number_at(result, "bound.load") * (1 + 1e-9));
}

static void require_accounts(const Question *question, json_t *result, int status)
{
    REQUIRE(number_at(result, "packets.created") + number_at(result, "packets.copied") ==
            number_at(result, "packets.delivered") + number_at(result, "packets.dropped") +
                number_at(result, "packets.combined") + number_at(result, "packets.in_flight"));
    REQUIRE(json_is_null(json_at(result, "deadlock")));
    if (!question->ends) {
        REQUIRE(status == 0);
        return;
    }
    double lost = number_at(result, "messages.lost");
    REQUIRE(number_at(result, "messages.delivered") + lost == number_at(result, "messages.sent"));
    REQUIRE(is_known(result, "completion_ns") == (status == 0));
    REQUIRE(status == 1 || lost == 0);
    /* Only a fault during the run can keep a workload from its end. */
    REQUIRE(status == 0 || strchr(question->line->str, '@'));
}

static void require_true_headline(const Question *question, json_t *result, const char *text)
{
    bool has_lost = question->ends && number_at(result, "messages.lost") > 0;
    REQUIRE(g_str_has_prefix(text, "Finished") == is_known(result, "completion_ns"));
    REQUIRE(!has_lost || g_regex_match_simple("^Never finished: .* lost", text, 0, 0));
    REQUIRE(!g_str_has_prefix(text, "Saturated") || json_is_true(json_at(result, "saturated")));
    REQUIRE(!g_str_has_prefix(text, "At a load") || !json_is_true(json_at(result, "saturated")));
}

static json_t *figures_of(const Question *question, const Finished *finished)
{
    if (finished->status > 1)
        fail_msg("weft run%s: %s", question->line->str, finished->err);
    json_t *result = json_loads(finished->out, 0, NULL);
    json_object_del(result, "engine");
    return result;
}

static void require_same(const Question *question, json_t *result, json_t *again)
{
    const char *key;
    json_t *value;
    json_object_foreach (result, key, value) {
        /* It says why auto chose the algorithm, which the stored result names. */
        if (g_str_equal(key, "routing"))
            json_object_set(json_object_get(again, key), "reason", json_at(value, "reason"));
        if (!json_equal(value, json_object_get(again, key)))
            fail_msg("weft run%s: the rerun differs in %s", question->line->str, key);
    }
}

static void any_ordinary_question_gets_a_true_answer(void **state)
{
    for (size_t round = 0; round < 80; round += cases_a_step(5)) {
        g_autoptr(GRand) random = g_rand_new_with_seed((guint32)round);
        g_autoptr(GString) line = g_string_new(NULL);
        Question question = { .line = line };
        draw_machine(&question, random);
        draw_workload(&question, random);
        draw_faults(&question, random);

        g_auto(Finished) first = run_program("run%s --threads 1 --json", line->str);
        g_autoptr(json_t) result = figures_of(&question, &first);
        require_bounds(&question, result);
        require_accounts(&question, result, first.status);
        const char *stored = scratch_file("stored.json", first.out);
        g_auto(Finished) second = run_program("run %s --threads 1 --json", stored);
        g_autoptr(json_t) again = figures_of(&question, &second);
        require_same(&question, result, again);
        g_auto(Finished) told = run_program("run %s --threads 1", stored);
        require_true_headline(&question, result, told.out);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_ordinary_question_gets_a_true_answer),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
