#include "base/findings.h"
#include "base/json_values.h"
#include "results/parts.h"

#include <math.h>

static json_t *quantile_to_json(const WeftSizeBin *bin, double share)
{
    return weft_json_measure(round(1000 * weft_size_bin_quantile(bin, share)) / 1000);
}

static json_t *bin_to_json(const WeftSizeBin *bin)
{
    return json_pack("{so so so so so}", "messages",
                     weft_json_count(bin->slowdowns.count + (uint64_t)bin->unfinished),
                     "unfinished", weft_json_count((uint64_t)bin->unfinished), "p50",
                     quantile_to_json(bin, 0.5), "p95", quantile_to_json(bin, 0.95), "p99",
                     quantile_to_json(bin, 0.99));
}

/* NULL if it has no message. */
static WeftSizeBin *pool_bin(WeftOutcome *const *outcomes, size_t count, uint32_t traffic_class,
                             size_t index)
{
    WeftSizeBin *pooled = NULL;
    for (size_t seed = 0; seed < count; seed++) {
        for (uint32_t i = 0; i < WEFT_MAX_CLASSES; i++) {
            const WeftSizeBin *own = outcomes[seed]->messages->classes[i].bins[index];
            if (!own || (traffic_class != WEFT_NONE && traffic_class != i))
                continue;
            pooled = pooled ? pooled : g_new0(WeftSizeBin, 1);
            weft_size_bin_merge(pooled, own);
        }
    }
    return pooled;
}

static json_t *slowdowns_to_json(WeftOutcome *const *outcomes, size_t count, uint32_t traffic_class)
{
    g_autofree WeftSizeBin *all = g_new0(WeftSizeBin, 1);
    g_autoptr(json_t) bins = json_array();
    for (size_t i = 0; i < WEFT_SIZE_BINS; i++) {
        g_autofree WeftSizeBin *bin = pool_bin(outcomes, count, traffic_class, i);
        if (!bin)
            continue;
        weft_size_bin_merge(all, bin);
        json_t *entry =
            json_pack("{so so}", "up_to_bytes", weft_json_count(UINT64_C(1) << 2 * i), "mean_bytes",
                      weft_json_measure(round(bin->bytes / (double)bin->slowdowns.count)));
        json_object_update_new(entry, bin_to_json(bin));
        json_array_append_new(bins, entry);
    }
    if (json_array_size(bins) == 0)
        return json_null();
    json_t *whole = bin_to_json(all);
    json_object_set(whole, "by_size", bins);
    return whole;
}

void weft_add_message_slowdown(json_t *document, WeftOutcome *const *outcomes, size_t count,
                               const WeftPooled *pooled, uint32_t traffic_class)
{
    if (outcomes[0]->messages)
        json_object_set_new(document, "message_slowdown",
                            pooled->is_saturated || pooled->deadlocked
                                ? json_null()
                                : slowdowns_to_json(outcomes, count, traffic_class));
}

void weft_warn_of_unlisted_messages(const WeftOutcome *outcome, json_t *warnings)
{
    if (!outcome->messages || !weft_asks_for_flows(outcome->settings))
        return;
    const GArray *rows = outcome->messages->rows;
    if (rows ? rows->len < outcome->window->all.transport.messages
             : !weft_testbed_is_finite(outcome->testbed))
        weft_add_finding(warnings, "messages-unlisted",
                         "under run.fidelity=flow, endless traffic and a collective's phases have "
                         "no single messages to list or to give a slowdown; set traffic.messages "
                         "with traffic.arrivals=poisson, or "
                         "run.fidelity=packet");
}
