// Shares no code with mesh-sm, so that it cannot share a mistake.
#include <arpa/inet.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <iterator>
#include <map>
#include <span>
#include <sstream>

#include "tests/lab/tools/tool.hpp"

namespace {

constexpr const char* kUsage = R"(usage: capture show | decode-mads

Prints one readable line for each MAD. An SA request shows the fields that its component mask
selects; a reply shows them all.
)";

using Bytes = std::span<const std::uint8_t>;
using Names = std::map<std::uint64_t, std::string>;

const Names kClasses = {{0x01, "SMP"}, {0x81, "DR-SMP"}, {0x03, "SA"}, {0x04, "PMA"}, {0x07, "CM"}};
const Names kMethods = {{0x01, "Get"},       {0x02, "Set"},        {0x03, "Send"},
                        {0x05, "Trap"},      {0x06, "Report"},     {0x07, "TrapRepress"},
                        {0x12, "GetTable"},  {0x14, "GetMulti"},   {0x15, "Delete"},
                        {0x81, "GetResp"},   {0x86, "ReportResp"}, {0x92, "GetTableResp"},
                        {0x95, "DeleteResp"}};
const Names kSmpAttributes = {{0x02, "Notice"},   {0x10, "NodeDescription"}, {0x11, "NodeInfo"},
                              {0x14, "GUIDInfo"}, {0x15, "PortInfo"},        {0x16, "P_KeyTable"},
                              {0x17, "SLtoVL"},   {0x18, "VLArb"},           {0x20, "SMInfo"}};
const Names kSaAttributes = {{0x01, "ClassPortInfo"},  {0x02, "Notice"},
                             {0x03, "InformInfo"},     {0x11, "NodeRecord"},
                             {0x12, "PortInfoRecord"}, {0x31, "ServiceRecord"},
                             {0x35, "PathRecord"},     {0x38, "MCMemberRecord"}};

// Fields and their bits in wire order. In SA records that is also the component mask's order.
const std::map<std::string, std::string> kLayouts = {
    {"ClassPortInfo", "BaseVersion 8 ClassVersion 8 CapMask 16 CapMask2 27 RespTime 5"},
    {"PathRecord",
     "ServiceIDHigh 8 ServiceIDLow 56 DGID 128 SGID 128 DLID 16 SLID 16 Raw 1 - 3 FlowLabel 20 "
     "HopLimit 8 TClass 8 Reversible 1 NumbPath 7 P_Key 16 QoSClass 12 SL 4 MTUSel 2 MTU 6 "
     "RateSel 2 Rate 6 LifeSel 2 Life 6 Preference 8"},
    {"MCMemberRecord",
     "MGID 128 PortGID 128 Q_Key 32 MLID 16 MTUSel 2 MTU 6 TClass 8 P_Key 16 RateSel 2 Rate 6 "
     "LifeSel 2 Life 6 SL 4 FlowLabel 20 HopLimit 8 Scope 4 JoinState 4 ProxyJoin 1"},
    {"PortInfo",
     "M_Key 64 Prefix 64 LID 16 SMLID 16 CapMask 32 - 16 Lease 16 - 8 Widths 8 - 20 State 4 Phys 4 "
     "DownDefault 4 Protect 2 - 3 LMC 3 - 4 Speeds 4 MTU 4 SMSL 4 - 4 InitType 4 VLHighLimit 8 - "
     "16 "
     "InitReply 4 - 4 VLStall 3 HOQLife 5 VLs 4 Enforcement 4 - 56 Reregister 1 Suppress 2 "
     "Timeout 5 - 8 PhyErrors 4 Overruns 4 - 75 ExtSpeeds 5"},
    {"P_KeyTable", "First 16 Second 16"},
    {"SMInfo", "GUID 64 - 64 ActCount 32 Priority 4 State 4"},
    {"Notice", "- 32 Trap 16 IssuerLID 16"},
};

constexpr std::size_t kMadSize = 256;
constexpr std::uint64_t kAllFields = ~std::uint64_t{0};

