#include "mesh/meshctl/json_output.hpp"

#include <nlohmann/json.hpp>

#include "mesh/base/text.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/meshctl/status.hpp"
#include "mesh/model/graph.hpp"
#include "mesh/model/segments.hpp"

namespace mesh {
namespace {

using Json = nlohmann::ordered_json;

Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

std::string line_of(const Json& json, int indent = 2) {
  return json.dump(indent, ' ', true, Json::error_handler_t::replace) + '\n';
}

Json endpoint_json(const Plan& plan, const Link& link, std::size_t side) {
  const Endpoint& end = link.ends[side];
  return {{"host", plan.hosts[end.host].name},
          {"port", end.port},
          {"lid", link.subnet() ? Json(link.subnet()->lids[side].value()) : Json()},
          {"address", to_string(end.address)}};
}

Json segment_json(const Plan& plan, const Segment& segment) {
  Json hosts = Json::object();
  for (const Host& host : plan.hosts) {
    if (!segment.spans(host)) continue;
    Json& addresses = hosts[host.name] = Json::array();
    for (const IpPrefix& address : addresses_on(segment, host)) {
      addresses.push_back(to_string(address));
    }
  }
  return {
      {"name", segment.name}, {"bridge", or_null(segment.bridge.value_or(""))}, {"hosts", hosts}};
}

Json link_json(const Plan& plan, const Judgement& judgement, std::size_t index) {
  const Link& link = plan.links[index];
  const LinkStatus& status = judgement.links[index];
  Json json{
      {"id", link.id},
      {"state", to_string(status.state)},
      {"reason", reason_text(plan, judgement, status)},
      {"endpoints", Json::array({to_string(plan, link.ends[0]), to_string(plan, link.ends[1])})},
      {"rate", or_null(status.rate)},
      {"mode", status.mode ? Json(to_string(*status.mode)) : Json()},
      {"mtu", status.mtu ? Json(*status.mtu) : Json()},
      {"master", status.master ? Json(plan.hosts[*status.master].name) : Json()},
      {"traffic", or_null(traffic_text(plan, link, status))},
      {"medium", to_string(link.medium)},
      {"loss", status.loss ? Json(*status.loss) : Json()},
      {"since", status.since ? Json(time_text(*status.since)) : Json()},
      {"flaps", status.flaps},
      {"drained", judgement.drained.link_ids.contains(link.id)},
      {"rdma_detour", status.rdma_detour}};
  if (status.throughput) json["bits_per_second"] = *status.throughput;
  return json;
}

Json finding_json(const Wording& wording, const Fault& fault) {
  const Plan& plan = wording.plan;
  return {{"code", meaning_of(fault.cause).code},
          {"severity", to_string(fault.severity)},
          {"host", plan.hosts[fault.place.host].name},
          {"message", wording.what(fault)},
          {"fix", wording.fix(fault)},
          {"link", fault.place.link ? Json(plan.links[*fault.place.link].id) : Json()}};
}

Json findings_of(const Plan& plan, const Judgement& judgement) {
  const Wording wording{plan, judgement.file};
  Json all = Json::array();
  for (const Fault& fault : judgement.faults) {
    Json& consequences = all.emplace_back(finding_json(wording, fault))["consequences"] =
        Json::array();
    for (const Fault& each : fault.consequences) {
      consequences.push_back(finding_json(wording, each));
    }
  }
  return all;
}

Json event_object(const Plan& plan, const Event& event) {
  const Episode& episode = event.episode;
  return {{"time", time_text(episode.start / 1000)},
          {"host", plan.hosts[event.host].name},
          {"link", episode.link_id == 0 ? Json() : Json(episode.link_id)},
          {"kind", to_string(episode.kind)},
          {"message", sentence_of(event)},
          {"seconds", episode.end ? Json(static_cast<double>(episode.length) / 1000) : Json()},
          {"count", episode.count}};
}

}  // namespace

std::string event_json(const Plan& plan, const Event& event) {
  return line_of(event_object(plan, event), -1);
}

std::string message_json(const Message& message, const std::string& sender,
                         const std::string& text) {
  return line_of({{"time", time_text(message.since)},
                  {"host", sender},
                  {"link", message.link_id ? Json(*message.link_id) : Json()},
                  {"failed_host", or_null(message.host)},
                  {"kind", message.kind},
                  {"message", message.subject},
                  {"seconds", message.seconds},
                  {"cause", or_null(message.cause)},
                  {"traffic", or_null(message.traffic)},
                  {"next_failure", or_null(message.next_failure)},
                  {"fix", or_null(message.fix)},
                  {"text", text}},
                 -1);
}

std::string plan_json(const Plan& plan) {
  Json json{{"version", 1}, {"routing", to_string(plan.routing)}};
  if (plan.packet_lifetime != sm::kDefaultPacketLifetime) {
    json["packet_lifetime"] = plan.packet_lifetime;
  }
  for (const Host& host : plan.hosts) {
    json["hosts"].push_back(
        {{"name", host.name},
         {"id", host.id},
         {"address", host.address ? Json(to_string(*host.address)) : Json()},
         {"ssh", host.managed() ? Json(host.ssh.value_or(host.name)) : Json()}});
    for (const Cidr network : host.networks) {
      json["hosts"].back()["networks"].push_back(to_string(network));
    }
  }
  for (const Link& link : plan.links) {
    json["links"].push_back(
        {{"id", link.id},
         {"subnet_prefix", link.subnet() ? Json(to_string(link.subnet()->prefix)) : Json()},
         {"endpoints", {endpoint_json(plan, link, 0), endpoint_json(plan, link, 1)}}});
    if (const auto medium = stated_medium(link)) json["links"].back()["medium"] = *medium;
  }
  for (const Segment& segment : plan.segments) {
    json["segments"].push_back(segment_json(plan, segment));
  }
  const SinglePoints points = single_points_of_failure(plan);
  Json& listed = json["single_points_of_failure"];
  listed = {{"hosts", Json::array()}, {"links", Json::array()}};
  for (const std::size_t host : points.hosts) listed["hosts"].push_back(plan.hosts[host].name);
  for (const std::size_t link : points.links) listed["links"].push_back(plan.links[link].id);
  return line_of(json);
}

std::string status_json(const Plan& plan, const Judgement& judgement) {
  const Wording wording{plan, judgement.file};
  Json hosts = Json::array();
  for (std::size_t i = 0; i < plan.hosts.size(); ++i) {
    const auto& fault = judgement.hosts[i];
    hosts.push_back({{"name", plan.hosts[i].name},
                     {"problem", fault ? Json(wording.sentence(*fault)) : Json()},
                     {"drained", judgement.drained.hosts.contains(i)}});
  }
  Json links = Json::array();
  for (std::size_t i = 0; i < plan.links.size(); ++i) {
    links.push_back(link_json(plan, judgement, i));
  }
  Json segments = Json::array();
  for (std::size_t i = 0; i < plan.segments.size(); ++i) {
    const auto& [state, mtu] = judgement.segments[i];
    segments.push_back({{"name", plan.segments[i].name},
                        {"state", to_string(state)},
                        {"mtu", mtu ? Json(*mtu) : Json()}});
  }
  return line_of({{"healthy", judgement.healthy},
                  {"hosts", hosts},
                  {"links", links},
                  {"segments", segments},
                  {"tested", judgement.tested},
                  {"findings", findings_of(plan, judgement)}});
}

std::string result_json(const Result& result) {
  return line_of({{"changed", !result.changes.empty()},
                  {"changes", result.changes},
                  {"problems", result.problems},
                  {"warnings", result.warnings},
                  {"unmanaged", result.unmanaged_settings},
                  {"unmanaged_scripts", result.unmanaged_scripts}});
}

std::string findings_json(const Plan& plan, const Judgement& judgement) {
  return line_of({{"findings", findings_of(plan, judgement)}});
}

std::string events_json(const Plan& plan, const std::vector<Event>& events,
                        const std::vector<std::string>& problems) {
  Json all = Json::array();
  for (const Event& event : events) all.push_back(event_object(plan, event));
  return line_of({{"events", all}, {"problems", problems}});
}

std::string speeds_json(const std::vector<LinkSpeed>& links, const std::vector<PathSpeed>& paths,
                        const Result& result) {
  const auto figure = [](const SpeedResult& each) -> Json {
    return {{"from", each.from},
            {"to", each.to},
            {"transport", to_string(each.transport)},
            {"bits_per_second", each.bits_per_second},
            {"shortfall", or_null(each.cause)}};
  };
  Json through_others = Json::array();
  for (const auto& [each, via] : paths) through_others.emplace_back(figure(each))["via"] = via;
  Json all = Json::array();
  for (const auto& [id, ceilings, results] : links) {
    Json figures = Json::array();
    for (const SpeedResult& each : results) figures.push_back(figure(each));
    all.push_back({{"id", id},
                   {"link_bits_per_second", ceilings.link ? Json(*ceilings.link) : Json()},
                   {"slot_bits_per_second", ceilings.slot ? Json(*ceilings.slot) : Json()},
                   {"results", figures}});
  }
  return line_of({{"links", all},
                  {"paths", through_others},
                  {"problems", result.problems},
                  {"warnings", result.warnings}});
}

}  // namespace mesh
