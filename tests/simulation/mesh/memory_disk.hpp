// A host's files.
#pragma once

#include <map>
#include <string>

#include "mesh/os/system.hpp"

namespace mesh::sim {

class MemoryDisk : public Disk {
 public:
  std::optional<std::string> read(const std::string& path) override;
  bool exists(const std::string& path) override;
  bool was_just_written(const std::string& /*path*/) override { return false; }
  std::vector<std::filesystem::path> list(const std::string& folder) override;
  std::uintmax_t free_bytes(const std::string& folder) override;
  std::filesystem::path writable_target(const std::string& path) override { return path; }
  void write(const Files& files, const std::function<bool()>& go_ahead) override;
  void replace_unsynced(const std::string& path, const std::string& text) override {
    replace(path, text);
  }
  bool remove(const std::string& path) override { return files_.erase(path) > 0; }
  void remove_tree(const std::string& folder) override;

  bool is_full = false;  // But for /run, which is in memory.

 private:
  auto within(const std::string& folder);

  std::map<std::string, std::string> files_;
};

}  // namespace mesh::sim
