#include "workload/ranks.h"

#include "workload/participant.h"

typedef struct {
    WeftParticipant participant; /* whose instance is the round */
    WeftInbox inbox;
} Rank;

struct WeftRanks {
    const WeftCollective *collective;
    uint64_t rounds;
    Rank *by_host; /* zeroed for a host that takes no part */
};

/* Returns whether the rank has come to a send. */
static bool advance(const WeftRanks *ranks, Rank *rank)
{
    WeftParticipant *participant = &rank->participant;
    while (weft_participant_advance(participant, &rank->inbox) == WEFT_STEP_NOTHING &&
           participant->instance + 1 < ranks->rounds) {
        participant->instance++;
        participant->next_index = 0;
    }
    return participant->step.kind == WEFT_STEP_SEND;
}

WeftRanks *weft_ranks_new(const WeftCollective *collective, uint64_t rounds, WeftTime start_ps,
                          uint32_t host_count)
{
    WeftRanks *ranks = g_new(WeftRanks, 1);
    *ranks = (WeftRanks){ collective, rounds, weft_array_new(host_count, sizeof(Rank)) };
    for (uint32_t i = 0; i < collective->rank_count; i++) {
        Rank *rank = &ranks->by_host[collective->hosts[i]];
        rank->participant =
            (WeftParticipant){ .collective = collective, .rank = i, .clock_ps = start_ps };
        advance(ranks, rank);
    }
    return ranks;
}

void weft_ranks_free(WeftRanks *ranks)
{
    for (uint32_t i = 0; i < ranks->collective->rank_count; i++)
        weft_inbox_clear(&ranks->by_host[ranks->collective->hosts[i]].inbox);
    g_aligned_free(ranks->by_host);
    g_free(ranks);
}

static bool next_message(void *context, uint32_t host, WeftMessage *message)
{
    const WeftRanks *ranks = context;
    Rank *rank = &ranks->by_host[host];
    if (rank->participant.step.kind != WEFT_STEP_SEND)
        return false;
    *message = weft_participant_send(&rank->participant);
    advance(ranks, rank);
    return true;
}

static bool delivered(void *context, const WeftMessage *message, WeftTime now_ps)
{
    const WeftRanks *ranks = context;
    Rank *rank = &ranks->by_host[message->destination];
    if (!rank->participant.collective)
        return false;
    weft_inbox_add(&rank->inbox, message->envelope, now_ps);
    return rank->participant.step.kind == WEFT_STEP_RECEIVE && advance(ranks, rank);
}

WeftMessageSource weft_ranks_source(WeftRanks *ranks)
{
    return (WeftMessageSource){ next_message, delivered, ranks, .has_envelopes = true };
}

bool weft_rank_is_waiting(const WeftRanks *ranks, uint32_t rank, WeftRankWait *wait)
{
    const Rank *own = &ranks->by_host[ranks->collective->hosts[rank]];
    *wait = (WeftRankWait){ .round = own->participant.instance + 1 };
    if (own->participant.step.kind == WEFT_STEP_RECEIVE)
        wait->missing = weft_participant_missing(&own->participant, &own->inbox);
    return own->participant.step.kind != WEFT_STEP_NOTHING;
}
