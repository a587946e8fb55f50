#include "mesh/host/callers.hpp"

#include <algorithm>
#include <map>

#include "mesh/media/ethernet/duties.hpp"
#include "mesh/media/ethernet/roll_call.hpp"
#include "mesh/media/ports.hpp"
#include "mesh/media/resolve.hpp"
#include "mesh/network/stored_state.hpp"

namespace mesh {
namespace {

class EthernetListener : public Listener {
 public:
  EthernetListener(const request::Listen& request, std::string_view connection);

  void call() override { roll_call_->call(); }
  void tell(std::vector<Port>& ports) override;

 private:
  std::map<PortId, std::string> duties_;
  std::optional<RollCall> roll_call_;
};

EthernetListener::EthernetListener(const request::Listen& request, std::string_view connection) {
  const std::vector<Port> ports = read_all_ports();
  const auto plan = surviving_plan(this_system().disk);
  std::vector<const Port*> callers = ports_asked_for(request, ports, plan);
  const auto is_new = [&](const Port* port) { return !plan || !has_port(*plan, port->id()); };
  // Only then, as it takes a look at every route.
  if (std::ranges::any_of(callers, is_new)) {
    const auto duties = read_duties(connection);
    for (const Port* port : callers) {
      const auto duty = duties.find(port->interface->name);
      if (duty != duties.end() && is_new(port)) duties_[port->id()] = duty->second;
    }
    std::erase_if(callers, [&](const Port* port) { return duties_.contains(port->id()); });
  }
  roll_call_.emplace(request.round, ports, callers, request.wake);
}

void EthernetListener::tell(std::vector<Port>& ports) {
  roll_call_->tell(ports);
  for (Port& port : ports) {
    EthernetFacts* const facts = port.ethernet();
    if (facts && duties_.contains(facts->id)) facts->duty = duties_.at(facts->id);
  }
}

}  // namespace

std::vector<const Port*> ports_asked_for(const request::Listen& request,
                                         const std::vector<Port>& ports,
                                         const std::optional<HostPlan>& plan) {
  std::set<const Port*> named;
  for (const std::string& spelling : request.ports) {
    const auto before = plan ? ethernet_port_named(*plan, spelling) : std::nullopt;
    const auto spec = parse_port_spec(spelling);
    if (!spec || (before && find_port(ports, *before))) continue;
    named.insert(resolve_port(*spec, ports));
  }
  std::vector<const Port*> asked;
  for (const Port& port : ports) {
    if (port.ethernet() && (named.contains(&port) || (plan && has_port(*plan, port.id())) ||
                            (request.every_port && !port.virtual_function))) {
      asked.push_back(&port);
    }
  }
  return asked;
}

std::unique_ptr<Listener> join_roll_call(const request::Listen& request,
                                         std::string_view connection) {
  return std::make_unique<EthernetListener>(request, connection);
}

}  // namespace mesh
