#include "report/warnings.h"

#include "report/fields.h"

#include <string.h>

json_t *weft_merged_warnings(json_t *document)
{
    json_t *warnings = json_object_get(document, "warnings"), *merged = json_array();
    bool is_study = json_object_get(document, "curves") != NULL;
    g_autoptr(json_t) by_cause = json_object();
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        /* A study's message is "place: cause". */
        const char *message = weft_text_at(warning, "message");
        const char *cause = is_study ? strstr(message, ": ") : NULL;
        json_t *first = cause ? json_object_get(by_cause, cause) : NULL;
        if (first) {
            const char *earlier = weft_text_at(first, "message");
            int places_length = (int)(strlen(earlier) - strlen(cause));
            json_object_set_new(first, "message",
                                json_sprintf("%.*s, %s", places_length, earlier, message));
            continue;
        }
        json_t *copy = json_copy(warning);
        json_array_append_new(merged, copy);
        if (cause)
            json_object_set(by_cause, cause, copy);
    }
    return merged;
}
