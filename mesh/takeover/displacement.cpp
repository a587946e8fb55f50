#include "mesh/takeover/displacement.hpp"

#include <algorithm>

#include "mesh/base/file_format.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/takeover/displacement_json.hpp"

namespace mesh {

namespace {

constexpr FileFormat kRecordFormat{paths::kTakenOver, 1, "run `meshctl apply`"};

template <typename Item>
void add_new(std::vector<Item>& all, const std::vector<Item>& more) {
  for (const Item& item : more) {
    if (std::ranges::find(all, item) == all.end()) all.push_back(item);
  }
}

}  // namespace

void merge(Displacement& all, const Displacement& more) {
  add_new(all.edits, more.edits);
  add_new(all.stopped_units, more.stopped_units);
  add_new(all.reloaded_units, more.reloaded_units);
  add_new(all.addresses, more.addresses);
  add_new(all.routes, more.routes);
}

std::optional<std::string> replace_lines(std::string text, std::string_view from,
                                         std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + 1)) {
    const std::size_t end = at + from.size();
    if ((at == 0 || text[at - 1] == '\n') && (end == text.size() || text[end] == '\n')) {
      return text.replace(at, from.size(), to);
    }
  }
  return std::nullopt;
}

std::optional<std::string> undo_last(const std::string& text, std::span<const TextEdit> edits) {
  const TextEdit& last = edits.back();
  if (auto restored = replace_lines(text, last.after, last.before)) return restored;

  // Its old lines may be the work of earlier edits, and have gone when those were undone.
  std::string redone = text;
  for (const auto& [path, before, after] : edits.first(edits.size() - 1)) {
    if (path == last.path) redone = replace_lines(redone, before, after).value_or(redone);
  }
  return replace_lines(redone, last.before, "") ? std::optional(text) : std::nullopt;
}

std::string encode_displacement(const Displacement& displacement) {
  return dump_json(kRecordFormat.stamped(displacement), 1) + '\n';
}

Displacement decode_displacement(std::string_view text) {
  return kRecordFormat.read<Displacement>(text);
}

}  // namespace mesh
