#pragma once

#include <string>

#include "mesh/health/judge.hpp"

namespace mesh {

// A row for each link, and under them all that is not well. With `own_only`, the links that neither
// end was asked about are left out.
std::string status_table(const Plan& plan, const Judgement& judgement, bool own_only, bool colour);

// The verdict, in one line.
std::string status_summary(const Plan& plan, const Judgement& judgement, bool own_only,
                           bool colour);

// How the traffic between a link's hosts goes: "direct", "link 4" or "via c". Empty if it does not.
std::string traffic_text(const Plan& plan, const Link& link, const LinkStatus& status);

// Empty for a link that is up, with nothing to note.
std::string reason_text(const Plan& plan, const Judgement& judgement, const LinkStatus& status);

// The headings come first.
std::vector<std::vector<std::string>> segment_rows(const Plan& plan, const Judgement& judgement);

}  // namespace mesh
