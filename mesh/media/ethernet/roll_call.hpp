// Finds out where Ethernet cables lead. All hosts listen, then all call, and then each tells what
// it heard. It needs root, and no address.
#pragma once

#include <map>
#include <vector>

#include "mesh/model/facts.hpp"
#include "mesh/os/temporary_settings.hpp"
#include "sm/os/descriptor.hpp"

namespace mesh {

class RollCall {
 public:
  // Listens on those of `ports` that are up. The `callers` among them will send too. With `wake` it
  // sets those up for as long as it lasts, and waits a while for their links.
  RollCall(std::uint64_t round, const std::vector<Port>& ports,
           const std::vector<const Port*>& callers, bool wake);

  void call();

  // Gives each port its token, and what it has heard.
  void tell(std::vector<Port>& ports);

 private:
  void wake_up(const std::vector<const Port*>& callers);
  void join_link_local_group(int interface_index);

  std::uint64_t round_;
  sm::Descriptor socket_;
  std::map<int, std::uint64_t> tokens_;  // By interface index.
  bool has_new_links_ = false;
  std::optional<TemporarySettings> woken_;
};

std::uint64_t random_token();

}  // namespace mesh
