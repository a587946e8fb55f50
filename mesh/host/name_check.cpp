#include "mesh/host/name_check.hpp"

#include <arpa/inet.h>
#include <netdb.h>

#include <memory>
#include <set>

#include "mesh/base/deadline.hpp"
#include "mesh/model/names.hpp"

namespace mesh {
namespace {

std::set<Ipv4> resolve_name(const std::string& name) {
  const addrinfo hints{.ai_family = AF_INET};
  addrinfo* first = nullptr;
  if (::getaddrinfo(name.c_str(), nullptr, &hints, &first) != 0) return {};
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner{first, ::freeaddrinfo};
  std::set<Ipv4> addresses;
  for (const addrinfo* each = first; each != nullptr; each = each->ai_next) {
    addresses.insert(Ipv4{ntohl(reinterpret_cast<sockaddr_in*>(each->ai_addr)->sin_addr.s_addr)});
  }
  return addresses;
}

}  // namespace

std::vector<Misnaming> look_up_names(const HostPlan& plan) {
  // Each look-up reads the whole of /etc/hosts, and a mesh may have thousands of names.
  const Deadline end = deadline_in(std::chrono::seconds(2));
  std::vector<Misnaming> all;
  for (const auto& [name, wanted] : names_on(plan.mesh, plan.self)) {
    if (has_passed(end)) break;
    std::set<Ipv4> found = resolve_name(name);
    if (found.empty()) return {{name, wanted}};  // The rest would wait for DNS, and fail alike.
    found.erase(wanted);
    if (!found.empty()) all.push_back({name, wanted, *found.begin()});
  }
  return all;
}

}  // namespace mesh
