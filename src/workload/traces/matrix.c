/* The connection matrices of htsim. A trigger may be defined below the flows that use it, so the
 * text is walked twice. */
#include "workload/traces/readers.h"
#include "workload/traces/words.h"

#include <inttypes.h>
#include <string.h>

typedef enum {
    FLOW_LINE,
    TRIGGER_LINE,
    FAILURE_LINE,
    OTHER_LINE,
} LineKind;

static const struct {
    const char *header, *shown, *noun;
} counted_lines[OTHER_LINE] = {
    { "connections", "Connections", "flow" },
    { "triggers", "Triggers", "trigger" },
    { "failures", "Failures", "failure" },
};

typedef struct {
    uint64_t promised, found;
    uint32_t line; /* of the promise or, without one, the first that was found */
} Count;

typedef struct {
    WeftTrigger trigger;
    uint32_t index, line, activation_line;
} Trigger;

typedef struct {
    const WeftText *text;
    const char *at;
    uint32_t line;
    double unit_ps;
    WeftTaskBuilder *builder;
    uint64_t node_count, flow_count, with_priority, with_late_start, done_when_sent;
    bool is_in_body, has_messages;
    Count counts[OTHER_LINE];
    GHashTable *triggers; /* by number */
} Parser;

typedef enum {
    KEY_ID,
    KEY_START,
    KEY_SIZE,
    KEY_TRIGGER,
    KEY_SEND_DONE,
    KEY_RECEIVE_DONE,
    KEY_PRIORITY,
    KEY_ADDON,
    KEY_MESSAGE,
    KEY_COUNT,
} FlowKey;

static const char *const flow_keys[KEY_COUNT] = {
    "id",   "start", "size", "trigger", "send_done_trigger", "recv_done_trigger",
    "prio", "addon", "msg",
};

typedef struct {
    WeftTask task;
    bool has[KEY_COUNT];
    uint64_t values[KEY_COUNT];
} Flow;

static bool line_ends(Parser *parser)
{
    char next = weft_peek(&parser->at);
    return next == '\n' || next == '#';
}

static bool expect_end(Parser *parser, GError **error)
{
    return line_ends(parser) || weft_refuse_word(parser->at, "the end of the line", error);
}

static LineKind kind_of(const char *at)
{
    if (g_ascii_isdigit(weft_peek(&at))) {
        at += strspn(at, "0123456789");
        return weft_take(&at, "->") ? FLOW_LINE : OTHER_LINE;
    }
    LineKind kind = OTHER_LINE;
    if (weft_take(&at, "trigger"))
        kind = TRIGGER_LINE;
    else if (weft_take(&at, "failure"))
        kind = FAILURE_LINE;
    return g_ascii_isalpha(*at) ? OTHER_LINE : kind;
}

static bool read_trigger_word(Parser *parser, WeftTrigger *trigger, bool *has_kind, GError **error)
{
    static const char *const kinds[] = { [WEFT_TRIGGER_ONESHOT] = "oneshot",
                                         [WEFT_TRIGGER_MULTISHOT] = "multishot",
                                         [WEFT_TRIGGER_BARRIER] = "barrier" };
    for (size_t i = 0; !*has_kind && i < G_N_ELEMENTS(kinds); i++)
        if (weft_take(&parser->at, kinds[i])) {
            trigger->kind = (WeftTriggerKind)i;
            *has_kind = true;
            return true;
        }
    if (weft_take(&parser->at, "id"))
        return weft_take_number(&parser->at, "an id", UINT64_MAX, &trigger->number, error);
    if (!weft_take(&parser->at, "count"))
        return weft_refuse_word(parser->at, "id, count or one of oneshot, multishot and barrier",
                                error);
    uint64_t count = 0;
    bool is_read = weft_take_number(&parser->at, "a count", UINT32_MAX, &count, error);
    trigger->count = (uint32_t)count;
    return is_read;
}

static bool read_trigger(Parser *parser, GError **error)
{
    WeftTrigger trigger = { 0 };
    bool has_kind = false;
    weft_take(&parser->at, "trigger");
    while (!line_ends(parser))
        if (!read_trigger_word(parser, &trigger, &has_kind, error))
            return false;
    if (!has_kind || trigger.number == 0)
        return weft_refuse(error, "a trigger needs an id above 0 and a type, as in "
                                  "'trigger id 1 oneshot'");
    if (trigger.kind == WEFT_TRIGGER_BARRIER && trigger.count == 0)
        return weft_refuse(error, "a barrier needs a count above 0, as in 'barrier count 4'");
    const Trigger *earlier = g_hash_table_lookup(parser->triggers, &trigger.number);
    if (earlier)
        return weft_refuse(error, "trigger %" PRIu64 " is defined already, on line %u",
                           trigger.number, earlier->line);
    Trigger *entry = g_new(Trigger, 1);
    *entry = (Trigger){ .trigger = trigger,
                        .index = weft_task_builder_trigger(parser->builder, trigger),
                        .line = parser->line };
    g_hash_table_insert(parser->triggers, &entry->trigger.number, entry);
    return true;
}

