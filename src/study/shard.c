#include "study/shard.h"

#include "scenario/registry.h"
#include "study/fingerprint.h"
#include "study/study.h"

enum {
    MISSING_NAMED = 100,
};

/* The curves that have work for this shard. The others are closed. */
static GPtrArray *take_share(GPtrArray *curves, WeftShare share)
{
    GPtrArray *own = g_ptr_array_new();
    for (unsigned i = 0, dealt = 0; i < curves->len; i++) {
        if (weft_curve_take_share(curves->pdata[i], share, &dealt))
            g_ptr_array_add(own, curves->pdata[i]);
        else
            weft_curve_close(curves->pdata[i]);
    }
    return own;
}

json_t *weft_shard_run(GPtrArray *curves, json_t *varied, const WeftRunOptions *options,
                       GError **error)
{
    g_autoptr(GError) unreadable = NULL;
    g_autofree char *fingerprint = weft_fingerprint(curves, &unreadable);
    if (!weft_study_check(curves, options, error))
        return NULL;
    if (!fingerprint) {
        weft_refuse(error, "--shard: %s", unreadable->message);
        return NULL;
    }
    g_autoptr(json_t) outlines = json_array();
    for (unsigned i = 0; i < curves->len; i++)
        json_array_append_new(outlines, weft_curve_outline(curves->pdata[i]));

    WeftShare share = options->share;
    g_autoptr(GPtrArray) own = take_share(curves, share);
    g_autofree char *title = g_strdup_printf("%s %u/%u", fingerprint, share.number, share.count);
    g_autoptr(json_t) points = weft_study_run(own, title, options, error);
    if (!points)
        return NULL;
    const WeftCurve *first = curves->pdata[0];
    json_t *document = weft_document_new(first->subject->settings);
    json_object_set_new(document, "shard",
                        json_pack("{si si ss sO sO sO}", "number", (int)share.number, "count",
                                  (int)share.count, "sweep", fingerprint, "varied", varied,
                                  "curves", outlines, "points", points));
    return document;
}

typedef struct {
    json_int_t number, count;
    const char *sweep;
    json_t *outlines, *points;
} Shard;

static bool read_shard(Shard *shard, json_t *document, const char *name, GError **error)
{
    if (!weft_is_shard(document))
        return weft_refuse(error, "%s is not a shard; only the results of --shard are merged",
                           name);
    bool is_sound =
        json_unpack(document, "{s{} s{sI sI ss s{} so so}}", "scenario", "shard", "number",
                    &shard->number, "count", &shard->count, "sweep", &shard->sweep, "varied",
                    "curves", &shard->outlines, "points", &shard->points) == 0 &&
        shard->number >= 1 && shard->number <= shard->count && shard->count <= WEFT_MOST_SHARDS &&
        json_array_size(shard->outlines) > 0;
    return is_sound || weft_refuse(error, "%s is damaged; run that shard again", name);
}

static bool check_all_are_there(const char *const *holders, unsigned count, GError **error)
{
    g_autoptr(GString) list = g_string_new(NULL);
    unsigned missing = 0;
    for (unsigned i = 0; i < count; i++)
        if (!holders[i] && missing++ < MISSING_NAMED)
            g_string_append_printf(list, "%s%u", list->len ? "," : "", i + 1);
    if (missing > MISSING_NAMED)
        g_string_append_printf(list, " and %u more", missing - MISSING_NAMED);
    if (missing == 1)
        return weft_refuse(error, "shard %s of %u is missing; run the sweep with --shard %s/%u",
                           list->str, count, list->str, count);
    return missing == 0 ||
           weft_refuse(error, "shards %s of %u are missing; run each with --shard I/%u", list->str,
                       count, count);
}

static bool gather_points(json_t *points, const Shard *first, json_t *documents,
                          const char *const *names, GError **error)
{
    g_autofree const char **holders = g_new0(const char *, (size_t)first->count);
    for (size_t i = 0; i < json_array_size(documents); i++) {
        Shard shard = { 0 };
        if (!read_shard(&shard, json_array_get(documents, i), names[i], error))
            return false;
        if (g_strcmp0(shard.sweep, first->sweep) != 0)
            return weft_refuse(error,
                               "%s and %s are shards of different sweeps: their settings, input "
                               "files or versions of weft differ",
                               names[0], names[i]);
        if (shard.count != first->count)
            return weft_refuse(error, "%s is one of %lld shards, but %s is one of %lld", names[0],
                               first->count, names[i], shard.count);
        if (holders[shard.number - 1])
            return weft_refuse(error, "%s and %s are both shard %lld; give only one",
                               holders[shard.number - 1], names[i], shard.number);
        holders[shard.number - 1] = names[i];
        json_object_update(points, shard.points);
    }
    return check_all_are_there(holders, (unsigned)first->count, error);
}

/* Walks the curve as the whole sweep would have, with the points that the shards ran. */
static bool replay(WeftCurve *curve, json_t *points)
{
    for (weft_curve_choose_loads(curve); curve->load_count > 0; weft_curve_choose_loads(curve))
        if (!weft_curve_record(curve, points))
            return false;
    return true;
}

GPtrArray *weft_shards_to_curves(json_t *documents, const char *const *names, GError **error)
{
    Shard first = { 0 };
    g_autoptr(json_t) points = json_object();
    if (!read_shard(&first, json_array_get(documents, 0), names[0], error) ||
        !gather_points(points, &first, documents, names, error))
        return NULL;
    g_autoptr(GPtrArray) curves = g_ptr_array_new_with_free_func((GDestroyNotify)weft_curve_free);
    for (unsigned i = 0; i < json_array_size(first.outlines); i++) {
        WeftCurve *curve = weft_curve_from_outline(json_array_get(first.outlines, i), i);
        if (curve)
            g_ptr_array_add(curves, curve);
        if (!curve || !replay(curve, points)) {
            weft_refuse(error, "the shards are damaged: curve %u is incomplete; run them again",
                        i + 1);
            return NULL;
        }
    }
    return g_steal_pointer(&curves);
}
