#include "study/fingerprint.h"

#include "config/memo.h"
#include "config/scenario.h"
#include "scenario/inputs.h"

#include <string.h>

static void add_text(GChecksum *sum, const char *text)
{
    g_checksum_update(sum, (const guchar *)text, (gssize)strlen(text) + 1);
}

static bool add_input(GChecksum *sum, const WeftSettings *settings, const char *key,
                      GHashTable *added, GError **error)
{
    const WeftSetting *setting = weft_settings_find(settings, key, NULL);
    const char *text = weft_settings_text(settings, key);
    bool is_piped = setting->type >= WEFT_SETTING_PATH && g_str_equal(text, "-");
    const char *path = is_piped ? text : weft_setting_path(setting, text);
    if (!path || !g_hash_table_add(added, (void *)path))
        return true;
    g_autofree char *digest = weft_input_digest(setting, path, error);
    if (!digest)
        return false;
    /* Results name their inputs by absolute paths. */
    g_autofree char *absolute = g_canonicalize_filename(path, NULL);
    add_text(sum, absolute);
    add_text(sum, digest);
    return true;
}

static bool add_curve(GChecksum *sum, const WeftCurve *curve, GHashTable *added, GError **error)
{
    g_autofree char *heading = g_strdup_printf("%s %d", curve->description, curve->plan);
    add_text(sum, heading);
    if (curve->plan == WEFT_LOADS_LISTED)
        g_checksum_update(sum, (const guchar *)curve->listed_loads->data,
                          (gssize)(curve->listed_loads->len * sizeof(double)));
    const char *key;
    bool is_firm;
    for (size_t i = 0; (key = weft_settings_key_at(curve->settings, i, &is_firm)); i++) {
        add_text(sum, key);
        add_text(sum, is_firm ? "=" : "~");
        add_text(sum, weft_settings_text(curve->settings, key));
        if (!add_input(sum, curve->settings, key, added, error))
            return false;
    }
    return true;
}

char *weft_fingerprint(const GPtrArray *curves, GError **error)
{
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_SHA256);
    g_autoptr(GHashTable) added = g_hash_table_new(g_str_hash, g_str_equal);
    add_text(sum, WEFT_VERSION);
    for (unsigned i = 0; i < curves->len; i++)
        if (!add_curve(sum, curves->pdata[i], added, error))
            return NULL;
    return g_strdup(g_checksum_get_string(sum));
}
