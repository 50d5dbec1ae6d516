#include "machines/infiniband/management/queries.h"

#include "fabric/names.h"
#include "machines/infiniband/management/agents.h"
#include "machines/infiniband/management/requests.h"
#include "machines/infiniband/perfquery.h"

typedef struct {
    uint32_t device, port; /* WEFT_NONE for the chassis */
    WeftTime answered_ps;  /* 0 until then */
    WeftIbMad answer;
} Query;

struct WeftIbQueries {
    const WeftIbPlan *plan;
    WeftTime start_ps;
    WeftIbRequests requests;
    uint32_t count;
    Query queries[];
};

static uint16_t compose(void *owner, const WeftIbRequest *request, WeftIbMad *mad)
{
    const WeftIbQueries *queries = owner;
    const Query *query = &queries->queries[request->subject];
    mad->management_class =
        query->port == WEFT_NONE ? WEFT_IB_CLASS_BASEBOARD : WEFT_IB_CLASS_PERFORMANCE;
    if (query->port != WEFT_NONE)
        weft_ib_mad_set(mad, WEFT_IB_COUNTERS_PORT_SELECT,
                        weft_local_port(queries->plan->fabric, query->port) + 1);
    return weft_ib_device_lid(queries->plan, query->device);
}

static void add(WeftIbQueries *queries, uint32_t device, uint32_t port, uint16_t attribute)
{
    weft_ib_requests_add(&queries->requests, (WeftIbRequest){ .subject = queries->count,
                                                              .attribute = attribute,
                                                              .method = WEFT_IB_GET });
    queries->queries[queries->count++] = (Query){ .device = device, .port = port };
}

WeftIbQueries *weft_ib_queries_new(WeftIbManagement *management)
{
    const GArray *ports = management->plan->queried_ports;
    const GArray *devices = management->plan->queried_devices;
    WeftIbQueries *queries =
        g_malloc0(sizeof *queries + (ports->len + devices->len) * sizeof(Query));
    queries->plan = management->run->plan;
    queries->start_ps = ports->len + devices->len > 0 ? management->plan->query_ps : 0;
    queries->requests = weft_ib_requests_new(management, management->plan->host, compose, queries);
    for (guint i = 0; i < ports->len; i++) {
        uint32_t port = g_array_index(ports, uint32_t, i);
        add(queries, queries->plan->fabric->ports[port].device, port, WEFT_IB_PORT_COUNTERS);
    }
    for (guint i = 0; i < devices->len; i++)
        add(queries, g_array_index(devices, uint32_t, i), WEFT_NONE, WEFT_IB_READ_VPD);
    return queries;
}

void weft_ib_queries_free(WeftIbQueries *queries)
{
    weft_ib_requests_clear(&queries->requests);
    g_free(queries);
}

WeftTime weft_ib_queries_advance(WeftIbQueries *queries, WeftTime now_ps)
{
    if (now_ps < queries->start_ps)
        return queries->start_ps;
    weft_ib_requests_expire(&queries->requests, now_ps);
    return weft_ib_requests_send(&queries->requests, now_ps);
}

void weft_ib_queries_receive(WeftIbQueries *queries, const WeftIbMad *response, WeftTime now_ps)
{
    WeftIbRequest request;
    if (!weft_ib_requests_match(&queries->requests, response, &request))
        return;
    queries->queries[request.subject].answered_ps = now_ps;
    queries->queries[request.subject].answer = *response;
}

static json_t *port_to_json(const WeftIbPlan *plan, const Query *query)
{
    if (!query->answered_ps) {
        g_autofree char *name = weft_port_name(plan->fabric, query->port);
        return json_pack("{s:s}", "port", name);
    }
    WeftIbCounters counters = { 0 };
    for (WeftIbCounter counter = 0; counter <= WEFT_IB_PORT_XMIT_WAIT; counter++)
        counters.values[counter] = weft_ib_mad_get(&query->answer, weft_ib_counter_field(counter));
    return weft_ib_port_counters_to_json(plan, query->port, &counters, false);
}

static json_t *chassis_to_json(const WeftIbPlan *plan, const Query *query)
{
    g_autofree char *device = weft_device_name(plan->fabric, query->device);
    if (!query->answered_ps)
        return json_pack("{s:s}", "device", device);
    const WeftIbMad *answer = &query->answer;
    /* A long name may have been cut inside a character. */
    g_autofree char *chassis =
        g_utf8_make_valid((const char *)&answer->data[WEFT_IB_VPD_NAME_BYTE], -1);
    return json_pack("{s:s, s:s, s:i, s:i}", "device", device, "chassis", chassis, "ports",
                     (int)weft_ib_mad_get(answer, WEFT_IB_VPD_PORT_COUNT), "ports_up",
                     (int)weft_ib_mad_get(answer, WEFT_IB_VPD_PORTS_UP));
}

json_t *weft_ib_queries_to_json(const WeftIbQueries *queries)
{
    json_t *list = json_array();
    for (const Query *query = queries->queries; query < queries->queries + queries->count;
         query++) {
        json_t *entry = query->port == WEFT_NONE ? chassis_to_json(queries->plan, query)
                                                 : port_to_json(queries->plan, query);
        json_object_set_new(entry, "answered_ns",
                            query->answered_ps
                                ? json_real((double)query->answered_ps / WEFT_PS_PER_NS)
                                : json_null());
        json_array_append_new(list, entry);
    }
    return list;
}
