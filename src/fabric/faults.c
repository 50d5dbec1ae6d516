#include "fabric/faults.h"

#include "base/random.h"
#include "config/declaring.h"
#include "fabric/host_list.h"
#include "fabric/names.h"

#include <string.h>

const WeftSetting weft_fault_settings[] = {
    { "faults.links", WEFT_SETTING_TEXT, "0",
      .help = "links that fail: a count to draw, or ports; each may have a time, as in "
              "leaf0[19]@50us" },
    { "faults.switches", WEFT_SETTING_TEXT, "0",
      .help = "switches that fail: a count to draw, or names; each may have a time, as in 3@1ms" },
    { "faults.degraded", WEFT_SETTING_TEXT, "0",
      .help = "links that slow down, each with a rate or share and perhaps a time, as in "
              "leaf0[19]:1xEDR or 3:50%@1ms" },
    { "faults.reroute_delay", WEFT_SETTING_TIME, "100us", 0, 1e18, .needs = WEFT_WITH_REROUTING,
      .help = "time from a fault to new routes, where no subnet manager makes them" },
    { 0 },
};

typedef struct {
    const WeftFabric *fabric;
    uint64_t seed;
    GArray *faults;
    bool *port_fails, *switch_fails;
    bool reads_links, reads_rates;
    WeftFault item;          /* the time and rate of the one being read */
    const WeftTime *down_ps; /* with rates: of the links that fail outright */
} Reader;

static void mark_cable(const Reader *reader, uint32_t port)
{
    uint32_t peer = reader->fabric->ports[port].peer;
    if (peer != WEFT_NONE)
        reader->port_fails[port] = reader->port_fails[peer] = true;
}

/* A part is a switch's port, or a switch. */
static void add_fault(const Reader *reader, uint32_t part, bool is_drawn)
{
    const WeftFabric *fabric = reader->fabric;
    WeftFault fault = reader->item;
    fault.at = part;
    fault.local_port = WEFT_NONE;
    fault.is_drawn = is_drawn;
    if (reader->reads_links) {
        fault.at = fabric->ports[part].device;
        fault.local_port = weft_local_port(fabric, part);
        mark_cable(reader, part);
    } else {
        reader->switch_fails[part] = true;
    }
    g_array_append_val(reader->faults, fault);
}

static bool add_named_switch(const char *name, void *context, GError **error)
{
    const Reader *reader = context;
    uint32_t at;
    if (!weft_find_switch(reader->fabric, name, &at, error))
        return false;
    if (reader->switch_fails[at])
        return weft_refuse(error, "%s is named twice", name);
    add_fault(reader, at, false);
    return true;
}

static bool add_named(Reader *reader, const char *text, GError **error)
{
    uint32_t part = 0;
    if (!reader->reads_links)
        return weft_find_switch(reader->fabric, text, &part, NULL)
                   ? add_named_switch(text, reader, error)
                   : weft_host_list_each(text, add_named_switch, reader, error);
    if (!weft_find_cabled_port(reader->fabric, text, &part, error))
        return false;
    if (part >= weft_host_port(reader->fabric, 0))
        part = reader->fabric->ports[part].peer;
    if (reader->port_fails[part])
        return weft_refuse(error, "the link at %s is named twice", text);
    add_fault(reader, part, false);
    return true;
}

static bool may_be_drawn(const Reader *reader, uint32_t part)
{
    const WeftFabric *fabric = reader->fabric;
    if (!reader->reads_links)
        return !reader->switch_fails[part];
    if (reader->down_ps && reader->down_ps[part] != WEFT_NEVER)
        return false;
    return fabric->ports[part].peer < part && !reader->port_fails[part] &&
           !fabric->link_types[fabric->ports[part].link_type].is_built_in &&
           !reader->switch_fails[fabric->ports[part].device] &&
           !reader->switch_fails[weft_neighbour(fabric, part)];
}

