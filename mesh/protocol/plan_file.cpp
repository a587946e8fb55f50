#include "mesh/protocol/plan_file.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <set>
#include <utility>

#include "mesh/base/file_format.hpp"
#include "mesh/model/port_spec.hpp"
#include "mesh/model/rules.hpp"
#include "mesh/model/values.hpp"

namespace mesh {
namespace {

using Json = nlohmann::json;

// Format 2 added Ethernet links, balancing and hosts' networks. Format 3 added the packet lifetime,
// static routing on any shape, an unmanaged host's address, segments, and doing without names.
constexpr FileFormat kPlanFormat{"the plan", 3, "run `meshctl apply` to write it again"};

Json text_or_null(const auto& value) { return value ? Json(to_string(*value)) : Json(); }

Json encode(const Host& host) {
  Json json{{"name", host.name},
            {"id", host.id},
            {"address", text_or_null(host.address)},
            {"ssh", host.ssh}};
  if (!host.managed() && host.address) json["managed"] = false;
  for (const Cidr network : host.networks) {
    json["networks"].push_back({{"prefix", to_string(network)}});
  }
  return json;
}

Json encode(const Segment& segment) {
  Json json{{"name", segment.name},
            {"bridge", segment.bridge},
            {"hosts", Json::array()},
            {"addresses", Json::array()}};
  for (const std::string& host : segment.hosts) json["hosts"].push_back({{"name", host}});
  for (const auto& [host, addresses] : segment.addresses) {
    for (const IpPrefix& address : addresses) {
      json["addresses"].push_back({{"host", host}, {"prefix", to_string(address)}});
    }
  }
  return json;
}

const char* port_key(const Link& link) { return link.is_ethernet() ? "identity" : "guid"; }

Json encode(const Link& link, const Wiring& wiring, std::size_t side) {
  const Endpoint& end = link.ends[side];
  Json json{{"host", end.host},
            {"port", end.port},
            {"address", to_string(end.address)},
            {port_key(link), text_or_null(wiring.ports[side])}};
  if (link.infiniband()) {
    json["lid"] = link.subnet() ? Json(link.subnet()->lids[side].value()) : Json();
  }
  return json;
}

Json encode(const Link& link, const Wiring& wiring) {
  Json json{{"id", link.id},
            {"endpoints", {encode(link, wiring, 0), encode(link, wiring, 1)}},
            {"asked_mtu", link.mtu},
            {"mtu", wiring.mtu}};
  if (link.is_ethernet()) {
    json["medium"] = to_string(link.medium);
    json["twins"] = wiring.has_twins;
  } else {
    json["subnet_prefix"] = link.subnet() ? Json(to_string(link.subnet()->prefix)) : Json();
    json["asked_mode"] = text_or_null(link.mode());
    json["mode"] = text_or_null(wiring.mode);
  }
  return json;
}

void require(bool holds, const std::string& fault) {
  if (!holds) kPlanFormat.throw_damaged(fault);
}

// One member of a JSON object, which must be there and be what is asked for.
class Field {
 public:
  Field(const Json& object, const char* key) : key_(key) {
    require(object.contains(key), fmt::format("it lacks \"{}\"", key));
    value_ = &object[key];
  }

  explicit operator bool() const { return !value_->is_null(); }

  int number(int least, int most) const {
    check(value_->is_number_unsigned());
    const auto n = value_->get<std::uint64_t>();
    check(std::cmp_greater_equal(n, least) && std::cmp_less_equal(n, most));
    return static_cast<int>(n);
  }

  bool truth() const {
    check(value_->is_boolean());
    return value_->get<bool>();
  }

  std::size_t index(const auto& items) const {
    return static_cast<std::size_t>(number(0, static_cast<int>(items.size()) - 1));
  }

  const Json& list(std::size_t least, std::size_t most) const {
    check(value_->is_array() && value_->size() >= least && value_->size() <= most);
    return *value_;
  }

