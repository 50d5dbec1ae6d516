/* The report of `weft keys`. */
#include "report/fields.h"
#include "report/report.h"

static void write_key(GString *out, json_t *key)
{
    g_autofree char *choices = weft_join_texts(weft_json_at(key, "choices"), SIZE_MAX);
    g_autoptr(GString) values = g_string_new(*choices ? choices : weft_text_at(key, "type"));
    if (json_is_string(json_object_get(key, "minimum")))
        g_string_append_printf(values, ", %s to %s", weft_text_at(key, "minimum"),
                               weft_text_at(key, "maximum"));
    const char *initial = weft_text_at(key, "default");
    weft_write_line(out, "%s = %s  (%s)", weft_text_at(key, "key"), *initial ? initial : "\"\"",
                    values->str);
    weft_write_line(out, "    %s", weft_text_at(key, "help"));
}

static void write_text(GString *out, json_t *document)
{
    json_t *keys = json_object_get(document, "keys");
    bool has_class_keys = false;
    for (size_t i = 0; i < json_array_size(keys); i++) {
        write_key(out, json_array_get(keys, i));
        has_class_keys |= json_is_true(json_object_get(json_array_get(keys, i), "per_class"));
    }
    if (has_class_keys)
        g_string_append(out, "\nclasses.NAME.KEY=value gives a class of traffic its own value of "
                             "any key that `weft keys classes` lists.\n");
}

static json_t *rows(json_t *document)
{
    json_t *keys = json_deep_copy(json_object_get(document, "keys"));
    for (size_t i = 0; i < json_array_size(keys); i++) {
        json_t *key = json_array_get(keys, i);
        g_autofree char *choices = weft_join_texts(weft_json_at(key, "choices"), SIZE_MAX);
        json_object_set_new(key, "choices", json_string(choices));
    }
    return keys;
}

const WeftReport weft_keys_report = { .write_text = write_text, .rows = rows };
