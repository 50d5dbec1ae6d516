#include "cli/command.h"
#include "cli/complete.h"
#include "cli/out_of_memory.h"
#include "cli/output.h"

#include <signal.h>
#include <weft/weft.h>

static bool dispatch(const WeftRegistry *registry, char **argv, GError **error)
{
    if (g_strv_length(argv) == 3 && g_str_equal(argv[1], "--complete"))
        return print_completions(registry, argv[2], error);
    g_auto(Arguments) arguments = { 0 };
    if (!arguments_parse(&arguments, argv, error))
        return false;
    arguments.registry = registry;
    if (arguments.version) {
        g_autoptr(GString) version = g_string_new("weft " WEFT_VERSION "\n");
        return write_output(NULL, version, error);
    }
    if (arguments.help)
        return print_help(arguments.command, error);
    if (!arguments.command)
        return weft_refuse(error, "no command given; try 'weft run torus:4x4' or 'weft help'");
    const Command *command = command_find(arguments.command, error);
    return command && command_execute(command, &arguments, error);
}

int weft_main(const WeftRegistry *registry, char **argv)
{
    /* A closed pipe or a file past its size limit then fails the write, which is reported. */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    exit_when_out_of_memory();
    g_autoptr(GError) error = NULL;
    if (dispatch(registry, argv, &error))
        return 0;
    print_diagnostic("", error->message);
    return error->domain == WEFT_ERROR ? error->code : WEFT_ERROR_INPUT;
}
