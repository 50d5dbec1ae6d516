#include "fabric/names.h"

#include "fabric/aliases.h"
#include "fabric/generated_names.h"
#include "fabric/host_list.h"
#include "fabric/inspection/anatomy.h"
#include "fabric/inventory.h"

#include <string.h>

enum {
    CANDIDATES_SHOWN = 8,
};

char *weft_device_name(const WeftFabric *fabric, uint32_t device)
{
    return fabric->inventory ? g_strdup(fabric->inventory->devices[device].name)
                             : weft_generated_name(fabric, device);
}

char *weft_shorten_name(const char *name)
{
    const char *own = g_str_has_prefix(name, "MF0;") ? name + strlen("MF0;") : NULL;
    const char *model = own ? strrchr(own, ':') : NULL;
    if (!model || model == own)
        return g_strdup(name);
    const char *rest = model + strcspn(model, "/ ");
    /* The only chip of a switch needs no number. */
    if (g_str_has_prefix(rest, "/U1") && (!rest[3] || rest[3] == ' '))
        rest += strlen("/U1");
    return g_strdup_printf("%.*s%s", (int)(model - own), own, rest);
}

char *weft_short_name(const WeftFabric *fabric, uint32_t device)
{
    g_autofree char *name = weft_device_name(fabric, device);
    return weft_shorten_name(name);
}

char *weft_short_port_name(const WeftFabric *fabric, uint32_t port)
{
    g_autofree char *device = weft_short_name(fabric, fabric->ports[port].device);
    return g_strdup_printf("%s[%u]", device, weft_port_number(fabric, port));
}

uint32_t weft_port_number(const WeftFabric *fabric, uint32_t port)
{
    uint32_t device = fabric->ports[port].device;
    if (fabric->inventory && !weft_is_switch(fabric, device))
        return fabric->inventory->devices[device].port_number;
    return weft_local_port(fabric, port) + 1;
}

char *weft_port_name(const WeftFabric *fabric, uint32_t port)
{
    g_autofree char *device = weft_device_name(fabric, fabric->ports[port].device);
    return g_strdup_printf("%s[%u]", device, weft_port_number(fabric, port));
}

char *weft_port_label(const WeftFabric *fabric, uint32_t port)
{
    const WeftTreeLevel *leaves = &fabric->tree.levels[0];
    uint32_t split = fabric->tree.split, local = weft_local_port(fabric, port);
    if (split <= 1 || fabric->ports[port].device >= leaves->groups)
        return NULL;
    if (local < leaves->down_ports)
        return g_strdup_printf("%u/%u", local / split + 1, local % split + 1);
    uint32_t split_ports = (leaves->down_ports - 1) / split + 1;
    return g_strdup_printf("%u", split_ports + local - leaves->down_ports + 1);
}

static const WeftIdentity *host_identity(const WeftFabric *fabric, uint32_t host)
{
    return &fabric->inventory->devices[fabric->switch_count + host];
}

/* The caller releases the array. NULL if there is no such node. */
static GArray *hosts_of_node(const WeftFabric *fabric, const char *node)
{
    if (!fabric->inventory)
        return weft_generated_node_hosts(fabric, node);
    GArray *hosts = g_hash_table_lookup(fabric->inventory->hosts_by_node, node);
    return hosts ? g_array_ref(hosts) : NULL;
}

char *weft_host_node(const WeftFabric *fabric, uint32_t host)
{
    return fabric->inventory ? g_strdup(host_identity(fabric, host)->node)
                             : weft_generated_node(fabric, host);
}

uint32_t weft_host_rail(const WeftFabric *fabric, uint32_t host)
{
    if (!fabric->inventory)
        return weft_generated_rail(fabric, host);
    g_autoptr(GArray) hosts = hosts_of_node(fabric, host_identity(fabric, host)->node);
    uint32_t rail = 0;
    while (g_array_index(hosts, uint32_t, rail) != host)
        rail++;
    return rail;
}

uint32_t weft_first_host_of_node(const WeftFabric *fabric, uint32_t host)
{
    if (!fabric->inventory)
        return host - weft_generated_rail(fabric, host);
    g_autoptr(GArray) hosts = hosts_of_node(fabric, host_identity(fabric, host)->node);
    return g_array_index(hosts, uint32_t, 0);
}

const char *weft_host_class(const WeftFabric *fabric, uint32_t host)
{
    return fabric->inventory ? host_identity(fabric, host)->host_class
                             : weft_generated_class(fabric, host);
}

uint32_t weft_node_count(const WeftFabric *fabric)
{
    return fabric->inventory ? g_hash_table_size(fabric->inventory->hosts_by_node)
                             : weft_generated_node_count(fabric);
}

