// From the document to the plan: hosts, links and their numbers, then the rules between them.
#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "mesh/base/suggest.hpp"
#include "mesh/base/text.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/numbering.hpp"
#include "mesh/model/port_spec.hpp"
#include "mesh/model/rdma_detour.hpp"
#include "mesh/model/rules.hpp"
#include "mesh/model/values.hpp"
#include "mesh/os/files.hpp"
#include "mesh/topology/fields.hpp"
#include "mesh/topology/segments.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh::topology {
namespace {

using Kind = Value::Kind;

constexpr std::string_view kListLinks = "list the cables, such as links: [[node1:1, node2:1]]";
constexpr std::size_t kMaxSuggestions = 50;  // Each one searches all the hosts.

Fields top_fields(const Value& root, Problems& problems) {
  if (root.kind == Kind::Null) problems.stop(1, "the file is empty", kListLinks);
  if (root.kind != Kind::Map) {
    problems.stop(root.line, "the file has no keys, only " + show(root), kListLinks);
  }
  auto top = entries(root, problems);
  std::erase_if(top, [](const Entry& entry) { return entry.key.starts_with("x-"); });
  return {root.line,
          std::move(top),
          {"version", "hosts", "links", "host_network", "link_network", "suffix", "medium", "mode",
           "mtu", "routing", "parallel", "subnet_prefix", "packet_lifetime", "segments",
           "rdma_detour", "names"},
          problems};
}

std::string trim(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t"), text.size()));
  return std::string(text.substr(0, text.find_last_not_of(" \t") + 1));
}

// The host and the port. With a space after its colon, YAML makes an endpoint a map of one key.
std::optional<std::pair<std::string, std::string>> split_endpoint(const Value& value) {
  if (value.kind == Kind::Map && value.items.size() == 2) {
    return std::pair{value.items[0]->text, value.items[1]->text};
  }
  const auto colon = value.text.find(':');
  if (colon == std::string::npos) return std::nullopt;
  return std::pair{trim(value.text.substr(0, colon)), trim(value.text.substr(colon + 1))};
}

// Goes on past a bad value with a stand-in, so that one run finds every problem.
class Reader {
 public:
  Reader(const Value& root, Problems& problems)
      : problems_(problems), top_(top_fields(root, problems)) {}

  Plan read() {
    read_settings();
    read_hosts();
    read_links();
    plan_.routing =
        top_.get("routing", kRouting).value_or(std::nullopt).value_or(automatic_routing(plan_));
    if (const Entry* const segments = top_.find("segments")) {
      segments_ = read_segments(*segments, problems_);
    }
    if (top_.get("rdma_detour", kBoolean).value_or(false)) {
      segments_.push_back({{kRdmaSegment}, {{"", top_.line("rdma_detour")}}});
    }
    for (const ReadSegment& each : segments_) plan_.segments.push_back(each.segment);
    report(clashes(plan_));
    if (whole_) report(shape_flaws(plan_));
    if (whole_) report(segment_flaws(plan_));
    problems_.throw_if_any();
    return std::move(plan_);
  }

 private:
  // Where a host or link came from.
  struct Source {
    Fields fields;
    bool stand_in = false;  // For its name or a number, whose clashes then mean nothing.
  };

  template <typename T>
  T get_or(const Fields& fields, std::string_view key, const Scalar<T>& scalar, T otherwise,
           bool& stand_in) {
    const auto value = fields.get(key, scalar);
    if (!value && fields.find(key) != nullptr) stand_in = true;
    return value.value_or(otherwise);
  }

  void read_settings() {
    top_.get("version", kVersion);
    plan_.host_network =
        get_or(top_, "host_network", kNetwork, kDefaultHostNetwork, stand_in_network_);
    plan_.link_network =
        get_or(top_, "link_network", kNetwork, kDefaultLinkNetwork, stand_in_network_);
    plan_.suffix = top_.get("suffix", kSuffix).value_or(std::string(kDefaultSuffix));
    medium_ = get_or(top_, "medium", kMedium, Medium{}, stand_in_medium_);
    mode_ = top_.get("mode", kMode).value_or(std::nullopt);
    mtu_ = top_.get("mtu", kMtu).value_or(std::nullopt);
    plan_.balances = top_.get("parallel", kBalance).value_or(false);
    plan_.has_names = top_.get("names", kBoolean).value_or(true);
    per_link_prefix_ = top_.get("subnet_prefix", kPerLinkPrefix).value_or(false);
    plan_.packet_lifetime =
        top_.get("packet_lifetime", kPacketLifetime).value_or(sm::kDefaultPacketLifetime);
  }

