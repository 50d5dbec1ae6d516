/* GOAL, the schedule language of LogGOPSim. */
#include "workload/traces/readers.h"
#include "workload/traces/words.h"

#include <string.h>

typedef struct {
    const char *at;
    uint32_t line;
    double calc_unit_ps;
    WeftTaskBuilder *builder;
    uint32_t rank_count, task_count;
    uint32_t rank;         /* whose block is open, or WEFT_NONE */
    uint32_t *block_lines; /* of each rank; 0 until its block is met */
    uint32_t block_count;
    GHashTable *labels; /* of the open block, to their tasks */
    uint64_t repeated_labels;
} Parser;

static bool skip_block_comment(Parser *parser, GError **error)
{
    uint32_t line = parser->line;
    for (; parser->at[0] != '*' || parser->at[1] != '/'; parser->at++) {
        if (!*parser->at)
            return weft_refuse(error, "this comment is never closed with */");
        line += *parser->at == '\n';
    }
    parser->at += 2;
    parser->line = line;
    return true;
}

/* Moves to the next statement, or to the end of the text. */
static bool skip_gaps(Parser *parser, GError **error)
{
    for (;;) {
        if (weft_take(&parser->at, "\n"))
            parser->line++;
        else if (weft_take(&parser->at, "//"))
            parser->at += strcspn(parser->at, "\n");
        else if (!weft_take(&parser->at, "/*"))
            return true;
        else if (!skip_block_comment(parser, error))
            return false;
    }
}

static bool statement_ends(Parser *parser)
{
    char next = weft_peek(&parser->at);
    return next == '\n' || next == '}' ||
           (next == '/' && (parser->at[1] == '/' || parser->at[1] == '*'));
}

static bool expect(Parser *parser, const char *keyword, const char *expected, GError **error)
{
    return weft_take(&parser->at, keyword) || weft_refuse_word(parser->at, expected, error);
}

static bool take_rank(Parser *parser, uint32_t *rank, GError **error)
{
    uint64_t number = 0;
    if (!weft_take_number(&parser->at, "a rank", parser->rank_count - 1, &number, error))
        return false;
    *rank = (uint32_t)number;
    return true;
}

/* NULL if none stands there. */
static char *take_label(Parser *parser)
{
    if (!g_ascii_isalpha(weft_peek(&parser->at)))
        return NULL;
    const char *start = parser->at;
    while (g_ascii_isalnum(*parser->at) || *parser->at == '_')
        parser->at++;
    return g_strndup(start, (size_t)(parser->at - start));
}

static bool read_tag(Parser *parser, WeftTask *task, GError **error)
{
    task->tag = WEFT_ANY_TAG;
    return weft_take(&parser->at, "-1") ||
           weft_take_number(&parser->at, "a tag", WEFT_ANY_TAG - 1, &task->tag, error);
}

static bool read_options(Parser *parser, WeftTask *task, GError **error)
{
    bool is_message = task->kind != WEFT_TASK_COMPUTE;
    uint64_t cpu = 0, nic = 0;
    while (!statement_ends(parser)) {
        bool is_read;
        if (is_message && weft_take(&parser->at, "tag"))
            is_read = read_tag(parser, task, error);
        else if (weft_take(&parser->at, "cpu"))
            is_read = weft_take_number(&parser->at, "a cpu", UINT16_MAX, &cpu, error);
        else if (weft_take(&parser->at, "nic"))
            is_read = weft_take_number(&parser->at, "a nic", UINT16_MAX, &nic, error);
        else
            is_read = weft_refuse_word(parser->at,
                                       is_message ? "tag, cpu, nic or the end of the line"
                                                  : "cpu or the end of the line",
                                       error);
        if (!is_read)
            return false;
    }
    if (task->kind == WEFT_TASK_SEND)
        task->nic = (uint16_t)nic;
    else if (!is_message)
        task->cpu = (uint16_t)cpu;
    return true;
}

static bool read_message(Parser *parser, WeftTaskKind kind, WeftTask *task, GError **error)
{
    task->kind = kind;
    if (!weft_take_number(&parser->at, "a size", WEFT_MAX_TASK_BYTES, &task->bytes, error) ||
        !expect(parser, "b", "b after the size, as in 1024b", error))
        return false;
    if (kind == WEFT_TASK_SEND)
        return expect(parser, "to", "'to'", error) && take_rank(parser, &task->peer, error);
    task->peer = WEFT_ANY_SOURCE;
    return expect(parser, "from", "'from'", error) &&
           (weft_take(&parser->at, "-1") || take_rank(parser, &task->peer, error));
}

static bool read_action(Parser *parser, WeftTask *task, GError **error)
{
    if (weft_take(&parser->at, "send"))
        return read_message(parser, WEFT_TASK_SEND, task, error);
    if (weft_take(&parser->at, "recv"))
        return read_message(parser, WEFT_TASK_RECEIVE, task, error);
    if (weft_take(&parser->at, "calc")) {
        uint64_t units = 0;
        task->kind = WEFT_TASK_COMPUTE;
        return weft_take_number(&parser->at, "a time", UINT64_MAX, &units, error) &&
               weft_trace_time((double)units * parser->calc_unit_ps, &task->time_ps, error);
    }
    static const char *const dialect[] = {
        "put ", "get ", "append ", "tput ", "tget ", "tappend "
    };
    for (size_t i = 0; i < G_N_ELEMENTS(dialect); i++)
        if (weft_take(&parser->at, dialect[i]))
            return weft_refuse(error,
                               "%sis of LogGOPSim2's dialect, which is not read; GOAL has "
                               "send, recv and calc",
                               dialect[i]);
    return weft_refuse_word(parser->at, "send, recv, calc, a dependency or }", error);
}

