/* A pcap file of ERF records, the one kind in which Wireshark dissects InfiniBand unaided. */
#pragma once

#include "machines/capture/pcap_file.h"
#include "machines/infiniband/wire/codec.h"

WeftPcapFile *weft_erf_open(void);
void weft_erf_add(WeftPcapFile *file, WeftTime time_ps, unsigned interface,
                  const WeftIbFrame *frame);
