/* The fluid's accounts. A stream's bytes are put down to its links only when someone asks, or when
 * its footprint changes. */
#include "flow/fluid_state.h"

#include "base/memory.h"

#include <math.h>

/* Of a link whose rate has changed. */
typedef struct {
    double bytes, busy_ps; /* until then, with the first of them at the first rate left out */
    double first_bytes;
    double bits_per_s;
} Slowing;

void weft_ledger_open(WeftFluid *fluid)
{
    size_t count = (size_t)fluid->links->count * fluid->class_count;
    fluid->bytes = weft_array_new(count, sizeof(double));
    fluid->waits_ps = weft_array_new(count, sizeof(double));
    fluid->stalls_ps = g_new0(WeftMeter, fluid->links->count);
    fluid->slowings = g_hash_table_new_full(NULL, NULL, NULL, g_free);
}

void weft_ledger_close(WeftFluid *fluid)
{
    g_aligned_free(fluid->bytes);
    g_aligned_free(fluid->waits_ps);
    g_free(fluid->stalls_ps);
    g_hash_table_unref(fluid->slowings);
}

WeftPayload weft_stream_payload(const WeftFluid *fluid, uint32_t index)
{
    const WeftStream *stream = weft_stream_at(fluid, index);
    double bytes = stream->rate * (double)(fluid->now_ps - stream->since_ps) * stream->left.payload;
    return (WeftPayload){ stream->moved.sent_bytes + bytes,
                          stream->moved.lost_bytes + bytes * stream->lost_share };
}

void weft_stream_settle(WeftFluid *fluid, WeftStream *stream)
{
    double length_ps = (double)(fluid->now_ps - stream->since_ps);
    double bytes = stream->rate * length_ps;
    stream->since_ps = fluid->now_ps;
    stream->left.bytes -= bytes;
    stream->uncounted_bytes += bytes;
    stream->moved.sent_bytes += bytes * stream->left.payload;
    stream->moved.lost_bytes += bytes * stream->left.payload * stream->lost_share;
    if (stream->has_limits)
        stream->uncounted_wait_ps += stream->wait_share * length_ps;
    else if (stream->wait_share > 0)
        fluid->waits_ps[(size_t)stream->root * fluid->class_count + stream->terms.traffic_class] +=
            stream->wait_share * length_ps;
}

void weft_fluid_add_wait(WeftFluid *fluid, uint32_t traffic_class, const WeftFootprint *footprint,
                         double wait_ps)
{
    const WeftLeg *end = footprint->legs + footprint->leg_count;
    double shares = 0;
    for (const WeftLeg *leg = footprint->legs; leg < end; leg++)
        shares += leg->is_limit ? leg->share : 0;
    for (const WeftLeg *leg = footprint->legs; shares > 0 && leg < end; leg++)
        if (leg->is_limit)
            fluid->waits_ps[(size_t)leg->link * fluid->class_count + traffic_class] +=
                wait_ps * leg->share / shares;
}

void weft_stream_count(WeftFluid *fluid, WeftStream *stream)
{
    weft_stream_settle(fluid, stream);
    double *bytes = fluid->bytes + stream->terms.traffic_class;
    const WeftLeg *legs = stream->footprint.legs;
    for (uint32_t i = 0; stream->uncounted_bytes != 0 && i < stream->footprint.leg_count; i++)
        if (!weft_link_is_dead(fluid->links, legs[i].link))
            bytes[(size_t)legs[i].link * fluid->class_count] +=
                legs[i].share * stream->uncounted_bytes;
    stream->uncounted_bytes = 0;
    if (stream->uncounted_wait_ps > 0)
        weft_fluid_add_wait(fluid, stream->terms.traffic_class, &stream->footprint,
                            stream->uncounted_wait_ps);
    stream->uncounted_wait_ps = 0;
}

/* Many senders in step meet many links that are equally full, and any could have been named. */
void weft_stream_blame(WeftFluid *fluid, WeftStream *stream, uint32_t root, double wait_share)
{
    if (stream->uncounted_wait_ps > 0)
        weft_stream_count(fluid, stream);
    stream->root = root;
    stream->wait_share = wait_share;
    stream->has_limits = false;
    if (wait_share == 0 || stream->footprint.sent_share < 2)
        return;
    WeftLeg *legs = stream->footprint.legs;
    for (WeftLeg *leg = legs; leg < legs + stream->footprint.leg_count; leg++) {
        leg->is_limit =
            leg->kind != WEFT_LEG_ACK && leg->share > 0 &&
            fluid->loads[leg->link] > WEFT_QUEUEING_USE * weft_link_room(fluid, leg->link);
        stream->has_limits |= leg->is_limit && leg->link == root;
    }
}

static void count_all(WeftFluid *fluid)
{
    for (uint32_t i = 1; i < fluid->streams.used; i++)
        if (weft_stream_at(fluid, i)->is_used)
            weft_stream_count(fluid, weft_stream_at(fluid, i));
}

void weft_stream_meter(WeftFluid *fluid, const WeftStream *stream, double sign)
{
    WeftClassMeters *meters = &fluid->meters[stream->terms.traffic_class];
    double rate = sign * stream->rate * stream->left.payload;
    weft_meter_set(&meters->sent, meters->sent.rate + rate, fluid->now_ps);
    if (stream->lost_share > 0)
        weft_meter_set(&meters->lost, meters->lost.rate + rate * stream->lost_share, fluid->now_ps);
}

