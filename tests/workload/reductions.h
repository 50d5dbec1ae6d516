/* What a reduction in switches must give, worked out one host after another. */
#pragma once

#include "support/runs.h"
#include "workload/in_switch/values.h"

#include <inttypes.h>

/* In the order of WeftAluOperation. */
static const char *const operations[] = { "sum", "min", "max", "and", "or", "xor" };

typedef struct {
    uint32_t first_host, host_count; /* that contribute */
    uint32_t rounds, elements;
    uint32_t computed_bytes; /* at the start of each 256 B; 0 for all */
} Vectors;

static inline WeftValue combine_directly(const WeftReduction *reduction, WeftValue a, WeftValue b)
{
    uint64_t x = (uint64_t)a.integer, y = (uint64_t)b.integer;
    bool is_less = reduction->type == WEFT_VALUE_FLOAT64 ? a.real < b.real : a.integer < b.integer;
    const uint64_t results[] = { x + y, is_less ? x : y, is_less ? y : x, x & y, x | y, x ^ y };
    uint64_t bits = results[reduction->operation];
    return (WeftValue){ .integer =
                            reduction->type == WEFT_VALUE_INT32 ? (int32_t)bits : (int64_t)bits };
}

static inline void assert_digest(json_t *group, const WeftReduction *reduction, Vectors vectors)
{
    uint64_t digest = 0;
    uint32_t first = vectors.first_host, width = weft_value_bytes(reduction->type);
    for (uint32_t round = 0; round < vectors.rounds; round++) {
        for (uint32_t i = 0; i < vectors.elements; i++) {
            if (vectors.computed_bytes && i * width % 256 >= vectors.computed_bytes)
                continue;
            WeftValue value = weft_contribution(reduction, first, round, i);
            for (uint32_t host = first + 1; host < first + vectors.host_count; host++)
                value = combine_directly(reduction, value,
                                         weft_contribution(reduction, host, round, i));
            digest += weft_value_hash(value, round, i);
        }
    }
    g_autofree char *expected = g_strdup_printf("%016" PRIx64, digest);
    assert_string_equal(text_at(group, "digest"), expected);
}

/* The run has ended, and in each of a list of groups all ranks have the same result. */
static inline void assert_groups_finished(json_t *result, json_t *groups)
{
    assert_conserved(result);
    assert_near(number_at(result, "packets.in_flight"), 0, 0);
    assert_true(number_at(result, "completion_ns") > 0);
    for (size_t i = 0; i < json_array_size(groups); i++)
        assert_true(json_is_true(json_at(json_array_get(groups, i), "ranks_agree")));
}
