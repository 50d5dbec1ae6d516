/* What the routing tests share: making fabrics and routings, and following paths. */
#pragma once

#include "fabric/builder.h"
#include "fabric/distance.h"
#include "fabric/inventory.h"
#include "routing/routing.h"
#include "support/generate.h"

static inline WeftRouting *try_route(const WeftFabric *fabric, const char *algorithm,
                                     const char *roots, GError **error)
{
    g_autoptr(WeftSettings) settings = weft_settings_new();
    weft_settings_declare(settings, weft_routing_settings);
    assert_true(weft_settings_set(settings, "routing.algorithm", algorithm, NULL));
    if (roots)
        assert_true(weft_settings_set(settings, "routing.roots", roots, NULL));
    return weft_routing_new(fabric, settings, error);
}

static inline WeftRouting *route(const WeftFabric *fabric, const char *algorithm)
{
    g_autoptr(GError) error = NULL;
    WeftRouting *routing = try_route(fabric, algorithm, NULL, &error);
    if (!routing)
        fail_msg("%s", error->message);
    return routing;
}

/* A packet that has just crossed the link leaving `port`. */
static inline WeftRouteQuery arrival(const WeftFabric *fabric, uint32_t port, uint8_t lane,
                                     uint32_t destination)
{
    return (WeftRouteQuery){
        .at = weft_neighbour(fabric, port),
        .destination = destination,
        .destination_switch = weft_host_switch(fabric, destination),
        .in_port = fabric->ports[port].peer,
        .in_lane = lane,
    };
}

/* Adds `weight` to each link between switches on a routing's only path; returns their number. */
static inline uint32_t follow(const WeftRouting *routing, uint32_t source, uint32_t destination,
                              uint32_t weight, uint32_t *paths)
{
    const WeftFabric *fabric = routing->fabric;
    WeftRouteQuery query = arrival(fabric, weft_host_port(fabric, source), 0, destination);
    uint32_t length = 0;
    for (; query.at != query.destination_switch; length++) {
        WeftHop hops[WEFT_MAX_CANDIDATES];
        assert_int_equal(routing->candidates(routing, &query, hops), 1);
        assert_true(length < fabric->switch_count);
        uint32_t port = fabric->first_port[query.at] + hops[0].port;
        paths[port] += weight;
        query = arrival(fabric, port, hops[0].lane, destination);
    }
    return length;
}

static inline uint32_t busiest(const WeftFabric *fabric, const uint32_t *paths)
{
    uint32_t most = 0;
    for (uint32_t port = 0; port < fabric->port_count; port++)
        most = MAX(most, paths[port]);
    return most;
}

/* The numbers below a count. */
static inline uint32_t *shuffled(GRand *random, uint32_t count)
{
    uint32_t *numbers = g_new0(uint32_t, count);
    for (uint32_t number = 0; number < count; number++) {
        uint32_t place = draw_between(random, 0, number);
        numbers[number] = numbers[place];
        numbers[place] = number;
    }
    return numbers;
}

/* The same cables and hosts' numbers, with the switches and their ports in any order. */
static inline WeftFabric *scramble(const WeftFabric *fabric, GRand *random)
{
    uint32_t switches = fabric->switch_count, radix = 0;
    for (uint32_t at = 0; at < switches; at++)
        radix = MAX(radix, weft_radix(fabric, at));
    WeftBuilder builder;
    WeftFabricSize size = { switches, fabric->host_count, (double)switches * radix, radix };
    assert_true(weft_builder_start(&builder, size, NULL));
    g_autofree uint32_t *numbers = shuffled(random, switches);
    g_autofree uint32_t *ports = g_new0(uint32_t, fabric->port_count);
    for (uint32_t at = 0; at < switches; at++) {
        weft_add_switch(&builder, radix);
        g_autofree uint32_t *local = shuffled(random, radix);
        for (uint32_t port = 0; port < weft_radix(fabric, at); port++)
            ports[fabric->first_port[at] + port] = numbers[at] * radix + local[port];
    }
    for (uint32_t host = 0; host < fabric->host_count; host++)
        ports[weft_host_port(fabric, host)] = weft_host_port(builder.fabric, host);
    for (uint32_t port = 0; port < fabric->port_count; port++)
        if (fabric->ports[port].peer < port)
            weft_add_cable(&builder, ports[port], ports[fabric->ports[port].peer], 0);
    return weft_builder_finish(&builder);
}

