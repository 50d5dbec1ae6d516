#include "machines/infiniband/link/qos.h"

#include "machines/infiniband/link/numbers.h"

static const char *const type_prefixes[WEFT_IB_PORT_TYPE_COUNT] = { "swe_", "ca_" };

/* OpenSM lets a list end in a comma. */
static GStrv split_list(const char *text, guint most, GError **error)
{
    g_autofree char *list = g_strndup(text, strlen(text) - (g_str_has_suffix(text, ",") ? 1 : 0));
    g_auto(GStrv) items = g_strsplit(list, ",", (int)most + 1);
    if (g_strv_length(items) <= most)
        return g_steal_pointer(&items);
    weft_refuse(error, "the table has room for only %u entries", most);
    return NULL;
}

static bool parse_sl2vl(const char *text, uint8_t vl_of[WEFT_IB_SERVICE_LEVELS], GError **error)
{
    g_auto(GStrv) items = split_list(text, WEFT_IB_SERVICE_LEVELS, error);
    for (size_t sl = 0; items && items[sl]; sl++) {
        uint64_t vl;
        if (!weft_ib_parse_number(items[sl], "VL", WEFT_IB_MANAGEMENT_VL, &vl, error))
            return false;
        vl_of[sl] = (uint8_t)vl;
    }
    return items != NULL;
}

static bool parse_vlarb(const char *text, WeftIbWeights *table, GError **error)
{
    g_auto(GStrv) items = split_list(text, WEFT_IB_ARBITRATION_ENTRIES, error);
    for (char **item = items; item && *item; item++) {
        g_auto(GStrv) pair = g_strsplit(*item, ":", 2);
        uint64_t vl, weight;
        if (g_strv_length(pair) < 2)
            return weft_refuse(error, "'%.40s' is not VL:WEIGHT, such as 1:64", *item);
        if (!weft_ib_parse_number(pair[0], "data VL", WEFT_IB_MANAGEMENT_VL - 1, &vl, error) ||
            !weft_ib_parse_number(pair[1], "weight", UINT8_MAX, &weight, error))
            return false;
        if (weight > 0)
            table->entries[table->count++] = (WeftIbWeight){ (uint8_t)vl, (uint8_t)weight };
    }
    return items != NULL;
}

bool weft_ib_check_sl2vl(const char *text, GError **error)
{
    uint8_t vl_of[WEFT_IB_SERVICE_LEVELS];
    return parse_sl2vl(text, vl_of, error);
}

bool weft_ib_check_vlarb(const char *text, GError **error)
{
    WeftIbWeights table = { 0 };
    return parse_vlarb(text, &table, error);
}

/* The key for this type of port if it is set, and else the general one. */
static const char *key_for(const WeftSettings *settings, WeftIbPortType type, const char *option)
{
    g_autofree char *own = g_strconcat("infiniband.qos_", type_prefixes[type], option, NULL);
    g_autofree char *general = g_strconcat("infiniband.qos_", option, NULL);
    return weft_settings_find(settings, weft_settings_is_auto(settings, own) ? general : own, NULL)
        ->name;
}

/* A port runs 1, 2, 4, 8 or 15 data VLs. OpenSM masks the tables' VLs to fit. */
static uint8_t vl_mask(const WeftSettings *settings)
{
    uint64_t code = weft_settings_count(settings, "infiniband.max_op_vls");
    for (WeftIbPortType type = 0; type < WEFT_IB_PORT_TYPE_COUNT; type++) {
        uint64_t most = weft_settings_count(settings, key_for(settings, type, "max_vls"));
        if (most < WEFT_IB_MANAGEMENT_VL)
            code = MIN(code, g_bit_storage(most));
    }
    return (uint8_t)((1u << code) / 2 - 1);
}

static WeftIbWeights read_weights(const WeftSettings *settings, const char *key, uint8_t mask)
{
    WeftIbWeights table = { 0 };
    parse_vlarb(weft_settings_text(settings, key), &table, NULL);
    for (size_t i = 0; i < table.count; i++) {
        table.entries[i].vl &= mask;
        table.vls |= (uint16_t)(1u << table.entries[i].vl);
    }
    return table;
}

