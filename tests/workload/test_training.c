/* The training of real models, against published counts and hand arithmetic. */
#include "support/runs.h"
#include "workload/training/transformer.h"

#include <math.h>

#define H100 "node.preset=dgx-h100 run.fidelity=flow "
/* On 32 GPUs, a layer's weights take about as long to send as to use. */
#define SMALL "fattree:ports=16,nodes=4 " H100 "motif.model=llama3-8b motif.layers=8 "
#define SPLIT "motif.tensor=2 motif.context=2 motif.pipeline=2 motif.batch=16 "

static const char tiny_config[] =
    "{\"hidden_size\": 256, \"num_hidden_layers\": 4, \"num_attention_heads\": 4, "
    "\"intermediate_size\": 512, \"vocab_size\": 512, \"max_position_embeddings\": 2048, "
    "\"num_local_experts\": 4, \"num_experts_per_tok\": 2}";

static double parameters_of(const char *source)
{
    WeftTransformer model;
    assert_true(weft_transformer_open(source, &model, NULL));
    return weft_transformer_parameters(&model);
}

static void named_models_have_their_published_parameters(void **state)
{
    assert_near(parameters_of("llama3-8b"), 8030261248, 0);
    assert_near(parameters_of("llama3-70b"), 70553706496, 0);
    assert_near(parameters_of("Llama3-405B"), 405853388800, 0);
    assert_near(parameters_of("mixtral-8x7b"), 46702792704, 0);
    assert_near(parameters_of("deepseek-v3"), 671e9, 0.5e9);
    WeftTransformer model;
    assert_true(weft_transformer_open("mixtral-8x7b", &model, NULL));
    assert_near(weft_transformer_active_parameters(&model), 12.9e9, 0.05e9);
    assert_true(weft_transformer_open("deepseek-v3", &model, NULL));
    assert_near(weft_transformer_active_parameters(&model), 37e9, 1e9);
}

static void configs_give_their_published_parameters(void **state)
{
    static const struct {
        const char *text;
        double parameters;
    } cases[] = {
        { "\xef\xbb\xbf{\"model_type\": \"bloom\", \"n_embed\": 14336, \"n_layer\": 70,\r\n"
          "\"num_attention_heads\": 112, \"n_inner\": null, \"vocab_size\": 250880}",
          176.2e9 },
        { "{\"text_config\": {\"model_type\": \"qwen3_moe\", \"hidden_size\": 4096, \"head_dim\": "
          "128, "
          "\"num_hidden_layers\": 94, \"num_attention_heads\": 64, \"num_key_value_heads\": 4, "
          "\"num_experts\": 128, \"num_experts_per_tok\": 8, \"moe_intermediate_size\": 1536, "
          "\"intermediate_size\": 12288, \"vocab_size\": 151936}}",
          235e9 },
        { "{\"hidden_size\": 2048, \"num_hidden_layers\": 27, \"num_attention_heads\": 16, "
          "\"q_lora_rank\": null, \"kv_lora_rank\": 512, \"qk_nope_head_dim\": 128, "
          "\"qk_rope_head_dim\": 64, \"v_head_dim\": 128, \"n_routed_experts\": 64, "
          "\"n_shared_experts\": 2, \"num_experts_per_tok\": 6, \"moe_intermediate_size\": 1408, "
          "\"first_k_dense_replace\": 1, \"intermediate_size\": 10944, \"vocab_size\": 102400}",
          15.7e9 }, /* DeepSeek-V2-Lite */
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_within_share(parameters_of(scratch_file("config.json", cases[i].text)),
                            cases[i].parameters, 0.002);
}

static void computation_is_six_operations_a_parameter_and_token(void **state)
{
    g_autoptr(json_t) result = run_json("run fattree:ports=16,nodes=2 " H100
                                        "motif.model=llama3-8b motif.batch=32 motif.sequence=4096 "
                                        "motif.efficiency=0.5 motif.peak_tflops=1000");
    double tokens = 32 * 4096, step_s = number_at(result, "training.step_ns") / 1e9;
    double flop = tokens * (6 * (8.030e9 - 128256.0 * 4096) + 6.0 * 32 * 4096 * 4096);
    assert_within_share(number_at(result, "training.computing_ns"), flop / 16 / 500e3, 1e-3);
    assert_within_share(number_at(result, "training.mfu"), flop / 16 / 1e15 / step_s, 1e-3);
    assert_within_share(number_at(result, "training.tokens_per_s"), tokens / step_s, 1e-9);
    assert_true(json_is_false(json_at(result, "training.gpu.calibrated")));
}

static void the_bubble_follows_its_formula(void **state)
{
    const char *config = scratch_file(
        "even.json",
        "{\"hidden_size\": 4096, \"num_hidden_layers\": 24, \"num_attention_heads\": 32,"
        " \"vocab_size\": 1}");
    static const struct {
        int stages, microbatches, chunks;
        const char *schedule;
    } cases[] = { { 4, 8, 1, "1f1b" },  { 8, 3, 1, "1f1b" }, { 4, 8, 1, "gpipe" },
                  { 4, 12, 3, "1f1b" }, { 2, 2, 4, "1f1b" }, { 4, 4, 2, "gpipe" } };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(json_t) result = run_json(
            "run switch:8 run.fidelity=flow motif.model=%s motif.peak_tflops=0.1 motif.tensor=1 "
            "motif.data=1 motif.pipeline=%d motif.microbatches=%d motif.interleave=%d "
            "motif.schedule=%s",
            config, cases[i].stages, cases[i].microbatches, cases[i].chunks, cases[i].schedule);
        assert_within_share(
            number_at(result, "training.bubble_ns") / number_at(result, "training.computing_ns"),
            (cases[i].stages - 1.0) / cases[i].microbatches / cases[i].chunks, 2e-3);
    }
}

