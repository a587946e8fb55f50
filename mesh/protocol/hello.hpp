// The message that rides in each probe from one meshd to its neighbour.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "mesh/model/link_state.hpp"

namespace mesh {

// How far a host has come with its routes.
struct Progress {
  std::uint64_t view = 0;  // A digest of all the states that it holds.
  // Sorted: the hosts to which it does not yet forward as that view asks.
  std::vector<Ipv4> pending;
  bool is_settled = false;  // None of its routes is about to change.

  bool operator==(const Progress&) const = default;
};

inline constexpr std::size_t kMostPending = 64;

struct Hello {
  Progress progress;
  std::uint16_t mtu = 0;  // At the sender's end.
  bool hears_you = true;
  bool has_given_up = false;  // On this cable.
  bool wants_answer = false;
  std::optional<std::uint16_t> answers;  // The number of the echo that wanted one.
  std::vector<HostState> states;         // Those that the receiver may lack.

  bool operator==(const Hello&) const = default;
};

std::vector<std::uint8_t> encode_hello(const Hello& hello);

// Nothing if it is malformed, or of another format. Padding may follow it.
std::optional<Hello> decode_hello(std::span<const std::uint8_t> bytes);

std::size_t encoded_size(const Hello& hello);
std::size_t encoded_size(const HostState& state);

// The view is the sum of these, so it does not matter in which order the states came.
std::uint64_t digest_of(const HostState& state);

}  // namespace mesh
