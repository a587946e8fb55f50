// The words of a notice. All of them are printable ASCII, and none holds a newline.
#pragma once

#include <optional>
#include <string>

#include "mesh/health/judge.hpp"
#include "mesh/model/notice.hpp"

namespace mesh {

struct Message {
  std::string kind;  // "fault", "recovered" or "test".
  std::optional<int> link_id;
  std::string host;  // The one that has failed, if no link has.
  std::int64_t since = 0;
  std::int64_t seconds = 0;
  std::string subject;
  std::string cause;
  std::string traffic;
  std::string next_failure;
  std::string fix;
};

// The judgement must take in the shared state.
Message message_for(const Notice& notice, const Plan& plan, const Judgement& judgement);

// In paragraphs, for a person.
std::string text_of(const Message& message, const std::string& sender);

}  // namespace mesh