static inline WeftFabric *random_grid(GRand *random)
{
    g_autoptr(GString) spec = g_string_new(g_rand_boolean(random) ? "torus:" : "mesh:");
    uint32_t dimensions = draw_between(random, 1, 3);
    for (uint32_t d = 0; d < dimensions; d++)
        g_string_append_printf(spec, "%s%u", d ? "x" : "",
                               draw_between(random, 1, 14 - 3 * dimensions));
    g_string_append_printf(spec, ",hosts=%u", draw_between(random, 1, 2));
    return generate(spec->str);
}

/* Part-filled, and often with parallel cables. */
static inline WeftFabric *random_tree(GRand *random)
{
    uint32_t ports = draw_between(random, 4, 13);
    g_autofree char *spec =
        g_strdup_printf("fattree:ports=%u,hosts=%u", ports, draw_between(random, 1, 80));
    return generate(spec);
}

static inline WeftFabric *random_hyperx(GRand *random)
{
    uint32_t first = draw_between(random, 1, 5), second = draw_between(random, 1, 4),
             third = draw_between(random, 1, 3);
    g_autofree char *spec = g_strdup_printf("hyperx:%ux%ux%u,hosts=%u", first, second, third,
                                            draw_between(random, 1, 2));
    return generate(spec);
}

/* With or without spines; of any number of groups, some of them part-filled or empty. */
static inline WeftFabric *random_dragonfly(GRand *random)
{
    uint32_t p = draw_between(random, 1, 2), leaves = draw_between(random, 1, 4),
             h = draw_between(random, 1, 3);
    uint32_t spines = g_rand_boolean(random) ? draw_between(random, 1, 3) : 0;
    uint32_t groups = draw_between(random, 1, (spines ? spines : leaves) * h + 1);
    g_autofree char *kind =
        spines ? g_strdup_printf("dragonfly+:spines=%u,leaves", spines) : g_strdup("dragonfly:a");
    g_autofree char *spec =
        g_strdup_printf("%s=%u,p=%u,h=%u,groups=%u,hosts=%u", kind, leaves, p, h, groups,
                        draw_between(random, 1, p * leaves * groups));
    return generate(spec);
}

/* Ports paired by chance: loopbacks, parallel cables, several planes, switches without hosts. */
static inline WeftFabric *random_graph(GRand *random)
{
    uint32_t switches = draw_between(random, 1, 30), radix = draw_between(random, 3, 6);
    uint32_t port_count = switches * radix, hosts = draw_between(random, 1, port_count / 3);
    WeftBuilder builder;
    assert_true(
        weft_builder_start(&builder, (WeftFabricSize){ switches, hosts, port_count, radix }, NULL));
    for (uint32_t at = 0; at < switches; at++)
        weft_add_switch(&builder, radix);
    g_autofree uint32_t *ports = shuffled(random, port_count);
    for (uint32_t host = 0; host < hosts; host++)
        weft_add_cable(&builder, ports[host], weft_host_port(builder.fabric, host), 0);
    for (uint32_t i = hosts + draw_between(random, 0, port_count / 5); i + 1 < port_count; i += 2)
        weft_add_cable(&builder, ports[i], ports[i + 1], 0);
    WeftFabric *fabric = weft_builder_finish(&builder);
    weft_inventory_start(fabric);
    for (uint32_t device = 0; device < switches + hosts; device++) {
        g_autofree char *name = g_strdup_printf("d%u", device);
        weft_identify(
            fabric, device,
            (WeftIdentity){ .name = name, .node = name, .host_class = WEFT_CLASS_COMPUTE });
    }
    return fabric;
}
