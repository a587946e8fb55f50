// The log, which is mesh-sm's too. It is silent until main() calls start_log.
#pragma once

#include "sm/os/log.hpp"

namespace mesh {

using sm::is_logged;
using sm::log_debug;
using sm::log_error;
using sm::log_info;
using sm::log_warning;
using sm::LogLevel;
using sm::start_log;

}  // namespace mesh
