#include "study/shard.h"

#include "scenario/registry.h"
#include "study/fingerprint.h"
#include "study/study.h"

enum {
    MISSING_NAMED = 100,
};

/* The curves that have work for this shard. The others are closed. */
static GPtrArray *take_shard(GPtrArray *curves, WeftShard shard)
{
    GPtrArray *own = g_ptr_array_new();
    for (unsigned i = 0, dealt = 0; i < curves->len; i++) {
        if (weft_curve_take_shard(curves->pdata[i], shard, &dealt))
            g_ptr_array_add(own, curves->pdata[i]);
        else
            weft_curve_close(curves->pdata[i]);
    }
    return own;
}

static void store_point(void *key, void *point, void *stored)
{
    json_object_set_new(stored, key, weft_point_to_json(point));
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

    WeftShard shard = options->shard;
    g_autoptr(GPtrArray) own = take_shard(curves, shard);
    g_autofree char *title = g_strdup_printf("%s %u/%u", fingerprint, shard.number, shard.count);
    g_autoptr(GHashTable) finished = weft_study_run(own, title, options, error);
    if (!finished)
        return NULL;
    g_autoptr(json_t) points = json_object();
    g_hash_table_foreach(finished, store_point, points);
    const WeftCurve *first = curves->pdata[0];
    json_t *document = weft_document_new(first->subject->settings);
    json_object_set_new(document, "shard",
                        json_pack("{si si ss sO sO sO}", "number", (int)shard.number, "count",
                                  (int)shard.count, "sweep", fingerprint, "varied", varied,
                                  "curves", outlines, "points", points));
    return document;
}

typedef struct {
    json_int_t number, count;
    const char *sweep;
    json_t *varied, *outlines, *points;
} StoredShard;

static bool read_shard(StoredShard *shard, json_t *document, const char *name, GError **error)
{
    if (!weft_is_shard(document))
        return weft_refuse(error, "%s is not a shard; only the results of --shard are merged",
                           name);
    bool is_sound =
        json_unpack(document, "{s{} s{sI sI ss so so so}}", "scenario", "shard", "number",
                    &shard->number, "count", &shard->count, "sweep", &shard->sweep, "varied",
                    &shard->varied, "curves", &shard->outlines, "points", &shard->points) == 0 &&
        shard->number >= 1 && shard->number <= shard->count && shard->count <= WEFT_MOST_SHARDS &&
        json_is_object(shard->varied) && json_array_size(shard->outlines) > 0;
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

static bool gather_points(GHashTable *points, const StoredShard *first, json_t *documents,
                          const char *const *names, GError **error)
{
    g_autofree const char **holders = g_new0(const char *, (size_t)first->count);
    for (size_t i = 0; i < json_array_size(documents); i++) {
        StoredShard shard = { 0 };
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
        if (!weft_points_load(points, shard.points, error)) {
            g_prefix_error(error, "%s is damaged; run that shard again: ", names[i]);
            return false;
        }
    }
    return check_all_are_there(holders, (unsigned)first->count, error);
}

/* Walks the curve as the whole sweep would have, with the points that the shards ran. Its probes
 * are taken as they are, so that shards outlive a change in the search. */
static bool replay(WeftCurve *curve, GHashTable *points, const GArray *probed)
{
    for (weft_curve_choose_loads(curve); !curve->is_searching; weft_curve_choose_loads(curve))
        if (!weft_curve_record(curve, points))
            return false;
    curve->load_count = 1;
    for (unsigned i = 0; i < probed->len; i++) {
        curve->loads[0] = g_array_index(probed, double, i);
        if (!weft_curve_record(curve, points))
            return false;
    }
    return true;
}

json_t *weft_shards_merge(json_t *documents, const char *const *names, GError **error)
{
    StoredShard first = { 0 };
    g_autoptr(GHashTable) points = weft_points_new();
    if (!read_shard(&first, json_array_get(documents, 0), names[0], error) ||
        !gather_points(points, &first, documents, names, error))
        return NULL;
    g_autoptr(GPtrArray) probed = weft_probed_loads(points, json_array_size(first.outlines));
    g_autoptr(GPtrArray) curves = g_ptr_array_new_with_free_func((GDestroyNotify)weft_curve_free);
    for (unsigned i = 0; i < json_array_size(first.outlines); i++) {
        WeftCurve *curve = weft_curve_from_outline(json_array_get(first.outlines, i), i);
        if (curve)
            g_ptr_array_add(curves, curve);
        if (!curve || !replay(curve, points, probed->pdata[i])) {
            weft_refuse(error, "the shards are damaged: curve %u is incomplete; run them again",
                        i + 1);
            return NULL;
        }
    }
    json_t *document = json_copy(json_array_get(documents, 0));
    json_object_del(document, "shard");
    weft_study_describe(curves, true, document);
    json_object_set(document, "varied", first.varied);
    return document;
}
