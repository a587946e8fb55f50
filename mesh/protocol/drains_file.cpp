#include "mesh/protocol/drains_file.hpp"

#include "mesh/base/error.hpp"
#include "mesh/protocol/drains_json.hpp"

namespace mesh {
namespace {

constexpr int kDrainsFormat = 1;

}  // namespace

std::string encode_drains(const Drains& drains) {
  nlohmann::json all = drains;
  all["format"] = kDrainsFormat;
  return dump_json(all, 1) + '\n';
}

Drains decode_drains(std::string_view text) try {
  const auto all = parse_json(text);
  if (all.at("format").get<int>() > kDrainsFormat) {
    throw NewerFormat("the list of drains is from a newer ibmesh", "upgrade ibmesh on this host");
  }
  return all.get<Drains>();
} catch (const nlohmann::json::exception&) {
  throw Error("the list of drains is damaged", "run `meshctl apply` to write it again");
}

}  // namespace mesh
