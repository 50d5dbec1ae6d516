/* docs/validation.md says which figures are NCCL's own, and which were set from measurements. */
#include "workload/nccl/costs.h"

#include "config/declaring.h"
#include "fabric/node_kind.h"
#include "workload/in_switch/algorithm.h"

#define WITH_NCCL .is_per_class = true, .needs = "collective.library=nccl"
#define US 1e6
#define GB_PER_S 8e9

enum {
    V100,
    A100,
    H100,
    B200,
    GPU_COUNT,
};

static WEFT_CHOICES(library_at, "mpi", "nccl");
static WEFT_CHOICES(gpu_at, "v100", "a100", "h100", "b200");
WEFT_CHOICES(weft_protocol_name_at, "ll", "ll128", "simple");

const WeftSetting weft_nccl_settings[] = {
    { "collective.library", WEFT_SETTING_CHOICE, "auto", .choices = library_at,
      .is_per_class = true, .help = "whose collectives run; auto: nccl where nodes have GPUs" },
    { "collective.channels", WEFT_SETTING_COUNT, "auto", 1, 64, WITH_NCCL,
      .help = "most rings or trees side by side; auto: two for each adapter, from 4 to 32" },
    { "collective.protocol", WEFT_SETTING_CHOICE, "auto", .choices = weft_protocol_name_at,
      WITH_NCCL, .help = "how a GPU tells the next that data has come; auto: the quickest" },
    { "nccl.gpu", WEFT_SETTING_CHOICE, "auto", .choices = gpu_at, WITH_NCCL,
      .help = "whose costs the automatic nccl.* keys take; auto: by node.preset, or node.rate" },
    { "nccl.nvls", WEFT_SETTING_FLAG, "auto", WITH_NCCL,
      .help = "whether NVLink's switches reduce; auto: from the H100 on" },
    { 0 },
};

const WeftSetting weft_nccl_cost_settings[] = {
    { "nccl.launch", WEFT_SETTING_TIME, "auto", 1 * US, 200 * US, WITH_NCCL,
      .help = "calibrated: time to start a collective's kernel" },
    { "nccl.nvlink_hop", WEFT_SETTING_TIME, "auto", 0.2 * US, 10 * US, WITH_NCCL,
      .help = "calibrated: time from one GPU to the next over NVLink, under LL" },
    { "nccl.network_hop", WEFT_SETTING_TIME, "auto", 0.2 * US, 100 * US, WITH_NCCL,
      .help = "calibrated: the same over the network, beyond the fabric's own delays" },
    { "nccl.ring_step", WEFT_SETTING_TIME, "auto", 0.2 * US, 50 * US, WITH_NCCL,
      .help = "calibrated: least time for a step of a ring that uses the network, under LL" },
    { "nccl.ll128_factor", WEFT_SETTING_REAL, "auto", 0.6, 5, WITH_NCCL,
      .help = "calibrated: scales the times of hops and steps under LL128" },
    { "nccl.simple_factor", WEFT_SETTING_REAL, "auto", 0.4, 5, WITH_NCCL,
      .help = "calibrated: scales them under Simple" },
    { "nccl.chunk", WEFT_SETTING_TIME, "auto", 0.2 * US, 50 * US, WITH_NCCL,
      .help = "calibrated: what each chunk of a pipeline costs a GPU under Simple" },
    { "nccl.ll_rate", WEFT_SETTING_RATE, "auto", 0.2 * GB_PER_S, 20 * GB_PER_S, WITH_NCCL,
      .help = "calibrated: what one channel carries under LL" },
    { "nccl.ll128_rate", WEFT_SETTING_RATE, "auto", 1 * GB_PER_S, 100 * GB_PER_S, WITH_NCCL,
      .help = "calibrated: what one channel carries under LL128" },
    { "nccl.simple_rate", WEFT_SETTING_RATE, "auto", 2 * GB_PER_S, 100 * GB_PER_S, WITH_NCCL,
      .help = "calibrated: what one channel carries under Simple" },
    { "nccl.nvlink_share", WEFT_SETTING_REAL, "auto", 0.2, 1, WITH_NCCL,
      .help = "calibrated: share of node.rate that NCCL reaches" },
    { "nccl.adapter_share", WEFT_SETTING_REAL, "auto", 0.2, 1, WITH_NCCL,
      .help = "calibrated: share of an adapter's link rate that NCCL reaches" },
    { "nccl.tree_share", WEFT_SETTING_REAL, "auto", 0.4, 1, WITH_NCCL,
      .help = "calibrated: share of that which a tree reaches" },
    { "nccl.pair_share", WEFT_SETTING_REAL, "auto", 0.2, 1, WITH_NCCL,
      .help = "calibrated: the same between just two nodes, where NCCL builds other trees" },
    { "nccl.in_switch_share", WEFT_SETTING_REAL, "auto", 0.2, 1, WITH_NCCL,
      .help = "calibrated: share of that which a reduction in the fabric's switches reaches" },
    { "nccl.alltoall_share", WEFT_SETTING_REAL, "auto", 0.2, 1, WITH_NCCL,
      .help = "calibrated: share of that which an all-to-all reaches" },
    { "nccl.alltoall_launch", WEFT_SETTING_TIME, "auto", 1 * US, 500 * US, WITH_NCCL,
      .help = "calibrated: time to start an all-to-all" },
    { "nccl.alltoall_peer", WEFT_SETTING_TIME, "auto", 0.05 * US, 50 * US, WITH_NCCL,
      .help = "calibrated: what each peer across the network adds to that" },
    { 0 },
};

