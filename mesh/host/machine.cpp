#include "mesh/host/machine.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>

#include "mesh/base/text.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/os/files.hpp"
#include "mesh/takeover/ifupdown.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMellanox = 0x15b3;
constexpr unsigned kSmDisabled = 0x400;  // In a port's capabilities.
constexpr const char* kRdmaCm = "sys/class/misc/rdma_cm";

bool is_there(const fs::path& path) {
  std::error_code unreadable;
  return fs::exists(path, unreadable);
}

bool mentions(std::string_view text, std::string_view words) {
  return text.find(words) != text.npos;
}

unsigned read_hex(const fs::path& file) {
  return static_cast<unsigned>(std::strtoul(read_attribute(file).c_str(), nullptr, 16));
}

int read_count(const fs::path& file) { return parse_number<int>(read_attribute(file)).value_or(0); }

// "8.0 GT/s PCIe", or "Unknown".
double read_speed(const fs::path& file) {
  return std::strtod(read_attribute(file).c_str(), nullptr);
}

// Connect-IB began mlx5's ids at 0x1011; BlueField's are above 0xa000.
std::string mellanox_family(unsigned device) {
  for (const unsigned infinihost : {0x5a44U, 0x5e8cU, 0x6274U, 0x6278U, 0x6282U}) {
    if (device == infinihost) return "mthca";
  }
  return (device >= 0x1011 && device < 0x2000) || device >= 0xa000 ? "mlx5" : "mlx4";
}

// With no family, any will do.
bool has_provider(const fs::path& root, const std::string& family) {
  auto folders = list_folder(root / "usr/lib");  // Debian has one for each architecture.
  folders.insert(folders.end(), {root / "usr/lib", root / "usr/lib64", root / "usr/local/lib"});
  const auto serves = [&](const fs::path& file) {
    const std::string name = file.filename();
    const std::size_t end = name.find("-rdmav");
    if (!name.starts_with("lib") || end == name.npos) return false;
    const std::string driver = name.substr(3, end - 3);
    return (family.empty() || driver == family) &&
           is_there(root / "etc/libibverbs.d" / (driver + ".driver"));
  };
  return std::ranges::any_of(folders, [&](const fs::path& folder) {
    return std::ranges::any_of(list_folder(folder / "libibverbs"), serves);
  });
}

std::vector<Card> read_cards(const fs::path& root) {
  std::vector<Card> cards;
  for (const auto& folder : list_folder(root / "sys/bus/pci/devices")) {
    const unsigned kind = read_hex(folder / "class") >> 8;
    const bool mellanox = read_hex(folder / "vendor") == kMellanox;
    // Mellanox cards may hold bridges and DMA engines as well as network functions.
    const bool is_card = kind == 0x0c06 || kind == 0x0207 || (mellanox && kind >> 8 == 0x02);
    if (!is_card || is_there(folder / "physfn")) continue;
    const std::string family = mellanox ? mellanox_family(read_hex(folder / "device")) : "";
    std::error_code unbound;
    Card& card = cards.emplace_back(read_slot(folder));
    card.family = family;
    card.driver = fs::read_symlink(folder / "driver", unbound).filename();
    card.has_device = !list_folder(folder / "infiniband").empty();
    card.has_provider = has_provider(root, family);
    card.virtual_functions = read_count(folder / "sriov_numvfs");
  }
  return cards;
}

// A uverbs node serves a whole device, and names no port.
bool has_node(const fs::path& nodes, std::string_view kind, const Port& port) {
  return std::ranges::any_of(list_folder(nodes), [&](const fs::path& node) {
    return node.filename().string().starts_with(kind) &&
           read_attribute(node / "ibdev") == port.device &&
           (!is_there(node / "port") || read_count(node / "port") == port.number);
  });
}

// Access that is left to a group is taken to be meant.
std::vector<BadDevice> read_bad_devices(const fs::path& root, const std::vector<Port>& ports) {
  std::vector<fs::path> in_kernel;
  for (const auto& node : list_folder(root / "sys/class/infiniband_verbs")) {
    const std::string device = read_attribute(node / "ibdev");
    if (!device.empty() && std::ranges::count(ports, device, &Port::device) > 0) {
      in_kernel.push_back(node);
    }
  }
  if (is_there(root / kRdmaCm)) in_kernel.push_back(root / kRdmaCm);

  std::vector<BadDevice> bad;
  for (const fs::path& node : in_kernel) {
    const fs::path path = "/dev/infiniband" / node.filename();
    struct stat file{};
    const bool is_missing = ::stat((root / path.relative_path()).c_str(), &file) != 0;
    const mode_t for_users = file.st_gid == 0 ? S_IWOTH : S_IWOTH | S_IWGRP;
    if (!is_missing && (file.st_mode & for_users) != 0) continue;
    const std::string numbers = read_attribute(node / "dev");
    const std::size_t colon = numbers.find(':');
    bad.push_back({path, parse_number<int>(numbers.substr(0, colon)).value_or(0),
                   parse_number<int>(numbers.substr(colon + 1)).value_or(0), is_missing});
  }
  return bad;
}

PortEvidence read_port(const fs::path& root, const Port& port) {
  constexpr std::size_t kHalfGid = 19;
  const fs::path folder = port_folder(port, root / "sys");
  const auto prefix =
      sm::parse_subnet_prefix(read_attribute(folder / "gids/0").substr(0, kHalfGid));
  return {.name = device_port(port),
          .disabled = read_attribute(folder / "phys_state").starts_with("3:"),
          .has_umad = has_node(root / "sys/class/infiniband_mad", "umad", port),
          .has_uverbs = has_node(root / "sys/class/infiniband_verbs", "uverbs", port),
          .is_sm = (read_hex(folder / "cap_mask") & kIsSm) != 0,
          .forbids_sm = (read_hex(folder / "cap_mask") & kSmDisabled) != 0,
          .forwards = port.interface && read_count(root / "proc/sys/net/ipv4/conf" /
                                                   port.interface->name / "forwarding") != 0,
          .gid_prefix = prefix.value_or(sm::SubnetPrefix{}),
          .errors_before = read_error_counters(port, root / "sys")};
}

