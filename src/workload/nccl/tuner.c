/* Chooses a kernel's algorithm and protocol, by the time that each would take on an idle fabric. */
#include "workload/nccl/private.h"

const WeftNcclAlgorithm *const weft_nccl_algorithms[] = {
    &weft_nccl_ring, &weft_nccl_chain,     &weft_nccl_tree,
    &weft_nccl_nvls, &weft_nccl_nvls_tree, &weft_nccl_in_switch,
    &weft_nccl_pxn,  &weft_nccl_direct,    NULL,
};

bool weft_nccl_has(WeftCollectiveKind kind)
{
    for (const WeftNcclAlgorithm *const *at = weft_nccl_algorithms; *at; at++)
        if ((*at)->kinds >> kind & 1)
            return true;
    return false;
}

static double estimate_ps(const WeftCollective *collective, const WeftKernel *kernel)
{
    double chain_ps =
        kernel->fill_ps +
        kernel->crossing_count * (kernel->network_ps + (double)collective->links.latency_ps);
    return kernel->launch_ps + (kernel->algorithm->is_ring ? fmax(kernel->steady_ps, chain_ps)
                                                           : kernel->steady_ps + chain_ps);
}

static bool allows(const WeftSettings *settings, const WeftNcclAlgorithm *algorithm,
                   WeftProtocol protocol)
{
    return (protocol == WEFT_SIMPLE || !algorithm->needs_simple) &&
           weft_allows_protocol(settings, protocol, algorithm->kinds >> WEFT_ALLTOALL & 1);
}

static bool fits(const WeftNcclAlgorithm *algorithm, const WeftCollective *collective,
                 const WeftKernel *kernel, GError **error)
{
    if (algorithm->needs_simple && !allows(collective->settings, algorithm, WEFT_SIMPLE))
        return weft_refuse(error, "it needs collective.protocol=simple");
    return !algorithm->fits || algorithm->fits(collective, kernel, error);
}

static uint64_t candidate_bit(const WeftNcclAlgorithm *algorithm, WeftProtocol protocol)
{
    size_t index = 0;
    while (weft_nccl_algorithms[index] != algorithm)
        index++;
    return UINT64_C(1) << (index * WEFT_PROTOCOL_COUNT + protocol);
}

static void admit(const WeftSettings *settings, const WeftNcclAlgorithm *algorithm,
                  WeftKernel *kernel)
{
    for (WeftProtocol protocol = 0; protocol < WEFT_PROTOCOL_COUNT; protocol++)
        if (allows(settings, algorithm, protocol))
            kernel->candidates |= candidate_bit(algorithm, protocol);
}

/* PXN is taken wherever it fits, for the sake of the rails, which the estimate does not see. */
static void admit_all(const WeftCollective *collective, WeftKernel *kernel)
{
    for (const WeftNcclAlgorithm *const *at = weft_nccl_algorithms; *at; at++) {
        if (!((*at)->kinds >> collective->kind & 1) || (*at)->uses_switches ||
            !fits(*at, collective, kernel, NULL))
            continue;
        admit(collective->settings, *at, kernel);
        if (*at == &weft_nccl_pxn)
            return;
    }
}

static WeftKernel quickest(const WeftCollective *collective, const WeftNcclCosts *costs)
{
    const WeftKernel *base = collective->kernel;
    WeftKernel best = { 0 };
    for (const WeftNcclAlgorithm *const *at = weft_nccl_algorithms; *at; at++) {
        for (WeftProtocol protocol = 0; protocol < WEFT_PROTOCOL_COUNT; protocol++) {
            if (!(base->candidates & candidate_bit(*at, protocol)))
                continue;
            WeftKernel kernel = { *at, protocol, .teams = base->teams,
                                  .candidates = base->candidates };
            (*at)->plan(collective, &costs[protocol], &kernel);
            if (!best.algorithm ||
                estimate_ps(collective, &kernel) < estimate_ps(collective, &best))
                best = kernel;
        }
    }
    return best;
}

double weft_nccl_estimate_ps(const WeftCollective *collective, const WeftNcclCosts *costs)
{
    WeftKernel kernel = quickest(collective, costs);
    return estimate_ps(collective, &kernel);
}

static const WeftNcclAlgorithm *find_named(const WeftCollective *collective)
{
    const char *name = weft_settings_text(collective->settings, "collective.algorithm");
    for (const WeftNcclAlgorithm *const *at = weft_nccl_algorithms; *at; at++)
        if ((*at)->kinds >> collective->kind & 1 && !g_ascii_strcasecmp(name, (*at)->common.name))
            return *at;
    return NULL;
}

/* An application's groups differ in shape, so those that the named one cannot serve take another.
 */
bool weft_nccl_choose(WeftCollective *collective, GError **error)
{
    WeftKernel *kernel = collective->kernel = g_new0(WeftKernel, 1);
    kernel->teams = weft_teams_of(collective);
    const WeftNcclAlgorithm *named = find_named(collective);
    bool is_off_network = named && named->uses_switches && kernel->teams.count == 1;
    bool insists = named && !collective->is_subgroup && !is_off_network;
    if (named && fits(named, collective, kernel, insists ? error : NULL)) {
        admit(collective->settings, named, kernel);
    } else if (insists) {
        g_prefix_error(error, "collective.algorithm: %s does not fit this %s: ", named->common.name,
                       weft_collective_name(collective->kind));
        return false;
    } else {
        admit_all(collective, kernel);
    }
    WeftNcclCosts costs[WEFT_PROTOCOL_COUNT];
    for (WeftProtocol protocol = 0; protocol < WEFT_PROTOCOL_COUNT; protocol++)
        costs[protocol] = weft_nccl_costs(collective->settings, protocol);
    *kernel = quickest(collective, costs);
    collective->algorithm = &kernel->algorithm->common;
    return true;
}

void weft_kernel_free(WeftKernel *kernel)
{
    weft_teams_clear(&kernel->teams);
    g_free(kernel);
}
