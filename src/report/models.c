#include "report/models.h"

#include "report/handicaps.h"

enum {
    MOST_CONTESTS = 8, /* that are written out */
};

/* Closer than this, figures count as equal. */
static const double tie_share = 0.01;

static const WeftField saturation = { "Saturation load", "saturation_load", WEFT_SHOW_LOAD };
static const WeftField step = { "Time of a step", "step_ns", WEFT_SHOW_NS };
static const WeftField completion = { "Time to finish", "completion_ns", WEFT_SHOW_NS };
static const WeftField mean = { "Mean latency", "latency_mean_ns", WEFT_SHOW_NS };
static const WeftField tail = { "p99 latency", "latency_p99_ns", WEFT_SHOW_NS };
static const WeftField slowdown = { "p99 slowdown", "message_slowdown_p99", WEFT_SHOW_FACTOR };

/* The rows that differ only in their model. */
typedef struct {
    char *place;        /* " at traffic.size=1KiB", or empty */
    GArray *contenders; /* of WeftContender */
} Contest;

static void contest_free(void *data)
{
    Contest *contest = data;
    g_free(contest->place);
    g_array_unref(contest->contenders);
    g_free(contest);
}

static WeftContender *contender_at(const Contest *contest, guint index)
{
    return &g_array_index(contest->contenders, WeftContender, index);
}

static double value_of(json_t *row, const char *column)
{
    return json_number_value(json_object_get(row, column));
}

bool weft_compares_models(json_t *document)
{
    return json_array_size(weft_json_at(document, "varied.model")) > 1;
}

static char *place_of(json_t *document, json_t *row, bool with_load)
{
    json_t *summary = json_object_get(document, "summary"), *values;
    GString *place = g_string_new(NULL);
    if (!json_equal(weft_json_at(summary, "0.fabric"),
                    weft_json_at(json_array_get(summary, json_array_size(summary) - 1), "fabric")))
        g_string_printf(place, " on %s", weft_text_at(row, "fabric"));
    const char *key, *separator = " at ";
    json_object_foreach (json_object_get(document, "varied"), key, values) {
        json_t *value = json_object_get(row, key);
        if (g_str_equal(key, "model") || json_array_size(values) < 2 ||
            (!with_load && g_str_equal(key, "traffic.load")))
            continue;
        g_string_append_printf(place, "%s%s=%s", separator, key,
                               json_is_string(value) ? json_string_value(value)
                               : json_is_real(value)
                                   ? weft_format_real(json_real_value(value)).text
                                   : weft_show_number(value, WEFT_SHOW_PLAIN).text);
        separator = " ";
    }
    return g_string_free(place, false);
}

/* Takes `place`. */
static Contest *contest_at(GPtrArray *contests, GHashTable *by_place, char *place)
{
    Contest *contest = g_hash_table_lookup(by_place, place);
    if (contest) {
        g_free(place);
        return contest;
    }
    contest = g_new(Contest, 1);
    *contest = (Contest){ place, g_array_new(false, false, sizeof(WeftContender)) };
    g_hash_table_insert(by_place, place, contest);
    g_ptr_array_add(contests, contest);
    return contest;
}

static bool has_model(const Contest *contest, json_t *row)
{
    for (guint i = 0; i < contest->contenders->len; i++)
        if (json_equal(weft_json_at(contender_at(contest, i)->row, "model"),
                       weft_json_at(row, "model")))
            return true;
    return false;
}

/* Without the load, a curve enters by its first row. */
static GPtrArray *list_contests(json_t *document, bool with_load)
{
    GPtrArray *contests = g_ptr_array_new_with_free_func(contest_free);
    g_autoptr(GHashTable) by_place = g_hash_table_new(g_str_hash, g_str_equal);
    WeftContender one = { .runs = json_object_get(document, "runs") };
    size_t i;
    json_array_foreach (json_object_get(document, "summary"), i, one.row) {
        one.first_run += one.run_count;
        one.run_count =
            (size_t)CLAMP(value_of(one.row, "seeds"), 1, (double)json_array_size(one.runs));
        Contest *contest = contest_at(contests, by_place, place_of(document, one.row, with_load));
        if (!has_model(contest, one.row))
            g_array_append_val(contest->contenders, one);
    }
    return contests;
}

/* Those without the measure come last. */
static double cost_of(const WeftContender *one, const WeftField *measure)
{
    double value = value_of(one->row, measure->path);
    return value <= 0 ? G_MAXDOUBLE : measure == &saturation ? 1 / value : value;
}

static int compare_contenders(const void *first, const void *second, void *measure)
{
    double a = cost_of(first, measure), b = cost_of(second, measure);
    return (a > b) - (a < b);
}

/* Puts the best first. False if no model has the measure. */
static bool rank(const Contest *contest, const WeftField *measure)
{
    g_array_sort_with_data(contest->contenders, compare_contenders, (void *)measure);
    return value_of(contender_at(contest, 0)->row, measure->path) > 0;
}

static bool is_tied(const Contest *contest, guint index, const WeftField *measure)
{
    return cost_of(contender_at(contest, index), measure) <
           (1 + tie_share) * cost_of(contender_at(contest, 0), measure);
}

