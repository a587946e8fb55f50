#include "mesh/health/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace mesh::health {
namespace {

bool is_red_hat(const Evidence& host) { return is(host, "rhel") || is(host, "fedora"); }

std::string install(const Evidence& host, std::string_view on_debian, std::string_view elsewhere) {
  if (is(host, "debian")) return fmt::format("run `apt install {}`", on_debian);
  if (is_red_hat(host)) return fmt::format("run `dnf install {}`", elsewhere);
  if (is(host, "suse")) return fmt::format("run `zypper install {}`", elsewhere);
  if (on_debian == elsewhere) return fmt::format("install {}", on_debian);
  return fmt::format("install {} (on Debian, {})", elsewhere, on_debian);
}

}  // namespace

bool is(const Evidence& host, std::string_view distribution) {
  return std::ranges::count(host.distribution, distribution) > 0;
}

std::string how_to_load(const Evidence& host, const std::string& modules) {
  return fmt::format("run `modprobe -a {}`; to have that done at boot, {}", modules,
                     install(host, "rdma-core", "rdma-core"));
}

std::string how_to_get_providers(const Evidence& host) {
  return install(host, "ibverbs-providers", "libibverbs");
}

std::string how_to_change_mode(const Evidence& host, const Port& port, const Card* card) {
  const bool mlx4 = card && card->family == "mlx4";
  const std::string address = card ? card->address : "PCI_ADDRESS";
  // From ConnectX-4 on, a card's second port is port 1 of its second function.
  const int number = !mlx4 && address.ends_with(".1") ? 2 : port.number;
  const std::string_view now = port.infiniband ? "InfiniBand" : "Ethernet";
  std::string fix = fmt::format(
      "unless this port carries your {}: at both ends of the cable {}, then `mstconfig -d {} "
      "set LINK_TYPE_P{}={}`, and reboot",
      now, install(host, "mstflint", "mstflint"), address, number, port.infiniband ? 2 : 1);
  if (mlx4) {
    fix += fmt::format(
        "; until a reboot, `echo {} > /sys/bus/pci/devices/{}/mlx4_port{}` does it{}",
        port.infiniband ? "eth" : "ib", address, number,
        is_red_hat(host) || is(host, "suse") ? ", and /etc/rdma/mlx4.conf can keep that" : "");
  }
  return fmt::format("{}. If that is refused, the card or its firmware is for {} only", fix, now);
}

std::string how_to_stop_sm(const Evidence& host, const SmHolder& holder, const std::string& apply) {
  const std::string otherwise = "; to keep it, give the link `sm: external`";
  if (holder.unit.empty()) return "end that process, and whatever starts it" + otherwise;
  const bool is_debians = holder.unit.starts_with("opensm@") && is(host, "debian");
  return fmt::format("run `{} --take-over`, or `systemctl disable --now {}`{}{}", apply,
                     is_debians ? "opensm" : holder.unit,
                     is_debians ? ", or narrow PORTS in /etc/default/opensm" : "", otherwise);
}

std::string how_to_disarm(const OtherManager& manager, const std::string& apply) {
  const std::string or_take_over = ", or run `" + apply + " --take-over`";
  if (manager.name == "wicked") return "set STARTMODE=off in that file";
  if (manager.name == "ifupdown") return "remove that stanza and its `auto`" + or_take_over;
  if (manager.name == "NetworkManager") {
    return fmt::format(
        "put `unmanaged-devices=interface-name:{}` under [keyfile] in "
        "/etc/NetworkManager/conf.d/{}",
        manager.interface, or_take_over);
  }
  if (manager.file.find("netplan") != std::string::npos) {
    return "remove its entry from /etc/netplan/" + or_take_over;
  }
  return "keep that file from matching it" + or_take_over;
}

}  // namespace mesh::health