/* A key with one value has it on every kind of GPU. */
static const struct {
    const char *key, *values[GPU_COUNT];
} defaults[] = {
    { "nccl.nvls", { "false", "false", "true", "true" } },
    { "nccl.launch", { "6.6us" } },
    { "nccl.nvlink_hop", { "600ns" } },
    { "nccl.network_hop", { "3.5us" } },
    { "nccl.ring_step", { "1us" } },
    { "nccl.chunk", { "1.5us", "1.5us", "600ns", "600ns" } },
    { "nccl.ll128_factor", { "1" } },
    { "nccl.simple_factor", { "1" } },
    { "nccl.ll_rate", { "1.2GB/s", "2.7GB/s", "4.4GB/s", "8.8GB/s" } },
    { "nccl.ll128_rate", { "10GB/s", "10GB/s", "18.35GB/s", "20GB/s" } },
    { "nccl.simple_rate", { "13GB/s", "13GB/s", "25GB/s", "25GB/s" } },
    { "nccl.nvlink_share", { "0.8" } },
    { "nccl.adapter_share", { "0.97" } },
    { "nccl.tree_share", { "0.83", "0.74", "0.75", "0.5" } },
    { "nccl.pair_share", { "0.83", "0.74", "0.75", "0.5" } },
    { "nccl.alltoall_share", { "1" } },
    { "nccl.in_switch_share", { "0.72" } },
    { "nccl.alltoall_launch", { "20us" } },
    { "nccl.alltoall_peer", { "1us" } },
};

/* NCCL's own estimates, in microseconds, less 1.5 for the fabric's part of a hop over the network.
 * The keys give LL's, and the others keep in proportion. */
static const struct {
    double launch, ring_nvlink, ring_network, ring_step, tree_nvlink, tree_network;
    double data_share, channel_bytes;
    const char *factor_key, *rate_key;
} protocols[WEFT_PROTOCOL_COUNT] = {
    { 6.6, 0.6, 1.2, 1, 0.6, 3.5, 4.0 / 8, 4096, NULL, "nccl.ll_rate" },
    { 14, 1.9, 2.5, 1, 1.25, 7, 120.0 / 128, 5120, "nccl.ll128_factor", "nccl.ll128_rate" },
    { 8.4, 3.4, 12.5, 3, 4, 12.5, 1, 32768, "nccl.simple_factor", "nccl.simple_rate" },
};

