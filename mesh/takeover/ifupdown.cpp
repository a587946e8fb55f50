#include "mesh/takeover/ifupdown.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <regex.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "mesh/base/text.hpp"

namespace mesh {
namespace {

// Each kind of edit has a mark of its own, so that undoing one cannot hit a line of another.
constexpr std::string_view kStanzaMark = "#ibmesh# ";
constexpr std::string_view kAutoMark = "#ibmesh-auto# ";
constexpr std::string_view kLineMark = "#ibmesh-line# ";

struct Stanza {
  std::vector<std::string_view> heading;  // The words of its first line.
  std::string_view text;                  // From there to its last option.
  bool has_options = false;
};

bool starts_stanza(std::string_view word) {
  return word == "iface" || word == "mapping" || word == "auto" || word == "rename" ||
         word == "no-auto-down" || word == "no-scripts" || word == "source" ||
         word == "source-directory" || word.starts_with("allow-");
}

std::vector<Stanza> stanzas_of(std::string_view text) {
  std::vector<Stanza> stanzas;
  for (const auto line : split(text, "\n")) {
    auto words = split(line, " \t\r");
    if (words.empty() || words[0].starts_with('#')) continue;
    if (starts_stanza(words[0])) {
      stanzas.push_back({std::move(words), line});
    } else if (!stanzas.empty()) {
      stanzas.back().text = {stanzas.back().text.begin(), line.end()};
      stanzas.back().has_options = true;
    }
  }
  return stanzas;
}

bool is_of(const Stanza& stanza, std::string_view interface, std::string_view family) {
  const auto& words = stanza.heading;
  if (words.size() < 2 || words[0] != "iface" || words[1] != interface) return false;
  return (words.size() > 2 ? words[2] : "inet") == family;  // ifupdown2 lets it go unsaid.
}

bool sets_anything(const Stanza& stanza) {
  return stanza.has_options || (stanza.heading.size() > 3 && stanza.heading[3] != "manual");
}

// One that goes on past its first line is left alone, as it names interfaces that are not seen
// here.
bool is_auto_for(const Stanza& stanza, std::string_view interface) {
  const auto& words = stanza.heading;
  // Proxmox rewrites the last as `auto`.
  return (words[0] == "auto" || words[0] == "allow-auto" || words[0] == "allow-hotplug") &&
         !stanza.has_options && std::ranges::count(words, interface) > 0;
}

bool is_part_of(std::string_view line, std::string_view whole) {
  const auto words = split(line, " \t\r");
  const auto all = split(whole, " \t\r");
  return !words.empty() && std::ranges::all_of(words, [&](std::string_view word) {
    return std::ranges::count(all, word) > 0;
  });
}

// The comments go below the stanza, where Proxmox keeps them when it rewrites the file.
TextEdit as_manual(const std::string& path, std::string_view interface, std::string_view lines) {
  std::string text = fmt::format("iface {} inet manual", interface);
  for (const auto line : split(lines, "\n")) text += fmt::format("\n{}{}", kStanzaMark, line);
  return {path, std::string(lines), text};
}

// As `address 10.0.0.1/32` does, or `up ip addr add 10.0.0.1/32 dev lo` with nothing chained to it.
bool adds(std::string_view line, Ipv4 address) {
  const auto words = split(line, " \t\r/");
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) > 0; };
  if (!has(to_string(address)) || words[0].starts_with('#')) return false;
  return words[0] == "address" ||
         ((has("addr") || has("address") || has("a")) && (has("add") || has("replace")) &&
          line.find_first_of(";&\\") == line.npos);
}

// As bridge-utils reads `regex eth.*`. The older ifupdown cannot be asked what that comes to.
bool is_matched_in(const std::vector<std::string_view>& words, std::string_view interface) {
  const auto keyword = std::ranges::find(words, "regex");
  regex_t pattern;
  if (words.end() - keyword < 2 ||
      ::regcomp(&pattern, fmt::format("^({})$", keyword[1]).c_str(), REG_EXTENDED) != 0) {
    return false;
  }
  const bool matches = ::regexec(&pattern, std::string(interface).c_str(), 0, nullptr, 0) == 0;
  ::regfree(&pattern);
  return matches;
}

}  // namespace

