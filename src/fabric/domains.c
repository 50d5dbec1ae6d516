#include "fabric/domains.h"

#include "fabric/inventory.h"
#include "fabric/names.h"
#include "fabric/node_kind.h"

bool weft_has_shared_nodes(const WeftFabric *fabric, const WeftSettings *settings)
{
    return weft_node_count(fabric) < fabric->host_count || weft_node_gpus(settings) > 1 ||
           weft_settings_count(settings, "node.domain") > 1;
}

uint32_t *weft_host_domains(const WeftFabric *fabric, const WeftSettings *settings)
{
    uint64_t size = weft_settings_count(settings, "node.domain"), node_count = 0;
    uint32_t *domains = g_new(uint32_t, fabric->host_count), lowest = 0;
    for (uint32_t host = 0; host < fabric->host_count; host++) {
        uint32_t node = weft_first_host_of_node(fabric, host);
        if (node < host) {
            domains[host] = domains[node];
        } else if (size == 1 || !g_str_equal(weft_host_class(fabric, host), WEFT_CLASS_COMPUTE)) {
            domains[host] = host;
        } else {
            lowest = node_count++ % size == 0 ? host : lowest;
            domains[host] = lowest;
        }
    }
    return domains;
}
