#include "mesh/network/hosts_file.hpp"

#include <fmt/format.h>

#include <optional>

#include "mesh/model/segments.hpp"

namespace mesh {
namespace {

constexpr std::string_view kBegin = "# BEGIN ibmesh: meshd rewrites all lines up to END";
constexpr std::string_view kEnd = "# END ibmesh";

// Takes the first line off `text`, with its newline.
std::string_view take_line(std::string_view& text) {
  const std::size_t newline = text.find('\n');
  const auto line = newline == std::string_view::npos ? text : text.substr(0, newline + 1);
  text.remove_prefix(line.size());
  return line;
}

bool is_marker(std::string_view line, std::string_view marker) {
  return line.starts_with(marker) &&
         line.find_first_not_of(" \t\r\n", marker.size()) == std::string_view::npos;
}

}  // namespace

std::string hosts_block(const HostPlan& plan) {
  if (!plan.mesh.has_names) return {};
  std::string block = fmt::format("{}\n", kBegin);
  for (const MeshName& name : names_on(plan.mesh, plan.self)) {
    block += fmt::format("{}\t{}\n", to_string(name.address), name.name);
  }
  for (const Segment* segment : own_segments(plan)) {
    for (const auto& [host, addresses] : segment->addresses) {
      for (const IpPrefix& address : addresses) {
        block += fmt::format("{}\t{}\n", address_text(address), segment_name(*segment, host));
      }
    }
  }
  return block + fmt::format("{}\n", kEnd);
}

std::string with_hosts_block(std::string_view file, std::string_view block) {
  std::string others;
  std::optional<std::size_t> place;  // Of the first block, in `others`.
  std::optional<std::size_t> open;   // Of a block whose end is yet to come.
  while (!file.empty()) {
    const std::string_view line = take_line(file);
    if (is_marker(line, kBegin)) {
      open = others.size();
      if (!place) place = open;
    } else if (is_marker(line, kEnd)) {
      // Where a marker has lost its mate, the lines beside it may be anyone's, and they stay.
      if (open) others.resize(*open);
      open.reset();
    } else {
      others += line;
    }
  }
  // A new block goes after the last newline, so that an unfinished last line stays as it is.
  return others.insert(place.value_or(others.rfind('\n') + 1), block);
}

}  // namespace mesh