std::map<std::string, std::vector<std::string>> uppers_by_lower(
    const std::vector<std::string>& dependencies) {
  std::map<std::string, std::vector<std::string>> uppers;
  for (const std::string& line : dependencies) {
    const auto words = split(line, " [],'");  // As "vmbr0 : ['eth1', 'eth2']".
    for (std::size_t i = 2; i < words.size(); ++i) {
      uppers[std::string(words[i])].emplace_back(words[0]);
    }
  }
  return uppers;
}

std::vector<std::string> included_patterns(const std::string& path, std::string_view text) {
  const auto folder = std::filesystem::path(path).parent_path();
  std::vector<std::string> patterns;
  for (const Stanza& stanza : stanzas_of(text)) {
    if (stanza.heading.size() < 2) continue;
    if (stanza.heading[0] == "source") patterns.push_back(folder / stanza.heading[1]);
    if (stanza.heading[0] == "source-directory") {
      patterns.push_back(folder / stanza.heading[1] / "*");
    }
  }
  return patterns;
}

std::optional<std::string> how_to_change_generated(std::string_view path) {
  if (path.ends_with("/interfaces.d/sdn")) {
    return "Proxmox generates that file, so delete the fabric or zone under Datacenter > SDN and "
           "apply that change";
  }
  if (path.ends_with("/interfaces.new")) {
    return "that file replaces the main one at the next boot, so first apply or revert Proxmox's "
           "pending network changes";
  }
  if (path.find("cloud-init") != path.npos) {
    return "cloud-init generates that file, so put `network: {config: disabled}` in a file under "
           "/etc/cloud/cloud.cfg.d, and then remove the stanza";
  }
  if (path.starts_with("/run/")) return "change the program that writes that file at boot";
  return std::nullopt;
}

std::vector<std::string> interfaces_built_on(std::string_view text, std::string_view interface,
                                             const std::vector<std::string>& known) {
  constexpr std::array<std::string_view, 7> kLists{"slaves",         "bond-slaves", "bond-ports",
                                                   "bridge-ports",   "ovs-ports",   "ovs-bonds",
                                                   "vlan-raw-device"};
  const auto is_it_or_its_vlan = [&](std::string_view name) {
    return name.substr(0, name.find('.')) == interface;
  };
  std::vector<std::string> uppers;
  for (const Stanza& stanza : stanzas_of(text)) {
    if (stanza.heading.size() < 2 || stanza.heading[0] != "iface") continue;
    const std::string_view name = stanza.heading[1];
    bool takes_it = is_it_or_its_vlan(name) || std::ranges::count(known, name) > 0;
    bool is_in_list = false;
    for (const auto line : split(stanza.text, "\n")) {
      const auto words = split(line, " \t\r");
      if (words.empty()) continue;
      std::string option{words[0]};
      std::ranges::replace(option, '_', '-');
      is_in_list |= std::ranges::count(kLists, option) > 0;
      takes_it |= is_in_list && words.size() > 1 && words[1] == "all" && interface.starts_with('e');
      takes_it |= is_in_list && std::ranges::any_of(words, is_it_or_its_vlan);
      takes_it |= is_in_list && is_matched_in(words, interface);
      is_in_list &= words.back().ends_with('\\');
    }
    if (takes_it && name != interface && std::ranges::count(uppers, name) == 0) {
      uppers.emplace_back(name);
    }
  }
  return uppers;
}

