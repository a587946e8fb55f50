// What the two ends of a speed test tell each other, through meshctl.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace mesh {

inline constexpr int kLongestSpeedTest = 30;  // In seconds.
inline constexpr int kSpeedTestPort = 7700;

enum class Transport { Tcp, Rdma };

inline std::string to_string(Transport transport) {
  return transport == Transport::Tcp ? "tcp" : "rdma";
}

// One end's part.
struct SpeedTest {
  int link_id = 0;
  Transport transport = Transport::Tcp;
  bool sends = false;
  int seconds = 0;
  // For a path through other hosts, which sets out by that link: the id of the host at its far end.
  std::optional<int> host_id;
};

struct LinkBytes {
  int id = 0;
  std::uint64_t sent = 0;
  std::uint64_t received = 0;
};

struct Measurement {
  double bits_per_second = 0;
  double busiest_cpu = 0;  // Of the two programs, in percent of one core for each thread. TCP only.
  int retransmits = 0;     // TCP only.
};

}  // namespace mesh
