#include "workload/traffic.h"

#include "config/classes.h"
#include "config/declaring.h"
#include "workload/algorithms/algorithms.h"
#include "workload/members.h"
#include "workload/traces/trace.h"
#include "workload/training/training.h"

#define LOWEST_LOAD 1e-9
#define USUAL_SIZE "1KiB"

static WEFT_CHOICES(arrivals_at, "poisson", "constant", "bursty");

static bool check_sizes(const char *text, GError **error)
{
    WeftSizes sizes;
    return weft_parse_sizes(text, &sizes, error);
}

const WeftSetting weft_traffic_settings[] = {
    { "traffic.pattern", WEFT_SETTING_CHOICE, "uniform", .choices = weft_pattern_name_at,
      .help = "who sends to whom" },
    { "traffic.load", WEFT_SETTING_REAL, "auto", LOWEST_LOAD, WEFT_MOST_LOAD,
      .help = "offered share of each host's link rate, up to 1, or 6 if it drives six links; auto: "
              "0.2, or "
              "1 if the traffic is finite" },
    { "traffic.interval", WEFT_SETTING_TIME, "auto", 1, 1e15,
      .help = "mean time between a host's messages: another way to give traffic.load" },
    { "traffic.size", WEFT_SETTING_TEXT, USUAL_SIZE, .check = check_sizes,
      .help = "message size, or uniform:64B-4KiB, exponential:1KiB, mix:64B@9+4KiB@1, cdf:FILE" },
    { "traffic.size_unit", WEFT_SETTING_SIZE, "auto", 1, 1 << 30,
      .help = "what a size of 1 in a cdf:FILE stands for, as 1460B for packets; auto: a byte" },
    { "traffic.arrivals", WEFT_SETTING_CHOICE, "auto", .choices = arrivals_at,
      .help = "when messages are made; auto: poisson, or constant if the traffic is finite" },
    { "traffic.burst", WEFT_SETTING_REAL, "8", 1, 1e6, .needs = "traffic.arrivals=bursty",
      .help = "mean number of back-to-back messages in a burst, for bursty arrivals" },
    { "traffic.hosts", WEFT_SETTING_TEXT, "all",
      .help = "who takes part: a Slurm host list such as node[01-16], or a class" },
    { "traffic.include_self", WEFT_SETTING_FLAG, "false",
      .help = "whether a host may send to itself, through its switch" },
    { "traffic.source", WEFT_SETTING_TEXT, "auto",
      .help = "who sends in ping-pong, stream, multicast, or a collective's root (auto: the first "
              "host); in incast (all)" },
    { "traffic.destination", WEFT_SETTING_TEXT, "auto",
      .help =
          "receiver for ping-pong and stream (auto: the last host), incast and hotspot (first)" },
    { "traffic.messages", WEFT_SETTING_COUNT, "auto", 1, 1e12,
      .help = "messages from each sender, or rounds of a collective; auto: no end, but 1 round, "
              "100 in all for ping-pong, 1000 for stream" },
    { "traffic.endless", WEFT_SETTING_FLAG, "false",
      .help =
          "whether a collective or motif repeats for as long as jobs run, as their background" },
    { "traffic.shift", WEFT_SETTING_COUNT, "auto", 0, WEFT_MAX_HOSTS,
      .needs = "traffic.pattern=shift",
      .help = "how many hosts on the shift pattern sends; auto: half of them" },
    { "traffic.hotspot_share", WEFT_SETTING_REAL, "0.1", 0, 1, .needs = "traffic.pattern=hotspot",
      .help = "share of the hotspot pattern's messages aimed at traffic.destination" },
    { "collective.algorithm", WEFT_SETTING_TEXT, "auto", .is_per_class = true,
      .needs = WEFT_WITH_COLLECTIVE,
      .help =
          "how a collective is carried out, as ring or two-phase; auto: by size, shape and model" },
    { 0 },
};

static bool check_endpoint_keys(const WeftPattern *pattern, const WeftSettings *settings,
                                GError **error)
{
    if (!pattern->takes_source && !weft_settings_is_auto(settings, "traffic.source"))
        return weft_refuse(error,
                           "traffic.source means nothing to %s traffic; set traffic.pattern "
                           "to ping-pong, stream, incast, multicast or a collective with a root",
                           pattern->name);
    if (!pattern->takes_destination && !weft_settings_is_auto(settings, "traffic.destination"))
        return weft_refuse(error,
                           "traffic.destination means nothing to %s traffic; set "
                           "traffic.pattern to ping-pong, stream, incast or hotspot",
                           pattern->name);
    return true;
}

