#include "report/calibration_scenario.h"

#include "report/fields.h"

/* JSON's strings are YAML's too, so only a plain word goes unquoted. */
static void write_setting(GString *out, const char *key, const char *value, const char *remark)
{
    bool is_plain = g_regex_match_simple("^(?!(?i)null$)[\\w/][\\w./+=,:-]*(?<!:)$", value,
                                         G_REGEX_RAW | G_REGEX_DOLLAR_ENDONLY, 0);
    g_autoptr(json_t) text = json_string(value);
    g_autofree char *quoted = json_dumps(text, JSON_ENCODE_ANY);
    g_string_append_printf(out, "%s: %s%s%s\n", key, is_plain ? value : quoted,
                           remark ? "  # " : "", remark ? remark : "");
}

void weft_write_calibrated_scenario(GString *out, json_t *document)
{
    g_string_append(out, "# Written by weft calibrate.\n");
    const char *key;
    json_t *value;
    json_object_foreach (json_object_get(document, "given"), key, value)
        write_setting(out, key, json_string_value(value), NULL);
    if (json_is_number(json_object_get(json_object_get(document, "fit"), "median_error")))
        g_string_append_printf(out, "\n# Calibrated to %s timings, with a median error of %s.\n",
                               weft_show_at(document, "fit.timings", WEFT_SHOW_PLAIN).text,
                               weft_show_at(document, "fit.median_error", WEFT_SHOW_PERCENT).text);
    size_t i;
    json_array_foreach (json_object_get(document, "parameters"), i, value) {
        const char *status = weft_text_at(value, "status");
        g_autofree char *remark = g_strdup_printf(
            "calibrated%s; by default %s", g_str_equal(status, "at-bound") ? ", at its bound" : "",
            weft_text_at(value, "default"));
        if (g_str_equal(status, "fitted") || g_str_equal(status, "at-bound"))
            write_setting(out, weft_text_at(value, "key"), weft_text_at(value, "value"), remark);
    }
    const char *heading = "\n# Left at their defaults, since the timings do not fix them:\n";
    json_array_foreach (json_object_get(document, "parameters"), i, value) {
        if (!g_str_equal(weft_text_at(value, "status"), "undetermined"))
            continue;
        g_string_append_printf(out, "%s#   %s\n", heading, weft_text_at(value, "key"));
        heading = "";
    }
}

void weft_write_next_steps(GString *out, json_t *document, const char *path)
{
    if (!path) {
        g_string_append(out, "\nAdd -o fitted.yaml for a scenario that predicts other runs.\n");
        return;
    }
    bool is_plain = g_regex_match_simple("^[\\w./][\\w./-]*$", path, G_REGEX_RAW, 0);
    g_autofree char *word = is_plain ? g_strdup(path) : g_shell_quote(path);
    bool has_hosts = json_object_get(json_object_get(document, "given"), "traffic.hosts");
    const char *all = has_hosts ? " traffic.hosts=all" : "";
    json_int_t gpus = json_integer_value(json_object_get(document, "gpus"));
    bool has_pattern = json_object_get(json_object_get(document, "given"), "traffic.pattern");
    g_string_append_printf(out,
                           "\nTo predict %s on the whole fabric, on some of its GPUs, or on "
                           "another; and a training step:\n",
                           has_pattern ? "the collective" : "an allreduce");
    weft_write_line(out, "  weft sweep %s%s --vary traffic.size=1KiB:1GiB:x32", word, all);
    weft_write_line(out, "  weft run %s traffic.size=1MiB job.ranks=%lld", word, MAX(gpus / 2, 2));
    weft_write_line(out, "  weft run %s%s traffic.size=1MiB fabric=FABRIC", word, all);
    weft_write_line(out, "  weft run %s%s%s motif.model=llama3-8b", word, all,
                    has_pattern ? " traffic.pattern=training" : "");
}
