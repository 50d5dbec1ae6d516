#include "machines/infiniband/link/marking.h"

#include "base/random.h"
#include "fabric/names.h"
#include "workload/traffic.h"

#include <math.h>
#include <string.h>

enum {
    THRESHOLD_STEPS = 16,
    USUAL_LEAST_BLOCKS = 8,
};

static bool parse_mask(const char *text, bool bits[WEFT_IB_MASK_PORTS], GError **error)
{
    const char *digits = g_ascii_strncasecmp(text, "0x", 2) == 0 ? text + 2 : text;
    size_t count = strlen(digits);
    if (count == 0 || count > WEFT_IB_MASK_PORTS / 4 ||
        strspn(digits, "0123456789abcdefABCDEF") < count)
        return weft_refuse(error,
                           "give up to 64 hexadecimal digits, such as 0x6 for ports 1 and 2");
    for (size_t bit = 0; bit < 4 * count; bit++)
        bits[bit] = g_ascii_xdigit_value(digits[count - 1 - bit / 4]) >> bit % 4 & 1;
    return true;
}

bool weft_ib_check_port_mask(const char *text, GError **error)
{
    bool bits[WEFT_IB_MASK_PORTS];
    return parse_mask(text, bits, error);
}

/* Of the class whose packets are longest. Tasks have sizes of their own, so theirs count as full.
 */
static double usual_payload_bytes(const WeftMachineSetup *setup)
{
    double most_bytes = 0, mtu_bytes = setup->transport->mtu_bytes;
    for (uint32_t i = 0; i < setup->transport->class_count; i++) {
        WeftSizes sizes;
        bool is_known =
            !setup->runs_tasks[i] && weft_read_sizes(setup->class_settings[i], &sizes, NULL);
        most_bytes = fmax(most_bytes, is_known ? fmin(sizes.mean_bytes, mtu_bytes) : mtu_bytes);
    }
    return most_bytes;
}

/* Short packets are marked too, and as often for each byte as full ones. */
static void suggest_for_short_packets(const WeftMachineSetup *setup)
{
    double bytes = usual_payload_bytes(setup);
    g_autofree char *rate = g_strdup_printf("%.0f", 2 * setup->transport->mtu_bytes / bytes - 1);
    weft_settings_suggest(setup->settings, "infiniband.marking.rate", rate);
    if (bytes < 2 * USUAL_LEAST_BLOCKS * WEFT_IB_CREDIT_BLOCK_BYTES)
        weft_settings_suggest(setup->settings, "infiniband.marking.packet_size", "0");
}

WeftIbMarking weft_ib_plan_marking(const WeftIbPlan *plan, const WeftMachineSetup *setup)
{
    const WeftSettings *settings = plan->settings;
    if (weft_settings_flag(settings, "infiniband.congestion_control") &&
        !*weft_settings_text(settings, "infiniband.opensm_conf"))
        suggest_for_short_packets(setup);
    uint32_t threshold = (uint32_t)weft_settings_count(settings, "infiniband.marking.threshold");
    WeftIbMarking marking = {
        .is_on = weft_settings_flag(settings, "infiniband.congestion_control") && threshold > 0,
        .threshold_bytes =
            plan->network->kinds[0].buffer_bytes * (THRESHOLD_STEPS - threshold) / THRESHOLD_STEPS,
        .least_packet_bytes =
            (uint32_t)weft_settings_count(settings, "infiniband.marking.packet_size") *
            WEFT_IB_CREDIT_BLOCK_BYTES,
        .one_in = (uint32_t)weft_settings_count(settings, "infiniband.marking.rate") + 1,
    };
    parse_mask(weft_settings_text(settings, "infiniband.marking.victim_mask"),
               marking.marks_as_victim, NULL);
    return marking;
}

bool weft_ib_should_mark(const WeftIbMarking *marking, const WeftZone *zone, uint32_t port,
                         const WeftPacket *packet)
{
    const WeftOutput *output = weft_output(zone, port);
    const WeftLane *lane = &output->lanes[packet->out_lane];
    uint32_t charge_bytes = weft_charge_bytes(weft_own_kind(zone, output), packet->bytes);
    if (lane->queued_bytes <= marking->threshold_bytes ||
        charge_bytes < marking->least_packet_bytes)
        return false;
    /* A lane that this packet leaves without credit is a victim of congestion further on. */
    uint32_t number = weft_port_number(zone->fabric, port);
    if (lane->credit_bytes < 2 * charge_bytes &&
        !(number < WEFT_IB_MASK_PORTS && marking->marks_as_victim[number]))
        return false;
    /* Counting packets instead would keep picking the same one of several inputs served in turn. */
    WeftDraw draw = weft_draw(packet->salt, port, WEFT_DRAW_MARK, (uint64_t)zone->now_ps);
    return weft_random_below(draw.words[0], marking->one_in) == 0;
}
