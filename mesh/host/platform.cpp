#include "mesh/host/platform.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/callers.hpp"
#include "mesh/host/surroundings.hpp"
#include "mesh/media/ethernet/duties.hpp"
#include "mesh/media/ethernet/ports.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/media/infiniband/subnet.hpp"
#include "mesh/media/modules.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {
namespace {

class LinuxPlatform : public Platform {
 public:
  explicit LinuxPlatform(std::string connection) : connection_(std::move(connection)) {}

  std::string host_name() override { return this_host_name(); }

  std::vector<Ipv4> ssh_addresses() override {
    std::vector<Ipv4> addresses;
    for (const auto word : split(connection_, " ")) {
      if (const auto address = parse_ipv4(word)) addresses.push_back(*address);
    }
    return addresses;
  }

  bool try_lock() override {
    sm::Descriptor lock{::open(paths::kLock, O_RDWR | O_CREAT | O_CLOEXEC, 0600)};
    if (!lock) throw_errno(paths::kLock);
    if (::flock(lock.get(), LOCK_EX | LOCK_NB) != 0) return false;
    lock_ = std::move(lock);
    return true;
  }

  void load_modules(bool with_ethernet) override {
    if (load_missing_modules({.infiniband = !with_ethernet || may_have_infiniband()})) await_udev();
  }

  std::vector<Port> ports(bool with_ethernet) override {
    std::vector<Port> ports = read_ports();
    for (Port& port : ports) ask_subnet(port);
    if (with_ethernet) add_ethernet_ports(ports);
    return ports;
  }

  Surroundings surroundings(bool with_ethernet) override {
    Surroundings found = read_surroundings();
    found.ssh_addresses = ssh_addresses();
    if (with_ethernet) found.duties = read_duties(connection_);
    return found;
  }

  std::unique_ptr<Listener> listen(const request::Listen& request) override {
    return join_roll_call(request, connection_);
  }

 private:
  std::string connection_;
  sm::Descriptor lock_;
};

}  // namespace

std::unique_ptr<Platform> this_platform(const std::string& connection) {
  return std::make_unique<LinuxPlatform>(connection);
}

std::string this_host_name() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  const std::string_view full = name.data();
  return lower_case(full.substr(0, full.find('.')));
}

}  // namespace mesh
