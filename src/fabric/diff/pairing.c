#include "fabric/diff/pairing.h"

#include <string.h>

static uint32_t peer_of(const WeftPairing *pairing, int side, uint32_t port)
{
    return pairing->match->sides[side]->ports[port].peer;
}

bool weft_is_unpaired(const WeftPairing *pairing, int side, uint32_t port)
{
    return port != WEFT_NONE && peer_of(pairing, side, port) != WEFT_NONE &&
           pairing->counterpart[side][port] == WEFT_NONE;
}

static void pair(WeftPairing *pairing, uint32_t planned, uint32_t found)
{
    for (int end = 0; end < 2; end++) {
        pairing->counterpart[WEFT_PLANNED][planned] = found;
        pairing->counterpart[WEFT_FOUND][found] = planned;
        planned = peer_of(pairing, WEFT_PLANNED, planned);
        found = peer_of(pairing, WEFT_FOUND, found);
    }
}

/* The twin of a planned port, if both have unpaired cables. Otherwise WEFT_NONE. */
static uint32_t open_twin(const WeftPairing *pairing, uint32_t port)
{
    if (!weft_is_unpaired(pairing, WEFT_PLANNED, port))
        return WEFT_NONE;
    uint32_t twin = weft_twin_port(pairing->match, WEFT_PLANNED, port);
    return weft_is_unpaired(pairing, WEFT_FOUND, twin) ? twin : WEFT_NONE;
}

WeftPairing *weft_pairing_new(const WeftMatch *match)
{
    WeftPairing *pairing = g_new(WeftPairing, 1);
    pairing->match = match;
    for (int side = 0; side < 2; side++) {
        size_t bytes = match->sides[side]->port_count * sizeof(uint32_t);
        pairing->counterpart[side] = memset(g_malloc(bytes), 0xff, bytes);
    }
    for (uint32_t port = 0; port < match->sides[WEFT_PLANNED]->port_count; port++) {
        uint32_t twin = open_twin(pairing, port);
        if (twin != WEFT_NONE && open_twin(pairing, peer_of(pairing, WEFT_PLANNED, port)) ==
                                     peer_of(pairing, WEFT_FOUND, twin))
            pair(pairing, port, twin);
    }
    return pairing;
}

void weft_pairing_free(WeftPairing *pairing)
{
    g_free(pairing->counterpart[WEFT_PLANNED]);
    g_free(pairing->counterpart[WEFT_FOUND]);
    g_free(pairing);
}

uint32_t weft_pair_swap(WeftPairing *pairing, uint32_t port, bool on_one_switch)
{
    uint32_t twin = open_twin(pairing, port);
    if (twin == WEFT_NONE)
        return WEFT_NONE;
    uint32_t far = peer_of(pairing, WEFT_PLANNED, port);
    uint32_t other_far =
        weft_twin_port(pairing->match, WEFT_FOUND, peer_of(pairing, WEFT_FOUND, twin));
    if (!weft_is_unpaired(pairing, WEFT_PLANNED, other_far))
        return WEFT_NONE;
    uint32_t other = peer_of(pairing, WEFT_PLANNED, other_far);
    uint32_t other_twin = open_twin(pairing, other);
    if (other_twin == WEFT_NONE ||
        open_twin(pairing, far) != peer_of(pairing, WEFT_FOUND, other_twin))
        return WEFT_NONE;
    const WeftPort *ports = pairing->match->sides[WEFT_PLANNED]->ports;
    if (on_one_switch && ports[far].device != ports[other_far].device)
        return WEFT_NONE;
    pair(pairing, port, twin);
    pair(pairing, other, other_twin);
    return other;
}

static bool leads_to_partner(const WeftMatch *match, uint32_t planned, uint32_t found)
{
    uint32_t far = weft_wiring_neighbour(match->sides[WEFT_PLANNED], planned);
    return match->partner[WEFT_PLANNED][far] ==
           weft_wiring_neighbour(match->sides[WEFT_FOUND], found);
}

