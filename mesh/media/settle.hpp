#pragma once

#include "mesh/media/locate.hpp"

namespace mesh {

// Decides a link's ports, mode and MTU. Throws Error if the file asks for more than a card can do.
// `as_cabled` says that the cable was seen to be right, so that its far end may be noted.
Wiring settle_wiring(const Link& link, const FoundLink& found, bool as_cabled);

}  // namespace mesh
