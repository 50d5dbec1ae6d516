#include "study/study.h"

#include "base/findings.h"
#include "base/memory.h"
#include "results/json_path.h"
#include "scenario/footprint.h"
#include "scenario/registry.h"
#include "study/fingerprint.h"
#include "study/notebook.h"

/* Of memory, for the testbeds of open curves. */
static const double testbed_share = 0.25;

typedef struct {
    WeftCurve **curves;
    unsigned curve_count;
    const WeftRunOptions *options;
    WeftNotebook *notebook;
    double runs_done, runs_expected, share_shown;
} Study;

/* One seed of one point. The runs of a point stand together, as do their outcomes. */
typedef struct {
    const WeftCurve *curve;
    unsigned seed;
    double load;
    GError *error;
    Study *study;
    double share_done;
} Replication;

static bool blame(const WeftCurve *curve, GError **error)
{
    g_prefix_error(error, "%s: ", curve->description);
    return false;
}

/* A testbed is taken to be no larger than a run on it. */
static double testbed_bytes(const WeftCurve *curve)
{
    return curve->run_bytes * curve->seed_count;
}

/* A subject's first curve; but sizes run upwards, and the smallest leaves the links idle. Models
 * differ in what they count on a link, so each is drawn. */
static bool is_drawn(const GPtrArray *curves, unsigned index)
{
    const WeftCurve *curve = curves->pdata[index];
    if (json_object_get(curve->varied, "model") && json_object_size(curve->varied) == 1)
        return true;
    if (!json_object_get(curve->varied, "traffic.size"))
        return curve->starts_subject;
    return index + 1 == curves->len ||
           ((const WeftCurve *)curves->pdata[index + 1])->subject != curve->subject;
}

/* Leaves open the first curves, as many as fit, so that their routes are computed only once. */
bool weft_study_check(GPtrArray *curves, const WeftRunOptions *options, GError **error)
{
    g_autoptr(GPtrArray) forewarnings = g_ptr_array_new_with_free_func(g_free);
    double bytes = 0, memory_bytes = weft_memory_limit_bytes();
    const WeftSubject *warned = NULL, *last = NULL;
    for (unsigned i = 0; i < curves->len; i++) {
        WeftCurve *curve = curves->pdata[i];
        curve->number = i;
        curve->starts_subject = curve->subject != last;
        curve->is_drawn = is_drawn(curves, i);
        last = curve->subject;
        if (!weft_curve_open(curve, error))
            return blame(curve, error);
        weft_note_if_flows_suit(curve->testbeds->pdata[0], options);
        const char *risk = weft_testbed_forewarning(curve->testbeds->pdata[0]);
        if (risk && curve->subject != warned) {
            g_ptr_array_add(forewarnings, g_strdup_printf("%s: %s", curve->description, risk));
            warned = curve->subject;
        }
        bytes += testbed_bytes(curve);
        if (bytes > testbed_share * memory_bytes)
            weft_curve_close(curve);
    }
    for (guint i = 0; i < forewarnings->len && options->forewarn; i++)
        options->forewarn(forewarnings->pdata[i]);
    return true;
}

static void report_progress(void *context, double share_of_the_run)
{
    Replication *run = context;
    Study *study = run->study;
#pragma omp critical(weft_steps)
    {
        study->runs_done += share_of_the_run - run->share_done;
        run->share_done = share_of_the_run;
        study->share_shown = CLAMP(study->runs_done / study->runs_expected, study->share_shown, 1);
        if (study->options->progress.report)
            study->options->progress.report(study->options->progress.context, study->share_shown);
    }
}

static unsigned count_workers(const Study *study, const GArray *runs)
{
    double largest_bytes = 1;
    for (unsigned i = 0; i < runs->len; i++)
        largest_bytes = MAX(largest_bytes, g_array_index(runs, Replication, i).curve->run_bytes);
    return weft_runs_side_by_side(study->options->threads, runs->len, largest_bytes);
}

static void keep_if_finished(const Study *study, const Replication *run, WeftOutcome **seeds)
{
    for (unsigned seed = 0; seed < run->curve->seed_count; seed++)
        if (!seeds[seed])
            return;
    g_autofree char *key = weft_point_key(run->curve->number, run->curve->is_searching, run->load);
    weft_notebook_add(study->notebook, key, weft_curve_point_new(run->curve, seeds));
    for (unsigned seed = 0; seed < run->curve->seed_count; seed++)
        g_clear_pointer(&seeds[seed], weft_outcome_free);
}

