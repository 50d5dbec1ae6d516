#include "calibration/nccl_runs.h"

#include "base/findings.h"

#include <math.h>
#include <string.h>

#define WITHOUT_MPI                                                                                \
    "each process ran alone, so nothing crossed the network. That happens when mpirun or srun "    \
    "starts an nccl-tests that was built without MPI: build it with 'make MPI=1', and under srun " \
    "add --mpi=pmix"

typedef struct {
    const WeftText *text;
    const WeftNcclTable *table;
    WeftLogHints hints;
    double least_factor, most_factor; /* of bus bandwidth, as all the rows allow */
    double block_count;

    WeftCollectiveKind kind;
    uint32_t nodes, gpus_per_node;
    GPtrArray *inferences; /* of literals */
} Run;

#define refuse_run(error, run, ...)                                                                \
    weft_refuse_line(error, (run)->text, (run)->table->line, __VA_ARGS__)

static void infer(const Run *run, const char *what)
{
    g_ptr_array_add(run->inferences, (void *)what);
}

static void pool_rows(Run *run)
{
    const GArray *rows = run->table->rows;
    run->most_factor = INFINITY;
    for (unsigned i = 0; i < rows->len; i++) {
        const WeftNcclRow *row = &g_array_index(rows, WeftNcclRow, i);
        run->least_factor = fmax(run->least_factor, row->least_factor);
        run->most_factor = fmin(run->most_factor, row->most_factor);
        run->block_count = fmax(run->block_count, round(row->block_count));
    }
}

/* nccl-tests cannot check these two in place, so it prints N/A there. */
static bool is_exchange(const WeftNcclTable *table)
{
    return table->checks_out_of_place && !table->checks_in_place;
}

static bool is_unsupported(const Run *run)
{
    const WeftNcclTable *table = run->table;
    if (table->program)
        return !weft_collective_named_in(table->program) || strstr(table->program, "alltoallv");
    /* An allreduce has a factor of 1 only on two ranks. */
    bool has_unit_factor = run->least_factor > 0.9 && run->most_factor < 1.1;
    return run->block_count == 1 && !table->has_root &&
           (is_exchange(table) || (has_unit_factor && table->listed_ranks > 2));
}

/* The two kinds that the columns leave open, which may be one. */
static void kinds_by_columns(const Run *run, WeftCollectiveKind kinds[2])
{
    const WeftNcclTable *table = run->table;
    if (run->block_count == 1) {
        kinds[0] = kinds[1] = !table->has_operation ? WEFT_BROADCAST
                              : table->has_root     ? WEFT_REDUCE
                                                    : WEFT_ALLREDUCE;
    } else if (table->has_operation) {
        kinds[0] = kinds[1] = WEFT_REDUCE_SCATTER;
    } else if (table->has_root) {
        kinds[0] = WEFT_GATHER;
        kinds[1] = WEFT_SCATTER;
    } else {
        /* Before there was a root column, only the all-to-all had a heading for its operation. */
        bool exchanges = is_exchange(table) || (!table->has_root_column && table->heads_operation);
        bool gathers = !exchanges && (table->checks_in_place || !table->has_root_column);
        kinds[0] = exchanges ? WEFT_ALLTOALL : WEFT_ALLGATHER;
        kinds[1] = gathers ? WEFT_ALLGATHER : WEFT_ALLTOALL;
    }
}

static bool find_kind(Run *run, GError **error)
{
    if (run->table->program) {
        run->kind = weft_collective_named_in(run->table->program);
        return true;
    }
    WeftCollectiveKind kinds[2];
    kinds_by_columns(run, kinds);
    g_autofree char *file_name = g_path_get_basename(run->text->name);
    const struct {
        WeftCollectiveKind kind;
        const char *inference;
    } clues[] = {
        { kinds[0] == kinds[1] ? kinds[0] : WEFT_NO_COLLECTIVE, "the collective from the columns" },
        { run->table->mentioned, "the collective from the command above it" },
        { run->hints.kind, "the collective from traffic.pattern" },
        { weft_collective_named_in(file_name), "the collective from the file's name" },
    };
    for (size_t i = 0; i < G_N_ELEMENTS(clues); i++)
        if (clues[i].kind == kinds[0] || clues[i].kind == kinds[1]) {
            run->kind = clues[i].kind;
            infer(run, clues[i].inference);
            return true;
        }
    return refuse_run(error, run,
                      "the log does not name its collective, and these columns suit two; set "
                      "traffic.pattern=%s or traffic.pattern=%s",
                      weft_collective_name(kinds[0]), weft_collective_name(kinds[1]));
}

typedef struct {
    double least, most;
} Ranks;

static Ranks ranks_by_rows(const Run *run)
{
    if (weft_collective_has_blocks(run->kind))
        return (Ranks){ run->block_count, run->block_count };
    if (run->kind != WEFT_ALLREDUCE)
        return (Ranks){ 1, INFINITY };
    /* The factor is 2 (n - 1) / n. */
    return (Ranks){ run->least_factor < 2 ? ceil(2 / (2 - run->least_factor)) : (double)INFINITY,
                    run->most_factor < 2 ? floor(2 / (2 - run->most_factor)) : (double)INFINITY };
}

/* False unless the Rank lines are all there. */
static bool lists_all_ranks(const WeftNcclTable *table, Ranks ranks)
{
    return table->listed_ranks == table->highest_rank + 1 && table->listed_ranks >= ranks.least &&
           table->listed_ranks <= ranks.most;
}

