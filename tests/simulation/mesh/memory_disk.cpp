#include "tests/simulation/mesh/memory_disk.hpp"

#include <ranges>
#include <system_error>

namespace mesh::sim {

auto MemoryDisk::within(const std::string& folder) {
  static_assert('/' + 1 == '0');
  return std::ranges::subrange(files_.lower_bound(folder + '/'), files_.lower_bound(folder + '0'));
}

std::optional<std::string> MemoryDisk::read(const std::string& path) {
  const auto found = files_.find(path);
  return found == files_.end() ? std::nullopt : std::optional(found->second);
}

bool MemoryDisk::exists(const std::string& path) {
  return path == "/" || files_.contains(path) || !within(path).empty();
}

std::vector<std::filesystem::path> MemoryDisk::list(const std::string& folder) {
  std::vector<std::filesystem::path> entries;
  for (const auto& [path, text] : within(folder)) {
    const std::string entry = path.substr(0, path.find('/', folder.size() + 1));
    if (entries.empty() || entries.back().native() != entry) entries.emplace_back(entry);
  }
  return entries;
}

std::uintmax_t MemoryDisk::free_bytes(const std::string& folder) {
  return is_full && !folder.starts_with("/run") ? 0 : 1U << 30U;
}

void MemoryDisk::write(const Files& files, const std::function<bool()>& go_ahead) {
  for (const auto& [path, text] : files) {
    if (free_bytes(path) > 0) continue;
    throw std::system_error(ENOSPC, std::generic_category(), "cannot write " + path);
  }
  if (!go_ahead()) return;
  for (const auto& [path, text] : files) files_[path] = text;
}

void MemoryDisk::remove_tree(const std::string& folder) {
  const auto doomed = within(folder);
  files_.erase(doomed.begin(), doomed.end());
}

}  // namespace mesh::sim
