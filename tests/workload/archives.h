/* Writes OTF2 archives as Score-P lays them out, with a clock that ticks each nanosecond. */
#pragma once

#include "support/support.h"

#include <otf2/otf2.h>

enum {
    RANKS = 8,
    FIRST_LOCATION = 100, /* rank r is location 107 - r, and its second thread 115 - r */
};

/* Communicators. As in real archives, the world is not the first. */
enum {
    UPPER, /* ranks 7, 6, 5, 4 */
    WORLD,
    LOWER, /* ranks 3, 2, 1, 0, which its events name by world rank */
    SELF,
    BRIDGE, /* between UPPER and LOWER */
};

/* Regions. */
enum {
    MPI_CALL,
    SOLVE,
    PARALLEL,
    NEIGHBOUR_CALL,
    SYNCHRONOUS_SEND,
};

typedef struct {
    OTF2_EvtWriter *events;
    OTF2_DefWriter *definitions;
    uint32_t rank;
    OTF2_TimeStamp now;
} Recorder;

#define RECORD(recorder, kind, ...)                                                                \
    assert_int_equal(                                                                              \
        OTF2_EvtWriter_##kind((recorder)->events, NULL, (recorder)->now, __VA_ARGS__),             \
        OTF2_SUCCESS)

/* An MPI function that holds one record and takes a second, none of which is computation. */
#define CALL(recorder, ...)                                                                        \
    (RECORD(recorder, Enter, MPI_CALL), (recorder)->now += 1000000000,                             \
     RECORD(recorder, __VA_ARGS__), RECORD(recorder, Leave, MPI_CALL))

static inline void record_computation(Recorder *recorder, uint64_t ticks)
{
    RECORD(recorder, Enter, SOLVE);
    recorder->now += ticks;
    RECORD(recorder, Leave, SOLVE);
}

static inline void record_collective(Recorder *recorder, OTF2_CollectiveOp operation,
                                     OTF2_CommRef comm, uint32_t root, uint64_t sent,
                                     uint64_t received)
{
    OTF2_EvtWriter_MpiCollectiveBegin(recorder->events, NULL, recorder->now);
    recorder->now += 1000000000;
    RECORD(recorder, MpiCollectiveEnd, operation, comm, root, sent, received);
}

static inline OTF2_FlushType always_flush(void *data, OTF2_FileType type, OTF2_LocationRef location,
                                          void *caller, bool is_final)
{
    return OTF2_FLUSH;
}

static inline void define_communicators(OTF2_GlobalDefWriter *writer)
{
    static const uint64_t locations[] = { 107, 106, 105, 104, 103, 102, 101, 100 };
    static const uint64_t world[] = { 0, 1, 2, 3, 4, 5, 6, 7 },
                          reversed[] = { 7, 6, 5, 4, 3, 2, 1, 0 };
    const OTF2_Paradigm mpi = OTF2_PARADIGM_MPI;
    const OTF2_GroupType ranks = OTF2_GROUP_TYPE_COMM_GROUP, all = OTF2_GROUP_TYPE_COMM_LOCATIONS;
    OTF2_GlobalDefWriter_WriteGroup(writer, 4, 0, all, OTF2_PARADIGM_OPENMP, 0, 2, locations + 3);
    OTF2_GlobalDefWriter_WriteGroup(writer, 5, 0, all, mpi, 0, RANKS, locations);
    OTF2_GlobalDefWriter_WriteGroup(writer, UPPER, 0, ranks, mpi, 0, 4, reversed);
    OTF2_GlobalDefWriter_WriteGroup(writer, WORLD, 0, ranks, mpi, 0, RANKS, world);
    OTF2_GlobalDefWriter_WriteGroup(writer, LOWER, 0, ranks, mpi, OTF2_GROUP_FLAG_GLOBAL_MEMBERS, 4,
                                    reversed + 4);
    OTF2_GlobalDefWriter_WriteGroup(writer, SELF, 0, OTF2_GROUP_TYPE_COMM_SELF, mpi, 0, 0, NULL);
    for (uint32_t comm = UPPER; comm <= SELF; comm++)
        OTF2_GlobalDefWriter_WriteComm(writer, comm, 0, comm, OTF2_UNDEFINED_COMM, 0);
    OTF2_GlobalDefWriter_WriteInterComm(writer, BRIDGE, 0, UPPER, LOWER, WORLD, 0);
}

