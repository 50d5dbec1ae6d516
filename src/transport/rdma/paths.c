#include "transport/rdma/queue_pair.h"

static uint32_t salt_of_connection(const WeftQp *qp, const WeftRdmaWork *work G_GNUC_UNUSED)
{
    return qp->salt;
}

static uint32_t salt_of_message(const WeftQp *qp, const WeftRdmaWork *work)
{
    return work ? work->salt : qp->salt;
}

const WeftPathChoice weft_path_per_connection = { .salt = salt_of_connection,
                                                  .keeps_one_path = true };
const WeftPathChoice weft_path_per_message = { .salt = salt_of_message };
