#include "tests/simulation/world.hpp"

#include <fmt/format.h>

namespace sm::fake {
namespace {

using namespace std::chrono_literals;

constexpr Duration kFirmwareTime = 50us;
constexpr Duration kTrainingTime = 20ms;

bool is_active(const Host& host) { return host.card.state() == PortState::Active; }

bool is_usable(const Host& host) {
  return is_active(host) && is_active(*host.peer) && host.card.lid() != host.peer->card.lid();
}

// Whether `event` has ended a round after which the SM must hold no request to renumber.
bool spends_renumbering(const Host& host, const Event& event) {
  const auto* const packet = std::get_if<Packet>(&event);
  const auto message = packet != nullptr ? decode(*packet) : std::nullopt;
  if (!message || !std::holds_alternative<Response>(*message) || !host.awaited.empty()) {
    return false;
  }
  const std::string& reason = host.sm->status().reason;
  return reason == "the link is Active" || reason == "the peer is master";
}

}  // namespace

void World::plug(Host& one, Host& other) {
  pull(one);
  pull(other);
  one.peer = &other;
  other.peer = &one;
  after(kTrainingTime, [this, &one, &other, cabling = ++cabling_] {
    if (cabling != cabling_ && (one.peer != &other || one.card.state() != PortState::Down)) return;
    one.card.set_state(PortState::Init);
    other.card.set_state(PortState::Init);
  });
}

void World::pull(Host& host) {
  if (host.peer == nullptr) return;
  for (Host* const end : {host.peer, &host}) {
    end->card.set_state(PortState::Down);
    end->peer = nullptr;
    end->wrote_as_master = false;
  }
  ++cabling_;
}

void World::start(Host& host) {
  kill(host);
  host.sm.emplace(host.settings);
  host.card.set_is_sm(true);
  trap_capability_change(host);
  deliver(host, Tick{});
}

void World::kill(Host& host) {
  if (!host.sm) return;
  host.sm.reset();
  host.hung = host.wrote_as_master = false;
  host.may_renumber = 0;
  host.inbox.clear();
  host.awaited.clear();
  host.card.set_is_sm(false);
  trap_capability_change(host);
}

void World::stop(Host& host) {
  deliver(host, Stop{});
  kill(host);
}

void World::hang(Host& host) { host.hung = host.sm.has_value(); }

void World::wake(Host& host) {
  host.hung = false;
  for (const Event& event : std::exchange(host.inbox, {})) deliver(host, event);
}

void World::renumber(Host& host) {
  if (host.sm) host.may_renumber = 2;  // The round under way may be past heeding it.
  deliver(host, Renumber{});
}

void World::deliver(Host& host, const Event& event) {
  if (!host.sm) return;
  if (host.hung) {
    host.inbox.push_back(event);
    return;
  }
  const auto before = tracing ? std::optional(host.sm->status()) : std::nullopt;
  Output output = host.sm->step(event, now_);
  if (const Status& status = host.sm->status(); before && *before != status) {
    note(fmt::format("{} is {}: {}", to_string(host.card.guid()), to_string(status.role),
                     status.reason));
  }
  if (host.role() != Role::Master) host.wrote_as_master = false;
  if (output.deadline <= now_) throw Violation("the core asks to be woken at once, and would spin");
  host.deadline = output.deadline;
  for (Packet& packet : output.packets) send(host, std::move(packet));
  if (host.may_renumber > 0 && spends_renumbering(host, event)) --host.may_renumber;
}

void World::run_for(Duration duration) {
  const Time end = now_ + duration;
  while (true) {
    Time next = agenda_.empty() ? Time::max() : agenda_.front().time;
    Host* sleeper = nullptr;
    for (Host& host : hosts_) {
      if (!host.sm || host.hung || host.deadline >= next) continue;
      next = host.deadline;
      sleeper = &host;
    }
    if (next > end) break;
    now_ = std::max(now_, next);
    if (sleeper != nullptr) {
      deliver(*sleeper, Tick{});
      continue;
    }
    std::pop_heap(agenda_.begin(), agenda_.end());
    const auto action = std::move(agenda_.back().action);
    agenda_.pop_back();
    action();
  }
  now_ = end;
}

void World::note(std::string_view text) const {
  if (tracing) {
    fmt::print("{:9.4f} {}\n", std::chrono::duration<double>(now_ - Time(1h)).count(), text);
  }
}

void World::after(Duration delay, std::function<void()> action) {
  agenda_.push_back({now_ + delay, ++serial_, std::move(action)});
  std::push_heap(agenda_.begin(), agenda_.end());
}

void World::send(Host& host, Packet packet) {
  auto smp = load<ib_smp_t>(packet.bytes);
  if (smp.mgmt_class != IB_MCLASS_SUBN_DIR) {
    host.sa_output.push_back(std::move(packet));
    return;
  }
  if (smp.method == IB_MAD_METHOD_GET_RESP) {
    if (packet.timeout != 0ms) throw Violation("a response was sent with a timeout");
    cross(host, smp);
    return;
  }
  if (packet.timeout == 0ms) throw Violation("a request was sent without a timeout");
  if (smp.hop_count > 1 || (smp.hop_count == 1 && smp.initial_path[1] != host.card.number())) {
    throw Violation("a request was routed through another port");
  }
  if (smp.method == IB_MAD_METHOD_SET && smp.attr_id != IB_MAD_ATTR_SM_INFO) check_write(host, smp);

  smp.trans_id = htobe64(++serial_ << 32 | (be64toh(smp.trans_id) & 0xFFFF'FFFF));
  host.awaited.push_back(smp.trans_id);
  if (smp.hop_count == 1) {
    attempt(host, smp, packet.timeout, packet.retries);
    return;
  }
  host.card.answer(smp);
  if (host.card.state() == PortState::Down && host.peer != nullptr &&
      host.peer->card.state() != PortState::Down) {
    ++retrainings;
    plug(host, *host.peer);
  }
  after(kFirmwareTime, [this, &host, smp] { arrive(host, smp); });
}

void World::attempt(Host& host, const ib_smp_t& smp, Duration timeout, int retries) {
  cross(host, smp);
  after(timeout, [=, this, &host] {
    if (std::ranges::find(host.awaited, smp.trans_id) == host.awaited.end()) return;
    if (retries > 0) {
      attempt(host, smp, timeout, retries - 1);
      return;
    }
    std::erase(host.awaited, smp.trans_id);
    if (smp.attr_id == IB_MAD_ATTR_SM_INFO) last_silence_ = now_;
    Packet header = packet_from(0, load<ib_mad_t>(bytes_of(smp)));
    header.timed_out = true;
    deliver(host, header);
  });
}

void World::cross(Host& from, ib_smp_t smp) {
  if (from.card.state() == PortState::Down || below(100) < noise.lost_percent) return;
  if (noise.tamper) noise.tamper(smp);
  const auto longest = static_cast<std::uint64_t>(noise.longest_delay.count());
  for (int copies = below(100) < noise.repeated_percent ? 2 : 1; copies > 0; --copies) {
    after(Duration(1 + below(longest)), [this, &from, smp, cabling = cabling_] {
      if (cabling == cabling_) arrive(*from.peer, smp);
    });
  }
}

void World::arrive(Host& host, ib_smp_t smp) {
  if (smp.method == IB_MAD_METHOD_GET_RESP) {
    if (std::erase(host.awaited, smp.trans_id) > 0) deliver(host, packet_from(0, smp));
  } else if (smp.attr_id != IB_MAD_ATTR_SM_INFO) {
    host.card.answer(smp);
    cross(host, smp);
  } else if (host.sm && host.slowness > 0s) {
    after(host.slowness, [this, &host, smp] { deliver(host, packet_from(0, smp)); });
  } else if (host.sm) {
    deliver(host, packet_from(0, smp));
  } else {
    smp.method = IB_MAD_METHOD_GET_RESP;
    smp.status = IB_MAD_STATUS_UNSUP_METHOD_ATTR | IB_SMP_DIRECTION;
    cross(host, smp);
  }
}

void World::trap_capability_change(Host& host) {
  after(kFirmwareTime, [this, &host] {
    if (host.peer == nullptr || host.card.sm_lid() != host.peer->card.lid()) return;
    deliver(*host.peer, packet_from(host.card.info.base_lid,
                                    routed_smp(IB_MAD_METHOD_TRAP, IB_MAD_ATTR_NOTICE, 0, 0)));
  });
}

// A write is judged as it is sent: what becomes of a port while it is on the cable, no SM can know.
void World::check_write(Host& writer, const ib_smp_t& smp) {
  const Host* const target = smp.hop_count == 0 ? &writer : writer.peer;
  if (writer.role() != Role::Master) throw Violation("an SM that is not master wrote to a port");
  if (peers_lie) return;
  // Only an SM that hears nothing from the other may take it for dead.
  if (writer.peer != nullptr && writer.peer->wrote_as_master && now_ - last_silence_ > 1s) {
    throw Violation("two masters wrote to one link");
  }
  writer.wrote_as_master = true;
  if (target == nullptr || smp.attr_id != IB_MAD_ATTR_PORT_INFO) return;

  const auto wanted = load<ib_port_info_t>(smp.data);
  const ib_port_info_t& present = target->card.info;
  note(fmt::format("{} writes LID {}, SM LID {}, state {} to {}", to_string(writer.card.guid()),
                   be16toh(wanted.base_lid), be16toh(wanted.master_sm_base_lid),
                   ib_port_info_get_port_state(&wanted), to_string(target->card.guid())));
  if (const auto fault = target->card.fault_in(wanted); !fault.empty()) {
    throw Violation(fmt::format("a write had {}", fault));
  }
  if (ib_port_info_get_port_state(&wanted) == IB_LINK_DOWN &&
      (target != &writer || writer.card.state() == PortState::Active)) {
    throw Violation("a port in use, or the far one, was taken down");
  }
  if (!is_usable(*target)) return;
  if (wanted.mtu_smsl != present.mtu_smsl || wanted.vl_enforce != present.vl_enforce) {
    throw Violation("the MTU or VLs of an Active link were changed");
  }
  if (wanted.base_lid == present.base_lid && wanted.subnet_prefix == present.subnet_prefix) return;
  // A successor may have read the link while a renumbering was half done.
  if (writer.may_renumber > 0) last_renumbering_ = now_;
  if (now_ - last_renumbering_ > 1s) throw Violation("an Active link was renumbered unasked");
}

bool leads(const Host& master) {
  return master.role() == Role::Master && is_usable(master) &&
         master.peer->role() != Role::Master && master.card.sm_lid() == master.card.lid() &&
         master.peer->card.sm_lid() == master.card.lid();
}

bool serves_path(World& world, Host& host) {
  const Card& asker = host.peer->card;
  host.sa_output.clear();
  world.deliver(
      host, packet_from(asker.info.base_lid,
                        sa_request(IB_MAD_METHOD_GET, IB_MAD_ATTR_PATH_RECORD, 0xC,
                                   ib_path_rec_t{.dgid = host.card.gid(), .sgid = asker.gid()})));
  if (host.sa_output.empty()) return false;
  const auto path = load<ib_path_rec_t>(load<ib_sa_mad_t>(host.sa_output.front().bytes).data);
  return path.dlid == host.card.info.base_lid && path.slid == asker.info.base_lid;
}

}  // namespace sm::fake
