#include "analysis/infiniband_tables.h"
#include "analysis/path.h"
#include "base/output_file.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/fields.h"

#include <errno.h>

static bool asks_for_path(const Arguments *arguments)
{
    return has_option(arguments, "path");
}

static const char *levels_file(const Arguments *arguments)
{
    return weft_option_text(arguments->words.options, "service-levels");
}

static bool writes_dump(const Arguments *arguments)
{
    const WeftReportFormat *format =
        arguments->output ? weft_report_format_for(arguments->output, NULL) : NULL;
    return !asks_for_path(arguments) && !has_option(arguments, "json") &&
           !(format && g_str_equal(format->extension, ".json"));
}

static bool check_arguments(const Arguments *arguments, GError **error)
{
    if (arguments->words.operands->len != (asks_for_path(arguments) ? 3 : 1))
        return weft_refuse(error, "usage: weft route %s", route_command.synopsis);
    if (has_option(arguments, "csv") && !asks_for_path(arguments))
        return weft_refuse(error, "--csv needs --path; the tables come as a dump, or with --json");
    if (!levels_file(arguments))
        return true;
    if (asks_for_path(arguments))
        return weft_refuse(error, "--service-levels goes with the tables; leave out --path");
    return check_second_output(arguments, "service-levels", error);
}

static void write_tables(FILE *out, const void *dump)
{
    weft_write_tables(out, dump);
}

static void write_levels(FILE *out, const void *dump)
{
    weft_write_service_levels(out, dump);
}

static bool deliver_dump(const Arguments *arguments, const WeftRoutedFabric *routed, GError **error)
{
    if (arguments->output) {
        if (!weft_replace_file_by(arguments->output, write_tables, routed->dump, error))
            return false;
    } else {
        weft_write_tables(stdout, routed->dump);
        if (fflush(stdout) != 0 || ferror(stdout))
            return weft_refuse(error, "cannot write to standard output: %s", g_strerror(errno));
    }
    g_autofree char *setup = weft_describe_setup(routed->document);
    if (!has_option(arguments, "quiet"))
        print_diagnostic("", setup);
    print_warnings(arguments, routed->document);
    return true;
}

static bool route(const Arguments *arguments, const WeftSubject *subject, ProgressLine *line,
                  GError **error)
{
    g_autoptr(WeftRoutedFabric) routed = weft_route_fabric(subject, error);
    stop_progress(line);
    const char *levels = levels_file(arguments);
    if (!routed || (levels && !weft_replace_file_by(levels, write_levels, routed->dump, error)))
        return false;
    if (writes_dump(arguments))
        return deliver_dump(arguments, routed, error);
    return weft_list_entries(routed, error) &&
           deliver(arguments, &weft_route_report, routed->document, error);
}

static bool execute(const Arguments *arguments, GError **error)
{
    if (!check_arguments(arguments, error))
        return false;
    char **operands = (char **)arguments->words.operands->pdata;
    g_autoptr(GPtrArray) fabric = g_ptr_array_new();
    g_ptr_array_add(fabric, operands[0]);
    /* As a second output, the file of levels is kept from replacing an input. */
    Arguments opening = *arguments;
    opening.words.operands = fabric;
    opening.links = (char *)levels_file(arguments);
    g_autoptr(ProgressLine) line = start_progress(arguments);
    g_autoptr(GPtrArray) subjects = open_subjects(&opening, error);
    if (!subjects)
        return false;
    follow_subjects(line, subjects);
    if (!asks_for_path(arguments))
        return route(arguments, subjects->pdata[0], line, error);
    g_autoptr(json_t) document =
        weft_follow_path(subjects->pdata[0], operands[1], operands[2], error);
    stop_progress(line);
    return document && deliver(arguments, &weft_route_report, document, error);
}

static const WeftOption own_options[] = {
    { "--path", "", .help = "show the path from host A to host B, which follow the fabric" },
    { "--service-levels", "FILE", .help = "also write the service level of each pair of hosts" },
    { 0 },
};

const Command route_command = {
    .name = "route",
    .synopsis = "FABRIC [--path A B] [key=value ...]",
    .purpose = "Write forwarding tables that OpenSM loads, or follow one path",
    .examples = "  weft route fattree:k=4,n=2 -o tables.dump\n"
                "  weft route torus:4x4 --path 0 10\n",
    .fewest_operands = 1,
    .most_operands = 3,
    .takes_settings = true,
    .options = OPTIONS_OF_RESULTS,
    .own_options = own_options,
    .has_own_format = writes_dump,
    .execute = execute,
};