static bool is_named(const WeftFabric *fabric, uint32_t device, const char *text)
{
    g_autofree char *name = device == WEFT_NONE ? NULL : weft_device_name(fabric, device);
    return name && g_ascii_strcasecmp(name, text) == 0;
}

static uint32_t look_up(GHashTable *by_name, const char *name)
{
    void *number;
    return g_hash_table_lookup_extended(by_name, name, NULL, &number) ? GPOINTER_TO_UINT(number)
                                                                      : WEFT_NONE;
}

/* Refuses a name that is not among the devices from `first` to before `end`. `like` is the nearest
 * of a generated fabric, whose names are too many to compare one by one. */
static bool refuse_device(const WeftFabric *fabric, const char *text, uint32_t first, uint32_t end,
                          uint32_t like, GError **error)
{
    const char *what = weft_is_switch(fabric, first) ? "switch" : "host";
    if (fabric->inventory) {
        g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
        g_autoptr(GStringChunk) briefs = g_string_chunk_new(1 << 12);
        g_autoptr(GPtrArray) known = g_ptr_array_new();
        for (uint32_t device = first; device < end; device++) {
            const WeftIdentity *identity = &fabric->inventory->devices[device];
            if (identity->node && g_hash_table_add(seen, (char *)identity->node))
                g_ptr_array_add(known, (char *)identity->node);
            g_autofree char *brief = weft_short_name(fabric, device);
            char *name = g_string_chunk_insert(briefs, brief);
            if (g_hash_table_add(seen, name))
                g_ptr_array_add(known, name);
        }
        g_ptr_array_add(known, NULL);
        return weft_refuse_name(error, what, text, (const char *const *)known->pdata);
    }
    g_autofree char *lowest = weft_device_name(fabric, first);
    g_autofree char *highest = weft_device_name(fabric, end - 1);
    g_autofree char *nearest = like == WEFT_NONE ? NULL : weft_device_name(fabric, like);
    g_autofree char *hint = nearest ? g_strdup_printf(" (did you mean '%s'?)", nearest) : NULL;
    return weft_refuse(error, "unknown %s '%.200s'%s; the names run from %s to %s", what, text,
                       hint ? hint : "", lowest, highest);
}

/* The switches, or else the hosts, that answer to an alias, each by its number among those. */
static GArray *answering(const WeftFabric *fabric, const char *text, bool are_switches)
{
    const GArray *devices = weft_devices_answering(fabric, text);
    GArray *found = g_array_new(false, false, sizeof(uint32_t));
    for (guint i = 0; devices && i < devices->len; i++) {
        uint32_t device = g_array_index(devices, uint32_t, i);
        uint32_t number = are_switches ? device : device - fabric->switch_count;
        if (weft_is_switch(fabric, device) == are_switches)
            g_array_append_val(found, number);
    }
    return found;
}

/* The candidates are counted from the device `first`. */
static bool refuse_ambiguous(const WeftFabric *fabric, const char *text, const GArray *candidates,
                             uint32_t first, GError **error)
{
    g_autoptr(GString) names = g_string_new(NULL);
    for (guint i = 0; i < MIN(candidates->len, CANDIDATES_SHOWN); i++) {
        g_autofree char *name =
            weft_device_name(fabric, first + g_array_index(candidates, uint32_t, i));
        g_string_append_printf(names, "%s'%s'", i ? ", " : "", name);
    }
    if (candidates->len > CANDIDATES_SHOWN)
        g_string_append_printf(names, " and %u more", candidates->len - CANDIDATES_SHOWN);
    return weft_refuse(error, "'%.200s' is ambiguous; it could be %s", text, names->str);
}

