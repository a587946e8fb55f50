#include "mesh/host/pci.hpp"

#include <cstdlib>

#include "mesh/host/verbs.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

constexpr unsigned kMellanox = 0x15b3;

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

}  // namespace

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

Card read_slot(const fs::path& folder) {
  return {.address = folder.filename(),
          .lanes = read_count(folder / "current_link_width"),
          .max_lanes = read_count(folder / "max_link_width"),
          .gigatransfers = read_speed(folder / "current_link_speed"),
          .max_gigatransfers = read_speed(folder / "max_link_speed")};
}

}  // namespace mesh
