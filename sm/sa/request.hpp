// What every part of the SA takes and gives.
#pragma once

#include <span>
#include <vector>

#include "sm/link/link.hpp"
#include "sm/wire/scales.hpp"
#include "sm/wire/time.hpp"

namespace sm {

struct Subnet {
  const Link& link;
  SmInfo sm;
  std::uint8_t packet_lifetime;
  Time now;
};

// The widths in bits of a record's fields. Bit n of a component mask selects field n.
using Layout = std::span<const std::uint16_t>;

inline bool is_zero(const ib_gid_t& gid) {
  return (gid.unicast.prefix | gid.unicast.interface_id) == 0;
}

// Whether two records agree in every field that `mask` selects.
bool agree(Layout layout, ib_net64_t mask, Bytes one, Bytes other);

struct Request {
  const ib_sa_mad_t& mad;
  const ib_mad_addr_t& from;
  End asker;
  bool trusted;  // It carries the SM_Key.

  template <typename Record>
  Record record() const {
    return load<Record>(mad.data);
  }
  bool has(ib_net64_t components) const { return (mad.comp_mask & components) == components; }
  Demand demand(ib_net64_t selector_and_value, std::uint8_t byte) const {
    return has(selector_and_value) ? Demand(byte) : std::nullopt;
  }
  template <typename Record>
  bool selects(const Record& candidate, Layout layout, ib_net64_t ignored = 0) const {
    return agree(layout, mad.comp_mask & ~ignored, mad.data, bytes_of(candidate));
  }
};

struct Answer {
  ib_net16_t status = 0;
  std::size_t stride = 0;
  std::vector<std::uint8_t> records;

  template <typename Record>
  static Answer of(const Record& record) {
    Answer answer;
    answer.add(record);
    return answer;
  }

  template <typename Record>
  void add(const Record& record) {
    stride = (sizeof record + 7) / 8 * 8;
    records.resize(records.size() + stride);
    std::ranges::copy(bytes_of(record), &records[records.size() - stride]);
  }

  std::size_t count() const { return records.empty() ? 0 : records.size() / stride; }
};

}  // namespace sm