static void each_kind_sends_what_its_formula_says(void **state)
{
    g_autoptr(json_t) result =
        run_json("run " SMALL SPLIT "motif.interleave=2 motif.lockstep=false");
    double t = 2, c = 2, p = 2, d = 4, m = 4, v = 2, layers = 8, half = 0.5;
    double activations = 8192 / c * 4096 * 2, keys = 8192 * 2 * 1024 / t * 2;
    const struct {
        const char *path;
        double bytes;
    } kinds[] = {
        { "training.sent_bytes.tensor", m * (8 * layers + 4) / p * activations * half },
        { "training.sent_bytes.context", m * 3 * layers / p * keys * half },
        { "training.sent_bytes.pipeline", m * 2 * (p * v - 1) / p * activations / t },
        { "training.sent_bytes.data",
          2 * (1 - 1 / (c * d)) * number_at(result, "training.parameters") * 2 / t / p },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
        assert_within_share(number_at(result, kinds[i].path), kinds[i].bytes, 1e-6);
    /* NCCL's flags add to the bytes. */
    assert_within_share(number_at(result, "messages.bytes"),
                        32 * number_at(result, "training.sent_bytes.total"), 0.07);
    g_autoptr(json_t) experts =
        run_json("run fattree:ports=16,nodes=2 " H100 "motif.model=mixtral-8x7b "
                 "motif.layers=2 motif.tensor=1 motif.expert=8 motif.batch=16 "
                 "motif.pipeline=1 motif.context=1");
    assert_within_share(number_at(experts, "training.sent_bytes.expert"),
                        2 * 4 * (4096 * 2 * 4096 * 2.0) * 7 / 8, 1e-6);
}

static double figure(const char *arguments, const char *path)
{
    g_autoptr(json_t) result = run_json("run %s", arguments);
    return number_at(result, path);
}

#define COPIES                                                                                     \
    "switch:8 link.rate=100Gb/s run.fidelity=flow motif.model=llama3-8b motif.layers=8 "           \
    "motif.tensor=1 motif.context=1 motif.pipeline=1 motif.batch=16 "

static void overlap_hides_the_traffic_of_copies(void **state)
{
    g_autoptr(json_t) bare = run_json("run " COPIES "motif.overlap=none");
    double once_ns = number_at(bare, "training.parameters") * 2 * 7 / 8 / 12.5;
    assert_within_share(number_at(bare, "training.exposed_ns.data"), 2 * once_ns, 0.03);
    /* No computation comes before the embedding and the first layer, or on the way back after. */
    assert_within_share(
        figure(COPIES "motif.peak_tflops=10", "training.exposed_ns.data"),
        2 * once_ns * (128256 * 4096 + 218.1e6) / number_at(bare, "training.parameters"), 0.03);
    assert_within_share(
        figure(COPIES "motif.overlap=none motif.sharding=weights", "training.exposed_ns.data"),
        2 * 3 * once_ns, 0.03);
    assert_true(figure(COPIES "motif.sharding=weights motif.peak_tflops=10",
                       "training.exposed_ns.data") < 1.5 * once_ns);
}

static void a_straggler_sets_the_pace(void **state)
{
    g_autoptr(json_t) result = run_json("run " COPIES "motif.overlap=none motif.straggler=1.5 "
                                        "motif.straggler_rank=5");
    double computing_ns = number_at(result, "training.computing_ns");
    assert_within_share(number_at(result, "training.straggler_ns"), computing_ns / 2, 1e-6);
    assert_within_share(number_at(result, "training.step_ns"),
                        figure(COPIES "motif.overlap=none", "training.step_ns") + computing_ns / 2,
                        1e-3);
    assert_near(number_at(result, "training.timeline.0.rank"), 5, 0);
}

#define TREE                                                                                       \
    "link.rate=25Gb/s node.rate=100GB/s run.fidelity=flow motif.model=llama3-8b motif.layers=8 "   \
    "motif.tensor=2 motif.context=1 motif.pipeline=2 motif.batch=32 "
#define FULL "fattree:ports=8,nodes=16,rails=2 " TREE

static void lockstep_keeps_the_effects_of_the_fabric(void **state)
{
    static const char *const harms[] = {
        "faults.degraded=node13-rail1[1]:25%",
        "motif.straggler=3 motif.straggler_rank=21",
        "classes.job.traffic.pattern=training job.slowdown=false "
        "classes.job.job.placement=listed "
        "classes.noise.traffic.pattern=shift "
        "classes.noise.traffic.hosts=all classes.noise.traffic.load=0.9 "
        "classes.noise.traffic.size=1GiB",
    };
    double sound_ns = figure(FULL, "training.step_ns");
    assert_within_share(sound_ns, figure(FULL "motif.lockstep=false", "training.step_ns"), 0.03);
    for (size_t i = 0; i < G_N_ELEMENTS(harms); i++) {
        g_autofree char *together = g_strconcat(FULL, harms[i], NULL);
        g_autofree char *apart = g_strconcat(together, " motif.lockstep=false", NULL);
        double step_ns = figure(together, "training.step_ns");
        assert_true(step_ns > 1.1 * sound_ns);
        assert_within_share(step_ns, figure(apart, "training.step_ns"), 0.1);
    }
}

static void lockstep_keeps_the_effect_of_taper(void **state)
{
#define TAPERED "fattree:ports=8,nodes=16,rails=2,oversubscription=3 " TREE "job.placement=random "
    double step_ns = figure(TAPERED, "training.step_ns");
    assert_true(step_ns > 1.1 * figure(FULL "job.placement=random", "training.step_ns"));
    assert_within_share(step_ns, figure(TAPERED "motif.lockstep=false", "training.step_ns"), 0.1);
}

static void packets_agree_with_flows(void **state)
{
    g_autofree char *packets = g_strdup_printf(
        "run fattree:ports=8,nodes=4,rails=2 node.rate=100GB/s motif.model=%s "
        "motif.peak_tflops=100 "
        "motif.tensor=2 motif.pipeline=2 motif.expert=4 motif.batch=4 traffic.messages=2",
        scratch_file("tiny.json", tiny_config));
    assert_same_output(0, packets, packets, 2);
    g_autoptr(json_t) exact = run_json("%s", packets),
                      flows = run_json("%s run.fidelity=flow", packets);
    assert_within_share(number_at(flows, "training.step_ns"), number_at(exact, "training.step_ns"),
                        0.1);
}

static void any_split_ends_and_its_parts_add_up(void **state)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(19);
    const char *config = scratch_file("tiny.json", tiny_config);
    for (size_t i = 0; i < 40; i += cases_a_step(3)) {
        g_autoptr(json_t) result = run_json(
            "run fattree:ports=32,nodes=6,rails=4 node.rate=100GB/s run.fidelity=flow "
            "motif.model=%s "
            "motif.microbatches=6 motif.tensor=%s motif.context=%s motif.pipeline=%s "
            "motif.expert=%s "
            "motif.sharding=%s motif.overlap=%s motif.recompute=%s motif.straggler=%s "
            "motif.straggler_rank=%u %s",
            config, PICK(random, "1", "2", "auto"), PICK(random, "1", "2"),
            PICK(random, "1", "2", "3", "6"), PICK(random, "1", "2", "4"),
            PICK(random, "none", "optimizer", "weights"), PICK(random, "none", "data", "all"),
            PICK(random, "true", "false"), PICK(random, "1", "2"), draw_below(random, 24),
            PICK(random, "", "motif.lockstep=false", "collective.library=nccl"));
        json_t *step = json_at(result, "training");
        assert_within_share(number_at(step, "computing_ns") + number_at(step, "bubble_ns") +
                                number_at(step, "straggler_ns") +
                                number_at(step, "exposed_ns.total"),
                            number_at(result, "completion_ns"), 1e-6);
        assert_true(number_at(step, "mfu") < number_at(step, "gpu.efficiency"));
    }
}

