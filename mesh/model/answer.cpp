#include "mesh/model/answer.hpp"

namespace mesh {

Drains latest_drains(const HostAnswers& answers) {
  Drains latest;
  for (const HostAnswer& answer : answers) {
    const auto& facts = answer.facts;
    if (facts && facts->drains.serial > latest.serial) latest = facts->drains;
  }
  return latest;
}

}  // namespace mesh
