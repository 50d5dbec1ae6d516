#include "workload/inbox.h"

typedef struct {
    uint64_t count;
    WeftTime latest_ps;
} Arrivals;

static void *key_of(WeftEnvelope envelope)
{
    return GUINT_TO_POINTER((guint)envelope.instance * WEFT_TAG_COUNT + envelope.tag);
}

static Arrivals *find(const WeftInbox *inbox, WeftEnvelope envelope)
{
    return inbox->arrivals ? g_hash_table_lookup(inbox->arrivals, key_of(envelope)) : NULL;
}

void weft_inbox_add(WeftInbox *inbox, WeftEnvelope envelope, WeftTime now_ps)
{
    if (!inbox->arrivals)
        inbox->arrivals = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    Arrivals *arrivals = find(inbox, envelope);
    if (!arrivals) {
        arrivals = g_new0(Arrivals, 1);
        g_hash_table_insert(inbox->arrivals, key_of(envelope), arrivals);
    }
    *arrivals = (Arrivals){ arrivals->count + 1, now_ps };
}

uint64_t weft_inbox_count(const WeftInbox *inbox, WeftEnvelope envelope)
{
    const Arrivals *arrivals = find(inbox, envelope);
    return arrivals ? arrivals->count : 0;
}

bool weft_inbox_take(WeftInbox *inbox, WeftEnvelope envelope, uint64_t count, WeftTime *clock_ps)
{
    Arrivals *arrivals = find(inbox, envelope);
    if (!arrivals || arrivals->count < count)
        return count == 0;
    *clock_ps = MAX(*clock_ps, arrivals->latest_ps);
    arrivals->count -= count;
    if (arrivals->count == 0)
        g_hash_table_remove(inbox->arrivals, key_of(envelope));
    return true;
}

void weft_inbox_clear(WeftInbox *inbox)
{
    g_clear_pointer(&inbox->arrivals, g_hash_table_unref);
}
