#include "machines/capture/capture.h"

#include "base/memory.h"
#include "base/output_file.h"
#include "fabric/names.h"

struct WeftCapturePlan {
    const WeftSettings *settings;
    const char *file_key;
    WeftTime start_ps;
    uint32_t most_packets;
    uint32_t interfaces[]; /* for each sending port, or WEFT_NONE */
};

/* What one partition has seen. */
typedef struct {
    _Alignas(WEFT_CACHE_LINE_BYTES) GArray *sightings;
    WeftTime last_wanted_ps;
    uint64_t seen;
} Log;

struct WeftCapture {
    const WeftCapturePlan *plan;
    const WeftCaptureFormat *format;
    const void *context;
    uint32_t log_count;
    Log *logs;
};

static bool choose_ports(WeftCapturePlan *plan, const WeftFabric *fabric, const char *list,
                         GError **error)
{
    g_autoptr(GArray) ports = weft_find_each(fabric, list, weft_find_cabled_port, error);
    if (!ports)
        return false;
    memset(plan->interfaces, 0xff, fabric->port_count * sizeof *plan->interfaces);
    for (guint i = 0; i < ports->len; i++) {
        uint32_t port = g_array_index(ports, uint32_t, i);
        if (plan->interfaces[port] != WEFT_NONE)
            continue;
        plan->interfaces[port] = 2 * i;
        plan->interfaces[fabric->ports[port].peer] = 2 * i + 1;
    }
    return true;
}

static bool check_file(const char *path, const WeftSettings *settings, GError **error)
{
    /* The ending also keeps it from replacing a scenario, a fabric or a result. */
    g_autofree char *lower = g_ascii_strdown(path, -1);
    if (!g_str_has_suffix(lower, ".pcap"))
        return weft_refuse(error, "the name %s must end in .pcap", path);
    if (weft_settings_count(settings, "run.seeds") > 1)
        return weft_refuse(error, "each seed would write over the last; leave out run.seeds, and "
                                  "choose one with run.seed");
    return weft_check_writable(path, error);
}

/* The string lasts for ever. */
static const char *key_of(const char *section, const char *name)
{
    g_autofree char *key = g_strconcat(section, ".capture.", name, NULL);
    return g_intern_string(key);
}

bool weft_plan_capture(const char *section, const WeftFabric *fabric, const WeftSettings *settings,
                       WeftCapturePlan **plan, GError **error)
{
    const char *file_key = key_of(section, "file"), *ports_key = key_of(section, "ports");
    const char *path = weft_settings_text(settings, file_key);
    if (!*path)
        return true;
    if (!check_file(path, settings, error)) {
        g_prefix_error(error, "%s: ", file_key);
        return false;
    }
    *plan = g_malloc(sizeof **plan + fabric->port_count * sizeof(uint32_t));
    **plan = (WeftCapturePlan){
        .settings = settings,
        .file_key = file_key,
        .start_ps = weft_settings_time_ps(settings, key_of(section, "start")),
        .most_packets = (uint32_t)weft_settings_count(settings, key_of(section, "packets")),
    };
    if (choose_ports(*plan, fabric, weft_settings_text(settings, ports_key), error))
        return true;
    g_prefix_error(error, "%s: ", ports_key);
    return false;
}

static GArray *new_sightings(const WeftCapture *capture)
{
    return g_array_new(false, true, (guint)capture->format->sighting_bytes);
}

static WeftSighting *sighting_at(GArray *sightings, size_t index)
{
    return (void *)(sightings->data + index * g_array_get_element_size(sightings));
}

WeftCapture *weft_capture_new(const WeftCapturePlan *plan, uint32_t partition_count,
                              const WeftCaptureFormat *format, const void *context)
{
    if (!plan)
        return NULL;
    WeftCapture *capture = g_new(WeftCapture, 1);
    *capture = (WeftCapture){ plan, format, context, partition_count,
                              g_aligned_alloc(partition_count, sizeof(Log), _Alignof(Log)) };
    for (uint32_t i = 0; i < capture->log_count; i++)
        capture->logs[i] = (Log){ new_sightings(capture), WEFT_NEVER, 0 };
    return capture;
}

