#include "mesh/meshd/transit_check.hpp"

#include <algorithm>
#include <set>

namespace mesh {
namespace {

constexpr int kMostMissedTests = 20;

}  // namespace

void TransitCheck::expect(const std::vector<TransitTest>& tests) {
  std::set<std::pair<Ipv4, Ipv4>> expected;
  std::set<Ipv4> passed;
  for (const TransitTest& test : tests) {
    if (!test.is_expected) continue;
    expected.emplace(test.middle, test.other);
    int& missed = missed_.try_emplace({test.middle, test.other}, 1).first->second;
    if (missed == 0) passed.insert(test.middle);
    missed = std::min(missed + 1, kMostMissedTests);
  }
  // What a sender showed stands while it cannot test, unless another now shows better.
  std::erase_if(missed_, [&](const auto& entry) {
    return !expected.contains(entry.first) && passed.contains(entry.first.first);
  });
}

void TransitCheck::hear(Ipv4 middle, Ipv4 sender) {
  if (const auto found = missed_.find({middle, sender}); found != missed_.end()) found->second = 0;
}

bool TransitCheck::forwards(Ipv4 middle) const {
  return std::ranges::none_of(missed_, [&](const auto& entry) {
    return entry.first.first == middle && entry.second == kMostMissedTests;
  });
}

}  // namespace mesh
