#include "mesh/media/modules.hpp"

#include <algorithm>
#include <filesystem>

#include "mesh/media/infiniband/ports.hpp"
#include "mesh/os/child.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

bool is_loaded(const std::string& module) {
  return std::filesystem::exists("/sys/module/" + module);
}

Command missing_card_drivers() {
  Command missing;
  // The PCI bus loads only a card's core driver.
  for (const std::string family : {"mlx4", "mlx5"}) {
    if (is_loaded(family + "_core") && !is_loaded(family + "_ib")) {
      missing.push_back(family + "_ib");
    }
  }
  return missing;
}

void load(Command modules) {
  if (modules.empty()) return;
  modules.insert(modules.begin(), {"modprobe", "--all"});
  run_command(modules);
}

// They bring RoCE, which an Ethernet link can do without.
bool try_card_drivers() try {
  const Command missing = missing_card_drivers();
  load(missing);
  return !missing.empty();
} catch (const std::runtime_error&) {
  return false;
}

}  // namespace

ModuleNeeds modules_for(const std::optional<HostPlan>& plan) {
  if (!plan) return {};
  ModuleNeeds needs{.infiniband = false};
  for (const Attachment& cable : attachments(*plan)) {
    needs.infiniband |= !cable.link.is_ethernet();
    needs.thunderbolt |= cable.port.is_thunderbolt();
  }
  return needs;
}

bool load_missing_modules(const ModuleNeeds& needs) {
  // Left to load on demand, it would make a stray dummy0.
  if (!is_loaded("dummy")) run_command({"modprobe", "dummy", "numdummies=0"});
  const bool has_new_roce = !needs.infiniband && try_card_drivers();
  Command missing = needs.infiniband ? missing_card_drivers() : Command{};
  for (const char* module : {"ib_umad", "ib_ipoib"}) {
    if (needs.infiniband && !is_loaded(module)) missing.emplace_back(module);
  }
  // It loads by itself only once the far host offers networking.
  if (needs.thunderbolt && !is_loaded("thunderbolt_net")) missing.emplace_back("thunderbolt_net");
  load(missing);
  return has_new_roce || !missing.empty();
}

// Until its InfiniBand driver is loaded, a ConnectX shows no port, and so no mode.
bool may_have_infiniband() {
  const auto is_infiniband = [](const std::filesystem::path& function) {
    return read_attribute(function / "class").starts_with("0x0207");
  };
  return std::ranges::any_of(read_ports(), [](const Port& port) { return port.infiniband(); }) ||
         (is_loaded("mlx4_core") && !is_loaded("mlx4_ib")) ||
         std::ranges::any_of(list_folder("/sys/bus/pci/devices"), is_infiniband);
}

void await_udev() {
  if (!std::filesystem::exists("/run/udev/control")) return;
  Child{{"udevadm", "settle", "--timeout=10"}}.read_line(deadline_in(std::chrono::seconds(20)));
}

}  // namespace mesh
