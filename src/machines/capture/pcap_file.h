/* A pcap file, with times in nanoseconds. It is built in memory. */
#pragma once

#include "base/units.h"

typedef struct WeftPcapFile WeftPcapFile;

/* `link_type` is one of libpcap's DLT_ numbers. */
WeftPcapFile *weft_pcap_open(int link_type, size_t most_record_bytes);
void weft_pcap_add(WeftPcapFile *file, WeftTime time_ps, const void *record, size_t length);
/* Replaces what is at `path`, and frees the file. */
bool weft_pcap_close(WeftPcapFile *file, const char *path, GError **error);
