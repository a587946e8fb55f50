#include "mesh/host/drain.hpp"

#include "mesh/base/error.hpp"
#include "mesh/base/paths.hpp"
#include "mesh/host/steps.hpp"
#include "mesh/host/survey.hpp"
#include "mesh/network/stored_state.hpp"
#include "mesh/os/units.hpp"
#include "mesh/protocol/drains_file.hpp"

namespace mesh {

void set_drains(const System& system, const Drains& drains) {
  read_drains(system.disk);  // Throws, rather than write over those of a newer release.
  system.disk.replace(paths::kDrains, encode_drains(drains));
  systemctl(system.run, {"reload"}, {kMeshdUnit});
  const auto is_followed = [&] {
    const auto report = read_meshd_report(system.disk);
    return report && report->drains_serial == drains.serial;
  };
  if (!comes_true(system, is_followed, std::chrono::seconds(30))) {
    throw Error("meshd does not take up the drains", "see `journalctl -u meshd` there");
  }
}

}  // namespace mesh
