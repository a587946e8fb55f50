#include "mesh/media/ethernet/frames.hpp"

#include <endian.h>

#include <algorithm>
#include <cstring>
#include <string_view>

namespace mesh {
namespace {

constexpr std::string_view kCallMark = "ibmesh/1";
using Numbers = std::array<std::uint64_t, 2>;  // They follow the mark.

}  // namespace

CallBytes encode_call(const Call& call) {
  CallBytes bytes{};
  const Numbers numbers{htobe64(call.round), htobe64(call.token)};
  std::ranges::copy(kCallMark, bytes.begin());
  std::memcpy(&bytes[kCallMark.size()], numbers.data(), sizeof numbers);
  return bytes;
}

std::optional<Call> decode_call(std::span<const std::uint8_t> payload) {
  Numbers numbers{};
  if (payload.size() < kCallMark.size() + sizeof numbers ||
      !std::ranges::equal(payload.first(kCallMark.size()), kCallMark)) {
    return std::nullopt;
  }
  std::memcpy(numbers.data(), &payload[kCallMark.size()], sizeof numbers);
  return Call{be64toh(numbers[0]), be64toh(numbers[1])};
}

void note_call(std::vector<Heard>& heard, std::uint64_t round,
               std::span<const std::uint8_t> payload, bool is_broadcast) {
  const auto call = decode_call(payload);
  if (!call || call->round != round) return;
  const auto known = std::ranges::find(heard, call->token, &Heard::token);
  if (known == heard.end() && heard.size() == kMostHeard) return;
  Heard& port = known == heard.end() ? heard.emplace_back(Heard{call->token}) : *known;
  int& count = is_broadcast ? port.broadcasts : port.link_locals;
  count = std::min(count + 1, kCallCopies);
}

}  // namespace mesh