/* The first of a shuffle, so that a larger count takes the same parts and more. */
static bool add_drawn(const Reader *reader, uint64_t count, GError **error)
{
    uint32_t end =
        reader->reads_links ? weft_host_port(reader->fabric, 0) : reader->fabric->switch_count;
    g_autofree uint32_t *parts = g_new0(uint32_t, end + 1);
    uint32_t left = 0;
    for (uint32_t part = 0; part < end; part++)
        if (may_be_drawn(reader, part))
            parts[left++] = part;
    if (count > left)
        return weft_refuse(error, "there are only %u %s to draw from", left,
                           reader->reads_links ? "links between sound switches" : "switches");
    uint32_t stream = (uint32_t)reader->reads_links + reader->reads_rates;
    for (; count > 0; count--) {
        WeftDraw draw = weft_draw(reader->seed, stream, WEFT_DRAW_FAULT, left);
        uint32_t place = weft_random_below(draw.words[0], left);
        add_fault(reader, parts[place], true);
        parts[place] = parts[--left];
    }
    return true;
}

static bool read_rate(WeftFault *fault, char *text, GError **error)
{
    bool is_percent = g_str_has_suffix(text, "%");
    if (is_percent)
        text[strlen(text) - 1] = '\0';
    if (weft_parse_real(text, &fault->share, is_percent ? error : NULL)) {
        fault->share /= is_percent ? 100 : 1;
        return (fault->share > 0 && fault->share <= 1) ||
               weft_refuse(error, "a share lies above 0 and up to 100%%; a link with no rate left "
                                  "belongs in faults.links");
    }
    if (is_percent)
        return false;
    weft_parse_link_speed(text, &fault->slower.named, NULL);
    return weft_parse_rate(text, &fault->slower.bits_per_s, error);
}

/* Takes the rate off the end of an item. */
static bool cut_rate(Reader *reader, char *item, GError **error)
{
    char *colon = strrchr(item, ':');
    if (!colon)
        return g_str_equal(g_strstrip(item), "0") ||
               weft_refuse(error, "'%.80s' has no rate; write it like leaf0[5]:1xEDR or 3:50%%",
                           item);
    *colon = '\0';
    return read_rate(&reader->item, g_strstrip(colon + 1), error);
}

static bool read_item(Reader *reader, char *item, bool takes_counts, GError **error)
{
    char *sign = strrchr(item, '@');
    reader->item = (WeftFault){ 0 };
    if (sign) {
        *sign = '\0';
        if (!weft_parse_time(g_strstrip(sign + 1), &reader->item.time_ps, error))
            return false;
        if ((double)reader->item.time_ps > 1e18)
            return weft_refuse(error, "a fault may be at most %s into the run",
                               weft_show_time(1e18).text);
    }
    if (reader->reads_rates && !cut_rate(reader, item, error))
        return false;
    if (!*g_strstrip(item))
        return weft_refuse(error, "a count or a name is missing");
    uint64_t count;
    if (weft_parse_count(item, &count, NULL))
        return !takes_counts || count == 0 || add_drawn(reader, count, error);
    return takes_counts || add_named(reader, item, error);
}

static bool read_items(Reader *reader, const char *list, bool takes_counts, GError **error)
{
    while (*list) {
        size_t length = weft_list_item_length(list);
        g_autofree char *item = g_strndup(list, length);
        if (!read_item(reader, item, takes_counts, error))
            return false;
        list += length + (list[length] == ',');
    }
    return true;
}

/* Names first, so that no draw takes one of them. */
static bool read_key(Reader *reader, const WeftSettings *settings, const char *key, GError **error)
{
    const char *list = weft_settings_text(settings, key);
    if (read_items(reader, list, false, error) && read_items(reader, list, true, error))
        return true;
    g_prefix_error(error, "%s: ", key);
    return false;
}

static int earliest_first(const void *first, const void *second)
{
    const WeftFault *a = first, *b = second;
    return (a->time_ps > b->time_ps) - (a->time_ps < b->time_ps);
}

