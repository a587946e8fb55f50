// Other programs. A command is a list of words: no shell reads it.
#pragma once

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

#include "mesh/base/deadline.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {

using Command = std::vector<std::string>;

// A running program that is spoken to in lines.
class Child {
 public:
  explicit Child(const Command& command);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child() { finish(); }

  // The text goes out while read_line waits.
  void queue_input(const std::string& text) { unsent_ += text; }

  // Nothing once the output has ended. Throws std::system_error at the deadline or past 64 MiB.
  std::optional<std::string> read_line(Deadline deadline);

  // Ends the input, and the program too if it does not take the hint. Returns its exit status.
  int finish();

  // The same, but asks it to end at once.
  void stop();

  // The last that it wrote to standard error.
  const std::string& errors() const { return errors_; }

 private:
  void exchange(Deadline deadline);
  void collect_errors();

  std::string name_;
  pid_t pid_ = 0;
  std::optional<int> status_;
  sm::Descriptor input_, output_, error_output_;
  std::string unsent_, unread_, errors_;
};

// Returns the lines of its output. If it fails, throws with what it wrote to standard error.
std::vector<std::string> run_command(const Command& command);

// 0 if that process is gone.
int parent_of(int pid);

}  // namespace mesh
