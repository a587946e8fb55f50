#include "tests/simulation/mesh/drawn_story.hpp"

#include <numeric>

namespace mesh::sim {
namespace {

// Only a long story lasts until a sick cable must have been left, and it costs twenty short ones.
constexpr std::size_t kOneLongIn = 40;
constexpr std::size_t kOneWithCommandsIn = 5;

class DrawnStory {
 public:
  DrawnStory(World& world, Dice dice) : world_(world), dice_(dice) {}

  void play() {
    world_.wait(dice_.up_to(20ms));
    for (std::size_t events = 1 + dice_.below(8); events > 0; --events) {
      happen();
      pause();
    }
    if (dice_.one_in(2)) world_.wait(world_.has_command() ? 1s : 0s);
    world_.wait(is_long_ ? dice_.pick<Duration>({3s, 11s, 11s, 31s}) : 200ms);
  }

 private:
  struct Choice {
    std::size_t weight;
    Action action;
  };

  void choose(std::initializer_list<Choice> choices) {
    std::size_t total = 0;
    for (const Choice& choice : choices) total += choice.weight;
    std::size_t roll = dice_.below(total);
    for (const Choice& choice : choices) {
      if (roll < choice.weight) return choice.action();
      roll -= choice.weight;
    }
  }

  // Mostly so short that the next event falls inside the answer to the last.
  void pause() {
    if (is_long_ && dice_.one_in(2)) return world_.wait(dice_.up_to(dice_.pick({2s, 6s, 12s})));
    const auto longest = dice_.pick({0ms, 2ms, 20ms, 60ms, 60ms, 200ms, 400ms});
    world_.wait(dice_.up_to(dice_.one_in(30) ? 1500ms : longest));
  }

  // Often one that has been drawn before, so that it is mended or struck again.
  std::size_t draw(std::vector<std::size_t>& drawn, std::size_t count, bool again) {
    if (again && !drawn.empty()) return drawn[dice_.below(drawn.size())];
    return drawn.emplace_back(dice_.below(count));
  }
  std::size_t cable(bool again = false) {
    return draw(cables_, world_.fabric().cables.size(), again);
  }
  std::size_t host(bool again = false) { return draw(hosts_, world_.fabric().nodes.size(), again); }

  void happen() {
    const std::size_t faults = is_peaceful_ ? 0 : 1;
    choose({
        {6 * faults, [&] { fail_cleanly(); }},
        {(is_long_ ? 10 : 1) * faults, [&] { sicken(); }},
        {3 * faults, [&] { hinder_meshd(); }},
        {cables_.empty() ? 0U : 3U, [&] { world_.mend_cable(cable(true)); }},
        {hosts_.empty() ? 0U : 3U, [&] { world_.mend_host(host(true)); }},
        {1, [&] { world_.restart_meshd(host()); }},
        {1, [&] { world_.shut_down(host()); }},
        {has_commands_ && !world_.has_command() ? 12U : 0U, [&] { command(); }},
        {world_.has_command() ? 1U : 0U, [&] { command(); }},
        {world_.has_command() ? 2U : 0U, [&] { world_.kill_commands(); }},
    });
  }

  std::array<double, 2> either_way(double loss) {
    return dice_.one_in(2) ? std::array{loss, 0.0} : std::array{0.0, loss};
  }

  void fail_cleanly() {
    choose({
        {3, [&] { world_.pull(cable()); }},
        {3, [&] { world_.silence(cable()); }},
        {2,
         [&] {
           const std::size_t which = cable();
           world_.lose(which, either_way(1));
         }},
        {1, [&] { world_.crash(host(), Power::Off); }},
        {1, [&] { world_.crash(host(), Power::Hung); }},
    });
  }

  void sicken() {
    const double loss = dice_.pick({0.02, 0.02, 0.1, 0.2});
    const auto losses = dice_.one_in(2) ? std::array{loss, loss} : either_way(loss);
    choose({
        {3, [&] { world_.lose(cable(), losses); }},
        {2, [&] { world_.drop_large_packets(cable()); }},
        {1, [&] { world_.forward(host(), Forwards::Nothing); }},
        {1, [&] { world_.forward(host(), Forwards::OnlyPing); }},
    });
  }

  void hinder_meshd() {
    const std::size_t victim = host();
    choose({
        {2, [&] { world_.freeze_meshd(victim); }},
        {1, [&] { world_.stop_meshd(victim); }},
        {1, [&] { world_.kill_meshd(victim); }},
        {1, [&] { world_.kill_meshd_at_work(victim, dice_.below(20)); }},
        {2, [&] { world_.delay_meshd(victim, dice_.up_to(15ms)); }},
        {2, [&] { world_.lose_news(victim, 1 + dice_.below(3)); }},
        {2, [&] { world_.drop_ping(victim); }},
        {1, [&] { world_.fill_disk(victim); }},
    });
  }

  void command() {
    const std::size_t which = cable(dice_.one_in(4));
    const bool has_mode = !world_.fabric().cables[which].is_ethernet;
    choose({
        {3, [&] { world_.set_mtu(which, dice_.pick({2044, 4000, 9000})); }},
        {has_mode ? 2U : 0U,
         [&] { world_.set_mode(which, dice_.pick({Mode::Datagram, Mode::Connected})); }},
        {2, [&] { world_.add_or_drop(which); }},
        {1, [&] { world_.add_or_drop(world_.fabric().cables.size() - 1); }},
        {3, [&] { world_.drain(drained_.emplace_back(DrainTarget{.link = which})); }},
        {2, [&] { world_.drain(drained_.emplace_back(DrainTarget{.host = host()})); }},
        {drained_.empty() ? 0U : 6U,
         [&] { world_.undrain(drained_[dice_.below(drained_.size())]); }},
    });
  }

  World& world_;
  Dice dice_;
  const bool is_long_ = dice_.one_in(kOneLongIn);
  const bool has_commands_ = dice_.one_in(kOneWithCommandsIn);
  const bool is_peaceful_ = dice_.one_in(has_commands_ ? 4 : 20);  // Nothing then excuses a loss.
  std::vector<std::size_t> cables_;
  std::vector<std::size_t> hosts_;
  std::vector<DrainTarget> drained_;
};

}  // namespace

void play_drawn_story(World& world, Dice dice) { DrawnStory(world, dice).play(); }

}  // namespace mesh::sim
