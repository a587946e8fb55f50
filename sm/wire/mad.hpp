// Management datagrams, in and out. The structs and IB_* constants of ib_types.h are in network
// byte order, and so is every value typed ib_netN_t. All other numbers are in host order.
#pragma once

#include <endian.h>
#include <iba/ib_types.h>
#include <infiniband/umad.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <optional>
#include <span>
#include <variant>
#include <vector>

#include "sm/wire/ids.hpp"

namespace sm {

using Bytes = std::span<const std::uint8_t>;
using Block = std::array<std::uint8_t, IB_SMP_DATA_SIZE>;  // The payload of an SMP.

template <typename T>
Bytes bytes_of(const T& value) {
  return {reinterpret_cast<const std::uint8_t*>(&value), sizeof value};
}

// Reads a wire struct. Missing bytes are zero, and extra ones are ignored.
template <typename T>
T load(Bytes bytes) {
  T value{};
  std::copy_n(bytes.begin(), std::min(bytes.size(), sizeof value),
              reinterpret_cast<std::uint8_t*>(&value));
  return value;
}

// A MAD as the kernel takes and gives it.
struct Packet {
  ib_mad_addr_t address{};
  std::vector<std::uint8_t> bytes;
  std::chrono::milliseconds timeout{};  // Of each try of a request. Zero for a response.
  int retries = 0;
  bool timed_out = false;  // This is the header of a MAD that we sent, returned unanswered.
};

enum class SmState : std::uint8_t { NotActive, Discovering, Standby, Master };

struct SmInfo {
  Guid guid{};
  std::uint64_t key = 0;
  std::uint32_t activity = 0;
  std::uint8_t priority = 0;
  SmState state = SmState::NotActive;
};

SmInfo decode_sm_info(Bytes bytes);
ib_sm_info_t encode(const SmInfo& info);

enum class End : std::uint8_t { Local, Peer };

// A directed-route Get or Set.
struct Query {
  End end = End::Local;
  ib_net16_t attribute = 0;
  std::uint32_t modifier = 0;
  std::optional<Block> set;
};

struct Reply {
  enum class Result {
    Answered,
    Refused,
    Unanswered,  // The kernel sent it, and gave up waiting.
    Lost,        // We heard nothing in time, not even from the kernel.
  };
  Result result = Result::Lost;
  Block data{};
  ib_net16_t status = 0;

  bool ok() const { return result == Result::Answered; }
};

// What can arrive.
struct Response {
  std::uint32_t transaction;
  ib_net16_t attribute;
  Reply reply;
};
struct SmpRequest {
  ib_mad_addr_t from;
  ib_smp_t smp;
};
struct Trap {
  ib_mad_addr_t from;
  ib_smp_t smp;
};
struct SaRequest {
  ib_mad_addr_t from;
  ib_sa_mad_t mad;
};
using Message = std::variant<Response, SmpRequest, Trap, SaRequest>;

// Takes any bytes. Gives nothing for a MAD that calls for no action.
std::optional<Message> decode(const Packet& packet);

// `port` is the number of the local port, through which the peer is reached.
Packet encode(const Query& query, std::uint8_t port, std::uint32_t transaction);
Packet respond(const SmpRequest& request, ib_net16_t status, Bytes data);
Packet repress(const Trap& trap);

// For GetTable and GetMulti, `records` is a whole table of entries `stride` bytes apart.
Packet respond(const SaRequest& request, ib_net16_t status, Bytes records, std::size_t stride);
Packet report(const ib_mad_addr_t& to, const ib_mad_notice_attr_t& notice,
              std::uint32_t transaction);

}  // namespace sm
