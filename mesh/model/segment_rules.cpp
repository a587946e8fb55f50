#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "mesh/model/names.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/model/rules.hpp"
#include "mesh/model/segments.hpp"
#include "mesh/model/values.hpp"

namespace mesh {
namespace {

Spot at_segment(std::size_t i, std::string_view key = {}) { return {Spot::Kind::Segment, i, key}; }

class SegmentRules {
 public:
  explicit SegmentRules(const Plan& plan) : plan_(plan) {
    for (const Host& host : plan.hosts) hosts_[host.name] = &host;
  }

  std::vector<Flaw> check() && {
    note_names_and_networks();
    for (std::size_t i = 0; i < plan_.segments.size(); ++i) {
      check_members(i);
      check_against_earlier(i);
      for (const auto& [host, addresses] : plan_.segments[i].addresses) {
        check_holder(i, host);
        for (const IpPrefix& address : addresses) check_address(i, host, address);
      }
    }
    if (plan_.routing == Routing::None) {
      add(at_segment(0), "with routing: none nothing carries a segment", "take one of the two out");
    }
    for (std::size_t i = 0; i < plan_.links.size(); ++i) {
      const auto mtu = plan_.links[i].mtu;
      if (auto flaw = mtu ? segment_mtu_flaw(plan_, i, *mtu) : std::nullopt) {
        flaws_.push_back(std::move(*flaw));
        break;
      }
    }
    return std::move(flaws_);
  }

 private:
  struct Owner {
    std::string what;
    std::optional<Spot> place;  // None for the mesh's own networks.
  };

  void add(Spot place, std::string cause, std::string fix, std::optional<Spot> rival = {}) {
    flaws_.push_back({place, std::move(cause), std::move(fix), rival});
  }

  void note_names_and_networks() {
    const auto note = [&](Cidr cidr, const std::string& what) {
      networks_.emplace(IpPrefix::from(cidr).network(),
                        Owner{fmt::format("{} {}", what, to_string(cidr))});
    };
    note(plan_.host_network, "host_network");
    note(plan_.link_network, "link_network");
    for (std::size_t i = 0; i < plan_.hosts.size(); ++i) {
      const Host& host = plan_.hosts[i];
      names_.insert({host.name, host_name(plan_, i), rdma_name(plan_, i)});
      if (host.address && !plan_.host_network.contains(*host.address)) {
        note({*host.address}, host.name + "'s address");
      }
      for (const Cidr network : host.networks) note(network, host.name + "'s network");
    }
    for (const Link& link : plan_.links) {
      for (const Endpoint& end : link.ends) names_.insert(link_name(plan_, link, end.host));
      const Cidr subnet = link.ends[0].address.network();
      if (!plan_.link_network.overlaps(subnet)) {
        note(subnet, fmt::format("link {}'s subnet", link.id));
      }
    }
  }

  bool is_managed_host(Spot place, const std::string& name) {
    const auto host = hosts_.find(name);
    if (host == hosts_.end()) {
      add(place, fmt::format("'{}' is no host of this mesh", name), "correct it, or take it out");
    } else if (!host->second->managed()) {
      add(place, fmt::format("{} is unmanaged, so no segment reaches it", name), "take it out");
    }
    return host != hosts_.end() && host->second->managed();
  }

  void check_members(std::size_t i) {
    const Segment& segment = plan_.segments[i];
    bool all_are_known = true;
    for (const std::string& name : segment.hosts) {
      all_are_known &= is_managed_host(at_segment(i, "hosts"), name);
    }
    const auto spans = [&](const Host& host) { return segment.spans(host); };
    if (!all_are_known || std::ranges::count_if(plan_.hosts, spans) > 1) return;
    add(at_segment(i, "hosts"), fmt::format("segment {} has only one host", segment.name),
        "give it two managed hosts or more");
  }

