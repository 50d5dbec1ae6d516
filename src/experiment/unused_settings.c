#include "experiment/unused_settings.h"

#include "base/findings.h"
#include "workload/traces/trace.h"

#include <string.h>

static void warn_if_changed(json_t *warnings, const WeftSettings *settings, const char *key,
                            const char *needs, const char *relation, const char *value)
{
    if (!weft_settings_is_initial(settings, key))
        weft_add_finding(warnings, "unused-setting", "%s has no effect without %s%s%s", key, needs,
                         relation, value);
}

/* Settings of a mechanism that is off while another setting is zero. */
static void warn_of_idle_mechanisms(json_t *warnings, const WeftTestbed *testbed)
{
    bool has_window = testbed->transport.window_packets > 0;
    bool has_servers = testbed->network.classes[0].service_ps > 0;
    const struct {
        const char *key, *needs;
        bool is_used;
    } dependent[] = {
        { "transport.ack_size", "transport.window", has_window },
        { "transport.timeout", "transport.window", has_window },
        { "transport.timer", "transport.window", has_window },
        { "transport.retries", "transport.window", has_window },
        { "switch.servers", "switch.service", has_servers },
        { "switch.service_queue", "switch.service", has_servers },
        { "switch.drops_corrupt", "link.error_rate", testbed->network.bit_error_rate > 0 },
        { "link.retry", "link.error_rate", testbed->network.bit_error_rate > 0 },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(dependent); i++)
        if (!dependent[i].is_used)
            warn_if_changed(warnings, testbed->settings, dependent[i].key, dependent[i].needs,
                            " above ", "0");
    if (!weft_settings_flag(testbed->settings, "link.retry"))
        warn_if_changed(warnings, testbed->settings, "link.retry_timeout", "link.retry", "=",
                        "true");
}

static bool any_class_has(const WeftTestbed *testbed, const char *key, const char *value)
{
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (g_str_equal(weft_settings_text(testbed->classes[i].settings, key), value))
            return true;
    return false;
}

/* The defaults, and every class's own value. */
static void warn_if_any_changed(json_t *warnings, const WeftTestbed *testbed, const char *key,
                                const char *needs, const char *value)
{
    warn_if_changed(warnings, testbed->settings, key, needs, "=", value);
    const char *own;
    for (size_t i = 0; (own = weft_settings_class_key(testbed->settings, i)); i++)
        if (g_str_equal(weft_settings_find(testbed->settings, own, NULL)->name, key))
            warn_if_changed(warnings, testbed->settings, own, needs, "=", value);
}

static bool has_collective(const WeftTestbed *testbed)
{
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (testbed->classes[i].tasks && testbed->classes[i].tasks->graph->call_count > 0)
            return true;
    return false;
}

static bool has_trace(const WeftTestbed *testbed)
{
    for (uint32_t i = 0; i < testbed->class_count; i++)
        if (weft_has_trace(testbed->classes[i].settings))
            return true;
    return false;
}

static void warn_of_unused_motif_settings(json_t *warnings, const WeftTestbed *testbed)
{
    static const struct {
        const char *key, *patterns;
    } keys[] = {
        { "motif.size", "halo, sweep, fft or training" },
        { "motif.compute", "halo, sweep, fft or training" },
        { "motif.grid", "halo, sweep or fft" },
        { "motif.dimensions", "halo" },
        { "motif.periodic", "halo" },
        { "motif.blocks", "sweep" },
        { "motif.tensor", "training" },
        { "motif.pipeline", "training" },
        { "motif.data", "training" },
        { "motif.layers", "training" },
        { "motif.gradients", "training" },
        { "motif.microbatches", "training" },
        { "motif.schedule", "training" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
        bool is_used = false;
        for (uint32_t at = 0; at < testbed->class_count; at++) {
            const WeftPattern *pattern = testbed->classes[at].traffic.pattern;
            is_used |= pattern->motif && strstr(keys[i].patterns, pattern->name);
        }
        if (!is_used)
            warn_if_any_changed(warnings, testbed, keys[i].key, "traffic.pattern",
                                keys[i].patterns);
    }
}

void weft_warn_of_unused_settings(json_t *warnings, const WeftTestbed *testbed)
{
    static const struct {
        const char *key, *needs, *value;
    } dependent[] = {
        { "collective.operation", "collective.algorithm", "in-switch" },
        { "collective.type", "collective.algorithm", "in-switch" },
        { "traffic.shift", "traffic.pattern", "shift" },
        { "traffic.hotspot_share", "traffic.pattern", "hotspot" },
        { "traffic.burst", "traffic.arrivals", "bursty" },
    };
    const WeftSettings *settings = testbed->settings;
    for (size_t i = 0; i < G_N_ELEMENTS(dependent); i++)
        if (!any_class_has(testbed, dependent[i].needs, dependent[i].value))
            warn_if_any_changed(warnings, testbed, dependent[i].key, dependent[i].needs,
                                dependent[i].value);
    if (!testbed->groups) {
        const char *needs = "in-switch under model=generic or infiniband";
        warn_if_any_changed(warnings, testbed, "collective.window", "collective.algorithm", needs);
        warn_if_any_changed(warnings, testbed, "switch.combine_delay", "collective.algorithm",
                            needs);
    }
    if (!has_trace(testbed)) {
        warn_if_any_changed(warnings, testbed, "trace.time_unit", "traffic.file", "a trace");
        warn_if_any_changed(warnings, testbed, "trace.compute_scale", "traffic.file", "a trace");
    }
    if (!has_collective(testbed))
        warn_if_any_changed(warnings, testbed, "collective.algorithm", "traffic.pattern",
                            "allreduce or another collective");
    if (!weft_testbed_has_application(testbed))
        warn_if_any_changed(warnings, testbed, "mpi.eager_limit", "traffic.file",
                            "FILE, or a motif");
    warn_of_unused_motif_settings(warnings, testbed);
    if (weft_settings_is_auto(settings, "node.rate"))
        warn_if_changed(warnings, settings, "node.delay", "node.rate", "", "");
    else if (!testbed->network.nodes)
        warn_if_changed(warnings, settings, "node.rate", "a node that has several hosts", "", "");
    /* A preset changes these without the user's asking. */
    if (!testbed->machine->apply_preset)
        warn_of_idle_mechanisms(warnings, testbed);
    const WeftMachine *other;
    for (size_t i = 0; (other = weft_machine_at(i)); i++)
        for (const WeftSetting *setting = other->settings;
             other != testbed->machine && setting && setting->name; setting++)
            warn_if_any_changed(warnings, testbed, setting->name, "model", other->name);
    if (weft_testbed_is_finite(testbed) && (!weft_settings_is_auto(settings, "run.warmup") ||
                                            !weft_settings_is_auto(settings, "run.duration")))
        weft_add_finding(warnings, "unused-run-length",
                         "a finite workload has no warm-up and runs to its end, so run.warmup and "
                         "run.duration were not used");
}
