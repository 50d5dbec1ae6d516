#include "report/warnings.h"

#include "report/fields.h"

#include <string.h>

enum {
    MOST_PLACES_NAMED = 6,
};

static json_t *join_places(json_t *places, const char *cause)
{
    g_autoptr(GString) names = g_string_new(NULL);
    size_t count = json_array_size(places);
    for (size_t i = 0; i < MIN(count, MOST_PLACES_NAMED); i++)
        g_string_append_printf(names, "%s%s", i ? ", " : "",
                               json_string_value(json_array_get(places, i)));
    if (count > MOST_PLACES_NAMED)
        g_string_append_printf(names, " and %zu more", count - MOST_PLACES_NAMED);
    return json_sprintf("%s%s", names->str, cause);
}

json_t *weft_merged_warnings(json_t *document)
{
    json_t *warnings = json_object_get(document, "warnings"), *merged = json_array();
    bool has_places = json_object_get(document, "curves") || json_object_get(document, "designs");
    g_autoptr(json_t) by_cause = json_object();
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        /* A message about one of several fabrics is "place: cause". */
        const char *message = weft_text_at(warning, "message");
        const char *cause = has_places ? strstr(message, ": ") : NULL;
        if (!cause) {
            json_array_append(merged, warning);
            continue;
        }
        if (!json_object_get(by_cause, cause)) {
            json_t *copy = json_copy(warning);
            json_array_append_new(merged, copy);
            json_object_set_new(by_cause, cause, json_pack("{sO s[]}", "warning", copy, "places"));
        }
        json_array_append_new(json_object_get(json_object_get(by_cause, cause), "places"),
                              json_stringn(message, (size_t)(cause - message)));
    }
    const char *cause;
    json_t *group;
    json_object_foreach (by_cause, cause, group)
        json_object_set_new(json_object_get(group, "warning"), "message",
                            join_places(json_object_get(group, "places"), cause));
    return merged;
}
