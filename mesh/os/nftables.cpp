#include "mesh/os/nftables.hpp"

#include <arpa/inet.h>
#include <fmt/format.h>
#include <linux/netfilter.h>
#include <linux/netfilter/nf_tables.h>
#include <linux/netfilter/nfnetlink.h>
#include <nftables/libnftables.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <system_error>

#include "mesh/os/netlink.hpp"

namespace mesh {
namespace {

// The name and the hook of each Chain.
constexpr std::array<std::pair<const char*, const char*>, 5> kChains{{
    {"tracked", "filter hook prerouting priority -199"},
    {"translating", "nat hook postrouting priority 99"},
    {"leaving", "filter hook postrouting priority 101"},
    {"arriving", "filter hook input priority -1"},
    {"passing", "filter hook forward priority -1"},
}};

// Not by libnftables, whose listing would cost more than all else that meshd does at rest.
auto ask_of_table(int message, int flags, std::uint16_t name_attribute, auto read) {
  const auto type = static_cast<std::uint16_t>(NFNL_SUBSYS_NFTABLES << 8U | message);
  return NetlinkRequest(type, flags, nfgenmsg{.nfgen_family = NFPROTO_IPV4})
      .over(NETLINK_NETFILTER)
      .put(name_attribute, kPacketTable)
      .template ask<nfgenmsg>(read);
}

bool is_dormant(const nfgenmsg&, const NetlinkAttributes& table) {
  return (ntohl(table.number(NFTA_TABLE_FLAGS)) & NFT_TABLE_F_DORMANT) != 0;
}

// It lies between a byte each of type and length, and a zero.
std::string comment_of(const nfgenmsg&, const NetlinkAttributes& rule) {
  const auto data = rule.bytes(NFTA_RULE_USERDATA);
  if (data.size() < 3) return "";
  return {reinterpret_cast<const char*>(data.data()) + 2, data.size() - 3};
}

std::string script_for(const std::vector<PacketRule>& rules) {
  std::string script = fmt::format("add table ip {0}\ndelete table ip {0}\n", kPacketTable);
  if (rules.empty()) return script;
  // With a `size`, the kernel would make all its buckets at once, and walk them every second. It
  // limits a set with none to 65535 entries.
  script += fmt::format(
      "table ip {} {{\nset {} {{ type ipv4_addr . ipv4_addr; flags dynamic, timeout; timeout 1d; "
      "}}\n",
      kPacketTable, kMasqueradedSet);
  for (const PacketRule& rule : rules) {
    const auto& [name, hook] = kChains.at(static_cast<std::size_t>(rule.chain));
    script += fmt::format("chain {} {{ type {}; {} comment \"{}\"; }}\n", name, hook, rule.text,
                          rule.label());
  }
  return script + "}\n";
}

}  // namespace

std::optional<std::multiset<std::string>> observe_packet_rules() try {
  if (ask_of_table(NFT_MSG_GETTABLE, 0, NFTA_TABLE_NAME, is_dormant).at(0)) return {{""}};
  auto labels = ask_of_table(NFT_MSG_GETRULE, NLM_F_DUMP, NFTA_RULE_TABLE, comment_of);
  if (labels.empty()) labels.emplace_back();
  return std::multiset(labels.begin(), labels.end());
} catch (const std::system_error& failure) {
  using enum std::errc;
  if (failure.code() == no_such_file_or_directory) return std::multiset<std::string>{};
  if (failure.code() == invalid_argument || failure.code() == protocol_not_supported) return {};
  throw std::system_error(failure.code(), "cannot read the packet rules");
}

void replace_packet_rules(const std::vector<PacketRule>& rules) {
  const std::unique_ptr<nft_ctx, void (*)(nft_ctx*)> nft{nft_ctx_new(NFT_CTX_DEFAULT),
                                                         nft_ctx_free};
  nft_ctx_buffer_error(nft.get());
  if (nft_run_cmd_from_buffer(nft.get(), script_for(rules).c_str()) == 0) return;
  const std::string_view error = nft_ctx_get_error_buffer(nft.get());
  throw std::runtime_error(std::string(error.substr(0, error.find('\n'))));
}

}  // namespace mesh