static WeftIbQos read_qos(const WeftSettings *settings, WeftIbPortType type)
{
    uint8_t mask = vl_mask(settings);
    WeftIbQos qos = { .arbitration = {
                          .high =
                              read_weights(settings, key_for(settings, type, "vlarb_high"), mask),
                          .low = read_weights(settings, key_for(settings, type, "vlarb_low"), mask),
                          .high_limit = (uint32_t)weft_settings_count(
                              settings, key_for(settings, type, "high_limit")),
                      } };
    parse_sl2vl(weft_settings_text(settings, key_for(settings, type, "sl2vl")), qos.vl_of, NULL);
    for (size_t sl = 0; sl < WEFT_IB_SERVICE_LEVELS; sl++)
        if (qos.vl_of[sl] != WEFT_IB_MANAGEMENT_VL)
            qos.vl_of[sl] &= mask;
    return qos;
}

uint32_t weft_ib_count_data_vls(const WeftSettings *settings, uint32_t used_sls)
{
    uint32_t count = 1;
    for (WeftIbPortType type = 0; type < WEFT_IB_PORT_TYPE_COUNT; type++) {
        WeftIbQos qos = read_qos(settings, type);
        for (uint32_t sl = 0; sl < WEFT_IB_SERVICE_LEVELS; sl++)
            if (used_sls >> sl & 1 && qos.vl_of[sl] != WEFT_IB_MANAGEMENT_VL)
                count = MAX(count, qos.vl_of[sl] + 1u);
    }
    return count;
}

static bool check_carries(const WeftIbPlan *plan, const WeftIbQos *qos, WeftIbPortType type,
                          uint32_t sl, GError **error)
{
    uint32_t vl = qos->vl_of[sl];
    if (vl == WEFT_IB_MANAGEMENT_VL)
        return type == WEFT_IB_SWITCH_PORT ||
               weft_refuse(error,
                           "%s: SL %u maps to VL15, so adapters would drop all its packets; "
                           "change the table or infiniband.sl",
                           key_for(plan->settings, type, "sl2vl"), sl);
    if (!((qos->arbitration.high.vls | qos->arbitration.low.vls) >> vl & 1))
        return weft_refuse(error,
                           "SL %u maps to VL%u, which would never send; give it a weight in %s "
                           "or %s",
                           sl, vl, key_for(plan->settings, type, "vlarb_low"),
                           key_for(plan->settings, type, "vlarb_high"));
    return true;
}

static bool assign_lanes(WeftIbPlan *plan, WeftNetworkParameters *network, GError **error)
{
    const WeftRouting *routing = network->routing;
    uint32_t needed = plan->data_vls * routing->lane_count + 1;
    g_autofree char *reason = g_strdup_printf(
        "%u lanes: %u data VL%s, times %u for %s routing, and VL15", needed, plan->data_vls,
        plan->data_vls == 1 ? "" : "s", routing->lane_count, routing->name);
    if (needed > WEFT_MAX_LANES)
        return weft_refuse(error,
                           "a link has at most %d lanes, and this needs %s; lower infiniband.sl, "
                           "or map it to a lower VL in infiniband.qos_sl2vl",
                           WEFT_MAX_LANES, reason);
    if (weft_settings_is_auto(plan->settings, "switch.lanes"))
        network->lane_count = network->routed_lane_count = needed;
    if (network->lane_count < needed)
        return weft_refuse(error, "switch.lanes: %u is too few, since InfiniBand needs %s",
                           network->lane_count, reason);
    plan->management_lane = network->lane_count - 1;
    network->creditless_lanes = 1u << plan->management_lane;
    network->keeps_lane_groups = true;
    return true;
}

bool weft_ib_plan_qos(WeftIbPlan *plan, const WeftMachineSetup *setup,
                      WeftIbQos qos[WEFT_IB_PORT_TYPE_COUNT], GError **error)
{
    uint32_t used_sls = 0;
    for (uint32_t i = 0; i < setup->transport->class_count; i++)
        used_sls |= 1u << weft_settings_count(setup->class_settings[i], "infiniband.sl");
    plan->data_vls = weft_ib_count_data_vls(setup->settings, used_sls);
    for (WeftIbPortType type = 0; type < WEFT_IB_PORT_TYPE_COUNT; type++) {
        qos[type] = read_qos(setup->settings, type);
        for (uint32_t sl = 0; sl < WEFT_IB_SERVICE_LEVELS; sl++) {
            /* No lane is kept for the others, but management may use SL 0. */
            if (!(used_sls >> sl & 1))
                qos[type].vl_of[sl] = 0;
            else if (!check_carries(plan, &qos[type], type, sl, error))
                return false;
        }
    }
    return assign_lanes(plan, setup->network, error);
}