static void replicate(Study *study, Replication *run, uint32_t threads, WeftOutcome **place)
{
    run->study = study;
    WeftRunOptions options = { .threads = threads,
                               .samples_queues = run->seed == 0,
                               .is_probe = run->curve->is_searching,
                               .progress = { report_progress, run } };
    WeftOutcome *outcome =
        weft_testbed_run(run->curve->testbeds->pdata[run->seed], run->load, &options, &run->error);
#pragma omp critical(weft_study_points)
    {
        *place = outcome;
        keep_if_finished(study, run, place - run->seed);
    }
    report_progress(run, 1);
}

static bool replicate_all(Study *study, GArray *runs, WeftOutcome **outcomes, GError **error)
{
    unsigned workers = count_workers(study, runs);
    if (workers == 1) {
        for (unsigned i = 0; i < runs->len; i++)
            replicate(study, &g_array_index(runs, Replication, i), study->options->threads,
                      &outcomes[i]);
    } else {
        /* High loads take longest and are listed last, so start from the end. */
#pragma omp parallel for schedule(dynamic) num_threads(workers)
        for (unsigned i = 0; i < runs->len; i++) {
            unsigned run = runs->len - 1 - i;
            replicate(study, &g_array_index(runs, Replication, run), 1, &outcomes[run]);
        }
    }
    for (unsigned i = 0; i < runs->len; i++) {
        Replication *run = &g_array_index(runs, Replication, i);
        if (run->error) {
            g_propagate_error(error, g_steal_pointer(&run->error));
            return blame(run->curve, error);
        }
    }
    return true;
}

static void clear_replication(void *run)
{
    g_clear_error(&((Replication *)run)->error);
}

/* For the loads that the curve has chosen, other than those finished before. */
static void add_replications(GArray *runs, const WeftCurve *curve, GHashTable *points)
{
    for (unsigned load = 0; load < curve->load_count; load++) {
        g_autofree char *key =
            weft_point_key(curve->number, curve->is_searching, curve->loads[load]);
        for (unsigned seed = 0; seed < curve->seed_count && !g_hash_table_contains(points, key);
             seed++) {
            Replication run = { .curve = curve, .seed = seed, .load = curve->loads[load] };
            g_array_append_val(runs, run);
        }
    }
}

/* Each round runs what all the curves ask for, until they ask for nothing. */
static bool run_rounds(Study *study, WeftCurve **curves, unsigned count, GError **error)
{
    GHashTable *points = weft_notebook_points(study->notebook);
    for (;;) {
        g_autoptr(GArray) runs = g_array_new(false, false, sizeof(Replication));
        g_array_set_clear_func(runs, clear_replication);
        unsigned runs_asked = 0;
        for (unsigned i = 0; i < count; i++) {
            weft_curve_choose_loads(curves[i]);
            add_replications(runs, curves[i], points);
            runs_asked += curves[i]->load_count * curves[i]->seed_count;
        }
        if (runs_asked == 0)
            return true;
        study->runs_expected = study->runs_done - (runs_asked - runs->len);
        for (unsigned i = 0; i < study->curve_count; i++)
            study->runs_expected += weft_curve_runs_left(study->curves[i]);

        g_autofree WeftOutcome **outcomes = g_new0(WeftOutcome *, runs->len);
        bool succeeded = runs->len == 0 || replicate_all(study, runs, outcomes, error);
        for (unsigned i = 0; i < runs->len; i++)
            g_clear_pointer(&outcomes[i], weft_outcome_free);
        if (!succeeded)
            return false;
        for (unsigned i = 0; i < count; i++)
            weft_curve_record(curves[i], points);
    }
}

/* Takes as many curves at a time as memory holds. */
static bool run_curves(Study *study, GError **error)
{
    double memory_bytes = weft_memory_limit_bytes();
    for (unsigned first = 0, end = 0; first < study->curve_count; first = end) {
        for (double bytes = 0; end < study->curve_count; end++) {
            bytes += testbed_bytes(study->curves[end]);
            if (end > first && bytes > testbed_share * memory_bytes)
                break;
            if (!weft_curve_open(study->curves[end], error))
                return blame(study->curves[end], error);
        }
        if (!run_rounds(study, study->curves + first, end - first, error))
            return false;
        for (unsigned i = first; i < end; i++)
            weft_curve_close(study->curves[i]);
    }
    return true;
}

