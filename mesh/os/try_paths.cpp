#include "mesh/os/try_paths.hpp"

#include <algorithm>
#include <queue>
#include <set>

namespace mesh {
namespace {

constexpr std::chrono::milliseconds kRoundTime{200};

// A cable that stalls leaves the turn of each path behind it unanswered, in every round. So after
// that many such turns, the rest get only the time that a real cable needs.
constexpr int kMostUnansweredTurns = 50;
constexpr std::chrono::milliseconds kShortTurn{2};

// What a probe's tag tells of it, beside its path.
constexpr std::uint32_t kEcho = 0;
constexpr std::uint32_t kKnock = 1;
constexpr std::uint32_t kFullSize = 2;
constexpr std::uint32_t kChaser = 4;
constexpr std::uint32_t kTagsForEachPath = 8;

class Rounds {
 public:
  Rounds(WaitingSocket& socket, const std::vector<ProbePath>& paths)
      : socket_(socket), paths_(paths), reaches_(paths.size()) {}

  // Counted in rounds, so that a host which stalls meanwhile blames nobody.
  std::vector<Reach> run(std::int64_t rounds) && {
    for (std::int64_t round = 0; round < rounds && !all_work(); ++round) run_round(round > 0);
    return std::move(reaches_);
  }

 private:
  bool all_work() const { return std::ranges::all_of(reaches_, &Reach::works); }

  // A knock and a full-size echo prove a sound path. A retry adds the other two kinds, which tell
  // what an unsound one does carry. Dead paths get nothing large, so they hold up no other.
  void run_round(bool is_retry) {
    heard_.clear();
    for (std::size_t path = 0; path < paths_.size(); ++path) {
      if (reaches_[path].works()) continue;
      reaches_[path].stopped_here |= !send(path, kKnock);
      if (is_retry) send(path, kEcho);
    }
    for (const Deadline end = socket_.now() + kRoundTime; !all_work();) {
      if (!queue_.empty()) {
        try_full_size(queue_.front(), is_retry);
        queue_.pop();
      } else if (!take_answer(end)) {
        return;
      }
    }
  }

  // A small packet chases the large ones. Its answer shows that they have left the queues, even on
  // a path that drops them.
  void try_full_size(std::size_t path, bool is_retry) {
    if (reaches_[path].full_size) return;
    send(path, kFullSize | kEcho);
    if (is_retry) send(path, kFullSize | kKnock);
    send(path, kChaser | (reaches_[path].tcp ? kKnock : kEcho));
    const Deadline end =
        socket_.now() + (unanswered_turns_ < kMostUnansweredTurns ? kRoundTime : kShortTurn);
    while (const auto tag = take_answer(end)) {
      if (*tag / kTagsForEachPath == path && (*tag & (kFullSize | kChaser)) != 0) return;
    }
    ++unanswered_turns_;
  }

  bool send(std::size_t path, std::uint32_t kind) {
    return socket_.send(paths_[path], {(kind & kKnock) != 0, (kind & kFullSize) != 0},
                        static_cast<std::uint32_t>(path) * kTagsForEachPath + kind);
  }

  std::optional<std::uint32_t> take_answer(Deadline deadline) {
    const auto tag = socket_.receive_by(deadline);
    if (!tag) return std::nullopt;
    const std::size_t path = *tag / kTagsForEachPath;
    Reach& reach = reaches_[path];
    reach.small = true;
    reach.tcp |= (*tag & kKnock) != 0;
    reach.full_size |= (*tag & kFullSize) != 0;
    if (heard_.insert(path).second) queue_.push(path);
    return tag;
  }

  WaitingSocket& socket_;
  const std::vector<ProbePath>& paths_;
  std::vector<Reach> reaches_;
  std::set<std::size_t> heard_;    // The paths that have answered in this round.
  std::queue<std::size_t> queue_;  // Those of them whose turn for full-size packets is to come.
  int unanswered_turns_ = 0;
};

}  // namespace

std::vector<Reach> try_paths(WaitingSocket& socket, const std::vector<ProbePath>& paths,
                             std::chrono::milliseconds time) {
  return Rounds{socket, paths}.run(time / kRoundTime);
}

}  // namespace mesh
