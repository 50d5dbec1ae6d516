/* Settings written as JSON, in the form that a scenario file has. */
#include "base/json_values.h"
#include "config/classes.h"
#include "config/scenario.h"

json_t *weft_settings_value_to_json(const WeftSettings *settings, const char *key)
{
    if (weft_settings_is_auto(settings, key))
        return json_string("auto");
    WeftSettingType type = weft_settings_find(settings, key, NULL)->type;
    if (type == WEFT_SETTING_COUNT && weft_settings_count(settings, key) <= INT64_MAX)
        return json_integer((json_int_t)weft_settings_count(settings, key));
    if (type == WEFT_SETTING_REAL)
        return json_real(weft_settings_real(settings, key));
    if (type == WEFT_SETTING_FLAG)
        return json_boolean(weft_settings_flag(settings, key));
    return weft_json_text(weft_settings_text(settings, key));
}

static json_t *portable_value(const WeftSettings *settings, const char *key)
{
    const char *text = weft_settings_text(settings, key);
    g_autofree char *absolute =
        weft_setting_absolute(weft_settings_find(settings, key, NULL), text);
    return absolute ? weft_json_text(absolute) : weft_settings_value_to_json(settings, key);
}

static void nest(json_t *section, const WeftSettings *settings, const char *key)
{
    g_auto(GStrv) parts = g_strsplit(key, ".", -1);
    char **part = parts;
    for (; part[1]; part++) {
        if (!json_object_get(section, *part))
            json_object_set_new(section, *part, json_object());
        /* fabric has a value of its own, so fabric.names stands beside it. */
        if (!json_is_object(json_object_get(section, *part)))
            break;
        section = json_object_get(section, *part);
    }
    g_autofree char *rest = g_strjoinv(".", part);
    json_object_set_new(section, rest, portable_value(settings, key));
}

json_t *weft_settings_to_json(const WeftSettings *settings)
{
    json_t *scenario = json_object();
    for (size_t i = 0; weft_settings_declaration(settings, i); i++)
        nest(scenario, settings, weft_settings_declaration(settings, i)->name);
    for (size_t i = 0; weft_settings_class_key(settings, i); i++)
        nest(scenario, settings, weft_settings_class_key(settings, i));
    return scenario;
}
