// Whole files. Failures throw std::system_error, naming the path.
#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace mesh {

// Nothing if the file does not exist. It stops soon after `enough` bytes, as a pipe need never end.
std::optional<std::string> read_file(const std::filesystem::path& path,
                                     std::size_t enough = std::string::npos);

// A sysfs or procfs value without its newline. Empty if it cannot be read, as devices come and go.
std::string read_attribute(const std::filesystem::path& path);
int read_count(const std::filesystem::path& file);  // These two are then 0.
unsigned read_hex(const std::filesystem::path& file);
void write_attribute(const std::filesystem::path& path, std::string_view value);

enum class Sync { Yes, No };

// A file's next text, safe on disk beside it. Making all drafts before publishing any lets a full
// or read-only disk change nothing. Follows a symbolic link, keeps the file's owner, mode, ACL
// and security label, and makes its folder.
class Draft {
 public:
  Draft(const std::filesystem::path& path, std::string_view text, Sync sync = Sync::Yes);
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft();

  // After a crash the file holds all of the old text or all of the new. But one that is a mount
  // point, or whose owner or label a new file cannot be given, is written in place.
  void publish();

 private:
  void write(std::string_view text);

  std::filesystem::path target_;
  std::filesystem::path draft_;
  Sync sync_;
  bool can_stand_in_ = true;
};

// False also if that cannot be found out.
bool is_there(const std::filesystem::path& path);

// The entries of a folder, sorted; none if it cannot be read.
std::vector<std::filesystem::path> list_folder(const std::filesystem::path& folder);

// Throws if the descriptor does not take it all.
void write_all(int fd, std::string_view text, const std::string& destination);

// As a shell would expand it.
std::vector<std::string> matching_paths(const std::string& pattern);

}  // namespace mesh