bool weft_uses_nccl(const WeftSettings *settings)
{
    return weft_settings_is_auto(settings, "collective.library")
               ? weft_node_gpus(settings) > 0
               : g_str_equal(weft_settings_text(settings, "collective.library"), "nccl");
}

bool weft_nccl_has_sharp(const WeftSettings *settings)
{
    return weft_uses_nccl(settings) && weft_asks_for_in_switch(settings);
}

static size_t usual_gpu(const WeftSettings *settings, double nvlink_bits_per_s)
{
    static const size_t of_presets[] = {
        [WEFT_GPU_A100] = A100, [WEFT_GPU_H100] = H100, [WEFT_GPU_B200] = B200
    };
    const WeftNodePreset *preset = weft_node_preset(settings);
    if (preset)
        return of_presets[preset->gpu];
    /* Between the generations of NVLink: 150, 300, 450 and 900 GB/s. */
    double rate = nvlink_bits_per_s / GB_PER_S;
    return rate > 600 ? B200 : rate > 330 ? H100 : rate > 180 || rate == 0 ? A100 : V100;
}

void weft_nccl_resolve(WeftSettings *settings, double nvlink_bits_per_s)
{
    weft_settings_resolve(settings, "collective.library", "nccl");
    weft_settings_resolve(settings, "nccl.gpu", gpu_at(usual_gpu(settings, nvlink_bits_per_s)));
    size_t gpu = weft_settings_choice(settings, "nccl.gpu");
    for (size_t i = 0; i < G_N_ELEMENTS(defaults); i++)
        weft_settings_resolve(settings, defaults[i].key,
                              defaults[i].values[defaults[i].values[gpu] ? gpu : 0]);
}

static double time_ps(const WeftSettings *settings, const char *key)
{
    return (double)weft_settings_time_ps(settings, key);
}

static double nvls_share(const WeftSettings *settings)
{
    if (!weft_settings_flag(settings, "nccl.nvls"))
        return 0;
    return weft_settings_choice(settings, "nccl.gpu") == B200 ? 0.74 : 0.85;
}

WeftNcclCosts weft_nccl_costs(const WeftSettings *settings, WeftProtocol protocol)
{
    const __typeof__(*protocols) *own = &protocols[protocol], *ll = &protocols[WEFT_LL];
    double factor = own->factor_key ? weft_settings_real(settings, own->factor_key) : 1;
    double nvlink_ps = factor * time_ps(settings, "nccl.nvlink_hop") / ll->tree_nvlink;
    double network_ps = factor * time_ps(settings, "nccl.network_hop") / ll->tree_network;
    return (WeftNcclCosts){
        .launch_ps = time_ps(settings, "nccl.launch") + (own->launch - ll->launch) * US,
        .alltoall_launch_ps = time_ps(settings, "nccl.alltoall_launch"),
        .peer_ps = time_ps(settings, "nccl.alltoall_peer"),
        .ring_nvlink_ps = own->ring_nvlink * nvlink_ps,
        .ring_network_ps = own->ring_network * network_ps,
        .ring_step_ps = own->ring_step * factor * time_ps(settings, "nccl.ring_step"),
        .tree_nvlink_ps = own->tree_nvlink * nvlink_ps,
        .tree_network_ps = own->tree_network * network_ps,
        .chunk_ps = time_ps(settings, protocol == WEFT_SIMPLE ? "nccl.chunk" : "nccl.nvlink_hop"),
        .data_share = own->data_share,
        .channel_bytes = own->channel_bytes,
        .channel_rate = 1 / weft_sending_ps(1, weft_settings_bits_per_s(settings, own->rate_key)),
        .nvlink_share = weft_settings_real(settings, "nccl.nvlink_share"),
        .adapter_share = weft_settings_real(settings, "nccl.adapter_share"),
        .tree_share = weft_settings_real(settings, "nccl.tree_share"),
        .pair_share = weft_settings_real(settings, "nccl.pair_share"),
        .alltoall_share = weft_settings_real(settings, "nccl.alltoall_share"),
        .in_switch_share = weft_settings_real(settings, "nccl.in_switch_share"),
        .nvls_share = nvls_share(settings),
    };
}
