#include "fabric/diff/match.h"

#include "fabric/diff/pairing.h"

#include <string.h>

enum {
    /* An early choice next to a miscabled link can spoil an attempt, so the best of several is
     * kept. Large fabrics get fewer. */
    FEWEST_ATTEMPTS = 4,
    MOST_ATTEMPTS = 24,
    PORTS_IN_ALL_ATTEMPTS = 400000,
    /* The weight of a cable without a counterpart, against one that is only on other ports. */
    UNPAIRED_COST = 3,
};

WeftMatch *weft_match_new(const WeftWiring *planned, const WeftWiring *found)
{
    WeftMatch *match = g_new(WeftMatch, 1);
    *match = (WeftMatch){
        .sides = { planned, found },
        .basis = g_new0(WeftBasis, planned->device_count),
        .compares_ports = planned->states_ports && found->states_ports,
        .compares_cable_counts = planned->states_cable_counts && found->states_cable_counts,
    };
    for (int side = 0; side < 2; side++) {
        size_t bytes = match->sides[side]->device_count * sizeof(uint32_t);
        match->partner[side] = memset(g_malloc(bytes), 0xff, bytes);
    }
    return match;
}

static WeftMatch *copy_match(const WeftMatch *match)
{
    WeftMatch *copy = g_memdup2(match, sizeof *match);
    copy->basis =
        g_memdup2(match->basis, match->sides[WEFT_PLANNED]->device_count * sizeof(WeftBasis));
    for (int side = 0; side < 2; side++)
        copy->partner[side] =
            g_memdup2(match->partner[side], match->sides[side]->device_count * sizeof(uint32_t));
    return copy;
}

void weft_match_free(WeftMatch *match)
{
    g_free(match->partner[WEFT_PLANNED]);
    g_free(match->partner[WEFT_FOUND]);
    g_free(match->basis);
    g_free(match);
}

void weft_match_join(WeftMatch *match, uint32_t planned, uint32_t found, WeftBasis basis)
{
    match->partner[WEFT_PLANNED][planned] = found;
    match->partner[WEFT_FOUND][found] = planned;
    match->basis[planned] = basis;
}

uint32_t weft_twin_port(const WeftMatch *match, int side, uint32_t port)
{
    const WeftWiring *own = match->sides[side], *other = match->sides[!side];
    uint32_t device = own->ports[port].device, partner = match->partner[side][device];
    uint32_t local = weft_wiring_local_port(own, port);
    if (partner == WEFT_NONE || local >= weft_wiring_radix(other, partner) ||
        (device < own->switch_count && !match->compares_ports))
        return WEFT_NONE;
    return other->first_port[partner] + local;
}

static uint64_t cost_of(const WeftMatch *match)
{
    g_autoptr(WeftPairing) pairing = weft_pairing_new(match);
    weft_pair_same_neighbours(pairing);
    uint64_t cost = 0;
    for (int side = 0; side < 2; side++) {
        for (uint32_t port = 0; port < match->sides[side]->port_count; port++) {
            if (weft_is_unpaired(pairing, side, port))
                cost += weft_is_unstated(pairing, side, port) ? 0 : 2 * UNPAIRED_COST;
            else if (match->sides[side]->ports[port].peer != WEFT_NONE)
                cost += !weft_is_in_place(pairing, side, port);
        }
    }
    return cost;
}

static bool leaves_no_choice(const WeftMatch *match)
{
    for (uint32_t device = 0; device < match->sides[WEFT_PLANNED]->switch_count; device++)
        if (!weft_is_matched(match, WEFT_PLANNED, device))
            return false;
    return true;
}

WeftMatch *weft_match_devices(const WeftWiring *planned, const WeftWiring *found)
{
    g_autoptr(WeftMatch) identified = weft_match_identities(planned, found);
    uint32_t affordable = PORTS_IN_ALL_ATTEMPTS / MAX(planned->port_count, found->port_count);
    uint32_t attempts =
        leaves_no_choice(identified) ? 1 : CLAMP(affordable, FEWEST_ATTEMPTS, MOST_ATTEMPTS);
    WeftMatch *best = NULL;
    uint64_t least_cost = UINT64_MAX;
    for (uint32_t attempt = 0; attempt < attempts && least_cost > 0; attempt++) {
        g_autoptr(WeftMatch) match = copy_match(identified);
        /* The installer may have followed the plan's graph but not its port numbers. */
        weft_match_switches(match, match->compares_ports && attempt % 3 != 1, attempt);
        weft_match_endpoints(match);
        uint64_t cost = cost_of(match);
        if (cost >= least_cost)
            continue;
        least_cost = cost;
        g_clear_pointer(&best, weft_match_free);
        best = g_steal_pointer(&match);
    }
    return best;
}