static const char *why_unmeasured(json_t *row)
{
    if (json_is_true(json_object_get(row, "deadlocked")))
        return "deadlocks";
    if (json_is_true(json_object_get(row, "saturated")))
        return "is saturated";
    return weft_is_inconclusive(row) ? "is too short to judge" : "leaves messages unfinished";
}

static void append_rival(GString *line, const Contest *contest, guint index,
                         const WeftField *measure)
{
    json_t *row = contender_at(contest, index)->row;
    double ratio =
        value_of(row, measure->path) / value_of(contender_at(contest, 0)->row, measure->path);
    g_string_append_printf(line, "; %s %s", weft_text_at(row, "model"),
                           ratio > 0 ? weft_show_at(row, measure->path, measure->show).text
                                     : why_unmeasured(row));
    if (is_tied(contest, index, measure))
        g_string_append(line, " (the same)");
    else if (ratio >= 2)
        g_string_append_printf(line, " (%.1f times)", ratio);
    else if (ratio > 0)
        g_string_append_printf(line, " (%.0f%% %s)", 100 * ABS(ratio - 1),
                               ratio > 1 ? "more" : "less");
}

/* False if no model has the measure. */
static bool write_ranking(GString *out, const Contest *contest, const WeftField *measure)
{
    if (!rank(contest, measure))
        return false;
    json_t *best = contender_at(contest, 0)->row;
    g_autoptr(GString) rivals = g_string_new(NULL);
    for (guint i = 1; i < contest->contenders->len; i++)
        append_rival(rivals, contest, i, measure);
    /* The search for saturation comes with one point, at a load that the user did not choose. */
    bool names_load = measure != &saturation && value_of(best, saturation.path) > 0 &&
                      !json_object_get(best, "traffic.load");
    weft_write_line(out, "%s%s%s%s, best first: %s %s%s.", measure->label, contest->place,
                    names_load ? " under a load of " : "",
                    names_load ? weft_show_at(best, "offered_load", WEFT_SHOW_LOAD).text : "",
                    weft_text_at(best, "model"),
                    weft_show_at(best, measure->path, measure->show).text, rivals->str);
    return true;
}

static void write_reasoned_ranking(GString *out, const Contest *contest, const WeftField *measure)
{
    write_ranking(out, contest, measure);
    for (guint i = 1; i < contest->contenders->len; i++)
        if (!is_tied(contest, i, measure))
            weft_write_handicaps(out, contender_at(contest, i), contender_at(contest, 0),
                                 measure == &saturation);
}

/* Ranks by it too. NULL if the contest has no time. */
static const WeftField *chief_time(const Contest *contest)
{
    return rank(contest, &step)         ? &step
           : rank(contest, &completion) ? &completion
           : rank(contest, &mean)       ? &mean
                                        : NULL;
}

static void write_saturated(GString *out, const Contest *contest)
{
    for (guint i = 0; i < contest->contenders->len; i++) {
        json_t *row = contender_at(contest, i)->row;
        if (json_is_true(json_object_get(row, "saturated")))
            weft_write_line(out, "%s saturates%s: of a load of %s it carries %s.",
                            weft_text_at(row, "model"), contest->place,
                            weft_show_at(row, "offered_load", WEFT_SHOW_LOAD).text,
                            weft_show_at(row, "accepted_load", WEFT_SHOW_LOAD).text);
    }
}

static void write_times(GString *out, const Contest *contest, bool is_alone)
{
    const WeftField *chief = chief_time(contest);
    if (is_alone || !chief)
        write_saturated(out, contest);
    if (!chief)
        return;
    write_reasoned_ranking(out, contest, chief);
    if (is_alone && !write_ranking(out, contest, &slowdown) && chief == &mean)
        write_ranking(out, contest, &tail);
}

/* Of too many, those at even steps from the first to the last. */
static void write_contests(GString *out, const GPtrArray *contests, bool by_saturation)
{
    size_t start = out->len;
    guint shown = MIN(contests->len, MOST_CONTESTS);
    for (guint i = 0; i < shown; i++) {
        const Contest *contest = contests->pdata[i * (contests->len - 1) / MAX(shown - 1, 1)];
        if (by_saturation)
            write_reasoned_ranking(out, contest, &saturation);
        else
            write_times(out, contest, contests->len == 1);
    }
    if (shown < contests->len && out->len > start)
        weft_write_line(out, "Those are %u of %u comparisons; the table has all.", shown,
                        contests->len);
}

bool weft_rank_models_by_saturation(GString *out, json_t *document)
{
    json_t *row;
    size_t i;
    if (!weft_compares_models(document))
        return false;
    json_array_foreach (json_object_get(document, "summary"), i, row)
        if (value_of(row, saturation.path) <= 0)
            return false;
    g_autoptr(GPtrArray) contests = list_contests(document, false);
    write_contests(out, contests, true);
    return contests->len > 0;
}

bool weft_rank_models_by_time(GString *out, json_t *document)
{
    if (!weft_compares_models(document))
        return false;
    size_t start = out->len;
    g_autoptr(GPtrArray) contests = list_contests(document, true);
    write_contests(out, contests, false);
    return out->len > start;
}
