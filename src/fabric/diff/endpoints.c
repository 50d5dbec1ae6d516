/* Matching the hosts and routers that are left, by the switch that they are on. */
#include "fabric/diff/match.h"

typedef bool Fits(const WeftMatch *match, uint32_t planned, uint32_t found);

static bool is_on_same_port(const WeftMatch *match, uint32_t planned, uint32_t found)
{
    const WeftWiring *plan = match->sides[WEFT_PLANNED], *dump = match->sides[WEFT_FOUND];
    return weft_twin_port(match, WEFT_PLANNED, plan->ports[plan->first_port[planned]].peer) ==
           dump->ports[dump->first_port[found]].peer;
}

static bool is_in_same_node(const WeftMatch *match, uint32_t planned, uint32_t found)
{
    const char *node = match->sides[WEFT_PLANNED]->marks[planned].node;
    return node && g_strcmp0(node, match->sides[WEFT_FOUND]->marks[found].node) == 0;
}

static bool may_be_same(const WeftMatch *match, uint32_t planned, uint32_t found)
{
    return !weft_identities_differ(match, planned, found);
}

static void match_endpoint(WeftMatch *match, uint32_t planned, Fits *fits, WeftBasis basis)
{
    const WeftWiring *plan = match->sides[WEFT_PLANNED], *dump = match->sides[WEFT_FOUND];
    uint32_t leaf =
        match->partner[WEFT_PLANNED][weft_wiring_neighbour(plan, plan->first_port[planned])];
    if (leaf == WEFT_NONE)
        return;
    uint32_t first = WEFT_NONE;
    for (uint32_t port = dump->first_port[leaf]; port < dump->first_port[leaf + 1]; port++) {
        uint32_t found = weft_wiring_neighbour(dump, port);
        if (found == WEFT_NONE || weft_is_matched(match, WEFT_FOUND, found) ||
            dump->marks[found].kind != plan->marks[planned].kind || !fits(match, planned, found))
            continue;
        if (first != WEFT_NONE) {
            basis = basis == WEFT_BY_STRUCTURE ? WEFT_BY_CHOICE : basis;
            break;
        }
        first = found;
    }
    if (first != WEFT_NONE)
        weft_match_join(match, planned, first, basis);
}

static void match_all(WeftMatch *match, Fits *fits, WeftBasis basis)
{
    const WeftWiring *plan = match->sides[WEFT_PLANNED];
    for (uint32_t planned = plan->switch_count; planned < plan->device_count; planned++)
        if (!weft_is_matched(match, WEFT_PLANNED, planned) && !plan->marks[planned].is_beyond_plan)
            match_endpoint(match, planned, fits, basis);
}

void weft_match_endpoints(WeftMatch *match)
{
    if (match->compares_ports)
        match_all(match, is_on_same_port, WEFT_BY_STRUCTURE);
    match_all(match, is_in_same_node, WEFT_BY_NAME);
    match_all(match, may_be_same, WEFT_BY_STRUCTURE);
}
