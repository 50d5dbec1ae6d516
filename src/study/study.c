#include "study/study.h"

#include "base/memory.h"
#include "results/summary.h"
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
    double memory_bytes;
    double runs_done, runs_expected, share_shown;
} Study;

/* One seed of one point. The jobs of a point stand together, as do their outcomes. */
typedef struct {
    const WeftCurve *curve;
    unsigned seed;
    double load;
    GError *error;
    Study *study;
    double share_done;
} Job;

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
        last = curve->subject;
        if (!weft_curve_open(curve, error))
            return blame(curve, error);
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
    Job *job = context;
    Study *study = job->study;
#pragma omp critical(weft_steps)
    {
        study->runs_done += share_of_the_run - job->share_done;
        job->share_done = share_of_the_run;
        study->share_shown = CLAMP(study->runs_done / study->runs_expected, study->share_shown, 1);
        if (study->options->progress.report)
            study->options->progress.report(study->options->progress.context, study->share_shown);
    }
}

static unsigned count_workers(const Study *study, const GArray *jobs)
{
    double largest_bytes = 1;
    for (unsigned i = 0; i < jobs->len; i++)
        largest_bytes = MAX(largest_bytes, g_array_index(jobs, Job, i).curve->run_bytes);
    return weft_runs_side_by_side(study->options->threads, jobs->len, largest_bytes);
}

static void keep_if_finished(const Study *study, const Job *job, WeftOutcome **seeds)
{
    for (unsigned seed = 0; seed < job->curve->seed_count; seed++)
        if (!seeds[seed])
            return;
    g_autofree char *key = weft_curve_point_key(job->curve, job->load);
    g_autoptr(json_t) point = weft_curve_point_new(job->curve, seeds);
    weft_notebook_add(study->notebook, key, point);
    for (unsigned seed = 0; seed < job->curve->seed_count; seed++)
        g_clear_pointer(&seeds[seed], weft_outcome_free);
}

static void run_job(Study *study, Job *job, uint32_t threads, WeftOutcome **place)
{
    job->study = study;
    WeftRunOptions options = { .threads = threads,
                               .is_probe = job->curve->is_searching,
                               .progress = { report_progress, job } };
    WeftOutcome *outcome =
        weft_testbed_run(job->curve->testbeds->pdata[job->seed], job->load, &options, &job->error);
#pragma omp critical(weft_study_points)
    {
        *place = outcome;
        keep_if_finished(study, job, place - job->seed);
    }
    report_progress(job, 1);
}

static bool run_jobs(Study *study, GArray *jobs, WeftOutcome **outcomes, GError **error)
{
    unsigned workers = count_workers(study, jobs);
    if (workers == 1) {
        for (unsigned i = 0; i < jobs->len; i++)
            run_job(study, &g_array_index(jobs, Job, i), study->options->threads, &outcomes[i]);
    } else {
        /* High loads take longest and are listed last, so start from the end. */
#pragma omp parallel for schedule(dynamic) num_threads(workers)
        for (unsigned i = 0; i < jobs->len; i++) {
            unsigned job = jobs->len - 1 - i;
            run_job(study, &g_array_index(jobs, Job, job), 1, &outcomes[job]);
        }
    }
    for (unsigned i = 0; i < jobs->len; i++) {
        Job *job = &g_array_index(jobs, Job, i);
        if (job->error) {
            g_propagate_error(error, g_steal_pointer(&job->error));
            return blame(job->curve, error);
        }
    }
    return true;
}

static void clear_job(void *job)
{
    g_clear_error(&((Job *)job)->error);
}

/* For the loads that the curve has chosen, other than those finished before. */
static void add_jobs(GArray *jobs, const WeftCurve *curve, json_t *points)
{
    for (unsigned load = 0; load < curve->load_count; load++) {
        g_autofree char *key = weft_curve_point_key(curve, curve->loads[load]);
        for (unsigned seed = 0; seed < curve->seed_count && !json_object_get(points, key); seed++) {
            Job job = { .curve = curve, .seed = seed, .load = curve->loads[load] };
            g_array_append_val(jobs, job);
        }
    }
}

