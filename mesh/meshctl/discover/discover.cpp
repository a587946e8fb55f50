#include "mesh/meshctl/discover/discover.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/media/ethernet/roll_call.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/discover/cables.hpp"
#include "mesh/meshctl/options.hpp"
#include "mesh/meshctl/ssh/fleet.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/numbering.hpp"
#include "mesh/model/rules.hpp"
#include "mesh/model/values.hpp"
#include "mesh/os/files.hpp"
#include "mesh/topology/edit.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

using namespace discovery;

bool is_host_name(std::string_view name) { return is_dns_label(name) && name != "localhost"; }

std::string how_to_write(const std::string& mistyped) {
  const std::string uri = "ssh://" + mistyped;
  return is_ssh_target(uri) ? "write " + uri : "write NAME, user@address or ssh://address:port";
}

// node1, from admin@node1.example.org. Empty for an address.
std::string name_in(std::string_view target) {
  if (target.starts_with("ssh://")) target = split(target.substr(6), ":").front();
  target.remove_prefix(target.rfind('@') + 1);
  if (parse_ipv4(target) || target.find(':') != target.npos) return {};
  return lower_case(target.substr(0, target.find('.')));
}

// For a host that was typed as an ssh target.
void choose_name(Host& host, const HostFacts& facts, std::set<std::string>& taken) {
  const std::array choices{applied_name(facts), name_in(*host.ssh), facts.host_name};
  for (std::size_t n = 0;; ++n) {
    host.name = n < choices.size() ? choices[n] : fmt::format("host{}", n + 1 - choices.size());
    if (is_host_name(host.name) && taken.insert(host.name).second) break;
  }
  // The file is copied to every host, where that would mean another machine.
  if (lower_case(*host.ssh) == "localhost" && host.name == facts.host_name) host.ssh.reset();
}

// A host that is typed under a new name is still the one that its stored plan says.
void follow_renaming(const std::string& from, const std::string& to, Plan& known) {
  const auto host = std::ranges::find(known.hosts, from, &Host::name);
  if (host == known.hosts.end() || std::ranges::count(known.hosts, to, &Host::name) > 0) return;
  host->name = to;
  for (Segment& segment : known.segments) {
    if (segment.hosts.erase(from) > 0) segment.hosts.insert(to);
    if (auto node = segment.addresses.extract(from)) segment.addresses[to] = node.mapped();
  }
}

// Gives each typed host a name and an id: those that it had in `known`, if it is there.
void identify(std::vector<AskedHost>& asked, Plan& known) {
  std::set<std::string> taken;
  for (const auto& [host, facts] : asked) {
    if (host.id != 0 || !host.ssh) taken.insert(host.name);
  }
  for (auto& [host, facts] : asked) {
    if (host.id != 0) continue;
    if (host.ssh) choose_name(host, facts, taken);
    if (!taken.contains(applied_name(facts))) {
      follow_renaming(applied_name(facts), host.name, known);
    }
    const auto old = std::ranges::find(known.hosts, host.name, &Host::name);
    const bool is_new = old == known.hosts.end();
    host.id = is_new ? next_id(known.hosts) : old->id;
    host.address =
        is_new || !old->address ? host_address(known.host_network, host.id) : old->address;
    if (!is_new) host.networks = old->networks;
    (is_new ? known.hosts.emplace_back() : *old) = host;
  }
}

