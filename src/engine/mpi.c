/* The world on Open MPI. It is built as a module of its own, which is loaded only under mpirun, so
 * that neither the program nor libweft links MPI. MPI's default handler ends the job on an error.
 */
#include "engine/world.h"

#include <mpi.h>

enum {
    /* MPI takes a buffer as large as what it reduces. */
    MOST_INTEGERS_AT_ONCE = 1 << 17,
};

static void reduce(void *integers, size_t count, WeftFold fold)
{
    /* Unsigned sums wrap, which is right for signed numbers too. */
    MPI_Datatype type = fold == WEFT_FOLD_SUM ? MPI_UINT64_T : MPI_INT64_T;
    MPI_Op extreme = fold == WEFT_FOLD_MINIMUM ? MPI_MIN : MPI_MAX;
    for (size_t done = 0; done < count; done += MOST_INTEGERS_AT_ONCE)
        MPI_Allreduce(MPI_IN_PLACE, (uint64_t *)integers + done,
                      (int)MIN(count - done, MOST_INTEGERS_AT_ONCE), type,
                      fold == WEFT_FOLD_SUM ? MPI_SUM : extreme, MPI_COMM_WORLD);
}

static void receive(int tag, GByteArray *received)
{
    MPI_Message message;
    MPI_Status status;
    int size;
    MPI_Mprobe(MPI_ANY_SOURCE, tag, MPI_COMM_WORLD, &message, &status);
    MPI_Get_count(&status, MPI_BYTE, &size);
    guint start = received->len;
    g_byte_array_set_size(received, start + (guint)size);
    MPI_Mrecv(size > 0 ? received->data + start : NULL, size, MPI_BYTE, &message,
              MPI_STATUS_IGNORE);
}

static void exchange(int tag, const WeftShipment *out, size_t out_count, size_t in_count,
                     GByteArray *received)
{
    g_autofree MPI_Request *requests = g_new(MPI_Request, out_count);
    for (size_t i = 0; i < out_count; i++)
        MPI_Isend(out[i].bytes, (int)out[i].size, MPI_BYTE, (int)out[i].rank, tag, MPI_COMM_WORLD,
                  &requests[i]);
    for (size_t i = 0; i < in_count; i++)
        receive(tag, received);
    MPI_Waitall((int)out_count, requests, MPI_STATUSES_IGNORE);
}

static void leave(void)
{
    MPI_Finalize();
}

WeftWorldJoiner weft_mpi_join;

void weft_mpi_join(WeftWorld *world)
{
    int threading, rank, size;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &threading);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    *world = (WeftWorld){ (uint32_t)rank, (uint32_t)size, reduce, exchange, leave };
}
