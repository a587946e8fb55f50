#include "mesh/protocol/drains_file.hpp"

#include "mesh/base/file_format.hpp"
#include "mesh/protocol/stored_json.hpp"

namespace mesh {
namespace {

constexpr FileFormat kDrainsFormat{"the list of drains", 1,
                                   "run `meshctl apply` to write it again"};

}  // namespace

std::string encode_drains(const Drains& drains) {
  return dump_json(kDrainsFormat.stamped(drains), 1) + '\n';
}

Drains decode_drains(std::string_view text) { return kDrainsFormat.read<Drains>(text); }

}  // namespace mesh