static bool read_node_count(Parser *parser, GError **error)
{
    if (parser->builder)
        return weft_refuse(error, "Nodes is given twice");
    if (!weft_take_number(&parser->at, "the number of nodes", UINT64_MAX, &parser->node_count,
                          error) ||
        !expect_end(parser, error) || !weft_trace_check_ranks(parser->node_count, error))
        return false;
    parser->builder = weft_task_builder_new(parser->text->name, (uint32_t)parser->node_count);
    return true;
}

/* As in htsim, a line of the header that means nothing is passed over. */
static bool read_header_line(Parser *parser, GError **error)
{
    if (weft_take(&parser->at, "nodes"))
        return read_node_count(parser, error);
    for (size_t i = 0; i < OTHER_LINE; i++)
        if (weft_take(&parser->at, counted_lines[i].header)) {
            parser->counts[i].line = parser->line;
            return weft_take_number(&parser->at, "a count", UINT64_MAX, &parser->counts[i].promised,
                                    error) &&
                   expect_end(parser, error);
        }
    return true;
}

static bool names_a_message(const char *at)
{
    return g_strstr_len(at, (gssize)strcspn(at, "#\n"), flow_keys[KEY_MESSAGE]) != NULL;
}

static bool survey_line(Parser *parser, GError **error)
{
    LineKind kind = kind_of(parser->at);
    if (kind == OTHER_LINE)
        return parser->is_in_body
                   ? weft_refuse_word(parser->at, "a flow such as 0->1, a trigger or a failure",
                                      error)
                   : read_header_line(parser, error);
    if (!parser->builder)
        return weft_refuse(error, "a line such as 'Nodes 16' must come before the flows");
    parser->is_in_body = true;
    parser->has_messages |= kind == FLOW_LINE && names_a_message(parser->at);
    Count *count = &parser->counts[kind];
    count->found++;
    if (!count->line)
        count->line = parser->line;
    return kind != TRIGGER_LINE || read_trigger(parser, error);
}

static bool check_counts(Parser *parser, GError **error)
{
    for (size_t i = 0; i < OTHER_LINE; i++) {
        const Count *count = &parser->counts[i];
        if (count->found == count->promised)
            continue;
        parser->line = count->line;
        return weft_refuse(error,
                           "the header promises %" PRIu64 " %s lines and the file has %" PRIu64
                           "; if it is whole, write '%s %" PRIu64 "'",
                           count->promised, counted_lines[i].noun, count->found,
                           counted_lines[i].shown, count->found);
    }
    return parser->counts[FLOW_LINE].found > 0 || weft_refuse(error, "the matrix has no flows");
}

static bool read_start(Parser *parser, WeftTime *start_ps, GError **error)
{
    if (!g_ascii_isdigit(weft_peek(&parser->at)))
        return weft_refuse_word(parser->at, "a start time", error);
    char *end = NULL;
    double units = g_ascii_strtod(parser->at, &end);
    parser->at = end;
    return weft_trace_time(units * parser->unit_ps, start_ps, error);
}

static bool read_flow_word(Parser *parser, Flow *flow, GError **error)
{
    size_t key = 0;
    while (key < KEY_COUNT && !weft_take(&parser->at, flow_keys[key]))
        key++;
    if (key == KEY_COUNT)
        return weft_refuse_word(
            parser->at,
            "id, start, size, trigger, send_done_trigger, recv_done_trigger, prio or msg", error);
    if (flow->has[key])
        return weft_refuse(error, "%s is given twice", flow_keys[key]);
    flow->has[key] = true;
    if (key == KEY_START)
        return read_start(parser, &flow->task.time_ps, error);
    if (key == KEY_SIZE)
        return weft_take_number(&parser->at, "a size in bytes", WEFT_MAX_TASK_BYTES,
                                &flow->values[key], error);
    bool is_bare =
        key == KEY_ADDON || (key == KEY_MESSAGE && !g_ascii_isdigit(weft_peek(&parser->at)));
    return is_bare ||
           weft_take_number(&parser->at, "a number", UINT64_MAX, &flow->values[key], error);
}

