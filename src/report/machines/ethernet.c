#include "report/machines/machine.h"

static const WeftField measures[] = {
    { "sequence NAKs", "transport.sequence_naks", WEFT_SHOW_RARE },
    { "ACK timeouts", "transport.timeouts", WEFT_SHOW_RARE },
    { "discarded by adapters", "transport.discarded", WEFT_SHOW_RARE },
    { "CNPs sent", "transport.cnps", WEFT_SHOW_RARE },
    { 0 },
};

const WeftMachineReport weft_roce_report = { .name = "roce", .measures = measures };
const WeftMachineReport weft_uec_report = { .name = "uec", .measures = measures };
