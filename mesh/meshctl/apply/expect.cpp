#include "mesh/meshctl/apply/expect.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "mesh/health/wording.hpp"
#include "mesh/meshctl/status.hpp"
#include "mesh/model/graph.hpp"

namespace mesh {
namespace {

// Hosts that links expected up join must answer each other. That a firewall stops TCP or a detour
// is for their owner to mend, which `apply` only warns of.
bool must_be_mended(const Fault& fault, const std::vector<std::size_t>& parts) {
  return is_one_of(fault, {Cause::NoRoute, Cause::NoAnswer, Cause::NoFullSize}) &&
         parts[fault.place.host] == parts[*fault.place.peer];
}

void add_traffic(Shortfall& missing, const Wording& wording, const Judgement& judgement,
                 const std::vector<std::size_t>& parts) {
  for (const Fault& fault : judgement.faults) {
    const auto& effects = fault.consequences;
    const auto fatal = std::ranges::find_if(
        effects, [&](const Fault& each) { return must_be_mended(each, parts); });
    const bool is_required = fatal != effects.end() || must_be_mended(fault, parts);
    if (!is_required && harm_of(fault) != Harm::Traffic) continue;
    std::string line = wording.line(fault);
    if (!effects.empty()) {
      line.insert(0, wording.what(fatal != effects.end() ? *fatal : effects.front()) + ": ");
    }
    (is_required ? missing.required : missing.hoped).push_back(line);
  }
}

}  // namespace

Shortfall shortfall(const Plan& plan, const std::vector<Expectation>& expectations,
                    const Judgement& judgement, bool renumber) {
  const Wording wording{plan, judgement.file};
  Shortfall missing;
  std::set<std::size_t> with_broken_link;
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    const Link& link = plan.links[i];
    const LinkStatus& found = judgement.links[i];
    if (expectations[i] == Expectation::Broken) {
      with_broken_link.insert({link.ends[0].host, link.ends[1].host});
    }
    if (found.state == LinkState::Up && !(renumber && found.has_old_numbers)) continue;
    auto line = fmt::format("link {} is {}: {}", link.id, to_string(found.state),
                            reason_text(plan, judgement, found));
    // No change of settings mends a lossy cable, and none need wait for it.
    const bool is_lossy =
        found.reason && is_one_of(*found.reason, {Cause::Lossy, Cause::Recovering});
    if (expectations[i] == Expectation::Up && !is_lossy) {
      missing.required.push_back(line);
    } else if (expectations[i] == Expectation::Up || expectations[i] == Expectation::Perhaps) {
      missing.hoped.push_back(line);
    }
  }
  for (const auto& fault : judgement.hosts) {
    if (!fault || harm_of(*fault) != Harm::Setup || fault->cause == Cause::LinksHeld) continue;
    (with_broken_link.contains(fault->place.host) ? missing.hoped : missing.required)
        .push_back(wording.line(*fault));
  }
  if (missing.required.empty()) {
    const auto is_up = [&](std::size_t link) { return expectations[link] == Expectation::Up; };
    add_traffic(missing, wording, judgement, parts_of(plan, is_up));
  }
  return missing;
}

}  // namespace mesh