  void read_hosts() {
    const Entry* const hosts = top_.find("hosts");
    if (hosts == nullptr) return;
    const std::size_t known_problems = problems_.count();
    if (hosts->value->kind == Kind::Map) {
      for (const Entry& host : entries(*hosts->value, problems_)) {
        add_host(host.key, host.line, host_settings(host));
      }
    } else if (hosts->value->kind == Kind::List) {
      for (const auto& item : hosts->value->items) read_listed_host(*item);
    } else if (hosts->value->kind == Kind::Text) {
      problems_.add(hosts->line, "hosts cannot be " + show(*hosts->value),
                    "write a list, such as [node1, node2], or end each name with a colon");
    }
    hosts_are_closed_ = whole_ && !plan_.hosts.empty();
    if (problems_.count() > known_problems) whole_ = false;
  }

  std::vector<Entry> host_settings(const Entry& host) {
    if (host.value->kind == Kind::Map) return entries(*host.value, problems_);
    if (host.value->kind != Kind::Null) {
      problems_.add(
          host.line,
          fmt::format("the settings of {} cannot be {}", quote(host.key), show(*host.value)),
          "write a map, such as {ssh: admin@192.0.2.12}, or nothing");
    }
    return {};
  }

  void read_listed_host(const Value& item) {
    const std::string name = lower_case(item.text);
    if (item.kind != Kind::Text) {
      problems_.add(item.line, "an entry in a list of hosts cannot be " + show(item),
                    "list plain names, or drop the dashes and write name: {settings}");
      whole_ = false;
    } else if (const auto known = host_indexes_.find(name); known != host_indexes_.end()) {
      problems_.add(item.line,
                    fmt::format("{} is repeated (see line {})", quote(item.text),
                                hosts_[known->second].fields.line()),
                    "keep one");
    } else {
      add_host(name, item.line, {});
    }
  }

  void add_host(const std::string& name, int line, std::vector<Entry> settings) {
    if (plan_.hosts.size() == kMaxHosts) {
      problems_.stop(line, "there are too many hosts", kCountLimits);
    }
    host_indexes_[name] = plan_.hosts.size();
    auto& [fields, stand_in] = hosts_.emplace_back(Fields{
        line, std::move(settings), {"ssh", "id", "address", "managed", "networks"}, problems_});
    Host& host = plan_.hosts.emplace_back();
    host.name = name.substr(0, kMaxLabel);
    if (!is_dns_label(name)) {
      problems_.add(line, quote(name) + " is not a host name",
                    "use up to 63 letters, digits and inner hyphens; a full name or address goes "
                    "under hosts, as name: {ssh: ...}");
      stand_in = true;
    }
    host.id = get_or(fields, "id", kHostId, static_cast<int>(plan_.hosts.size()), stand_in);
    host.is_managed = fields.get("managed", kBoolean).value_or(true);
    if (!host.managed()) {
      host.address = fields.get("address", kHostAddress);
      return refuse_managed_settings(fields);
    }
    host.ssh = fields.get("ssh", kSshTarget);
    if (host.ssh == host.name) host.ssh.reset();
    host.networks = read_networks(fields);
    host.address = get_or(fields, "address", kHostAddress,
                          host_address(plan_.host_network, host.id), stand_in);
    if (fields.find("address") == nullptr) {
      check_room(hosts_.back(), "host", host.id, plan_.host_network,
                 last_host_id(plan_.host_network));
    }
  }

  std::vector<Cidr> read_networks(const Fields& fields) {
    const Entry* const entry = fields.find("networks");
    if (entry == nullptr) return {};
    const std::vector<const Value*> items = one_or_list(*entry->value);
    if (items.size() > kMaxNetworks) {
      problems_.stop(entry->line, fmt::format("a host may have at most {} networks", kMaxNetworks),
                     "write one wider network that covers them");
    }
    std::vector<Cidr> networks;
    for (const Value* item : items) {
      const auto network = fields.read({"a host's network", item->line, item}, kGuestNetwork);
      if (network) networks.push_back(*network);
    }
    return networks;
  }

  void refuse_managed_settings(const Fields& fields) {
    if (const Entry* const networks = fields.find("networks")) {
      problems_.add(networks->line, "nothing is routed through an unmanaged host",
                    "take out networks");
    }
    if (const Entry* const ssh = fields.find("ssh")) {
      problems_.add(ssh->line, "an unmanaged host is never contacted", "take out ssh");
    }
  }

