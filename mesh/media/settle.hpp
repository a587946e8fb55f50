#pragma once

#include "mesh/media/locate.hpp"

namespace mesh {

// Decides a link's ports, mode and MTU. Throws Error if the file asks for more than a card can do.
// `as_cabled` says that the cable was seen to be right, so that its far end may be noted.
Wiring settle_wiring(const Link& link, const FoundLink& found, bool as_cabled);

// For a new link with a managed end that was not asked, as under --local: what it would get if that
// end's card were like this port, or a usual one if that is null. Hosts with like cards thus agree,
// in whatever order they settle.
Wiring settle_as_if_like(const Link& link, FoundLink found, const Port* port);

}  // namespace mesh