/* Each round runs what all the curves ask for, until they ask for nothing. */
static bool run_rounds(Study *study, WeftCurve **curves, unsigned count, GError **error)
{
    json_t *points = weft_notebook_points(study->notebook);
    for (;;) {
        g_autoptr(GArray) jobs = g_array_new(false, false, sizeof(Job));
        g_array_set_clear_func(jobs, clear_job);
        unsigned runs_asked = 0;
        for (unsigned i = 0; i < count; i++) {
            weft_curve_choose_loads(curves[i]);
            add_jobs(jobs, curves[i], points);
            runs_asked += curves[i]->load_count * curves[i]->seed_count;
        }
        if (runs_asked == 0)
            return true;
        study->runs_expected = study->runs_done - (runs_asked - jobs->len);
        for (unsigned i = 0; i < study->curve_count; i++)
            study->runs_expected += weft_curve_runs_left(study->curves[i]);

        g_autofree WeftOutcome **outcomes = g_new0(WeftOutcome *, jobs->len);
        bool succeeded = jobs->len == 0 || run_jobs(study, jobs, outcomes, error);
        for (unsigned i = 0; i < jobs->len; i++)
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
    for (unsigned first = 0, end = 0; first < study->curve_count; first = end) {
        for (double bytes = 0; end < study->curve_count; end++) {
            bytes += testbed_bytes(study->curves[end]);
            if (end > first && bytes > testbed_share * study->memory_bytes)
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

static void gather_unseen(json_t *gathered, json_t *warnings, const char *place, json_t *codes_seen)
{
    g_autoptr(json_t) codes = json_object();
    for (size_t i = 0; i < json_array_size(warnings); i++) {
        json_t *warning = json_array_get(warnings, i);
        const char *code = json_string_value(json_object_get(warning, "code"));
        if (!json_object_get(codes_seen, code))
            json_array_append_new(gathered, weft_finding_located(warning, place));
        json_object_set_new(codes, code, json_true());
    }
    json_object_update(codes_seen, codes);
}

/* Most warnings recur at every point, so each code is taken from the first point that has it. */
static void gather_warnings(json_t *gathered, const WeftCurve *curve, json_t *codes_seen)
{
    for (size_t i = 0; i < json_array_size(curve->points); i++)
        gather_unseen(gathered, json_object_get(json_array_get(curve->points, i), "warnings"),
                      curve->description, codes_seen);
}

static json_t *curve_entry(const WeftCurve *curve)
{
    json_t *entry = weft_curve_to_json(curve);
    if (curve->deadlock) {
        g_autofree char *place =
            g_strdup_printf("%s, at load %g", curve->description,
                            json_number_value(weft_json_at(entry, "deadlock.load")));
        json_object_set_new(entry, "deadlock", weft_finding_located(curve->deadlock, place));
    }
    return entry;
}

void weft_study_describe(const GPtrArray *curves, json_t *document)
{
    json_t *entries = json_array(), *summary = json_array(), *warnings = json_array();
    g_autoptr(json_t) codes_seen = json_object();
    for (unsigned i = 0; i < curves->len; i++) {
        const WeftCurve *curve = curves->pdata[i];
        json_array_append_new(entries, curve_entry(curve));
        g_autoptr(json_t) rows = weft_curve_summary(curve);
        json_array_extend(summary, rows);
        if (curve->starts_subject)
            json_object_clear(codes_seen);
        gather_warnings(warnings, curve, codes_seen);
    }
    json_object_update_new(document, json_pack("{so so so s[]}", "curves", entries, "summary",
                                               summary, "warnings", warnings, "runs"));
}

json_t *weft_study_run(GPtrArray *curves, const char *title, const WeftRunOptions *options,
                       GError **error)
{
    g_autoptr(WeftNotebook) unkept = weft_notebook_new(NULL, (WeftNotebookListener){ 0 });
    Study study = { .curves = (WeftCurve **)curves->pdata,
                    .curve_count = curves->len,
                    .options = options,
                    .notebook = options->notebook && title ? options->notebook : unkept,
                    .memory_bytes = weft_memory_limit_bytes() };
    weft_notebook_open(study.notebook, title);
    return run_curves(&study, error) ? json_incref(weft_notebook_points(study.notebook)) : NULL;
}

json_t *weft_study(GPtrArray *curves, const WeftRunOptions *options, GError **error)
{
    g_autofree char *title = options->notebook ? weft_fingerprint(curves, NULL) : NULL;
    g_autoptr(json_t) points = weft_study_check(curves, options, error)
                                   ? weft_study_run(curves, title, options, error)
                                   : NULL;
    if (!points)
        return NULL;
    const WeftCurve *first = curves->pdata[0];
    json_t *document = weft_document_new(first->subject->settings);
    weft_study_describe(curves, document);
    return document;
}