  // Tells of the first id past each network only, as one edit mends them all.
  void check_room(Source& source, std::string_view noun, int id, Cidr network, std::uint64_t last) {
    if (std::cmp_less_equal(id, last)) return;
    source.stand_in = true;
    if (stand_in_network_ || !outgrown_.insert(noun).second) return;
    problems_.add(source.fields.line("id"),
                  fmt::format("{0} id {1} does not fit {0}_network {2}, whose last is {3}", noun,
                              id, to_string(network), last),
                  fmt::format("set a larger {}_network, or use a lower id", noun));
  }

  void read_links() {
    const Entry* const links = top_.find("links");
    if (links == nullptr || links->value->kind != Kind::List || links->value->items.empty()) {
      whole_ = false;
      if (links == nullptr && top_.has_strays()) return;
      const bool misshapen =
          links != nullptr && (links->value->kind == Kind::Text || links->value->kind == Kind::Map);
      if (!misshapen) return problems_.add(top_.line("links"), "the file has no links", kListLinks);
      return problems_.add(links->line, "links cannot be " + show(*links->value),
                           "start each link with a dash and a space, as in - [node1:1, node2:1]");
    }
    int position = 0;
    for (const auto& item : links->value->items) read_link(*item, ++position);
  }

  // A bare pair is short for a map that has only endpoints.
  std::vector<Entry> link_entries(const Value& item) {
    if (item.kind == Kind::Map) return entries(item, problems_);
    return {{"endpoints", item.line, &item}};
  }

  void read_link(const Value& item, int position) {
    Source source{Fields{item.line,
                         link_entries(item),
                         {"endpoints", "id", "addresses", "medium", "mode", "mtu", "sm"},
                         problems_}};
    const Fields& fields = source.fields;
    const int id = get_or(fields, "id", kLinkId, position, source.stand_in);
    Link link{
        .id = id, .medium = read_medium(fields, id), .mtu = fields.get("mtu", kMtu).value_or(mtu_)};
    read_addresses(source, link);
    if (read_endpoints(fields, link)) {
      plan_.links.push_back(std::move(link));
      links_.push_back(std::move(source));
    } else {
      whole_ = false;
    }
  }

  Medium read_medium(const Fields& fields, int id) {
    if (std::holds_alternative<InfiniBand>(
            get_or(fields, "medium", kMedium, medium_, stand_in_medium_))) {
      InfiniBand medium{.mode = fields.get("mode", kMode).value_or(mode_)};
      if (!fields.get("sm", kExternalSm)) medium.subnet = link_subnet(id, per_link_prefix_);
      return medium;
    }
    for (const std::string_view key : {"mode", "sm"}) {
      if (fields.find(key) == nullptr) continue;
      problems_.add(fields.line(key), fmt::format("an Ethernet link has no {}", key),
                    "take that out, or give the link `medium: infiniband`");
    }
    return Ethernet{};
  }

  bool is_pair(const Entry& entry, std::string_view example) {
    const Value& value = *entry.value;
    if (value.kind == Kind::List && value.items.size() == 2) return true;
    problems_.add(
        entry.line,
        fmt::format("a link's {} cannot be {}", entry.key,
                    value.kind == Kind::List ? fmt::format("a list of {}", value.items.size())
                                             : show(value)),
        fmt::format("write two in brackets, such as {}", example));
    return false;
  }

  void read_addresses(Source& source, Link& link) {
    for (std::size_t side = 0; side < 2; ++side) {
      link.ends[side].address = link_address(plan_.link_network, link.id, side);
    }
    const Entry* const pair = source.fields.find("addresses");
    if (pair == nullptr) {
      return check_room(source, "link", link.id, plan_.link_network,
                        last_link_id(plan_.link_network));
    }
    if (!is_pair(*pair, "[192.168.3.1/30, 192.168.3.2/30]")) {
      source.stand_in = true;
      return;
    }
    for (std::size_t side = 0; side < 2; ++side) {
      const Value& item = *pair->value->items[side];
      const auto address = source.fields.read({"a link's address", item.line, &item}, kLinkAddress);
      if (address) link.ends[side].address = *address;
      if (!address) source.stand_in = true;
    }
  }

  bool read_endpoints(const Fields& fields, Link& link) {
    const Entry* const pair = fields.find("endpoints");
    if (pair == nullptr && !fields.has_strays()) {
      problems_.add(fields.line(), "this link has no endpoints",
                    "add endpoints: [node1:1, node2:1]");
    }
    if (pair == nullptr || !is_pair(*pair, "[node1:1, node2:1]")) return false;
    const bool first = read_endpoint(*pair->value->items[0], link.ends[0]);
    return read_endpoint(*pair->value->items[1], link.ends[1]) && first;
  }

