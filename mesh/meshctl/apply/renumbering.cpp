#include "mesh/meshctl/apply/renumbering.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <string_view>
#include <utility>

#include "mesh/model/numbering.hpp"

namespace mesh {
namespace {

using Phrases = std::vector<std::string>;

std::string edit_that_keeps(const Plan& live, const Host& was, const Plan& next, const Host& host) {
  if (was.managed() && !host.managed()) return "take out `managed: false`";
  if (host.managed() && follows_id(next, host)) {
    if (follows_id(next, was)) return fmt::format("give it `id: {}`", was.id);
    if (follows_id(live, was) && host.id == was.id) {
      return fmt::format("set `host_network: {}`", to_string(live.host_network));
    }
  }
  return fmt::format("give it `address: {}`", to_string(*was.address));
}

std::string addresses(const Link& link) {
  return to_string(link.ends[0].address) + ", " + to_string(link.ends[1].address);
}

std::string lids(const Link& link) {
  return fmt::format("{}, {}", link.subnet()->lids[0].value(), link.subnet()->lids[1].value());
}

// Both links have their ends in one order. An external SM's numbers are not known, so not compared.
Phrases changes(const Link& was, const Link& link) {
  Phrases found;
  const auto compare = [&](std::string_view what, const std::string& from, const std::string& to) {
    if (from != to) found.push_back(fmt::format("{} from {} to {}", what, from, to));
  };
  compare("addresses", addresses(was), addresses(link));
  if (!was.has_own_sm() || !link.has_own_sm()) return found;
  compare("LIDs", lids(was), lids(link));
  compare("subnet prefix", to_string(was.subnet()->prefix), to_string(link.subnet()->prefix));
  return found;
}

// `link` is as the file has it, which is the reverse of `was` if `swapped`.
Phrases edits_that_keep(const Plan& live, const Link& was, const Plan& next, Link link,
                        bool swapped) {
  Phrases edits;
  const bool numbered = follows_id(next, link);
  if (swapped) {
    std::swap(link.ends[0], link.ends[1]);
    edits.push_back(fmt::format("write {} first", to_string(next, link.ends[0])));
  }
  if (link.id != was.id) edits.push_back(fmt::format("give it `id: {}`", was.id));
  if (numbered && follows_id(live, was)) {
    if (!follows_id(next, was)) {
      edits.push_back(fmt::format("set `link_network: {}`", to_string(live.link_network)));
    }
  } else if (swapped || addresses(link) != addresses(was) || (numbered && link.id != was.id)) {
    edits.push_back(fmt::format("give it `addresses: [{}]`", addresses(was)));
  }
  if (was.has_own_sm() && link.has_own_sm() && has_own_prefix(was) != has_own_prefix(link)) {
    edits.push_back(
        fmt::format("set `subnet_prefix: {}`", has_own_prefix(was) ? "per-link" : "default"));
  }
  return edits;
}

std::optional<std::string> renumbering(const Plan& live, const Link& was, const Plan& next,
                                       const Link& link) {
  const auto same_host = [&](std::size_t live_side, std::size_t next_side) {
    return live.hosts[was.ends[live_side].host].name == next.hosts[link.ends[next_side].host].name;
  };
  const bool swapped = same_host(0, 1) || same_host(1, 0);
  Link aligned = link;
  if (swapped) std::swap(aligned.ends[0], aligned.ends[1]);
  if (swapped && link.has_own_sm()) {
    std::ranges::reverse(std::get<InfiniBand>(aligned.medium).subnet->lids);
  }
  const Phrases changed = changes(was, aligned);
  if (changed.empty()) return std::nullopt;
  return fmt::format("link [{}, {}] would change its {}; to prevent that, {}",
                     to_string(next, aligned.ends[0]), to_string(next, aligned.ends[1]),
                     fmt::join(changed, " and its "),
                     fmt::join(edits_that_keep(live, was, next, link, swapped), " and "));
}

}  // namespace

std::vector<std::string> renumberings(const Plan& live, const Plan& next,
                                      const std::vector<std::optional<std::size_t>>& live_link_of) {
  std::map<std::string_view, const Host*> live_hosts;
  for (const Host& host : live.hosts) {
    if (host.address) live_hosts[host.name] = &host;
  }
  std::vector<std::string> sentences;
  for (const Host& host : next.hosts) {
    const auto found = live_hosts.find(host.name);
    if (found == live_hosts.end() || found->second->address == host.address) continue;
    const Host& was = *found->second;
    sentences.push_back(fmt::format(
        "host {} would change its address from {} to {}; to prevent that, {}", host.name,
        to_string(*was.address), host.address ? to_string(*host.address) : "none",
        edit_that_keeps(live, was, next, host)));
  }
  for (std::size_t i = 0; i < next.links.size(); ++i) {
    if (!live_link_of[i]) continue;
    if (auto sentence = renumbering(live, live.links[*live_link_of[i]], next, next.links[i])) {
      sentences.push_back(std::move(*sentence));
    }
  }
  return sentences;
}

}  // namespace mesh
