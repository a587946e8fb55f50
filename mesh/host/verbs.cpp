#include "mesh/host/verbs.hpp"

#include <sys/stat.h>

#include <algorithm>

#include "mesh/base/text.hpp"
#include "mesh/os/files.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRdmaCm = "sys/class/misc/rdma_cm";

}  // namespace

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

bool has_rdma_cm(const fs::path& root) { return is_there(root / kRdmaCm); }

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

}  // namespace mesh
