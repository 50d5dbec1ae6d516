#include "workload/sizes.h"

#include "base/random.h"
#include "config/classes.h"
#include "config/memo.h"

#include <string.h>

static bool parse_message_size(const char *text, uint64_t *bytes, GError **error)
{
    if (!weft_parse_size(text, bytes, error))
        return false;
    if (*bytes == 0 || *bytes > WEFT_LARGEST_MESSAGE_BYTES)
        return weft_refuse(error, "a message holds from 1B to %s, not '%s'",
                           weft_format_size(WEFT_LARGEST_MESSAGE_BYTES).text, text);
    return true;
}

static bool parse_fixed(const char *text, WeftSizes *sizes, GError **error)
{
    if (!parse_message_size(text, &sizes->smallest_bytes, error))
        return false;
    sizes->largest_bytes = sizes->smallest_bytes;
    sizes->mean_bytes = (double)sizes->smallest_bytes;
    return true;
}

static bool parse_uniform(const char *text, WeftSizes *sizes, GError **error)
{
    g_auto(GStrv) ends = g_strsplit(text, "-", 3);
    if (g_strv_length(ends) != 2)
        return weft_refuse(error, "'%s' is not a range; write it as uniform:64B-4KiB", text);
    if (!parse_message_size(ends[0], &sizes->smallest_bytes, error) ||
        !parse_message_size(ends[1], &sizes->largest_bytes, error))
        return false;
    if (sizes->smallest_bytes > sizes->largest_bytes)
        return weft_refuse(error, "the range '%s' runs backwards; put the smaller size first",
                           text);
    sizes->mean_bytes = (double)(sizes->smallest_bytes + sizes->largest_bytes) / 2;
    return true;
}

static bool parse_exponential(const char *text, WeftSizes *sizes, GError **error)
{
    if (!parse_fixed(text, sizes, error))
        return false;
    sizes->smallest_bytes = 1;
    sizes->largest_bytes = weft_draw_size(sizes, 0);
    return true;
}

static bool add_mixed_size(const char *text, WeftSizes *sizes, double *total, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, "@", 3);
    uint64_t bytes = 0;
    double weight = 0;
    if (g_strv_length(parts) != 2)
        return weft_refuse(error, "'%s' is not a size and a weight; write mix:64B@9+4KiB@1", text);
    if (!parse_message_size(parts[0], &bytes, error) || !weft_parse_real(parts[1], &weight, error))
        return false;
    if (weight <= 0 || weight > 1e15)
        return weft_refuse(error, "the weight in '%s' must be above 0, and at most 1e15", text);
    *total += weight;
    sizes->mixed[sizes->mixed_count].bytes = bytes;
    sizes->mixed[sizes->mixed_count++].share_so_far = *total;
    sizes->mean_bytes += weight * (double)bytes;
    sizes->smallest_bytes = MIN(sizes->smallest_bytes, bytes);
    sizes->largest_bytes = MAX(sizes->largest_bytes, bytes);
    return true;
}

static bool parse_mix(const char *text, WeftSizes *sizes, GError **error)
{
    g_auto(GStrv) terms = g_strsplit(text, "+", 0);
    if (!terms[0] || g_strv_length(terms) > WEFT_MAX_MIXED_SIZES)
        return weft_refuse(error, "a mix has from 1 to %d sizes, as in mix:64B@9+4KiB@1",
                           WEFT_MAX_MIXED_SIZES);
    double total = 0;
    sizes->smallest_bytes = UINT64_MAX;
    for (char **term = terms; *term; term++)
        if (!add_mixed_size(*term, sizes, &total, error))
            return false;
    for (size_t i = 0; i < sizes->mixed_count; i++)
        sizes->mixed[i].share_so_far /= total;
    sizes->mean_bytes /= total;
    return true;
}

static bool parse_cdf(const char *text, WeftSizes *sizes G_GNUC_UNUSED, GError **error)
{
    return (*text && !g_str_equal(text, "-")) ||
           weft_refuse(error, "name a file, as in cdf:sizes.txt");
}

static const struct {
    const char *name;
    bool (*parse)(const char *text, WeftSizes *sizes, GError **error);
} distributions[] = {
    [WEFT_SIZES_FIXED] = { "fixed", parse_fixed },
    [WEFT_SIZES_UNIFORM] = { "uniform", parse_uniform },
    [WEFT_SIZES_EXPONENTIAL] = { "exponential", parse_exponential },
    [WEFT_SIZES_MIX] = { "mix", parse_mix },
    [WEFT_SIZES_CDF] = { "cdf", parse_cdf },
};

static const char *distribution_at(size_t index)
{
    return index < G_N_ELEMENTS(distributions) ? distributions[index].name : NULL;
}

bool weft_parse_sizes(const char *text, WeftSizes *sizes, GError **error)
{
    const char *colon = strchr(text, ':');
    size_t kind = WEFT_SIZES_FIXED;
    if (colon) {
        g_autofree char *name = g_strstrip(g_strndup(text, (size_t)(colon - text)));
        if (!weft_find_name(distribution_at, "distribution", name, &kind, error))
            return false;
    }
    *sizes = (WeftSizes){ .kind = (WeftSizesKind)kind };
    return distributions[kind].parse(colon ? colon + 1 : text, sizes, error);
}