static void pair_on_any_port(WeftPairing *pairing, uint32_t port)
{
    const WeftMatch *match = pairing->match;
    const uint32_t *first_port = match->sides[WEFT_FOUND]->first_port;
    uint32_t device = match->partner[WEFT_PLANNED][match->sides[WEFT_PLANNED]->ports[port].device];
    if (device == WEFT_NONE)
        return;
    for (uint32_t found = first_port[device]; found < first_port[device + 1]; found++) {
        if (weft_is_unpaired(pairing, WEFT_FOUND, found) && leads_to_partner(match, port, found)) {
            pair(pairing, port, found);
            return;
        }
    }
}

void weft_pair_same_neighbours(WeftPairing *pairing)
{
    uint32_t port_count = pairing->match->sides[WEFT_PLANNED]->port_count;
    for (uint32_t port = 0; port < port_count; port++) {
        uint32_t twin = open_twin(pairing, port);
        if (twin != WEFT_NONE && leads_to_partner(pairing->match, port, twin))
            pair(pairing, port, twin);
    }
    for (uint32_t port = 0; port < port_count; port++)
        if (weft_is_unpaired(pairing, WEFT_PLANNED, port) &&
            peer_of(pairing, WEFT_PLANNED, port) < port)
            pair_on_any_port(pairing, port);
}

static bool leads_to_switch(const WeftMatch *match, int side, uint32_t port)
{
    return weft_wiring_neighbour(match->sides[side], port) < match->sides[side]->switch_count;
}

/* A host's cable goes with the host, wherever its switch port now leads. */
void weft_pair_same_end(WeftPairing *pairing)
{
    const WeftMatch *match = pairing->match;
    for (uint32_t port = match->sides[WEFT_PLANNED]->port_count; port-- > 0;) {
        uint32_t twin = open_twin(pairing, port);
        if (twin != WEFT_NONE && leads_to_switch(match, WEFT_PLANNED, port) &&
            leads_to_switch(match, WEFT_FOUND, twin))
            pair(pairing, port, twin);
    }
}

bool weft_is_unstated(const WeftPairing *pairing, int side, uint32_t port)
{
    if (pairing->match->compares_cable_counts || !weft_is_unpaired(pairing, side, port))
        return false;
    const WeftWiring *wiring = pairing->match->sides[side];
    uint32_t device = wiring->ports[port].device;
    for (uint32_t other = wiring->first_port[device]; other < wiring->first_port[device + 1];
         other++)
        if (pairing->counterpart[side][other] != WEFT_NONE &&
            weft_wiring_neighbour(wiring, other) == weft_wiring_neighbour(wiring, port))
            return true;
    return false;
}

bool weft_is_in_place(const WeftPairing *pairing, int side, uint32_t port)
{
    const WeftMatch *match = pairing->match;
    const WeftWiring *own = match->sides[side], *other = match->sides[!side];
    uint32_t there = pairing->counterpart[side][port], device = own->ports[port].device;
    if (there == WEFT_NONE || match->partner[side][device] != other->ports[there].device)
        return false;
    bool is_stated = device < own->switch_count
                         ? match->compares_ports
                         : own->marks[device].adapter_port &&
                               other->marks[other->ports[there].device].adapter_port;
    return !is_stated ||
           weft_wiring_port_number(own, port) == weft_wiring_port_number(other, there);
}

uint32_t weft_count_cables_in_place(const WeftMatch *match, uint32_t *planned)
{
    g_autoptr(WeftPairing) pairing = weft_pairing_new(match);
    weft_pair_same_neighbours(pairing);
    uint32_t in_place = 0;
    *planned = 0;
    for (uint32_t port = 0; port < match->sides[WEFT_PLANNED]->port_count; port++) {
        uint32_t peer = peer_of(pairing, WEFT_PLANNED, port);
        if (peer > port || weft_is_unstated(pairing, WEFT_PLANNED, port))
            continue;
        ++*planned;
        in_place += weft_is_in_place(pairing, WEFT_PLANNED, port) &&
                    weft_is_in_place(pairing, WEFT_PLANNED, peer);
    }
    return in_place;
}
