#include "machines/infiniband/link/partitions.h"

#include "base/findings.h"
#include "config/declaring.h"
#include "machines/infiniband/link/numbers.h"
#include "machines/infiniband/link/partition_rules.h"
#include "machines/infiniband/management/management.h"

WEFT_CHOICES(weft_ib_enforcement_at, "off", "in", "out", "both");

static const WeftIbPartition *find_partition(const GPtrArray *all, const char *text, GError **error)
{
    uint64_t key = 0;
    bool is_number = weft_ib_parse_number(text, "P_Key", UINT16_MAX, &key, NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < all->len; i++) {
        const WeftIbPartition *partition = all->pdata[i];
        if (is_number ? partition->number == (key & WEFT_IB_PARTITION_MASK)
                      : g_str_equal(partition->name, text))
            return partition;
        if (*partition->name)
            g_ptr_array_add(names, partition->name);
    }
    g_ptr_array_add(names, NULL);
    weft_refuse_name(error, "partition", text, (const char *const *)names->pdata);
    g_prefix_error(error, "infiniband.pkey: ");
    return NULL;
}

/* From the last member back, so that the first to cover all hosts ends the work. */
static void give_keys(const WeftIbPartition *partition, uint16_t *keys, uint32_t host_count)
{
    for (guint i = partition->members->len; i-- > 0;) {
        WeftIbMember member = g_array_index(partition->members, WeftIbMember, i);
        bool is_all = member.host == WEFT_NONE;
        uint32_t end = is_all ? host_count : member.host + 1;
        for (uint32_t host = is_all ? 0 : member.host; host < end; host++)
            if (!keys[host])
                keys[host] = partition->number | (member.is_full ? WEFT_IB_FULL_MEMBER_BIT : 0);
        if (is_all)
            return;
    }
}

static GPtrArray *read_rules(const WeftMachineSetup *setup, bool *is_file_rejected,
                             json_t *warnings, GError **error)
{
    const char *path = weft_settings_text(setup->settings, "infiniband.partitions_conf");
    g_autofree char *rules = g_strdup(weft_settings_text(setup->settings, "infiniband.partitions"));
    g_autoptr(WeftText) file = *path ? weft_text_read_even_if_empty(path, error) : NULL;
    if (*path && !file)
        return NULL;
    WeftText typed = { .name = (char *)"infiniband.partitions",
                       .chars = rules,
                       .length = strlen(rules) };
    WeftIbRules texts = { .file = file, .typed = *rules ? &typed : NULL };
    uint32_t manager;
    if (!weft_ib_find_manager(setup->intact, setup->settings, &manager, error))
        return NULL;
    GPtrArray *all = weft_ib_read_partitions(&texts, setup->intact, manager, warnings, error);
    *is_file_rejected = texts.is_file_rejected;
    return all;
}

static void warn_if_closed(const WeftIbPartition *partition, const uint16_t *keys,
                           uint32_t host_count, json_t *warnings)
{
    bool has_full_member = false;
    for (uint32_t host = 0; host < host_count; host++)
        has_full_member |= (keys[host] & WEFT_IB_FULL_MEMBER_BIT) != 0;
    if (!has_full_member)
        weft_add_finding(
            warnings, "closed-partition",
            "no host is a full member of the partition 0x%04x, so no two can talk in it%s",
            partition->number,
            partition->number == WEFT_IB_PARTITION_MASK
                ? "; a rule for ALL covers the subnet manager too, so end it with SELF=full"
                : "");
    else if (!partition->has_rule)
        weft_add_finding(warnings, "closed-partition",
                         "no rule is for Default, so hosts can talk in it only with the subnet "
                         "manager's; add 'Default=0x7fff : ALL=full;', or set infiniband.pkey");
}

static bool is_open_to_all(const uint16_t *keys, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (keys[i] != WEFT_IB_DEFAULT_PKEY)
            return false;
    return true;
}

bool weft_ib_plan_partitions(WeftIbPartitions *partitions, const WeftMachineSetup *setup,
                             json_t *warnings, GError **error)
{
    bool is_file_rejected = false;
    g_autoptr(GPtrArray) all = read_rules(setup, &is_file_rejected, warnings, error);
    if (!all)
        return false;
    uint32_t host_count = setup->fabric->host_count;
    size_t class_count = setup->transport->class_count;
    g_autofree uint16_t *keys = g_new0(uint16_t, class_count * host_count);
    g_autoptr(GHashTable) used = g_hash_table_new(NULL, NULL);
    for (size_t i = 0; i < class_count; i++) {
        const char *name = weft_settings_text(setup->class_settings[i], "infiniband.pkey");
        const WeftIbPartition *partition =
            find_partition(all, name, is_file_rejected ? NULL : error);
        if (!partition && !is_file_rejected)
            return false;
        if (!partition)
            continue;
        give_keys(partition, keys + i * host_count, host_count);
        if (g_hash_table_add(used, (void *)partition))
            warn_if_closed(partition, keys + i * host_count, host_count, warnings);
    }
    *partitions = (WeftIbPartitions){
        .keys = is_open_to_all(keys, class_count * host_count) ? NULL : g_steal_pointer(&keys),
        .host_count = host_count,
        .enforcement = (unsigned)weft_settings_choice(setup->settings, "infiniband.part_enforce"),
    };
    return true;
}

/* A raw packet has no P_Key, and the manager shares the default partition with every port. */
static bool is_exempt(const WeftIbHeader *header)
{
    return header->rdma.is_raw || header->is_mad;
}

bool weft_ib_may_send(const WeftIbPartitions *partitions, uint32_t host, const WeftIbHeader *header)
{
    return is_exempt(header) ||
           (header->pkey &&
            header->pkey == weft_ib_partition_key(partitions, host, header->rdma.traffic_class));
}

bool weft_ib_may_receive(const WeftIbPartitions *partitions, uint32_t host,
                         const WeftIbHeader *header)
{
    if (is_exempt(header))
        return true;
    unsigned own = weft_ib_partition_key(partitions, host, header->rdma.traffic_class);
    return !((own ^ header->pkey) & WEFT_IB_PARTITION_MASK) &&
           (own | header->pkey) & WEFT_IB_FULL_MEMBER_BIT;
}
