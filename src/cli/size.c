#include "experiment/size.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/progress.h"

static const OwnOption own_options[] = {
    { "--hosts", "N", "the hosts to join" },
    { "--nodes", "N", "or the nodes, each with a host on every rail" },
    { "--rails", "R", "wire the nodes by rail: each rail has leaves of its own" },
    { "--storage", "N", "N storage hosts besides" },
    { "--management", "N", "N management hosts besides" },
    { "--ports", "P[,P...]", "the ports of a switch; a list goes by level, leaves first" },
    { "--oversubscription", "3:1", "the most that a leaf's host ports may outnumber its uplinks" },
    { "--spare-ports", "N", "keep N ports of every switch free" },
    { "--split", "N", "put N hosts on each host port of a leaf, with splitters" },
    { "--uneven", "", "let uplinks spread unevenly over the top switches" },
    { "--grow-to", "N[,N...]", "design for N hosts or nodes, and list what each phase adds" },
    { "--levels", "L", "use L levels; without hosts, the largest such tree" },
    { "--top", "T[,T...]", "the full tree with T top switches; a list adds levels" },
    { "--catalogue", "FILE.csv", "take prices, power and heights from a catalogue" },
    { "--rank", "BY", "rank by switches, cost or power" },
    { "--topology", "NAME[,NAME]", "set a torus or a dragonfly beside the trees" },
    { "--design", "N", "show the parts and phases of design N, not of the first" },
    { "--parts", "", "give only the parts list, as text or CSV" },
    { "--simulate", "", "measure each design's latency and throughput" },
    { 0 },
};

static bool execute(const Arguments *arguments, GError **error)
{
    const char *catalogue = json_string_value(json_object_get(arguments->own, "catalogue"));
    if (catalogue && !check_input_survives(arguments, catalogue, error))
        return false;
    g_autoptr(ProgressLine) line = start_progress(arguments);
    WeftRunOptions options = run_options(line, arguments);
    g_autoptr(json_t) document =
        weft_size(arguments->registry, arguments->own, (const char **)arguments->assignments->pdata,
                  &options, error);
    stop_progress(line);
    return document && deliver(arguments, &weft_size_report, document, error);
}

const Command size_command = {
    .name = "size",
    .synopsis = "--hosts N --ports P [key=value ...]",
    .purpose = "Design a network: what to buy for a number of hosts",
    .examples = "  weft size --hosts 1000 --ports 40\n"
                "  weft size --hosts 108 --ports 48 --oversubscription 3:1 --simulate\n"
                "  weft size --nodes 127 --rails 8 --ports 64 --catalogue examples/catalogue.csv\n"
                "  weft size --hosts 200 --ports 40 -o designs.html\n"
                "  weft size --ports 36 --levels 3\n",
    .takes_settings = true,
    .options = OPTIONS_OF_RESULTS | OPTION_THREADS,
    .own_options = own_options,
    .execute = execute,
};
