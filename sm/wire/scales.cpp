#include "sm/wire/scales.hpp"

#include <bit>
#include <numeric>

namespace sm {
namespace {

constexpr std::array<std::uint8_t, 5> kMtuCodes{1, 2, 3, 4, 5};
// In Gb/s: 2.5 5 10 14 20 25 28 30 40 50 56 60 80 100 112 120 168 200 300 400 600 800 1200.
constexpr std::array<std::uint8_t, 23> kRateCodes{2, 5,  3,  11, 6,  15, 19, 4,  7,  20, 12, 8,
                                                  9, 16, 13, 10, 14, 17, 18, 21, 22, 23, 24};
constexpr auto kLifetimeCodes = [] {
  std::array<std::uint8_t, 64> codes{};
  std::iota(codes.begin(), codes.end(), std::uint8_t{0});
  return codes;
}();

// Columns follow the bits of LinkWidthActive: 1x, 4x, 8x, 12x, 2x.
constexpr std::array<std::array<std::uint8_t, 5>, 8> kRateBySpeedAndWidth{{
    {2, 3, 6, 4, 5},       // SDR
    {5, 6, 7, 8, 3},       // DDR
    {3, 7, 9, 10, 6},      // QDR and FDR10
    {11, 12, 13, 14, 19},  // FDR, the first extended speed
    {15, 16, 17, 18, 20},  // EDR
    {20, 17, 21, 22, 16},  // HDR
    {16, 21, 23, 24, 17},  // NDR
    {17, 23, 24, 24, 21},  // XDR
}};
constexpr std::size_t kBaseSpeeds = 3;
constexpr std::size_t kXdr = 7;
// Clients use the rate as a limit, so a guess must be high. Linux 6.1 takes none above this one.
constexpr std::uint8_t kUnknownRate = 22;

// LinkSpeedExtActive2, which is newer than OpenSM's headers. 0 if an older field holds the speed.
int second_extended_speed(const ib_port_info_t& port) {
  constexpr std::uint16_t kHasField = 1U << 11;  // In CapabilityMask2.
  constexpr std::size_t kByte = 56;
  const bool has_field = (port.capability_mask & IB_PORT_CAP_HAS_CAP_MASK2) != 0 &&
                         (be16toh(port.capability_mask2) & kHasField) != 0;
  return has_field ? bytes_of(port)[kByte] >> 5 & 3 : 0;
}

bool is_open(Demand demand) { return !demand || *demand >> 6 == IB_PATH_SELECTOR_LARGEST; }

}  // namespace

constexpr Scale kMtus = kMtuCodes;
constexpr Scale kRates = kRateCodes;
constexpr Scale kLifetimes = kLifetimeCodes;

bool is_valid(Scale scale, Demand demand) {
  return is_open(demand) || std::ranges::find(scale, code_in(*demand)) != scale.end();
}

bool satisfies(Scale scale, std::uint8_t code, Demand demand) {
  if (is_open(demand)) return true;
  const auto have = std::ranges::find(scale, code);
  const auto named = std::ranges::find(scale, code_in(*demand));
  if (named == scale.end()) return false;
  switch (*demand >> 6) {
    case IB_PATH_SELECTOR_GREATER_THAN: return have > named;
    case IB_PATH_SELECTOR_LESS_THAN: return have < named;
    default: return have == named;
  }
}

std::optional<std::uint8_t> best_up_to(Scale scale, std::uint8_t limit, Demand demand) {
  for (auto code = std::find(scale.rbegin(), scale.rend(), limit); code != scale.rend(); ++code) {
    if (satisfies(scale, *code, demand)) return *code;
  }
  return std::nullopt;
}

std::uint8_t rate_of(const ib_port_info_t& port) {
  const auto bit = [](int flags) {
    return static_cast<std::size_t>(std::countr_zero(static_cast<unsigned>(flags)));
  };
  const int extended =
      port.capability_mask & IB_PORT_CAP_HAS_EXT_SPEEDS ? port.link_speed_ext >> 4 : 0;
  std::size_t speed = extended ? kBaseSpeeds + bit(extended) : bit(port.link_speed >> 4 & 7);
  if (const int second = second_extended_speed(port)) speed = kXdr + bit(second);
  const std::size_t width = bit(port.link_width_active);
  if (speed >= kRateBySpeedAndWidth.size() || width >= kRateBySpeedAndWidth[0].size()) {
    return kUnknownRate;
  }
  return kRateBySpeedAndWidth[speed][width];
}

}  // namespace sm
