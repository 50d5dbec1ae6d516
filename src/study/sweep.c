#include "study/sweep.h"

#include "base/memory.h"
#include "config/classes.h"
#include "results/summary.h"
#include "study/axis.h"
#include "study/shard.h"
#include "study/study.h"

enum {
    MOST_RUNS = 100000,
    RESULT_BYTES = 100000, /* measured: a run's outcome, its document and the text of that */
};

typedef struct {
    GPtrArray *axes; /* of WeftAxis, for the keys other than traffic.load */
    GArray *loads;   /* of double; empty unless traffic.load is varied */
    json_t *values;  /* of every axis, by key */
    WeftLoadPlan plan;
} Grid;

static void grid_clear(Grid *grid)
{
    g_ptr_array_unref(grid->axes);
    g_array_unref(grid->loads);
    json_decref(grid->values);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Grid, grid_clear)

static bool add_axis(Grid *grid, const WeftSettings *settings, const char *text, GError **error)
{
    g_autoptr(WeftAxis) axis = weft_axis_parse(settings, text, error);
    if (!axis)
        return false;
    if (json_object_get(grid->values, axis->key))
        return weft_refuse(error, "%s is varied twice; list all its values at once", axis->key);
    json_t *values = json_array();
    json_object_set_new(grid->values, axis->key, values);
    for (unsigned i = 0; i < axis->values->len; i++)
        json_array_append_new(values, json_string(axis->values->pdata[i]));
    if (!g_str_equal(axis->key, "traffic.load")) {
        g_ptr_array_add(grid->axes, g_steal_pointer(&axis));
        return true;
    }

    grid->plan = WEFT_LOADS_LISTED;
    for (unsigned i = 0; i < axis->values->len; i++) {
        double load;
        if (!weft_parse_real(axis->values->pdata[i], &load, error)) {
            g_prefix_error(error, "cannot vary traffic.load: ");
            return false;
        }
        g_array_append_val(grid->loads, load);
    }
    return true;
}

static double count_combinations(const Grid *grid)
{
    double count = 1;
    for (unsigned i = 0; i < grid->axes->len; i++)
        count *= ((const WeftAxis *)grid->axes->pdata[i])->values->len;
    return count;
}

/* The last axis varies fastest. */
static bool apply_combination(const Grid *grid, unsigned combination, WeftCurve *curve,
                              GError **error)
{
    unsigned stride = (unsigned)count_combinations(grid);
    for (unsigned i = 0; i < grid->axes->len; i++) {
        const WeftAxis *axis = grid->axes->pdata[i];
        stride /= axis->values->len;
        const char *value = axis->values->pdata[combination / stride % axis->values->len];
        if (!weft_curve_vary(curve, axis->key, value, error))
            return false;
    }
    return true;
}

static bool varies_faults(json_t *varied)
{
    return json_object_get(varied, "faults.links") || json_object_get(varied, "faults.switches") ||
           json_object_get(varied, "faults.degraded");
}

static bool has_timed_faults(const WeftSettings *settings)
{
    return strchr(weft_settings_text(settings, "faults.links"), '@') ||
           strchr(weft_settings_text(settings, "faults.switches"), '@') ||
           strchr(weft_settings_text(settings, "faults.degraded"), '@');
}

/* A light load hides the decline. */
static void fit_to_faults(WeftCurve *curve)
{
    const WeftSettings *settings = curve->settings;
    if (curve->plan == WEFT_LOADS_HELD && weft_settings_is_auto(settings, "traffic.load") &&
        weft_settings_is_auto(settings, "traffic.interval") &&
        !weft_settings_class_name(settings, 0) && !has_timed_faults(settings))
        curve->plan = WEFT_LOADS_SEARCHED;
}

