#include "transport/rdma/queue_pair.h"

static uint32_t salt_of_connection(const WeftQp *qp, const WeftRdmaWork *work G_GNUC_UNUSED)
{
    return qp->salt;
}

static uint32_t salt_of_message(const WeftQp *qp, const WeftRdmaWork *work)
{
    return work ? work->salt : qp->salt;
}

static uint32_t salt_of_packet(const WeftQp *qp, const WeftRdmaWork *work)
{
    return work ? weft_random_vary(work->salt, qp->requester.sent_psn - work->first_psn)
                : weft_random_vary(qp->salt, TAILQ_FIRST(&qp->responder.replies)->psn);
}

static uint32_t salt_of_destination(const WeftQp *qp, const WeftRdmaWork *work)
{
    return work ? weft_random_vary(qp->salt, work->destination) : qp->salt;
}

const WeftPathChoice weft_path_per_connection = { .salt = salt_of_connection,
                                                  .keeps_one_path = true };
const WeftPathChoice weft_path_per_message = { .salt = salt_of_message };
const WeftPathChoice weft_path_per_packet = { .salt = salt_of_packet };
const WeftPathChoice weft_path_per_destination = { .salt = salt_of_destination,
                                                   .keeps_one_path = true };
