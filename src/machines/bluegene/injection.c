#include "machines/bluegene/injection.h"

#include "transport/messages.h"
#include "transport/rota.h"
#include "transport/segments.h"

typedef struct WeftBgInjector {
    uint8_t loaded; /* a bit for each FIFO whose message has bytes left */
    uint8_t lent;   /* and for each that a rota has given just one packet */
    uint8_t fifo_turn, class_turn, offered;
    WeftSender fifos[WEFT_BG_FIFOS];
} Injector;

/* There is a normal FIFO for each way along a line. WEFT_NONE if it is taken. */
static uint32_t fifo_of_line(const Injector *injector, const WeftMessage *message, bool is_high)
{
    uint32_t fifo = is_high ? WEFT_BG_NORMAL_FIFOS + message->route % 2u : message->route;
    return injector->loaded >> fifo & 1 ? WEFT_NONE : fifo;
}

static void set_deposit_bit(WeftPacket *packet, const WeftMessage *message, uint32_t fifo)
{
    weft_packet_extra(packet)->line_port = (message->route + 1u) & 15;
    weft_packet_extra(packet)->line_lane =
        fifo < WEFT_BG_NORMAL_FIFOS ? WEFT_BG_ESCAPE_LANE : WEFT_BG_PRIORITY_LANE;
}

/* Messages to one node follow each other through one FIFO. Others take the emptiest that is free.
 * Two phases keep to alternate FIFOs. WEFT_NONE if the message must wait. */
static uint32_t choose_fifo(const Injector *injector, const WeftMessage *message, bool is_high,
                            const WeftLane *lanes)
{
    if (message->addressing == WEFT_ALONG_LINE)
        return fifo_of_line(injector, message, is_high);
    uint32_t best = WEFT_NONE, end = is_high ? WEFT_BG_FIFOS : WEFT_BG_NORMAL_FIFOS;
    for (uint32_t fifo = is_high ? WEFT_BG_NORMAL_FIFOS : 0; fifo < end; fifo++) {
        if (message->phase && fifo % 2 != message->phase % 2u)
            continue;
        const WeftMessage *last = &injector->fifos[fifo].message;
        bool is_free = !(injector->loaded >> fifo & 1);
        if (last->bytes && last->destination == message->destination)
            return is_free ? fifo : WEFT_NONE;
        if (is_free && (best == WEFT_NONE || lanes[fifo].credit_bytes > lanes[best].credit_bytes))
            best = fifo;
    }
    return best;
}

static void load(Injector *injector, uint32_t fifo, const WeftSender *sender, bool is_lent)
{
    injector->fifos[fifo] = *sender;
    injector->loaded |= (uint8_t)(1u << fifo);
    injector->lent = (uint8_t)((injector->lent & ~(1u << fifo)) | (unsigned)is_lent << fifo);
    injector->class_turn = (uint8_t)(sender->message.traffic_class + 1);
}

/* Moves a class's messages that are due into FIFOs. Returns when the next one will be due. */
static WeftTime load_messages(const WeftBgRun *run, uint32_t partition, WeftTime now_ps,
                              uint32_t host, uint32_t class, const WeftLane *lanes)
{
    Injector *injector = &run->injectors[host];
    bool is_high = run->plan->priority_classes >> class & 1;
    for (WeftSender *next;
         (next = weft_transport_sender(run->transport, partition, host, class));) {
        WeftTime due_ps = next->message.created_ps + run->transport->parameters.host_delay_ps;
        if (due_ps > now_ps)
            return due_ps;
        uint32_t fifo = choose_fifo(injector, &next->message, is_high, lanes);
        if (fifo == WEFT_NONE)
            break;
        load(injector, fifo, next, false);
        next->unsent_bytes = 0;
    }
    return WEFT_NEVER;
}

/* The same for a class with a rota, a packet at a time, so that no message keeps a FIFO. */
static WeftTime load_packets(const WeftBgRun *run, uint32_t partition, WeftTime now_ps,
                             uint32_t host, uint32_t class, const WeftLane *lanes)
{
    Injector *injector = &run->injectors[host];
    bool is_high = run->plan->priority_classes >> class & 1;
    unsigned normal = (1u << WEFT_BG_NORMAL_FIFOS) - 1;
    unsigned usable = is_high ? (1u << WEFT_BG_FIFOS) - 1 - normal : normal;
    WeftTime next_ps = weft_rota_admit(run->transport, partition, now_ps, host, class);
    WeftRota *rota = weft_rota_of(run->transport, host, class);
    for (GList *link = rota->turns.head; link && usable & ~(unsigned)injector->loaded;) {
        WeftTurn *turn = link->data;
        link = link->next;
        uint32_t fifo = choose_fifo(injector, &turn->sender.message, is_high, lanes);
        if (fifo == WEFT_NONE)
            continue;
        load(injector, fifo, &turn->sender, true);
        uint32_t bytes = weft_segment_next_bytes(run->transport, &turn->sender);
        turn->sender.unsent_bytes -= bytes;
        weft_rota_pass(rota, turn, bytes);
    }
    return next_ps;
}

