#include "api/result.h"

#include "report/json.h"
#include "results/summary.h"

#include <math.h>
#include <string.h>

struct WeftResult {
    json_t *document;
    GString *text;
};

WeftResult *weft_result_new(json_t *document)
{
    if (!document)
        return NULL;
    WeftResult result = { document, g_string_new(NULL) };
    weft_write_json(result.text, document);
    return g_memdup2(&result, sizeof result);
}

void weft_result_free(WeftResult *result)
{
    if (!result)
        return;
    json_decref(result->document);
    g_string_free(result->text, true);
    g_free(result);
}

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

/* A name may hold dots itself, as the column of a varied key does. */
static json_t *find(json_t *value, const char *path)
{
    for (size_t end = strcspn(path, "."); path[end]; end += 1 + strcspn(path + end + 1, ".")) {
        json_t *part = member(value, path, end);
        json_t *found = part ? find(part, path + end + 1) : NULL;
        if (found)
            return found;
    }
    return member(value, path, strlen(path));
}

const char *weft_result_json(const WeftResult *result)
{
    return result->text->str;
}

double weft_result_number(const WeftResult *result, const char *path)
{
    const json_t *value = find(result->document, path);
    if (json_is_boolean(value))
        return json_is_true(value);
    return json_is_number(value) ? json_number_value(value) : (double)NAN;
}

const char *weft_result_text(const WeftResult *result, const char *path)
{
    return json_string_value(find(result->document, path));
}

size_t weft_result_length(const WeftResult *result, const char *path)
{
    return json_array_size(find(result->document, path));
}

const char *weft_result_fault(const WeftResult *result)
{
    return json_string_value(json_object_get(weft_document_fault(result->document), "message"));
}
