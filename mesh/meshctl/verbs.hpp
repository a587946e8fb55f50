// meshctl's commands, from parsed arguments to output and an exit status.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/meshctl/options.hpp"

namespace mesh {

enum ExitStatus { kDone = 0, kFailed = 1, kBadInput = 2 };

struct Arguments {
  std::optional<std::string> file;
  std::vector<std::string> hosts;
  ApplyOptions options;  // Its scope and timeout serve other commands too.
  std::optional<int> link_id;
  std::string since;
  int seconds = 5;
  std::string library;
  bool json = false;
  bool watch = false;
  bool follow = false;
  bool in_place = false;
  bool ethernet = false;
  bool neighbours = false;
  bool boot = false;
  std::optional<std::string> via;
};

ExitStatus run_plan(const Arguments& arguments);
ExitStatus run_apply(const Arguments& arguments);
ExitStatus run_destroy(const Arguments& arguments);
ExitStatus run_status(const Arguments& arguments);
ExitStatus run_wait(const Arguments& arguments);
ExitStatus run_discover(const Arguments& arguments);
ExitStatus run_doctor(const Arguments& arguments);
ExitStatus run_graph(const Arguments& arguments);
ExitStatus run_metrics(const Arguments& arguments);
ExitStatus run_env(const Arguments& arguments);
ExitStatus run_drain(const Arguments& arguments);
ExitStatus run_undrain(const Arguments& arguments);
ExitStatus run_events(const Arguments& arguments);
ExitStatus run_speed(const Arguments& arguments);
ExitStatus run_report(const Arguments& arguments);
ExitStatus run_notify(const Arguments& arguments);
ExitStatus run_send_notices(const Arguments& arguments);

}  // namespace mesh
