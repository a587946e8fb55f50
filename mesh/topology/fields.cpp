#include "mesh/topology/fields.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <utility>

#include "mesh/base/suggest.hpp"
#include "mesh/base/text.hpp"

namespace mesh::topology {
namespace {

using Kind = Value::Kind;

constexpr std::string_view kMergeKey = "<<";

std::vector<Entry> merged_entries(const Entry& merge, Problems& problems) {
  std::vector<const Value*> maps{merge.value};
  if (merge.value->kind == Kind::List) {
    maps.clear();
    for (const auto& item : merge.value->items) maps.push_back(item.get());
  }
  std::vector<Entry> all;
  for (const Value* map : maps) {
    if (map->kind == Kind::Map) {
      for (Entry& entry : entries(*map, problems)) all.push_back(std::move(entry));
    } else {
      problems.add(merge.line, "<< cannot merge " + show(*map), "give it the *alias of a map");
    }
  }
  return all;
}

std::string fix_for_unknown(const std::string& key, const std::vector<std::string_view>& keys) {
  if (key.find_first_of(":=") != std::string::npos) {
    return "write a colon and a space between a key and its value";
  }
  return did_you_mean(key, keys).value_or(
      fmt::format("the keys here are {}", fmt::join(keys, ", ")));
}

}  // namespace

std::vector<Entry> entries(const Value& map, Problems& problems) {
  std::vector<Entry> own;
  std::map<std::string, int> lines;
  for (std::size_t i = 0; i + 1 < map.items.size(); i += 2) {
    const Value& key = *map.items[i];
    if (key.kind != Kind::Text) {
      problems.add(key.line, "a key cannot be " + show(key),
                   "write a name, in quotes if it is null");
    } else if (const auto [first, added] = lines.try_emplace(lower_case(key.text), key.line);
               added) {
      own.push_back({first->first, key.line, map.items[i + 1].get()});
    } else {
      problems.add(key.line,
                   fmt::format("{} is repeated (see line {})", quote(key.text), first->second),
                   "keep one, or join the two");
    }
  }
  std::vector<Entry> all;
  for (Entry& entry : own) {
    if (entry.key != kMergeKey) {
      all.push_back(std::move(entry));
      continue;
    }
    // The map's own keys win, and then those of the first map that it merges.
    for (Entry& merged : merged_entries(entry, problems)) {
      if (lines.try_emplace(merged.key, merged.line).second) all.push_back(std::move(merged));
    }
  }
  return all;
}

std::vector<const Value*> one_or_list(const Value& value) {
  if (value.kind == Value::Kind::Null) return {};
  if (value.kind != Value::Kind::List) return {&value};
  std::vector<const Value*> items;
  items.reserve(value.items.size());
  for (const auto& item : value.items) items.push_back(item.get());
  return items;
}

std::string show(const Value& value) {
  switch (value.kind) {
    case Kind::Text: return quote(value.text);
    case Kind::List: return "a list";
    case Kind::Map: return "a map";
    case Kind::Null: break;
  }
  return "empty";
}

Fields::Fields(int line, std::vector<Entry> entries, const std::vector<std::string_view>& keys,
               Problems& problems)
    : line_(line), entries_(std::move(entries)), problems_(&problems) {
  for (const Entry& entry : entries_) {
    if (std::ranges::find(keys, entry.key) != keys.end()) continue;
    problems.add(entry.line, "unknown key " + quote(entry.key), fix_for_unknown(entry.key, keys));
    has_strays_ = true;
  }
}

const Entry* Fields::find(std::string_view key) const {
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  return found == entries_.end() ? nullptr : &*found;
}

int Fields::line(std::string_view key) const {
  const Entry* const entry = find(key);
  return entry == nullptr ? line_ : entry->line;
}

void Fields::refuse(const Entry& entry, std::string_view wanted) const {
  problems_->add(entry.line, fmt::format("{} cannot be {}", entry.key, show(*entry.value)),
                 fmt::format("write {}", wanted));
}

}  // namespace mesh::topology