std::vector<std::string> read_distribution(const fs::path& root) {
  std::vector<std::string> names;
  if (is_there(root / "usr/bin/pveversion")) names.emplace_back("proxmox");
  const std::string release = read_attribute(root / "etc/os-release");
  for (const char* key : {"ID", "ID_LIKE"}) {
    for (const auto name : split(value_of(release, key), "\"' ")) names.emplace_back(name);
  }
  return names;
}

std::vector<Ipv4> read_nvme_rdma_listeners(const fs::path& root) {
  std::vector<Ipv4> addresses;
  for (const auto& port : list_folder(root / "sys/kernel/config/nvmet/ports")) {
    const auto address = parse_ipv4(read_attribute(port / "addr_traddr"));
    if (address && read_attribute(port / "addr_trtype") == "rdma") addresses.push_back(*address);
  }
  return addresses;
}

// Of ifupdown, systemd-networkd or wicked.
bool sets_addresses(std::string_view settings) {
  const std::string text = lower_case(settings);
  return std::ranges::any_of(split(text, "\n"), [](std::string_view line) {
    const auto words = split(line, " \t='\"");
    if (words.size() < 2 || words[0].starts_with('#')) return false;
    if (words[0] == "dhcp") return words[1] != "no" && words[1] != "false";
    return words[0] == "address" || words[0].starts_with("ipaddr") ||
           words.back().starts_with("dhcp");
  });
}

}  // namespace

Card read_slot(const fs::path& folder) {
  return {.address = folder.filename(),
          .lanes = read_count(folder / "current_link_width"),
          .max_lanes = read_count(folder / "max_link_width"),
          .gigatransfers = read_speed(folder / "current_link_speed"),
          .max_gigatransfers = read_speed(folder / "max_link_speed")};
}

Evidence read_machine(const fs::path& root, const std::vector<Port>& ports) {
  Evidence evidence{.distribution = read_distribution(root),
                    .uverbs_loaded = is_there(root / "sys/class/infiniband_verbs"),
                    .lacks_rdma_cm = !is_there(root / kRdmaCm),
                    .lacks_providers = !has_provider(root, ""),
                    .kernel = read_attribute(root / "proc/sys/kernel/osrelease"),
                    .bad_devices = read_bad_devices(root, ports),
                    .cards = read_cards(root),
                    .nvme_rdma_listeners = read_nvme_rdma_listeners(root)};
  for (const Port& port : ports) evidence.ports.push_back(read_port(root, port));
  return evidence;
}

std::vector<OtherManager> read_managers(const fs::path& root, const Surroundings& found) {
  std::vector<OtherManager> managers;
  for (const auto& [port, interface] : found.interfaces) {
    if (const auto bond = found.bonds.find(interface); bond != found.bonds.end()) {
      managers.push_back({.interface = interface, .name = bond->second, .is_bond = true});
      continue;
    }
    for (const auto& [path, text] : found.ifupdown_files) {
      std::string stanzas;
      for (const TextEdit& edit : disarm_stanzas(path, text, interface)) {
        stanzas += edit.before + '\n';
      }
      if (is_set_by_ifupdown(text, interface)) {
        managers.push_back({interface, "ifupdown", path, sets_addresses(stanzas)});
      }
    }
    if (const auto file = found.networkd_files.find(interface);
        file != found.networkd_files.end()) {
      const std::string text = read_attribute(root / fs::path(file->second).relative_path());
      managers.push_back({interface, "systemd-networkd", file->second, sets_addresses(text)});
    }
    if (found.network_manager_interfaces.contains(interface)) {
      managers.push_back({interface, "NetworkManager", "", true});
    }
    const std::string ifcfg = "etc/sysconfig/network/ifcfg-" + interface;
    const std::string text = read_attribute(root / ifcfg);
    if (!text.empty() && !mentions(value_of(text, "STARTMODE"), "off")) {
      managers.push_back({interface, "wicked", '/' + ifcfg, sets_addresses(text)});
    }
  }
  return managers;
}

Firewall parse_firewall(const std::vector<std::string>& lines, std::string_view ufw_conf) {
  // ufw leaves chains behind when it is turned off, and needs no nft to show them when it is on.
  const bool ufw = value_of(ufw_conf, "ENABLED") == "yes";
  Firewall firewall{.filters_input = ufw, .ufw = ufw};
  bool chain_forwards = false;
  for (const std::string& line : lines) {
    const std::string text = lower_case(line);
    const auto words = split(text, " \t");
    if (words.size() > 1 && (words[0] == "chain" || words[0] == "-a")) {
      chain_forwards = mentions(words[1], "forward");
    }
    chain_forwards |= mentions(text, "hook forward");
    firewall.drops_out_of_window |=
        chain_forwards && mentions(text, "invalid") && mentions(text, "drop");
    firewall.filters_input |= mentions(line, "type filter hook input") || line == "-P INPUT DROP" ||
                              line.starts_with("-A INPUT");
    firewall.drops_forwarded |= (mentions(line, "hook forward") && mentions(line, "policy drop")) ||
                                line == "-P FORWARD DROP";
    firewall.docker |= mentions(line, "DOCKER-USER");
    firewall.firewalld |= mentions(line, "table inet firewalld") || line == "-N INPUT_ZONES";
  }
  return firewall;
}

}  // namespace mesh
