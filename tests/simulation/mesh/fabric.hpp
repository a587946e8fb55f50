// The hosts' kernels and the cables between them: the truth, which the daemons have to find out.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "tests/simulation/mesh/ip_stack.hpp"
#include "tests/simulation/mesh/stage.hpp"

namespace mesh::sim {

inline constexpr std::size_t kMostHosts = 8;
inline constexpr std::size_t kMostCables = 32;

// One end of a cable, or the direction that leaves from it.
struct End {
  std::uint8_t cable = 0;
  std::uint8_t side = 0;

  End far() const { return {cable, static_cast<std::uint8_t>(1 - side)}; }
  bool operator==(const End&) const = default;
};

struct Cable {
  int id = 0;
  std::array<std::size_t, 2> hosts{};
  std::array<int, 2> interfaces{};
  bool is_ethernet = false;

  bool is_pulled = false;
  std::array<double, 2> loss{};  // By the end that sends. At 1 it is silent that way.
  bool drops_large = false;

  bool is_trained = false;  // The kernels may learn of that later.
  int trainings = 0;
  Time resets_until;                  // A card is taking a new MTU, without carrier.
  Time flushed_until;                 // IPoIB is taking a new mode, with carrier.
  std::array<Time, 2> stalled_until;  // Connected mode is waiting to send a lost packet again.
  std::array<Time, 3> latest_losses;

  bool touches(std::size_t host) const { return hosts[0] == host || hosts[1] == host; }
};

enum class Power { On, Hung, Off };  // A hung host's cards keep their links.
enum class Forwards { All, OnlyPing, Nothing };

struct Node {
  std::string name;
  Ipv4 address{};
  std::vector<End> ports;  // By interface index, from IpStack::kFirstPort.
  IpStack stack{{}};
  Power power = Power::On;
  bool has_crashed = false;  // Rather than shut down.
  Forwards forwards = Forwards::All;
  bool drops_ping = false;
  bool has_meshd = false;  // One that is neither frozen nor leaving.
};

enum class Protocol { Arp, Icmp, Tcp };

struct Packet {
  Header header;
  Protocol protocol = Protocol::Tcp;
  int size = 60;
};

// Where a packet goes unless chance loses it.
struct Path {
  enum Fate { Delivered, Unrouted, BadSource, Filtered, DeadCable, TooLarge, NoNeighbour, Circles };

  Fate fate = Delivered;
  std::size_t last_host = 0;
  std::size_t length = 0;
  std::array<End, 2 * kMostCables + 1> steps{};

  std::span<const End> hops() const { return {steps.data(), length}; }
};

class Fabric {
 public:
  struct Observer {
    virtual ~Observer() = default;
    virtual void see_conditions_change() = 0;
    virtual void see_routes_change(std::size_t host, Cidr destination) = 0;
    virtual void see_carrier_change(std::size_t host) = 0;
    virtual void see_run_of_losses(std::size_t cable) = 0;
  };

  // With every cable of that plan plugged, and every host just booted.
  Fabric(Stage& stage, const Plan& cabling, Observer& observer);

  std::size_t host_at(End end) const { return cables[end.cable].hosts[end.side]; }
  const Interface& interface_at(End end) const;
  End end_at(std::size_t host, int interface_index) const;
  bool passes(End from) const;
  bool is_connected_mode(std::size_t cable) const;

  Path follow(std::size_t host, const Packet& packet, int by = 0) const;
  Path follow(End from, Ipv4 next_hop, const Packet& packet) const;

  // How long a real packet takes, or nothing if it is lost.
  std::optional<Duration> transmit(End from, const Packet& packet);
  std::optional<Duration> transmit(const Path& path, const Packet& packet);

  void change_kernel(std::size_t host, const NetworkChange& change);
  void reset_kernel(std::size_t host);

  // Call it after writing to `nodes` or `cables`.
  void update();

  std::string describe(std::size_t from, const Path& path) const;

  std::vector<Node> nodes;
  std::vector<Cable> cables;

 private:
  Path::Fate cross(End from, Ipv4 next_hop, const Packet& packet) const;
  bool can_train(std::size_t cable) const;
  void update_link(std::size_t cable);
  void show_carrier(End end);
  void interrupt(std::size_t host, int interface_index, Time Cable::* until);
  void note_loss(std::size_t cable);

  Stage& stage_;
  Observer& observer_;
};

PortId port_id(std::size_t host, std::size_t port, bool is_ethernet);

}  // namespace mesh::sim
