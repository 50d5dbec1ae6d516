/* Neighbours send each other one message a window, even an empty one. The window's one reduction
 * also tells whether any rank has mail for a stranger; only then is there a second round. */
#include "engine/courier.h"

/* The reduction keeps one window's messages from the next's, and these keep its rounds apart. */
typedef enum {
    TO_NEIGHBOURS,
    TO_STRANGERS,
} Round;

void weft_courier_init(WeftCourier *courier, const WeftWorld *world, const bool *is_neighbour)
{
    *courier = (WeftCourier){ world, is_neighbour, g_new(WeftShipment, weft_world_size(world)),
                              g_new(uint64_t, weft_world_size(world)), g_byte_array_new() };
}

void weft_courier_clear(WeftCourier *courier)
{
    g_free(courier->shipments);
    g_free(courier->senders);
    g_byte_array_unref(courier->received);
}

static WeftShipment take_mail(WeftMailbox *mailboxes, uint32_t rank)
{
    WeftShipment shipment = { rank, mailboxes[rank].bytes, mailboxes[rank].used };
    mailboxes[rank].used = 0;
    return shipment;
}

static void serve_strangers(WeftCourier *courier, WeftMailbox *mailboxes)
{
    const WeftWorld *world = courier->world;
    size_t count = 0;
    for (uint32_t rank = 0; rank < world->size; rank++) {
        courier->senders[rank] = mailboxes[rank].used > 0;
        if (courier->senders[rank])
            courier->shipments[count++] = take_mail(mailboxes, rank);
    }
    world->reduce(courier->senders, world->size, WEFT_FOLD_SUM);
    world->exchange(TO_STRANGERS, courier->shipments, count, courier->senders[world->rank],
                    courier->received);
}

WeftTime weft_courier_exchange(WeftCourier *courier, WeftMailbox *mailboxes, WeftTime earliest_ps)
{
    const WeftWorld *world = courier->world;
    struct {
        int64_t earliest_ps, is_all_sent;
    } least = { earliest_ps, true };
    size_t count = 0;
    for (uint32_t rank = 0; rank < world->size; rank++) {
        if (courier->is_neighbour[rank])
            courier->shipments[count++] = take_mail(mailboxes, rank);
        else if (mailboxes[rank].used > 0)
            least.is_all_sent = false;
    }
    g_byte_array_set_size(courier->received, 0);
    world->exchange(TO_NEIGHBOURS, courier->shipments, count, count, courier->received);
    world->reduce(&least, 2, WEFT_FOLD_MINIMUM);
    if (!least.is_all_sent)
        serve_strangers(courier, mailboxes);
    return least.earliest_ps;
}
