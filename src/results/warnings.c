#include "results/warnings.h"

#include "base/findings.h"
#include "results/losses.h"
#include "scenario/warnings.h"

json_t *weft_run_warnings(const WeftTestbed *testbed, const WeftPooled *pooled)
{
    json_t *warnings = weft_testbed_warnings(testbed);
    if (pooled->deadlocked || weft_warn_of_losses(testbed, pooled, warnings))
        return warnings;
    if (pooled->transport.messages == 0 && !weft_testbed_has_application(testbed))
        weft_add_finding(warnings, "nothing-delivered",
                         "no message arrived whole in the time measured");
    return warnings;
}
