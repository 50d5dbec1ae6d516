/* Uniform traffic on a torus in ns-3, for bench/peers, with and without its IP stack.
 * Usage: ns3_torus SIDE LOAD NANOSECONDS bare|udp */
#include <ns3/core-module.h>
#include <ns3/internet-module.h>
#include <ns3/network-module.h>
#include <ns3/point-to-point-module.h>

#include <array>
#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <memory>
#include <random>
#include <string>
#include <vector>

using namespace ns3;

constexpr uint32_t DIMENSIONS = 3;
constexpr uint32_t PAYLOAD_BYTES = 254; /* the device adds 2 */
constexpr uint32_t UDP_AND_IP_BYTES = 28;
constexpr double PACKET_NS = 8;
constexpr uint16_t PROTOCOL = 0x0800; /* the device takes only those of IP */
constexpr uint16_t UDP_PORT = 9;

/* A node is both a switch and its host, with no link between them. */
class Torus
{
  public:
    Torus(uint32_t side, double load)
        : side(side), outputs(side * side * side), gap_ns(load / PACKET_NS)
    {
        nodes.Create(outputs.size());
        PointToPointHelper links;
        links.SetDeviceAttribute("DataRate", StringValue("256Gbps"));
        links.SetChannelAttribute("Delay", StringValue("5ns"));
        links.DisableFlowControl();
        for (uint32_t node = 0; node < outputs.size(); node++) {
            for (size_t axis = 0, stride = 1; axis < DIMENSIONS; axis++, stride *= side) {
                uint32_t at = node / stride % side;
                uint32_t next = node - at * stride + (at + 1) % side * stride;
                NetDeviceContainer ends = links.Install(nodes.Get(node), nodes.Get(next));
                outputs[node][2 * axis] = ends.Get(0);
                outputs[next][2 * axis + 1] = ends.Get(1);
            }
            plan_packet(node);
        }
    }

    virtual ~Torus() = default;

    uint64_t traversals = 0;

  protected:
    virtual void send(uint32_t node, uint32_t destination) = 0;

    /* Half-way round a ring, the parity of `tie` decides. */
    uint32_t port_towards(uint32_t axis, uint32_t from, uint32_t to, uint64_t tie) const
    {
        uint32_t ahead = (to + side - from) % side;
        return 2 * axis + (2 * ahead + tie % 2 > side);
    }

    uint32_t side;
    NodeContainer nodes;
    std::vector<std::array<Ptr<NetDevice>, 2 * DIMENSIONS>> outputs;

  private:
    void plan_packet(uint32_t node)
    {
        Simulator::Schedule(NanoSeconds(std::llround(gap_ns(random))), &Torus::inject, this, node);
    }

    void inject(uint32_t node)
    {
        send(node, random() % outputs.size());
        plan_packet(node);
    }

    std::mt19937 random;
    std::exponential_distribution<double> gap_ns;
};

/* It asks as little of ns-3 as it can: a device's receive callback hands the packet to the next. */
class BareTorus : public Torus
{
  public:
    BareTorus(uint32_t side, double load) : Torus(side, load)
    {
        for (const auto &devices : outputs)
            for (const Ptr<NetDevice> &device : devices)
                device->SetReceiveCallback(MakeCallback(&BareTorus::receive, this));
    }

  private:
    /* A table by the packet's serial number costs less than a header or a tag. */
    void send(uint32_t node, uint32_t destination) override
    {
        Ptr<Packet> packet = Create<Packet>(PAYLOAD_BYTES);
        destinations.resize(packet->GetUid() + 1);
        destinations.back() = destination;
        forward(node, packet);
    }

    /* The device has finished with the packet, so it need not be copied. */
    // NOLINTNEXTLINE(performance-unnecessary-value-param): ns-3 fixes the signature.
    bool receive(Ptr<NetDevice> device, Ptr<const Packet> packet, uint16_t, const Address &)
    {
        forward(device->GetNode()->GetId(), ConstCast<Packet>(packet));
        return true;
    }

    void forward(uint32_t node, const Ptr<Packet> &packet)
    {
        traversals++;
        uint64_t serial = packet->GetUid();
        uint32_t from = node, to = destinations[serial];
        for (uint32_t axis = 0; axis < DIMENSIONS; axis++, from /= side, to /= side) {
            if (from % side == to % side)
                continue;
            uint32_t port = port_towards(axis, from % side, to % side, serial);
            outputs[node][port]->Send(packet, nowhere, PROTOCOL);
            return;
        }
    }

