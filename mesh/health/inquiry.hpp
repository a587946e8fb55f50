// What the judge's checks share. All of it points into the hosts' answers.
#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <vector>

#include "mesh/health/judge.hpp"
#include "mesh/health/shared_state.hpp"
#include "mesh/media/locate.hpp"

namespace mesh::health {

// A port that is planned or, with no file, any InfiniBand port.
struct End {
  Place place;
  const HostAnswer& host;
  const Port& port;
  const Link* link = nullptr;  // Null with no file.
  std::size_t side = 0;
  std::optional<Wiring> applied;
  bool in_step = false;  // Only then do the link ids in its reports mean what they do here.

  // Each of these is null where it is unknown.
  const PortEvidence* evidence() const;
  const Card* card() const { return card_of(port, host); }
  const LinkReport* report() const;
  const Trial* trial() const;  // Of its cable.

  bool hears_far_end() const { return trial() && trial()->reach.small; }
};

using Ends = std::vector<End>;  // Those that were found, of one cable or of one host.

struct Inquiry {
  const Plan& plan;
  const HostAnswers& answers;
  std::string apply;          // The command, for advice that is put together from parts.
  std::vector<bool> in_step;  // By host: whether it holds this very plan.
  std::vector<Ends> ends_on{answers.size()};  // By host.
  std::deque<Fault> faults;
  Drains drains = stored_drains(plan, answers);
  std::optional<SharedState> shared = shared_state_in(plan, answers);

  // The same fault is never reported twice.
  Fault& report(const Fault& fault);
  template <DetailName... names>
  Fault& report(CauseWith<names...> cause, const Place& place, const Detail<names>&... details) {
    return report(make_fault(cause, place, details...));
  }

  // The first fault that passes the test, or null.
  Fault* find(const auto& test) {
    const auto found = std::ranges::find_if(faults, test);
    return found == faults.end() ? nullptr : &*found;
  }
};

// Each reports a fault of one end, and says whether it found one.
using EndCheck = bool (*)(Inquiry&, const End&);

// For what both ends of a cable show alike, and for what each may have by itself.
inline bool at_first_end(Inquiry& inquiry, const Ends& ends, EndCheck check) {
  return std::ranges::any_of(ends, [&](const End& end) { return check(inquiry, end); });
}
inline bool at_each_end(Inquiry& inquiry, const Ends& ends, EndCheck check) {
  return std::ranges::count_if(ends, [&](const End& end) { return check(inquiry, end); }) > 0;
}

// Lists a fault under the one that explains it, which is then at least as grave.
void add_consequence(Fault& cause, const Fault& consequence);

// host_faults.cpp. `spare` says that the file's ports were all found, so other cards do not matter.
void check_cards(Inquiry& inquiry, std::size_t host, bool spare);
void check_software(Inquiry& inquiry, std::size_t host);
void check_addresses(Inquiry& inquiry, std::size_t host, const HostPlan* intended);

// setup_faults.cpp
void check_setup(Inquiry& inquiry, std::size_t host);
void check_drains(Inquiry& inquiry);
void check_forwarding(Inquiry& inquiry, std::size_t host);

// cable_faults.cpp and link_faults.cpp: below IP, and at IP. The first says whether to go on.
bool check_cable(Inquiry& inquiry, const Ends& ends, const std::optional<Fault>& wiring);
void check_link(Inquiry& inquiry, const Ends& ends);

// What only one medium can get wrong, at each stage. An EndCheck that finds a fault ends the
// search.
struct MediumChecks {
  static bool finds_nothing(Inquiry&, const End&) { return false; }

  EndCheck driver = finds_nothing;
  bool (*ports_work)(Inquiry&, const Ends&) = [](Inquiry&, const Ends&) { return true; };
  void (*quality)(Inquiry&, const Ends&) = nullptr;
  bool (*may_carry_ip)(Inquiry&, const Ends&) = [](Inquiry&, const Ends&) { return true; };
  EndCheck set_up = finds_nothing;
};

// infiniband_faults.cpp and ethernet_faults.cpp
extern const MediumChecks kInfinibandChecks;
extern const MediumChecks kEthernetChecks;
const MediumChecks& checks_for(const End& end);
void check_infiniband_host(Inquiry& inquiry, std::size_t host);
void check_rdma_names(Inquiry& inquiry, const Ends& ends_of_host);
void check_idle_twins(Inquiry& inquiry, const End& end, const Wire& wire);

// traffic_faults.cpp. It comes last, and lists each failed trial under the fault that explains it.
void check_traffic(Inquiry& inquiry);

// network_faults.cpp
void check_networks(Inquiry& inquiry, std::size_t host);

// shared_faults.cpp
void check_shared_state(Inquiry& inquiry);

// rdma_faults.cpp
void check_rdma(Inquiry& inquiry);

// segment_faults.cpp
SegmentStatus check_segment(Inquiry& inquiry, const Segment& segment);

// link_status.cpp: what `status` shows of a link, before any fault is put under another.
class Paths;
LinkStatus describe_link(const Inquiry& inquiry, const Paths& paths, std::size_t link,
                         const Ends& ends);

// consequences.cpp: moves each fault that another explains under that one, and sorts the rest.
std::vector<Fault> gather_consequences(const Plan& plan, const std::deque<Fault>& found);

}  // namespace mesh::health
