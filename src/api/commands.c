/* The commands, called by a program. */
#include "api/errors.h"
#include "api/options.h"
#include "api/request.h"
#include "api/result.h"
#include "api/scenario.h"

typedef struct {
    const char *name;
    WeftAnswer *answer;
    size_t fewest_scenarios;
} Call;

const char *weft_version(void)
{
    return WEFT_VERSION;
}

static bool read_options(WeftWords *words, Call call, const char *const *options, GError **error)
{
    bool is_size = call.answer == weft_answer_size;
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    g_ptr_array_add(known, (void *)&weft_threads_option);
    if (call.answer == weft_answer_sweep)
        g_ptr_array_add(known, (void *)&weft_vary_option);
    static const WeftOption measured_option = WEFT_MEASURED_OPTION;
    if (call.answer == weft_answer_calibrate)
        g_ptr_array_add(known, (void *)&measured_option);
    static const WeftOption counters_option = WEFT_COUNTERS_OPTION;
    if (call.answer == weft_answer_check)
        g_ptr_array_add(known, (void *)&counters_option);
    weft_add_options(known, is_size ? weft_size_options : NULL);
    if (!weft_read_words(words, known, options, error)) {
        g_prefix_error(error, "%s, in the library: ", call.name);
        return false;
    }
    const char *extra = is_size ? NULL : words->assignments->pdata[0];
    if (words->operands->len > 0)
        extra = words->operands->pdata[0];
    return !extra || weft_refuse(error, "'%s' is not an option of %s", extra, call.name);
}

static json_t *ask(Call call, WeftRequest request, const char *const *options, GError **error)
{
    if (request.subjects->len < call.fewest_scenarios) {
        weft_refuse(error, "%s needs %zu or more scenarios, not %u", call.name,
                    call.fewest_scenarios, request.subjects->len);
        return NULL;
    }
    g_auto(WeftWords) words = { 0 };
    if (!weft_check_locale(error) || !read_options(&words, call, options, error) ||
        !weft_read_threads(words.options, &request.options.threads, error))
        return NULL;
    g_autofree const char **vary = weft_option_texts(words.options, "vary");
    g_autofree const char **measured = weft_option_texts(words.options, "measured");
    g_autofree const char **counters = weft_option_texts(words.options, "counters");
    request.counters = counters;
    request.vary = vary;
    request.measured = measured;
    request.size_options = words.options;
    request.assignments = (const char *const *)words.assignments->pdata;
    return call.answer(&request, error);
}

static WeftResult *perform(Call call, const WeftRegistry *registry,
                           const WeftScenario *const *scenarios, size_t count,
                           const char *const *options, WeftError **error)
{
    g_autoptr(GPtrArray) subjects = g_ptr_array_new();
    for (size_t i = 0; i < count; i++)
        g_ptr_array_add(subjects, scenarios[i]->subject);
    GError *cause = NULL;
    json_t *document =
        ask(call, (WeftRequest){ .subjects = subjects, .registry = registry }, options, &cause);
    weft_hand_over(cause, error);
    return weft_result_new(document);
}

WeftResult *weft_scenario_run(const WeftScenario *scenario, const char *const *options,
                              WeftError **error)
{
    return perform((Call){ "run", weft_answer_run, 1 }, NULL, &scenario, 1, options, error);
}

WeftResult *weft_scenario_check(const WeftScenario *scenario, const char *const *options,
                                WeftError **error)
{
    return perform((Call){ "check", weft_answer_check, 1 }, NULL, &scenario, 1, options, error);
}

WeftResult *weft_scenario_sweep(WeftScenario *const *scenarios, size_t count,
                                const char *const *options, WeftError **error)
{
    return perform((Call){ "sweep", weft_answer_sweep, 1 }, NULL,
                   (const WeftScenario *const *)scenarios, count, options, error);
}

WeftResult *weft_scenario_compare(WeftScenario *const *scenarios, size_t count,
                                  const char *const *options, WeftError **error)
{
    return perform((Call){ "compare", weft_answer_compare, 2 }, NULL,
                   (const WeftScenario *const *)scenarios, count, options, error);
}

WeftResult *weft_scenario_calibrate(const WeftScenario *scenario, const char *const *options,
                                    WeftError **error)
{
    return perform((Call){ "calibrate", weft_answer_calibrate, 1 }, NULL, &scenario, 1, options,
                   error);
}

WeftResult *weft_size_network(const WeftRegistry *registry, const char *const *options,
                              WeftError **error)
{
    return perform((Call){ "size", weft_answer_size, 0 }, registry, NULL, 0, options, error);
}
