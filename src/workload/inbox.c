#include "workload/inbox.h"

static uint32_t key_of(WeftEnvelope envelope)
{
    return (uint32_t)envelope.instance * WEFT_TAG_COUNT + envelope.tag;
}

static bool is_at_hand(const WeftInbox *inbox, uint32_t key)
{
    return inbox->at_hand.count > 0 && inbox->key_at_hand == key;
}

static WeftInboxEntry *find_other(const WeftInbox *inbox, uint32_t key)
{
    return inbox->other_count ? g_hash_table_lookup(inbox->others, GUINT_TO_POINTER(key)) : NULL;
}

static WeftInboxEntry *find(WeftInbox *inbox, uint32_t key)
{
    return is_at_hand(inbox, key) ? &inbox->at_hand : find_other(inbox, key);
}

static WeftInboxEntry *make_room(WeftInbox *inbox, uint32_t key)
{
    if (inbox->at_hand.count == 0) {
        inbox->key_at_hand = key;
        inbox->at_hand.latest_ps = 0;
        return &inbox->at_hand;
    }
    if (!inbox->others)
        inbox->others = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    WeftInboxEntry *arrivals = g_new0(WeftInboxEntry, 1);
    g_hash_table_insert(inbox->others, GUINT_TO_POINTER(key), arrivals);
    inbox->other_count++;
    return arrivals;
}

void weft_inbox_add(WeftInbox *inbox, WeftEnvelope envelope, WeftTime now_ps)
{
    WeftInboxEntry *arrivals = find(inbox, key_of(envelope));
    if (!arrivals)
        arrivals = make_room(inbox, key_of(envelope));
    *arrivals = (WeftInboxEntry){ arrivals->count + 1, MAX(now_ps, arrivals->latest_ps) };
}

uint64_t weft_inbox_count(const WeftInbox *inbox, WeftEnvelope envelope)
{
    uint32_t key = key_of(envelope);
    const WeftInboxEntry *arrivals =
        is_at_hand(inbox, key) ? &inbox->at_hand : find_other(inbox, key);
    return arrivals ? arrivals->count : 0;
}

bool weft_inbox_take(WeftInbox *inbox, WeftEnvelope envelope, uint64_t count, WeftTime *clock_ps)
{
    WeftInboxEntry *arrivals = find(inbox, key_of(envelope));
    if (!arrivals || arrivals->count < count)
        return count == 0;
    *clock_ps = MAX(*clock_ps, arrivals->latest_ps);
    arrivals->count -= count;
    if (arrivals->count == 0 && arrivals != &inbox->at_hand) {
        g_hash_table_remove(inbox->others, GUINT_TO_POINTER(key_of(envelope)));
        inbox->other_count--;
    }
    return true;
}

void weft_inbox_clear(WeftInbox *inbox)
{
    g_clear_pointer(&inbox->others, g_hash_table_unref);
    *inbox = (WeftInbox){ 0 };
}
