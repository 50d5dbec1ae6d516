#include "analysis/diff.h"
#include "cli/command.h"
#include "cli/output.h"

static bool execute(const Arguments *arguments, GError **error)
{
    g_autoptr(GPtrArray) subjects = open_cablings(arguments, error);
    if (!subjects)
        return false;
    bool ignores_ports = has_option(arguments, "ignore-ports");
    g_autoptr(json_t) document =
        weft_diff(subjects->pdata[0], subjects->pdata[1], ignores_ports, error);
    return document && deliver(arguments, &weft_diff_report, document, error);
}

static const WeftOption own_options[] = {
    { "--ignore-ports", "", .help = "compare which devices are joined, but not on which ports" },
    { 0 },
};

const Command diff_command = {
    .name = "diff",
    .synopsis = "FABRIC FABRIC [key=value ...]",
    .purpose = "List how the second fabric's cables differ from the first's",
    .examples = "  weft diff fattree:k=4,n=2 fattree:ports=8,hosts=16,down=4x4,up=4\n",
    .fewest_operands = 2,
    .most_operands = 2,
    .takes_settings = true,
    .options = OPTIONS_OF_RESULTS,
    .own_options = own_options,
    .execute = execute,
};
