#include "mesh/protocol/report.hpp"

#include "mesh/base/file_format.hpp"
#include "mesh/protocol/stored_json.hpp"

namespace mesh {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Subject, link_id, host_id)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Notice, subject, has_ended, since, seconds)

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

std::string encode_states(const MeshState& state) {
  auto hosts = nlohmann::json::array();
  for (const auto& [host, each] : state) hosts.emplace_back(each);
  return dump_json(kReportFormat.stamped({{"hosts", hosts}}), -1) + '\n';
}

std::vector<HostState> decode_states(std::string_view text) {
  return kReportFormat.read(text, [](const nlohmann::json& all) {
    return all.at("hosts").get<std::vector<HostState>>();
  });
}

std::string encode_notice(const Notice& notice) {
  return dump_json(kReportFormat.stamped(notice), -1) + '\n';
}

Notice decode_notice(std::string_view text) { return kReportFormat.read<Notice>(text); }

}  // namespace mesh