static bool is_number(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

static uint32_t host_called(const WeftFabric *fabric, const char *text)
{
    if (is_number(text)) {
        uint64_t number = g_ascii_strtoull(text, NULL, 10);
        return number < fabric->host_count ? (uint32_t)number : WEFT_NONE;
    }
    if (fabric->inventory)
        return look_up(fabric->inventory->hosts_by_name, text);
    uint32_t device = weft_generated_host_like(fabric, text);
    return is_named(fabric, device, text) ? device - fabric->switch_count : WEFT_NONE;
}

static bool are_of_one_node(const WeftFabric *fabric, const GArray *hosts)
{
    for (guint i = 1; i < hosts->len; i++)
        if (!g_str_equal(host_identity(fabric, g_array_index(hosts, uint32_t, i))->node,
                         host_identity(fabric, g_array_index(hosts, uint32_t, 0))->node))
            return false;
    return true;
}

/* The one host that the text names, or those of one node. The caller releases the array. */
static GArray *find_hosts(const WeftFabric *fabric, const char *text, GError **error)
{
    uint32_t host = host_called(fabric, text);
    if (host != WEFT_NONE)
        return g_array_append_val(g_array_new(false, false, sizeof host), host);
    if (is_number(text) &&
        (strlen(text) != WEFT_GUID_DIGITS || !weft_devices_answering(fabric, text))) {
        weft_refuse(error, "there is no host %.200s; the hosts are numbered from 0 to %u", text,
                    fabric->host_count - 1);
        return NULL;
    }
    g_autoptr(GArray) hosts = hosts_of_node(fabric, text);
    if (hosts)
        return g_steal_pointer(&hosts);
    hosts = answering(fabric, text, false);
    if (hosts->len > 0 && are_of_one_node(fabric, hosts))
        return g_steal_pointer(&hosts);
    if (hosts->len > 0)
        refuse_ambiguous(fabric, text, hosts, fabric->switch_count, error);
    else if (error)
        refuse_device(fabric, text, fabric->switch_count, weft_device_count(fabric),
                      weft_generated_host_like(fabric, text), error);
    return NULL;
}

bool weft_find_host(const WeftFabric *fabric, const char *text, uint32_t *host, GError **error)
{
    g_autoptr(GArray) hosts = find_hosts(fabric, text, error);
    *host = hosts ? g_array_index(hosts, uint32_t, 0) : WEFT_NONE;
    if (!hosts)
        return false;
    g_autofree char *first = weft_device_name(fabric, fabric->switch_count + *host);
    return hosts->len == 1 ||
           weft_refuse(error, "the node '%s' has %u hosts; name one of them, such as '%s'", text,
                       hosts->len, first);
}

typedef struct {
    const WeftFabric *fabric;
    bool *chosen;
    GArray *hosts; /* those, in the order of their choosing */
} Selection;

static void choose(const Selection *selection, uint32_t host)
{
    if (!selection->chosen[host])
        g_array_append_val(selection->hosts, host);
    selection->chosen[host] = true;
}

/* A grid's switches are named by their coordinates, so a list of them can name a box. */
static bool select_place(const Selection *selection, const char *name, GError **error)
{
    const WeftFabric *fabric = selection->fabric;
    uint32_t at;
    if (!weft_find_switch(fabric, name, &at, error))
        return false;
    for (uint32_t port = fabric->first_port[at]; port < fabric->first_port[at + 1]; port++) {
        uint32_t device = weft_neighbour(fabric, port);
        if (device != WEFT_NONE && !weft_is_switch(fabric, device))
            choose(selection, device - fabric->switch_count);
    }
    return true;
}

static bool select_name(const char *name, void *context, GError **error)
{
    Selection *selection = context;
    if (selection->fabric->grid.dimensions > 0 && !selection->fabric->inventory &&
        g_ascii_strncasecmp(name, "switch", strlen("switch")) == 0)
        return select_place(selection, name, error);
    g_autoptr(GArray) hosts = hosts_of_node(selection->fabric, name);
    if (!hosts && !(hosts = find_hosts(selection->fabric, name, error)))
        return false;
    for (guint i = 0; i < hosts->len; i++)
        choose(selection, g_array_index(hosts, uint32_t, i));
    return true;
}

/* Returns whether `name` is "all" or the class of some host. */
const char *weft_class_called(const char *text)
{
    for (WeftRole role = WEFT_ROLE_COMPUTE; role <= WEFT_ROLE_MANAGEMENT; role++)
        if (g_ascii_strcasecmp(text, weft_role_name(role)) == 0)
            return weft_role_name(role);
    return NULL;
}

/* A dump states no classes, so there they are the roles that its anatomy shows. */
static bool select_class(Selection *selection, const char *name)
{
    const WeftFabric *fabric = selection->fabric;
    bool all = g_ascii_strcasecmp(name, "all") == 0;
    g_autoptr(WeftAnatomy) anatomy =
        fabric->inventory && weft_class_called(name) ? weft_anatomy_new(fabric) : NULL;
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        const char *class =
            anatomy ? weft_role_name(weft_host_role(anatomy, host)) : weft_host_class(fabric, host);
        if (all || g_ascii_strcasecmp(name, class) == 0)
            choose(selection, host);
    }
    return selection->hosts->len > 0;
}

/* Says so if a name that selects nothing is that of a class. */
static bool check_not_absent_class(const WeftFabric *fabric, const char *text, GError **error)
{
    g_autoptr(GArray) node = hosts_of_node(fabric, text);
    bool is_class = g_ascii_strcasecmp(text, WEFT_CLASS_STORAGE) == 0 ||
                    g_ascii_strcasecmp(text, WEFT_CLASS_MANAGEMENT) == 0;
    return !is_class || node || weft_refuse(error, "this fabric has no %s hosts", text);
}

