/* From a plan to its fabric. Nothing joins a director's chips in a plan, so traffic needs the whole
 * box as one switch, while a comparison with a dump needs the chips. */
#include "fabric/builder.h"
#include "fabric/formats/natural_order.h"
#include "fabric/formats/plan.h"

#include <string.h>

enum {
    MOST_PORTS_OF_AN_ADAPTER = 2,
};

typedef struct {
    WeftSubnet *subnet;
    GHashTable *director_ports; /* the number of each, by port_key; NULL if chips are switches */
    GHashTable *records;        /* by their names in lower case */
    GRegex *with_adapter;
} Builder;

static char *port_key(const WeftBox *box, WeftPortLabel port)
{
    return g_strdup_printf("%s\n%s/%u", box->name, port.chip ? port.chip : "", port.number);
}

static int compare_keys(const void *a, const void *b)
{
    const char *first = *(const char *const *)a, *second = *(const char *const *)b;
    size_t length = strcspn(first, "\n") + 1;
    int order = strncmp(first, second, length);
    return order ? order : weft_compare_naturally(first + length, second + length);
}

/* Each director's ports count up through its chips. Returns how many directors there are. */
static guint number_director_ports(const WeftPlan *plan, GHashTable *numbers)
{
    g_autoptr(GHashTable) directors = g_hash_table_new(NULL, NULL);
    for (guint i = 0; i < 2 * plan->cables->len; i++) {
        const WeftPlannedCable *cable = &g_array_index(plan->cables, WeftPlannedCable, i / 2);
        if (cable->ports[i % 2].chip)
            g_hash_table_add(directors, cable->boxes[i % 2]);
    }
    for (guint i = 0; i < 2 * plan->cables->len; i++) {
        const WeftPlannedCable *cable = &g_array_index(plan->cables, WeftPlannedCable, i / 2);
        if (g_hash_table_contains(directors, cable->boxes[i % 2]))
            g_hash_table_add(numbers, port_key(cable->boxes[i % 2], cable->ports[i % 2]));
    }
    guint count;
    g_autofree char **keys = (char **)g_hash_table_get_keys_as_array(numbers, &count);
    qsort(keys, count, sizeof *keys, compare_keys);
    for (guint i = 0, number = 0; i < count; i++) {
        bool is_same_box = i > 0 && strncmp(keys[i], keys[i - 1], strcspn(keys[i], "\n") + 1) == 0;
        number = is_same_box ? number + 1 : 1;
        g_hash_table_insert(numbers, g_strdup(keys[i]), GUINT_TO_POINTER(number));
    }
    return g_hash_table_size(directors);
}

static char *name_switch(const Builder *builder, const WeftBox *box, WeftPortLabel *port)
{
    if (!builder->director_ports)
        return g_strjoin("/", box->name, port->chip, NULL);
    g_autofree char *key = port_key(box, *port);
    uint32_t number = GPOINTER_TO_UINT(g_hash_table_lookup(builder->director_ports, key));
    port->number = number ? number : port->number;
    return g_strdup(box->name);
}

/* More ports than one adapter has are the numbers of a node's adapters. */
static char *name_adapter(const WeftBox *box, WeftPortLabel *port)
{
    if (port->adapter || box->highest_port <= MOST_PORTS_OF_AN_ADAPTER)
        return g_strjoin(" ", box->name, port->adapter, NULL);
    uint32_t number = port->number;
    port->number = 1;
    return box->has_several_ports ? g_strdup_printf("%s port %u", box->name, number)
                                  : g_strdup(box->name);
}

static const char *name_node(const Builder *builder, const WeftBox *box)
{
    if (!g_regex_match(builder->with_adapter, box->name, 0, NULL))
        return box->name;
    return g_string_chunk_insert_len(builder->subnet->strings, box->name,
                                     (gssize)strcspn(box->name, " \t"));
}

