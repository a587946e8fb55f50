#include "mesh/host/take_over.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"
#include "mesh/os/units.hpp"

namespace mesh {
namespace {

using namespace std::chrono_literals;

// A port is found by its identity, as its name may have passed to another.
int index_of(const std::string& name, const std::string& port, const Network& network) {
  if (name.empty()) return 0;
  const auto found = std::ranges::find_if(network.interfaces, [&](const Interface& interface) {
    return port.empty() ? interface.name == name : lasting_name(interface) == port;
  });
  if (found != network.interfaces.end()) return found->index;
  throw std::runtime_error(port.empty()
                               ? "there is no interface " + name
                               : fmt::format("the port {}, which was {}, is gone", port, name));
}

InterfaceAddress located(const ForeignAddress& foreign, const Network& network) {
  const int index = index_of(foreign.interface, foreign.port, network);
  AddressDetails details = foreign.details;
  if (const auto colon = details.label.find(':'); colon != std::string::npos) {
    details.label.replace(0, colon, network.interface(index)->name);
  }
  return {index, foreign.address, foreign.peer, details};
}

Route located(const ForeignRoute& foreign, const Network& network) {
  Route route = foreign.route;
  route.interface_index = index_of(foreign.interface, foreign.port, network);
  return route;
}

// Adds or removes another's address or route.
template <template <typename> typename Change>
void make(Kernel& kernel, const auto& foreign) {
  const Network network = kernel.observe(WhichRoutes::Meshd);
  const auto entry = located(foreign, network);
  kernel.change(Change<std::remove_const_t<decltype(entry)>>{entry}, network);
}

void undo_last_in_file(Disk& disk, std::span<const TextEdit> edits, Outcome& outcome) {
  const TextEdit& edit = edits.back();
  const std::filesystem::path path = edit.path;
  const auto text = disk.read(path);
  if (edit.before.empty()) {
    if (text && !text->empty() && text != edit.after) {
      outcome.warnings.push_back(edit.path + " was edited since ibmesh wrote it, and is left");
      return;
    }
    disk.remove(path);
    if (path.parent_path().extension() == ".d") disk.remove(path.parent_path());
  } else if (const auto restored = undo_last(text.value_or(""), edits)) {
    disk.replace(path, *restored);
  } else {
    outcome.problems.push_back(
        fmt::format("{} was edited since the take-over, and is left without these lines: {}",
                    edit.path, fmt::join(split(edit.before, "\n"), " | ")));
  }
}

// Notes a failure and goes on.
void attempt(Outcome& outcome, const std::string& what, const auto& step) try {
  step();
} catch (const std::exception& error) {
  outcome.problems.push_back(fmt::format("could not put back {}: {}", what, error.what()));
}

void add_addresses_and_routes(const System& system, const Displacement& displacement,
                              Outcome& outcome) {
  for (const auto& address : displacement.addresses) {
    attempt(outcome, to_string(address.address),
            [&] { make<change::Add>(system.kernel, address); });
  }
  // A route through a gateway needs the route to that gateway.
  for (const bool through_gateway : {false, true}) {
    for (const auto& foreign : displacement.routes) {
      if (foreign.route.gateway.has_value() != through_gateway) continue;
      attempt(outcome, "the route to " + to_string(foreign.route.destination),
              [&] { make<change::Add>(system.kernel, foreign); });
    }
  }
}

}  // namespace

std::map<std::string, std::string> edited_files(const System& system,
                                                const Displacement& displacement) {
  std::map<std::string, std::string> files;
  for (const auto& [path, before, after] : displacement.edits) {
    if (before.empty()) {
      const std::string found = system.disk.read(path).value_or("");
      if (!found.empty() && found != after) {
        throw Error(path + " was edited since ibmesh wrote it", "move it away, and apply again");
      }
      files[path] = after;
      continue;
    }
    std::string& text = files.emplace(path, system.disk.read(path).value_or("")).first->second;
    const auto edited = replace_lines(text, before, after);
    if (!edited) throw Error(path + " is being edited", "apply again when that is done");
    text = *edited;
  }
  return files;
}

void release_interfaces(const System& system, const Displacement& displacement) {
  systemctl(system.run, {"try-reload-or-restart"}, displacement.reloaded_units);
  for (const auto& route : displacement.routes) make<change::Remove>(system.kernel, route);
  for (const auto& address : displacement.addresses) make<change::Remove>(system.kernel, address);
}

Outcome put_back(const System& system, const Displacement& displacement) {
  // At once, for the traffic that uses them. Only the last try's failures count.
  Outcome early;
  add_addresses_and_routes(system, displacement, early);

  Outcome outcome;
  for (std::span left = displacement.edits; !left.empty(); left = left.first(left.size() - 1)) {
    attempt(outcome, "the lines of " + left.back().path,
            [&] { undo_last_in_file(system.disk, left, outcome); });
  }
  if (!displacement.stopped_units.empty()) {
    attempt(outcome, fmt::format("{}", fmt::join(displacement.stopped_units, " and ")), [&] {
      reload_unit_files(system.run);
      systemctl(system.run, {"start"}, displacement.stopped_units);
    });
  }
  attempt(outcome, "the network manager's settings",
          [&] { systemctl(system.run, {"try-reload-or-restart"}, displacement.reloaded_units); });

  // A manager that takes an interface back clears it, some time after its reload has returned.
  const bool may_be_cleared = !displacement.reloaded_units.empty() &&
                              !(displacement.addresses.empty() && displacement.routes.empty());
  for (const Deadline settled = system.clock.now() + 5s;
       may_be_cleared && system.clock.now() < settled;) {
    add_addresses_and_routes(system, displacement, early);
    system.clock.sleep(100ms);
  }
  add_addresses_and_routes(system, displacement, outcome);
  return outcome;
}

}  // namespace mesh
