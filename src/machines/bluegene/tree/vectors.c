#include "machines/bluegene/tree/vectors.h"

enum {
    SAMPLE_VALUES = 4,
};

struct WeftBgVectors {
    const WeftBgTreeClass *class;
    uint64_t element_count;
    /* What the first pass of a float sum gave. A partition's hosts can share one copy: none gets
     * the next round's before all have finished this one. */
    int16_t *exponents;
    uint64_t *digests; /* of each host */
    uint32_t first_receiver;
    uint64_t sample_count;
    WeftValue sample[SAMPLE_VALUES];
};

static bool receives(const WeftCollective *collective, uint32_t rank)
{
    return collective->kind != WEFT_BROADCAST || rank != collective->root;
}

WeftBgVectors *weft_bg_vectors_new(const WeftBgTreeClass *class, uint32_t host_count,
                                   uint32_t partition_count)
{
    const WeftCollective *collective = class->collective;
    WeftBgVectors *vectors = g_new0(WeftBgVectors, 1);
    vectors->class = class;
    vectors->element_count = collective->bytes / weft_value_bytes(class->reduction.type);
    if (weft_pass_count(&class->reduction) > 1)
        vectors->exponents = g_new0(int16_t, vectors->element_count * partition_count);
    vectors->digests = g_new0(uint64_t, host_count);
    vectors->first_receiver = collective->hosts[receives(collective, 0) ? 0 : 1];
    return vectors;
}

void weft_bg_vectors_share(WeftBgVectors *vectors, const WeftWorld *world, uint32_t host_count)
{
    weft_world_sum(world, vectors->digests, host_count * sizeof *vectors->digests);
    weft_world_sum(world, &vectors->sample_count, sizeof vectors->sample_count);
    weft_world_sum(world, vectors->sample, sizeof vectors->sample);
}

void weft_bg_vectors_free(WeftBgVectors *vectors)
{
    if (!vectors)
        return;
    g_free(vectors->exponents);
    g_free(vectors->digests);
    g_free(vectors);
}

static int16_t *exponents_of(const WeftBgVectors *vectors, WeftBgPiece piece)
{
    return &vectors->exponents[piece.partition * vectors->element_count + piece.first_element];
}

void weft_bg_contribute(const WeftBgVectors *vectors, WeftBgPiece piece, WeftOperands *operands)
{
    weft_fill_operands(&vectors->class->reduction,
                       (WeftPiece){ piece.host, piece.message, piece.first_element,
                                    vectors->exponents ? exponents_of(vectors, piece) : NULL },
                       operands);
}

void weft_bg_note_result(WeftBgVectors *vectors, WeftBgPiece piece, const WeftOperands *operands)
{
    const WeftReduction *reduction = &vectors->class->reduction;
    WeftPass pass = weft_pass_of(reduction, piece.message);
    uint32_t round = piece.message / weft_pass_count(reduction);
    for (uint32_t i = 0; i < operands->word_count; i++) {
        WeftWord word = weft_operand(operands, i);
        if (pass == WEFT_PASS_EXPONENTS) {
            exponents_of(vectors, piece)[i] = (int16_t)word;
            continue;
        }
        int exponent = pass == WEFT_PASS_MANTISSAS ? exponents_of(vectors, piece)[i] : 0;
        WeftValue value = weft_word_to_value(reduction, pass, word, exponent);
        vectors->digests[piece.host] += weft_value_hash(value, round, piece.first_element + i);
        if (piece.host == vectors->first_receiver && vectors->sample_count < SAMPLE_VALUES)
            vectors->sample[vectors->sample_count++] = value;
    }
}

void weft_bg_describe_vectors(const WeftBgVectors *vectors, json_t *entry)
{
    const WeftCollective *collective = vectors->class->collective;
    uint64_t digest = vectors->digests[vectors->first_receiver];
    bool agree = true;
    for (uint32_t rank = 0; rank < collective->rank_count; rank++)
        agree &= !receives(collective, rank) || vectors->digests[collective->hosts[rank]] == digest;
    json_t *sample = json_array();
    for (uint32_t i = 0; i < vectors->sample_count; i++)
        json_array_append_new(
            sample, weft_value_to_json(vectors->class->reduction.type, vectors->sample[i]));
    json_object_set_new(entry, "first_values", sample);
    weft_describe_digest(entry, digest, agree);
}
