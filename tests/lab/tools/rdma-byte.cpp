#include <netdb.h>
#include <poll.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_verbs.h>

#include <chrono>
#include <memory>
#include <thread>

#include "tests/lab/tools/tool.hpp"

namespace {

using namespace std::chrono_literals;
using lab::checked;

constexpr const char* kUsage = R"(usage: rdma-byte serve
       rdma-byte send NAME_OR_ADDRESS

`send` opens one RDMA connection after another, until a byte has reached the server on one.
It then prints its own port's number.
)";

constexpr const char* kService = "7471";
constexpr int kPatienceMs = 200;  // For each step of one try.
constexpr auto kPause = 2ms;

void close_connection(rdma_cm_id* id) {
  if (id->qp != nullptr) rdma_destroy_qp(id);
  if (id->context != nullptr) rdma_dereg_mr(static_cast<ibv_mr*>(id->context));
  rdma_destroy_id(id);
}

using Connection = std::unique_ptr<rdma_cm_id, decltype(&close_connection)>;

Connection new_connection(rdma_event_channel* events) {
  rdma_cm_id* id = nullptr;
  checked(rdma_create_id(events, &id, nullptr, RDMA_PS_TCP), "rdma_create_id");
  return {id, close_connection};
}

void add_queue_pair(rdma_cm_id* id) {
  ibv_qp_init_attr wanted{.cap = {1, 1, 1, 1, 1}, .qp_type = IBV_QPT_RC, .sq_sig_all = 1};
  checked(rdma_create_qp(id, nullptr, &wanted), "rdma_create_qp");
}

sockaddr* look_up(const char* name) {
  const addrinfo hints{.ai_flags = AI_PASSIVE, .ai_family = AF_INET};
  addrinfo* found = nullptr;
  if (const int error = ::getaddrinfo(name, kService, &hints, &found)) {
    throw std::runtime_error(::gai_strerror(error));
  }
  return found->ai_addr;
}

bool is_readable(int descriptor) {
  pollfd readable{descriptor, POLLIN};
  return ::poll(&readable, 1, kPatienceMs) == 1;
}

rdma_cm_event next_event(rdma_event_channel* events) {
  rdma_cm_event* event = nullptr;
  checked(rdma_get_cm_event(events, &event), "rdma_get_cm_event");
  const rdma_cm_event copy = *event;
  rdma_ack_cm_event(event);
  return copy;
}

[[noreturn]] void serve(rdma_event_channel* events) {
  static char byte;
  const Connection listener = new_connection(events);
  checked(rdma_bind_addr(listener.get(), look_up(nullptr)), "rdma_bind_addr");
  checked(rdma_listen(listener.get(), SOMAXCONN), "rdma_listen");
  while (true) {
    const rdma_cm_event event = next_event(events);
    if (event.event == RDMA_CM_EVENT_CONNECT_REQUEST) {
      add_queue_pair(event.id);
      ibv_mr* const region = checked(rdma_reg_msgs(event.id, &byte, 1), "rdma_reg_msgs");
      event.id->context = region;
      checked(rdma_post_recv(event.id, nullptr, &byte, 1, region), "rdma_post_recv");
      rdma_accept(event.id, nullptr);  // The client may have given up.
    } else if (event.event != RDMA_CM_EVENT_ESTABLISHED && event.id != listener.get()) {
      close_connection(event.id);
    }
  }
}

bool try_to_send(rdma_cm_id* id, sockaddr* server) {
  const auto leads_to = [&](int status, rdma_cm_event_type wanted) {
    return status == 0 && is_readable(id->channel->fd) && next_event(id->channel).event == wanted;
  };
  if (!leads_to(rdma_resolve_addr(id, nullptr, server, kPatienceMs), RDMA_CM_EVENT_ADDR_RESOLVED) ||
      !leads_to(rdma_resolve_route(id, kPatienceMs), RDMA_CM_EVENT_ROUTE_RESOLVED)) {
    return false;
  }
  add_queue_pair(id);
  if (!leads_to(rdma_connect(id, nullptr), RDMA_CM_EVENT_ESTABLISHED)) return false;
  char byte = 1;
  checked(ibv_req_notify_cq(id->send_cq, 0), "ibv_req_notify_cq");
  checked(rdma_post_send(id, nullptr, &byte, 1, nullptr, IBV_SEND_INLINE), "rdma_post_send");
  ibv_wc done{};
  return is_readable(id->send_cq_channel->fd) && ibv_poll_cq(id->send_cq, 1, &done) == 1 &&
         done.status == IBV_WC_SUCCESS;
}

int run(const lab::Arguments& arguments) {
  const bool serves = arguments == lab::Arguments{"serve"};
  if (!serves && (arguments.size() != 2 || arguments[0] != "send")) throw lab::BadUsage();
  rdma_event_channel* const events = checked(rdma_create_event_channel(), "rdma_cm");
  if (serves) serve(events);
  for (sockaddr* const server = look_up(arguments[1].c_str());;) {
    const Connection connection = new_connection(events);
    if (try_to_send(connection.get(), server)) {
      fmt::print("{}\n", connection->port_num);
      return 0;
    }
    std::this_thread::sleep_for(kPause);
  }
}

}  // namespace

int main(int argc, char** argv) { return lab::run_tool(argc, argv, kUsage, run); }
