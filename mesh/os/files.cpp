#include "mesh/os/files.hpp"

#include <fcntl.h>
#include <glob.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <span>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;

sm::Descriptor open_or_throw(const fs::path& path, int flags) {
  sm::Descriptor file{::open(path.c_str(), flags | O_CLOEXEC, 0600)};
  if (!file) throw_errno("cannot write " + path.string());
  return file;
}

// Returns whether the draft now has the original's security label and ACL.
bool copy_access_rules(const fs::path& original, int draft) {
  const auto copy = [&](const char* name) {
    std::string value(XATTR_SIZE_MAX, '\0');
    const ssize_t size = ::getxattr(original.c_str(), name, value.data(), value.size());
    return size < 0 ||
           ::fsetxattr(draft, name, value.data(), static_cast<std::size_t>(size), 0) == 0;
  };
  return copy("security.selinux") && copy("security.SMACK64") && copy("system.posix_acl_access");
}

// Blank lines cover the old text's tail until it is cut off, so that no reader sees a mixture.
void overwrite(const fs::path& path, std::string text) {
  const auto size = static_cast<off_t>(text.size());
  text.resize(std::max<std::size_t>(text.size(), fs::file_size(path)), '\n');
  const auto file = open_or_throw(path, O_WRONLY);
  write_all(file.get(), text, path);
  if (::ftruncate(file.get(), size) != 0 || ::fsync(file.get()) != 0) {
    throw_errno("cannot write " + path.string());
  }
}

}  // namespace

std::optional<std::string> read_file(const fs::path& path, std::size_t enough) {
  const sm::Descriptor file{::open(path.c_str(), O_RDONLY | O_CLOEXEC)};
  if (!file && errno == ENOENT) return std::nullopt;
  if (!file) throw_errno("cannot read " + path.string());
  std::string text;
  std::array<char, 16384> block;
  while (const ssize_t size = ::read(file.get(), block.data(), block.size())) {
    if (size < 0) throw_errno("cannot read " + path.string());
    text.append(block.data(), static_cast<std::size_t>(size));
    if (text.size() >= enough) break;
  }
  return text;
}

std::string read_attribute(const fs::path& path) {
  try {
    std::string value = read_file(path).value_or("");
    if (value.ends_with('\n')) value.pop_back();
    return value;
  } catch (const std::system_error&) {
    return {};
  }
}

void write_attribute(const fs::path& path, std::string_view value) {
  write_all(open_or_throw(path, O_WRONLY).get(), std::string(value) + '\n', path);
}

// The draft's name is fixed, so that crashes leave one stray at most. Each file has one writer.
Draft::Draft(const fs::path& path, std::string_view text, Sync sync)
    : target_(fs::weakly_canonical(fs::absolute(path))),
      draft_(target_.parent_path() / ("." + target_.filename().string() + ".ibmesh")),
      sync_(sync) {
  try {
    write(text);
  } catch (const std::system_error& error) {
    ::unlink(draft_.c_str());
    throw std::system_error(error.code(), "cannot write " + target_.string());
  }
}

Draft::~Draft() { ::unlink(draft_.c_str()); }

void Draft::write(std::string_view text) {
  fs::create_directories(target_.parent_path());
  ::unlink(draft_.c_str());  // A stray may belong to the file's owner by now.
  const auto file = open_or_throw(draft_, O_WRONLY | O_CREAT | O_EXCL);
  write_all(file.get(), text, draft_);
  struct stat old{};
  const bool replaces = ::stat(target_.c_str(), &old) == 0;
  if (::fchmod(file.get(), replaces ? old.st_mode : 0644) != 0) throw_errno(draft_);
  can_stand_in_ = !replaces || (copy_access_rules(target_, file.get()) &&
                                ::fchown(file.get(), old.st_uid, old.st_gid) == 0);
  if (sync_ == Sync::Yes && ::fsync(file.get()) != 0) throw_errno(draft_);
}

void Draft::publish() {
  if (can_stand_in_ && ::rename(draft_.c_str(), target_.c_str()) == 0) {
    if (sync_ == Sync::No ||
        ::fsync(open_or_throw(target_.parent_path(), O_DIRECTORY).get()) == 0) {
      return;
    }
  } else if (!can_stand_in_ || errno == EBUSY) {
    overwrite(target_, read_file(draft_).value());
    return;
  }
  throw_errno("cannot write " + target_.string());
}

std::vector<fs::path> list_folder(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator at{folder, error}, end; !error && at != end; at.increment(error)) {
    entries.push_back(at->path());
  }
  std::ranges::sort(entries);
  return entries;
}

void write_all(int fd, std::string_view text, const std::string& destination) {
  while (!text.empty()) {
    const ssize_t size = ::write(fd, text.data(), text.size());
    if (size < 0) throw_errno("cannot write " + destination);
    text.remove_prefix(static_cast<std::size_t>(size));
  }
}

bool is_there(const std::filesystem::path& path) {
  std::error_code unreadable;
  return std::filesystem::exists(path, unreadable);
}

unsigned read_hex(const std::filesystem::path& file) {
  return static_cast<unsigned>(std::strtoul(read_attribute(file).c_str(), nullptr, 16));
}

int read_count(const std::filesystem::path& file) {
  return parse_number<int>(read_attribute(file)).value_or(0);
}

std::vector<std::string> matching_paths(const std::string& pattern) {
  glob_t found{};
  ::glob(pattern.c_str(), 0, nullptr, &found);
  const std::span paths{found.gl_pathv, found.gl_pathc};
  std::vector<std::string> matches{paths.begin(), paths.end()};
  ::globfree(&found);
  return matches;
}

}  // namespace mesh
