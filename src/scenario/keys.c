#include "scenario/keys.h"

#include "config/classes.h"
#include "config/value.h"
#include "scenario/registry.h"

#include <string.h>

static const struct {
    const char *name;
    const char *units;
} types[] = {
    [WEFT_SETTING_COUNT] = { "count", NULL },
    [WEFT_SETTING_REAL] = { "number", NULL },
    [WEFT_SETTING_TIME] = { "time", "ps, ns, us, ms, s" },
    [WEFT_SETTING_SIZE] = { "size", "B, KiB, MiB, GiB" },
    [WEFT_SETTING_RATE] = { "rate", "Gb/s, MB/s" },
    [WEFT_SETTING_FLAG] = { "flag", NULL },
    [WEFT_SETTING_CHOICE] = { "choice", NULL },
    [WEFT_SETTING_TEXT] = { "text", NULL },
    [WEFT_SETTING_PATH] = { "path", NULL },
    [WEFT_SETTING_FABRIC] = { "fabric", NULL },
};

const char *weft_setting_type_name(WeftSettingType type)
{
    return types[type].name;
}

/* As a user would type it; null for a setting that is not a number. */
static json_t *limit_to_json(const WeftSetting *setting, double limit)
{
    if (setting->type > WEFT_SETTING_RATE)
        return json_null();
    return setting->type == WEFT_SETTING_REAL
               ? json_sprintf("%g", limit)
               : json_string(weft_format_quantity(setting->type, limit).text);
}

static json_t *describe(const WeftSetting *setting)
{
    json_t *choices = json_array();
    for (size_t i = 0; weft_setting_choice_at(setting, i); i++)
        json_array_append_new(choices, json_string(weft_setting_choice_at(setting, i)));
    return json_pack("{ss ss ss? ss so so so ss sb}", "key", setting->name, "type",
                     types[setting->type].name, "unit", types[setting->type].units, "default",
                     setting->initial, "minimum", limit_to_json(setting, setting->minimum),
                     "maximum", limit_to_json(setting, setting->maximum), "choices", choices,
                     "help", setting->help, "per_class", weft_setting_is_per_class(setting));
}

/* Offers both whole keys and their first parts, such as "traffic". */
static void refuse_prefix(const WeftSettings *settings, const char *prefix, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    const WeftSetting *setting;
    for (size_t i = 0; (setting = weft_settings_declaration(settings, i)); i++) {
        g_autofree char *group = g_strndup(setting->name, strcspn(setting->name, "."));
        g_strv_builder_add_many(builder, group, setting->name, NULL);
    }
    g_auto(GStrv) known = g_strv_builder_end(builder);
    weft_refuse_name(error, "key", prefix, (const char *const *)known);
}

json_t *weft_describe_keys(const WeftSettings *settings, const char *prefix, GError **error)
{
    g_autoptr(json_t) keys = json_array();
    bool wants_classes = g_ascii_strncasecmp(prefix, "classes", strlen("classes")) == 0;
    const WeftSetting *setting;
    for (size_t i = 0; (setting = weft_settings_declaration(settings, i)); i++)
        if (wants_classes ? weft_setting_is_per_class(setting)
                          : g_ascii_strncasecmp(setting->name, prefix, strlen(prefix)) == 0)
            json_array_append_new(keys, describe(setting));
    if (json_array_size(keys) == 0) {
        refuse_prefix(settings, prefix, error);
        return NULL;
    }
    json_t *document = weft_document_new(settings);
    json_object_set(document, "keys", keys);
    return document;
}