static bool read_operation(Parser *parser, const char *label, GError **error)
{
    WeftTask task = { .rank = parser->rank, .label = label, .line = parser->line };
    if (!read_action(parser, &task, error) || !read_options(parser, &task, error) ||
        !weft_trace_check_room(parser->task_count++, error))
        return false;
    uint32_t number = weft_task_builder_add(parser->builder, &task);
    /* As in txt2bin, a label keeps its first meaning. */
    if (label && g_hash_table_contains(parser->labels, label))
        parser->repeated_labels++;
    else if (label)
        g_hash_table_insert(parser->labels, g_strdup(label), GUINT_TO_POINTER(number));
    return true;
}

static bool find_label(const Parser *parser, const char *label, uint32_t *task, GError **error)
{
    void *found = NULL;
    if (!g_hash_table_lookup_extended(parser->labels, label, NULL, &found))
        return weft_refuse(error, "no operation of rank %u above this line has the label %.40s",
                           parser->rank, label);
    *task = GPOINTER_TO_UINT(found);
    return true;
}

static bool read_dependency(Parser *parser, const char *label, WeftEdgeKind kind, GError **error)
{
    g_autofree char *other = take_label(parser);
    if (!other)
        return weft_refuse_word(parser->at, "a label", error);
    if (!statement_ends(parser))
        return weft_refuse_word(parser->at, "the end of the line", error);
    uint32_t task = 0, prerequisite = 0;
    if (!find_label(parser, label, &task, error) ||
        !find_label(parser, other, &prerequisite, error))
        return false;
    weft_task_builder_require(parser->builder, task, kind, prerequisite);
    return true;
}

static bool read_in_block(Parser *parser, GError **error)
{
    if (weft_take(&parser->at, "}")) {
        parser->rank = WEFT_NONE;
        g_hash_table_remove_all(parser->labels);
        return true;
    }
    const char *start = parser->at;
    g_autofree char *label = take_label(parser);
    if (label && weft_take(&parser->at, ":"))
        return read_operation(parser, label, error);
    if (label && weft_take(&parser->at, "requires"))
        return read_dependency(parser, label, WEFT_AFTER_FINISH, error);
    if (label && weft_take(&parser->at, "irequires"))
        return read_dependency(parser, label, WEFT_AFTER_START, error);
    parser->at = start;
    return read_operation(parser, NULL, error);
}

static bool open_block(Parser *parser, GError **error)
{
    if (!expect(parser, "rank", "a block such as 'rank 0 {'", error) ||
        !take_rank(parser, &parser->rank, error))
        return false;
    uint32_t *line = &parser->block_lines[parser->rank];
    if (*line)
        return weft_refuse(error, "rank %u has a block already, on line %u", parser->rank, *line);
    *line = parser->line;
    parser->block_count++;
    return skip_gaps(parser, error) && expect(parser, "{", "{", error);
}

static bool read_header(Parser *parser, const char *name, GError **error)
{
    /* What stands above it is a title or a prompt. */
    for (;; parser->at += strcspn(parser->at, "\n")) {
        if (!skip_gaps(parser, error))
            return false;
        if (weft_take(&parser->at, "num_ranks"))
            break;
        const char *at = parser->at;
        if (!*at || (weft_take(&at, "rank") && g_ascii_isdigit(weft_peek(&at))))
            return weft_refuse(error, "a line such as 'num_ranks 4' must come before the blocks");
    }
    uint64_t count = 0;
    if (!weft_take_number(&parser->at, "the number of ranks", UINT64_MAX, &count, error) ||
        !weft_trace_check_ranks(count, error))
        return false;
    parser->rank_count = (uint32_t)count;
    parser->builder = weft_task_builder_new(name, parser->rank_count);
    parser->block_lines = g_new0(uint32_t, count);
    return true;
}

static bool read_blocks(Parser *parser, GError **error)
{
    for (;;) {
        if (!skip_gaps(parser, error))
            return false;
        if (!*parser->at)
            break;
        if (!(parser->rank == WEFT_NONE ? open_block : read_in_block)(parser, error))
            return false;
    }
    if (parser->rank == WEFT_NONE)
        return true;
    parser->line = parser->block_lines[parser->rank];
    return weft_refuse(error, "the block of rank %u is never closed; is the file cut short?",
                       parser->rank);
}

WeftTaskGraph *weft_read_goal(const WeftText *text, const WeftTraceOptions *options, GError **error)
{
    g_autoptr(GHashTable) labels = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    WeftTime unit_ps = options->unit_ps ? options->unit_ps : WEFT_PS_PER_NS;
    Parser parser = { .at = text->chars,
                      .line = 1,
                      .calc_unit_ps = (double)unit_ps * options->compute_scale,
                      .rank = WEFT_NONE,
                      .labels = labels };
    bool is_read = read_header(&parser, text->name, error) && read_blocks(&parser, error);
    g_autoptr(WeftTaskBuilder) builder = parser.builder;
    g_free(parser.block_lines);
    if (!is_read) {
        g_prefix_error(error, "%s:%u: ", text->name, parser.line);
        return NULL;
    }
    weft_task_builder_omit(builder,
                           "repeated labels (dependencies mean the first, as in LogGOPSim)",
                           parser.repeated_labels);
    weft_task_builder_omit(builder, "ranks without a block (taken as idle)",
                           parser.rank_count - parser.block_count);
    return weft_task_builder_finish(builder, error);
}