WeftPayload weft_stream_unload(WeftFluid *fluid, uint32_t index)
{
    WeftStream *stream = weft_stream_at(fluid, index);
    weft_stream_settle(fluid, stream);
    WeftPayload moved = stream->moved;
    fluid->meters[stream->terms.traffic_class].sent.amount -= moved.sent_bytes;
    fluid->meters[stream->terms.traffic_class].lost.amount -= moved.lost_bytes;
    stream->moved = (WeftPayload){ 0 };
    return moved;
}

WeftPayload weft_fluid_payload(const WeftFluid *fluid, uint32_t traffic_class)
{
    const WeftClassMeters *meters = &fluid->meters[traffic_class];
    return (WeftPayload){ fmax(weft_meter_read(meters->sent, fluid->now_ps), 0),
                          fmax(weft_meter_read(meters->lost, fluid->now_ps), 0) };
}

/* Of each of its cables. */
static double link_bytes(const WeftFluid *fluid, uint32_t link)
{
    double bytes = 0;
    for (uint32_t i = 0; i < fluid->class_count; i++)
        bytes += fluid->bytes[(size_t)link * fluid->class_count + i];
    return bytes / weft_link_width(fluid->links, link);
}

static double later_busy_ps(const Slowing *slowing, double bytes)
{
    return slowing->busy_ps + (slowing->bits_per_s > 0
                                   ? weft_sending_ps(bytes - slowing->bytes, slowing->bits_per_s)
                                   : 0);
}

void weft_ledger_note_rate(WeftFluid *fluid, uint32_t link, double own_bits_per_s)
{
    if (fluid->counted_ps < fluid->now_ps)
        count_all(fluid);
    fluid->counted_ps = fluid->now_ps;
    double bytes = link_bytes(fluid, link);
    Slowing *slowing = g_hash_table_lookup(fluid->slowings, GUINT_TO_POINTER(link));
    if (!slowing) {
        slowing = g_new0(Slowing, 1);
        slowing->first_bytes = bytes;
        g_hash_table_insert(fluid->slowings, GUINT_TO_POINTER(link), slowing);
    }
    *slowing =
        (Slowing){ bytes, later_busy_ps(slowing, bytes), slowing->first_bytes, own_bits_per_s };
}

static WeftLinkCounts count_link(const WeftFluid *fluid, uint32_t link, double first_bits_per_s)
{
    double bytes = link_bytes(fluid, link);
    WeftLinkCounts counts = {
        .bytes = (uint64_t)(bytes + 0.5),
        .stall_ps = (WeftTime)weft_meter_read(fluid->stalls_ps[link], fluid->now_ps),
    };
    const Slowing *slowing = g_hash_table_size(fluid->slowings) > 0
                                 ? g_hash_table_lookup(fluid->slowings, GUINT_TO_POINTER(link))
                                 : NULL;
    if (slowing)
        counts.slowed_ps =
            (WeftTime)(later_busy_ps(slowing, bytes) -
                       weft_sending_ps(bytes - slowing->first_bytes, first_bits_per_s));
    return counts;
}

void weft_fluid_count_links(WeftFluid *fluid, const double *first_bits_per_s, WeftLinkCounts *links)
{
    count_all(fluid);
    for (uint32_t port = 0; fluid->now_ps > 0 && port < fluid->links->fabric->port_count; port++) {
        WeftLinkCounts now =
            count_link(fluid, weft_link_of(fluid->links, port), first_bits_per_s[port]);
        links[port] =
            (WeftLinkCounts){ now.bytes - links[port].bytes, now.stall_ps - links[port].stall_ps,
                              now.slowed_ps - links[port].slowed_ps };
    }
}

double weft_fluid_held_bytes(WeftFluid *fluid, uint32_t traffic_class)
{
    count_all(fluid);
    double bytes = 0;
    for (uint32_t link = 0; link < fluid->links->fabric->port_count; link++)
        bytes += fluid->waits_ps[(size_t)link * fluid->class_count + traffic_class] *
                 weft_bytes_per_ps(fluid->links->plan->links[link].bits_per_s);
    return bytes;
}

WeftJobWaits weft_fluid_waits(WeftFluid *fluid, uint32_t traffic_class)
{
    count_all(fluid);
    const WeftLinks *links = fluid->links;
    WeftJobWaits waits = { 0 };
    for (uint32_t port = 0; port < weft_host_port(links->fabric, 0); port++) {
        uint32_t link = weft_link_of(links, port);
        weft_job_waits_add(&waits, port,
                           fluid->waits_ps[(size_t)link * fluid->class_count + traffic_class] /
                               weft_link_width(links, link));
    }
    for (size_t i = 0; i < WEFT_LINKS_A_JOB; i++) {
        uint32_t link = weft_link_of(links, waits.longest[i].port);
        for (uint32_t user = 0; user < fluid->class_count; user++)
            waits.longest[i].bytes[user] =
                (uint64_t)(fluid->bytes[(size_t)link * fluid->class_count + user] /
                           weft_link_width(links, link));
    }
    return waits;
}
