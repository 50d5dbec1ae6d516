#include "scenario/keys.h"
#include "cli/command.h"
#include "cli/output.h"
#include "scenario/registry.h"

static bool execute(const Arguments *arguments, GError **error)
{
    const char *prefix = arguments->words.operands->len ? arguments->words.operands->pdata[0] : "";
    g_autoptr(WeftSettings) settings = weft_registry_settings(arguments->registry);
    g_autoptr(json_t) document = weft_describe_keys(settings, prefix, error);
    return document && deliver(arguments, &weft_keys_report, document, error);
}

const Command keys_command = {
    .name = "keys",
    .synopsis = "[PREFIX]",
    .purpose = "List the settings, with their defaults, ranges and meanings",
    .examples = "  weft keys\n"
                "  weft keys traffic\n",
    .most_operands = 1,
    .options = OPTIONS_OF_RESULTS,
    .execute = execute,
};