  bool read_endpoint(const Value& value, Endpoint& end) {
    const auto parts = split_endpoint(value);
    if (!parts) {
      problems_.add(value.line, "an endpoint cannot be " + show(value),
                    "write host:port, such as node1:1");
      return false;
    }
    const auto host = find_host(lower_case(parts->first), value.line);
    end.host = host.value_or(0);
    end.port = parts->second;
    if (parse_port_spec(end.port)) return host.has_value();
    problems_.add(value.line, quote(end.port) + " is not a port",
                  "write its number from 1, a device and port (mlx4_0/2), an interface (ib0), its "
                  "GUID (0x0002c90300a00361) or its MAC address");
    return false;
  }

  std::optional<std::size_t> find_host(const std::string& name, int line) {
    if (!hosts_are_closed_ && !host_indexes_.contains(name)) add_host(name, line, {});
    if (const auto found = host_indexes_.find(name); found != host_indexes_.end()) {
      return found->second;
    }
    std::vector<std::string_view> names;
    if (problems_.count() < kMaxSuggestions) {
      for (const Host& host : plan_.hosts) names.push_back(host.name);
    }
    const auto guess = did_you_mean(name, names);
    problems_.add(line, quote(name) + " is not in hosts",
                  guess ? "add it there, or " + *guess : "add it there");
    return std::nullopt;
  }

  const Source* source_of(Spot place) const {
    if (place.kind == Spot::Kind::Mesh || place.kind == Spot::Kind::Segment) return nullptr;
    return &(place.kind == Spot::Kind::Host ? hosts_ : links_)[place.index];
  }

  int line_of(Spot place) const {
    if (place.kind == Spot::Kind::Segment) {
      const auto& lines = segments_[place.index].lines;
      return lines.find(lines.contains(place.key) ? place.key : "")->second;
    }
    const Source* const source = source_of(place);
    if (source == nullptr) return top_.line(place.key);
    const Fields& own = source->fields;
    if (place.key == "medium") return own.line("endpoints");
    const bool inherited = place.key == "mtu" && !own.find("mtu") && !own.find("mode");
    return (inherited ? top_ : own).line(place.key);
  }

  bool rests_on_stand_in(Spot place) const {
    if (place.key == "medium") return stand_in_medium_;
    if (place.key == "endpoints" || place.key == "mtu" || place.key == "routing") return false;
    const Source* const source = source_of(place);
    return (source != nullptr && source->stand_in) || (stand_in_network_ && place.key != "id");
  }

  void report(const std::vector<Flaw>& flaws) {
    for (auto [place, cause, fix, rival] : flaws) {
      if (rests_on_stand_in(place) || (rival && rests_on_stand_in(*rival))) continue;
      // A setting that is left at its default has no line to point at.
      const auto unwritten = [this](Spot at) {
        return at.kind == Spot::Kind::Mesh && !top_.find(at.key);
      };
      if (rival && unwritten(place)) std::swap(place, *rival);
      if (rival && !unwritten(*rival) && line_of(*rival) != line_of(place)) {
        cause += fmt::format(" (see line {})", line_of(*rival));
      }
      problems_.add(line_of(place), cause, fix);
    }
  }

  Problems& problems_;
  Fields top_;
  Plan plan_;
  std::vector<Source> hosts_;  // By index in the plan.
  std::vector<Source> links_;
  std::vector<ReadSegment> segments_;
  std::map<std::string, std::size_t> host_indexes_;
  std::set<std::string_view> outgrown_;
  Medium medium_;
  OrAuto<Mode> mode_;
  OrAuto<int> mtu_;
  bool per_link_prefix_ = false;
  bool stand_in_network_ = false;
  bool stand_in_medium_ = false;
  bool hosts_are_closed_ = false;  // Links may name no others.
  bool whole_ = true;              // No host or link was left out.
};

}  // namespace
}  // namespace mesh::topology

namespace mesh {

Plan read_topology(std::string_view text, const std::string& file_name) {
  topology::Problems problems{file_name};
  const topology::Value root = topology::parse_document(text, problems);
  return topology::Reader{root, problems}.read();
}

Plan load_topology(const std::filesystem::path& path) {
  return read_topology(read_topology_text(path), path);
}

std::string read_topology_text(const std::filesystem::path& path) {
  std::error_code cause = std::make_error_code(std::errc::no_such_file_or_directory);
  try {
    if (const auto text = read_file(path, topology::kMaxFileSize + 1)) return *text;
  } catch (const std::system_error& failure) {
    cause = failure.code();
  }
  topology::Problems{path}.stop(0, "cannot read it: " + cause.message(),
                                cause == std::errc::permission_denied
                                    ? "run as a user who may read it"
                                    : "give the path of a topology file");
}

}  // namespace mesh
