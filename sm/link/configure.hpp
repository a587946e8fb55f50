// What a master writes to the two ports.
#pragma once

#include <cstddef>
#include <optional>

#include "sm/link/link.hpp"
#include "sm/link/settings.hpp"

namespace sm {

struct Numbering {
  std::uint16_t lid = 0;
  std::uint16_t peer_lid = 0;
  SubnetPrefix prefix{};
  SubnetPrefix peer_prefix{};
  bool operator==(const Numbering&) const = default;
};

Numbering present_numbering(const Link& link);
Numbering planned_numbering(const Link& link, const Settings& settings);

// What a pass does only on request.
struct Orders {
  bool renumber = false;
  bool reregister = false;  // Have both kernels join their groups anew.
  bool retrain = false;     // Take the link down once its parameters are written, and stop there.
};

// Whether a pass would now change the LIDs or the prefix of a link in use.
bool renumbers(const Link& link, const Settings& settings, Orders orders);

// Whether a pass would now change a port's MTU or VLs, which a card may heed only from the link's
// next start. Never on a link in use.
bool changes_lanes(const Link& link);

// One pass over the steps from Init to Active. A step that is already done is skipped, and none
// comes twice, so a port that ignores a value cannot hold the pass up.
class Configuration {
 public:
  Configuration(const Link& link, const Settings& settings, Orders orders);

  // The next Get or Set, given a link in which all earlier replies are recorded.
  std::optional<Query> next(const Link& link);

  bool achieved(const Link& link) const;
  bool has_taken_link_down() const { return has_taken_link_down_; }

 private:
  enum class Step { ReadKeys, WriteKeys, Parameters, Retrain, Arm, Activate };

  bool numbered(const Link& link) const;
  std::optional<Query> query_for(Step step, End end, const Link& link) const;
  std::optional<Query> parameters(End end, const Link& link) const;

  bool in_use_;
  Orders orders_;
  bool has_taken_link_down_ = false;
  Numbering numbering_;
  std::size_t position_ = 0;
};

}  // namespace sm