static void read_timing(WeftTraffic *traffic, WeftSettings *settings)
{
    traffic->repeats_endlessly = weft_settings_flag(settings, "traffic.endless");
    if (traffic->pattern->usual_messages && !traffic->repeats_endlessly)
        weft_settings_resolve(settings, "traffic.messages", traffic->pattern->usual_messages);
    bool is_finite = weft_traffic_ends(settings);
    weft_settings_resolve(settings, "traffic.arrivals", is_finite ? "constant" : "poisson");
    traffic->message_count = is_finite ? weft_settings_count(settings, "traffic.messages") : 0;
    traffic->start_ps = is_finite ? weft_settings_time_ps(settings, "job.start") : 0;
    traffic->arrivals = (WeftArrivals)weft_settings_choice(settings, "traffic.arrivals");
    traffic->burst_messages = weft_settings_real(settings, "traffic.burst");
}

/* A class draws by its name, so that its messages are the same whatever others run beside it. */
static uint64_t own_seed(const WeftSettings *settings)
{
    const char *name = weft_settings_class_name(settings, 0);
    return weft_settings_count(settings, "run.seed") ^
           (name ? (uint64_t)g_str_hash(name) << 32 : 0);
}

/* The graph decides who sends what. Estimates and loads need only which members send at all, and
 * about how much. The members are still in the order of the ranks. */
static void outline_graph(WeftTraffic *traffic)
{
    const double endless_bytes = 1 << 20;
    const WeftTaskGraph *graph = traffic->graph;
    uint32_t *partners = traffic->demand.partners;
    double bytes = 0;
    for (uint32_t i = 0; i < graph->task_count; i++) {
        const WeftTask *task = &graph->tasks[i];
        if (task->kind == WEFT_TASK_COMPUTE || task->kind == WEFT_TASK_RECEIVE)
            continue;
        uint32_t rail =
            task->kind == WEFT_TASK_SEND ? task->nic % traffic->placement.rail_count : 0;
        uint32_t first = rail * traffic->placement.host_count;
        uint32_t member = first + traffic->placement.host_places[task->rank];
        traffic->sender_count += partners[member] == WEFT_NONE;
        partners[member] = first + traffic->placement.host_places[task->peer];
        bytes += task->bytes == WEFT_ENDLESS ? endless_bytes : (double)task->bytes;
    }
    /* Loads are shares of the senders' rates, so there must be one. */
    if (traffic->sender_count == 0) {
        partners[0] = 0;
        traffic->sender_count = 1;
    }
    traffic->sizes = (WeftSizes){ .smallest_bytes = 1,
                                  .largest_bytes = WEFT_MAX_TASK_BYTES,
                                  .mean_bytes = MAX(1, bytes / traffic->sender_count) };
}

static bool read_trace(WeftTraffic *traffic, const WeftHostPool *pool, const WeftSettings *settings,
                       GError **error)
{
    if (!weft_trace_stands_for_all(settings)) {
        traffic->graph = weft_trace_graph(settings, error);
        return traffic->graph != NULL;
    }
    WeftPlacement all;
    if (!weft_place_ranks(&all, pool, settings, 0, 1, traffic->seed, error))
        return false;
    weft_placement_clear(&all);
    WeftOpenRanks ranks = { weft_settings_is_auto(settings, "job.ranks") ? 0 : all.rank_count,
                            all.rank_count };
    traffic->graph = traffic->own_graph = weft_trace_graph_for_all(settings, ranks, error);
    return traffic->graph != NULL;
}

static bool start_trace(WeftTraffic *traffic, const WeftHostPool *pool, WeftSettings *settings,
                        GError **error)
{
    static const WeftPattern replay = { .name = "trace" };
    *traffic = (WeftTraffic){ .pattern = &replay, .seed = own_seed(settings) };
    if (!read_trace(traffic, pool, settings, error) ||
        !weft_choose_members(traffic, pool, settings, error))
        return false;
    if (!traffic->graph->is_endless) {
        traffic->message_count = 1;
        traffic->start_ps = weft_settings_time_ps(settings, "job.start");
    }
    outline_graph(traffic);
    return weft_check_members_reach(&traffic->demand, pool->fabric, error) &&
           weft_settle_placement(traffic, pool->fabric, error);
}

