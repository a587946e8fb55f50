// The steps from the network that is there to the one that is desired.
#pragma once

#include <string>
#include <vector>

#include "mesh/model/network_change.hpp"
#include "mesh/network/desired.hpp"
#include "mesh/network/ledger.hpp"

namespace mesh {
// In a safe order: what is new comes before what it replaces goes. It touches no setting or address
// that the ledger does not cover. Some changes make others possible, so observe and ask again.
std::vector<NetworkChange> changes_toward(const DesiredNetwork& desired, const Network& network,
                                          const Ledger& ledger);

// The same for meshd's own routes alone.
std::vector<NetworkChange> route_changes(const std::vector<Route>& desired, const Network& network);

// As an order, such as "set the MTU of ib0 to 4092".
std::string describe(const NetworkChange& change, const Network& network);

bool is_of_route(const NetworkChange& change);

}  // namespace mesh