static void open_splits_fit_and_are_stored(void **state)
{
    g_autoptr(json_t) result =
        run_json("run fattree:ports=64,nodes=32 " H100 "motif.model=llama3-405b motif.batch=32");
    assert_near(number_at(result, "training.split.tensor"), 8, 0);
    assert_true(number_at(result, "training.gpu.needed_bytes") < 80 * 0x1p30);
    g_autofree char *text = json_dumps(result, 0);
    g_autoptr(json_t) again = run_json("run %s", scratch_file("stored.json", text));
    assert_true(json_equal(json_at(result, "training"), json_at(again, "training")));
}

static void impossible_steps_are_refused(void **state)
{
    assert_refused("run " SMALL "motif.tensor=3", "must make the job's 32 ranks");
    assert_refused("run " SMALL "motif.tensor=3", "This would work: motif.tensor=");
    assert_refused("run " SMALL "motif.tensor=3 job.ranks=24", "32 heads do not divide among 3");
    assert_refused("run " SMALL "motif.expert=2", "has no experts");
    assert_refused("run " SMALL "motif.pipeline=16", "8 layers are too few for 16 stages");
    assert_refused("run " SMALL "motif.data=4 motif.batch=10", "the next that does is 12");
    assert_refused("run " SMALL SPLIT "motif.interleave=2 motif.microbatches=1", "in a multiple");
    assert_refused("run " SMALL "motif.straggler_rank=32", "from 0 to 31");
    assert_refused("run " SMALL "motif.compute=1ms", "follows from motif.model");
    assert_refused("run fattree:ports=16,nodes=2 " H100 "motif.model=llama3-405b", "does not fit");
    assert_refused("run switch:8 motif.model=llama3-405", "llama3-405b");
    assert_refused("run fattree:ports=64,nodes=128 node.preset=dgx-h100 motif.model=llama3-70b",
                   "run.fidelity=flow");
    g_autofree char *odd = g_strconcat(
        "run switch:8 motif.model=", scratch_file("odd.json", "{\"hidden_size\": 8}"), NULL);
    assert_refused(odd, "gives no num_hidden_layers");
}