static void *read_cdf(const WeftSettings *settings, GError **error)
{
    uint64_t unit_bytes = weft_settings_is_auto(settings, "traffic.size_unit")
                              ? 0
                              : weft_settings_bytes(settings, "traffic.size_unit");
    const char *path = strchr(weft_settings_text(settings, "traffic.size"), ':') + 1;
    return weft_read_size_cdf(path + strspn(path, " "), unit_bytes, error);
}

/* The mean of the size, or of its square. The first line's share is all of its own size. */
static double cdf_moment(const GArray *cdf, bool is_of_squares)
{
    double sum = 0;
    WeftSizeShare before = { .bytes = g_array_index(cdf, WeftSizeShare, 0).bytes };
    for (guint i = 0; i < cdf->len; before = g_array_index(cdf, WeftSizeShare, i++)) {
        WeftSizeShare point = g_array_index(cdf, WeftSizeShare, i);
        double low = (double)before.bytes, high = (double)point.bytes;
        sum += (point.share_so_far - before.share_so_far) *
               (is_of_squares ? (low * low + low * high + high * high) / 3 : (low + high) / 2);
    }
    return sum;
}

bool weft_read_sizes(const WeftSettings *settings, WeftSizes *sizes, GError **error)
{
    const char *text = weft_settings_text(settings, "traffic.size");
    if (!weft_parse_sizes(text, sizes, error))
        return false;
    if (sizes->kind != WEFT_SIZES_CDF)
        return weft_settings_is_auto(settings, "traffic.size_unit") ||
               weft_settings_class_name(settings, 0) ||
               weft_refuse(error, "traffic.size_unit is for traffic.size=cdf:FILE");
    g_autofree char *key =
        g_strconcat(text, "\n", weft_settings_text(settings, "traffic.size_unit"), NULL);
    const GArray *cdf = sizes->cdf =
        weft_settings_recall(settings, key, read_cdf, (GDestroyNotify)g_array_unref, error);
    if (!cdf)
        return false;
    sizes->smallest_bytes = g_array_index(cdf, WeftSizeShare, 0).bytes;
    sizes->largest_bytes = g_array_index(cdf, WeftSizeShare, cdf->len - 1).bytes;
    sizes->mean_bytes = cdf_moment(cdf, false);
    return true;
}

double weft_weighty_bytes(const WeftSizes *sizes)
{
    if (sizes->kind == WEFT_SIZES_CDF)
        return cdf_moment(sizes->cdf, true) / sizes->mean_bytes;
    if (sizes->kind == WEFT_SIZES_EXPONENTIAL)
        return 2 * sizes->mean_bytes;
    if (sizes->kind != WEFT_SIZES_MIX) {
        double range = sizes->kind == WEFT_SIZES_UNIFORM
                           ? (double)(sizes->largest_bytes - sizes->smallest_bytes)
                           : 0;
        return sizes->mean_bytes + range * range / 12 / sizes->mean_bytes;
    }
    double squares = 0, share_before = 0;
    for (size_t i = 0; i < sizes->mixed_count; share_before = sizes->mixed[i++].share_so_far) {
        double bytes = (double)sizes->mixed[i].bytes;
        squares += (sizes->mixed[i].share_so_far - share_before) * bytes * bytes;
    }
    return squares / sizes->mean_bytes;
}

/* Not inlined, so that the other kinds save no registers. */
G_NO_INLINE static uint64_t draw_from_cdf(const GArray *cdf, double share)
{
    const WeftSizeShare *points = (const WeftSizeShare *)(const void *)cdf->data;
    guint low = 0, high = cdf->len - 1;
    if (share <= points->share_so_far)
        return points->bytes;
    while (high - low > 1) {
        guint middle = (low + high) / 2;
        *(points[middle].share_so_far < share ? &low : &high) = middle;
    }
    double part =
        (share - points[low].share_so_far) / (points[high].share_so_far - points[low].share_so_far);
    return points[low].bytes +
           (uint64_t)llround(part * (double)(points[high].bytes - points[low].bytes));
}

uint64_t weft_draw_size(const WeftSizes *sizes, uint32_t random_word)
{
    double share = weft_random_share(random_word);
    size_t term = 0;
    switch (sizes->kind) {
    case WEFT_SIZES_UNIFORM:
        return sizes->smallest_bytes +
               (uint64_t)(share * (double)(sizes->largest_bytes - sizes->smallest_bytes + 1));
    case WEFT_SIZES_EXPONENTIAL:
        /* The geometric distribution, which keeps the stated mean in whole bytes. */
        if (sizes->mean_bytes == 1)
            return 1;
        return 1 + (uint64_t)(log(share) / log1p(-1 / sizes->mean_bytes));
    case WEFT_SIZES_MIX:
        while (sizes->mixed[term].share_so_far < share)
            term++;
        return sizes->mixed[term].bytes;
    case WEFT_SIZES_CDF:
        return draw_from_cdf(sizes->cdf, share);
    default:
        return sizes->smallest_bytes;
    }
}
