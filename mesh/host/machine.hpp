// The evidence that lies in files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "mesh/model/evidence.hpp"

namespace mesh {

// From /sys, /proc, /etc and /usr under `root`. It has an entry for each port, in their order.
Evidence read_machine(const std::filesystem::path& root, const std::vector<Port>& ports);

// Only the address and the PCIe link of the function that has this folder in sysfs.
Card read_slot(const std::filesystem::path& folder);

std::vector<OtherManager> read_managers(const std::filesystem::path& root,
                                        const Surroundings& found);

// From the lines of `nft list ruleset` and `iptables -S`, and the text of /etc/ufw/ufw.conf.
Firewall parse_firewall(const std::vector<std::string>& lines, std::string_view ufw_conf);

}  // namespace mesh
