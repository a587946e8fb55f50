#include "tests/simulation/mesh/named_stories.hpp"

namespace mesh::sim {
namespace {

constexpr std::string_view kTriangle = "ab bc ca";
constexpr std::string_view kFullFour = "ab ac bc ad bd cd";
constexpr std::string_view kRingOfFour = "ab bc cd da";
constexpr std::string_view kRingOfFive = "ab bc cd de ea";

enum : std::size_t { kA, kB, kC, kD };
enum : std::size_t { kLink1, kLink2, kLink3 };

void drain_and_wait(World& world, const DrainTarget& target) {
  world.drain(target);
  world.await_commands();
}

void edit_until_stored(World& world) {
  world.set_mtu(kLink2, 4000);
  const auto has_taken_it = [&] { return world.fabric().interface_at({kLink2, 0}).mtu == 4000; };
  while (world.has_command() && !world.violation() && !has_taken_it()) world.wait(1ms);
}

void pull_after_killed_apply(World& world) {
  edit_until_stored(world);
  world.kill_commands();
  world.wait(2s);
  world.pull(kLink1);
}

constexpr NamedStory kStories[] = {
    {"pull-during-apply", kTriangle,
     [](World& world) {
       edit_until_stored(world);
       world.pull(kLink1);
     }},
    {"pull-after-killed-apply", kTriangle, pull_after_killed_apply},
    {"pull-after-killed-apply-on-ring", kRingOfFive, pull_after_killed_apply},
    {"two-pulls", kFullFour,
     [](World& world) {
       world.pull(kLink1);
       world.wait(2s);
       world.pull(kLink2);
     }},
    {"large-packets-lost-under-drain", kFullFour,
     [](World& world) {
       drain_and_wait(world, {.link = kLink1});
       world.drop_large_packets(kLink3);
     }},
    {"pull-under-drain", kFullFour,
     [](World& world) {
       drain_and_wait(world, {.link = kLink1});
       world.pull(kLink3);
     }},
    {"only-ping-forwarded-under-drain", kTriangle,
     [](World& world) {
       drain_and_wait(world, {.link = kLink1});
       world.forward(kC, Forwards::OnlyPing);
     }},
    {"detour-blocked-for-a-while", kRingOfFour,
     [](World& world) {
       world.drop_large_packets(kLink1);
       world.forward(kD, Forwards::Nothing);
       world.wait(12s);
       world.mend_host(kD);
     }},
    {"transit-host-stops-forwarding", kRingOfFour,
     [](World& world) { world.forward(kB, Forwards::Nothing); }},
    {"silence-under-drain-on-ring", kRingOfFive,
     [](World& world) {
       drain_and_wait(world, {.link = kLink3});
       world.silence(kLink1);
     }},
    {"daemon-killed-on-ring", kRingOfFive, [](World& world) { world.kill_meshd(kB); }},
    {"large-packets-lost-with-full-disks", kRingOfFour,
     [](World& world) {
       for (const std::size_t host : {kA, kB, kC, kD}) world.fill_disk(host);
       world.drop_large_packets(kLink1);
     }},
    {"sick-cable-under-two-drains", kRingOfFour,
     [](World& world) {
       drain_and_wait(world, {.host = kC});
       drain_and_wait(world, {.link = kLink2});
       world.lose(kLink1, {0.1, 0.1});
     }},
    {"large-packets-lost-amid-loss", kTriangle,
     [](World& world) {
       world.drop_large_packets(kLink1);
       world.lose(kLink1, {0, 0.05});
       world.lose(kLink2, {0, 0.02});
     }},
    {"one-way", kTriangle, [](World& world) { world.lose(kLink1, {1, 0}); }},
    {"silence-where-ping-is-dropped", kTriangle,
     [](World& world) {
       for (const std::size_t host : {kA, kB, kC}) world.drop_ping(host);
       world.wait(5s);
       world.silence(kLink1);
     }},
    {"daemon-stopped-where-ping-is-dropped", kTriangle,
     [](World& world) {
       world.forbid_alarms();
       world.drop_ping(kB);
       world.wait(1s);
       world.stop_meshd(kB);
       world.wait(5s);
       world.mend_host(kB);
     }},
    {"daemon-slow-where-ping-is-dropped", kTriangle,
     [](World& world) {
       world.drop_ping(kB);
       world.wait(1s);
       world.delay_meshd(kB, 180ms);
     }},
    {"reboot-of-transit-host", kRingOfFive,
     [](World& world) {
       world.shut_down(kB);
       world.wait(2s);
       world.mend_host(kB);
     }},
};

}  // namespace

std::span<const NamedStory> named_stories() { return kStories; }

}  // namespace mesh::sim
