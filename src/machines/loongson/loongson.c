#include "machines/loongson/loongson.h"

#include "machines/loongson/cluster.h"
#include "machines/loongson/presets.h"
#include "machines/loongson/routes.h"

typedef enum {
    ADAPTER, /* follows the switch.* settings; the others depart from it */
    PROCESSOR,
    LEAF,
    SPINE,
    KIND_COUNT,
} Kind;

enum {
    LARGEST_PACKET_BYTES = 1 << 20,
};

static WeftSwitchKind processor_kind(const WeftSettings *settings)
{
    return (WeftSwitchKind){
        .buffer_key = "loongson.processor_buffer",
        .buffer_bytes = (uint32_t)weft_settings_bytes(settings, "loongson.processor_buffer"),
        .delay_ps = weft_settings_time_ps(settings, "loongson.processor_delay"),
        .drops_corrupt = true,
        .drops_expired = true,
        .service_ps = weft_settings_time_ps(settings, "loongson.processor_service"),
        .server_count = (uint32_t)weft_settings_count(settings, "loongson.processor_servers"),
        .shares_servers = true,
    };
}

static bool has_spines(const WeftFabric *outer)
{
    return outer->shape == WEFT_SHAPE_TREE && outer->tree.level_count > 1;
}

static void define_kinds(WeftSwitchKind *kinds, const WeftFabric *outer,
                         const WeftSettings *settings)
{
    kinds[PROCESSOR] = processor_kind(settings);
    kinds[ADAPTER].drops_expired = false;
    kinds[LEAF] = kinds[ADAPTER];
    kinds[LEAF].drops_when_full = false;
    kinds[SPINE] = kinds[LEAF];
    kinds[SPINE].drops_corrupt = true;

    kinds[ADAPTER].is_timed = true;
    if (weft_settings_flag(settings, "loongson.half_speed")) {
        kinds[ADAPTER].slow_below_credit = 0.5;
        kinds[ADAPTER].slowdown = 2;
    }
    if (has_spines(outer) && weft_settings_flag(settings, "loongson.idle_spines")) {
        /* Each leaf has credit for one packet at each spine. Its return is the notice. */
        kinds[SPINE].buffer_bytes = LARGEST_PACKET_BYTES;
        kinds[SPINE].block_mask = LARGEST_PACKET_BYTES - 1;
        kinds[LEAF].undecided_limit =
            (uint32_t)weft_settings_count(settings, "loongson.leaf_queue");
    }
}

static Kind kind_of(const WeftCluster *cluster, uint32_t device)
{
    const WeftFabric *outer = cluster->outer;
    if (device >= cluster->first_processor)
        return PROCESSOR;
    if (cluster->adapters_forward || !weft_is_switch(outer, device))
        return ADAPTER;
    return has_spines(outer) && device >= outer->tree.levels[1].first_switch ? SPINE : LEAF;
}

static void classify(WeftNetworkParameters *parameters, const WeftFabric *outer,
                     const WeftSettings *settings)
{
    WeftCluster cluster = weft_cluster_layout(outer, settings);
    parameters->kind_count = KIND_COUNT;
    define_kinds(parameters->kinds, outer, settings);
    for (uint32_t device = 0; device < parameters->routing->fabric->switch_count; device++)
        parameters->kind_of[device] = (uint8_t)kind_of(&cluster, device);
}

const WeftMachine weft_loongson = {
    .name = "loongson",
    .settings = weft_loongson_settings,
    .apply_preset = weft_loongson_apply_preset,
    .expand = weft_cluster_build,
    .hosts_a_node = WEFT_NODE_PROCESSORS,
    .route = weft_cluster_route,
    .classify = classify,
    .cures = { [WEFT_DROP_QUEUE_FULL] = "raise loongson.leaf_queue" },
};
