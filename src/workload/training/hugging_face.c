#include "workload/training/hugging_face.h"

#include "base/text.h"
#include "config/settings.h"

#include <string.h>

enum {
    LARGEST_FIELD = 1 << 24,
    MOST_LAYERS = 10000,
    LONGEST_USUAL_SEQUENCE = 8192, /* longer contexts are trained only briefly, at the end */
    SEQUENCE_IF_UNSAID = 2048,
    USUAL_STEP_TOKENS = 4 << 20,
};

/* It keeps the first fault, so that fields can be read one after another. */
typedef struct {
    json_t *config;
    const char *name;
    GError *fault;
} Reader;

/* `names` are a field's spellings, between spaces. 0 if it is absent or null. */
static uint32_t optional(Reader *reader, const char *names)
{
    g_auto(GStrv) spellings = g_strsplit(names, " ", 0);
    for (char **key = spellings; *key; key++) {
        json_t *value = json_object_get(reader->config, *key);
        if (!value || json_is_null(value))
            continue;
        double number = json_is_number(value) ? json_number_value(value) : -1;
        if (number >= 0 && number <= LARGEST_FIELD && number == (uint32_t)number)
            return (uint32_t)number;
        if (!reader->fault)
            weft_refuse(&reader->fault, "%s: %s must be one whole number, up to %d", reader->name,
                        *key, LARGEST_FIELD);
    }
    return 0;
}

static uint32_t or_else(Reader *reader, const char *names, uint32_t otherwise)
{
    uint32_t number = optional(reader, names);
    return number ? number : otherwise;
}

static uint32_t required(Reader *reader, const char *names)
{
    uint32_t number = optional(reader, names);
    if (number == 0 && !reader->fault)
        weft_refuse(&reader->fault, "%s gives no %.*s; is it a transformer's config.json?",
                    reader->name, (int)strcspn(names, " "), names);
    return MAX(number, 1);
}

static bool is_of_type(const Reader *reader, const char *types)
{
    const char *type = json_string_value(json_object_get(reader->config, "model_type"));
    g_auto(GStrv) list = g_strsplit(types, " ", 0);
    return type && g_strv_contains((const char *const *)list, type);
}

static void read_attention(Reader *reader, WeftTransformer *model)
{
    model->heads = required(reader, "num_attention_heads n_head n_heads");
    bool has_one_key = json_is_true(json_object_get(reader->config, "multi_query"));
    model->key_heads =
        or_else(reader, "num_key_value_heads num_kv_heads", has_one_key ? 1 : model->heads);
    model->key_width = model->value_width =
        or_else(reader, "head_dim", MAX(model->hidden / model->heads, 1));
    model->key_rank = optional(reader, "kv_lora_rank");
    if (!model->key_rank)
        return;
    model->key_heads = model->heads;
    model->query_rank = optional(reader, "q_lora_rank");
    model->rotary_width = optional(reader, "qk_rope_head_dim");
    model->key_width = required(reader, "qk_nope_head_dim") + model->rotary_width;
    model->value_width = required(reader, "v_head_dim");
}

static void read_experts(Reader *reader, WeftTransformer *model)
{
    uint32_t experts = optional(reader, "num_local_experts n_routed_experts num_experts");
    if (experts < 2)
        return;
    model->experts = experts;
    model->chosen = MIN(required(reader, "num_experts_per_tok experts_per_token"), experts);
    model->expert_inner = or_else(reader, "moe_intermediate_size", model->inner);
    model->dense_layers = optional(reader, "first_k_dense_replace");
    uint64_t shared = (uint64_t)optional(reader, "n_shared_experts") * model->expert_inner;
    model->shared_inner =
        or_else(reader, "shared_expert_intermediate_size shared_intermediate_size",
                is_of_type(reader, "llama4_text") ? model->expert_inner
                                                  : (uint32_t)MIN(shared, UINT32_MAX));
}

static void refuse_other_designs(Reader *reader, const WeftTransformer *model)
{
    uint32_t period = optional(reader, "moe_layer_freq decoder_sparse_step "
                                       "interleave_moe_layer_step expert_layer_period");
    const char *fault = NULL;
    if (json_is_true(json_object_get(reader->config, "is_encoder_decoder")))
        fault = "has an encoder and a decoder, and weft knows only decoders";
    else if (json_object_get(reader->config, "hybrid_override_pattern") ||
             json_object_get(reader->config, "mamba_d_state"))
        fault = "has state-space layers, and weft knows only attention";
    else if (model->experts && period > 1)
        fault =
            "has dense layers between those with experts, and weft knows them only at the start";
    else if (model->layers > MOST_LAYERS)
        fault = "has more than 10,000 layers";
    if (fault && !reader->fault)
        weft_refuse(&reader->fault, "%s %s", reader->name, fault);
}

static void read_shape(Reader *reader, WeftTransformer *model)
{
    *model = (WeftTransformer){ .step_tokens = USUAL_STEP_TOKENS };
    model->hidden = required(reader, "hidden_size n_embd n_embed d_model");
    model->layers = required(reader, "num_hidden_layers n_layer n_layers num_layers");
    model->vocabulary = required(reader, "vocab_size");
    model->inner =
        or_else(reader, "intermediate_size n_inner ffn_dim ffn_hidden_size", 4 * model->hidden);
    model->is_gated = !is_of_type(reader, "gpt2 gptj gpt_neo gpt_neox gpt_bigcode bloom opt falcon "
                                          "mpt phi nemotron starcoder2 bert roberta");
    json_t *tied = json_object_get(reader->config, "tie_word_embeddings");
    model->is_tied = tied
                         ? json_is_true(tied)
                         : is_of_type(reader, "gpt2 gpt_neo gpt_bigcode bloom opt falcon mpt gemma "
                                              "gemma2 gemma3_text starcoder2 cohere bert roberta");
    uint32_t longest = or_else(reader, "max_position_embeddings n_positions seq_length max_seq_len",
                               SEQUENCE_IF_UNSAID);
    model->sequence = MIN(longest, LONGEST_USUAL_SEQUENCE);
    read_attention(reader, model);
    read_experts(reader, model);
    refuse_other_designs(reader, model);
}

bool weft_read_hugging_face(const char *path, WeftTransformer *model, GError **error)
{
    g_autoptr(WeftText) text = weft_text_read(path, error);
    if (!text)
        return false;
    json_error_t problem;
    g_autoptr(json_t) config = json_loadb(text->chars, text->length, 0, &problem);
    if (!config)
        return weft_refuse_line(error, text, (size_t)MAX(problem.line, 1),
                                "not the JSON of a config.json: %s", problem.text);
    /* A model that also takes images keeps its language model apart. */
    json_t *language = json_object_get(config, "text_config");
    Reader reader = { json_is_object(language) ? language : config, text->name, NULL };
    read_shape(&reader, model);
    if (reader.fault)
        g_propagate_error(error, reader.fault);
    return !reader.fault;
}