GArray *weft_list_hosts(const WeftFabric *fabric, const char *text, GError **error)
{
    g_autofree bool *chosen = g_new0(bool, fabric->host_count);
    g_autoptr(GArray) hosts = g_array_new(false, false, sizeof(uint32_t));
    Selection selection = { fabric, chosen, hosts };
    /* A description may hold commas or brackets, so the whole text is tried as a name first. */
    bool is_name = host_called(fabric, text) != WEFT_NONE;
    if (!select_class(&selection, text) &&
        !(is_name ? select_name(text, &selection, error)
                  : check_not_absent_class(fabric, text, error) &&
                        weft_host_list_each(text, select_name, &selection, error)))
        return NULL;
    return g_steal_pointer(&hosts);
}

int weft_compare_numbers(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

GArray *weft_select_hosts(const WeftFabric *fabric, const char *text, GError **error)
{
    GArray *hosts = weft_list_hosts(fabric, text, error);
    if (hosts)
        g_array_sort(hosts, weft_compare_numbers);
    return hosts;
}

bool weft_find_switch(const WeftFabric *fabric, const char *text, uint32_t *device, GError **error)
{
    if (!fabric->inventory) {
        *device = weft_generated_switch_like(fabric, text);
        return is_named(fabric, *device, text) ||
               refuse_device(fabric, text, 0, fabric->switch_count, *device, error);
    }
    *device = look_up(fabric->inventory->switches_by_name, text);
    if (*device != WEFT_NONE)
        return true;
    g_autoptr(GArray) switches = answering(fabric, text, true);
    if (switches->len == 0)
        return refuse_device(fabric, text, 0, fabric->switch_count, WEFT_NONE, error);
    if (switches->len > 1)
        return refuse_ambiguous(fabric, text, switches, 0, error);
    *device = g_array_index(switches, uint32_t, 0);
    return true;
}

static bool is_alias_of_hosts_alone(const WeftFabric *fabric, const char *text)
{
    if (!fabric->inventory || look_up(fabric->inventory->switches_by_name, text) != WEFT_NONE)
        return false;
    const GArray *devices = weft_devices_answering(fabric, text);
    return devices && !weft_is_switch(fabric, g_array_index(devices, uint32_t, 0));
}

static bool find_switch_port(const WeftFabric *fabric, const char *name, const char *number,
                             uint32_t *port, GError **error)
{
    uint32_t device;
    guint64 from_one;
    if (!weft_find_switch(fabric, name, &device, error))
        return false;
    if (!g_ascii_string_to_unsigned(number, 10, 1, weft_radix(fabric, device), &from_one, NULL))
        return weft_refuse(error, "%s has no port '%.200s'; its ports run from 1 to %u", name,
                           number, weft_radix(fabric, device));
    *port = fabric->first_port[device] + (uint32_t)from_one - 1;
    return fabric->ports[*port].peer != WEFT_NONE ||
           weft_refuse(error, "%s[%s] has no cable", name, number);
}

bool weft_find_cabled_port(const WeftFabric *fabric, const char *text, uint32_t *port,
                           GError **error)
{
    const char *bracket = strrchr(text, '[');
    uint32_t host = host_called(fabric, text), device;
    if (host == WEFT_NONE && bracket && g_str_has_suffix(text, "]")) {
        g_autofree char *name = g_strndup(text, (size_t)(bracket - text));
        g_autofree char *number = g_strndup(bracket + 1, strlen(bracket) - 2);
        host = host_called(fabric, name);
        if (host == WEFT_NONE && is_alias_of_hosts_alone(fabric, name) &&
            !weft_find_host(fabric, name, &host, error))
            return false;
        if (host == WEFT_NONE)
            return find_switch_port(fabric, name, number, port, error);
        g_autofree char *own =
            g_strdup_printf("%u", weft_port_number(fabric, weft_host_port(fabric, host)));
        if (!g_str_equal(number, own))
            return weft_refuse(error, "the host %s has only port %s", name, own);
    }
    if (host == WEFT_NONE && weft_find_switch(fabric, text, &device, NULL))
        return weft_refuse(error, "%s is a switch; name one of its ports, as in %s[1]", text, text);
    if (host == WEFT_NONE && !weft_find_host(fabric, text, &host, error))
        return false;
    *port = weft_host_port(fabric, host);
    return true;
}

GArray *weft_find_each(const WeftFabric *fabric, const char *list, WeftFinder *find, GError **error)
{
    g_autoptr(GArray) all = g_array_new(false, false, sizeof(uint32_t));
    g_auto(GStrv) names = g_strsplit(list, ",", -1);
    for (char **name = names; *name; name++) {
        uint32_t found;
        if (!*g_strstrip(*name))
            continue;
        if (!find(fabric, *name, &found, error))
            return NULL;
        g_array_append_val(all, found);
    }
    return g_steal_pointer(&all);
}

WeftLabel weft_rate_name(WeftLinkType type)
{
    if (type.named.width)
        return weft_format_link_speed(type.named);
    return type.bits_per_s > 0 ? weft_format_rate(type.bits_per_s) : (WeftLabel){ "unstated" };
}