std::uint64_t bits(Bytes data, std::size_t first, std::size_t count) {
  std::uint64_t value = 0;
  for (auto at = first; at < first + count; ++at) {
    value = value << 1U | ((data[at / 8] >> (7 - at % 8)) & 1U);
  }
  return value;
}

std::uint64_t bytes(Bytes data, std::size_t first, std::size_t count) {
  return bits(data, first * 8, count * 8);
}

std::string name_of(std::uint64_t number, const Names& names) {
  return names.contains(number) ? names.at(number) : fmt::format("{:#x}", number);
}

std::string field_value(Bytes data, std::size_t first, std::size_t count) {
  if (std::array<char, INET6_ADDRSTRLEN> gid{}; count == 128) {
    return ::inet_ntop(AF_INET6, &data[first / 8], gid.data(), gid.size());
  }
  const auto value = bits(data, first, count);
  return value > 9 ? fmt::format("{:#x}", value) : std::to_string(value);
}

std::string fields(const std::string& attribute, Bytes data, std::uint64_t shown) {
  if (!kLayouts.contains(attribute)) return "";
  std::istringstream layout(kLayouts.at(attribute));
  std::string text;
  std::string name;
  for (std::size_t at = 0, width = 0; layout >> name >> width; at += width, shown >>= 1U) {
    if (name != "-" && (shown & 1U) != 0) {
      text += fmt::format(" {}={}", name, field_value(data, at, width));
    }
  }
  return text;
}

std::string describe_sa(Bytes mad, const std::string& attribute) {
  const auto mask = bytes(mad, 48, 8);
  auto text = fmt::format(" mask={:#x}", mask);
  auto shown = (mad[3] & 0x80U) != 0 ? kAllFields : mask;
  if ((mad[26] & 1U) != 0) {
    const auto segment = bytes(mad, 28, 4);
    text += fmt::format(" rmpp(type={},flags={},segment={})", mad[25], mad[26] & 7U, segment);
    if (mad[25] != 1 || segment != 1) shown = 0;
  }
  return text + fields(attribute, mad.subspan(56), shown);
}

std::string describe(Bytes mad) {
  const auto kind = name_of(mad[1], kClasses);
  const auto method = name_of(mad[3], kMethods);
  const bool smp = kind.ends_with("SMP");
  auto attribute = name_of(bytes(mad, 16, 2), smp ? kSmpAttributes : Names());
  if (kind == "SA") attribute = name_of(bytes(mad, 16, 2), kSaAttributes);
  auto text = fmt::format("{} {}({}) tid={:x}", kind, method, attribute, bytes(mad, 8, 8));
  if (const auto status = bytes(mad, 4, 2) & (smp ? 0x7fffU : 0xffffU)) {
    text += fmt::format(" status={:#06x}", status);
  }
  if (kind == "SA") return text + describe_sa(mad, attribute);
  return text + fields(attribute, mad.subspan(64), method == "Get" ? 0 : kAllFields);
}

// A MAD's line is: TIME PORT mad slid= dlid= ... VERDICT HEX. Any other stays as it is.
std::string decode(const std::string& line) {
  std::istringstream stream(line);
  const std::vector<std::string> words(std::istream_iterator<std::string>(stream), {});
  if (words.size() < 7 || words[2] != "mad" || words.back().size() != 2 * kMadSize) return line;
  std::array<std::uint8_t, kMadSize> mad{};
  for (std::size_t at = 0; at < mad.size(); ++at) {
    mad[at] = static_cast<std::uint8_t>(std::stoul(words.back().substr(2 * at, 2), nullptr, 16));
  }
  return fmt::format("{} {} {} {} {} {}", words[0], words[1], words[3], words[4],
                     words[words.size() - 2], describe(mad));
}

int run(const lab::Arguments& arguments) {
  if (!arguments.empty()) throw lab::BadUsage();
  for (std::string line; std::getline(std::cin, line);) fmt::print("{}\n", decode(line));
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return lab::run_tool(argc, argv, kUsage, run); }
