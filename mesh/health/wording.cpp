#include "mesh/health/wording.hpp"

#include <fmt/args.h>
#include <fmt/format.h>

#include <array>

#include "mesh/base/paths.hpp"
#include "mesh/base/text.hpp"

namespace mesh {
namespace {

std::string fill_in(std::string_view words, const Fault& fault, const Wording& wording) {
  const Plan& plan = wording.plan;
  const auto& [host, link, peer, port] = fault.place;
  fmt::dynamic_format_arg_store<fmt::format_context> values;
  const auto name = [&](const char* key, const std::string& value) {
    values.push_back(fmt::arg(key, value));
  };
  for (const auto& [key, value] : fault.details) name(key.c_str(), value);
  name("host", plan.hosts[host].name);
  name("apply", wording.apply_command());
  name("undrain", wording.file == paths::kTopology
                      ? "meshctl undrain"
                      : "meshctl undrain --file " + shell_word(wording.file));
  name("update", "meshctl discover --update " + shell_word(wording.file) + " --in-place" +
                     (has_ethernet(plan) ? " --ethernet" : ""));
  if (peer) name("peer", plan.hosts[*peer].name);
  if (link) {
    const Link& cable = plan.links[*link];
    const std::size_t side = cable.side_of(host);
    name("link", std::to_string(cable.id));
    name("end", to_string(plan, cable.ends[side]));
    name("far", to_string(plan, cable.ends[1 - side]));
  } else {
    name("end", port);
  }
  return fmt::vformat(words, values);
}

}  // namespace

std::string to_string(Severity severity) {
  constexpr std::array kWords{"error", "warning", "info"};
  return kWords[static_cast<std::size_t>(severity)];
}

std::string Wording::apply_command() const {
  return file == paths::kTopology ? "meshctl apply" : "meshctl apply " + shell_word(file);
}

std::string Wording::what(const Fault& fault) const {
  return fill_in(meaning_of(fault.cause).what, fault, *this);
}

std::string Wording::fix(const Fault& fault) const {
  return fill_in(meaning_of(fault.cause).fix, fault, *this);
}

std::string Wording::line(const Fault& fault) const {
  const Place& place = fault.place;
  return fmt::format(
      "{}: {}",
      place.link ? fmt::format("link {}", plan.links[*place.link].id) : plan.hosts[place.host].name,
      sentence(fault));
}

std::string Wording::consequences(const Fault& fault) const {
  std::vector<std::string> effects;
  effects.reserve(fault.consequences.size());
  for (const Fault& effect : fault.consequences) effects.push_back(what(effect));
  std::erase(effects, what(fault));
  if (effects.empty()) return {};
  return fmt::format("  so: {}{}\n", printable(effects.front()),
                     effects.size() > 1 ? fmt::format(" (and {} more)", effects.size() - 1) : "");
}

}  // namespace mesh
