#include "workload/added_pattern.h"

bool weft_pair_up_added(const WeftPatternInput *input, GError **error)
{
    const WeftAddedPattern *added = weft_settings_added_choice(input->settings, "traffic.pattern");
    const WeftDemand *demand = input->demand;
    const char *misfit = added->function(input->fabric, input->settings, demand->member_count,
                                         demand->members, demand->partners, added->data);
    if (misfit)
        return weft_refuse(error, "traffic.pattern: %s: %s", added->pattern.name, misfit);
    for (uint32_t i = 0; i < demand->member_count; i++)
        if (demand->partners[i] >= demand->member_count && demand->partners[i] != WEFT_NONE)
            return weft_refuse(error,
                               "traffic.pattern: %s: it sets partners[%u] to %u, but only %u hosts "
                               "take part",
                               added->pattern.name, i, demand->partners[i], demand->member_count);
    return true;
}