static void reports_lead_with_the_step(void **state)
{
    g_auto(Finished) run = run_program("run " SMALL SPLIT);
    assert_true(g_str_has_prefix(run.out, "A step takes"));
    assert_contains(run.out, "tensor 2 x context 2 x pipeline 2 x data 4");
    g_auto(Finished) sweep = run_program("sweep " SMALL SPLIT "--vary motif.overlap=none,all");
    assert_true(g_str_has_prefix(sweep.out, "The time of a step is lowest"));
    g_auto(Finished) rows = run_program("run " SMALL SPLIT "--csv");
    assert_contains(rows.out, ",step_ns,tokens_per_s,mfu,");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(named_models_have_their_published_parameters),
        cmocka_unit_test(configs_give_their_published_parameters),
        cmocka_unit_test(computation_is_six_operations_a_parameter_and_token),
        cmocka_unit_test(the_bubble_follows_its_formula),
        cmocka_unit_test(each_kind_sends_what_its_formula_says),
        cmocka_unit_test(overlap_hides_the_traffic_of_copies),
        cmocka_unit_test(a_straggler_sets_the_pace),
        cmocka_unit_test(lockstep_keeps_the_effects_of_the_fabric),
        cmocka_unit_test(lockstep_keeps_the_effect_of_taper),
        cmocka_unit_test(packets_agree_with_flows),
        cmocka_unit_test(any_split_ends_and_its_parts_add_up),
        cmocka_unit_test(open_splits_fit_and_are_stored),
        cmocka_unit_test(impossible_steps_are_refused),
        cmocka_unit_test(reports_lead_with_the_step),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
