// Real cores on fake hosts, in simulated time. Each host has a card, and a kernel that times and
// repeats requests as Linux does. Every write to a port is checked, and a bad one throws Violation.
#pragma once

#include <deque>
#include <functional>
#include <random>
#include <stdexcept>

#include "sm/core/manager.hpp"
#include "tests/simulation/card.hpp"

namespace sm::fake {

struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Host {
  Host(Guid guid, std::uint8_t port) : card(guid, port), settings{guid} {}

  std::optional<Role> role() const { return sm ? std::optional(sm->status().role) : std::nullopt; }

  Card card;
  Settings settings;  // Read when the SM starts.
  std::optional<Manager> sm;
  Host* peer = nullptr;
  std::vector<Packet> sa_output;  // All that its SA has sent, and its trap represses.

  // The kernel's view of the SM's process.
  bool hung = false;
  std::vector<Event> inbox;
  std::vector<std::uint64_t> awaited;  // Transaction ids.
  Time deadline;
  Duration slowness{};  // How long a request for SMInfo waits to be read.

  int may_renumber = 0;  // For so many more rounds that leave a request to renumber nothing to do.
  bool wrote_as_master = false;  // In its present term.
};

// What the cable does to each SMP.
struct Noise {
  unsigned lost_percent = 0;
  unsigned repeated_percent = 0;
  Duration longest_delay = std::chrono::microseconds(100);  // Unequal delays reorder.
  std::function<void(ib_smp_t&)> tamper;
};

class World {
 public:
  explicit World(std::uint64_t seed = 0) : random_(seed) {}

  Host& add_host(Guid guid, std::uint8_t port = 1) { return hosts_.emplace_back(guid, port); }
  void plug(Host& one, Host& other);
  void pull(Host& host);

  void start(Host& host);
  void kill(Host& host);
  void stop(Host& host);
  void hang(Host& host);
  void wake(Host& host);
  void renumber(Host& host);
  void deliver(Host& host, const Event& event);

  void run_for(Duration duration);
  Time now() const { return now_; }
  // The same on every platform, which the standard distributions are not.
  std::uint64_t below(std::uint64_t limit) { return random_() % limit; }
  void note(std::string_view text) const;

  Noise noise;
  int retrainings = 0;  // Times that an SM took its link down.
  bool tracing = false;
  bool peers_lie = false;  // What an SM writes then follows from the lies, and is not judged.

 private:
  struct Appointment {
    Time time;
    std::uint64_t order;
    std::function<void()> action;
    bool operator<(const Appointment& other) const {
      return std::tie(other.time, other.order) < std::tie(time, order);
    }
  };

  void after(Duration delay, std::function<void()> action);
  void send(Host& host, Packet packet);
  void attempt(Host& host, const ib_smp_t& smp, Duration timeout, int retries);
  void cross(Host& from, ib_smp_t smp);
  void arrive(Host& host, ib_smp_t smp);
  void trap_capability_change(Host& host);
  void check_write(Host& writer, const ib_smp_t& smp);

  std::deque<Host> hosts_;
  std::vector<Appointment> agenda_;  // A heap.
  std::mt19937_64 random_;
  Time now_{std::chrono::hours(1)};
  std::uint64_t serial_ = 0;
  std::uint64_t cabling_ = 0;  // Counts plugs and pulls, which lose what is in flight.
  Time last_silence_;          // When an SM last went unheard, though alive.
  Time last_renumbering_;
};

// Whether the link is Active under `master`, and the far end does not claim it too.
bool leads(const Host& master);

// Whether the SA of `host` gives its peer a path to it.
bool serves_path(World& world, Host& host);

template <typename Mad>
Packet packet_from(ib_net16_t lid, const Mad& mad) {
  const Bytes bytes = bytes_of(mad);
  return {{.qpn = IB_QP1, .lid = lid}, {bytes.begin(), bytes.end()}};
}

template <typename Record>
ib_sa_mad_t sa_request(std::uint8_t method, ib_net16_t attribute, std::uint64_t mask,
                       const Record& record) {
  ib_sa_mad_t mad{.base_ver = 1,
                  .mgmt_class = IB_MCLASS_SUBN_ADM,
                  .class_ver = 2,
                  .method = method,
                  .attr_id = attribute,
                  .comp_mask = htobe64(mask)};
  std::ranges::copy(bytes_of(record), mad.data);
  return mad;
}

template <typename Payload>
ib_smp_t routed_smp(std::uint8_t method, ib_net16_t attribute, ib_net32_t modifier,
                    const Payload& payload) {
  ib_smp_t smp{.base_ver = 1,
               .mgmt_class = IB_MCLASS_SUBN_LID,
               .class_ver = 1,
               .method = method,
               .attr_id = attribute,
               .attr_mod = modifier};
  std::ranges::copy(bytes_of(payload), smp.data);
  return smp;
}

}  // namespace sm::fake