/* Takes from the classes in turn. Returns when the next message will be due. */
static WeftTime load_fifos(const WeftBgRun *run, uint32_t partition, WeftTime now_ps, uint32_t host,
                           const WeftLane *lanes)
{
    uint32_t class_count = run->transport->parameters.class_count;
    WeftTime soonest_ps = WEFT_NEVER;
    for (uint32_t i = 0, first = run->injectors[host].class_turn; i < class_count; i++) {
        uint32_t class = (first + i) % class_count;
        if (run->plan->tree_classes >> class & 1)
            continue;
        WeftTime due_ps = weft_rota_of(run->transport, host, class)
                              ? load_packets(run, partition, now_ps, host, class, lanes)
                              : load_messages(run, partition, now_ps, host, class, lanes);
        soonest_ps = MIN(soonest_ps, due_ps);
    }
    return soonest_ps;
}

/* The priority FIFOs come first, and then the others in turn. */
static uint32_t fifo_in_place(const Injector *injector, uint32_t place)
{
    return place < WEFT_BG_FIFOS - WEFT_BG_NORMAL_FIFOS
               ? WEFT_BG_NORMAL_FIFOS + place
               : (injector->fifo_turn + place - (WEFT_BG_FIFOS - WEFT_BG_NORMAL_FIFOS)) %
                     WEFT_BG_NORMAL_FIFOS;
}

static WeftOffer offer(void *context, uint32_t partition, WeftTime now_ps, uint32_t host,
                       const WeftLane *lanes)
{
    const WeftBgRun *run = context;
    Injector *injector = &run->injectors[host];
    WeftTime soonest_ps = load_fifos(run, partition, now_ps, host, lanes);
    for (uint32_t place = 0; place < WEFT_BG_FIFOS && injector->loaded; place++) {
        uint32_t fifo = fifo_in_place(injector, place);
        if (!(injector->loaded >> fifo & 1))
            continue;
        uint32_t bytes = weft_segment_next_bytes(run->transport, &injector->fifos[fifo]) +
                         run->transport->parameters.overhead_bytes;
        if (bytes <= lanes[fifo].credit_bytes) {
            injector->offered = (uint8_t)fifo;
            return (WeftOffer){ .ready_ps = now_ps, .bytes = bytes, .lane = (uint8_t)fifo };
        }
    }
    return (WeftOffer){ .ready_ps = soonest_ps, .awaits_credit = injector->loaded != 0 };
}

static void take(void *context, uint32_t partition, WeftTime now_ps G_GNUC_UNUSED, uint32_t host,
                 WeftPacket *packet)
{
    const WeftBgRun *run = context;
    Injector *injector = &run->injectors[host];
    WeftSender *sender = &injector->fifos[injector->offered];
    weft_segment_cut(run->transport, partition, sender, packet);
    if (sender->message.addressing == WEFT_ALONG_LINE)
        set_deposit_bit(packet, &sender->message, injector->offered);
    injector->fifo_turn = injector->offered + 1;
    if (sender->unsent_bytes == 0 || injector->lent >> injector->offered & 1)
        injector->loaded &= (uint8_t) ~(1u << injector->offered);
}

static bool receive(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    return weft_segment_endpoints.receive(((WeftBgRun *)context)->transport, partition, now_ps,
                                          packet);
}

void weft_bg_lose(void *context, uint32_t partition, WeftTime now_ps, const WeftPacket *packet)
{
    weft_segment_endpoints.lose(((WeftBgRun *)context)->transport, partition, now_ps, packet);
}

WeftEndpoints weft_bg_start_injection(WeftBgRun *run)
{
    run->injectors = weft_array_new(run->plan->fabric->host_count, sizeof(Injector));
    return (WeftEndpoints){ offer,
                            take,
                            receive,
                            weft_bg_lose,
                            .context = run,
                            .chooses_lanes = true,
                            .needs_extra = run->transport->has_envelopes };
}
