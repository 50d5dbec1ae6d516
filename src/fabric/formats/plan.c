/* Gathering a plan's boxes, and telling its switches from its hosts. */
#include "fabric/formats/plan.h"

#include <string.h>

#define SWITCH_NAME "^MF0;|switch|leaf|spine|(?<![a-z])(?:(?:ib)?sw|core|tor|director)(?![a-z])"
#define HOST_NAME "node|host|server|(?<![a-z])(?:cn|srv|dgx|gpu|compute|login|storage|ufm)(?![a-z])"

enum {
    MOST_PORTS_OF_A_HOST = 16,
    MOST_PORTS_OF_AN_ADAPTER = 2,
};

WeftPlan *weft_plan_new(const WeftText *text)
{
    WeftPlan plan = {
        .subnet = weft_subnet_new(text),
        .labels = weft_label_reader_new(),
        .boxes = g_ptr_array_new_with_free_func(g_free),
        .boxes_by_name = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL),
        .cables = g_array_new(false, false, sizeof(WeftPlannedCable)),
    };
    return g_memdup2(&plan, sizeof plan);
}

void weft_plan_free(WeftPlan *plan)
{
    weft_subnet_free(plan->subnet);
    weft_label_reader_free(plan->labels);
    g_ptr_array_unref(plan->boxes);
    g_hash_table_unref(plan->boxes_by_name);
    g_array_unref(plan->cables);
    g_free(plan);
}

static WeftBox *box_named(WeftPlan *plan, const char *name)
{
    g_autofree char *lower = g_utf8_casefold(name, -1);
    WeftBox *box = g_hash_table_lookup(plan->boxes_by_name, lower);
    if (box)
        return box;
    box = g_new0(WeftBox, 1);
    box->name = g_string_chunk_insert(plan->subnet->strings, name);
    g_ptr_array_add(plan->boxes, box);
    g_hash_table_insert(plan->boxes_by_name, g_steal_pointer(&lower), box);
    return box;
}

static bool add_end(WeftPlan *plan, WeftPlannedEnd end, WeftPlannedCable *cable, size_t side,
                    GError **error)
{
    WeftBox *box = cable->boxes[side] = box_named(plan, end.box);
    WeftPortLabel *label = &cable->ports[side];
    /* NDT gives an adapter's whole description as its port. */
    size_t length = strlen(end.box);
    bool is_description =
        g_ascii_strncasecmp(end.port, end.box, length) == 0 && end.port[length] == ' ';
    const char *port = end.port + (is_description ? length + 1 : 0);
    if (!weft_read_port_label(plan->labels, port, end.kind == WEFT_BOX_HOST, label) &&
        !(is_description && weft_read_port_label(plan->labels, port, true, label)))
        return weft_refuse_line(error, plan->subnet->text, cable->line,
                                "'%.60s' is no port that weft knows; write its number from 1, as "
                                "ibnetdiscover shows it, or an adapter such as mlx5_0",
                                end.port);
    WeftBoxKind shown = label->chip ? WEFT_BOX_SWITCH : end.kind;
    shown = label->adapter ? WEFT_BOX_HOST : shown;
    if (shown && ((box->kind && box->kind != shown) || (end.kind && end.kind != shown)))
        return weft_refuse_line(error, plan->subnet->text, cable->line,
                                "'%.200s' is both a switch and a host, to judge by its kinds and "
                                "ports; give each device a name of its own",
                                box->name);
    box->kind = shown ? shown : box->kind;
    box->has_several_ports |= box->highest_port && box->highest_port != label->number;
    box->highest_port = MAX(box->highest_port, label->number);
    return true;
}

bool weft_plan_add(WeftPlan *plan, const WeftPlannedEnd ends[2], WeftLinkType type, size_t line,
                   GError **error)
{
    WeftPlannedCable cable = { .type = type, .line = line };
    if (!add_end(plan, ends[0], &cable, 0, error) || !add_end(plan, ends[1], &cable, 1, error))
        return false;
    g_array_append_val(plan->cables, cable);
    return true;
}

static void infer_from_names(const WeftPlan *plan, const char *pattern, WeftBoxKind kind)
{
    g_autoptr(GRegex) names = g_regex_new(pattern, G_REGEX_CASELESS, 0, NULL);
    for (guint i = 0; i < plan->boxes->len; i++) {
        WeftBox *box = plan->boxes->pdata[i];
        if (!box->kind && box->highest_port > MOST_PORTS_OF_A_HOST)
            box->kind = WEFT_BOX_SWITCH;
        else if (!box->kind && g_regex_match(names, box->name, 0, NULL))
            box->kind = kind;
    }
}

static void infer_from_hosts(const WeftPlan *plan)
{
    for (guint i = 0; i < 2 * plan->cables->len; i++) {
        WeftBox **boxes = g_array_index(plan->cables, WeftPlannedCable, i / 2).boxes;
        if (!boxes[i % 2]->kind && boxes[!(i % 2)]->kind == WEFT_BOX_HOST)
            boxes[i % 2]->kind = WEFT_BOX_SWITCH;
    }
}

/* Returns how many boxes of that kind it took, and notes the first. */
static guint guess(const WeftPlan *plan, WeftBoxKind kind, const char **first)
{
    guint count = 0;
    for (guint i = 0; i < plan->boxes->len; i++) {
        WeftBox *box = plan->boxes->pdata[i];
        if (box->kind || (kind == WEFT_BOX_HOST && box->highest_port > MOST_PORTS_OF_AN_ADAPTER))
            continue;
        box->kind = kind;
        *first = count++ ? *first : box->name;
    }
    return count;
}

char *weft_plan_infer_kinds(WeftPlan *plan)
{
    infer_from_names(plan, "\\h" WEFT_ADAPTER_NAME "$", WEFT_BOX_HOST);
    infer_from_hosts(plan);
    infer_from_names(plan, SWITCH_NAME, WEFT_BOX_SWITCH);
    infer_from_names(plan, HOST_NAME, WEFT_BOX_HOST);
    infer_from_hosts(plan);
    const char *first_host = NULL, *first_switch = NULL;
    guint hosts = guess(plan, WEFT_BOX_HOST, &first_host);
    infer_from_hosts(plan);
    guint switches = guess(plan, WEFT_BOX_SWITCH, &first_switch);
    if (hosts + switches == 0)
        return NULL;
    GString *warning = g_string_new("by their port numbers alone, these were taken for ");
    if (hosts)
        g_string_append_printf(warning, "hosts: %u, such as '%s'%s", hosts, first_host,
                               switches ? "; and for " : "");
    if (switches)
        g_string_append_printf(warning, "switches: %u, such as '%s'", switches, first_switch);
    g_string_append(warning, "; if that is wrong, name the hosts' adapters as their ports, or add "
                             "the columns from_kind and to_kind to a sheet");
    return g_string_free(warning, false);
}
