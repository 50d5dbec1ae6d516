#include "cli/command.h"
#include "cli/output.h"
#include "report/html/design.h"
#include "report/html/page.h"
#include "report/stored.h"
#include "study/shard.h"

#include <limits.h>

static json_t *read_results(const Arguments *arguments, GError **error)
{
    g_autoptr(json_t) documents = json_array();
    for (unsigned i = 0; i < arguments->words.operands->len; i++) {
        const char *path = arguments->words.operands->pdata[i];
        json_t *document =
            check_input_survives(arguments, path, error) ? weft_read_result(path, error) : NULL;
        if (!document)
            return NULL;
        json_array_append_new(documents, document);
    }
    return g_steal_pointer(&documents);
}

static bool has_shard(json_t *documents)
{
    for (size_t i = 0; i < json_array_size(documents); i++)
        if (weft_is_shard(json_array_get(documents, i)))
            return true;
    return false;
}

static bool merge(const Arguments *arguments, json_t *shards, GError **error)
{
    g_autoptr(json_t) sweep =
        weft_shards_merge(shards, (const char *const *)arguments->words.operands->pdata, error);
    return sweep && deliver(arguments, &weft_sweep_report, sweep, error);
}

static bool execute(const Arguments *arguments, GError **error)
{
    if (arguments->words.operands->len == 0)
        return weft_refuse(error, "a result is missing; usage: weft report %s",
                           report_command.synopsis);
    g_autoptr(json_t) documents = read_results(arguments, error);
    if (!documents)
        return false;
    if (has_shard(documents))
        return merge(arguments, documents, error);
    if (!arguments->output || !weft_report_format_for(arguments->output, NULL)->is_page)
        return weft_refuse(
            error,
            "name the page to write, as in -o report.html; only shards merge into other formats");
    for (size_t i = 0; i < json_array_size(documents); i++)
        weft_draw_chosen_design(json_array_get(documents, i));
    g_autoptr(GString) page = g_string_new(NULL);
    weft_write_page(page, documents);
    return write_output(arguments->output, page, error);
}

const Command report_command = {
    .name = "report",
    .synopsis = "RESULT.json ... -o FILE.html",
    .purpose = "Turn saved results into a page of plots and tables, or merge shards",
    .examples = "  weft report result.json -o result.html\n"
                "  weft report before.json after.json -o both.html\n"
                "  weft report shard-*.json -o sweep.csv\n",
    .most_operands = UINT_MAX,
    .options = OPTIONS_OF_RESULTS,
    .execute = execute,
};