  void check_against_earlier(std::size_t i) {
    const Segment& segment = plan_.segments[i];
    for (std::size_t earlier = 0; earlier < i; ++earlier) {
      const Segment& other = plan_.segments[earlier];
      if (vni_of(segment) == vni_of(other)) {
        add(at_segment(i),
            fmt::format("the names {} and {} give one VXLAN id", segment.name, other.name),
            "rename one of them", at_segment(earlier));
      }
      const auto has_both = [&](const Host& host) {
        return segment.spans(host) && other.spans(host);
      };
      if (segment.bridge && segment.bridge == other.bridge &&
          std::ranges::any_of(plan_.hosts, has_both)) {
        add(at_segment(i, "bridge"),
            fmt::format("{} would join two segments, and frames could circle", *segment.bridge),
            "give each segment a bridge of its own", at_segment(earlier, "bridge"));
      }
    }
  }

  void check_holder(std::size_t i, const std::string& host) {
    const Segment& segment = plan_.segments[i];
    const Spot place = at_segment(i, host);
    if (!is_managed_host(place, host)) return;
    const std::string name = segment_name(segment, host);
    if (!segment.spans(*hosts_.at(host))) {
      add(place, fmt::format("{} has an address, but is not among the segment's hosts", host),
          "add it there, or take its address out", at_segment(i, "hosts"));
    } else if (name.size() > kMaxLabel) {
      add(place, fmt::format("the name {} passes {} characters", name, kMaxLabel),
          "rename the segment");
    } else if (!names_.insert(name).second) {
      add(place, fmt::format("the name {} would stand for two addresses", name),
          "rename the segment");
    }
  }

  // The hosts of one segment share its subnets. Nothing else may overlap.
  void check_address(std::size_t i, const std::string& host, const IpPrefix& address) {
    const Owner owner{fmt::format("{}'s address {}", host, to_string(address)),
                      at_segment(i, host)};
    const auto [same, is_new] = addresses_.emplace(address.alone(), owner);
    const Owner* const rival = is_new ? overlapped(address.network(), i) : &same->second;
    if (rival == nullptr) {
      networks_.emplace(address.network(), owner);
      return;
    }
    add(*owner.place, fmt::format("{} overlaps {}", owner.what, rival->what),
        "give each host its own address, and each segment its own subnet", rival->place);
  }

  // Sorted, a network is followed by those inside it.
  const Owner* overlapped(const IpPrefix& network, std::size_t segment) const {
    const auto is_foreign = [&](const Owner& owner) {
      return !owner.place || owner.place->index != segment;
    };
    for (IpPrefix wider = network; wider.length >= 0; --wider.length) {
      const auto found = networks_.find(wider.network());
      if (found == networks_.end()) continue;
      return is_foreign(found->second) ? &found->second : nullptr;
    }
    for (auto inner = networks_.lower_bound(network);
         inner != networks_.end() && network.contains(inner->first); ++inner) {
      if (is_foreign(inner->second)) return &inner->second;
    }
    return nullptr;
  }

  const Plan& plan_;
  std::map<std::string, const Host*> hosts_;
  std::set<std::string> names_;
  std::map<IpPrefix, Owner> networks_;
  std::map<IpPrefix, Owner> addresses_;
  std::vector<Flaw> flaws_;
};

}  // namespace

std::vector<Flaw> segment_flaws(const Plan& plan) {
  return plan.segments.empty() ? std::vector<Flaw>{} : SegmentRules{plan}.check();
}

std::optional<Flaw> segment_mtu_flaw(const Plan& plan, std::size_t link, int mtu) {
  constexpr int kLeast = kLeastIpv6Mtu + kSegmentOverhead;
  if (mtu >= kLeast || !carries_transit(plan, plan.links[link])) return std::nullopt;
  const auto segment = std::ranges::find_if(
      plan.segments, [](const Segment& each) { return has_ipv6(each) || is_rdma_detour(each); });
  if (segment == plan.segments.end()) return std::nullopt;
  return Flaw{{Spot::Kind::Link, link, "mtu"},
              fmt::format("an MTU of {} leaves segment {} too little for IPv6", mtu, segment->name),
              fmt::format("give link {} an `mtu` of at least {}", plan.links[link].id, kLeast)};
}

}  // namespace mesh
