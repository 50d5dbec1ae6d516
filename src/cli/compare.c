#include "cli/command.h"
#include "cli/study.h"

static bool execute(const Arguments *arguments, GError **error)
{
    return execute_study(arguments, weft_answer_compare, (WeftShard){ 0 }, &weft_compare_report,
                         error);
}

const Command compare_command = {
    .name = "compare",
    .synopsis = "FABRIC FABRIC ... [key=value ...]",
    .purpose = "Set networks side by side, in structure and under the same traffic",
    .examples = "  weft compare mesh:4x4 torus:4x4 fattree:k=4,n=2 -o report.html\n"
                "  weft compare mesh:4x4 torus:4x4 traffic.pattern=transpose traffic.load=0.2\n",
    .fewest_operands = 2,
    .most_operands = G_MAXUINT,
    .takes_settings = true,
    .options = OPTIONS_OF_RESULTS | OPTION_THREADS,
    .execute = execute,
};
