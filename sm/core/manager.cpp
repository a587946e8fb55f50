#include "sm/core/manager.hpp"

#include "sm/wire/trace.hpp"

namespace sm {
namespace {

using namespace std::chrono_literals;

// The kernel reports most timeouts, but no failed send and no stuck local query.
constexpr Duration kReportMargin = 500ms;
// A step this much overdue means that the process stood still.
constexpr Duration kStall = 1s;

}  // namespace

Output Manager::step(const Event& event, Time now) {
  if (now > expected_by_ + kStall) {
    pending_.reset();
    machine_.distrust(now);
  }
  if (pending_ && now >= pending_->deadline) finish_query({Reply::Result::Lost}, now);
  std::visit([&](const auto& happening) { on(happening, now); }, event);
  if (!pending_ && now >= machine_.next_round()) ask(machine_.begin_round(now), now);

  for (const Change change : machine_.take_changes()) {
    switch (change) {
      case Change::LinkLost: administrator_.link_lost(); break;
      case Change::LinkUp: administrator_.link_up(subnet(now), outbox_); break;
      case Change::Reregistering: administrator_.forget_groups(); break;
      case Change::Yielded: administrator_ = {}; break;
    }
  }
  expected_by_ = deadline();
  return {std::exchange(outbox_, {}), expected_by_};
}

void Manager::on(const Packet& packet, Time now) {
  if (const auto message = decode(packet)) {
    std::visit([&](const auto& content) { on(content, now); }, *message);
  }
}

void Manager::on(Stop /*stop*/, Time now) { ask(machine_.farewell(), now); }

void Manager::on(const Response& response, Time now) {
  if (pending_ && response.transaction == transaction_ &&
      response.attribute == pending_->query.attribute) {
    finish_query(response.reply, now);
  }
}

void Manager::on(const SmpRequest& request, Time now) {
  if (request.smp.attr_id != IB_MAD_ATTR_SM_INFO) {
    trace(request, IB_MAD_STATUS_UNSUP_METHOD_ATTR);
    outbox_.push_back(respond(request, IB_MAD_STATUS_UNSUP_METHOD_ATTR, {}));
    return;
  }
  const ib_net16_t status = request.smp.method == IB_MAD_METHOD_SET ? obey(request.smp, now) : 0;
  trace(request, status);
  // Everyone is told the key: OpenSM's Gets carry none, yet it ignores answers without it.
  outbox_.push_back(respond(request, status, bytes_of(encode(machine_.sm_info()))));
}

void Manager::on(const Trap& trap, Time now) {
  trace(trap);
  outbox_.push_back(repress(trap));
  machine_.reread_descriptions();
  machine_.hurry();
  if (machine_.serving()) administrator_.forward(trap, subnet(now), outbox_);
}

void Manager::on(const SaRequest& request, Time now) {
  // Otherwise silence, which the kernel retries. It takes "busy" as final.
  if (machine_.serving() && !machine_.renumbering()) {
    administrator_.serve(request, subnet(now), outbox_);
  } else {
    trace_ignored(request,
                  machine_.serving() ? "the link is being renumbered" : "this end is not master");
  }
  if (administrator_.take_stale_client()) machine_.reregister_for_client();
}

ib_net16_t Manager::obey(const ib_smp_t& set, Time now) {
  if (set.attr_mod == IB_SMINFO_ATTR_MOD_ACKNOWLEDGE) return 0;
  // DISABLE and its like are refused: they would leave the cable with no standby.
  const bool handover = set.attr_mod == IB_SMINFO_ATTR_MOD_HANDOVER &&
                        decode_sm_info(set.data).state == SmState::Master;
  if (handover && machine_.accept_handover(now)) return 0;
  return IB_MAD_STATUS_INVALID_FIELD;
}

void Manager::finish_query(const Reply& reply, Time now) {
  const Query query = std::exchange(pending_, std::nullopt)->query;
  trace(query, reply);
  ask(machine_.on_reply(query, reply, now), now);
}

void Manager::ask(const std::optional<Query>& query, Time now) {
  if (!query) return;
  Packet packet = encode(*query, machine_.link().local.number(), ++transaction_);
  pending_ = {*query, now + packet.timeout * (packet.retries + 1) + kReportMargin};
  outbox_.push_back(std::move(packet));
}

}  // namespace sm
