#include "experiment/study.h"

#include "base/memory.h"
#include "experiment/registry.h"
#include "experiment/summary.h"

#include <omp.h>

/* Shares of memory, for the testbeds of open curves and for the runs under way. */
static const double testbed_share = 0.25, run_share = 0.5;

typedef struct {
    WeftCurve **curves;
    unsigned curve_count;
    const WeftRunOptions *options;
    double memory_bytes;
    double runs_done, runs_expected, share_shown;
} Study;

typedef struct {
    const WeftCurve *curve;
    const WeftTestbed *testbed;
    double load;
    GError *error;
} Job;

/* "torus:4x4 with switch.lanes=1" */
static char *describe_curve(const WeftCurve *curve)
{
    GString *text = g_string_new(curve->subject->name);
    const char *key, *separator = " with ";
    json_t *value;
    json_object_foreach (curve->varied, key, value) {
        g_string_append_printf(text, "%s%s=%s", separator, key,
                               weft_settings_text(curve->settings, key));
        separator = " ";
    }
    return g_string_free(text, false);
}

static bool blame(const WeftCurve *curve, GError **error)
{
    g_autofree char *description = describe_curve(curve);
    g_prefix_error(error, "%s: ", description);
    return false;
}

/* A testbed is taken to be no larger than a run on it. */
static double testbed_bytes(const WeftCurve *curve)
{
    return curve->run_bytes * curve->seed_count;
}

/* Leaves open the first curves, as many as fit, so that their routes are computed only once. */
static bool check_curves(const Study *study, GPtrArray *forewarnings, GError **error)
{
    double bytes = 0;
    const WeftSubject *warned = NULL;
    for (unsigned i = 0; i < study->curve_count; i++) {
        WeftCurve *curve = study->curves[i];
        if (!weft_curve_open(curve, error))
            return blame(curve, error);
        const char *risk = weft_testbed_forewarning(curve->testbeds->pdata[0]);
        if (risk && curve->subject != warned) {
            g_autofree char *place = describe_curve(curve);
            g_ptr_array_add(forewarnings, g_strdup_printf("%s: %s", place, risk));
            warned = curve->subject;
        }
        bytes += testbed_bytes(curve);
        if (bytes > testbed_share * study->memory_bytes)
            weft_curve_close(curve);
    }
    return true;
}

static void report_progress(void *context, double share_of_a_run)
{
    Study *study = context;
    double share = (study->runs_done + share_of_a_run) / study->runs_expected;
    study->share_shown = CLAMP(share, study->share_shown, 1);
    if (study->options->progress.report)
        study->options->progress.report(study->options->progress.context, study->share_shown);
}

static unsigned count_workers(const Study *study, const GArray *jobs)
{
    double largest_bytes = 1;
    for (unsigned i = 0; i < jobs->len; i++)
        largest_bytes = MAX(largest_bytes, g_array_index(jobs, Job, i).curve->run_bytes);
    double fitting = run_share * study->memory_bytes / largest_bytes;
    unsigned threads = study->options->threads;
    if (threads == 0)
        threads = weft_threads_that_fit((unsigned)omp_get_max_threads());
    return (unsigned)CLAMP(fitting, 1, MIN(threads, jobs->len));
}

static void run_job(Study *study, Job *job, WeftRunOptions options, WeftOutcome **outcome)
{
    options.is_probe = job->curve->is_searching;
    *outcome = weft_testbed_run(job->testbed, job->load, &options, &job->error);
#pragma omp critical(weft_study_progress)
    {
        study->runs_done++;
        report_progress(study, 0);
    }
}

