// Multicast groups. With no switch to program, a group is only an agreement on its parameters.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <utility>

#include "sm/sa/request.hpp"

namespace sm {

inline constexpr std::size_t kMaxGroups = 1024;

// IPoIB copies its broadcast group's MTU and rate into every join. Other values than ours show that
// it joined under another SM, whose MLIDs it therefore still uses.
bool joined_under_another_sm(const Request& request, const Link& link);

class Groups {
 public:
  struct Change {
    ib_gid_t mgid;
    bool created;
  };

  // IPoIB's join is too bare to create its broadcast group. This fits that group to the link.
  void provide_broadcast(const Subnet& subnet);

  Answer join(const Request& request, const Subnet& subnet);
  Answer leave(const Request& request, const Link& link);
  Answer query(const Request& request, const Link& link) const;

  std::optional<ib_member_rec_t> with_mgid(const ib_gid_t& mgid) const;
  std::optional<ib_member_rec_t> with_mlid(ib_net16_t mlid) const;
  std::optional<Change> take_change() { return std::exchange(change_, std::nullopt); }

 private:
  using Mgid = std::array<std::uint8_t, sizeof(ib_gid_t)>;

  struct Member {
    std::uint8_t state = 0;  // The JoinState bits that it holds.
    bool by_proxy = false;   // The other port joined for it, and so may also leave for it.
  };

  struct Group {
    ib_member_rec_t record{};
    std::array<Member, kEnds.size()> members{};

    Member& member(End end) { return members[static_cast<std::size_t>(end)]; }
    ib_member_rec_t record_for(End end, const ib_gid_t& gid) const;
  };

  ib_gid_t invent_mgid(std::uint8_t scope, const Link& link) const;
  ib_net16_t create(const Request& request, ib_member_rec_t& asked, const Subnet& subnet);

  std::map<Mgid, Group> groups_;
  std::optional<Change> change_;
};

}  // namespace sm
