#include "mesh/protocol/report.hpp"

#include "mesh/base/file_format.hpp"
#include "mesh/protocol/stored_json.hpp"

namespace mesh {
namespace {

constexpr FileFormat kReportFormat{"meshd's report", 1, "run `systemctl restart meshd`"};

}  // namespace

std::string to_string(LinkHealth health) { return nlohmann::json(health).get<std::string>(); }
std::string to_string(Sickness sickness) { return nlohmann::json(sickness).get<std::string>(); }

std::string encode_report(const MeshdReport& report) {
  return dump_json(kReportFormat.stamped(report), -1, true,
                   nlohmann::json::error_handler_t::replace) +
         '\n';
}

MeshdReport decode_report(std::string_view text) { return kReportFormat.read<MeshdReport>(text); }

}  // namespace mesh
