// Whether each cable leads where the file says.
#pragma once

#include <optional>
#include <vector>

#include "mesh/media/locate.hpp"

namespace mesh {

// One for each of plan.links; nothing where no end that was found shows a fault.
std::vector<std::optional<Fault>> check_cables(const Plan& plan, const HostAnswers& answers,
                                               const std::vector<FoundLink>& links);

// Empty if the port, which suits the link, could be asked where its cable leads, or need not be.
std::string why_not_asked(const Port& port, const Link& link);

}  // namespace mesh