static bool place_end(const Builder *builder, const WeftPlannedCable *cable, size_t side,
                      WeftCableEnd *end, GError **error)
{
    const WeftBox *box = cable->boxes[side];
    WeftPortLabel port = cable->ports[side];
    bool is_host = box->kind == WEFT_BOX_HOST;
    g_autofree char *name = is_host ? name_adapter(box, &port) : name_switch(builder, box, &port);
    g_autofree char *lower = g_utf8_casefold(name, -1);
    WeftRecord *record = g_hash_table_lookup(builder->records, lower);
    if (!record) {
        WeftRecord first = { .kind = is_host ? WEFT_RECORD_ADAPTER : WEFT_RECORD_SWITCH,
                             .id = g_string_chunk_insert(builder->subnet->strings, name),
                             .port_count = 1,
                             .line = cable->line };
        record = weft_subnet_add_record(builder->subnet, first, error);
        if (!record)
            return false;
        g_hash_table_insert(builder->records, g_steal_pointer(&lower), record);
    }
    if (port.number > WEFT_MAX_RADIX)
        return weft_refuse_line(error, builder->subnet->text, cable->line,
                                "a director may have at most %d cables", WEFT_MAX_RADIX);
    record->port_count = MAX(record->port_count, port.number);
    *end = (WeftCableEnd){ .record = record,
                           .identity.port_number = port.number,
                           .stated.node = is_host ? name_node(builder, box) : NULL,
                           .type = cable->type,
                           .line = cable->line };
    return true;
}

static WeftFabric *build(const WeftPlan *plan, GHashTable *director_ports, const char *doubt,
                         GError **error)
{
    g_autoptr(WeftSubnet) subnet = weft_subnet_new(plan->subnet->text);
    g_autoptr(GHashTable) records = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GRegex) with_adapter =
        g_regex_new("^\\S+\\h+" WEFT_ADAPTER_NAME "$", G_REGEX_CASELESS, 0, NULL);
    subnet->may_lack_hosts = true;
    subnet->rates_unknown = plan->subnet->rates_unknown;
    Builder builder = { subnet, director_ports, records, with_adapter };
    for (guint i = 0; i < plan->cables->len; i++) {
        const WeftPlannedCable *cable = &g_array_index(plan->cables, WeftPlannedCable, i);
        WeftCableEnd near = { 0 }, far = { 0 };
        if (!place_end(&builder, cable, 0, &near, error) ||
            !place_end(&builder, cable, 1, &far, error) ||
            !weft_subnet_add_cable_once(subnet, near, far, error))
            return NULL;
    }
    WeftFabric *fabric = weft_subnet_join(subnet, error) ? weft_subnet_build(subnet, error) : NULL;
    if (!fabric)
        return NULL;
    fabric->inventory->is_plan = true;
    if (doubt)
        weft_add_warning(fabric, "kinds-guessed", WEFT_NONE, "%s", doubt);
    return fabric;
}

WeftFabric *weft_plan_build(WeftPlan *plan, GError **error)
{
    if (plan->cables->len == 0) {
        weft_refuse(error, "%s lists no cable", plan->subnet->text->name);
        return NULL;
    }
    g_autofree char *doubt = weft_plan_infer_kinds(plan);
    g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    guint directors = number_director_ports(plan, numbers);
    g_autoptr(WeftFabric) by_chips = build(plan, NULL, doubt, error);
    if (!by_chips || directors == 0)
        return g_steal_pointer(&by_chips);
    WeftFabric *fabric = build(plan, numbers, doubt, error);
    if (!fabric)
        return NULL;
    fabric->inventory->by_chips = g_steal_pointer(&by_chips);
    weft_add_warning(fabric, "whole-directors", WEFT_NONE,
                     "a plan lacks the links inside a director, so each of the %u counts as one "
                     "switch, whose cabled ports are numbered through its blades",
                     directors);
    return fabric;
}
