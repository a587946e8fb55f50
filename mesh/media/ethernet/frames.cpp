#include "mesh/media/ethernet/frames.hpp"

#include <algorithm>
#include <string_view>

namespace mesh {
namespace {

constexpr std::string_view kCallMark = "ibmesh/1";
constexpr std::size_t kNumberBytes = 8;

void put_number(std::span<std::uint8_t> bytes, std::uint64_t number) {
  for (std::size_t i = kNumberBytes; i-- > 0; number >>= 8) {
    bytes[i] = static_cast<std::uint8_t>(number);
  }
}

std::uint64_t get_number(std::span<const std::uint8_t> bytes) {
  std::uint64_t number = 0;
  for (const std::uint8_t byte : bytes.first(kNumberBytes)) number = number << 8 | byte;
  return number;
}

}  // namespace

CallBytes encode_call(const Call& call) {
  CallBytes bytes{};
  std::ranges::copy(kCallMark, bytes.begin());
  const auto numbers = std::span(bytes).subspan(kCallMark.size());
  put_number(numbers, call.round);
  put_number(numbers.subspan(kNumberBytes), call.token);
  return bytes;
}

std::optional<Call> decode_call(std::span<const std::uint8_t> payload) {
  if (payload.size() < kCallMark.size() + 2 * kNumberBytes ||
      !std::ranges::equal(payload.first(kCallMark.size()), kCallMark)) {
    return std::nullopt;
  }
  const auto numbers = payload.subspan(kCallMark.size());
  return Call{get_number(numbers), get_number(numbers.subspan(kNumberBytes))};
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
