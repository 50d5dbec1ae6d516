/* Published training runs. docs/validation.md names their sources. */
#include "support/program.h"

#define H100 "node.preset=dgx-h100 "
#define LLAMA_70B "motif.model=llama3-70b motif.tensor=4 motif.pipeline=4 motif.context=2 "
#define LLAMA_405B "motif.model=llama3-405b motif.context=2 "
#define GB200 "node.preset=gb200-nvl72 " LLAMA_405B "motif.tensor=4 motif.pipeline=8 "
/* The frameworks of 2021 and 2022. */
#define A100 "node.preset=dgx-a100 motif.interleave=1 motif.recompute=true motif.overlap=none "

#define GPT3                                                                                       \
    "{\"model_type\": \"gpt2\", \"n_embd\": 12288, \"n_layer\": 96, \"n_head\": 96, "              \
    "\"vocab_size\": 51200, \"n_positions\": 2048}"
#define BLOOM                                                                                      \
    "{\"model_type\": \"bloom\", \"n_embed\": 14336, \"n_layer\": 70, \"n_head\": 112, "           \
    "\"vocab_size\": 250880, \"seq_length\": 2048}"
#define NEMOTRON                                                                                   \
    "{\"model_type\": \"nemotron\", \"hidden_size\": 18432, \"num_hidden_layers\": 96, "           \
    "\"num_attention_heads\": 96, \"num_key_value_heads\": 8, \"intermediate_size\": 73728, "      \
    "\"vocab_size\": 256000, \"max_position_embeddings\": 4096}"

typedef struct {
    double step_s;
    const char *nodes, *settings, *config;
} Run;

static void assert_runs(const Run *runs, size_t count, double share)
{
    for (size_t i = 0; i < count; i += cases_a_step(3)) {
        const Run *run = &runs[i];
        g_autoptr(json_t) result =
            run_json("run fattree:ports=64,nodes=%s run.fidelity=flow %s %s%s", run->nodes,
                     run->settings, run->config ? "motif.model=" : "",
                     run->config ? scratch_file("config.json", run->config) : "");
        double step_s = number_at(result, "training.step_ns") / 1e9;
        print_message("%s nodes: %.3f s against %.3f\n", run->nodes, step_s, run->step_s);
        assert_within_share(step_s, run->step_s, share);
    }
}

static void one_run_sets_each_efficiency(void **state)
{
    static const Run runs[] = {
        { 14.72, "8", H100 LLAMA_70B "motif.batch=128", NULL },
        { 32, "128",
          A100 "motif.tensor=8 motif.pipeline=16 motif.data=8 motif.batch=1536 motif.sharding=none",
          GPT3 },
        { 9.347, "32", GB200 "motif.batch=64", NULL },
    };
    assert_runs(runs, G_N_ELEMENTS(runs), 0.03);
}

static void the_others_are_predicted(void **state)
{
    static const Run runs[] = {
        { 13.10, "16",
          H100
          "motif.model=llama3-8b motif.tensor=1 motif.pipeline=1 motif.context=2 motif.batch=2048",
          NULL },
        { 17.20, "72", H100 LLAMA_405B "motif.tensor=8 motif.pipeline=9 motif.batch=252", NULL },
        { 8.91, "16",
          H100 "motif.tensor=4 motif.pipeline=8 motif.data=4 motif.interleave=12 motif.batch=256",
          GPT3 },
        { 4.84, "256",
          H100 "motif.tensor=8 motif.pipeline=8 motif.data=32 motif.interleave=12 motif.batch=512",
          NEMOTRON },
        { 105.2, "48,rails=4",
          A100 "link.rate=100Gb/s motif.tensor=4 motif.pipeline=12 motif.data=8 motif.batch=2048 "
               "motif.microbatches=128",
          BLOOM },
        { 9.508, "128", GB200 "motif.batch=256", NULL },
    };
    assert_runs(runs, G_N_ELEMENTS(runs), 0.15);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(one_run_sets_each_efficiency),
        cmocka_unit_test(the_others_are_predicted),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