/* With `down_ps`, the links that slow down; without, the parts that fail. */
static GArray *read_faults(const WeftFabric *fabric, const WeftSettings *settings,
                           const WeftTime *down_ps, GError **error)
{
    g_autoptr(GArray) faults = g_array_new(false, false, sizeof(WeftFault));
    g_autofree bool *port_fails = g_new0(bool, fabric->port_count);
    g_autofree bool *switch_fails = g_new0(bool, fabric->switch_count);
    uint64_t seed = weft_settings_count(settings, "run.seed");
    Reader reader = { fabric, seed, faults, port_fails, switch_fails, .down_ps = down_ps };
    if (!down_ps && !read_key(&reader, settings, "faults.switches", error))
        return NULL;
    reader.reads_links = true;
    reader.reads_rates = down_ps != NULL;
    if (!read_key(&reader, settings, down_ps ? "faults.degraded" : "faults.links", error))
        return NULL;
    g_array_sort(faults, earliest_first);
    return g_steal_pointer(&faults);
}

GArray *weft_read_faults(const WeftFabric *fabric, const WeftSettings *settings, GError **error)
{
    return read_faults(fabric, settings, NULL, error);
}

GArray *weft_read_degraded(const WeftFabric *fabric, const WeftSettings *settings,
                           const GArray *failures, GError **error)
{
    if (g_str_equal(weft_settings_text(settings, "faults.degraded"), "0"))
        return g_array_new(false, false, sizeof(WeftFault));
    g_autofree WeftTime *down_ps = weft_fault_times(failures, fabric);
    return read_faults(fabric, settings, down_ps, error);
}

guint weft_count_faults(const GArray *faults, WeftTime time_ps)
{
    guint count = 0;
    while (count < faults->len && g_array_index(faults, WeftFault, count).time_ps <= time_ps)
        count++;
    return count;
}

/* A share of a named speed is, if it can be, fewer lanes of that speed. */
static WeftLinkSpeed narrow(WeftLinkSpeed link, double share)
{
    double width = link.width * share;
    bool is_standard = width == 1 || width == 2 || width == 4 || width == 8 || width == 12;
    return is_standard ? (WeftLinkSpeed){ (unsigned)width, link.speed } : (WeftLinkSpeed){ 0 };
}

bool weft_degrade(const WeftFabric *fabric, const WeftFault *fault, WeftLinkType *type,
                  GError **error)
{
    double bits_per_s =
        fault->share > 0 ? fault->share * type->bits_per_s : fault->slower.bits_per_s;
    if (bits_per_s > type->bits_per_s || bits_per_s < WEFT_SLOWEST_BITS_PER_S) {
        g_autofree char *name = weft_port_name(fabric, weft_fault_port(fabric, fault));
        return weft_refuse(
            error, "faults.degraded: the link at %s can slow from its %s down to %s, so not to %s",
            name, weft_show_rate(type->bits_per_s).text,
            weft_show_rate(WEFT_SLOWEST_BITS_PER_S).text, weft_show_rate(bits_per_s).text);
    }
    type->bits_per_s = bits_per_s;
    type->named = fault->share > 0 ? narrow(type->named, fault->share) : fault->slower.named;
    return true;
}

WeftTime *weft_fault_times(const GArray *faults, const WeftFabric *fabric)
{
    WeftTime *down_ps = g_new(WeftTime, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        down_ps[port] = WEFT_NEVER;
    for (guint i = faults->len; i-- > 0;) {
        WeftFault fault = g_array_index(faults, WeftFault, i);
        bool is_switch = fault.local_port == WEFT_NONE;
        uint32_t port = fabric->first_port[fault.at] + (is_switch ? 0 : fault.local_port);
        for (uint32_t end = is_switch ? fabric->first_port[fault.at + 1] : port + 1; port < end;
             port++)
            if (fabric->ports[port].peer != WEFT_NONE)
                down_ps[port] = down_ps[fabric->ports[port].peer] = fault.time_ps;
    }
    return down_ps;
}

WeftRemnant *weft_remnant_at(const GArray *faults, const WeftFabric *fabric, WeftTime time_ps)
{
    g_autofree WeftTime *down_ps = weft_fault_times(faults, fabric);
    g_autofree bool *is_dead = g_new0(bool, fabric->port_count);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        is_dead[port] = down_ps[port] <= time_ps;
    return weft_remnant_new(fabric, is_dead);
}
