// What a port shows of its cable's subnet managers. A port of another medium shows nothing.
#pragma once

#include <optional>
#include <string>

#include "mesh/model/facts.hpp"

namespace mesh {

// Adds what its mesh-sm says and, for root, what the firmware at both ends does.
void ask_subnet(Port& port);

// Empty unless the subnet administrator of an Active port fails to give a path across the cable.
// Throws if that cannot be found out.
std::string ask_administrator(const Port& port);

// Of its own mesh-sm, if that runs.
std::optional<SmReport> sm_report(const Port& port);

// Nothing if neither end is known to be master.
std::optional<bool> master_is_near(const Port& port);

// Whether its mesh-sm runs and it is Active, yet neither end answers as master.
bool awaits_master(const Port& port);

// Whether it may yet come up by itself, and so is not to be judged too soon.
bool is_coming_up(const Port& port);

}  // namespace mesh
