// Whatever frames come from a cable, what a port tells of them stays small, and only a well-formed
// call of this round counts.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "mesh/media/ethernet/frames.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  constexpr std::uint64_t kRound = 0;
  std::vector<mesh::Heard> heard;
  bool had_a_call = false;
  // Each frame follows a byte that gives its length and the kind of its address.
  for (std::span rest{data, size}; !rest.empty();) {
    const auto frame = rest.subspan(1, std::min<std::size_t>(rest[0] / 2, rest.size() - 1));
    mesh::note_call(heard, kRound, frame, rest[0] % 2 == 0);
    if (const auto call = mesh::decode_call(frame)) {
      const mesh::CallBytes again = mesh::encode_call(*call);
      if (!std::equal(frame.begin(), frame.begin() + 24, again.begin())) std::abort();
      had_a_call |= call->round == kRound;
    }
    rest = rest.subspan(1 + frame.size());
  }
  if (heard.size() > mesh::kMostHeard || heard.empty() == had_a_call) std::abort();
  for (const mesh::Heard& port : heard) {
    if (std::max(port.broadcasts, port.link_locals) > mesh::kCallCopies) std::abort();
  }
  return 0;
}