/* A size that all classes share, or a preset's, is meant for other traffic. */
static bool disown_size(const WeftPattern *pattern, WeftSettings *settings, GError **error)
{
    weft_settings_disown(settings, "traffic.size", USUAL_SIZE);
    return weft_settings_class_name(settings, 0) ||
           weft_settings_is_initial(settings, "traffic.size") ||
           weft_refuse(error, "traffic.size means nothing to %s; set motif.size", pattern->name);
}

static bool build_training(WeftTraffic *traffic, const WeftMotifInput *input, GError **error)
{
    const WeftTraining *training = traffic->training = weft_training_new(input, error);
    if (!training)
        return false;
    traffic->graph = training->graph;
    if (traffic->repeats_endlessly)
        training->graph->repeats = WEFT_ENDLESS;
    traffic->sizes =
        (WeftSizes){ .smallest_bytes = 1,
                     .largest_bytes = WEFT_MAX_TASK_BYTES,
                     .mean_bytes = weft_activation_bytes(&training->model, &training->split) };
    return true;
}

static bool build_motif(WeftTraffic *traffic, WeftSettings *settings, GError **error)
{
    const WeftPlacement *placement = &traffic->placement;
    if (!traffic->pattern->motif)
        return true;
    if (!traffic->pattern->takes_size && !disown_size(traffic->pattern, settings, error))
        return false;
    WeftMotifInput input = { settings, placement->rank_count,
                             weft_ranks_per_node(placement->seats, placement->rank_count),
                             placement->seats };
    if (traffic->pattern->motif == weft_motif_training && weft_has_model(settings))
        return build_training(traffic, &input, error);
    traffic->graph = traffic->own_graph = weft_motif_graph(traffic->pattern->motif, &input, error);
    if (!traffic->graph)
        return false;
    if (traffic->repeats_endlessly)
        traffic->own_graph->repeats = WEFT_ENDLESS;
    double mean_bytes = traffic->pattern->takes_size
                            ? traffic->sizes.mean_bytes
                            : (double)weft_settings_bytes(settings, "motif.size");
    traffic->sizes = (WeftSizes){ .smallest_bytes = 1,
                                  .largest_bytes = WEFT_MAX_TASK_BYTES,
                                  .mean_bytes = mean_bytes };
    return true;
}

/* Every rank must wait for another host in each round, or it would run ahead without limit. */
static bool check_endless(const WeftTraffic *traffic, GError **error)
{
    const WeftPattern *pattern = traffic->pattern;
    bool holds_all = pattern->motif || (pattern->collective && !pattern->takes_source &&
                                        pattern->collective != WEFT_SCAN);
    if (traffic->repeats_endlessly && !holds_all)
        return weft_refuse(error,
                           "traffic.endless is for motifs, and collectives in which all ranks wait "
                           "for all; not for %s",
                           pattern->name);
    return !traffic->repeats_endlessly || traffic->demand.member_count > 1 ||
           weft_refuse(error, "traffic.endless needs ranks on two or more hosts");
}

bool weft_traffic_ends(const WeftSettings *settings)
{
    return !weft_settings_flag(settings, "traffic.endless") &&
           (weft_chosen_pattern(settings)->usual_messages ||
            !weft_settings_is_auto(settings, "traffic.messages"));
}

bool weft_traffic_init(WeftTraffic *traffic, const WeftHostPool *pool, WeftSettings *settings,
                       GError **error)
{
    if (weft_has_trace(settings))
        return start_trace(traffic, pool, settings, error);
    const WeftFabric *fabric = pool->fabric;
    *traffic = (WeftTraffic){
        .pattern = weft_chosen_pattern(settings),
        .seed = own_seed(settings),
    };
    read_timing(traffic, settings);
    traffic->collective.kind = traffic->pattern->collective;
    if (traffic->collective.kind == WEFT_BARRIER)
        weft_settings_disown(settings, "traffic.size", WEFT_BARRIER_SIZE);
    WeftPatternInput input = { fabric, settings, &traffic->demand, traffic->seed,
                               &traffic->collective.root };
    return weft_read_sizes(settings, &traffic->sizes, error) &&
           check_endpoint_keys(traffic->pattern, settings, error) &&
           weft_choose_members(traffic, pool, settings, error) &&
           weft_pair_up_members(traffic, &input, error) &&
           weft_settle_placement(traffic, fabric, error) && check_endless(traffic, error) &&
           build_motif(traffic, settings, error);
}

