#include <infiniband/verbs.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <thread>

#include "tests/lab/tools/tool.hpp"

namespace {

using lab::checked;

constexpr const char* kUsage = R"(usage: rdma-write none|lid|gid|pkey|mtu|lkey|rkey|range|access

Writes three pages from port 1 of this host's card to its port 2, with that one thing wrong, and
prints how the write ended. The two ports must be cabled to each other, with an MTU of 2048.
)";

constexpr std::size_t kSize = std::size_t{3} * 4096;
constexpr int kWritable = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;

void modify(ibv_qp* qp, ibv_qp_state state, ibv_qp_attr attributes, int mask) {
  attributes.qp_state = state;
  errno = ibv_modify_qp(qp, &attributes, mask | IBV_QP_STATE);
  checked(-errno, "ibv_modify_qp");
}

void connect(ibv_qp* qp, std::uint8_t port, const ibv_qp* peer, const std::string& fault) {
  const auto far_port = static_cast<std::uint8_t>(3 - port);
  ibv_port_attr far{.max_mtu = IBV_MTU_256, .active_mtu = IBV_MTU_256};
  ibv_ah_attr path{.grh = {.hop_limit = 1}, .is_global = 1, .port_num = port};
  checked(-ibv_query_port(qp->context, far_port, &far), "ibv_query_port");
  checked(ibv_query_gid(qp->context, far_port, 0, &path.grh.dgid), "ibv_query_gid");
  path.dlid = fault == "lid" ? 99 : far.lid;
  if (fault == "gid") ++path.grh.dgid.raw[15];

  const ibv_qp_attr all{.path_mtu = fault == "mtu" ? IBV_MTU_4096 : IBV_MTU_2048,
                        .dest_qp_num = peer->qp_num,
                        .qp_access_flags = IBV_ACCESS_REMOTE_WRITE,
                        .ah_attr = path,
                        .pkey_index = static_cast<std::uint16_t>(fault == "pkey"),
                        .port_num = port,
                        .timeout = 10,
                        .retry_cnt = 2};
  modify(qp, IBV_QPS_INIT, all, IBV_QP_ACCESS_FLAGS | IBV_QP_PKEY_INDEX | IBV_QP_PORT);
  modify(qp, IBV_QPS_RTR, all,
         IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
             IBV_QP_MIN_RNR_TIMER);
  modify(qp, IBV_QPS_RTS, all,
         IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_SQ_PSN |
             IBV_QP_MAX_QP_RD_ATOMIC);
}

int run(const lab::Arguments& arguments) {
  if (arguments.size() != 1 || arguments[0].starts_with('-')) throw lab::BadUsage();
  const std::string& fault = arguments[0];
  ibv_device* const card = checked(*checked(ibv_get_device_list(nullptr), "verbs"), "no card");
  ibv_context* const context = checked(ibv_open_device(card), "ibv_open_device");
  ibv_pd* const domain = checked(ibv_alloc_pd(context), "ibv_alloc_pd");
  ibv_cq* const done = checked(ibv_create_cq(context, 2, nullptr, nullptr, 0), "ibv_create_cq");
  ibv_qp_init_attr wanted{
      .send_cq = done, .recv_cq = done, .cap = {1, 1, 1, 1}, .qp_type = IBV_QPT_RC};
  ibv_qp* const writer = checked(ibv_create_qp(domain, &wanted), "ibv_create_qp");
  ibv_qp* const owner = checked(ibv_create_qp(domain, &wanted), "ibv_create_qp");
  connect(writer, 1, owner, fault);
  connect(owner, 2, writer, "none");

  std::array<std::uint8_t, kSize> source{};
  std::array<std::uint8_t, kSize> target{};
  std::ranges::generate(source, [n = 0]() mutable { return static_cast<std::uint8_t>(++n % 251); });
  const int access = fault == "access" ? int{IBV_ACCESS_LOCAL_WRITE} : kWritable;
  const ibv_mr* const from = checked(ibv_reg_mr(domain, source.data(), kSize, 0), "ibv_reg_mr");
  const ibv_mr* const to = checked(ibv_reg_mr(domain, target.data(), kSize, access), "ibv_reg_mr");

  const auto error_in = [&](const char* part) { return fault == part ? 1U : 0U; };
  ibv_sge data{reinterpret_cast<std::uintptr_t>(source.data()), kSize,
               from->lkey + error_in("lkey")};
  ibv_send_wr write{
      .sg_list = &data, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE, .send_flags = IBV_SEND_SIGNALED};
  write.wr.rdma = {reinterpret_cast<std::uintptr_t>(target.data()) + error_in("range"),
                   to->rkey + error_in("rkey")};
  ibv_send_wr* refused = nullptr;
  checked(-ibv_post_send(writer, &write, &refused), "ibv_post_send");

  ibv_wc result{};
  while (ibv_poll_cq(done, 1, &result) == 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  fmt::print("{}; {}\n", ibv_wc_status_str(result.status),
             target == source               ? "written"
             : target == decltype(target){} ? "untouched"
                                            : "garbled");
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return lab::run_tool(argc, argv, kUsage, run); }
