#include "report/contests.h"

#include "report/handicaps.h"

enum {
    MOST_CONTESTS = 8, /* that are written out */
    MOST_RIVALS = 8,
};

/* Closer than this, figures count as equal. */
static const double tie_share = 0.01;

static const WeftField saturation = { "Saturation load", "saturation_load", WEFT_SHOW_LOAD };
static const WeftField step = { "Time of a step", "step_ns", WEFT_SHOW_NS };
static const WeftField completion = { "Time to finish", "completion_ns", WEFT_SHOW_NS };
static const WeftField mean = { "Mean latency", "latency_mean_ns", WEFT_SHOW_NS };
static const WeftField tail = { "p99 latency", "latency_p99_ns", WEFT_SHOW_NS };
static const WeftField slowdown = { "p99 slowdown", "message_slowdown_p99", WEFT_SHOW_FACTOR };

/* The rows that differ only in one column. */
typedef struct {
    const char *key; /* that column */
    double least_share_cut_off;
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

static size_t count_fabrics(const GArray *all)
{
    g_autoptr(GHashTable) names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < all->len; i++)
        g_hash_table_add(names,
                         (void *)weft_text_at(g_array_index(all, WeftContender, i).row, "fabric"));
    return g_hash_table_size(names);
}

/* The column that names the rivals, or NULL. Curves over loads are ranked only by model. */
static const char *rival_key(json_t *study, const GArray *all)
{
    static const char *const keys[] = { "routing.algorithm", "collective.algorithm" };
    json_t *varied = json_object_get(study, "varied");
    if (json_array_size(json_object_get(varied, "model")) > 1)
        return "model";
    if (all->len != json_array_size(json_object_get(study, "curves")))
        return NULL;
    size_t fabrics = count_fabrics(all);
    if (fabrics > 1)
        return fabrics <= MOST_RIVALS ? "fabric" : NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        if (json_array_size(json_object_get(varied, keys[i])) > 1)
            return keys[i];
    return NULL;
}

