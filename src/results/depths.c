#include "results/depths.h"

#include "base/json_values.h"
#include "fabric/names.h"

json_t *weft_depths_to_json(const WeftFabric *fabric, const WeftDepths *depths)
{
    json_t *list = json_array();
    for (const WeftPortDepths *own = depths->ports; own < depths->ports + depths->port_count;
         own++) {
        json_t *samples = json_array();
        uint64_t most_bytes = 0;
        for (size_t step = 0; step < depths->sample_count; step++) {
            json_array_append_new(samples, weft_json_count(own->bytes[step]));
            most_bytes = MAX(most_bytes, own->bytes[step]);
        }
        g_autofree char *from = weft_port_name(fabric, own->port);
        g_autofree char *to = weft_port_name(fabric, fabric->ports[own->port].peer);
        json_array_append_new(list,
                              json_pack("{s[ss] so so so}", "ports", from, to, "max_bytes",
                                        weft_json_count(most_bytes), "step_ns",
                                        weft_json_ns((double)depths->step_ps), "bytes", samples));
    }
    return list;
}
