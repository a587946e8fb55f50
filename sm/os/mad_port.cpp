#include "sm/os/mad_port.hpp"

#include <fcntl.h>

#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <string>
#include <system_error>

#include "sm/os/log.hpp"

namespace sm {
namespace {

constexpr const char* kHeld =
    "another subnet manager holds this port; stop it (OpenSM: systemctl disable --now opensm)";
constexpr std::size_t kRequestsInFlood = 8;

struct Location {
  std::string device;
  int port;
};

// Empty if there is no such file. By open(), as ibsim redirects that but not the C++ streams.
std::string first_line(const std::string& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> text{};
  if (!file || ::read(file.get(), text.data(), text.size() - 1) < 0) return {};
  const std::string_view line = text.data();
  return std::string(line.substr(0, line.find('\n')));
}

std::string port_attribute(const Location& at, const char* name) {
  return first_line(SYS_INFINIBAND "/" + at.device + "/ports/" + std::to_string(at.port) + "/" +
                    name);
}

bool shows_an_sm(const Location& at) {
  const std::string capabilities = port_attribute(at, SYS_PORT_CAPMASK);
  return (std::strtoul(capabilities.c_str(), nullptr, 16) & be32toh(IB_PORT_CAP_IS_SM)) != 0;
}

// Reads only what the kernel caches. umad_get_ca would question the firmware of every card.
Location locate(Guid guid) {
  constexpr std::size_t kPrefixLength = std::string_view("fe80:0000:0000:0000:").size();
  const std::unique_ptr<umad_device_node, decltype(&umad_free_ca_device_list)> devices(
      umad_get_ca_device_list(), umad_free_ca_device_list);
  for (const umad_device_node* device = devices.get(); device != nullptr; device = device->next) {
    for (Location at{device->ca_name, 1};; ++at.port) {
      const std::string gid = port_attribute(at, SYS_PORT_GID);
      if (gid.size() < kPrefixLength) break;
      if (parse_guid(gid.substr(kPrefixLength)) == guid) return at;
    }
  }
  throw PortUnavailable("no port has GUID " + to_string(guid) +
                        "; waiting for its card, or for it to leave Ethernet mode");
}

[[noreturn]] void fail_to_open(const std::string& device, const Location& at) {
  const int error = errno;
  const std::string what =
      "cannot open the " + device + " device of " + at.device + " port " + std::to_string(at.port);
  if (error == EACCES || error == EPERM) {
    throw std::system_error(error, std::generic_category(), what + " (run as root)");
  }
  throw PortUnavailable(what + ": " + std::generic_category().message(error));
}

int register_agent(const Descriptor& umad, int mad_class, int version,
                   std::initializer_list<unsigned> methods) {
  std::array<long, 16 / sizeof(long)> mask{};
  for (const unsigned method : methods) mask[0] |= 1L << method;
  const std::uint8_t rmpp = mad_class == IB_MCLASS_SUBN_ADM ? 1 : 0;
  const int agent = umad_register(umad.get(), mad_class, version, rmpp, mask.data());
  if (agent >= 0) return agent;
  if (errno == EINVAL) throw PortUnavailable(kHeld);
  throw PortUnavailable("the port takes no management agent: " +
                        std::generic_category().message(errno));
}

Descriptor open_issm(const Location& at) {
  std::array<char, PATH_MAX> path{};
  errno = 0;
  if (umad_get_issm_path(at.device.c_str(), at.port, path.data(), PATH_MAX) < 0) {
    fail_to_open("issm", at);
  }
  Descriptor issm(::open(path.data(), O_RDWR | O_NONBLOCK | O_CLOEXEC));
  if (!issm && errno == EAGAIN) throw PortUnavailable(kHeld);
  if (!issm) fail_to_open("issm", at);
  return issm;
}

}  // namespace

std::vector<Packet> shed_flood(std::vector<Packet> batch) {
  if (batch.size() < kBatch) return batch;
  std::vector<Packet> kept;
  std::size_t requests = 0;
  for (Packet& packet : batch) {
    const auto header = load<ib_mad_t>(packet.bytes);
    if (packet.timed_out || (header.method & IB_MAD_METHOD_RESP_MASK) != 0 ||
        (header.mgmt_class == IB_MCLASS_SUBN_DIR && requests++ < kRequestsInFlood)) {
      kept.push_back(std::move(packet));
    }
  }
  log_debug("in a flood of MADs, {} of {} are dropped", batch.size() - kept.size(), batch.size());
  return kept;
}

MadPort::MadPort(Guid guid) {
  const Location at = locate(guid);
  if (port_attribute(at, SYS_PORT_LINK_LAYER) == "Ethernet") {
    throw PortUnavailable("the port is in Ethernet mode; set it to InfiniBand");
  }
  // We try again and again, and would otherwise fill the log with libibumad's warnings about the
  // one, and the kernel's about a refused agent.
  if (first_line(IB_UMAD_ABI_DIR "/" IB_UMAD_ABI_FILE).empty()) {
    throw PortUnavailable("the ib_umad module is not loaded; run modprobe ib_umad");
  }
  if (shows_an_sm(at)) issm_ = open_issm(at);

  errno = 0;
  umad_ = Descriptor(umad_open_port(at.device.c_str(), at.port));
  if (!umad_) fail_to_open("umad", at);
  directed_agent_ =
      register_agent(umad_, IB_MCLASS_SUBN_DIR, 1, {IB_MAD_METHOD_GET, IB_MAD_METHOD_SET});
  routed_agent_ = register_agent(umad_, IB_MCLASS_SUBN_LID, 1,
                                 {IB_MAD_METHOD_GET, IB_MAD_METHOD_SET, IB_MAD_METHOD_TRAP});
  sa_agent_ = register_agent(umad_, IB_MCLASS_SUBN_ADM, 2,
                             {IB_MAD_METHOD_GET, IB_MAD_METHOD_SET, IB_MAD_METHOD_GETTABLE,
                              IB_MAD_METHOD_GETMULTI, IB_MAD_METHOD_DELETE});
  if (!issm_) issm_ = open_issm(at);             // Last, as it invites questions for the agents.
  buffer_.resize(umad_size() + MAD_BLOCK_SIZE);  // umad_size() is right only after an open.
  log_debug("opened port {} of {}", at.port, at.device);
}

std::vector<Packet> MadPort::receive(std::chrono::milliseconds timeout) {
  std::vector<Packet> packets;
  if (umad_poll(umad_.get(), static_cast<int>(timeout.count())) < 0) return packets;
  while (packets.size() < kBatch) {
    auto packet = read();
    if (!packet) break;
    packets.push_back(std::move(*packet));
  }
  return shed_flood(std::move(packets));
}

std::optional<Packet> MadPort::read() {
  int length = MAD_BLOCK_SIZE;
  void* umad = buffer_.data();
  int result = umad_recv(umad_.get(), umad, &length, 0);
  std::vector<std::uint8_t> large;
  if (result == -ENOSPC) {  // A long message blocks the queue until it is read whole.
    large.resize(umad_size() + static_cast<std::size_t>(length));
    umad = large.data();
    result = umad_recv(umad_.get(), umad, &length, 0);
  }
  if (result == -EWOULDBLOCK) return std::nullopt;
  if (result < 0) throw PortUnavailable("the card's device was removed; waiting for it to return");
  const auto* const mad = static_cast<const std::uint8_t*>(umad_get_mad(umad));
  return Packet{.address = *umad_get_mad_addr(umad),
                .bytes = {mad, mad + std::min(length, MAD_BLOCK_SIZE)},
                .timed_out = umad_status(umad) != 0};
}

void MadPort::send(const Packet& packet) {
  std::vector<std::uint8_t> umad(umad_size() + packet.bytes.size());
  *umad_get_mad_addr(umad.data()) = packet.address;
  std::ranges::copy(packet.bytes, static_cast<std::uint8_t*>(umad_get_mad(umad.data())));
  const std::uint8_t mad_class = load<ib_mad_t>(packet.bytes).mgmt_class;
  const int smp_agent = mad_class == IB_MCLASS_SUBN_DIR ? directed_agent_ : routed_agent_;
  // Failure is ordinary: the kernel refuses a second answer to a request that a client repeated.
  const int result = umad_send(umad_.get(), mad_class == IB_MCLASS_SUBN_ADM ? sa_agent_ : smp_agent,
                               umad.data(), static_cast<int>(packet.bytes.size()),
                               static_cast<int>(packet.timeout.count()), packet.retries);
  if (result < 0) {
    log_debug("the kernel refuses a MAD of class {:#04x}: {}", mad_class, std::strerror(errno));
  }
}

}  // namespace sm