static char *place_of(json_t *document, json_t *row, const char *rivals, bool with_load)
{
    json_t *summary = json_object_get(document, "summary"), *values;
    GString *place = g_string_new(NULL);
    if (!g_str_equal(rivals, "fabric") &&
        !json_equal(weft_json_at(summary, "0.fabric"),
                    weft_json_at(json_array_get(summary, json_array_size(summary) - 1), "fabric")))
        g_string_printf(place, " on %s", weft_text_at(row, "fabric"));
    const char *key, *separator = " at ";
    json_object_foreach (json_object_get(document, "varied"), key, values) {
        json_t *value = json_object_get(row, key);
        if (g_str_equal(key, rivals) || json_array_size(values) < 2 ||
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
static Contest *contest_at(GPtrArray *contests, GHashTable *by_place, const char *key, char *place)
{
    Contest *contest = g_hash_table_lookup(by_place, place);
    if (contest) {
        g_free(place);
        return contest;
    }
    contest = g_new(Contest, 1);
    *contest = (Contest){ key, 1, place, g_array_new(false, false, sizeof(WeftContender)) };
    g_hash_table_insert(by_place, place, contest);
    g_ptr_array_add(contests, contest);
    return contest;
}

static const char *name_of(const Contest *contest, json_t *row)
{
    return weft_text_at(row, contest->key);
}

static void enter(Contest *contest, const WeftContender *one)
{
    for (guint i = 0; i < contest->contenders->len; i++)
        if (g_str_equal(name_of(contest, contender_at(contest, i)->row),
                        name_of(contest, one->row)))
            return;
    g_array_append_vals(contest->contenders, one, 1);
    contest->least_share_cut_off = MIN(contest->least_share_cut_off, weft_share_cut_off(one));
}

/* Without the load, a curve enters by its first row. Empty if there are no rivals. */
static GPtrArray *list_contests(json_t *study, const GArray *all, bool with_load)
{
    GPtrArray *contests = g_ptr_array_new_with_free_func(contest_free);
    g_autoptr(GHashTable) by_place = g_hash_table_new(g_str_hash, g_str_equal);
    const char *key = rival_key(study, all);
    for (guint i = 0; key && i < all->len; i++) {
        const WeftContender *one = &g_array_index(all, WeftContender, i);
        enter(contest_at(contests, by_place, key, place_of(study, one->row, key, with_load)), one);
    }
    return contests;
}

/* With fewer hosts left than its rivals it has less to do, so its figure wins nothing. */
static bool is_depleted(const Contest *contest, const WeftContender *one)
{
    return weft_share_cut_off(one) > contest->least_share_cut_off + tie_share;
}

static bool has_measure(const WeftContender *one, const WeftField *measure)
{
    return value_of(one->row, measure->path) > 0 &&
           !json_is_true(json_object_get(one->row, "deadlocked"));
}

/* Those without the measure come last. */
static double cost_of(const WeftContender *one, const WeftField *measure)
{
    double value = value_of(one->row, measure->path);
    return !has_measure(one, measure) ? G_MAXDOUBLE : measure == &saturation ? 1 / value : value;
}

typedef struct {
    const Contest *contest;
    const WeftField *measure;
} Order;

static int compare_contenders(const void *first, const void *second, void *data)
{
    const Order *order = data;
    int depletion = is_depleted(order->contest, first) - is_depleted(order->contest, second);
    double a = cost_of(first, order->measure), b = cost_of(second, order->measure);
    return depletion ? depletion : (a > b) - (a < b);
}

/* Puts the best first. False if that lacks the measure. */
static bool rank(const Contest *contest, const WeftField *measure)
{
    g_array_sort_with_data(contest->contenders, compare_contenders, &(Order){ contest, measure });
    return has_measure(contender_at(contest, 0), measure);
}

static bool is_tied(const Contest *contest, guint index, const WeftField *measure)
{
    const WeftContender *one = contender_at(contest, index), *best = contender_at(contest, 0);
    double intervals = measure != &mean ? 0
                                        : value_of(one->row, "latency_ci95_ns") +
                                              value_of(best->row, "latency_ci95_ns");
    return cost_of(one, measure) - cost_of(best, measure) <
           MAX(tie_share * cost_of(best, measure), intervals);
}

static const char *why_unmeasured(json_t *row)
{
    if (json_is_true(json_object_get(row, "deadlocked")))
        return "deadlocks";
    if (json_is_true(json_object_get(row, "saturated")))
        return "is saturated";
    return weft_is_inconclusive(row) ? "is too short to judge" : "leaves messages unfinished";
}

/* A fabric's name may end in a number, so a word parts it from the figure. */
static void append_entry(GString *line, const Contest *contest, const WeftContender *one,
                         const WeftField *measure)
{
    g_string_append_printf(line, "%s ", name_of(contest, one->row));
    if (has_measure(one, measure))
        g_string_append_printf(line, "%s%s", g_str_equal(contest->key, "fabric") ? "at " : "",
                               weft_show_at(one->row, measure->path, measure->show).text);
    else
        g_string_append(line, why_unmeasured(one->row));
}

static void append_margin(GString *line, const Contest *contest, guint index,
                          const WeftField *measure)
{
    const WeftContender *one = contender_at(contest, index);
    double ratio =
        value_of(one->row, measure->path) / value_of(contender_at(contest, 0)->row, measure->path);
    if (!has_measure(one, measure))
        return;
    if (is_depleted(contest, one))
        g_string_append_printf(line, " (unranked: it lost %s)", weft_show_cut_off(one).text);
    else if (is_tied(contest, index, measure))
        g_string_append(line, " (the same)");
    else if (ratio >= 2)
        g_string_append_printf(line, " (%.1f times)", ratio);
    else
        g_string_append_printf(line, " (%.0f%% %s)", 100 * ABS(ratio - 1),
                               ratio > 1 ? "more" : "less");
}

/* False if the best lacks the measure. */
static bool write_ranking(GString *out, const Contest *contest, const WeftField *measure)
{
    if (!rank(contest, measure))
        return false;
    json_t *best = contender_at(contest, 0)->row;
    g_autoptr(GString) rivals = g_string_new(NULL);
    append_entry(rivals, contest, contender_at(contest, 0), measure);
    for (guint i = 1; i < contest->contenders->len; i++) {
        g_string_append(rivals, "; ");
        append_entry(rivals, contest, contender_at(contest, i), measure);
        append_margin(rivals, contest, i, measure);
    }
    /* The search for saturation comes with one point, at a load that the user did not choose. */
    bool names_load = measure != &saturation && value_of(best, saturation.path) > 0 &&
                      !json_object_get(best, "traffic.load");
    weft_write_line(out, "%s%s%s%s, best first: %s.", measure->label, contest->place,
                    names_load ? " under a load of " : "",
                    names_load ? weft_show_at(best, "offered_load", WEFT_SHOW_LOAD).text : "",
                    rivals->str);
    return true;
}

static void write_reasoned_ranking(GString *out, const Contest *contest, const WeftField *measure)
{
    if (!write_ranking(out, contest, measure))
        return;
    for (guint i = 1; i < contest->contenders->len; i++) {
        WeftDefeat defeat = { contender_at(contest, i), contender_at(contest, 0), contest->key,
                              measure == &saturation };
        if (!is_tied(contest, i, measure) && !is_depleted(contest, defeat.loser))
            weft_write_handicaps(out, &defeat);
    }
}

/* Ranks by it too. NULL if the contest has no time. */
static const WeftField *chief_time(const Contest *contest)
{
    return rank(contest, &step)         ? &step
           : rank(contest, &completion) ? &completion
           : rank(contest, &mean)       ? &mean
                                        : NULL;
}

static void write_times(GString *out, const Contest *contest, bool is_alone)
{
    const WeftField *chief = chief_time(contest);
    if (!chief)
        return;
    write_reasoned_ranking(out, contest, chief);
    if (is_alone && !write_ranking(out, contest, &slowdown) && chief == &mean &&
        g_str_equal(contest->key, "model"))
        write_ranking(out, contest, &tail);
}

/* Of too many, those at even steps from the first to the last. False if none is written. */
static bool write_contests(GString *out, const GPtrArray *contests, bool by_saturation)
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
    return out->len > start;
}

bool weft_rank_by_saturation(GString *out, json_t *study, const GArray *all)
{
    for (guint i = 0; i < all->len; i++)
        if (value_of(g_array_index(all, WeftContender, i).row, saturation.path) <= 0)
            return false;
    g_autoptr(GPtrArray) contests = list_contests(study, all, false);
    return write_contests(out, contests, true);
}

bool weft_rank_by_time(GString *out, json_t *study, const GArray *all)
{
    g_autoptr(GPtrArray) contests = list_contests(study, all, true);
    return write_contests(out, contests, false);
}