static bool run_jobs(Study *study, GArray *jobs, WeftOutcome **outcomes, GError **error)
{
    unsigned workers = count_workers(study, jobs);
    if (workers == 1) {
        WeftRunOptions alone = { .threads = study->options->threads,
                                 .progress = { report_progress, study } };
        for (unsigned i = 0; i < jobs->len; i++)
            run_job(study, &g_array_index(jobs, Job, i), alone, &outcomes[i]);
    } else {
        WeftRunOptions one_thread = { .threads = 1 };
        /* High loads take longest and are listed last, so start from the end. */
#pragma omp parallel for schedule(dynamic) num_threads(workers)
        for (unsigned i = 0; i < jobs->len; i++) {
            unsigned job = jobs->len - 1 - i;
            run_job(study, &g_array_index(jobs, Job, job), one_thread, &outcomes[job]);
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

static GArray *gather_jobs(WeftCurve **curves, unsigned count)
{
    GArray *jobs = g_array_new(false, false, sizeof(Job));
    g_array_set_clear_func(jobs, clear_job);
    for (unsigned i = 0; i < count; i++) {
        WeftCurve *curve = curves[i];
        weft_curve_choose_loads(curve);
        for (unsigned load = 0; load < curve->load_count; load++) {
            for (unsigned seed = 0; seed < curve->seed_count; seed++) {
                Job job = { curve, curve->testbeds->pdata[seed], curve->loads[load], NULL };
                g_array_append_val(jobs, job);
            }
        }
    }
    return jobs;
}

/* Each round runs what all the curves ask for, until they ask for nothing. */
static bool run_rounds(Study *study, WeftCurve **curves, unsigned count, GError **error)
{
    for (;;) {
        g_autoptr(GArray) jobs = gather_jobs(curves, count);
        if (jobs->len == 0)
            return true;
        study->runs_expected = study->runs_done;
        for (unsigned i = 0; i < study->curve_count; i++)
            study->runs_expected += weft_curve_runs_left(study->curves[i]);

        g_autofree WeftOutcome **outcomes = g_new0(WeftOutcome *, jobs->len);
        bool succeeded = run_jobs(study, jobs, outcomes, error);
        for (unsigned i = 0, first = 0; i < count && succeeded; i++) {
            weft_curve_record(curves[i], outcomes + first);
            first += curves[i]->load_count * curves[i]->seed_count;
        }
        for (unsigned i = 0; i < jobs->len; i++)
            g_clear_pointer(&outcomes[i], weft_outcome_free);
        if (!succeeded)
            return false;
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

/* Most warnings recur at every point, so each code is taken from the first point that has it. */
static void gather_warnings(json_t *gathered, const WeftCurve *curve, json_t *codes_seen)
{
    g_autofree char *place = describe_curve(curve);
    for (size_t point = 0; point < json_array_size(curve->points); point++) {
        json_t *warnings = json_object_get(json_array_get(curve->points, point), "warnings");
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
}

static json_t *curve_entry(const WeftCurve *curve)
{
    json_t *entry = weft_curve_to_json(curve);
    if (curve->deadlock) {
        g_autofree char *description = describe_curve(curve);
        g_autofree char *place = g_strdup_printf(
            "%s, at load %g", description, json_number_value(weft_json_at(entry, "deadlock.load")));
        json_object_set_new(entry, "deadlock", weft_finding_located(curve->deadlock, place));
    }
    return entry;
}

static json_t *study_to_json(const Study *study)
{
    json_t *entries = json_array(), *summary = json_array(), *warnings = json_array();
    g_autoptr(json_t) codes_seen = json_object();
    for (unsigned i = 0; i < study->curve_count; i++) {
        const WeftCurve *curve = study->curves[i];
        json_array_append_new(entries, curve_entry(curve));
        g_autoptr(json_t) rows = weft_curve_summary(curve);
        json_array_extend(summary, rows);
        if (i > 0 && curve->subject != study->curves[i - 1]->subject)
            json_object_clear(codes_seen);
        gather_warnings(warnings, curve, codes_seen);
    }
    json_t *document = weft_document_new(study->curves[0]->subject->settings);
    json_object_update_new(document, json_pack("{so so so s[]}", "curves", entries, "summary",
                                               summary, "warnings", warnings, "runs"));
    return document;
}

json_t *weft_study(GPtrArray *curves, const WeftRunOptions *options, GError **error)
{
    Study study = { .curves = (WeftCurve **)curves->pdata,
                    .curve_count = curves->len,
                    .options = options,
                    .memory_bytes = weft_memory_limit_bytes() };
    g_autoptr(GPtrArray) forewarnings = g_ptr_array_new_with_free_func(g_free);
    if (!check_curves(&study, forewarnings, error))
        return NULL;
    for (guint i = 0; i < forewarnings->len && options->forewarn; i++)
        options->forewarn(forewarnings->pdata[i]);
    return run_curves(&study, error) ? study_to_json(&study) : NULL;
}