Plan assemble(const Plan& known, const std::map<int, Cable>& cables) {
  std::map<std::string, std::size_t> indexes;
  for (const auto& [id, cable] : cables) {
    for (const auto& host : cable.hosts) indexes[host];
  }
  Plan plan{.host_network = known.host_network,
            .link_network = known.link_network,
            .suffix = known.suffix,
            .balances = known.balances,
            .packet_lifetime = known.packet_lifetime,
            .has_names = known.has_names};
  for (const Host& host : known.hosts) {
    if (!indexes.contains(host.name)) continue;
    indexes[host.name] = plan.hosts.size();
    plan.hosts.push_back(host);
  }
  for (Segment segment : known.segments) {
    const bool spans_all = segment.hosts.empty();
    std::erase_if(segment.hosts, [&](const std::string& host) { return !indexes.contains(host); });
    std::erase_if(segment.addresses,
                  [&](const auto& host) { return !indexes.contains(host.first); });
    if (spans_all || segment.hosts.size() > 1) plan.segments.push_back(std::move(segment));
  }
  // Hosts store the links in order, and take another order for another topology.
  std::map<int, std::size_t> places;
  for (const Link& link : known.links) places.emplace(link.id, places.size());
  for (const auto& [id, cable] : cables) {
    places.emplace(id, places.size());
    Link& link = plan.links.emplace_back(cable.link);
    for (std::size_t side = 0; side < 2; ++side) link.ends[side].host = indexes[cable.hosts[side]];
  }
  std::ranges::sort(plan.links, {}, [&](const Link& link) { return places[link.id]; });
  return plan;
}

std::string comment(std::string_view indent, std::string_view text) {
  return fmt::format("{}# {}\n", indent, printable(text));
}

std::string describe_linked(const Socket& socket) {
  const std::string& rate = socket.port->rate;
  return describe(socket) + (rate.empty() ? "" : ", " + rate) +
         (socket.wire.taps.size() > 2 ? ", on a cable that other interfaces share" : "");
}

// By link id.
std::map<int, std::string> comments_on(const std::map<int, Cable>& cables,
                                       std::string_view indent) {
  std::map<int, std::string> comments;
  for (const auto& [id, cable] : cables) {
    for (const Socket* socket : cable.sockets) {
      if (socket) comments[id] += comment(indent, describe_linked(*socket));
    }
  }
  return comments;
}

// Only cables of one medium and speed gain by it.
std::vector<std::string> hints_for(const Plan& plan, const std::map<int, Cable>& cables) {
  std::map<std::pair<std::set<std::string>, std::string>, int> seen;
  for (const auto& [id, cable] : cables) {
    if (plan.balances || plan.routing == Routing::None || !cable.sockets[0] || !cable.sockets[1]) {
      continue;
    }
    const auto [first, is_new] = seen.emplace(
        std::pair{std::set{cable.hosts[0], cable.hosts[1]}, cable.sockets[0]->port->rate}, id);
    if (is_new) continue;
    return {
        fmt::format("links {} and {} join the same hosts; with `parallel: balance`, several "
                    "flows would share them, where now one is a spare",
                    first->second, id)};
  }
  return {};
}

std::string write_with_comments(const Plan& plan, const std::map<int, Cable>& cables) {
  const std::string plain = write_topology(plan);
  const auto lines = split(plain, "\n");
  auto comments = comments_on(cables, "  ");
  const std::size_t first_link = lines.size() - plan.links.size();
  std::string text = comment(
      "", "The cables that `meshctl discover` found. `meshctl apply` takes this file as it is.");
  for (std::size_t i = 0; i < lines.size(); ++i) {
    if (i >= first_link) text += comments[plan.links[i - first_link].id];
    text += fmt::format("{}\n", lines[i]);
  }
  return text;
}

Plan known_mesh(const std::vector<AskedHost>& asked) {
  for (const auto& [host, facts] : asked) {
    if (facts.plan) return facts.plan->mesh;
  }
  return {.host_network = kDefaultHostNetwork,
          .link_network = kDefaultLinkNetwork,
          .suffix = std::string(kDefaultSuffix)};
}

bool looked_at_ethernet(const HostFacts& facts) {
  return std::ranges::any_of(facts.ports, [](const Port& port) { return port.ethernet(); });
}

bool is_member(const Socket& socket) {
  const EthernetFacts* const port = socket.port->ethernet();
  return port != nullptr && port->duty.starts_with("is part of");
}

