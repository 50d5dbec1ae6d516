/* What NCCL adds to a send from one GPU to another. */
#pragma once

#include "workload/collective.h"

typedef struct WeftNcclSends WeftNcclSends;

/* The caller frees them with g_free. */
WeftNcclSends *weft_nccl_sends_new(const WeftSettings *settings, WeftLinkCosts links);
/* Beyond the time that an idle link takes, under the quicker protocol. */
WeftTime weft_nccl_send_delay_ps(const WeftNcclSends *sends, uint64_t bytes, bool is_by_nvlink);
