// From what hosts see at the far ends of their cables to a topology file.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/media/sockets.hpp"

namespace mesh {

// The managed hosts of `earlier`, or those in `limit`, then the others that were typed. Those have
// id 0, and what was typed for a name. Throws UsageError for text that is no ssh target.
std::vector<Host> hosts_to_ask(const std::vector<std::string>& typed,
                               const std::optional<Plan>& earlier,
                               const std::vector<std::string>& limit = {});

struct Discovery {
  std::string file;                   // With comments.
  std::vector<std::string> warnings;  // What a person may have expected in it, and is not there.
  std::vector<std::string> hints;
};

// Keeps the ids and settings of `earlier`, or else of a mesh that the hosts already run. Throws
// Refusal if the cables make no mesh. Given the text that `earlier` was read from, it edits that.
Discovery discover(std::vector<AskedHost> hosts, std::optional<Plan> earlier,
                   std::string_view earlier_text = {});

}  // namespace mesh
