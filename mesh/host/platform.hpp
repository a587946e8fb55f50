// What the agent needs of its host beyond System. There is one for each connection.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "mesh/host/uses.hpp"
#include "mesh/model/facts.hpp"
#include "mesh/model/surroundings.hpp"
#include "mesh/protocol/messages.hpp"

namespace mesh {

// A host's part in a roll call of Ethernet ports.
struct Listener {
  virtual ~Listener() = default;
  virtual void call() = 0;

  // Adds what each port heard, and why one that was asked for was left alone.
  virtual void tell(std::vector<Port>& ports) = 0;
};

struct Platform {
  virtual ~Platform() = default;
  virtual std::string host_name() = 0;

  // Both ends of the connection; none if it is local.
  virtual std::vector<Ipv4> ssh_addresses() = 0;

  // False if another connection has the host's lock. It is kept for as long as this object lives.
  virtual bool try_lock() = 0;

  virtual void load_modules(bool with_ethernet) = 0;

  // With what their firmware and subnet managers say.
  virtual std::vector<Port> ports(bool with_ethernet) = 0;

  virtual bool meshd_has_heartbeat() = 0;
  virtual std::vector<Misnaming> misnamed(const HostPlan& plan) = 0;
  virtual UseTables use_tables() = 0;
  virtual Surroundings surroundings(bool with_ethernet) = 0;
  virtual std::unique_ptr<Listener> listen(const request::Listen& request) = 0;
};

// `connection` is the value of SSH_CONNECTION, or "local".
std::unique_ptr<Platform> this_platform(const std::string& connection = "local");

// Without its domain, in lower case.
std::string this_host_name();

// The mesh's own ports, and those that the request names. A name that the stored plan has means the
// port that it meant then, unless that is gone.
std::vector<const Port*> ports_asked_for(const request::Listen& request,
                                         const std::vector<Port>& ports,
                                         const std::optional<HostPlan>& plan);

}  // namespace mesh
