#include "scenario/watched_ports.h"

#include "fabric/host_list.h"
#include "fabric/names.h"

enum {
    USUAL_COUNT = 3,
    /* Finding the deepest reads every port some hundred times. */
    MOST_PORTS_UNASKED = 2048,
};

static bool refuse_count(GError **error)
{
    return weft_refuse(error, "a run watches %d ports at most", WEFT_MOST_WATCHED_PORTS);
}

/* A host stands for the port that leads to it. */
static bool read_names(const WeftFabric *fabric, const char *list, WeftWatchedPorts *watched,
                       GError **error)
{
    watched->are_named = true;
    while (*list) {
        size_t length = weft_list_item_length(list);
        g_autofree char *name = g_strstrip(g_strndup(list, length));
        uint32_t port;
        if (watched->count == WEFT_MOST_WATCHED_PORTS)
            return refuse_count(error);
        if (!weft_find_cabled_port(fabric, name, &port, error))
            return false;
        watched->ports[watched->count++] =
            port < weft_host_port(fabric, 0) ? port : fabric->ports[port].peer;
        list += length + (list[length] == ',');
    }
    return true;
}

bool weft_watched_ports(const WeftTestbed *testbed, WeftWatchedPorts *watched, GError **error)
{
    const WeftFabric *fabric = weft_testbed_routed(testbed).damage->whole;
    const WeftSettings *settings = weft_testbed_settings(testbed);
    const char *text = weft_settings_text(settings, "run.queues");
    uint64_t count = weft_host_port(fabric, 0) <= MOST_PORTS_UNASKED ? USUAL_COUNT : 0;
    *watched = (WeftWatchedPorts){ 0 };
    bool is_count =
        weft_settings_is_auto(settings, "run.queues") || weft_parse_count(text, &count, NULL);
    if (is_count ? count > WEFT_MOST_WATCHED_PORTS && !refuse_count(error)
                 : !read_names(fabric, text, watched, error)) {
        g_prefix_error(error, "run.queues: ");
        return false;
    }
    if (is_count)
        watched->count = (uint32_t)count;
    return true;
}
