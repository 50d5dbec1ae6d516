/* Uniform traffic on a torus in ns-3, for bench/peers. Usage: ns3_torus SIDE LOAD NANOSECONDS
 *
 * It asks as little of ns-3 as a network of point-to-point links can. There is no IP, socket or
 * application, and no link to a host: a device's receive callback hands the packet to the next. */
#include <ns3/core-module.h>
#include <ns3/network-module.h>
#include <ns3/point-to-point-module.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <random>
#include <string>
#include <vector>

using namespace ns3;

constexpr uint32_t DIMENSIONS = 3;
constexpr uint32_t PAYLOAD_BYTES = 254; /* the device adds 2 */
constexpr double PACKET_NS = 8;
constexpr uint16_t PROTOCOL = 0x0800; /* the device takes only those of IP */

class Torus
{
  public:
    Torus(uint32_t side, double load)
        : side(side), outputs(side * side * side), gap_ns(load / PACKET_NS)
    {
        NodeContainer nodes;
        nodes.Create(outputs.size());
        PointToPointHelper links;
        links.SetDeviceAttribute("DataRate", StringValue("256Gbps"));
        links.SetChannelAttribute("Delay", StringValue("5ns"));
        links.DisableFlowControl();
        for (uint32_t node = 0; node < outputs.size(); node++) {
            for (uint32_t axis = 0, stride = 1; axis < DIMENSIONS; axis++, stride *= side) {
                uint32_t at = node / stride % side;
                uint32_t next = node - at * stride + (at + 1) % side * stride;
                NetDeviceContainer ends = links.Install(nodes.Get(node), nodes.Get(next));
                attach(node, 2 * axis, ends.Get(0));
                attach(next, 2 * axis + 1, ends.Get(1));
            }
            plan_packet(node);
        }
    }

    uint64_t traversals = 0;

  private:
    void attach(uint32_t node, uint32_t port, const Ptr<NetDevice> &device)
    {
        outputs[node][port] = device;
        device->SetReceiveCallback(MakeCallback(&Torus::receive, this));
    }

    void plan_packet(uint32_t node)
    {
        Simulator::Schedule(NanoSeconds(std::llround(gap_ns(random))), &Torus::inject, this, node);
    }

    /* A table by the packet's serial number costs less than a header or a tag. */
    void inject(uint32_t node)
    {
        Ptr<Packet> packet = Create<Packet>(PAYLOAD_BYTES);
        destinations.resize(packet->GetUid() + 1);
        destinations.back() = random() % outputs.size();
        forward(node, packet);
        plan_packet(node);
    }

    /* The device has finished with the packet, so it need not be copied. */
    // NOLINTNEXTLINE(performance-unnecessary-value-param): ns-3 fixes the signature.
    bool receive(Ptr<NetDevice> device, Ptr<const Packet> packet, uint16_t, const Address &)
    {
        forward(device->GetNode()->GetId(), ConstCast<Packet>(packet));
        return true;
    }

    /* In dimension order. Half-way round a ring, odd packets go one way and even ones the other. */
    void forward(uint32_t node, const Ptr<Packet> &packet)
    {
        traversals++;
        uint64_t serial = packet->GetUid();
        uint32_t from = node, to = destinations[serial];
        for (uint32_t axis = 0; axis < DIMENSIONS; axis++, from /= side, to /= side) {
            uint32_t ahead = (to % side + side - from % side) % side;
            if (ahead == 0)
                continue;
            bool goes_back = 2 * ahead + serial % 2 > side;
            outputs[node][2 * axis + goes_back]->Send(packet, nowhere, PROTOCOL);
            return;
        }
    }

    uint32_t side;
    std::vector<std::array<Ptr<NetDevice>, 2 * DIMENSIONS>> outputs;
    std::vector<uint32_t> destinations;
    std::mt19937 random;
    std::exponential_distribution<double> gap_ns;
    Address nowhere;
};

int main(int argc, char **argv)
{
    if (argc != 4) {
        std::fputs("Usage: ns3_torus SIDE LOAD NANOSECONDS\n", stderr);
        return 2;
    }
    /* Faster here than the default, the heap and the calendar. */
    Simulator::SetScheduler(ObjectFactory("ns3::PriorityQueueScheduler"));
    Torus torus(std::stoul(argv[1]), std::stod(argv[2]));
    Simulator::Stop(NanoSeconds(std::stoul(argv[3])));
    std::clock_t start = std::clock();
    Simulator::Run();
    std::printf("{\"packet_hops\": %" PRIu64 ", \"cpu_s\": %.3f}\n", torus.traversals,
                static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    Simulator::Destroy();
}
