// What --json prints. Scripts rely on these keys: add to them, but never change one.
#pragma once

#include <string>

#include "mesh/health/judge.hpp"
#include "mesh/meshctl/apply/result.hpp"
#include "mesh/meshctl/events/timeline.hpp"
#include "mesh/meshctl/notify/message.hpp"
#include "mesh/meshctl/speed/speed.hpp"

namespace mesh {

std::string plan_json(const Plan& plan);
std::string status_json(const Plan& plan, const Judgement& judgement);
std::string result_json(const Result& result);
std::string findings_json(const Plan& plan, const Judgement& judgement);
std::string events_json(const Plan& plan, const std::vector<Event>& events,
                        const std::vector<std::string>& problems);
std::string speeds_json(const std::vector<LinkSpeed>& links, const std::vector<PathSpeed>& paths,
                        const Result& result);

// These two are one line each.
std::string event_json(const Plan& plan, const Event& event);
std::string message_json(const Message& message, const std::string& sender,
                         const std::string& text);

}  // namespace mesh