std::vector<std::string> flaws_of(const Plan& plan, const std::vector<Socket>& sockets,
                                  bool with_ethernet) {
  if (plan.links.empty() && std::ranges::any_of(sockets, is_member)) {
    return {
        "no cable joins two ports that are free; if one that is listed below is for the mesh, "
        "take it out of its bond or bridge, also in the file that sets that up"};
  }
  if (plan.links.empty()) {
    return {fmt::format("no cable joins any two of these hosts; check the plugs{}",
                        with_ethernet ? ""
                                      : ", or run `meshctl doctor` on each; for Ethernet or "
                                        "Thunderbolt cables, add --ethernet")};
  }
  std::vector<std::string> problems;
  for (const auto& flaws : {clashes(plan), shape_flaws(plan)}) {
    for (const Flaw& flaw : flaws) problems.push_back(flaw.cause + "; " + flaw.fix);
  }
  return problems;
}

// Without `every_port`, only the Ethernet ports that the file or the running mesh has take part.
std::vector<AskedHost> ask_hosts(const Plan& listed, const std::optional<Plan>& earlier,
                                 bool every_port) {
  const bool with_ethernet = every_port || (earlier && has_ethernet(*earlier));
  std::vector<AskedHost> hosts(listed.hosts.size());
  // Only root may ask a cable where it leads.
  Fleet fleet{listed, {}, Purpose::Change};
  const auto survey = [&](const request::Survey& request) {
    HostAnswers answers(hosts.size());
    fleet.require_each([&](std::size_t host, Session& session) {
      answers[host].facts = session.ask(request).facts;
      hosts[host] = {listed.hosts[host], *answers[host].facts};
    });
    return answers;
  };
  survey({.load_modules = true, .with_ethernet = with_ethernet});
  if (!with_ethernet && !has_ethernet(known_mesh(hosts))) return hosts;

  const std::uint64_t round = random_token();
  fleet.require_each([](std::size_t, Session& session) { session.ask(request::Lock{}); });
  fleet.require_each([&](std::size_t host, Session& session) {
    session.ask(request::Listen{
        .round = round,
        .ports = ethernet_ports_of(earlier.value_or(Plan{}), listed.hosts[host].name),
        .every_port = every_port,
        .wake = true});
  });
  fleet.call_the_roll([&] { return survey({.with_ethernet = true}); });
  return hosts;
}

// A host's old name leads nowhere, or to the same machine. One that leads to another is in use, and
// the typed host only holds a copy of its plan.
void leave_out_renamed(std::vector<Host>& hosts) {
  const auto typed = std::ranges::count(hosts, 0, &Host::id);
  if (typed == 0 || typed == std::ssize(hosts)) return;
  const Plan all{.hosts = hosts};
  const HostAnswers answers = Fleet{all, {}, Purpose::Change}.survey();
  for (std::size_t i = 0; i < answers.size(); ++i) {
    const auto& facts = answers[i].facts;
    const auto old = facts ? find_managed(all, applied_name(*facts)) : std::nullopt;
    if (all.hosts[i].id != 0 || !old || all.hosts[*old].id == 0) continue;
    const auto& other = answers[*old].facts;
    if (other && mark_of_machine(other->ports) != mark_of_machine(facts->ports)) continue;
    std::erase(hosts, all.hosts[*old]);
    print_lines("note", {fmt::format("{} is the host that the file calls {}",
                                     printable(all.hosts[i].name), all.hosts[*old].name)});
  }
}

}  // namespace

