#include "results/stuck.h"

#include "base/json_values.h"
#include "fabric/names.h"

#include <inttypes.h>

enum {
    MOST_NAMED = 4
};

static void name_wait(GString *names, const WeftTaskPlan *plan, const WeftRankWait *wait)
{
    if (plan->is_application)
        g_string_append_printf(names, "waits for its %s", (const char *)wait->operations->pdata[0]);
    else if (wait->missing)
        g_string_append_printf(names, "lacks %" PRIu64, wait->missing);
    else
        g_string_append(names, "cannot send");
    if (wait->count > 1)
        g_string_append_printf(names, " and %u more", wait->count - 1);
    if (!plan->is_application || plan->graph->repeats > 1)
        g_string_append_printf(names, " in round %" PRIu64, wait->round);
}

static json_t *wait_to_json(uint32_t rank, const char *host, const WeftRankWait *wait)
{
    json_t *operations = json_array();
    for (guint i = 0; i < wait->operations->len; i++)
        json_array_append_new(operations, weft_json_text(wait->operations->pdata[i]));
    return json_pack("{s:o, s:s, s:o, s:o, s:o}", "rank", weft_json_count(rank), "host", host,
                     "round", weft_json_count(wait->round), "missing",
                     weft_json_count(wait->missing), "operations", operations);
}

json_t *weft_stuck_to_json(const WeftFabric *fabric, const WeftTrafficClass *class,
                           const WeftLeftovers *left)
{
    if (left->rank_count == 0)
        return NULL;
    const WeftTaskPlan *plan = class->tasks;
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s%s did not finish: %u of its %u ranks still wait%s: ",
                    plan->is_application ? "" : "the ", plan->graph->origin, left->rank_count,
                    plan->graph->rank_count,
                    plan->is_application ? "" : " for messages that were lost or never sent");
    json_t *listed = json_array();
    for (guint i = 0; i < left->ranks->len; i++) {
        uint32_t rank = g_array_index(left->ranks, uint32_t, i);
        const WeftRankWait *wait = &g_array_index(left->waits, WeftRankWait, i);
        g_autofree char *host = weft_device_name(fabric, fabric->switch_count + plan->hosts[rank]);
        json_array_append_new(listed, wait_to_json(rank, host, wait));
        if (i >= MOST_NAMED)
            continue;
        g_string_append_printf(message, "%srank %u (%s) ", i ? ", " : "", rank, host);
        name_wait(message, plan, wait);
    }
    if (left->rank_count > MOST_NAMED)
        g_string_append(message, ", and others");
    return json_pack("{s:s, s:o, s:o, s:o}", "code", "ranks-waiting", "message",
                     weft_json_text(message->str), "count", weft_json_count(left->rank_count),
                     "ranks", listed);
}

json_t *weft_unreceived_to_json(const WeftTrafficClass *class, const WeftLeftovers *left)
{
    guint count = left->unreceived->len;
    if (count == 0)
        return NULL;
    const WeftTaskGraph *graph = class->tasks->graph;
    g_autoptr(GString) message = g_string_new(NULL);
    g_string_printf(message, "%s: %u %s sent but never received", graph->origin, count,
                    count == 1 ? "message was" : "messages were");
    json_t *sends = json_array();
    for (guint i = 0; i < MIN(count, WEFT_MOST_LISTED_RANKS); i++) {
        const WeftTask *send = &graph->tasks[g_array_index(left->unreceived, uint32_t, i)];
        g_autofree char *operation = weft_task_describe(send);
        json_array_append_new(sends, json_pack("{s:o, s:o}", "rank", weft_json_count(send->rank),
                                               "operation", weft_json_text(operation)));
        if (i < MOST_NAMED)
            g_string_append_printf(message, "%s rank %u's %s", i ? "," : ":", send->rank,
                                   operation);
    }
    if (count > MOST_NAMED)
        g_string_append(message, ", and others");
    return json_pack("{s:o, s:o, s:o}", "message", weft_json_text(message->str), "count",
                     weft_json_count(count), "sends", sends);
}
