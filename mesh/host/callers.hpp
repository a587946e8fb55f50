// This host's part in a roll call: which of its Ethernet ports may be set up and sent on.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "mesh/media/ethernet/roll_call.hpp"
#include "mesh/protocol/messages.hpp"

namespace mesh {

// The mesh's own ports, and those that the request names. A name that the stored plan has means the
// port that it meant then, unless that is gone.
std::vector<const Port*> ports_asked_for(const request::Listen& request,
                                         const std::vector<Port>& ports,
                                         const std::optional<HostPlan>& plan);

class Listener {
 public:
  // `connection` is the value of SSH_CONNECTION.
  Listener(const request::Listen& request, std::string_view connection);

  void call() { roll_call_->call(); }

  // Adds what each port heard, and why one that was asked for was left alone.
  void tell(std::vector<Port>& ports);

 private:
  std::map<PortId, std::string> duties_;
  std::optional<RollCall> roll_call_;
};

}  // namespace mesh
