#pragma once

#include <cstdint>

namespace mesh {

// Spreads numbers that are alike over all 64 bits. Hosts compare the results, so unlike std::hash
// it is the same in every build.
constexpr std::uint64_t scramble(std::uint64_t number) {
  constexpr std::uint64_t kGoldenRatio = 0x9e37'79b9'7f4a'7c15;
  for (int round = 0; round < 3; ++round) number = ((number ^ number >> 32U) + 1) * kGoldenRatio;
  return number;
}

}  // namespace mesh
