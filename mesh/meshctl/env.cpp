#include "mesh/meshctl/env.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/media/infiniband/resolve.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/network.hpp"
#include "mesh/model/numbering.hpp"

namespace mesh {
namespace {

constexpr const char* kUntried = "these settings are untried";
constexpr const char* kOnEachHost =
    "device names differ, so evaluate this on each host, not once for the job";

// This host's ports to other managed hosts, as "mlx5_0:1", by link id.
std::map<int, std::string> mesh_devices(const HostPlan& plan, const std::vector<Port>& ports) {
  std::map<int, std::string> devices;
  for (const Attachment& cable : attachments(plan)) {
    if (!carries_transit(plan.mesh, cable.link)) continue;
    const Port* port = resolve_port(cable.port.guid(), ports);
    if (!port) {
      throw Error(to_string(plan.mesh, cable.near) + " is missing", "`meshctl doctor` tells why");
    }
    devices[cable.link.id] = fmt::format("{}:{}", port->device, port->number);
  }
  return devices;
}

std::optional<std::string> why_no_rdma(const Plan& plan) {
  if (count_managed(plan) < 2) return "there is no other managed host";
  if (!is_full_mesh(plan)) return "RDMA reaches direct neighbours only, and this is no full mesh";
  return std::nullopt;
}

// UCX takes ports with equal prefixes to reach each other. A pair can keep to one cable.
bool prefixes_differ(const Plan& plan) {
  return std::ranges::all_of(plan.links, [&](const Link& link) {
    return has_own_prefix(link) || !carries_transit(plan, link);
  });
}

std::optional<std::string> why_ucx_has_no_rdma(const Plan& plan) {
  if (auto why = why_no_rdma(plan)) return why;
  if (count_managed(plan) == 2 || prefixes_differ(plan)) return std::nullopt;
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

}  // namespace

Environment mpi_environment(const HostPlan& plan, const std::vector<Port>&) {
  const auto why = why_ucx_has_no_rdma(plan.mesh);
  // Left to pair link addresses itself, Open MPI picks some on cables that do not meet.
  return over_tcp(
      plan.mesh,
      {{{"OMPI_MCA_pml", "ob1"},
        {"OMPI_MCA_btl", "tcp,vader,self"},
        {"OMPI_MCA_btl_tcp_if_include", kDummyName},
        {"OMPI_MCA_reachable", "weighted"}},
       {"Open MPI will use TCP between the host addresses, and so any detour; tried with 4.1 only",
        why ? "no RDMA: " + *why : "for RDMA, use `meshctl env ucx` instead"}});
}

Environment ucx_environment(const HostPlan& plan, const std::vector<Port>& ports) {
  if (const auto why = why_ucx_has_no_rdma(plan.mesh)) {
    return ucx_over_tcp(plan.mesh, *why);
  }
  std::string list;
  for (const auto& [id, device] : mesh_devices(plan, ports)) {
    list += (list.empty() ? "" : ",") + device;
    if (!prefixes_differ(plan.mesh)) break;
  }
  return {{{"UCX_NET_DEVICES", list}, {"OMPI_MCA_pml", "ucx"}},
          {"UCX will use RDMA, which takes no detour: a failed cable ends the job", kOnEachHost,
           "tried with Open MPI 4.1 and UCX 1.13, on software cards only"}};
}

Environment nccl_environment(const HostPlan& plan, const std::vector<Port>& ports) {
  const std::string exactly = "=";
  Environment environment{{{"NCCL_SOCKET_IFNAME", exactly + kDummyName}}};
  if (count_managed(plan.mesh) == 2) {
    environment.variables["NCCL_IB_HCA"] = exactly + mesh_devices(plan, ports).begin()->second;
    environment.notes = {"NCCL will use RDMA on one cable: if that fails, so does the job",
                         kOnEachHost, kUntried};
  } else {
    environment.variables.emplace("NCCL_IB_DISABLE", "1");
    environment.notes = {
        "NCCL will use TCP, not RDMA: it expects every port to reach every host, "
        "which holds only for a pair",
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
  const auto choose = arguments.library == "mpi"   ? mpi_environment
                      : arguments.library == "ucx" ? ucx_environment
                                                   : nccl_environment;
  const Environment environment = choose(*plan, read_ports());
  // Not as comments: an `eval` without quotes would take all that follows one for part of it.
  print_lines("note", environment.notes);
  print_result(write_exports(environment));
  return kDone;
}

}  // namespace mesh
