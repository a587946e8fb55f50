// meshctl's command line.
#include <CLI/CLI.hpp>
#include <fmt/format.h>

#include <algorithm>

#include "mesh/base/error.hpp"
#include "mesh/base/log.hpp"
#include "mesh/base/suggest.hpp"
#include "mesh/base/text.hpp"
#include "mesh/host/agent.hpp"
#include "mesh/media/modules.hpp"
#include "mesh/meshctl/console.hpp"
#include "mesh/meshctl/verbs.hpp"
#include "mesh/model/speed.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

constexpr int kLongestTimeout = 86400;

void optional_file(CLI::App& app, Arguments& to) {
  app.add_option("FILE", to.file, "The topology file; by default, the one applied to this host");
}

void json(CLI::App& app, Arguments& to) { app.add_flag("--json", to.json, "Print JSON"); }

void local(CLI::App& app, Arguments& to) {
  auto* flag = app.add_flag("--local", to.options.scope.local, "This host only, with no ssh");
  app.add_option("--as", to.options.scope.as, "This host's name in the file, if it differs")
      ->type_name("NAME")
      ->needs(flag);
}

CLI::Option* host_list(CLI::App& app, const char* name, std::vector<std::string>& to,
                       const char* help) {
  return app.add_option(name, to, help)->type_name("A,B")->delimiter(',')->allow_extra_args(false);
}

void limit(CLI::App& app, Arguments& to) {
  host_list(app, "--limit", to.options.scope.limit, "These hosts only")->excludes("--local");
}

void timeout(CLI::App& app, Arguments& to) {
  const auto set = [&to](int seconds) { to.options.timeout = std::chrono::seconds(seconds); };
  app.add_option_function<int>(
         "--timeout", set,
         fmt::format("How long to wait; {} by default", to.options.timeout.count()))
      ->type_name("SECONDS")
      ->check(CLI::Range(0, kLongestTimeout).description(""));
}

void dry_run(CLI::App& app, Arguments& to) {
  app.add_flag("--dry-run", to.options.dry_run, "Print the changes, and make none");
}

void destroy_flags(CLI::App& app, Arguments& to) {
  app.add_flag("--force", to.options.force,
               "Go on past what uses the mesh, and hosts that the file lacks");
}

void apply_flags(CLI::App& app, Arguments& to) {
  app.add_flag("--force", to.options.force,
               "Go on past wrong or missing cables, and addresses in use");
  app.add_flag("--renumber", to.options.renumber, "Let live addresses and LIDs change");
  app.add_flag("--take-over", to.options.take_over,
               "Displace others' settings, until `destroy` puts them back");
  host_list(app, "--remove", to.options.remove, "Destroy these hosts, which the file now lacks");
}

void watch(CLI::App& app, Arguments& to) {
  app.add_flag("--watch", to.watch, "Redraw each second, with each link's throughput");
}

void wait_flags(CLI::App& app, Arguments& to) {
  app.add_option("HOST", to.hosts, "By default, all");
  app.add_flag("--neighbours", to.neighbours, "Those at the far end of this host's cables");
  app.add_flag("--boot", to.boot,
               "The managed neighbours, and any unmanaged host that this one mounts from")
      ->excludes("HOST", "--neighbours");
}

void discover_flags(CLI::App& app, Arguments& to) {
  app.add_option("HOST", to.hosts, "A name, or anything that ssh takes: admin@192.0.2.12");
  app.add_flag("--ethernet", to.ethernet,
               "Find Ethernet and Thunderbolt cables too; sets idle ports up for a moment");
  auto* update = app.add_option("--update", to.file,
                                "Ask this file's hosts too, and keep its ids and settings")
                     ->type_name("FILE");
  app.add_flag("--in-place", to.in_place, "Rewrite that file instead of printing")->needs(update);
  host_list(app, "--limit", to.options.scope.limit, "Of that file's hosts, ask only these")
      ->needs(update);
}

void link(CLI::App& app, Arguments& to) {
  app.add_option("--link", to.link_id, "The id of a link, as `status` shows it")->type_name("ID");
}

void drain_target(CLI::App& app, Arguments& to) {
  app.add_option("HOST", to.hosts,
                 "A host, unless --link names a cable; with --local, this one by default")
      ->expected(1);
  app.add_option("--file", to.file, "The topology file; by default, the one applied to this host")
      ->type_name("FILE");
}

void since(CLI::App& app, Arguments& to) {
  app.add_option("--since", to.since,
                 "As journalctl takes it: yesterday, -2h, \"2027-01-31 22:00\"")
      ->type_name("WHEN");
}

void follow(CLI::App& app, Arguments& to) {
  app.add_flag("--follow", to.follow, "Go on printing; with --json, one object a line");
}

void test(CLI::App& app, Arguments&) {
  app.add_flag("--test")->description("Run every hook with a message that says so")->required();
}

void seconds(CLI::App& app, Arguments& to) {
  app.add_option("--seconds", to.seconds,
                 fmt::format("How long each test runs; {} by default, {} at most", to.seconds,
                             kLongestSpeedTest))
      ->type_name("SECONDS")
      ->check(CLI::Range(1, kLongestSpeedTest).description(""));
}

void library(CLI::App& app, Arguments& to) {
  app.add_option("LIBRARY", to.library)
      ->required()
      ->check(CLI::IsMember({"mpi", "ucx", "nccl", "nvme"}));
}

void via(CLI::App& app, Arguments& to) { app.add_option("--via", to.via); }

ExitStatus serve_as_agent(const Arguments& arguments) {
  run_agent(arguments.via);
  return kDone;
}

ExitStatus load_modules(const Arguments&) {
  load_missing_modules(modules_for(surviving_plan(this_system().disk)));
  return kDone;
}

