#include "mesh/meshctl/env.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>
#include <set>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/env_nvme.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/network.hpp"
#include "mesh/model/numbering.hpp"
#include "mesh/model/rdma_detour.hpp"

namespace mesh {
namespace {

constexpr const char* kUntried = "these settings are untried";
constexpr const char* kOnEachHost =
    "device names differ, so evaluate this on each host, not once for the job";

// This host's RDMA ports to other managed hosts, as "mlx5_0:1", by link id.
std::map<int, std::string> mesh_devices(const HostPlan& plan, const std::vector<Port>& ports) {
  std::map<int, std::string> devices;
  for (const Attachment& cable : attachments(plan)) {
    if (!carries_transit(plan.mesh, cable.link)) continue;
    const Port* port = find_port(ports, cable.port);
    if (!has_rdma(cable.link, port)) continue;
    if (!port) {
      throw Error(to_string(plan.mesh, cable.near) + " is missing", "`meshctl doctor` tells why");
    }
    devices[cable.link.id] = fmt::format("{}:{}", port->device, port->number);
  }
  return devices;
}

std::string list_of(const std::map<int, std::string>& devices) {
  std::string list;
  for (const auto& [id, device] : devices) list += (list.empty() ? "" : ",") + device;
  return list;
}

// The first of this host's Ethernet cables to a neighbour that no cable with RDMA leads to.
std::optional<std::string> port_without_roce(const HostPlan& plan, const std::vector<Port>& ports) {
  std::map<std::size_t, std::string> lacking;  // By neighbour.
  std::set<std::size_t> served;
  for (const Attachment& cable : attachments(plan)) {
    if (!carries_transit(plan.mesh, cable.link)) continue;
    if (has_rdma(cable.link, find_port(ports, cable.port))) served.insert(cable.far.host);
    lacking.emplace(cable.far.host, to_string(plan.mesh, cable.near));
  }
  std::erase_if(lacking, [&](const auto& each) { return served.contains(each.first); });
  return lacking.empty() ? std::nullopt : std::optional(lacking.begin()->second);
}

std::optional<std::string> why_no_rdma(const HostPlan& plan, const std::vector<Port>& ports) {
  if (count_managed(plan.mesh) < 2) return "there is no other managed host";
  if (!is_full_mesh(plan.mesh)) {
    return "RDMA reaches direct neighbours only, and this is no full mesh";
  }
  if (const auto port = port_without_roce(plan, ports)) return *port + " has no RDMA device";
  return std::nullopt;
}

// UCX takes InfiniBand ports with equal prefixes to reach each other. A pair can keep to one cable.
bool prefixes_differ(const Plan& plan) {
  const auto is_infiniband = [&](const Link& link) {
    return !link.is_ethernet() && carries_transit(plan, link);
  };
  return std::ranges::count_if(plan.links, is_infiniband) <= 1 ||
         std::ranges::all_of(plan.links, [&](const Link& link) {
           return !is_infiniband(link) || has_own_prefix(link);
         });
}

std::optional<std::string> why_ucx_has_no_rdma(const HostPlan& plan,
                                               const std::vector<Port>& ports) {
  if (auto why = why_no_rdma(plan, ports)) return why;
  if (count_managed(plan.mesh) == 2 || prefixes_differ(plan.mesh)) return std::nullopt;
  return "UCX cannot tell the cables apart without `subnet_prefix: per-link` on all of them";
}

Environment over_tcp(const Plan& plan, Environment environment) {
  if (plan.routing == Routing::None) {
    environment.notes.emplace_back(
        "with `routing: none`, your own routes must join the host addresses");
  }
  return environment;
}

// The cables' own interfaces would tie each connection to its cable. UCX takes mesh0 to reach the
// other hosts because of meshd's hints.
Environment ucx_over_tcp(const Plan& plan, const std::string& reason) {
  Environment environment = over_tcp(
      plan,
      {{{"UCX_TLS", "tcp,sm,self"}, {"UCX_NET_DEVICES", kDummyName}},
       {"UCX will use TCP between the host addresses, and so any detour", "no RDMA: " + reason}});
  if (plan.routing == Routing::None) {
    environment.notes.push_back(fmt::format(
        "UCX 1.20 and later also need, for each other host: ip route add ADDRESS dev {} table {}",
        kDummyName, kHintTable));
  }
  return environment;
}

// NCCL pairs ports by their addresses, which it compares to one length for all.
std::optional<int> roce_prefix_length(const Plan& plan) {
  std::set<int> lengths;
  for (const Link& link : plan.links) {
    if (!carries_transit(plan, link)) continue;
    if (!link.is_ethernet()) return std::nullopt;
    lengths.insert(link.ends[0].address.length);
  }
  return lengths.size() == 1 ? std::optional(*lengths.begin()) : std::nullopt;
}

// Each end offers NCCL's peer only the device of that channel, and both count their devices alike.
// So every cable needs one end on a first port. Of one card's ports, that has the lowest address.
bool first_ports_serve_all(const HostPlan& plan) {
  std::map<std::size_t, std::pair<PortId, std::size_t>>
      first;  // By host: the port, and its far host.
  for (std::size_t i = 0; i < plan.mesh.links.size(); ++i) {
    const Link& link = plan.mesh.links[i];
    for (std::size_t side = 0; carries_transit(plan.mesh, link) && side < 2; ++side) {
      if (!plan.wiring[i].ports[side]) return false;
      const std::pair port{*plan.wiring[i].ports[side], link.ends[1 - side].host};
      const auto known = first.emplace(link.ends[side].host, port).first;
      known->second = std::min(known->second, port);
    }
  }
  return std::ranges::all_of(plan.mesh.links, [&](const Link& link) {
    const std::size_t one = link.ends[0].host;
    const std::size_t other = link.ends[1].host;
    return !carries_transit(plan.mesh, link) || first.at(one).second == other ||
           first.at(other).second == one;
  });
}

}  // namespace

Environment mpi_environment(const HostPlan& plan, const std::vector<Port>& ports) {
  const auto why = why_ucx_has_no_rdma(plan, ports);
  // Left to pair link addresses itself, Open MPI picks some on cables that do not meet.
  Environment environment = over_tcp(
      plan.mesh,
      {{{"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "tcp,vader,self"},
        {"OMPI_MCA_btl_tcp_if_include", kDummyName},
        {"OMPI_MCA_reachable", "weighted"}},
       {"Open MPI will use TCP between the host addresses, and so any detour; tried with 4.1 only",
        why ? "no RDMA: " + *why : "for RDMA, use `meshctl env ucx` instead"}});
  // One-sided operations and collectives may still go through UCX, which takes any device it finds.
  if (has_rdma_detour(plan.mesh)) environment.variables["UCX_NET_DEVICES"] = kDummyName;
  return environment;
}

Environment ucx_environment(const HostPlan& plan, const std::vector<Port>& ports) {
  if (const auto why = why_ucx_has_no_rdma(plan, ports)) {
    return ucx_over_tcp(plan.mesh, *why);
  }
  const auto devices = mesh_devices(plan, ports);
  Environment environment{
      {{"UCX_NET_DEVICES", prefixes_differ(plan.mesh) ? list_of(devices) : devices.begin()->second},
       {"OMPI_MCA_pml", "ucx"}},
      {"UCX will use RDMA, which takes no detour: a failed cable ends the job", kOnEachHost,
       "tried with Open MPI, on software cards only"}};
  if (!has_ethernet(plan.mesh)) return environment;
  // Else it takes every RoCE port to reach every other. A GID's index is left to it, as it moves.
  environment.variables["UCX_IB_ROCE_LOCAL_SUBNET"] = "y";
  // That check reads a field that only Mellanox's cards fill in, and without it drops all of IPv4.
  environment.variables["UCX_UD_ETH_DGID_CHECK"] = "n";
  return environment;
}

Environment nccl_environment(const HostPlan& plan, const std::vector<Port>& ports) {
  const std::string exactly = "=";
  Environment environment{{{"NCCL_SOCKET_IFNAME", exactly + kDummyName}}};
  const auto why = why_no_rdma(plan, ports);
  if (const auto length = roce_prefix_length(plan.mesh);
      length && !why && first_ports_serve_all(plan)) {
    environment.variables.insert({{"NCCL_IB_HCA", exactly + list_of(mesh_devices(plan, ports))},
                                  {"NCCL_IB_MERGE_NICS", "0"},
                                  {"NCCL_NET_PLUGIN", "none"},
                                  {"NCCL_IB_SUBNET_AWARE_ROUTING", "1"},
                                  {"NCCL_IB_SUBNET_PREFIX_LEN", std::to_string(*length)}});
    environment.notes = {"NCCL 2.30.7 and later will use RoCE: if a cable fails, so does the job",
                         kOnEachHost, kUntried};
  } else if (count_managed(plan.mesh) == 2 && !why) {
    environment.variables["NCCL_IB_HCA"] = exactly + mesh_devices(plan, ports).begin()->second;
    environment.notes = {"NCCL will use RDMA on one cable: if that fails, so does the job",
                         kOnEachHost, kUntried};
  } else {
    environment.variables.emplace("NCCL_IB_DISABLE", "1");
    environment.notes = {
        "NCCL will use TCP, not RDMA: " +
            why.value_or("it expects every port to reach every host, but on a RoCE triangle whose "
                         "cables run from a first port to a second, with subnets of one size"),
        kUntried};
  }
  return over_tcp(plan.mesh, environment);
}

std::string write_exports(const Environment& environment) {
  std::string text;
  for (const auto& [name, value] : environment.variables) {
    text += fmt::format("export {}={};\n", name, shell_quoted(value));
  }
  return text;
}

ExitStatus run_env(const Arguments& arguments) {
  const auto plan = stored_plan();
  if (!plan) throw Error("this host holds no plan", "run it on a host of an applied mesh");
  if (arguments.library == "nvme") {
    print_lines("note", {"evaluate this on both hosts; then run `mesh_nvme_export DISK` on the one "
                         "that has the disk, and `mesh_nvme_connect HOST` on the other"});
    print_result(nvme_functions(*plan, read_all_ports()));
    return kDone;
  }
  const auto choose = arguments.library == "mpi"   ? mpi_environment
                      : arguments.library == "ucx" ? ucx_environment
                                                   : nccl_environment;
  const Environment environment = choose(*plan, read_all_ports());
  // Not as comments: an `eval` without quotes would take all that follows one for part of it.
  print_lines("note", environment.notes);
  print_result(write_exports(environment));
  return kDone;
}

}  // namespace mesh
