#include "transport/rota.h"

#include "transport/messages.h"

/* Later messages stay with the workload, as its backlog. */
enum {
    MOST_DESTINATIONS = 64,
    MOST_MESSAGES = 1024,
};

static WeftTurn *turn_to(const WeftRota *rota, uint32_t destination)
{
    for (GList *link = rota->turns.head; link; link = link->next) {
        WeftTurn *turn = link->data;
        if (turn->sender.message.destination == destination)
            return turn;
    }
    return NULL;
}

bool weft_rota_add(WeftRota *rota, WeftSender *sender)
{
    if (rota->turns.length == MOST_DESTINATIONS || rota->message_count == MOST_MESSAGES)
        return false;
    WeftTurn *turn = g_new(WeftTurn, 1), *first = turn_to(rota, sender->message.destination);
    *turn = (WeftTurn){ .link.data = turn, .sender = *sender, .last = turn };
    if (first) {
        first->last->follower = turn;
        first->last = turn;
    } else {
        g_queue_insert_before_link(&rota->turns, rota->tail_has_sent ? rota->turns.tail : NULL,
                                   &turn->link);
    }
    rota->message_count++;
    rota->unsent_bytes += sender->unsent_bytes;
    sender->unsent_bytes = 0;
    return true;
}

WeftTime weft_rota_admit(WeftTransport *transport, uint32_t partition, WeftTime now_ps,
                         uint32_t host, uint32_t traffic_class)
{
    WeftRota *rota = weft_rota_of(transport, host, traffic_class);
    for (WeftSender *next;
         (next = weft_transport_sender(transport, partition, host, traffic_class));) {
        WeftTime due_ps = next->message.created_ps + transport->parameters.host_delay_ps;
        if (due_ps > now_ps)
            return due_ps;
        if (!weft_rota_add(rota, next))
            break;
    }
    return WEFT_NEVER;
}

/* Returns the next message to its destination, or NULL. */
static WeftTurn *retire(WeftRota *rota, WeftTurn *turn)
{
    WeftTurn *follower = turn->follower;
    if (follower)
        follower->last = turn->last;
    rota->message_count--;
    g_free(turn);
    return follower;
}

void weft_rota_pass(WeftRota *rota, WeftTurn *turn, uint32_t bytes)
{
    rota->unsent_bytes -= bytes;
    g_queue_unlink(&rota->turns, &turn->link);
    rota->tail_has_sent = turn->sender.unsent_bytes > 0;
    if (!rota->tail_has_sent)
        turn = retire(rota, turn);
    if (turn)
        g_queue_push_tail_link(&rota->turns, &turn->link);
}

void weft_rota_clear(WeftRota *rota)
{
    while (rota->turns.head)
        for (WeftTurn *turn = g_queue_pop_head_link(&rota->turns)->data; turn;)
            turn = retire(rota, turn);
}
