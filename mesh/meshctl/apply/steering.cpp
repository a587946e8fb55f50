#include "mesh/meshctl/apply/steering.hpp"

#include "mesh/meshctl/apply/rounds.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

constexpr auto kOspfPatience = 30s;
constexpr auto kOspfPoll = 500ms;

void play(Fleet& fleet, const std::vector<Round>& rounds) {
  for (const Round& round : rounds) {
    fleet.require_each([&](std::size_t host, Session& session) {
      if (round.contains(host)) session.ask(round.at(host));
    });
  }
}

}  // namespace

void pin_traffic(Fleet& fleet, const Plan& plan, const std::vector<Wiring>& wiring,
                 const std::vector<std::size_t>& links, const Drained& drained) {
  play(fleet, pinning_rounds(plan, wiring, links, drained));
}

bool release_traffic(Fleet& fleet, const Plan& plan, const Drained& drained) {
  Clock& clock = fleet.workstation().clock();
  const Deadline deadline = clock.now() + (plan.routing == Routing::Bird ? kOspfPatience : 0s);
  HostAnswers answers = fleet.survey({.list_routes = true});
  while (clock.now() < deadline && !routes_have_settled(plan, answers, drained)) {
    clock.sleep(kOspfPoll);
    answers = fleet.survey({.list_routes = true});
  }
  play(fleet, releasing_rounds(plan, answers, drained));
  fleet.require_each([&](std::size_t host, Session& session) {
    const auto& facts = answers[host].facts;
    if (facts && facts->is_pinned) session.ask(request::Steer{.releases_all = true});
  });
  return plan.routing != Routing::Bird || routes_have_settled(plan, answers, drained);
}

}  // namespace mesh