bool weft_traffic_plan_collective(WeftTraffic *traffic, const WeftGrid *grid, uint32_t grain_bytes,
                                  const WeftAlgorithm *const *machines_own, WeftSettings *settings,
                                  GError **error)
{
    WeftCollective *collective = &traffic->collective;
    if (traffic->sizes.smallest_bytes != traffic->sizes.largest_bytes)
        return weft_refuse(error, "traffic.size: %s needs one size, not a distribution",
                           traffic->pattern->name);
    if (collective->root == WEFT_NONE && !weft_settings_is_auto(settings, "traffic.source")) {
        g_set_error(error, WEFT_ERROR, WEFT_ERROR_FAULT,
                    "the faults cut off traffic.source, the root of the %s",
                    traffic->pattern->name);
        return false;
    }
    const WeftPlacement *placed = traffic->placement.hosts ? &traffic->placement : NULL;
    if (!placed)
        traffic->placement.seats = weft_seats_on_hosts(
            collective->fabric, settings, traffic->demand.members, traffic->demand.member_count);
    *collective =
        (WeftCollective){ .kind = collective->kind,
                          .rank_count = placed ? placed->rank_count : traffic->demand.member_count,
                          .root = collective->root == WEFT_NONE ? 0 : collective->root,
                          .hosts = placed ? placed->hosts : traffic->demand.members,
                          .seats = traffic->placement.seats,
                          .bytes = traffic->sizes.largest_bytes,
                          .grain_bytes = grain_bytes,
                          .grid = grid ? *grid : (WeftGrid){ 0 },
                          .fabric = collective->fabric,
                          .down_ps = collective->down_ps,
                          .links = collective->links,
                          .seed = traffic->seed,
                          .settings = settings };
    if (!weft_collective_check_algorithm(settings, 1u << collective->kind, machines_own, error) ||
        !weft_collective_choose(collective, machines_own, error))
        return false;
    weft_settings_resolve(settings, "collective.algorithm", collective->algorithm->name);
    return true;
}

static bool resolve_load_by_interval(const WeftTraffic *traffic, double host_bits_per_s,
                                     double full_load, WeftSettings *settings, GError **error)
{
    if (!weft_settings_is_auto(settings, "traffic.load"))
        return weft_refuse(error, "traffic.load and traffic.interval both set the sending rate; "
                                  "set one of them to auto");
    double load = weft_sending_ps(traffic->sizes.mean_bytes, host_bits_per_s) /
                  (double)weft_settings_time_ps(settings, "traffic.interval");
    if (load > full_load || load < LOWEST_LOAD)
        return weft_refuse(error,
                           "traffic.interval: a message every %s is a load of %.3g, and "
                           "loads run from %g to %g",
                           weft_settings_text(settings, "traffic.interval"), load, LOWEST_LOAD,
                           full_load);
    weft_settings_resolve(settings, "traffic.load", weft_format_real(load).text);
    return weft_settings_set(settings, "traffic.interval", "auto", error);
}

bool weft_check_load(double load, double full_load, GError **error)
{
    return load <= full_load ||
           weft_refuse(error, "traffic.load: these hosts can offer at most %g, not %g", full_load,
                       load);
}

bool weft_traffic_set_load(WeftTraffic *traffic, double host_bits_per_s, double full_load,
                           WeftSettings *settings, GError **error)
{
    if (!weft_settings_is_auto(settings, "traffic.interval") &&
        !resolve_load_by_interval(traffic, host_bits_per_s, full_load, settings, error))
        return false;
    weft_settings_resolve(settings, "traffic.load", traffic->message_count ? "1" : "0.2");
    traffic->load = weft_settings_real(settings, "traffic.load");
    return weft_check_load(traffic->load, full_load, error);
}

void weft_traffic_clear(WeftTraffic *traffic)
{
    weft_collective_clear(&traffic->collective);
    g_free(traffic->demand.members);
    g_free(traffic->demand.partners);
    g_free(traffic->demand.planes);
    weft_placement_clear(&traffic->placement);
    g_clear_pointer(&traffic->own_graph, weft_task_graph_free);
    g_clear_pointer(&traffic->training, weft_training_free);
}
