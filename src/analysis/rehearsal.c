#include "analysis/rehearsal.h"

#include "base/json_values.h"
#include "results/json_path.h"
#include "run/run.h"

typedef struct {
    const WeftFabric *fabric;
    WeftSettings *settings;
    WeftSeries series;
} Rehearsal;

typedef struct {
    double completion_ns, throughput_gbps;
} Figures;

static bool simulate(Rehearsal *rehearsal, const WeftSettings *settings, Figures *figures,
                     GError **error)
{
    WeftRunOptions options = { .threads = 1,
                               .progress = { weft_report_series, &rehearsal->series } };
    g_auto(WeftRunResult) run = weft_run(rehearsal->fabric, settings, &options, error);
    rehearsal->series.done++;
    *figures = (Figures){ run.completion_ns, run.throughput_gbps };
    return run.document != NULL;
}

static json_t *figures_to_json(Figures figures)
{
    return json_pack("{so so}", "completion_ns", weft_json_measure(figures.completion_ns),
                     "throughput_gbps", weft_json_measure(figures.throughput_gbps));
}

/* Null if the traffic cannot run without the part, as when that holds a rank of a trace. */
static json_t *simulate_without(Rehearsal *rehearsal, const char *key, const char *part)
{
    g_autoptr(WeftSettings) settings = weft_settings_copy(rehearsal->settings);
    const char *earlier = weft_settings_text(settings, key);
    g_autofree char *faults = g_strconcat(earlier, *earlier ? "," : "", part, NULL);
    Figures figures;
    return weft_settings_set(settings, key, faults, NULL) &&
                   simulate(rehearsal, settings, &figures, NULL)
               ? figures_to_json(figures)
               : json_null();
}

static void simulate_each(Rehearsal *rehearsal, json_t *parts, const char *key)
{
    for (size_t i = 0; i < json_array_size(parts); i++) {
        json_t *part = json_array_get(parts, i);
        const char *name = json_string_value(json_object_get(part, "name"));
        json_object_set_new(part, "simulated", simulate_without(rehearsal, key, name));
    }
}

bool weft_rehearse_failures(const WeftSubject *subject, json_t *ranked,
                            const WeftRunOptions *options, GError **error)
{
    json_t *switches = weft_json_at(ranked, "switches.worst");
    json_t *links = weft_json_at(ranked, "links.worst");
    g_autoptr(WeftSettings) settings = weft_settings_copy(subject->settings);
    /* At a light load no failure would show. */
    if (weft_settings_is_auto(settings, "traffic.interval"))
        weft_settings_resolve(settings, "traffic.load", "1");
    Rehearsal rehearsal = { subject->fabric,
                            settings,
                            { options->progress,
                              .count = 1 + json_array_size(switches) + json_array_size(links) } };
    Figures intact;
    if (!simulate(&rehearsal, settings, &intact, error))
        return false;
    json_object_set_new(ranked, "simulated", figures_to_json(intact));
    simulate_each(&rehearsal, switches, "faults.switches");
    simulate_each(&rehearsal, links, "faults.links");
    return true;
}
