#include "calibration/parameters.h"

#include "workload/nccl/costs.h"

#include <math.h>
#include <string.h>

static double number_of(const WeftSettings *settings, const WeftSetting *setting)
{
    if (setting->type == WEFT_SETTING_TIME)
        return (double)weft_settings_time_ps(settings, setting->name);
    return setting->type == WEFT_SETTING_RATE ? weft_settings_bits_per_s(settings, setting->name)
                                              : weft_settings_real(settings, setting->name);
}

WeftParameters weft_parameters_of(const WeftSettings *given, const WeftSettings *resolved)
{
    WeftParameters parameters = { 0 };
    for (const WeftSetting *setting = weft_nccl_cost_settings; setting->name; setting++) {
        g_assert(parameters.count < WEFT_MOST_PARAMETERS);
        parameters.list[parameters.count++] =
            (WeftParameter){ setting, number_of(resolved, setting),
                             !weft_settings_is_auto(given, setting->name) };
    }
    return parameters;
}

WeftGuess weft_parameters_pose(const WeftParameters *parameters, WeftFitProblem *problem)
{
    WeftGuess guess = { 0 };
    problem->parameter_count = parameters->count;
    for (size_t i = 0; i < parameters->count; i++) {
        const WeftParameter *parameter = &parameters->list[i];
        problem->least[i] = log(parameter->setting->minimum / parameter->initial);
        problem->most[i] = log(parameter->setting->maximum / parameter->initial);
        guess.is_held[i] = parameter->is_given;
    }
    return guess;
}

static WeftLabel text_of(const WeftParameter *parameter, double shift)
{
    const WeftSetting *setting = parameter->setting;
    double value = CLAMP(parameter->initial * exp(shift), setting->minimum, setting->maximum);
    if (setting->type == WEFT_SETTING_TIME)
        return weft_label("%.4gus", value / 1e6);
    return setting->type == WEFT_SETTING_RATE ? weft_label("%.4gGB/s", value / 8e9)
                                              : weft_label("%.4g", value);
}

void weft_parameters_apply(const WeftParameters *parameters, const double *shifts,
                           WeftSettings *settings)
{
    for (size_t i = 0; i < parameters->count; i++)
        if (!parameters->list[i].is_given)
            weft_settings_set(settings, parameters->list[i].setting->name,
                              text_of(&parameters->list[i], shifts[i]).text, NULL);
}

static const char *status_of(const WeftParameter *parameter, double shift, bool is_held)
{
    if (is_held)
        return parameter->is_given ? "given" : "undetermined";
    double value = parameter->initial * exp(shift);
    return value < parameter->setting->minimum * 1.01 || value > parameter->setting->maximum / 1.01
               ? "at-bound"
               : "fitted";
}

json_t *weft_parameters_to_json(const WeftParameters *parameters, const WeftGuess *guess)
{
    json_t *list = json_array();
    for (size_t i = 0; i < parameters->count; i++) {
        const WeftParameter *parameter = &parameters->list[i];
        const char *help = parameter->setting->help, *label_end = strstr(help, ": ");
        json_array_append_new(
            list, json_pack("{s:s, s:s, s:s, s:s?, s:s, s:s, s:s}", "key", parameter->setting->name,
                            "status", status_of(parameter, guess->shifts[i], guess->is_held[i]),
                            "value", text_of(parameter, guess->shifts[i]).text, "default",
                            parameter->is_given ? NULL : text_of(parameter, 0).text, "least",
                            text_of(parameter, -(double)INFINITY).text, "most",
                            text_of(parameter, (double)INFINITY).text, "meaning",
                            label_end ? label_end + 2 : help));
    }
    return list;
}
