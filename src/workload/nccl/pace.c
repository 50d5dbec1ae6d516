/* How fast a kernel's GPUs can go. */
#include "workload/nccl/private.h"

enum {
    CHANNELS_AN_ADAPTER = 2,
    LEAST_CHANNELS = 4,
    MOST_CHANNELS = 32,
    LEAST_CHUNK_BYTES = 32 << 10, /* that a channel's share of a pipeline is cut into */
    MOST_TURNS = 1024,
};

static double most_channels(const WeftSettings *settings, const WeftTeams *teams)
{
    if (!weft_settings_is_auto(settings, "collective.channels"))
        return (double)weft_settings_count(settings, "collective.channels");
    if (teams->count == 1)
        return MOST_CHANNELS;
    return CLAMP(CHANNELS_AN_ADAPTER * teams->adapter_count, LEAST_CHANNELS, MOST_CHANNELS);
}

WeftRates weft_open_channels(const WeftCollective *collective, const WeftNcclCosts *costs,
                             double channel_bytes, WeftKernel *kernel)
{
    const WeftTeams *teams = &kernel->teams;
    const WeftLinkCosts *links = &collective->links;
    double channels = fmin(fmax(weft_collective_algorithm_bytes(collective) / channel_bytes, 1),
                           most_channels(collective->settings, teams));
    kernel->channel_count = (uint32_t)ceil(channels);
    kernel->lane_count = teams->count == 1 ? 1 : MIN(kernel->channel_count, teams->adapter_count);
    WeftRates rates = { channels, channels * costs->channel_rate, .nvlink = INFINITY,
                        .adapter = INFINITY };
    if (teams->most_size > 1 && links->node_bits_per_s > 0)
        rates.nvlink =
            costs->data_share * costs->nvlink_share / weft_sending_ps(1, links->node_bits_per_s);
    if (teams->count > 1)
        rates.adapter =
            costs->data_share * costs->adapter_share / weft_sending_ps(1, links->bits_per_s);
    rates.team_adapters = rates.adapter * teams->adapter_count;
    rates.lanes = rates.adapter * kernel->lane_count;
    return rates;
}

double weft_nvlink_hop_ps(const WeftCollective *collective, double hop_ps)
{
    return fmax(hop_ps, (double)collective->links.node_delay_ps);
}

static double lane_on_nvlink_ps(const WeftCollective *collective, const WeftNcclCosts *costs,
                                const WeftKernel *kernel)
{
    double bytes = (double)collective->bytes / costs->data_share / kernel->lane_count;
    double bits_per_s = collective->links.node_bits_per_s;
    return kernel->teams.most_size > 1 && bits_per_s > 0 ? weft_sending_ps(bytes, bits_per_s) : 0;
}

/* More turns fill the pipeline sooner, and each has a cost of its own. Under LL and LL128 the flags
 * travel with the data, so a GPU passes a chunk on over NVLink while it is still arriving; only the
 * network waits for a whole one. */
void weft_plan_pipeline(const WeftCollective *collective, const WeftNcclCosts *costs,
                        WeftPipeline pipeline, WeftKernel *kernel)
{
    double chunk_ps = costs->chunk_ps;
    double hop_ps = weft_nvlink_hop_ps(collective, fmax(pipeline.hop_ps, chunk_ps));
    double sending_ps = (double)collective->bytes / pipeline.rate;
    double most = ceil((double)collective->bytes / kernel->channel_count / LEAST_CHUNK_BYTES);
    bool cuts_through = kernel->protocol != WEFT_SIMPLE && !pipeline.waits_for_team;
    uint32_t stages = cuts_through ? MAX(kernel->crossing_count, 1) : pipeline.depth;
    double best = round(sqrt((stages - 1) * sending_ps / chunk_ps));
    /* Even so a chunk is one message on each link, so it must be short enough to keep up. */
    double link_ps = cuts_through ? lane_on_nvlink_ps(collective, costs, kernel) : 0;
    double delay_ps = (double)collective->links.node_delay_ps;
    if (link_ps > 0)
        best = fmax(best, ceil(fmin(link_ps / (hop_ps - delay_ps),
                                    sqrt(pipeline.depth * link_ps / chunk_ps))));
    kernel->turn_count = (uint32_t)CLAMP(fmin(best, most), 1, MOST_TURNS);
    hop_ps = fmax(hop_ps, delay_ps + link_ps / kernel->turn_count);
    kernel->turn_ps = chunk_ps + sending_ps / kernel->turn_count;
    kernel->nvlink_ps = hop_ps + (cuts_through ? 0 : kernel->turn_ps - chunk_ps);
    kernel->network_ps = fmax(pipeline.network_ps - chunk_ps, 0);
    kernel->steady_ps = kernel->turn_count * kernel->turn_ps;
    kernel->fill_ps = (stages - 1) * kernel->turn_ps + (pipeline.depth - stages) * chunk_ps +
                      (pipeline.depth - kernel->crossing_count) * (hop_ps - chunk_ps);
}

bool weft_allows_protocol(const WeftSettings *settings, WeftProtocol protocol, bool is_send)
{
    if (weft_settings_is_auto(settings, "collective.protocol"))
        return protocol != WEFT_LL128 || !is_send;
    return weft_settings_choice(settings, "collective.protocol") == protocol;
}

bool weft_needs_equal_teams(const WeftCollective *collective G_GNUC_UNUSED,
                            const WeftKernel *kernel, GError **error)
{
    const WeftTeams *teams = &kernel->teams;
    return (teams->count > 1 && teams->least_size == teams->most_size) ||
           weft_refuse(error, "it needs two or more nodes or NVLink domains, with equally many "
                              "ranks in each");
}
