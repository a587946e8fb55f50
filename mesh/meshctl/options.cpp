#include "mesh/meshctl/options.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"

namespace mesh {

std::optional<std::size_t> find_managed(const Plan& plan, const std::string& name) {
  const auto found = std::ranges::find(plan.hosts, lower_case(name), &Host::name);
  if (found == plan.hosts.end() || !found->managed()) return std::nullopt;
  return found - plan.hosts.begin();
}

std::size_t require_managed(const Plan& plan, const std::string& name, const std::string& fix) {
  if (const auto host = find_managed(plan, name)) return *host;
  throw UsageError(fmt::format("the file has no managed host '{}'", printable(name)), fix);
}

std::size_t require_link(const Plan& plan, int id) {
  const auto found = std::ranges::find(plan.links, id, &Link::id);
  if (found != plan.links.end()) return static_cast<std::size_t>(found - plan.links.begin());
  throw UsageError(fmt::format("the file has no link {}", id), "`meshctl status` lists their ids");
}

}  // namespace mesh
