/* Ports as plans name them: "Port 21", "1/16/1", "Blade 16_Port 2/20", "L3/P12" or "mlx5_0/P1". */
#pragma once

#include "base/error.h"

#include <stdint.h>

#define WEFT_ADAPTER_NAME                                                                          \
    "(?:mlx\\d+_\\w+|(?:hca|nic|rail|mthca|qib|hfi1_)[-_\\h]?\\d+|ib\\d+|(?:ib|en)[ops]\\d\\w*|"   \
    "eth\\d+)"

typedef struct {
    uint32_t number;
    const char *chip;    /* of a director, such as "L16/U2", or NULL */
    const char *adapter; /* of a host, or NULL */
} WeftPortLabel;

typedef struct WeftLabelReader WeftLabelReader;

WeftLabelReader *weft_label_reader_new(void);
void weft_label_reader_free(WeftLabelReader *reader);

/* On a host, any other word is an adapter's name. The reader owns the label's strings. */
bool weft_read_port_label(WeftLabelReader *reader, const char *text, bool is_of_host,
                          WeftPortLabel *label);
