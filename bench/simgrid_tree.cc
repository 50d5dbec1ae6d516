/* Messages on a fat tree in SimGrid, for bench/flows. DOWN and UP are as in weft's spec.
 * Usage: simgrid_tree DOWN UP ring BYTES
 *        simgrid_tree DOWN UP matrix FILE */
#include <simgrid/s4u.hpp>

#include <cinttypes>
#include <cstdio>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace s4u = simgrid::s4u;

constexpr double LINK_BYTES_PER_S = 100e9 / 8;
constexpr double LINK_DELAY_S = 1e-6;

using Hosts = std::vector<s4u::Host *>;

struct Flow {
    size_t destination;
    uint64_t bytes;
};

static std::vector<unsigned> read_levels(const std::string &text)
{
    std::vector<unsigned> counts;
    std::istringstream words(text);
    for (std::string word; std::getline(words, word, 'x');)
        counts.push_back(std::stoul(word));
    return counts;
}

/* SimGrid routes such a tree by the destination, as weft's dmodk does. */
static Hosts build_tree(const std::vector<unsigned> &down, const std::vector<unsigned> &up)
{
    Hosts hosts;
    s4u::ClusterCallbacks callbacks(
        [&hosts](s4u::NetZone *zone, const std::vector<unsigned long> &, unsigned long number) {
            hosts.push_back(zone->create_host("host" + std::to_string(number), 1.0)->seal());
            return std::make_pair(hosts.back()->get_netpoint(), nullptr);
        });
    s4u::FatTreeParams shape(down.size(), down, up, std::vector<unsigned>(down.size(), 1));
    s4u::create_fatTree_zone("tree", nullptr, shape, callbacks, LINK_BYTES_PER_S, LINK_DELAY_S,
                             s4u::Link::SharingPolicy::SPLITDUPLEX)
        ->seal();
    return hosts;
}

/* An allreduce: in each step a rank passes one chunk on, and waits for one. */
static void start_ring(const Hosts &hosts, uint64_t bytes, uint64_t &delivered_bytes)
{
    size_t count = hosts.size();
    for (size_t rank = 0; rank < count; rank++) {
        s4u::Mailbox *own = s4u::Mailbox::by_name(std::to_string(rank));
        s4u::Mailbox *next = s4u::Mailbox::by_name(std::to_string((rank + 1) % count));
        s4u::Actor::create("rank", hosts[rank], [=, &delivered_bytes] {
            uint64_t chunk_bytes = bytes / count;
            for (size_t step = 0; step < 2 * (count - 1); step++) {
                s4u::CommPtr sending = next->put_async(&chunk_bytes, chunk_bytes);
                own->get<uint64_t>();
                sending->wait();
                delivered_bytes += chunk_bytes;
            }
        });
    }
}

/* Each host's flows, from the connection matrices that bench/flows writes. */
static std::vector<std::vector<Flow>> read_matrix(const char *path, size_t host_count)
{
    std::vector<std::vector<Flow>> flows(host_count);
    std::ifstream file(path);
    for (std::string line; std::getline(file, line);) {
        size_t source;
        Flow flow;
        if (std::sscanf(line.c_str(), "%zu->%zu id %*u start 0 size %" SCNu64, &source,
                        &flow.destination, &flow.bytes) == 3)
            flows.at(source).push_back(flow);
    }
    return flows;
}

static void start_matrix(const Hosts &hosts, const char *path, uint64_t &delivered_bytes)
{
    std::vector<std::vector<Flow>> flows = read_matrix(path, hosts.size());
    for (size_t source = 0; source < hosts.size(); source++)
        s4u::Actor::create("sender", hosts[source], [&, source, own = flows[source]] {
            std::vector<s4u::CommPtr> sending;
            sending.reserve(own.size());
            for (const Flow &flow : own)
                sending.push_back(
                    s4u::Comm::sendto_async(hosts[source], hosts.at(flow.destination), flow.bytes));
            for (size_t i = 0; i < own.size(); i++) {
                sending[i]->wait();
                delivered_bytes += own[i].bytes;
            }
        });
}

int main(int argc, char **argv)
{
    s4u::Engine engine(&argc, argv);
    if (argc != 5) {
        std::fputs("Usage: simgrid_tree DOWN UP ring BYTES | DOWN UP matrix FILE\n", stderr);
        return 2;
    }
    for (const char *setting :
         { "network/model:CM02", "network/TCP-gamma:0", "network/crosstraffic:0" })
        s4u::Engine::set_config(setting);
    /* SimGrid counts the hosts' own links as a level of parents. */
    Hosts hosts = build_tree(read_levels(argv[1]), read_levels(std::string("1x") + argv[2]));
    uint64_t delivered_bytes = 0;
    if (std::string(argv[3]) == "ring")
        start_ring(hosts, std::stoull(argv[4]), delivered_bytes);
    else
        start_matrix(hosts, argv[4], delivered_bytes);
    engine.run();
    std::printf("{\"completion_ns\": %.0f, \"messages\": {\"bytes\": %" PRIu64 "}}\n",
                s4u::Engine::get_clock() * 1e9, delivered_bytes);
}
