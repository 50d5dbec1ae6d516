#include "analysis/export.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/html/design.h"

static bool convert(const Arguments *arguments, const WeftSubject *subject, GError **error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    if (!weft_export(text, subject, arguments->to, error) ||
        !write_output(arguments->output, text, error))
        return false;
    if (has_option(arguments, "quiet"))
        return true;
    const GPtrArray *warnings = subject->fabric->warnings;
    for (guint i = 0; i < warnings->len; i++)
        print_warning(((const WeftWarning *)warnings->pdata[i])->message);
    g_autofree char *omission = weft_export_warning(subject, arguments->to);
    if (omission)
        print_warning(omission);
    return true;
}

static bool execute(const Arguments *arguments, GError **error)
{
    g_autoptr(ProgressLine) line = start_progress(arguments);
    g_autoptr(GPtrArray) subjects = open_subjects(arguments, error);
    if (!subjects)
        return false;
    if (arguments->to) {
        stop_progress(line);
        return convert(arguments, subjects->pdata[0], error);
    }
    const WeftSubject *subject = subjects->pdata[0];
    g_autoptr(json_t) document = weft_subject_describe(subject, error);
    if (document && wants_page(arguments))
        json_object_set_new(document, "drawing", weft_draw_bare_fabric(subject->fabric));
    stop_progress(line);
    return document && deliver(arguments, &weft_topo_report, document, error);
}

const Command topo_command = {
    .name = "topo",
    .synopsis = "FABRIC [key=value ...]",
    .purpose = "Describe a network, or write it for installers and other tools",
    .examples = "  weft topo torus:8x8x8\n"
                "  weft topo fattree:k=4,n=2 --json\n"
                "  weft topo fattree:ports=36,hosts=648 --to cables -o cables.csv\n",
    .fewest_operands = 1,
    .most_operands = 1,
    .takes_settings = true,
    .options = OPTIONS_OF_RESULTS | OPTION_TO,
    .execute = execute,
};
