#include "scenario/packet_plan.h"

#include "scenario/private.h"

WeftPacketPlan weft_testbed_packet_plan(const WeftTestbed *testbed)
{
    return (
        WeftPacketPlan){ &testbed->network,     &testbed->transport, testbed->machine->behaviour,
                         testbed->machine_plan, testbed->groups,     testbed->slowdowns };
}