    std::vector<uint32_t> destinations;
    Address nowhere;
};

/* UDP sockets over IPv4, as ns-3 is usually used. An address is 10.X.Y.Z, so that dimension order
 * takes a few static routes, where global routing would search one for every link. */
class UdpTorus : public Torus
{
  public:
    UdpTorus(uint32_t side, double load) : Torus(side, load)
    {
        InternetStackHelper stack;
        stack.SetIpv6StackInstall(false);
        stack.SetRoutingHelper(Ipv4StaticRoutingHelper());
        stack.Install(nodes);
        for (uint32_t node = 0; node < nodes.GetN(); node++) {
            Ptr<Ipv4> ip = nodes.Get(node)->GetObject<Ipv4>();
            for (const Ptr<NetDevice> &device : outputs[node]) {
                uint32_t interface = ip->AddInterface(device);
                ip->AddAddress(interface, { Ipv4Address(address_of(node)), Ipv4Mask::GetOnes() });
                ip->SetUp(interface);
            }
            add_routes(node, ip);
            ip->TraceConnectWithoutContext("UnicastForward", MakeCallback(&UdpTorus::count, this));
            sockets.push_back(Socket::CreateSocket(nodes.Get(node), UdpSocketFactory::GetTypeId()));
            sockets.back()->Bind(InetSocketAddress(Ipv4Address::GetAny(), UDP_PORT));
            sockets.back()->SetRecvCallback(MakeCallback(&UdpTorus::receive, this));
        }
    }

  private:
    uint32_t address_of(uint32_t node) const
    {
        return 10 << 24 | node % side << 16 | node / side % side << 8 | node / side / side;
    }

    void add_routes(uint32_t node, const Ptr<Ipv4> &ip) const
    {
        Ptr<Ipv4StaticRouting> routing = Ipv4StaticRoutingHelper().GetStaticRouting(ip);
        for (uint32_t axis = 0, shift = 16; axis < DIMENSIONS; axis++, shift -= 8) {
            uint32_t mask = UINT32_MAX << shift, at = address_of(node) >> shift & 255;
            for (uint32_t to = 0; to < side; to++) {
                if (to == at)
                    continue;
                const Ptr<NetDevice> &device = outputs[node][port_towards(axis, at, to, at)];
                routing->AddNetworkRouteTo(
                    Ipv4Address((address_of(node) & mask << 8) | to << shift), Ipv4Mask(mask),
                    ip->GetInterfaceForDevice(device));
            }
        }
    }

    void send(uint32_t node, uint32_t destination) override
    {
        traversals++;
        if (destination != node)
            sockets[node]->SendTo(
                Create<Packet>(PAYLOAD_BYTES - UDP_AND_IP_BYTES), 0,
                InetSocketAddress(Ipv4Address(address_of(destination)), UDP_PORT));
    }

    // NOLINTNEXTLINE(performance-unnecessary-value-param): ns-3 fixes the signature.
    void count(const Ipv4Header &, Ptr<const Packet>, uint32_t)
    {
        traversals++;
    }

    // NOLINTNEXTLINE(performance-unnecessary-value-param): likewise.
    void receive(Ptr<Socket> socket)
    {
        while (socket->Recv())
            traversals++;
    }

    std::vector<Ptr<Socket>> sockets;
};

int main(int argc, char **argv)
{
    if (argc != 5) {
        std::fputs("Usage: ns3_torus SIDE LOAD NANOSECONDS bare|udp\n", stderr);
        return 2;
    }
    /* Faster here than the default, the heap and the calendar. */
    Simulator::SetScheduler(ObjectFactory("ns3::PriorityQueueScheduler"));
    std::unique_ptr<Torus> torus;
    if (std::string(argv[4]) == "udp")
        torus = std::make_unique<UdpTorus>(std::stoul(argv[1]), std::stod(argv[2]));
    else
        torus = std::make_unique<BareTorus>(std::stoul(argv[1]), std::stod(argv[2]));
    Simulator::Stop(NanoSeconds(std::stoul(argv[3])));
    std::clock_t start = std::clock();
    Simulator::Run();
    std::printf("{\"packet_hops\": %" PRIu64 ", \"cpu_s\": %.3f}\n", torus->traversals,
                static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC);
    Simulator::Destroy();
}
