#include "study/compare.h"

#include "base/findings.h"
#include "fabric/metrics.h"
#include "scenario/damage.h"
#include "study/study.h"

static void add_structure(json_t *structures, json_t *row, const WeftSubject *subject)
{
    json_t *structure = json_pack("{ss}", "fabric", subject->name);
    /* The runs have already found the faults to be valid. */
    g_autoptr(WeftDamage) damage =
        weft_damage_new(subject->fabric, subject->fabric, subject->settings, NULL);
    json_object_update_new(structure, weft_fabric_metrics(weft_damaged_fabric(damage)));
    json_array_append_new(structures, structure);
    const char *key;
    json_t *value;
    json_object_foreach (structure, key, value) {
        if (!json_is_array(value) && !json_is_object(value) && !json_object_get(row, key))
            json_object_set(row, key, value);
    }
}

static const char *model_of(const WeftCurve *curve)
{
    return weft_curve_point(curve, 0)->run.model;
}

/* A dump brings its own model, whose headers and ACKs a spec beside it would not pay for. */
static void warn_of_mixed_models(const GPtrArray *curves, json_t *warnings)
{
    const WeftCurve *first = curves->pdata[0];
    for (unsigned i = 1; i < curves->len; i++) {
        const WeftCurve *other = curves->pdata[i];
        if (g_strcmp0(model_of(first), model_of(other)) == 0)
            continue;
        weft_add_finding(warnings, "models-differ",
                         "%s runs with model=%s and %s with model=%s; to compare the networks "
                         "alone, give one model for all",
                         first->subject->name, model_of(first), other->subject->name,
                         model_of(other));
        return;
    }
}

json_t *weft_compare(const GPtrArray *subjects, const WeftRunOptions *options, GError **error)
{
    g_autoptr(GPtrArray) curves = g_ptr_array_new_with_free_func((GDestroyNotify)weft_curve_free);
    for (unsigned i = 0; i < subjects->len; i++)
        g_ptr_array_add(curves, weft_curve_new(subjects->pdata[i], WEFT_LOADS_SEARCHED, NULL));
    json_t *document = weft_study(curves, false, options, error);
    if (!document)
        return NULL;

    json_t *structures = json_array(), *summary = json_object_get(document, "summary");
    for (unsigned i = 0; i < curves->len; i++) {
        const WeftCurve *curve = curves->pdata[i];
        add_structure(structures, json_array_get(summary, i), curve->subject);
    }
    json_object_set_new(document, "structures", structures);
    warn_of_mixed_models(curves, json_object_get(document, "warnings"));
    return document;
}
