#include "mesh/base/file_format.hpp"

#include <fmt/format.h>

#include <cstdint>
#include <utility>

#include "mesh/base/error.hpp"
#include "mesh/base/text.hpp"

namespace mesh {

nlohmann::json FileFormat::stamped(nlohmann::json object) const {
  object["format"] = current;
  return object;
}

void FileFormat::throw_damaged(std::string_view fault) const {
  throw Error(fmt::format("{} is damaged: {}", name, printable(fault)), fix);
}

nlohmann::json FileFormat::checked_object(std::string_view text) const {
  // Depth needs no limit: the parser keeps its stack on the heap.
  nlohmann::json all = parse_json(text, nullptr, /*allow_exceptions=*/false);
  if (!all.is_object()) throw_damaged("it is not a JSON object");
  const auto format = all.find("format");
  if (format == all.end()) throw_damaged("it lacks \"format\"");
  if (!format->is_number_unsigned() || *format == 0) {
    throw_damaged("\"format\" has an impossible value");
  }
  if (const auto number = format->get<std::uint64_t>(); std::cmp_greater(number, current)) {
    throw NewerFormat(
        fmt::format("{} is from a newer ibmesh: it has format {}, and this one reads up to {}",
                    name, number, current),
        "upgrade ibmesh on this host");
  }
  return all;
}

}  // namespace mesh
