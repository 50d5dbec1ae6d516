/* The commands, called by a program. Their options go through the command line's own parser. */
#include "api/errors.h"
#include "api/result.h"
#include "api/scenario.h"
#include "cli/command.h"
#include "experiment/check.h"
#include "experiment/compare.h"
#include "experiment/size.h"
#include "experiment/sweep.h"

typedef json_t *Compute(const Arguments *arguments, const GPtrArray *subjects,
                        const WeftRunOptions *options, GError **error);

const char *weft_version(void)
{
    return WEFT_VERSION;
}

static bool read_options(Arguments *arguments, const Command *command, const char *const *options,
                         GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "weft", command->name, NULL);
    if (options)
        g_strv_builder_addv(builder, (const char **)options);
    g_auto(GStrv) argv = g_strv_builder_end(builder);
    if (!weft_check_locale(error) || !arguments_parse(arguments, argv, error))
        return false;

    bool is_size = command == &size_command;
    const char *extra = is_size ? NULL : arguments->assignments->pdata[0];
    if (arguments->operands->len > 0)
        extra = arguments->operands->pdata[0];
    if (extra)
        return weft_refuse(error, "'%s' is not an option of %s", extra, command->name);
    if (arguments_check_options(arguments, command->options & (OPTION_THREADS | OPTION_VARY),
                                is_size ? command->own_options : NULL, error))
        return true;
    g_prefix_error(error, "in the library, ");
    return false;
}

static bool check_count(const Command *command, size_t count, GError **error)
{
    return count >= command->fewest_operands ||
           weft_refuse(error, "%s needs %u or more scenarios, not %zu", command->name,
                       command->fewest_operands, count);
}

typedef struct {
    const Command *command;
    Compute *compute;
    const WeftRegistry *registry;
    const WeftScenario *const *scenarios;
    size_t count;
} Call;

static WeftResult *perform(Call call, const char *const *options, WeftError **error)
{
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    for (size_t i = 0; i < call.count; i++)
        g_ptr_array_add(subjects, call.scenarios[i]->subject);
    g_auto(Arguments) arguments = { 0 };
    GError *cause = NULL;
    json_t *document = NULL;
    if (check_count(call.command, call.count, &cause) &&
        read_options(&arguments, call.command, options, &cause)) {
        arguments.registry = call.registry;
        WeftRunOptions run_options = { .threads = arguments.threads };
        document = call.compute(&arguments, subjects, &run_options, &cause);
    }
    weft_hand_over(cause, error);
    return weft_result_new(document);
}

static json_t *run(const Arguments *arguments G_GNUC_UNUSED, const GPtrArray *subjects,
                   const WeftRunOptions *options, GError **error)
{
    const WeftSubject *subject = subjects->pdata[0];
    return weft_run(subject->fabric, subject->settings, options, error);
}

WeftResult *weft_scenario_run(const WeftScenario *scenario, const char *const *options,
                              WeftError **error)
{
    return perform((Call){ &run_command, run, NULL, &scenario, 1 }, options, error);
}

static json_t *check(const Arguments *arguments G_GNUC_UNUSED, const GPtrArray *subjects,
                     const WeftRunOptions *options G_GNUC_UNUSED, GError **error)
{
    return weft_check(subjects->pdata[0], false, error);
}

WeftResult *weft_scenario_check(const WeftScenario *scenario, const char *const *options,
                                WeftError **error)
{
    return perform((Call){ &check_command, check, NULL, &scenario, 1 }, options, error);
}

static json_t *sweep(const Arguments *arguments, const GPtrArray *subjects,
                     const WeftRunOptions *options, GError **error)
{
    return weft_sweep(subjects, (const char *const *)arguments->vary, options, error);
}

WeftResult *weft_scenario_sweep(WeftScenario *const *scenarios, size_t count,
                                const char *const *options, WeftError **error)
{
    Call call = { &sweep_command, sweep, NULL, (const WeftScenario *const *)scenarios, count };
    return perform(call, options, error);
}

static json_t *compare(const Arguments *arguments G_GNUC_UNUSED, const GPtrArray *subjects,
                       const WeftRunOptions *options, GError **error)
{
    return weft_compare(subjects, options, error);
}

WeftResult *weft_scenario_compare(WeftScenario *const *scenarios, size_t count,
                                  const char *const *options, WeftError **error)
{
    Call call = { &compare_command, compare, NULL, (const WeftScenario *const *)scenarios, count };
    return perform(call, options, error);
}

static json_t *size(const Arguments *arguments, const GPtrArray *subjects G_GNUC_UNUSED,
                    const WeftRunOptions *options, GError **error)
{
    return weft_size(arguments->registry, arguments->own,
                     (const char *const *)arguments->assignments->pdata, options, error);
}

WeftResult *weft_size_network(const WeftRegistry *registry, const char *const *options,
                              WeftError **error)
{
    return perform((Call){ &size_command, size, registry, NULL, 0 }, options, error);
}
