#include "mesh/media/advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

bool is_red_hat(const Evidence& host) { return is_like(host, "rhel") || is_like(host, "fedora"); }

std::string install(const Evidence& host, std::string_view on_debian, std::string_view elsewhere) {
  if (is_like(host, "debian")) return fmt::format("run `apt install {}`", on_debian);
  if (is_red_hat(host)) return fmt::format("run `dnf install {}`", elsewhere);
  if (is_like(host, "suse")) return fmt::format("run `zypper install {}`", elsewhere);
  if (on_debian == elsewhere) return fmt::format("install {}", on_debian);
  return fmt::format("install {} (on Debian, {})", elsewhere, on_debian);
}

}  // namespace

bool is_like(const Evidence& host, std::string_view distribution) {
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
  const std::string_view now = port.infiniband() ? "InfiniBand" : "Ethernet";
  std::string fix = fmt::format(
      "unless this port carries your {}: at both ends of the cable {}, then `mstconfig -d {} "
      "set LINK_TYPE_P{}={}`, and reboot",
      now, install(host, "mstflint", "mstflint"), address, number, port.infiniband() ? 2 : 1);
  if (mlx4) {
    fix += fmt::format(
        "; until a reboot, `echo {} > /sys/bus/pci/devices/{}/mlx4_port{}` does it{}",
        port.infiniband() ? "eth" : "ib", address, number,
        is_red_hat(host) || is_like(host, "suse") ? ", and /etc/rdma/mlx4.conf can keep that" : "");
  }
  return fmt::format("{}. If that is refused, the card or its firmware is for {} only", fix, now);
}

std::string how_to_see_errors(const Port& port) {
  if (port.ethernet()) {
    return fmt::format("`ip -s -s link show {}` tells more", shell_word(port.interface->name));
  }
  return fmt::format("clear the counters with `perfquery -R -C {} -P {}`", shell_word(port.device),
                     port.number);
}

std::string what_slows_tcp(const Port& port) {
  constexpr int kJumboFrame = 9000;
  if (port.infiniband()) return "IP over InfiniBand is limited by the hosts' CPUs; RDMA is not";
  if (!port.ethernet() || port.interface->mtu >= kJumboFrame) {
    return "other traffic on the link, or busy CPUs";
  }
  return fmt::format("packets of {} bytes cost much CPU; try `mtu: {}`", port.interface->mtu,
                     kJumboFrame);
}

}  // namespace mesh
