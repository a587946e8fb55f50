// The files under /run by which meshd reports.
#pragma once

#include <string>
#include <string_view>

#include "mesh/model/link_state.hpp"
#include "mesh/model/notice.hpp"
#include "mesh/model/report.hpp"

namespace mesh {

std::string to_string(LinkHealth health);
std::string to_string(Sickness sickness);

std::string encode_report(const MeshdReport& report);
MeshdReport decode_report(std::string_view text);  // Each reader throws Error.

std::string encode_states(const MeshState& state);
std::vector<HostState> decode_states(std::string_view text);

std::string encode_notice(const Notice& notice);
Notice decode_notice(std::string_view text);

}  // namespace mesh
