// Which of the cables that hosts see are links that were known before, and which are new.
#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <string>
#include <vector>

#include "mesh/media/sockets.hpp"

namespace mesh::discovery {

// A link whose hosts are still to be numbered. An unmanaged end has no socket.
struct Cable {
  Link link;
  std::array<std::string, 2> hosts;
  std::array<Socket*, 2> sockets{};
};

// It points into itself and into the hosts' facts: move it, never copy it.
struct Cabling {
  std::vector<Socket> sockets;
  std::map<int, Cable> cables;    // By link id.
  std::vector<std::string> lost;  // A sentence for each known link that is gone.
};

// `known` holds every host that was asked.
Cabling match_cables(const std::vector<AskedHost>& asked, const Plan& known);

// Above all that are there, so that the id of one that is gone is not given to another.
template <typename Item>
int next_id(const std::vector<Item>& items) {
  return items.empty() ? 1 : std::ranges::max(items, {}, &Item::id).id + 1;
}

}  // namespace mesh::discovery
