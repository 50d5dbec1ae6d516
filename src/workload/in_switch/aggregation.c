#include "fabric/names.h"
#include "workload/in_switch/state.h"

static void free_member(void *member)
{
    g_queue_clear_full(&((WeftMember *)member)->operations, g_free);
    g_free(member);
}

WeftAggregation *weft_aggregation_new(const WeftGroups *groups, WeftTransport *transport,
                                      WeftCarrier carrier, WeftEndpoints *endpoints,
                                      WeftPolicy *policy)
{
    WeftAggregation *aggregation = g_new(WeftAggregation, 1);
    size_t alignment = _Alignof(WeftAggregationHeader);
    *aggregation = (WeftAggregation){
        .groups = groups,
        .transport = transport,
        .carrier = carrier,
        .others = *endpoints,
        .header_offset = (policy->header_bytes + alignment - 1) / alignment * alignment,
        .members = g_hash_table_new_full(NULL, NULL, NULL, free_member),
        .hosts = g_new0(WeftAggregationHost, groups->fabric->host_count),
    };
    transport->diversion = weft_aggregation_diversion(aggregation);
    *endpoints = weft_aggregation_endpoints(aggregation);
    policy->aggregator = weft_aggregation_switches(aggregation);
    policy->header_bytes = aggregation->header_offset + sizeof(WeftAggregationHeader);
    return aggregation;
}

void weft_aggregation_occupy(WeftAggregation *aggregation, const WeftNetwork *network)
{
    for (guint i = 0; i < aggregation->groups->list->len; i++) {
        const WeftGroup *group = aggregation->groups->list->pdata[i];
        for (uint32_t rank = 0; rank < group->host_count; rank++)
            if (weft_network_holds_host(network, group->hosts[rank]))
                g_hash_table_insert(
                    aggregation->members,
                    weft_member_key(group->hosts[rank], group->traffic_class, group->communicator),
                    g_memdup2(&(WeftMember){ .group = group }, sizeof(WeftMember)));
    }
}

void weft_aggregation_free(WeftAggregation *aggregation)
{
    for (uint32_t host = 0; host < aggregation->groups->fabric->host_count; host++)
        if (aggregation->hosts[host].senders.head)
            g_queue_clear(&aggregation->hosts[host].senders);
    g_hash_table_unref(aggregation->members);
    g_free(aggregation->hosts);
    g_free(aggregation);
}

void weft_aggregation_frame(const WeftAggregation *aggregation, WeftPacket *packet, bool has_data)
{
    uint32_t data_bytes = weft_aggregation_header(aggregation, packet)->data_bytes;
    uint32_t payload_bytes = has_data ? data_bytes : MIN(data_bytes, WEFT_TOKEN_BYTES);
    packet->bytes = payload_bytes + aggregation->transport->parameters.overhead_bytes;
    if (aggregation->carrier.frame)
        aggregation->carrier.frame(aggregation->carrier.context, packet, payload_bytes);
}

static json_t *group_to_json(const WeftAggregation *aggregation, const WeftGroup *group)
{
    g_autofree uint64_t *shared = g_new0(uint64_t, group->host_count);
    uint64_t own = 0;
    for (uint32_t rank = 0; rank < group->host_count; rank++) {
        const WeftMember *member = weft_member(aggregation, group, group->hosts[rank]);
        if (!member)
            continue;
        shared[rank] = member->shared_digest;
        own += member->own_digest;
    }
    weft_world_sum(aggregation->transport->world, shared, group->host_count * sizeof *shared);
    weft_world_sum(aggregation->transport->world, &own, sizeof own);
    bool agree = true;
    for (uint32_t rank = 1; rank < group->host_count; rank++)
        agree &= shared[rank] == shared[0];
    g_autofree char *root = weft_device_name(aggregation->groups->fabric, group->tree->root);
    json_t *entry =
        json_pack("{s:s?, s:i, s:s, s:i}", "class", group->class_name, "ranks",
                  (int)group->host_count, "root", root, "depth", (int)group->tree->depth);
    weft_describe_digest(entry, shared[0] + own, agree);
    return entry;
}

json_t *weft_aggregation_to_json(const WeftAggregation *aggregation)
{
    json_t *list = json_array();
    for (guint i = 0; i < aggregation->groups->list->len; i++)
        json_array_append_new(list,
                              group_to_json(aggregation, aggregation->groups->list->pdata[i]));
    return list;
}