/* Most warnings recur at every point, so each code is taken from the first point that has it. */
static void gather_unseen(json_t *gathered, json_t *warnings, const char *place, json_t *seen)
{
    g_autoptr(json_t) unseen = json_array();
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        if (!weft_finding_with_code(seen, weft_finding_code(warning)))
            json_array_append_new(unseen, weft_finding_located(warning, place));
    }
    json_array_extend(gathered, unseen);
    json_array_extend(seen, unseen);
}

static json_t *routing_of(const WeftCurve *curve, unsigned point)
{
    return weft_json_at(weft_curve_point(curve, point)->run.document, "routing.algorithm");
}

/* Gives each row its routing, if they differ and no varied key says how. */
static void add_routings(const GPtrArray *curves, json_t *summary)
{
    g_autoptr(json_t) routings = json_array();
    bool is_news = false, differs = false;
    for (unsigned i = 0; i < curves->len; i++) {
        const WeftCurve *curve = curves->pdata[i];
        for (unsigned j = 0; j < curve->points->len; j++) {
            json_t *routing = routing_of(curve, j);
            json_array_append(routings, routing);
            differs |= !json_equal(routing, json_array_get(routings, 0));
            is_news |= !json_equal(routing, json_object_get(curve->varied, "routing.algorithm"));
        }
    }
    for (size_t i = 0; i < json_array_size(summary) && differs && is_news; i++)
        json_object_set(json_array_get(summary, i), "routing", json_array_get(routings, i));
}

void weft_study_describe(const GPtrArray *curves, bool lists_seeds, json_t *document)
{
    json_t *entries = json_array(), *summary = json_array(), *warnings = json_array();
    json_t *runs = json_array();
    g_autoptr(json_t) seen = json_array();
    for (unsigned i = 0; i < curves->len; i++) {
        const WeftCurve *curve = curves->pdata[i];
        json_array_append_new(entries, weft_curve_to_json(curve));
        weft_curve_summarize(curve, summary);
        if (curve->starts_subject)
            json_array_clear(seen);
        for (unsigned j = 0; j < curve->points->len; j++) {
            const WeftPoint *point = weft_curve_point(curve, j);
            gather_unseen(warnings, point->run.warnings, curve->description, seen);
            if (lists_seeds && json_array_size(point->seeds) > 0)
                json_array_extend(runs, point->seeds);
            else
                json_array_append(runs, point->run.document);
        }
    }
    /* A comparison has one run a row, and shows the routing from those. */
    if (lists_seeds)
        add_routings(curves, summary);
    json_object_update_new(document, json_pack("{so so so so}", "curves", entries, "summary",
                                               summary, "warnings", warnings, "runs", runs));
}

GHashTable *weft_study_run(GPtrArray *curves, const char *title, const WeftRunOptions *options,
                           GError **error)
{
    g_autoptr(WeftNotebook) unkept = weft_notebook_new(NULL, (WeftNotebookListener){ 0 });
    Study study = { .curves = (WeftCurve **)curves->pdata,
                    .curve_count = curves->len,
                    .options = options,
                    .notebook = options->notebook && title ? options->notebook : unkept };
    weft_notebook_open(study.notebook, title);
    return run_curves(&study, error) ? g_hash_table_ref(weft_notebook_points(study.notebook))
                                     : NULL;
}

json_t *weft_study(GPtrArray *curves, bool lists_seeds, const WeftRunOptions *options,
                   GError **error)
{
    g_autofree char *title = options->notebook ? weft_fingerprint(curves, NULL) : NULL;
    g_autoptr(GHashTable) points = weft_study_check(curves, options, error)
                                       ? weft_study_run(curves, title, options, error)
                                       : NULL;
    if (!points)
        return NULL;
    const WeftCurve *first = curves->pdata[0];
    json_t *document = weft_document_new(first->subject->settings);
    weft_study_describe(curves, lists_seeds, document);
    return document;
}
