#include "report/html/excerpt.h"

#include "report/json.h"

enum {
    MOST_RUNS = 6,
    MOST_CHARACTERS = 2000,
    LIST_BYTES = 100 * 1000,
    CURVES_BYTES = 400 * 1000,
    SUMMARY_BYTES = 1600 * 1000,
    RUNS_BYTES = 1800 * 1000,
};

static json_t *cut(const char *name, json_t *value, json_t *omitted);

static size_t room_bytes(const char *name)
{
    return g_str_equal(name, "summary")  ? SUMMARY_BYTES
           : g_str_equal(name, "runs")   ? RUNS_BYTES
           : g_str_equal(name, "curves") ? CURVES_BYTES
                                         : LIST_BYTES;
}

static json_t *cut_list(const char *name, json_t *list, json_t *omitted)
{
    json_t *kept = json_array();
    size_t count = 0;
    for (size_t bytes = 0; count < json_array_size(list) && bytes < room_bytes(name); count++) {
        json_t *entry = cut("", json_array_get(list, count), omitted);
        bytes +=
            1 + json_dumpb(entry, NULL, 0,
                           JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(WEFT_REAL_DIGITS));
        json_array_append_new(kept, entry);
    }
    if (count < json_array_size(list))
        json_object_set_new(omitted, name,
                            json_integer((json_int_t)(json_array_size(list) - count)));
    return kept;
}

static json_t *cut(const char *name, json_t *value, json_t *omitted)
{
    const char *text = json_string_value(value);
    if (text && g_utf8_strlen(text, -1) > MOST_CHARACTERS)
        return json_sprintf("%.*s...",
                            (int)(g_utf8_offset_to_pointer(text, MOST_CHARACTERS) - text), text);
    if (json_is_array(value))
        return cut_list(name, value, omitted);
    /* A drawing is of bounded size already, and its lists refer to each other. */
    if (!json_is_object(value) || g_str_equal(name, "drawing"))
        return json_incref(value);
    json_t *kept = json_object(), *member;
    const char *key;
    json_object_foreach (value, key, member)
        json_object_set_new(kept, key, cut(key, member, omitted));
    return kept;
}

static size_t count_at(json_t *object, const char *key)
{
    return (size_t)MAX(json_integer_value(json_object_get(object, key)), 0);
}

/* A deadlock tells most, and next the highest load that was carried. */
static double interest(json_t *run)
{
    if (json_is_object(json_object_get(run, "deadlock")))
        return G_MAXDOUBLE;
    double load = json_number_value(json_object_get(run, "offered_load"));
    return json_is_true(json_object_get(run, "saturated")) ? -load : load;
}

/* A row of the summary pools the seeds of one run, or of several in a row. */
static json_t *choose_runs(json_t *study)
{
    json_t *curves = json_object_get(study, "curves"), *runs = json_object_get(study, "runs");
    json_t *summary = json_object_get(study, "summary"), *chosen = json_array();
    size_t row = 0, next = 0;
    for (size_t curve = 0; curve < MIN(json_array_size(curves), MOST_RUNS); curve++) {
        json_t *best = NULL;
        size_t end = row + count_at(json_array_get(curves, curve), "points");
        for (; row < MIN(end, json_array_size(summary)); row++) {
            json_t *run = json_array_get(runs, next);
            if (run && (!best || interest(run) > interest(best)))
                best = run;
            next +=
                count_at(json_array_get(summary, row), "seeds") / MAX(count_at(run, "seeds"), 1);
        }
        if (!json_is_object(best))
            continue;
        json_t *copy = json_copy(best);
        json_object_set_new(copy, "curve", json_integer((json_int_t)curve));
        json_array_append_new(chosen, copy);
    }
    return chosen;
}

json_t *weft_page_excerpt(json_t *document)
{
    g_autoptr(json_t) whole = json_copy(document);
    if (json_object_get(whole, "runs"))
        json_object_set_new(whole, "runs", choose_runs(document));
    json_t *omitted = json_object();
    json_t *excerpt = cut("", whole, omitted);
    json_object_set_new(excerpt, "omitted", omitted);
    return excerpt;
}
