// The order in which hosts change their way to another. Those nearest to it go first: a host that
// has changed then sends only to others that have, so no packet circles or meets a dead end.
#pragma once

#include <map>
#include <vector>

#include "mesh/model/answer.hpp"
#include "mesh/protocol/messages.hpp"

namespace mesh {

using Round = std::map<std::size_t, request::Steer>;  // By host.

// By index: those that meshd at both ends trusts.
std::vector<std::size_t> steady_links(const Plan& plan, const HostAnswers& answers);

// Onto the shortest paths over those links. Here and below, what is drained is a last resort.
std::vector<Round> pinning_rounds(const Plan& plan, const std::vector<Wiring>& wiring,
                                  const std::vector<std::size_t>& links,
                                  const Drained& drained = {});

// Whether the routes beneath the pins are the shortest over the links that are steady. OSPF then
// has nothing more to change.
bool routes_have_settled(const Plan& plan, const HostAnswers& answers, const Drained& drained = {});

// Onto those routes.
std::vector<Round> releasing_rounds(const Plan& plan, const HostAnswers& answers,
                                    const Drained& drained = {});

}  // namespace mesh
