// The JSON files that outlast a release. Each is an object whose "format" rises when an older
// reader would misread it. A release reads every format up to its own, and writes only that.
#pragma once

#include <string_view>

#include "mesh/base/json.hpp"

namespace mesh {

struct FileFormat {
  const char* name;  // Of the file, for messages.
  int current;
  const char* fix;  // For a damaged one.

  // What `decode` makes of the file's object. Throws NewerFormat, or Error if it is damaged.
  auto read(std::string_view text, const auto& decode) const {
    try {
      return decode(checked_object(text));
    } catch (const nlohmann::json::exception& failure) {
      throw_damaged(failure.what());
    }
  }

  template <typename Value>
  Value read(std::string_view text) const {
    return read(text, [](const nlohmann::json& all) { return all.get<Value>(); });
  }

  nlohmann::json stamped(nlohmann::json object) const;
  [[noreturn]] void throw_damaged(std::string_view fault) const;

 private:
  nlohmann::json checked_object(std::string_view text) const;
};

}  // namespace mesh
