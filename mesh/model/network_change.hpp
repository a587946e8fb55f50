// One change to a host's network.
#pragma once

#include <string>
#include <variant>

#include "mesh/model/network.hpp"

namespace mesh {

namespace change {

struct AddDummy {};
struct RemoveDummy {
  int index;
};
struct SetUp {
  int index;
  bool up;
};
struct SetMode {
  int index;
  Mode mode;
};
struct SetMtu {
  int index;
  int mtu;
};
struct SetSysctl {
  int index;
  std::string name;
  int value;
};
struct SetHashPolicy {
  int value;
};
template <typename Entry>
struct Add {
  Entry entry;
};
template <typename Entry>
struct Remove {
  Entry entry;
};

}  // namespace change

using NetworkChange =
    std::variant<change::AddDummy, change::RemoveDummy, change::SetUp, change::SetMode,
                 change::SetMtu, change::SetSysctl, change::SetHashPolicy,
                 change::Add<InterfaceAddress>, change::Remove<InterfaceAddress>,
                 change::Add<Route>, change::Remove<Route>, change::Add<RoutingRule>,
                 change::Remove<RoutingRule>>;

// For std::visit, which then fails to compile when a kind of change is forgotten.
template <typename... Cases>
struct EachChange : Cases... {
  using Cases::operator()...;
};
template <typename... Cases>
EachChange(Cases...) -> EachChange<Cases...>;

}  // namespace mesh