std::vector<TextEdit> disarm_stanzas(const std::string& path, std::string_view text,
                                     std::string_view interface,
                                     const std::vector<std::string>& others) {
  const std::vector<Stanza> stanzas = stanzas_of(text);
  const auto loses_auto = [&](std::string_view name) {
    return (name == interface || std::ranges::count(others, name) > 0) &&
           std::ranges::none_of(stanzas,
                                [&](const Stanza& any) { return is_of(any, name, "inet6"); });
  };
  std::vector<TextEdit> edits;
  const auto make_manual = [&](std::string_view lines) {
    edits.push_back(as_manual(path, interface, lines));
  };
  for (auto stanza = stanzas.begin(); stanza != stanzas.end(); ++stanza) {
    if (is_of(*stanza, interface, "inet") && sets_anything(*stanza)) make_manual(stanza->text);
    if (!is_auto_for(*stanza, interface) || !loses_auto(interface)) continue;
    const auto next = std::next(stanza);
    if (stanza->heading.size() == 2 && next != stanzas.end() && is_of(*next, interface, "inet")) {
      make_manual({stanza->text.begin(), next->text.end()});
      ++stanza;
      continue;
    }
    auto rest = stanza->heading;
    std::erase_if(rest, loses_auto);
    const auto kept = rest.size() > 1 ? fmt::format("{}\n", fmt::join(rest, " ")) : "";
    edits.push_back(
        {path, std::string(stanza->text), fmt::format("{}{}{}", kept, kAutoMark, stanza->text)});
  }
  return edits;
}

bool is_set_by_ifupdown(std::string_view text, std::string_view interface) {
  return std::ranges::any_of(disarm_stanzas({}, text, interface), [](const TextEdit& edit) {
    const auto stanzas = stanzas_of(edit.before);
    return stanzas.front().heading[0] != "allow-hotplug" ||
           (stanzas.size() > 1 && sets_anything(stanzas.back()));
  });
}

std::vector<TextEdit> disarm_address(const std::string& path, std::string_view text, Ipv4 address,
                                     const std::vector<std::string>& disarmed) {
  std::vector<TextEdit> edits;
  for (const Stanza& stanza : stanzas_of(text)) {
    const auto& heading = stanza.heading;
    if (heading.size() < 2 || !is_of(stanza, heading[1], "inet") ||
        std::ranges::count(disarmed, heading[1]) > 0) {
      continue;
    }
    const auto lines = split(stanza.text, "\n");
    const auto is_address = [](std::string_view line) {
      const auto words = split(line, " \t\r");
      return !words.empty() && words[0] == "address";
    };
    // A static stanza is invalid without one.
    const bool needs_its_address =
        heading.back() == "static" && std::ranges::count_if(lines, is_address) == 1;
    for (const auto line : lines) {
      if (!adds(line, address)) continue;
      edits.push_back(
          needs_its_address && is_address(line)
              ? as_manual(path, heading[1], stanza.text)
              : TextEdit{path, std::string(line), fmt::format("{}{}", kLineMark, line)});
    }
  }
  return edits;
}

std::vector<TextEdit> edits_in(const std::string& path, std::string_view text) {
  std::vector<TextEdit> edits;
  std::string_view previous;
  for (const auto line : split(text, "\n")) {
    if (line.starts_with(kStanzaMark) && previous.starts_with(kStanzaMark) && !edits.empty()) {
      edits.back().before += fmt::format("\n{}", line.substr(kStanzaMark.size()));
      edits.back().after += fmt::format("\n{}", line);
    } else if (line.starts_with(kStanzaMark) && previous.ends_with(" inet manual")) {
      edits.push_back({path, std::string(line.substr(kStanzaMark.size())),
                       fmt::format("{}\n{}", previous, line)});
    } else if (line.starts_with(kLineMark)) {
      edits.push_back({path, std::string(line.substr(kLineMark.size())), std::string(line)});
    } else if (line.starts_with(kAutoMark)) {
      const auto old = line.substr(kAutoMark.size());
      edits.push_back(
          {path, std::string(old),
           is_part_of(previous, old) ? fmt::format("{}\n{}", previous, line) : std::string(line)});
    }
    previous = line;
  }
  return edits;
}

}  // namespace mesh
