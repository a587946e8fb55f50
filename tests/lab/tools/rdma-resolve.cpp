// Talks to the device file itself, which spares the emulator the loading of every verbs provider.
#include <arpa/inet.h>
#include <fcntl.h>
#include <netdb.h>
#include <rdma/ib_user_verbs.h>
#include <rdma/rdma_user_cm.h>

#include <array>
#include <cstdint>
#include <cstring>
#include <stdexcept>

#include "sm/os/descriptor.hpp"
#include "tests/lab/tools/tool.hpp"

namespace {

constexpr const char* kUsage = R"(usage: rdma-resolve NAME_OR_ADDRESS...

Has the kernel resolve each address and then a route to it, as RDMA programs do before they connect.
)";

enum class Event : std::uint8_t { AddressResolved = 0, RouteResolved = 2 };

constexpr std::uint8_t kReliableConnection = 2;
constexpr std::uint32_t kTimeoutMs = 2000;
constexpr std::uint64_t kTag = 1;  // With 0 the kernel reports no events.

std::uint64_t address_of(void* reply) { return reinterpret_cast<std::uintptr_t>(reply); }

template <typename Request>
void command(const sm::Descriptor& device, std::uint32_t number, const Request& request,
             std::uint16_t reply_size = 0) {
  const struct {
    rdma_ucm_cmd_hdr header;
    Request request;
  } message{{number, sizeof request, reply_size}, request};
  lab::checked(::write(device.get(), &message, sizeof message), "rdma_cm");
}

void await(const sm::Descriptor& device, Event wanted, const std::string& what) {
  rdma_ucm_event_resp reply{};
  command(device, RDMA_USER_CM_CMD_GET_EVENT, rdma_ucm_get_event{address_of(&reply)}, sizeof reply);
  if (reply.event == static_cast<std::uint32_t>(wanted)) return;
  throw std::runtime_error(fmt::format("cannot resolve {}: event {}, status {}", what, reply.event,
                                       static_cast<int>(reply.status)));
}

sockaddr_in6 look_up(const std::string& name) {
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(name.c_str(), "4420", nullptr, &found)) {
    throw std::runtime_error(fmt::format("{}: {}", name, ::gai_strerror(error)));
  }
  sockaddr_in6 address{};  // The kernel takes either family in this.
  std::memcpy(&address, found->ai_addr, found->ai_addrlen);
  ::freeaddrinfo(found);
  return address;
}

ib_user_path_rec resolve(const std::string& name) {
  const sm::Descriptor device(lab::checked(::open("/dev/infiniband/rdma_cm", O_RDWR), "rdma_cm"));
  rdma_ucm_create_id_resp created{};
  command(device, RDMA_USER_CM_CMD_CREATE_ID,
          rdma_ucm_create_id{kTag, address_of(&created), RDMA_PS_TCP, kReliableConnection},
          sizeof created);

  command(
      device, RDMA_USER_CM_CMD_RESOLVE_IP,
      rdma_ucm_resolve_ip{.dst_addr = look_up(name), .id = created.id, .timeout_ms = kTimeoutMs});
  await(device, Event::AddressResolved, "the address of " + name);
  command(device, RDMA_USER_CM_CMD_RESOLVE_ROUTE, rdma_ucm_resolve_route{created.id, kTimeoutMs});
  await(device, Event::RouteResolved, "a route to " + name);

  rdma_ucm_query_route_resp route{};
  command(device, RDMA_USER_CM_CMD_QUERY_ROUTE, rdma_ucm_query{address_of(&route), created.id},
          sizeof route);
  return route.ib_route[0];
}

int run(const lab::Arguments& names) {
  if (names.empty() || names[0].starts_with('-')) throw lab::BadUsage();
  for (const auto& name : names) {
    const auto path = resolve(name);
    std::array<char, INET6_ADDRSTRLEN> gid{};
    fmt::print("dgid={} dlid={} slid={}\n",
               ::inet_ntop(AF_INET6, path.dgid, gid.data(), gid.size()), ntohs(path.dlid),
               ntohs(path.slid));
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return lab::run_tool(argc, argv, kUsage, run); }
