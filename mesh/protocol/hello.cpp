#include "mesh/protocol/hello.hpp"

#include <algorithm>
#include <type_traits>

#include "mesh/base/hash.hpp"

namespace mesh {
namespace {

constexpr std::uint8_t kHelloFormat = 1;

// The layout, for all that walk it. Numbers are big-endian, and a list follows its 16-bit length.
template <typename Value>
void walk_fields(Value& value, auto& visit) {
  using Type = std::remove_const_t<Value>;
  const auto each = [&](auto&... fields) { (walk_fields(fields, visit), ...); };
  if constexpr (std::is_same_v<Type, Hello>) {
    each(value.progress.view, value.progress.pending, value.progress.is_settled, value.mtu,
         value.hears_you, value.has_given_up, value.wants_answer, value.answers, value.states);
  } else if constexpr (std::is_same_v<Type, HostState>) {
    each(value.host, value.version, value.is_drained, value.is_leaving, value.sends_tests,
         value.ends, value.started);
  } else if constexpr (std::is_same_v<Type, EndState>) {
    each(value.near, value.far, value.neighbour, value.link_id, value.mtu, value.liveness,
         value.loss_percent, value.loses_large, value.is_held, value.is_drained,
         value.has_adjacency, value.neighbour_forwards, value.is_stub, value.avoids_rdma);
  } else if constexpr (std::is_scalar_v<Type>) {
    visit(value);
  } else if constexpr (requires { value.has_value(); }) {
    bool is_present = value.has_value();
    visit(is_present);
    if constexpr (!std::is_const_v<Value>) value = is_present ? Type{0} : Type{};
    if (value) visit(*value);
  } else {
    auto length = static_cast<std::uint16_t>(value.size());
    visit(length);
    if constexpr (!std::is_const_v<Value>) value.resize(visit.bounded(length));
    for (auto& item : value) walk_fields(item, visit);
  }
}

class FieldReader {
 public:
  explicit FieldReader(std::span<const std::uint8_t> bytes) : rest_(bytes) {}

  template <typename Field>
  void operator()(Field& field) {
    is_sound_ &= rest_.size() >= sizeof field;
    if (!is_sound_) return;
    std::uint64_t number = 0;
    for (const std::uint8_t byte : rest_.first(sizeof field)) number = number << 8U | byte;
    rest_ = rest_.subspan(sizeof field);
    field = static_cast<Field>(number);
    if constexpr (std::is_same_v<Field, bool>) is_sound_ = number <= 1;
    if constexpr (std::is_same_v<Field, Liveness>) is_sound_ = field <= Liveness::Down;
  }

  // A list cannot have more items than there are bytes left.
  std::size_t bounded(std::size_t length) {
    is_sound_ &= length <= rest_.size();
    return is_sound_ ? length : 0;
  }

  bool is_sound() const { return is_sound_; }

 private:
  std::span<const std::uint8_t> rest_;
  bool is_sound_ = true;
};

std::size_t size_of_fields(const auto& value) {
  std::size_t size = 0;
  const auto count = [&](auto field) { size += sizeof field; };
  walk_fields(value, count);
  return size;
}

}  // namespace

std::vector<std::uint8_t> encode_hello(const Hello& hello) {
  std::vector<std::uint8_t> bytes;
  bytes.reserve(encoded_size(hello));
  const auto write = [&](auto field) {
    for (std::size_t left = sizeof field; left-- > 0;) {
      bytes.push_back(static_cast<std::uint8_t>(static_cast<std::uint64_t>(field) >> (8 * left)));
    }
  };
  write(kHelloFormat);
  walk_fields(hello, write);
  return bytes;
}

std::optional<Hello> decode_hello(std::span<const std::uint8_t> bytes) {
  if (bytes.empty() || bytes[0] != kHelloFormat) return std::nullopt;
  FieldReader read{bytes.subspan(1)};
  Hello hello;
  walk_fields(hello, read);
  const std::vector<Ipv4>& pending = hello.progress.pending;
  if (!read.is_sound() || pending.size() > kMostPending || !std::ranges::is_sorted(pending)) {
    return std::nullopt;
  }
  return hello;
}

std::size_t encoded_size(const Hello& hello) { return sizeof kHelloFormat + size_of_fields(hello); }
std::size_t encoded_size(const HostState& state) { return size_of_fields(state); }

std::uint64_t digest_of(const HostState& state) {
  std::uint64_t digest = 0;
  const auto mix_in = [&](auto field) {
    digest = scramble(digest ^ static_cast<std::uint64_t>(field));
  };
  walk_fields(state, mix_in);
  return digest;
}

}  // namespace mesh
