// Reading a map of the document: merge keys, letter case, and keys that are repeated or unknown.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mesh/topology/document.hpp"
#include "mesh/topology/problems.hpp"
#include "mesh/topology/scalars.hpp"

namespace mesh::topology {

// Refers into the document.
struct Entry {
  std::string key;  // In lower case.
  int line = 0;
  const Value* value = nullptr;
};

// In the map's order, with `<<` written out and each key once.
std::vector<Entry> entries(const Value& map, Problems& problems);

// One item needs no brackets, and nothing is an empty list.
std::vector<const Value*> one_or_list(const Value& value);

// Names a value in a message: 'text', "a list", "a map" or "empty".
std::string show(const Value& value);

// A map whose keys are known.
class Fields {
 public:
  Fields(int line, std::vector<Entry> entries, const std::vector<std::string_view>& keys,
         Problems& problems);

  const Entry* find(std::string_view key) const;

  // Of the key, or else of the map.
  int line(std::string_view key = {}) const;

  // Whether a key was unknown, and so may be a missing one mistyped.
  bool has_strays() const { return has_strays_; }

  // Nothing if the key is absent, or if its value is wrong, which is then a problem.
  template <typename T>
  std::optional<T> get(std::string_view key, const Scalar<T>& scalar) const {
    const Entry* const entry = find(key);
    if (entry == nullptr) return std::nullopt;
    return read(*entry, scalar);
  }

  template <typename T>
  std::optional<T> read(const Entry& entry, const Scalar<T>& scalar) const {
    if (entry.value->kind == Value::Kind::Text) {
      if (auto value = scalar.parse(entry.value->text)) return value;
    }
    refuse(entry, scalar.wanted);
    return std::nullopt;
  }

 private:
  void refuse(const Entry& entry, std::string_view wanted) const;

  int line_;
  std::vector<Entry> entries_;
  bool has_strays_ = false;
  Problems* problems_;
};

}  // namespace mesh::topology