static inline void define_globals(OTF2_GlobalDefWriter *writer, const uint64_t *event_counts,
                                  uint32_t location_count)
{
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1000000000, 0, UINT64_MAX / 2, 0);
    OTF2_GlobalDefWriter_WriteString(writer, 0, "");
    OTF2_GlobalDefWriter_WriteString(writer, 1, "MPI_Neighbor_alltoall");
    OTF2_GlobalDefWriter_WriteString(writer, 2, "MPI_Ssend");
    for (uint32_t region = MPI_CALL; region <= SYNCHRONOUS_SEND; region++)
        OTF2_GlobalDefWriter_WriteRegion(
            writer, region, region > PARALLEL ? region - PARALLEL : 0, 0, 0,
            region == PARALLEL ? OTF2_REGION_ROLE_ARTIFICIAL : OTF2_REGION_ROLE_FUNCTION,
            region == SOLVE ? OTF2_PARADIGM_USER : OTF2_PARADIGM_MPI, 0, 0, 0, 0);
    OTF2_GlobalDefWriter_WriteSystemTreeNode(writer, 0, 0, 0, OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < RANKS; i++)
        OTF2_GlobalDefWriter_WriteLocationGroup(writer, i, 0, OTF2_LOCATION_GROUP_TYPE_PROCESS, 0,
                                                OTF2_UNDEFINED_LOCATION_GROUP);
    for (uint32_t i = 0; i < location_count; i++)
        OTF2_GlobalDefWriter_WriteLocation(writer, FIRST_LOCATION + i, 0,
                                           OTF2_LOCATION_TYPE_CPU_THREAD, event_counts[i],
                                           i % RANKS);
    define_communicators(writer);
}

/* Runs `program` for each rank, and `worker`, if any, on a second thread. Returns the folder, which
 * holds app.otf2, app.def and app/. */
static inline const char *write_threads(const char *name, void (*program)(Recorder *),
                                        void (*worker)(Recorder *))
{
    static const OTF2_FlushCallbacks flushing = { .otf2_pre_flush = always_flush };
    OTF2_Archive *archive =
        OTF2_Archive_Open(scratch_path(name), "app", OTF2_FILEMODE_WRITE, OTF2_CHUNK_SIZE_MIN,
                          OTF2_CHUNK_SIZE_MIN, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE);
    OTF2_Archive_SetFlushCallbacks(archive, &flushing, NULL);
    OTF2_Archive_SetSerialCollectiveCallbacks(archive);
    OTF2_Archive_OpenEvtFiles(archive);
    OTF2_Archive_OpenDefFiles(archive);
    uint64_t event_counts[2 * RANKS];
    uint32_t location_count = worker ? 2 * RANKS : RANKS;
    for (uint32_t i = 0; i < location_count; i++) {
        Recorder recorder = { OTF2_Archive_GetEvtWriter(archive, FIRST_LOCATION + i),
                              OTF2_Archive_GetDefWriter(archive, FIRST_LOCATION + i),
                              RANKS - 1 - i % RANKS, UINT64_C(1) << 60 };
        if (i < RANKS) {
            RECORD(&recorder, Enter, PARALLEL);
            program(&recorder);
            RECORD(&recorder, Leave, PARALLEL);
        } else {
            worker(&recorder);
        }
        OTF2_EvtWriter_GetNumberOfEvents(recorder.events, &event_counts[i]);
        OTF2_Archive_CloseEvtWriter(archive, recorder.events);
        OTF2_Archive_CloseDefWriter(archive, recorder.definitions);
    }
    OTF2_Archive_CloseEvtFiles(archive);
    OTF2_Archive_CloseDefFiles(archive);
    define_globals(OTF2_Archive_GetGlobalDefWriter(archive), event_counts, location_count);
    assert_int_equal(OTF2_Archive_Close(archive), OTF2_SUCCESS);
    return scratch_path(name);
}

static inline const char *write_archive(const char *name, void (*program)(Recorder *))
{
    return write_threads(name, program, NULL);
}
