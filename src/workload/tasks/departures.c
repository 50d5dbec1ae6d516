/* A backend that takes flows takes every message at once. So a rank in a collective, which
 * otherwise waits for its message's turn at the port, waits here until it has been sent. */
#include "workload/tasks/state.h"

typedef struct {
    WeftParticipation *owner;
    uint32_t destination, salt, call, peer;
} Departure;

void weft_departures_await(WeftTaskHost *host, const WeftMessage *message, WeftParticipation *owner)
{
    if (!host->departures)
        host->departures = g_array_new(false, false, sizeof(Departure));
    Departure departure = { owner, message->destination, message->salt, message->envelope.subject,
                            message->envelope.object };
    g_array_append_val(host->departures, departure);
}

static bool is_of(const Departure *departure, const WeftMessage *message)
{
    return departure->salt == message->salt && departure->destination == message->destination &&
           departure->call == message->envelope.subject &&
           departure->peer == message->envelope.object;
}

/* There is one at most for each collective that is under way. */
void weft_departures_note(WeftTaskHost *host, const WeftMessage *message)
{
    for (guint i = 0; host->departures && i < host->departures->len; i++) {
        Departure departure = g_array_index(host->departures, Departure, i);
        if (is_of(&departure, message)) {
            g_array_remove_index_fast(host->departures, i);
            weft_participation_advance(host, departure.owner);
            weft_host_catch_up(host, host->now_ps);
            return;
        }
    }
}
