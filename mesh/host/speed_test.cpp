#include "mesh/host/speed_test.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>

#include "mesh/base/error.hpp"
#include "mesh/base/json.hpp"
#include "mesh/base/text.hpp"
#include "mesh/media/resolve.hpp"

namespace mesh {
namespace {

constexpr int kSpareSeconds = 15;
constexpr int kStreams = 4;
constexpr const char* kPerftest = "ib_write_bw";
const std::string kCheckFirewall =
    fmt::format("see `meshctl status`, and that a firewall admits port {}", kSpeedTestPort);

std::string all_output(Child& program) {
  const Deadline deadline =
      deadline_in(std::chrono::seconds(kLongestSpeedTest + kSpareSeconds + 5));
  std::string text;
  while (const auto line = program.read_line(deadline)) text += *line + '\n';
  program.finish();
  return text;
}

std::string help_of(const std::string& name) {
  Child program{{name, "--help"}};
  return all_output(program);
}

bool is_at_least(const std::string& version, const char* least) {
  return ::strverscmp(version.c_str(), least) >= 0;
}

std::string on_one_line(std::string_view text) {
  return fmt::format("{}", fmt::join(split(text, " \t\n"), " "));
}

Command iperf3_for(const SpeedTest& test, const HostPlan& plan, const Attachment& cable,
                   const Port& port) {
  Ipv4 near = cable.near.address.address;
  Ipv4 far = cable.far.address.address;
  Command words{"iperf3", "--port", std::to_string(kSpeedTestPort)};
  if (test.host_id) {
    const auto host = std::ranges::find(plan.mesh.hosts, *test.host_id, &Host::id);
    if (host == plan.mesh.hosts.end() || !host->managed()) {
      throw Error("it knows no such host", "see `meshctl status`");
    }
    near = *plan.mesh.hosts[plan.self].address;
    far = *host->address;
    // That takes the standby route by this cable, and leaves all other traffic where it is.
    words.insert(words.end(), {"--bind-dev", port.interface->name});
  }
  words.insert(words.end(), {"--bind", to_string(near)});
  if (test.sends) {
    words.insert(words.end(),
                 {"--client", to_string(far), "--time", std::to_string(test.seconds), "--parallel",
                  std::to_string(kStreams), "--zerocopy", "--connect-timeout", "3000", "--json"});
  } else {
    words.insert(words.end(), {"--server", "--one-off", "--forceflush", "--interval", "0"});
  }
  return words;
}

// Through the connection manager, which finds the right GID for RoCE.
Command perftest_for(const SpeedTest& test, const Attachment& cable, const Port& port) {
  // Debian 13's perftest has renamed the flag, and means something else by the old name.
  const bool is_renamed = help_of(kPerftest).find("--bind_source_ip") != std::string::npos;
  Command words{kPerftest,
                "--rdma_cm",
                "--ib-dev=" + port.device,
                fmt::format("--ib-port={}", port.number),
                fmt::format("--port={}", kSpeedTestPort),
                is_renamed ? "--bind_source_ip" : "--source_ip",
                to_string(cable.near.address.address),
                fmt::format("--duration={}", test.seconds),
                "--CPU-freq",
                "--report_gbits",
                "--output=bandwidth"};
  if (test.sends) words.push_back(to_string(cable.far.address.address));
  return words;
}

Command command_for(const SpeedTest& test, const HostFacts& facts) {
  const auto cables = facts.plan ? attachments(*facts.plan) : std::vector<Attachment>{};
  const auto cable =
      std::ranges::find(cables, test.link_id, [](const Attachment& each) { return each.link.id; });
  const Port* const port = cable == cables.end() ? nullptr : find_port(facts.ports, cable->port);
  if (port == nullptr || !port->interface) {
    throw Error("it has no such link", "see `meshctl status`");
  }
  if (test.seconds < 1 || test.seconds > kLongestSpeedTest) {
    throw Error("the test is too long", "install the same version of ibmesh everywhere");
  }
  Command words{"timeout", "--kill-after=2", std::to_string(test.seconds + kSpareSeconds)};
  std::ranges::move(test.transport == Transport::Tcp ? iperf3_for(test, *facts.plan, *cable, *port)
                                                     : perftest_for(test, *cable, *port),
                    std::back_inserter(words));
  return words;
}

}  // namespace

bool iperf3_binds_to_devices() {
  return is_at_least(run_command({"iperf3", "--version"}).at(0), "iperf 3.11");
}

bool has_tool_for(Transport transport) try {
  help_of(transport == Transport::Tcp ? "iperf3" : kPerftest);
  return true;
} catch (const std::system_error& failure) {
  if (failure.code() != std::errc::no_such_file_or_directory) throw;
  return false;
}

RunningTest::RunningTest(const SpeedTest& test, const HostFacts& facts)
    : test_(test), program_(command_for(test, facts)) {
  // iperf3 prints nothing until it listens. perftest gives no such sign.
  if (test.sends || test.transport != Transport::Tcp) return;
  const auto line = program_.read_line(deadline_in(std::chrono::seconds(kSpareSeconds + 5)));
  if (line && !line->starts_with("iperf3: error")) return;
  program_.finish();
  throw Error(on_one_line(line.value_or("") + ' ' + program_.errors()),
              "wait for any other speed test to end");
}

Measurement RunningTest::result() {
  const std::string output = all_output(program_);
  if (!test_.sends && program_.finish() == 0) return {};
  if (!test_.sends) throw Error("the far end sent nothing", kCheckFirewall);
  if (test_.transport == Transport::Tcp) return read_iperf3(output);
  return read_perftest(program_.finish() == 0 ? output : "failed: " + output + program_.errors());
}

Measurement read_iperf3(std::string_view json) try {
  const auto all = parse_json(json);
  if (all.contains("error")) {
    throw Error("iperf3: " + all["error"].get<std::string>(), kCheckFirewall);
  }
  const auto& end = all.at("end");
  const auto& cpu = end.at("cpu_utilization_percent");
  const double busiest =
      std::max(cpu.at("host_total").get<double>(), cpu.at("remote_total").get<double>());
  // From 3.16 on each stream has a thread, and the figure is their sum.
  const std::string version = all.at("start").at("version").get<std::string>();
  const bool has_threads = is_at_least(version, "iperf 3.16");
  return {end.at("sum_received").at("bits_per_second").get<double>(),
          has_threads ? busiest / kStreams : busiest, end.at("sum_sent").value("retransmits", 0)};
} catch (const nlohmann::json::exception&) {
  throw Error("iperf3 gave no result", kCheckFirewall);
}

// The figure stands alone on the last line, after any warnings.
Measurement read_perftest(std::string_view output) {
  const auto lines = split(output, "\n");
  const std::string last = lines.empty() ? "" : on_one_line(lines.back());
  char* end = nullptr;
  const double gigabits = std::strtod(last.c_str(), &end);
  if (last.empty() || *end != '\0' || output.starts_with("failed: ")) {
    throw Error(fmt::format("{} {}", kPerftest, on_one_line(output)),
                "`meshctl doctor` checks RDMA");
  }
  return {.bits_per_second = gigabits * 1e9};
}

}  // namespace mesh
