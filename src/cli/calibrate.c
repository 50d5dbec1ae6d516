#include "api/request.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"
#include "report/calibration_scenario.h"

static bool writes_scenario(const Arguments *arguments)
{
    return arguments->output &&
           g_regex_match_simple("\\.ya?ml$", arguments->output, G_REGEX_CASELESS | G_REGEX_RAW, 0);
}

/* The arguments as they would be if -o named the report. */
static Arguments for_report(const Arguments *arguments, const char *path)
{
    Arguments own = *arguments;
    own.output = path;
    return own;
}

static bool check_files(const Arguments *arguments, const char *const *measured, GError **error)
{
    const char *path = weft_option_text(arguments->words.options, "report");
    if (path && !writes_scenario(arguments))
        return weft_refuse(error, "--report goes with -o FILE.yaml; for a report alone, use -o %s",
                           path);
    Arguments report = for_report(arguments, path);
    for (; measured && *measured; measured++)
        if (!check_input_survives(arguments, *measured, error) ||
            !check_input_survives(&report, *measured, error))
            return false;
    return check_input_survives(&report, arguments->words.operands->pdata[0], error) &&
           check_outputs(&report, false, error);
}

static bool deliver_all(const Arguments *arguments, json_t *document, GError **error)
{
    const char *scenario_path = NULL;
    Arguments report = *arguments;
    if (writes_scenario(arguments)) {
        scenario_path = arguments->output;
        report = for_report(arguments, weft_option_text(arguments->words.options, "report"));
        g_autoptr(GString) scenario = g_string_new(NULL);
        weft_write_calibrated_scenario(scenario, document);
        if (!write_output(scenario_path, scenario, error))
            return false;
    }
    if (!deliver(&report, &weft_calibrate_report, document, error))
        return false;
    if (has_option(arguments, "json") || has_option(arguments, "csv") ||
        (arguments->output && !scenario_path))
        return true;
    g_autoptr(GString) advice = g_string_new(NULL);
    weft_write_next_steps(advice, document, scenario_path);
    return write_output(NULL, advice, error);
}

static bool execute(const Arguments *arguments, GError **error)
{
    g_autofree const char **measured = weft_option_texts(arguments->words.options, "measured");
    if (!check_files(arguments, measured, error))
        return false;
    g_autoptr(ProgressLine) line = start_progress(arguments);
    g_autoptr(GPtrArray) subjects = open_subjects(arguments, error);
    if (!subjects)
        return false;
    WeftRequest request = { subjects, run_options(line, arguments), .measured = measured };
    g_autoptr(json_t) document = weft_answer_calibrate(&request, error);
    stop_progress(line);
    return document && deliver_all(arguments, document, error);
}

static const WeftOption own_options[] = {
    WEFT_MEASURED_OPTION,
    { "--report", "FILE", .help = "beside -o FILE.yaml: write the fit as .html, .json or .csv" },
    { 0 },
};

const Command calibrate_command = {
    .name = "calibrate",
    .synopsis = "FABRIC [key=value ...] --measured FILE ... -o FILE.yaml",
    .purpose = "Fit the model to nccl-tests on a few nodes, to predict the whole machine",
    .examples = "  weft calibrate fattree:ports=64,nodes=128 node.preset=dgx-h100 "
                "--measured examples/simulated-nccl-tests.txt -o fitted.yaml\n",
    .fewest_operands = 1,
    .most_operands = 1,
    .takes_settings = true,
    .options = OPTIONS_OF_RESULTS,
    .own_options = own_options,
    .has_own_format = writes_scenario,
    .execute = execute,
};
