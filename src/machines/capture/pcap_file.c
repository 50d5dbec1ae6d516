#include "machines/capture/pcap_file.h"

#include "base/output_file.h"

#include <pcap/pcap.h>
#include <stdlib.h>

struct WeftPcapFile {
    pcap_t *format;
    pcap_dumper_t *dumper;
    char *bytes;
    size_t length;
};

WeftPcapFile *weft_pcap_open(int link_type, size_t most_record_bytes)
{
    WeftPcapFile *file = g_new0(WeftPcapFile, 1);
    file->format = pcap_open_dead_with_tstamp_precision(link_type, (int)most_record_bytes,
                                                        PCAP_TSTAMP_PRECISION_NANO);
    FILE *stream = open_memstream(&file->bytes, &file->length);
    if (file->format && stream)
        file->dumper = pcap_dump_fopen(file->format, stream);
    return file;
}

void weft_pcap_add(WeftPcapFile *file, WeftTime time_ps, const void *record, size_t length)
{
    struct pcap_pkthdr header = {
        .ts = { time_ps / WEFT_PS_PER_S, time_ps % WEFT_PS_PER_S / WEFT_PS_PER_NS },
        .caplen = (uint32_t)length,
        .len = (uint32_t)length,
    };
    if (file->dumper)
        pcap_dump((u_char *)file->dumper, &header, record);
}

bool weft_pcap_close(WeftPcapFile *file, const char *path, GError **error)
{
    bool is_whole =
        file->dumper && pcap_dump_flush(file->dumper) == 0 && !ferror(pcap_dump_file(file->dumper));
    bool is_written = is_whole ? weft_replace_file(path, file->bytes, file->length, error)
                               : weft_refuse(error, "cannot write %s: out of memory", path);
    g_clear_pointer(&file->dumper, pcap_dump_close);
    g_clear_pointer(&file->format, pcap_close);
    free(file->bytes);
    g_free(file);
    return is_written;
}
