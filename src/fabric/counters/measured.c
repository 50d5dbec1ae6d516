#include "fabric/counters/measured.h"

#include "fabric/counters/findings.h"
#include "fabric/counters/placement.h"
#include "fabric/inspection/finding.h"

enum {
    MOST_FILES = 2,
    FEWEST_DIFFERING_CABLES = 4,
    ONE_DIFFERING_CABLE_IN = 3,
    FEWEST_WORDS_COMPARED = 1 << 16, /* more than reading the counters sends */
};

typedef struct {
    uint32_t read, reset, without_baseline;
} Tally;

static bool is_saturated(const WeftSample *sample, WeftIbCounter counter)
{
    return !weft_counter_in(sample->wide, counter) &&
           sample->values[counter] == weft_ib_counter_limit(counter);
}

/* A narrow counter that was stuck says nothing of where its wide twin stood. */
static bool is_baseline(const WeftSample *before, const WeftSample *after, WeftIbCounter counter)
{
    return weft_counter_in(before->stated, counter) &&
           !(is_saturated(before, counter) && after->values[counter] > before->values[counter]);
}

/* A counter that fell was cleared, and has since counted all that it shows. `before` may be NULL.
 */
static WeftPortCounts count_port(const WeftSample *before, const WeftSample *after, Tally *tally)
{
    WeftPortCounts counts = { 0 };
    bool is_reset = false;
    for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++) {
        if (!weft_counter_in(after->stated, counter) ||
            (before && !is_baseline(before, after, counter)))
            continue;
        uint64_t start = before ? before->values[counter] : 0, end = after->values[counter];
        bool is_stuck = is_saturated(after, counter);
        counts.values[counter] = end >= start ? end - start : is_stuck ? 0 : end;
        counts.known |= 1u << counter;
        counts.saturated |= (WeftCounterSet)is_stuck << counter;
        is_reset |= end < start && !is_stuck;
    }
    tally->read += counts.known != 0;
    tally->reset += is_reset;
    tally->without_baseline += after->stated && !counts.known;
    return counts;
}

/* What one end of a cable between switches sent, the other received. Where LIDs alone place the
 * readings, that tells of a like fabric with other cables. Totals are not compared, for their ages
 * may differ. */
static bool check_ends_agree(const WeftMeasuredCounters *measured, const char *name, GError **error)
{
    const WeftFabric *fabric = measured->fabric;
    uint32_t compared = 0, differing = 0;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        uint32_t peer = fabric->ports[port].peer;
        if (MAX(port, peer) >= weft_host_port(fabric, 0) ||
            !weft_is_counted_whole(&measured->ports[port], WEFT_IB_PORT_XMIT_DATA) ||
            !weft_is_counted_whole(&measured->ports[peer], WEFT_IB_PORT_RCV_DATA))
            continue;
        uint64_t sent = measured->ports[port].values[WEFT_IB_PORT_XMIT_DATA];
        uint64_t received = measured->ports[peer].values[WEFT_IB_PORT_RCV_DATA];
        if (MAX(sent, received) < FEWEST_WORDS_COMPARED)
            continue;
        compared++;
        differing += MIN(sent, received) < MAX(sent, received) / 2;
    }
    return differing < FEWEST_DIFFERING_CABLES || ONE_DIFFERING_CABLE_IN * differing <= compared ||
           weft_refuse(error,
                       "the counters are from another fabric, or its LIDs have changed: in %s, the "
                       "two ends of %u of %u busy links disagree on the data that crossed",
                       name, differing, compared);
}

WeftCounterSet weft_grown_counters(const WeftPortCounts *counts)
{
    WeftCounterSet grown = 0;
    for (WeftIbCounter counter = 0; counter < WEFT_IB_COUNTER_COUNT; counter++)
        grown |= (WeftCounterSet)(counts->values[counter] > 0) << counter;
    return grown;
}

/* Those that hide what a finding would rest on. Errors that grew to their limit are a finding. */
static WeftCounterSet blinded_counters(const WeftPortCounts *counts)
{
    return counts->saturated &
           ((WEFT_CABLE_COUNTERS & ~weft_grown_counters(counts)) | 1u << WEFT_IB_PORT_XMIT_WAIT);
}

static void warn_of_saturation(const WeftMeasuredCounters *measured, json_t *warnings)
{
    const WeftFabric *fabric = measured->fabric;
    g_autoptr(GArray) ports = g_array_new(false, false, sizeof(uint32_t));
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (fabric->ports[port].peer != WEFT_NONE && blinded_counters(&measured->ports[port]))
            g_array_append_val(ports, port);
    if (ports->len == 0)
        return;
    json_t *finding = weft_report_finding(
        warnings, "counters-saturated", WEFT_SEVERITY_WARNING, 0,
        "%u port%s a counter stuck at its limit, which may hide errors or congestion.", ports->len,
        ports->len == 1 ? " has" : "s have");
    weft_finding_advise(finding, "Clear the counters, or read those of 64 bits with perfquery -x.");
    for (guint i = 0; i < ports->len; i++) {
        uint32_t port = g_array_index(ports, uint32_t, i);
        const WeftPortCounts *counts = &measured->ports[port];
        weft_finding_add_cable(
            finding, fabric, port,
            weft_ib_counter_name((WeftIbCounter)g_bit_nth_lsf(blinded_counters(counts), -1)));
    }
}