  std::string text(auto accept) const {
    check(value_->is_string() && accept(value_->get_ref<const std::string&>()));
    return value_->get<std::string>();
  }

  auto parsed(auto parse) const { return *parse(text(parse)); }

  void check(bool sound) const {
    if (!sound) require(false, fmt::format("\"{}\" has an impossible value", key_));
  }

 private:
  const char* key_;
  const Json* value_;
};

Host decode_host(const Json& json) {
  Host host{.name = Field(json, "name").text(is_dns_label),
            .id = Field(json, "id").number(1, kMaxHostId)};
  if (const Field address{json, "address"}) {
    host.address = address.parsed(parse_ipv4);
    address.check(is_unicast(Cidr{*host.address}));
  }
  host.is_managed = host.address && (!json.contains("managed") || Field(json, "managed").truth());
  if (const Field ssh{json, "ssh"}) host.ssh = ssh.text(is_ssh_target);
  if (!json.contains("networks")) return host;
  const Field networks{json, "networks"};
  networks.check(host.managed());
  for (const Json& network : networks.list(1, kMaxNetworks)) {
    host.networks.push_back(Field(network, "prefix").parsed(parse_network<32>));
  }
  return host;
}

Segment decode_segment(const Json& json) {
  Segment segment{.name = Field(json, "name").text(is_segment_name)};
  if (const Field bridge{json, "bridge"}) segment.bridge = bridge.text(is_bridge_name);
  const Field hosts{json, "hosts"};
  for (const Json& host : hosts.list(0, kMaxHosts)) {
    segment.hosts.insert(Field(host, "name").text(is_dns_label));
  }
  const Field addresses{json, "addresses"};
  for (const Json& each : addresses.list(0, kMaxHosts * kMaxSegmentAddresses)) {
    auto& own = segment.addresses[Field(each, "host").text(is_dns_label)];
    own.push_back(Field(each, "prefix").parsed(parse_segment_address));
    addresses.check(own.size() <= kMaxSegmentAddresses);
  }
  return segment;
}

InfiniBand decode_infiniband(const Json& json, const Json& ends) {
  InfiniBand medium;
  if (const Field mode{json, "asked_mode"}) medium.mode = mode.parsed(parse_mode);
  const auto lid = [&](std::size_t side) { return Field{ends[side], "lid"}; };
  const auto read_lid = [&](std::size_t side) {
    return sm::Lid::unicast(lid(side).number(1, 2 * kMaxLinkId)).value();
  };
  if (const Field prefix{json, "subnet_prefix"}) {
    medium.subnet = Subnet{prefix.parsed(sm::parse_subnet_prefix), {read_lid(0), read_lid(1)}};
  } else {
    lid(0).check(!lid(0) && !lid(1));
  }
  return medium;
}

void decode_link(const Json& json, HostPlan& plan) {
  Link& link = plan.mesh.links.emplace_back();
  link.id = Field(json, "id").number(1, kMaxLinkId);
  if (const Field mtu{json, "asked_mtu"}) link.mtu = mtu.number(kMinMtu, kMaxConnectedMtu);

  Wiring& wiring = plan.wiring.emplace_back();
  const Json& ends = Field(json, "endpoints").list(2, 2);
  if (json.contains("medium")) link.medium = Field(json, "medium").parsed(parse_medium);
  if (link.is_ethernet()) {
    wiring.mode.reset();
    wiring.has_twins = Field(json, "twins").truth();
  } else {
    wiring.mode = Field(json, "mode").parsed(parse_mode);
    link.medium = decode_infiniband(json, ends);
  }
  // Below kMinMtu too: a cable may carry as little as 256 bytes, less IPoIB's 4.
  wiring.mtu = Field(json, "mtu").number(252, max_mtu(wiring.mode));

  for (std::size_t side = 0; side < 2; ++side) {
    Endpoint& end = link.ends[side];
    end.host = Field(ends[side], "host").index(plan.mesh.hosts);
    end.port = Field(ends[side], "port").text(parse_port_spec);
    end.address = Field(ends[side], "address").parsed(parse_link_address);
    const Field port{ends[side], port_key(link)};
    if (!port && end.host != plan.self) continue;
    wiring.ports[side] = port.parsed(parse_port_id);
    port.check(wiring.ports[side]->is_guid() != link.is_ethernet());
  }
}

void check_invariants(const HostPlan& plan) {
  require(plan.mesh.hosts[plan.self].managed(), "its own host is unmanaged");
  for (const Flaw& flaw : clashes(plan.mesh)) require(false, flaw.cause);
  for (const Flaw& flaw : shape_flaws(plan.mesh)) require(false, flaw.cause);
  for (const Flaw& flaw : segment_flaws(plan.mesh)) require(false, flaw.cause);
  std::set<sm::Lid> lids;
  std::set<std::pair<std::size_t, PortId>> ports;  // With their host, unless they are GUIDs.
  for (std::size_t i = 0; i < plan.wiring.size(); ++i) {
    for (std::size_t side = 0; side < 2; ++side) {
      const Link& link = plan.mesh.links[i];
      const auto subnet = link.subnet();
      const std::size_t host = link.is_ethernet() ? link.ends[side].host : 0;
      const auto& port = plan.wiring[i].ports[side];
      require(!subnet || lids.insert(subnet->lids[side]).second, "two ports have one LID");
      require(!port || ports.emplace(host, *port).second, "one port has two cables");
    }
  }
}

HostPlan decode_plan(const Json& json) {
  HostPlan plan;
  Plan& mesh = plan.mesh;
  plan.digest = Field(json, "digest").text(is_dns_label);
  mesh.host_network = Field(json, "host_network").parsed(parse_network<30>);
  mesh.link_network = Field(json, "link_network").parsed(parse_network<30>);
  mesh.suffix = Field(json, "suffix").text(is_suffix);
  mesh.routing = Field(json, "routing").parsed(parse_routing);
  mesh.balances = json.contains("balances") && Field(json, "balances").truth();
  mesh.has_names = !json.contains("names") || Field(json, "names").truth();
  if (json.at("format") >= 3) {
    mesh.packet_lifetime = Field(json, "packet_lifetime").number(0, sm::kMaxPacketLifetime);
  }
  const Field hosts{json, "hosts"};
  for (const Json& host : hosts.list(2, kMaxHosts)) mesh.hosts.push_back(decode_host(host));
  plan.self = Field(json, "self").index(mesh.hosts);
  const Field links{json, "links"};
  for (const Json& link : links.list(1, kMaxLinks)) decode_link(link, plan);
  if (json.contains("segments")) {
    const Field segments{json, "segments"};
    for (const Json& each : segments.list(1, kMaxSegments + 1)) {
      mesh.segments.push_back(decode_segment(each));
    }
  }
  check_invariants(plan);
  return plan;
}

}  // namespace

std::string encode_host_plan(const HostPlan& plan) {
  const Plan& mesh = plan.mesh;
  Json json{{"digest", plan.digest},
            {"self", plan.self},
            {"host_network", to_string(mesh.host_network)},
            {"link_network", to_string(mesh.link_network)},
            {"suffix", mesh.suffix},
            {"routing", to_string(mesh.routing)},
            {"packet_lifetime", mesh.packet_lifetime}};
  if (!mesh.has_names) json["names"] = false;
  if (mesh.balances) json["balances"] = true;
  for (const Segment& segment : mesh.segments) json["segments"].push_back(encode(segment));
  for (const Host& host : mesh.hosts) json["hosts"].push_back(encode(host));
  for (std::size_t i = 0; i < mesh.links.size(); ++i) {
    json["links"].push_back(encode(mesh.links[i], plan.wiring[i]));
  }
  return dump_json(kPlanFormat.stamped(std::move(json)), 1) + '\n';
}

HostPlan decode_host_plan(std::string_view text) { return kPlanFormat.read(text, decode_plan); }

}  // namespace mesh