static bool take_listed_nodes(Run *run, GError **error)
{
    run->nodes = g_hash_table_size(run->table->hosts);
    run->gpus_per_node = run->table->listed_ranks / run->nodes;
    GHashTableIter hosts;
    g_hash_table_iter_init(&hosts, run->table->hosts);
    for (void *name, *count; g_hash_table_iter_next(&hosts, &name, &count);)
        if (GPOINTER_TO_UINT(count) != run->gpus_per_node)
            return refuse_run(error, run,
                              "its %u ranks are spread unevenly over %u hosts; measure with as "
                              "many GPUs on each",
                              run->table->listed_ranks, run->nodes);
    return true;
}

static bool infer_nodes(Run *run, Ranks ranks, GError **error)
{
    uint32_t gpus = run->hints.gpus_per_node;
    if (gpus == 0)
        return refuse_run(error, run,
                          "the log does not list all its ranks, so it does not say how many GPUs "
                          "a node has; set node.gpus or node.preset");
    ranks.least = fmax(ranks.least, run->table->highest_rank + 1);
    double fewest = ceil(ranks.least / gpus), most = floor(ranks.most / gpus);
    run->gpus_per_node = gpus;
    if (fewest == most && ranks.most <= WEFT_MOST_MEASURED_RANKS) {
        run->nodes = (uint32_t)most;
        infer(run, run->kind == WEFT_ALLREDUCE ? "the nodes from busbw and node.gpus"
                                               : "the nodes from size, count and node.gpus");
        return true;
    }
    if (fewest > most)
        return refuse_run(error, run,
                          "the rows are of %.0f ranks, which do not fill nodes of %u GPUs; keep "
                          "the log's Rank lines, or set node.gpus to what the run used",
                          ranks.least, gpus);
    run->nodes = run->hints.nodes;
    infer(run, "the nodes from traffic.hosts");
    return (run->nodes >= fewest && run->nodes <= most) ||
           refuse_run(error, run,
                      "the log does not list all its ranks, and its bandwidths do not fix their "
                      "number; keep the Rank lines, or name the run's nodes in traffic.hosts");
}

static bool find_nodes(Run *run, GError **error)
{
    Ranks ranks = ranks_by_rows(run);
    if (run->least_factor > run->most_factor * 1.001 || ranks.least > WEFT_MOST_MEASURED_RANKS)
        return refuse_run(error, run,
                          "the bus bandwidths from here on suit no one number of ranks; keep each "
                          "run's heading above its rows");
    if (ranks.most < ranks.least)
        ranks = (Ranks){ ranks.most, ranks.least };
    bool is_listed = lists_all_ranks(run->table, ranks);
    if (ranks.most < 2 || (is_listed && run->table->listed_ranks == 1))
        return refuse_run(error, run, "this run has one rank: " WITHOUT_MPI);
    return is_listed ? take_listed_nodes(run, error) : infer_nodes(run, ranks, error);
}

static void add_benchmark(WeftMeasured *measured, const Run *run)
{
    WeftBenchmark *benchmark = weft_measured_add(measured, run->text, run->table->line);
    benchmark->kind = run->kind;
    benchmark->nodes = run->nodes;
    benchmark->gpus_per_node = run->gpus_per_node;
    infer(run, NULL);
    if (run->inferences->len > 1)
        benchmark->inferred = g_strjoinv("; ", (char **)run->inferences->pdata);
    for (unsigned i = 0; i < run->table->rows->len; i++)
        g_array_append_val(benchmark->timings,
                           g_array_index(run->table->rows, WeftNcclRow, i).timing);
}

static bool is_on_one_host(const WeftNcclTable *table)
{
    return g_hash_table_size(table->hosts) == 1 && table->first_ranks == 1;
}

/* Their lines are either mixed, or one host's follow another's. */
static bool is_one_of_lone_runs(const Run *run, const Run *before)
{
    const WeftNcclTable *table = run->table;
    if (table->first_ranks > 1 && !table->is_split)
        return table->listed_ranks >= table->first_ranks * (table->highest_rank + 1) &&
               g_hash_table_size(table->hosts) <= table->first_ranks;
    return before->table && is_on_one_host(table) && is_on_one_host(before->table) &&
           table->highest_rank == before->table->highest_rank &&
           run->block_count == before->block_count &&
           table->has_operation == before->table->has_operation &&
           g_strcmp0(table->program, before->table->program) == 0 &&
           !g_str_equal(table->first_host, before->table->first_host);
}

static const char *reason_to_leave_out(const Run *run)
{
    if (run->table->is_split)
        return "NCCL_TESTS_SPLIT ran several groups at once here, and only a run of one group can "
               "be fitted";
    return is_unsupported(run) ? "this run is of sendrecv or another test that is not fitted; "
                                 "measure all_reduce_perf, all_gather_perf or alltoall_perf"
                               : NULL;
}

bool weft_add_nccl_runs(WeftMeasured *measured, const WeftText *text, const GPtrArray *tables,
                        WeftLogHints hints, GError **error)
{
    Run before = { 0 };
    for (unsigned i = 0; i < tables->len; i++) {
        g_autoptr(GPtrArray) inferences = g_ptr_array_new();
        Run run = { text, tables->pdata[i], hints, .inferences = inferences };
        pool_rows(&run);
        if (is_one_of_lone_runs(&run, &before))
            return refuse_run(error, &run, "this log holds several single-host runs: " WITHOUT_MPI);
        before = run;
        const char *reason = reason_to_leave_out(&run);
        if (reason && tables->len == 1)
            return refuse_run(error, &run, "%s", reason);
        if (reason)
            weft_add_finding(measured->warnings, "run-left-out", "%s:%zu: %s", text->name,
                             run.table->line, reason);
        else if (find_kind(&run, error) && find_nodes(&run, error))
            add_benchmark(measured, &run);
        else
            return false;
    }
    return true;
}