std::vector<Host> hosts_to_ask(const std::vector<std::string>& typed,
                               const std::optional<Plan>& earlier,
                               const std::vector<std::string>& limit) {
  std::vector<Host> hosts;
  if (earlier) std::ranges::copy_if(earlier->hosts, std::back_inserter(hosts), &Host::managed);
  std::set<std::string> wanted;
  for (const std::string& name : limit) {
    require_managed({.hosts = hosts}, name, "check --limit");
    wanted.insert(lower_case(name));
  }
  std::erase_if(hosts,
                [&](const Host& host) { return !limit.empty() && !wanted.contains(host.name); });
  for (const std::string& text : typed) {
    if (!is_ssh_target(text)) {
      throw UsageError(fmt::format("'{}' is no host", text), how_to_write(text));
    }
    const std::string name = lower_case(text);
    const auto is_it = [&](const Host& host) { return host.name == name || host.ssh == text; };
    if (std::ranges::any_of(hosts, is_it)) continue;
    hosts.push_back({.name = name,
                     .address = Ipv4{},
                     .ssh = is_host_name(name) ? std::nullopt : std::optional(text)});
  }
  if (hosts.empty()) throw UsageError("no host was named", "write `meshctl discover node1 node2`");
  return hosts;
}

Discovery discover(std::vector<AskedHost> hosts, std::optional<Plan> earlier,
                   std::string_view earlier_text) {
  Plan known = earlier ? std::move(*earlier) : known_mesh(hosts);
  const bool routing_was_chosen = !known.links.empty() && known.routing != automatic_routing(known);
  identify(hosts, known);
  const Cabling cabling = match_cables(hosts, known);
  Plan plan = assemble(known, cabling.cables);
  if (known.links.empty()) give_each_link_its_prefix(plan);
  if (!plan.links.empty()) {
    plan.routing = routing_was_chosen ? known.routing : automatic_routing(plan);
  }

  Discovery found{.warnings = cabling.lost};
  for (const auto& [host, facts] : hosts) {
    if (std::ranges::count(plan.hosts, host.name, &Host::name) > 0) continue;
    found.warnings.push_back(
        fmt::format("{} has {}, and is left out; run `meshctl doctor` there", host.name,
                    numbered_ports(facts.ports).empty() && !looked_at_ethernet(facts)
                        ? "no InfiniBand port"
                        : "no cable to these hosts"));
  }
  std::vector<std::string> notes = found.warnings;
  for (const Socket& socket : cabling.sockets) {
    if (socket.linked) continue;
    notes.push_back(describe(socket) + ' ' + why_unlinked(socket, cabling.sockets));
  }
  const bool with_ethernet = std::ranges::any_of(hosts, looked_at_ethernet, &AskedHost::facts);
  if (auto problems = flaws_of(plan, cabling.sockets, with_ethernet); !problems.empty()) {
    std::ranges::copy(notes, std::back_inserter(problems));
    throw Refusal(std::move(problems));
  }
  found.hints = hints_for(plan, cabling.cables);
  if (!earlier_text.empty()) {
    found.file = edit_topology(earlier_text, plan, comments_on(cabling.cables, ""));
    return found;
  }
  found.file = write_with_comments(plan, cabling.cables);
  if (!notes.empty()) found.file += '\n' + comment("", "Not in the mesh:");
  for (const auto& note : notes) found.file += comment("", "  " + note);
  return found;
}

ExitStatus run_discover(const Arguments& arguments) {
  const std::string text = arguments.file ? read_topology_text(*arguments.file) : "";
  const auto earlier =
      arguments.file ? std::optional(read_topology(text, *arguments.file)) : std::nullopt;
  if (arguments.in_place && !std::filesystem::is_regular_file(*arguments.file)) {
    throw UsageError(*arguments.file + " is no plain file", "drop --in-place");
  }
  Plan listed{.hosts = hosts_to_ask(arguments.hosts, earlier, arguments.options.scope.limit)};
  leave_out_renamed(listed.hosts);
  const Discovery found = discover(ask_hosts(listed, earlier, arguments.ethernet), earlier, text);
  print_lines("warning", found.warnings);
  print_lines("note", found.hints);
  if (!arguments.in_place) {
    print_result(found.file);
  } else if (found.file != text) {
    Draft{*arguments.file, found.file}.publish();
  }
  return kDone;
}

}  // namespace mesh
