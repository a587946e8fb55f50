#include "tests/simulation/mesh/sites.hpp"

#include <fmt/ranges.h>

#include "mesh/base/text.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh::sim {
namespace {

struct Pair {
  std::size_t one;
  std::size_t other;
  std::string_view medium;
};

Plan cabled(const std::vector<Pair>& pairs, std::string_view settings) {
  std::array<int, kMostHosts> infiniband_ports{};
  std::size_t hosts = 0;
  std::string links;
  for (int id = 0; const Pair& pair : pairs) {
    ++id;
    const auto end = [&](std::size_t host) {
      hosts = std::max(hosts, host + 1);
      const auto name = static_cast<char>('a' + host);
      if (pair.medium == kMedia.front()) return fmt::format("{}:eth{}", name, id);
      return fmt::format("{}:{}", name, ++infiniband_ports.at(host));
    };
    const std::string first = end(pair.one);
    links += fmt::format("- {{endpoints: [{}, {}], {}}}\n", first, end(pair.other), pair.medium);
  }
  const std::string_view names = std::string_view("abcdefgh").substr(0, hosts);
  return read_topology(
      fmt::format("{}\nhosts: [{}]\nlinks:\n{}", settings, fmt::join(names, ", "), links), "file");
}

std::vector<Pair> draw_shape(Dice& dice) {
  enum Shape { Full, Ring, Tree, Irregular };
  const Shape shape = dice.pick({Full, Full, Ring, Ring, Ring, Tree, Irregular, Irregular});
  // Most faults need few hosts, and a story's cost grows with the square of their number.
  const std::size_t hosts = dice.one_in(shape == Full ? 30 : 5)
                                ? 6 + dice.below(3)
                                : dice.pick({2U, 3U, 3U, 4U, 4U, 4U, 5U, 5U});
  std::vector<Pair> pairs;
  for (std::size_t host = 1; host < hosts; ++host) {
    if (shape == Full) {
      for (std::size_t other = 0; other < host; ++other) pairs.push_back({other, host});
    } else {
      pairs.push_back({shape == Ring ? host - 1 : dice.below(host), host});
    }
  }
  if (shape == Ring) pairs.push_back({hosts - 1, 0});
  for (std::size_t more = shape == Irregular ? 1 + dice.below(hosts) : 0; more > 0; --more) {
    const std::size_t one = dice.below(hosts);
    pairs.push_back({one, (one + 1 + dice.below(hosts - 1)) % hosts});
  }
  for (std::size_t more = dice.one_in(4) ? 1 + dice.below(3) : 0; more > 0; --more) {
    pairs.push_back(pairs[dice.below(pairs.size())]);
  }
  // Ids break ties, so their order matters.
  for (std::size_t i = 1; i < pairs.size(); ++i) std::swap(pairs[i], pairs[dice.below(i + 1)]);
  return pairs;
}

std::string_view draw_medium(Dice& dice) { return kMedia[dice.below(kMedia.size())]; }

}  // namespace

Site site_of(std::string_view cables, std::string_view medium) {
  std::vector<Pair> pairs;
  for (const auto pair : split(cables, " ")) {
    pairs.push_back(
        {static_cast<std::size_t>(pair[0] - 'a'), static_cast<std::size_t>(pair[1] - 'a'), medium});
  }
  return {cabled(pairs, "")};
}

Site draw_site(Dice& dice) {
  std::vector<Pair> pairs = draw_shape(dice);
  const std::size_t spares = dice.below(2);
  if (spares > 0) {
    const std::size_t one = pairs[dice.below(pairs.size())].one;
    const Pair other = pairs[dice.below(pairs.size())];
    pairs.push_back({one, other.other == one ? other.one : other.other});
  }
  const bool is_mixed = dice.one_in(5);
  const std::string_view medium = draw_medium(dice);
  for (Pair& pair : pairs) pair.medium = is_mixed ? draw_medium(dice) : medium;
  const auto are_parallel = [](const Pair& one, const Pair& other) {
    return &one != &other && std::minmax(one.one, one.other) == std::minmax(other.one, other.other);
  };
  const bool has_parallels = std::ranges::any_of(pairs, [&](const Pair& one) {
    return std::ranges::any_of(pairs, [&](const Pair& other) { return are_parallel(one, other); });
  });
  return {cabled(pairs, has_parallels && dice.one_in(2) ? "parallel: balance" : ""), spares};
}

std::string describe(const Site& site) {
  const Plan& plan = site.cabling;
  std::string text;
  for (std::size_t left = plan.links.size(); const Link& link : plan.links) {
    text += fmt::format("link {}: {} - {}, {}{}\n", link.id, plan.hosts[link.ends[0].host].name,
                        plan.hosts[link.ends[1].host].name,
                        link.mode() ? to_string(*link.mode()) : to_string(link.medium),
                        --left < site.spares ? ", not in the file" : "");
  }
  return text + (plan.balances ? "parallel: balance\n" : "");
}

}  // namespace mesh::sim