static bool link_trigger(Parser *parser, const Flow *flow, FlowKey key, uint32_t task,
                         GError **error)
{
    if (!flow->has[key])
        return true;
    uint64_t number = flow->values[key];
    Trigger *entry = g_hash_table_lookup(parser->triggers, &number);
    if (!entry)
        return weft_refuse(error, "no line defines trigger %" PRIu64, number);
    if (key == KEY_TRIGGER) {
        weft_task_builder_await(parser->builder, task, entry->index);
        return true;
    }
    if (entry->trigger.kind == WEFT_TRIGGER_ONESHOT && entry->activation_line)
        return weft_refuse(error,
                           "trigger %" PRIu64 " is oneshot, and line %u activates it too; make it "
                           "multishot or a barrier",
                           number, entry->activation_line);
    entry->activation_line = parser->line;
    weft_task_builder_activate(
        parser->builder, task,
        key == KEY_SEND_DONE ? WEFT_FINISH_ACTIVATES : WEFT_ARRIVAL_ACTIVATES, entry->index);
    return true;
}

static bool read_flow(Parser *parser, GError **error)
{
    if (kind_of(parser->at) != FLOW_LINE)
        return true;
    uint64_t source = 0, destination = 0, last = parser->node_count - 1;
    if (!weft_take_number(&parser->at, "a node", last, &source, error) ||
        !weft_take(&parser->at, "->") ||
        !weft_take_number(&parser->at, "a node", last, &destination, error))
        return false;
    Flow flow = { .task = { .kind = WEFT_TASK_FLOW,
                            .rank = (uint32_t)source,
                            .peer = (uint32_t)destination,
                            .line = parser->line } };
    while (!line_ends(parser))
        if (!read_flow_word(parser, &flow, error))
            return false;
    if (flow.has[KEY_START] == flow.has[KEY_TRIGGER])
        return weft_refuse(error, "a flow needs either a start or a trigger");
    if (!flow.has[KEY_SIZE])
        return weft_refuse(error, "a flow needs a size, which is 0 if it never ends");
    if (!weft_trace_check_room(parser->flow_count++, error))
        return false;
    flow.task.bytes = flow.values[KEY_SIZE] ? flow.values[KEY_SIZE] : WEFT_ENDLESS;
    flow.task.is_in_order = parser->has_messages && flow.task.bytes != WEFT_ENDLESS;
    parser->done_when_sent += parser->has_messages && flow.has[KEY_SEND_DONE];
    parser->with_late_start += flow.task.time_ps > 0;
    parser->with_priority += flow.has[KEY_PRIORITY];
    uint32_t task = weft_task_builder_add(parser->builder, &flow.task);
    return link_trigger(parser, &flow, KEY_TRIGGER, task, error) &&
           link_trigger(parser, &flow, KEY_SEND_DONE, task, error) &&
           link_trigger(parser, &flow, KEY_RECEIVE_DONE, task, error);
}

static bool walk(Parser *parser, bool (*read_line)(Parser *, GError **), GError **error)
{
    for (WeftLines lines = weft_lines(parser->text); weft_lines_next(&lines);) {
        parser->at = lines.start;
        parser->line = (uint32_t)lines.number;
        if (lines.length > 0 && !line_ends(parser) && !read_line(parser, error))
            return false;
    }
    return true;
}

WeftTaskGraph *weft_read_matrix(const WeftText *text, const WeftTraceOptions *options,
                                GError **error)
{
    g_autoptr(GHashTable) triggers =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    Parser parser = { .text = text, .triggers = triggers };
    bool is_read = walk(&parser, survey_line, error) && check_counts(&parser, error);
    /* Only uet-htsim's reused connections take messages, and they start in microseconds. */
    WeftTime usual_unit_ps = parser.has_messages ? 1000 * WEFT_PS_PER_NS : 1;
    parser.unit_ps = (double)(options->unit_ps ? options->unit_ps : usual_unit_ps);
    is_read = is_read && walk(&parser, read_flow, error);
    g_autoptr(WeftTaskBuilder) builder = parser.builder;
    if (!is_read) {
        g_prefix_error(error, "%s:%u: ", text->name, parser.line);
        return NULL;
    }
    weft_task_builder_omit(builder, "failure lines (they number htsim's own switches)",
                           parser.counts[FAILURE_LINE].found);
    weft_task_builder_omit(builder, "flow priorities", parser.with_priority);
    weft_task_builder_omit(builder, "messages done once sent (replayed as done once acknowledged)",
                           parser.done_when_sent);
    weft_task_builder_omit(
        builder,
        parser.has_messages
            ? "start times without a unit (taken as microseconds, as uet-htsim does with msg)"
            : "start times without a unit (taken as picoseconds; for htsim's Swift set "
              "trace.time_unit=1us)",
        options->unit_ps ? 0 : parser.with_late_start);
    return weft_task_builder_finish(builder, error);
}
