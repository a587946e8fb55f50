// The syntax of /etc/network/interfaces, as far as a take-over needs it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "mesh/takeover/displacement.hpp"

namespace mesh {

// Shell patterns for the files that this one includes.
std::vector<std::string> included_patterns(const std::string& path, std::string_view text);

// For a file that a program writes, and that is therefore never edited: how its owner changes it.
std::optional<std::string> how_to_change_generated(std::string_view path);

// The bonds, bridges and VLANs whose stanzas take the interface. `known` are known to do so.
std::vector<std::string> interfaces_built_on(std::string_view text, std::string_view interface,
                                             const std::vector<std::string>& known);

// From the lines that ifupdown2's `ifquery --print-dependency=list` prints.
std::map<std::string, std::vector<std::string>> uppers_by_lower(
    const std::vector<std::string>& dependencies);

// The edits that keep ifupdown off an interface, with the old lines as comments. A bare `inet
// manual` stays, as ifupdown2 takes down what leaves the file. Its `auto` or `allow-hotplug` goes,
// or each reload would clear it; but not where IPv6 needs that. `others` leave a shared `auto` line
// in the same edit.
std::vector<TextEdit> disarm_stanzas(const std::string& path, std::string_view text,
                                     std::string_view interface,
                                     const std::vector<std::string>& others = {});

// Whether those edits are of more than `allow-hotplug`, which does no harm by itself.
bool is_set_by_ifupdown(std::string_view text, std::string_view interface);

// The edits that keep other stanzas than those of `disarmed` from setting an address.
std::vector<TextEdit> disarm_address(const std::string& path, std::string_view text, Ipv4 address,
                                     const std::vector<std::string>& disarmed);

// The edits that were made to a file, from the comments that they left.
std::vector<TextEdit> edits_in(const std::string& path, std::string_view text);

}  // namespace mesh
