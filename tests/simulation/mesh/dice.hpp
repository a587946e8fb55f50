// Chance that a seed replays, with any standard library.
#pragma once

#include <chrono>
#include <cstdint>
#include <initializer_list>
#include <iterator>

namespace mesh::sim {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : state_(seed) {}

  std::size_t below(std::size_t bound) { return next() % bound; }
  bool one_in(std::size_t n) { return below(n) == 0; }
  bool chance(double share) { return share > 0 && static_cast<double>(next()) < share * 0x1p64; }

  std::chrono::nanoseconds up_to(std::chrono::microseconds time) {
    return std::chrono::microseconds(below(static_cast<std::size_t>(time.count()) + 1));
  }

  template <typename Value>
  Value pick(std::initializer_list<Value> values) {
    return std::data(values)[below(values.size())];
  }

 private:
  // SplitMix64, whose streams for neighbouring seeds are unrelated.
  std::uint64_t next() {
    std::uint64_t mixed = state_ += 0x9e37'79b9'7f4a'7c15;
    mixed = (mixed ^ mixed >> 30U) * 0xbf58'476d'1ce4'e5b9;
    mixed = (mixed ^ mixed >> 27U) * 0x94d0'49bb'1331'11eb;
    return mixed ^ mixed >> 31U;
  }

  std::uint64_t state_;
};

}  // namespace mesh::sim
