#include "workload/algorithms/algorithms.h"

/* In the order in which auto tries them. */
static const WeftAlgorithm *const general[] = {
    &weft_allreduce_dimensions,  &weft_allreduce_ring,
    &weft_allreduce_doubling,    &weft_broadcast_pipeline,
    &weft_broadcast_dimensions,  &weft_broadcast_binomial,
    &weft_barrier_dissemination, &weft_alltoall_direct,
    &weft_alltoall_two_phase,    NULL,
};

static void add_of_kind(GPtrArray *found, const WeftAlgorithm *const *algorithms,
                        WeftCollectiveKind kind)
{
    for (; algorithms && *algorithms; algorithms++)
        if ((*algorithms)->kind == kind)
            g_ptr_array_add(found, (void *)*algorithms);
}

static bool fits(const WeftAlgorithm *algorithm, const WeftCollective *collective, GError **error)
{
    return !algorithm->fits || algorithm->fits(collective, error);
}

/* Every kind has a general algorithm that always suits and fits. */
static const WeftAlgorithm *first_suitable(const GPtrArray *known, const WeftCollective *collective)
{
    for (guint i = 0;; i++) {
        const WeftAlgorithm *algorithm = known->pdata[i];
        if ((!algorithm->suits || algorithm->suits(collective)) &&
            fits(algorithm, collective, NULL))
            return algorithm;
    }
}

static const WeftAlgorithm *find_named(const GPtrArray *known, const WeftCollective *collective,
                                       GError **error)
{
    const char *name = weft_settings_text(collective->settings, "collective.algorithm");
    const char *pattern = weft_settings_text(collective->settings, "traffic.pattern");
    g_autofree const char **names = g_new0(const char *, known->len + 1);
    for (guint i = 0; i < known->len; i++) {
        const WeftAlgorithm *algorithm = known->pdata[i];
        names[i] = algorithm->name;
        if (g_ascii_strcasecmp(name, algorithm->name) != 0)
            continue;
        if (fits(algorithm, collective, error))
            return algorithm;
        g_prefix_error(error, "%s does not fit this %s: ", algorithm->name, pattern);
        return NULL;
    }
    g_autofree char *what = g_strconcat(pattern, " algorithm", NULL);
    weft_refuse_name(error, what, name, names);
    return NULL;
}

bool weft_collective_choose(WeftCollective *collective, const WeftAlgorithm *const *machines_own,
                            GError **error)
{
    g_autoptr(GPtrArray) known = g_ptr_array_new();
    add_of_kind(known, machines_own, collective->kind);
    add_of_kind(known, general, collective->kind);
    collective->algorithm = weft_settings_is_auto(collective->settings, "collective.algorithm")
                                ? first_suitable(known, collective)
                                : find_named(known, collective, error);
    if (!collective->algorithm)
        g_prefix_error(error, "collective.algorithm: ");
    return collective->algorithm != NULL;
}

double weft_collective_algorithm_bytes(const WeftCollective *collective)
{
    return (double)collective->bytes *
           (collective->kind == WEFT_ALLTOALL ? collective->rank_count : 1);
}

double weft_collective_bus_bytes(const WeftCollective *collective)
{
    double bytes = weft_collective_algorithm_bytes(collective);
    double others = 1 - 1.0 / collective->rank_count;
    if (collective->kind == WEFT_ALLREDUCE)
        return 2 * others * bytes;
    return collective->kind == WEFT_ALLTOALL ? others * bytes : bytes;
}
