#pragma once

#include <utility>

#include "mesh/base/error.hpp"
#include "mesh/protocol/messages.hpp"

namespace mesh {

// The host is off, or may be another machine by now.
class NoLogin : public Error {
 public:
  using Error::Error;
};

// ssh could not get through to the host at all.
class NoConnection : public NoLogin {
 public:
  using NoLogin::NoLogin;
};

// The connection to one host's agent. It opens when first needed, and again after it has failed.
class Session {
 public:
  virtual ~Session() = default;

  // Throws with the cause and the fix.
  template <typename Question, typename Answer = typename ReplyTo<Question>::type>
  Answer ask(const Question& question) {
    Reply reply = exchange(question);
    if (auto* answer = std::get_if<Answer>(&reply)) return std::move(*answer);
    if (const auto* failure = std::get_if<reply::Failure>(&reply)) {
      throw std::runtime_error(failure->message);
    }
    throw Error("it answered another question", "check its installation");
  }

  // Ends the agent, which gives up its lock and its holds.
  virtual void close() = 0;

 private:
  virtual Reply exchange(const Request& request) = 0;
};

}  // namespace mesh