void weft_capture_free(WeftCapture *capture)
{
    if (!capture)
        return;
    for (uint32_t i = 0; i < capture->log_count; i++)
        g_array_unref(capture->logs[i].sightings);
    g_aligned_free(capture->logs);
    g_free(capture);
}

/* A total order, since a port starts one packet at a time. */
static int compare_sightings(const void *first, const void *second)
{
    const WeftSighting *a = first, *b = second;
    if (a->time_ps != b->time_ps)
        return a->time_ps < b->time_ps ? -1 : 1;
    return (a->port > b->port) - (a->port < b->port);
}

static void keep_earliest(GArray *sightings, uint32_t count)
{
    g_array_sort(sightings, compare_sightings);
    g_array_set_size(sightings, MIN(sightings->len, count));
}

void *weft_capture_note(WeftCapture *capture, uint32_t partition, uint32_t port, WeftTime time_ps)
{
    const WeftCapturePlan *plan = capture->plan;
    if (plan->interfaces[port] == WEFT_NONE || time_ps < plan->start_ps)
        return NULL;
    Log *log = &capture->logs[partition];
    log->seen++;
    /* A partition's devices take their turns only roughly in order of time, so the first packets
     * seen are not always the earliest. */
    if (log->sightings->len == 2 * plan->most_packets) {
        keep_earliest(log->sightings, plan->most_packets);
        log->last_wanted_ps = sighting_at(log->sightings, plan->most_packets - 1)->time_ps;
    }
    if (time_ps > log->last_wanted_ps)
        return NULL;
    g_array_set_size(log->sightings, log->sightings->len + 1);
    WeftSighting *sighting = sighting_at(log->sightings, log->sightings->len - 1);
    *sighting = (WeftSighting){ time_ps, port, plan->interfaces[port] };
    return sighting;
}

void *weft_capture_find(WeftCapture *capture, uint32_t partition, uint32_t port, WeftTime time_ps)
{
    const Log *log = &capture->logs[partition];
    if (capture->plan->interfaces[port] == WEFT_NONE || time_ps > log->last_wanted_ps)
        return NULL;
    for (size_t i = log->sightings->len; i-- > 0;) {
        WeftSighting *sighting = sighting_at(log->sightings, i);
        if (sighting->port == port && sighting->time_ps == time_ps)
            return sighting;
    }
    return NULL;
}

static void write_file(const WeftCapture *capture, GArray *sightings, GError **error)
{
    WeftPcapFile *file = capture->format->open();
    for (size_t i = 0; i < sightings->len; i++)
        capture->format->add(file, capture->context, sighting_at(sightings, i));
    weft_pcap_close(file, weft_settings_text(capture->plan->settings, capture->plan->file_key),
                    error);
}

bool weft_capture_finish(WeftCapture *capture, const WeftWorld *world, json_t *result,
                         GError **error)
{
    if (!capture)
        return true;
    g_autoptr(GArray) all = new_sightings(capture);
    uint64_t seen = 0;
    for (const Log *log = capture->logs; log < capture->logs + capture->log_count; log++) {
        g_array_append_vals(all, log->sightings->data, log->sightings->len);
        keep_earliest(all, capture->plan->most_packets);
        seen += log->seen;
    }
    weft_world_gather(world, all);
    keep_earliest(all, capture->plan->most_packets);
    weft_world_sum(world, &seen, sizeof seen);
    json_object_set_new(result, "capture",
                        json_pack("{s:I, s:I}", "packets", (json_int_t)all->len, "omitted",
                                  (json_int_t)(seen - all->len)));
    if (weft_world_rank(world) == 0)
        write_file(capture, all, error);
    return weft_world_agree(world, error);
}
