#include "results/json_path.h"

#include <glib.h>
#include <stdint.h>
#include <string.h>

static json_t *member(json_t *value, const char *name, size_t length)
{
    if (!json_is_array(value))
        return json_object_getn(value, name, length);
    g_autofree char *digits = g_strndup(name, length);
    guint64 index;
    return g_ascii_string_to_unsigned(digits, 10, 0, SIZE_MAX, &index, NULL)
               ? json_array_get(value, index)
               : NULL;
}

json_t *weft_json_find(json_t *value, const char *path)
{
    for (size_t end = strcspn(path, "."); path[end]; end += 1 + strcspn(path + end + 1, ".")) {
        json_t *part = member(value, path, end);
        json_t *found = part ? weft_json_find(part, path + end + 1) : NULL;
        if (found)
            return found;
    }
    return member(value, path, strlen(path));
}

json_t *weft_json_at(json_t *value, const char *path)
{
    json_t *found = weft_json_find(value, path);
    return found ? found : json_null();
}