static void warn_of_resets(Tally tally, json_t *warnings)
{
    if (2 * tally.reset <= tally.read)
        return;
    weft_finding_advise(weft_report_finding(warnings, "counters-reset", WEFT_SEVERITY_NOTE, 0,
                                            "The counters of %u of %u ports fell, so they count "
                                            "from a reset between the two readings.",
                                            tally.reset, tally.read),
                        "Give the earlier file first. After clearing counters, give one file.");
}

typedef struct {
    WeftSample *samples;
    bool is_by_lid, is_simulated;
} Snapshot;

static bool take_snapshot(Snapshot *snapshot, const WeftMeasuredCounters *measured,
                          const char *path, uint32_t lmc, json_t *warnings, GError **error)
{
    g_autoptr(WeftCounterFile) file = weft_counter_file_read(path, error);
    if (!file)
        return false;
    json_array_append_new(json_object_get(measured->summary, "files"),
                          json_pack("{s:s, s:s}", "name", file->name, "format", file->format));
    snapshot->is_by_lid = g_str_equal(file->format, "perfquery");
    snapshot->is_simulated = file->is_simulated;
    snapshot->samples = weft_place_readings(file, measured->fabric, lmc, warnings, error);
    return snapshot->samples != NULL;
}

static void snapshot_clear(Snapshot *snapshot)
{
    g_free(snapshot->samples);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Snapshot, snapshot_clear)

static Tally count_ports(WeftMeasuredCounters *measured, const WeftSample *before,
                         const WeftSample *after)
{
    const WeftFabric *fabric = measured->fabric;
    Tally tally = { 0 }, of_uncabled = { 0 };
    json_int_t cabled = 0;
    for (uint32_t port = 0; port < fabric->port_count; port++) {
        bool is_cabled = fabric->ports[port].peer != WEFT_NONE;
        cabled += is_cabled;
        measured->ports[port] = count_port(before ? &before[port] : NULL, &after[port],
                                           is_cabled ? &tally : &of_uncabled);
    }
    json_object_update_new(measured->summary,
                           json_pack("{s:b, s:I, s:I, s:I, s:I}", "is_growth", measured->is_growth,
                                     "cabled_ports", cabled, "ports_read", (json_int_t)tally.read,
                                     "ports_reset", (json_int_t)tally.reset,
                                     "ports_without_baseline", (json_int_t)tally.without_baseline));
    return tally;
}

WeftMeasuredCounters *weft_measured_counters_read(const WeftFabric *fabric,
                                                  const char *const *paths, uint32_t lmc,
                                                  json_t *warnings, GError **error)
{
    guint count = g_strv_length((char **)paths);
    if (count > MOST_FILES) {
        weft_refuse(error, "--counters takes one file, or an earlier and a later one, not %u",
                    count);
        return NULL;
    }
    g_autoptr(WeftMeasuredCounters) measured = g_new(WeftMeasuredCounters, 1);
    *measured = (WeftMeasuredCounters){ fabric, g_new0(WeftPortCounts, fabric->port_count),
                                        count == MOST_FILES, json_pack("{s:[]}", "files") };
    const char *last = paths[count - 1];
    g_auto(Snapshot) before = { 0 };
    g_auto(Snapshot) after = { 0 };
    if ((measured->is_growth &&
         !take_snapshot(&before, measured, paths[0], lmc, warnings, error)) ||
        !take_snapshot(&after, measured, last, lmc, warnings, error))
        return NULL;
    Tally tally = count_ports(measured, before.samples, after.samples);
    if (tally.read == 0 && tally.without_baseline > 0) {
        weft_refuse(error, "%s and %s have no port's counters in common", paths[0], last);
        return NULL;
    }
    bool span_one_time = measured->is_growth ? tally.reset == 0 : after.is_simulated;
    if (after.is_by_lid && span_one_time && !check_ends_agree(measured, last, error))
        return NULL;
    warn_of_resets(tally, warnings);
    warn_of_saturation(measured, warnings);
    return g_steal_pointer(&measured);
}

void weft_measured_counters_free(WeftMeasuredCounters *measured)
{
    if (!measured)
        return;
    g_free(measured->ports);
    json_decref(measured->summary);
    g_free(measured);
}
