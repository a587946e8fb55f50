#include "tests/simulation/mesh/trial_socket.hpp"

namespace mesh::sim {

bool TrialSocket::send(const ProbePath& path, Probe probe, std::uint32_t tag) {
  Packet question{{path.source, path.address}, probe.knock ? Protocol::Tcp : Protocol::Icmp};
  Packet answer{{path.address, path.source}, question.protocol};
  if (probe.full_size) question.size = path.mtu;
  const Path there =
      path.via ? fabric_.follow(fabric_.end_at(host_, path.interface_index), *path.via, question)
               : fabric_.follow(host_, question, path.interface_index);
  const auto out = fabric_.transmit(there, question);
  if (!out || (!probe.knock && fabric_.nodes[there.last_host].drops_ping)) return true;
  const auto back = fabric_.transmit(fabric_.follow(there.last_host, answer), answer);
  if (back) answers_.emplace(now() + *out + *back, tag);
  return true;
}

std::optional<std::uint32_t> TrialSocket::receive_by(Deadline deadline) {
  const Time until = answers_.empty() ? deadline : std::min(deadline, answers_.begin()->first);
  if (until > now()) clock_.sleep(std::chrono::ceil<std::chrono::milliseconds>(until - now()));
  if (answers_.empty() || answers_.begin()->first > now()) return std::nullopt;
  return answers_.extract(answers_.begin()).mapped();
}

}  // namespace mesh::sim
