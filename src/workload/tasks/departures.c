/* A backend that takes flows takes every message at once. So what otherwise waits for its turn at
 * the port waits here, until the message before it has been sent. */
#include "workload/tasks/state.h"

typedef struct {
    WeftParticipation *owner;
    uint32_t destination, salt, call, peer;
    bool has_left;
} Departure;

struct WeftDepartures {
    GArray *of_steps; /* of Departure: one at most for each collective that is under way */
    /* Has each destination to which a message in order is leaving: a GQueue of the parcels that
     * follow it, or NULL. */
    GHashTable *followers;
};

static void free_followers(void *queue)
{
    if (queue)
        g_queue_free_full(queue, g_free);
}

static WeftDepartures *departures_of(WeftTaskHost *host)
{
    if (!host->departures) {
        host->departures = g_new0(WeftDepartures, 1);
        host->departures->of_steps = g_array_new(false, false, sizeof(Departure));
    }
    return host->departures;
}

void weft_departures_free(WeftDepartures *departures)
{
    g_array_unref(departures->of_steps);
    g_clear_pointer(&departures->followers, g_hash_table_unref);
    g_free(departures);
}

void weft_departures_await(WeftTaskHost *host, const WeftMessage *message, WeftParticipation *owner)
{
    Departure departure = { owner,
                            message->destination,
                            message->salt,
                            message->envelope.subject,
                            message->envelope.object,
                            false };
    g_array_append_val(departures_of(host)->of_steps, departure);
}

bool weft_departures_hold(WeftTaskHost *host, WeftParcel *parcel)
{
    GHashTable *table = weft_table(&departures_of(host)->followers, free_followers);
    void *key = GUINT_TO_POINTER(parcel->message.destination), *queue = NULL;
    if (!g_hash_table_lookup_extended(table, key, NULL, &queue)) {
        g_hash_table_insert(table, key, NULL);
        return false;
    }
    if (!queue) {
        queue = g_queue_new();
        g_hash_table_insert(table, key, queue);
    }
    g_queue_push_tail(queue, parcel);
    return true;
}

static void release_follower(WeftTaskHost *host, uint32_t destination)
{
    GHashTable *table = host->departures->followers;
    GQueue *queue = g_hash_table_lookup(table, GUINT_TO_POINTER(destination));
    WeftParcel *follower = queue ? g_queue_pop_head(queue) : NULL;
    if (follower)
        weft_mail_post(host, follower);
    else
        g_hash_table_remove(table, GUINT_TO_POINTER(destination));
}

static bool is_of(const Departure *departure, const WeftMessage *message)
{
    return !departure->has_left && departure->salt == message->salt &&
           departure->destination == message->destination &&
           departure->call == message->envelope.subject &&
           departure->peer == message->envelope.object;
}

void weft_departures_note(WeftTaskHost *host, const WeftMessage *message)
{
    if (weft_mail_precedence(host->graph, message->envelope.kind, message->envelope.subject) ==
        WEFT_GO_IN_ORDER) {
        release_follower(host, message->destination);
        return;
    }
    for (guint i = 0; host->departures && i < host->departures->of_steps->len; i++) {
        Departure *departure = &g_array_index(host->departures->of_steps, Departure, i);
        if (is_of(departure, message)) {
            departure->has_left = true;
            return;
        }
    }
}

void weft_departures_resume(WeftTaskHost *host)
{
    GArray *departures = host->departures->of_steps;
    for (guint i = departures->len; i-- > 0;) {
        Departure departure = g_array_index(departures, Departure, i);
        if (!departure.has_left)
            continue;
        g_array_remove_index_fast(departures, i);
        weft_participation_advance(host, departure.owner);
    }
    weft_host_catch_up(host, host->now_ps);
}
