// Puts meshes of the real meshd, agent and meshctl through stories, and checks what is promised.
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <span>

#include "mesh/base/error.hpp"
#include "mesh/base/log.hpp"
#include "mesh/base/text.hpp"
#include "tests/simulation/mesh/drawn_story.hpp"
#include "tests/simulation/mesh/named_stories.hpp"
#include "tests/simulation/mesh/sites.hpp"

namespace mesh::sim {
namespace {

constexpr std::string_view kUsage = R"(usage: mesh_simulation SEED          tells that seed's story
       mesh_simulation FIRST COUNT   runs that many seeds
       mesh_simulation FIRST 120s    runs seeds for that long
       mesh_simulation named [NAME]  runs the named stories, or tells one
)";

// To set a mesh up costs far more than a story, so neighbouring seeds share one.
constexpr std::uint64_t kSeedsForEachSite = 100;
constexpr Duration kEpilogue = 25s;  // Of a named story.

// From now on, with the lines that the daemons log under --verbose.
void start_telling(Stage& stage) {
  const auto write = [](void* cookie, const char* bytes, std::size_t size) {
    const std::string_view line(bytes, size - 1);
    const auto* const teller = static_cast<const Stage*>(cookie);
    teller->tell("{}:{}", teller->speaker, line.substr(line.find(' ')));  // Less the real time.
    return static_cast<ssize_t>(size);
  };
  stderr = ::fopencookie(&stage, "w", {.write = write});
  start_log(true);
  stage.is_told = true;
}

// Plays it in a child process. That leaves the world as it was for the next story, and makes a
// crash the failure of one story.
bool passes(World& world, const std::string& name, const Action& story) {
  std::fflush(nullptr);
  const pid_t child = ::fork();
  if (child < 0) throw_errno("cannot fork");
  if (child == 0) {
    world.stage().opening = world.stage().now();
    story();
    if (const auto& violation = world.violation()) fmt::print("{}: {}\n", name, *violation);
    std::fflush(nullptr);
    ::_exit(world.violation() ? 1 : 0);
  }
  int status = 0;
  if (::waitpid(child, &status, 0) < 0) throw_errno("cannot wait");
  if (WIFSIGNALED(status)) fmt::print("{}: crash: signal {}\n", name, WTERMSIG(status));
  return status == 0;
}

struct Tally {
  std::uint64_t played = 0;
  std::uint64_t failed = 0;

  void add(bool has_passed) {
    ++played;
    failed += has_passed ? 0 : 1;
  }
};

Tally run_seeds(std::uint64_t first, const std::function<bool(const Tally&)>& goes_on, bool tells) {
  Tally tally;
  std::optional<World> world;
  for (std::uint64_t seed = first; goes_on(tally); ++seed) {
    if (!world || seed % kSeedsForEachSite == 0) {
      Dice dice{~(seed / kSeedsForEachSite)};
      const Site site = draw_site(dice);
      if (tells) fmt::print("{}", describe(site));
      world.emplace(site, dice);
    }
    tally.add(passes(*world, fmt::format("seed {}", seed), [&] {
      if (tells) start_telling(world->stage());
      world->stage().dice = Dice{2 * seed};
      play_drawn_story(*world, Dice{2 * seed + 1});
    }));
  }
  return tally;
}

Tally run_named(std::string_view only) {
  Tally tally;
  for (const NamedStory& story : named_stories()) {
    if (!only.empty() && story.name != only) continue;
    for (const std::string_view medium : kMedia) {
      World world{site_of(story.cables, medium), Dice{0}};
      if (!only.empty()) fmt::print("With {}\n", medium);
      tally.add(passes(world, fmt::format("{} with {}", story.name, medium), [&] {
        if (!only.empty()) start_telling(world.stage());
        story.play(world);
        world.wait(kEpilogue);
      }));
    }
  }
  return tally;
}

Tally run(std::span<char*> words) {
  if (words.empty() || words.size() > 2) return {};
  const std::string_view second = words.size() == 2 ? words[1] : "";
  if (std::string_view(words[0]) == "named") return run_named(second);

  const auto first = parse_number<std::uint64_t>(words[0]);
  const bool is_timed = second.ends_with('s');
  const auto amount =
      second.empty()
          ? 1
          : parse_number<std::uint32_t>(second.substr(0, second.size() - (is_timed ? 1 : 0)));
  if (!first || !amount) return {};
  const Deadline end = deadline_in(std::chrono::seconds(*amount));
  const auto goes_on = [&](const Tally& tally) {
    return is_timed ? !has_passed(end) : tally.played < *amount;
  };
  return run_seeds(*first, goes_on, second.empty());
}

}  // namespace
}  // namespace mesh::sim

int main(int count, char** arguments) try {
  const auto [played, failed] = mesh::sim::run({arguments + 1, arguments + count});
  if (played == 0) {
    fmt::print(stderr, "{}", mesh::sim::kUsage);
    return 2;
  }
  fmt::print("{} of {} stories failed\n", failed, played);
  return failed == 0 ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "mesh_simulation: %s\n", error.what());
  return 2;
}
