// Whether an interface's driver is left to cut TCP into segments. Failures throw std::system_error.
#pragma once

#include <optional>
#include <string>

namespace mesh {

// Nothing if the interface has gone.
std::optional<bool> has_tso(const std::string& interface);
void set_tso(const std::string& interface, bool is_on);

}  // namespace mesh
