// The bytes of probes and of their answers, each with its IP header.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mesh/os/probe.hpp"

namespace mesh {

inline constexpr std::uint16_t kDiscardPort = 9;

// `id` tells one sender's probes from another's, and `number` one of its probes from the next. A
// knock's number is its source port.
std::vector<std::uint8_t> make_probe(const ProbePath& path, Probe probe, std::uint16_t id,
                                     std::uint16_t number);

struct ProbeAnswer {
  Ipv4 from{};
  std::uint16_t number = 0;
};

// Nothing if the packet answers no probe with that id. Its first kAnswerBytes will do.
std::optional<ProbeAnswer> read_answer(std::span<const std::uint8_t> packet, std::uint16_t id);
inline constexpr std::size_t kAnswerBytes = 80;

// A notice is an echo request with this id, numbered as its link. It thus passes wherever ping
// does, needs no listener, and does no harm to a host that knows nothing of notices.
inline constexpr std::uint16_t kNoticeId = 7700;
std::vector<std::uint8_t> make_notice(const ProbePath& path, int link_id);
std::optional<Notice> read_notice(std::span<const std::uint8_t> packet);

}  // namespace mesh
