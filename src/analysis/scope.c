#include "analysis/scope.h"

#include "fabric/names.h"
#include "fabric/present_hosts.h"
#include "routing/analysis/check.h"
#include "scenario/compute_hosts.h"

bool weft_find_scope(WeftScope *scope, const WeftTestbed *testbed, GError **error)
{
    const WeftFabric *whole = weft_testbed_routed(testbed).damage->whole;
    *scope = (WeftScope){ .anatomy = weft_anatomy_new(whole),
                          .absent = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) };
    g_autoptr(WeftSettings) settings = weft_settings_copy(weft_testbed_settings(testbed));
    weft_suggest_compute_hosts(scope->anatomy, settings);
    const char *text = weft_settings_text(settings, "traffic.hosts");
    scope->class_name = g_ascii_strcasecmp(text, "all") == 0 ? "all" : weft_class_called(text);
    g_autoptr(GArray) hosts = weft_select_present_hosts(whole, text, scope->absent, error);
    if (!hosts) {
        g_prefix_error(error, "traffic.hosts: ");
        return false;
    }
    scope->count = hosts->len;
    if (hosts->len < whole->host_count)
        scope->is_counted = g_new0(bool, whole->host_count);
    for (guint i = 0; scope->is_counted && i < hosts->len; i++)
        scope->is_counted[g_array_index(hosts, uint32_t, i)] = true;
    return true;
}

void weft_scope_clear(WeftScope *scope)
{
    g_clear_pointer(&scope->anatomy, weft_anatomy_free);
    g_clear_pointer(&scope->is_counted, g_free);
    g_clear_pointer(&scope->absent, g_hash_table_unref);
}

json_t *weft_scope_to_json(const WeftScope *scope)
{
    uint32_t others = scope->anatomy->fabric->host_count - scope->count;
    json_t *message = json_null();
    if (others > 0)
        message = json_sprintf("Paths, throughput and the cost of failures are about the %u %s "
                               "host%s, without the other %u.",
                               scope->count, scope->class_name ? scope->class_name : "listed",
                               scope->count == 1 ? "" : "s", others);
    return json_pack("{ss? si si so}", "class", scope->class_name, "hosts", (int)scope->count,
                     "other_hosts", (int)others, "message", message);
}

bool *weft_idle_hosts(const WeftDamage *damage, const bool *is_counted)
{
    const bool *is_cut_off = damage->start.is_cut_off;
    bool *is_idle = g_new(bool, damage->whole->host_count);
    for (uint32_t host = 0; host < damage->whole->host_count; host++)
        is_idle[host] = !weft_is_counted(is_counted, host) || (is_cut_off && is_cut_off[host]);
    return is_idle;
}