struct Subcommand {
  std::string_view name;
  std::string summary;  // None for those that only ibmesh itself runs.
  std::string example;
  std::vector<void (*)(CLI::App&, Arguments&)> flags;
  ExitStatus (*run)(const Arguments&);
};

const std::vector<Subcommand> kSubcommands{
    {"discover",
     "Print the topology file of what is really cabled",
     "meshctl discover node1 node2 admin@192.0.2.13 > topology.yaml",
     {discover_flags},
     run_discover},
    {"plan",
     "Check a topology file and print its numbering; touches no host",
     "meshctl plan topology.yaml",
     {optional_file, json},
     run_plan},
    {"apply",
     "Set up every host, and wait until the mesh answers",
     "meshctl apply topology.yaml --dry-run",
     {optional_file, dry_run, apply_flags, local, limit, timeout, json},
     run_apply},
    {"status",
     "Show every link, with a reason for all that is not up",
     "meshctl status --watch",
     {optional_file, local, watch, json},
     run_status},
    {"doctor",
     "Name each fault's cause and its fix; with no file and no mesh, on this host",
     "sudo meshctl doctor",
     {optional_file, local, json},
     run_doctor},
    {"events",
     "Show what has happened on all hosts, in order of time",
     "meshctl events --since yesterday",
     {optional_file, since, follow, local, json},
     run_events},
    {"speed",
     "Load each link, and compare its speed with what it should give",
     "meshctl speed --link 2",
     {optional_file, link, seconds, local, json},
     run_speed},
    {"drain",
     "Move traffic off a cable or a host, until it is undrained",
     "meshctl drain --link 2",
     {drain_target, link, dry_run, local, json},
     run_drain},
    {"undrain",
     "Put a drained cable or host back in use",
     "meshctl undrain node2",
     {drain_target, link, local, json},
     run_undrain},
    {"report",
     "Print one HTML page with a picture of the mesh, its faults and its events",
     "meshctl report > mesh.html",
     {optional_file, local},
     run_report},
    {"graph",
     "Print the mesh as Graphviz DOT, with each link's state",
     "meshctl graph | dot -Tsvg > mesh.svg",
     {optional_file, local},
     run_graph},
    {"metrics",
     "Print this host's links in Prometheus text format",
     "meshctl metrics | grep ibmesh_link_state",
     {},
     run_metrics},
    {"notify",
     "Try the hooks that tell of a fault",
     "sudo meshctl notify --test",
     {test},
     run_notify},
    {"env",
     "Print the settings that make MPI, UCX, NCCL or NVMe use the mesh",
     "eval \"$(meshctl env mpi)\"",
     {library},
     run_env},
    {"wait",
     "Return when this host reaches the others",
     "meshctl wait node2 --timeout 30",
     {wait_flags, timeout},
     run_wait},
    {"destroy",
     "Remove all that ibmesh made, and restore what it changed",
     "meshctl destroy topology.yaml --limit node3",
     {optional_file, dry_run, destroy_flags, local, limit, json},
     run_destroy},
    {"agent", "", "", {via}, serve_as_agent},
    {"load-modules", "", "", {}, load_modules},
    {"send-notices", "", "", {}, run_send_notices},
};

void require_known_command(std::string_view word) {
  if (word.starts_with('-') || std::ranges::count(kSubcommands, word, &Subcommand::name) > 0) {
    return;
  }
  std::vector<std::string_view> names;
  for (const auto& command : kSubcommands) {
    if (!command.summary.empty()) names.push_back(command.name);
  }
  throw UsageError(fmt::format("unknown command '{}'", word),
                   did_you_mean(word, names).value_or("see `meshctl --help`"));
}

ExitStatus run(int argc, char** argv) {
  CLI::App app{"Makes servers that are cabled straight to each other one network.", "meshctl"};
  app.set_version_flag("--version", "meshctl " IBMESH_VERSION);
  app.require_subcommand(1);
  Arguments arguments;
  bool verbose = false;
  for (const auto& command : kSubcommands) {
    CLI::App& parser = *app.add_subcommand(std::string(command.name), command.summary);
    parser.group(command.summary.empty() ? "" : "Commands");
    parser.footer("Example: " + command.example);
    for (const auto add : command.flags) add(parser, arguments);
    parser.add_flag("--verbose", verbose,
                    "Log each program run, and each message to or from a host");
  }
  app.footer(
      "Exit status: 0 done or healthy; 1 failed, refused or unhealthy; 2 bad arguments or file.");

  if (argc < 2) {
    fmt::print(stderr, "{}", app.help());
    return kBadInput;
  }
  require_known_command(argv[1]);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& help_or_version) {
    app.exit(help_or_version);
    return kDone;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what(), "see --help");
  }
  if (verbose) start_log(true);
  const std::string& chosen = app.get_subcommands().front()->get_name();
  if (output_is_terminal() && !arguments.json && chosen != "report" && chosen != "notify") {
    use_local_times();
  }
  return std::ranges::find(kSubcommands, chosen, &Subcommand::name)->run(arguments);
}

}  // namespace
}  // namespace mesh

int main(int argc, char** argv) {
  using namespace mesh;
  try {
    return run(argc, argv);
  } catch (const mesh::InvalidTopology& invalid) {
    std::fprintf(stderr, "%s\n", invalid.what());
    return kBadInput;
  } catch (const mesh::UsageError& error) {
    print_lines("error", {error.what()});
    return kBadInput;
  } catch (const mesh::Refusal& refusal) {
    print_lines("error", refusal.problems);
  } catch (const std::exception& error) {
    print_lines("error", {error.what()});
  }
  return kFailed;
}
