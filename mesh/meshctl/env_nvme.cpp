#include "mesh/meshctl/env_nvme.hpp"

#include <fmt/format.h>

#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"

namespace mesh {
namespace {

// Every command ends in a semicolon, so that an `eval` without quotes works too. None relies on
// `set -e`, which a caller's `if` would turn off. A path that fails does not stop the others, and
// a second run adds only what is missing.
//
// An initiator takes a target that has rebooted for the same one only if its serial number and
// each disk's id are as before. The id follows from the disk's name, so that must be a link of
// udev's: a name such as sdb may mean another disk after a reboot.
constexpr const char* kExport = R"(mesh_nvme_export() (
  for disk in "${{@:-}}"; do
    [ -b "$disk" ] && [ -L "$disk" ] ||
      {{ echo 'name each disk by a link that stays with it, as in /dev/disk/by-id' >&2; exit 2; }};
  done;
  modprobe -a nvmet-tcp nvmet-rdma && cd /sys/kernel/config/nvmet || exit;
  nqn={nqn};
  [ -d subsystems/$nqn ] || {{ mkdir subsystems/$nqn && echo {serial} >subsystems/$nqn/attr_serial; }} || exit;
  for host in{initiators}; do
    [ -e subsystems/$nqn/allowed_hosts/$host ] ||
      {{ mkdir -p hosts/$host && ln -s "$PWD/hosts/$host" subsystems/$nqn/allowed_hosts; }} || exit;
  done;
  number=0;
  for disk; do
    number=$((number + 1));
    namespace=subsystems/$nqn/namespaces/$number;
    grep -qsxF "$disk" $namespace/device_path || {{
      mkdir $namespace && printf %s "$disk" >$namespace/device_path &&
      echo "$nqn $disk" | md5sum | sed -E 's/(.{{8}})(.{{4}})(.{{4}})(.{{4}})(.{{12}}).*/\1-\2-\3-\4-\5/' >$namespace/device_uuid;
    }} && echo 1 >$namespace/enable || exit;
  done;
  failed=0;
  listen() {{
    [ -e ports/$1/subsystems/$nqn ] || {{
      mkdir -p ports/$1 && echo ipv4 >ports/$1/addr_adrfam && echo $2 >ports/$1/addr_trtype &&
      echo $3 >ports/$1/addr_traddr && echo 4420 >ports/$1/addr_trsvcid &&
      echo $4 >ports/$1/ana_groups/1/ana_state && ln -s "$PWD/subsystems/$nqn" ports/$1/subsystems;
    }} || failed=1;
  }};
  listen {first_port} tcp {address} non-optimized;{rdma_ports}
  exit $failed;
);
)";

// A path is never given up, as nothing would bring it back. A dead one may be found only by its
// keep-alive, after up to twice that timeout, and the kernel may then take 3 s to close it. So RDMA
// gets 3 s. TCP outlives a cable, and keeps the usual 5 s.
constexpr const char* kConnect = R"(mesh_nvme_connect() (
  modprobe -a nvme-tcp nvme-rdma || exit;
  grep -q Y /sys/module/nvme_core/parameters/multipath ||
    {{ echo 'boot with nvme_core.multipath=Y, or each path would be a disk of its own' >&2; exit 1; }};
  failed=0;
  connect() {{
    for path in /sys/class/nvme/*; do
      grep -qsxF $1 $path/subsysnqn && grep -qsF "traddr=$3," $path/address && return;
    done;
    nvme connect --nqn $1 --transport $2 --traddr $3 --trsvcid 4420 --keep-alive-tmo $4 --hostnqn {host_nqn} --hostid {host_id} --reconnect-delay 1 --ctrl-loss-tmo -1 || failed=1;
  }};
  case ${{1-}} in
{targets}  *) echo 'usage: mesh_nvme_connect HOST' >&2; exit 2;;
  esac;
  exit $failed;
);
)";

constexpr int kFirstPortId = 7700;  // The link's id is added to it.

std::string nvme_host_id(const Host& host) {
  return fmt::format("77000000-0000-4000-8000-{:012x}", bits(*host.address));
}

std::string host_nqn(const Host& host) {
  return "nqn.2014-08.org.nvmexpress:uuid:" + nvme_host_id(host);
}

std::string subsystem_nqn(const Host& host) { return "nqn.2027-01.mesh.ibmesh:" + host.name; }

}  // namespace

std::string nvme_functions(const HostPlan& plan, const std::vector<Port>& ports) {
  const Host& self = plan.mesh.hosts[plan.self];
  std::string rdma_ports;
  std::vector<std::string> rdma_paths(plan.mesh.hosts.size());
  for (const Attachment& cable : attachments(plan)) {
    if (!carries_transit(plan.mesh, cable.link)) continue;
    if (!has_rdma(cable.link, find_port(ports, cable.port))) continue;
    rdma_ports += fmt::format("\n  listen {} rdma {} optimized;", kFirstPortId + cable.link.id,
                              to_string(cable.near.address.address));
    rdma_paths[cable.far.host] +=
        fmt::format(";\n    connect {} rdma {} 3", subsystem_nqn(plan.mesh.hosts[cable.far.host]),
                    to_string(cable.far.address.address));
  }
  std::string initiators;
  std::string targets;
  for (std::size_t i = 0; i < plan.mesh.hosts.size(); ++i) {
    const Host& other = plan.mesh.hosts[i];
    if (i == plan.self || !other.managed()) continue;
    initiators += ' ' + host_nqn(other);
    targets += fmt::format("  ({}) connect {} tcp {} 5{};;\n", other.name, subsystem_nqn(other),
                           to_string(*other.address), rdma_paths[i]);
  }
  return fmt::format(kExport, fmt::arg("nqn", subsystem_nqn(self)),
                     fmt::arg("serial", fmt::format("ibmesh{:08x}", bits(*self.address))),
                     fmt::arg("initiators", initiators), fmt::arg("first_port", kFirstPortId),
                     fmt::arg("address", to_string(*self.address)),
                     fmt::arg("rdma_ports", rdma_ports)) +
         fmt::format(kConnect, fmt::arg("host_nqn", host_nqn(self)),
                     fmt::arg("host_id", nvme_host_id(self)), fmt::arg("targets", targets));
}

}  // namespace mesh
