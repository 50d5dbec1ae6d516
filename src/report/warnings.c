#include "report/warnings.h"

#include "report/fields.h"

#include <string.h>

enum {
    MOST_PLACES_NAMED = 6,
};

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
    json_object_foreach (by_cause, cause, group) {
        g_autofree char *places = weft_join_texts(weft_json_at(group, "places"), MOST_PLACES_NAMED);
        json_object_set_new(json_object_get(group, "warning"), "message",
                            json_sprintf("%s%s", places, cause));
    }
    return merged;
}