static void add_fault_columns(json_t *summary, const GPtrArray *curves)
{
    static const char *const costs[] = { "hosts_cut_off", "packets_lost", "messages_lost" };
    for (size_t i = 0, next_row = 0; i < curves->len; i++) {
        json_t *points = ((const WeftCurve *)curves->pdata[i])->points;
        for (size_t point = 0; point < json_array_size(points); point++) {
            json_t *run = json_array_get(points, point), *row = json_array_get(summary, next_row++);
            json_object_set(row, "routing", weft_json_at(run, "routing.algorithm"));
            for (size_t cost = 0; cost < G_N_ELEMENTS(costs); cost++) {
                json_t *value = json_object_get(json_object_get(run, "fault_cost"), costs[cost]);
                json_object_set_new(row, costs[cost], value ? json_incref(value) : json_integer(0));
            }
        }
    }
}

static bool add_curves(GPtrArray *curves, const Grid *grid, const GPtrArray *subjects,
                       GError **error)
{
    double points_a_curve = MAX(grid->loads->len, 1), combinations = count_combinations(grid);
    double points = subjects->len * combinations * points_a_curve, runs = 0;
    if (points > WEFT_MAX_POINTS)
        return weft_refuse(error, "a sweep has at most %d points, and this has %.0f; split it",
                           WEFT_MAX_POINTS, points);
    /* The curves themselves take room, so the least that is needed is checked before them. */
    if (!weft_memory_check((double)subjects->len * combinations * RESULT_BYTES, "this sweep",
                           error))
        return false;
    for (unsigned i = 0; i < subjects->len; i++) {
        for (unsigned combination = 0; combination < combinations; combination++) {
            WeftCurve *curve = weft_curve_new(subjects->pdata[i], grid->plan, grid->loads);
            g_ptr_array_add(curves, curve);
            if (!apply_combination(grid, combination, curve, error))
                return false;
            if (varies_faults(grid->values))
                fit_to_faults(curve);
            runs += points_a_curve * (double)weft_settings_count(curve->settings, "run.seeds");
        }
    }
    if (runs > MOST_RUNS)
        return weft_refuse(error, "a sweep has at most %d runs, and this has %.0f; lower run.seeds",
                           MOST_RUNS, runs);
    return weft_memory_check(runs * RESULT_BYTES, "this sweep", error);
}

static json_t *finish(json_t *document, const GPtrArray *curves, json_t *varied)
{
    for (unsigned i = 0; i < curves->len; i++) {
        const WeftCurve *curve = curves->pdata[i];
        json_array_extend(json_object_get(document, "runs"), curve->seed_runs);
    }
    if (varies_faults(varied))
        add_fault_columns(json_object_get(document, "summary"), curves);
    json_object_set(document, "varied", varied);
    return document;
}

json_t *weft_sweep(const GPtrArray *subjects, const char *const *vary,
                   const WeftRunOptions *options, GError **error)
{
    g_auto(Grid) grid = {
        .axes = g_ptr_array_new_with_free_func((GDestroyNotify)weft_axis_free),
        .loads = g_array_new(false, false, sizeof(double)),
        .values = json_object(),
        .plan = vary ? WEFT_LOADS_HELD : WEFT_LOADS_RISING,
    };
    const WeftSubject *first = subjects->pdata[0];
    for (; vary && *vary; vary++)
        if (!add_axis(&grid, first->settings, *vary, error))
            return NULL;

    g_autoptr(GPtrArray) curves = g_ptr_array_new_with_free_func((GDestroyNotify)weft_curve_free);
    if (!add_curves(curves, &grid, subjects, error))
        return NULL;
    if (options->share.count > 0)
        return weft_shard_run(curves, grid.values, options, error);
    json_t *document = weft_study(curves, options, error);
    return document ? finish(document, curves, grid.values) : NULL;
}

json_t *weft_sweep_merge(json_t *shards, const char *const *names, GError **error)
{
    g_autoptr(GPtrArray) curves = weft_shards_to_curves(shards, names, error);
    if (!curves)
        return NULL;
    json_t *first = json_array_get(shards, 0), *document = json_copy(first);
    json_object_del(document, "shard");
    weft_study_describe(curves, document);
    return finish(document, curves, weft_json_at(first, "shard.varied"));
}
