#include "mesh/os/packets.hpp"

#include <linux/icmp.h>
#include <linux/ip.h>
#include <linux/tcp.h>
#include <netinet/in.h>

#include <algorithm>
#include <array>
#include <cstring>

namespace mesh {
namespace {

constexpr std::uint16_t kDontFragment = 0x4000;
constexpr std::uint32_t kLongestPacket = 0xFFFF;

// Zeros follow the header, and add nothing to the sum.
std::uint16_t checksum(const auto& header, std::uint32_t sum = 0) {
  std::array<std::uint16_t, sizeof header / 2> words;
  std::memcpy(words.data(), &header, sizeof header);
  for (const std::uint16_t word : words) sum += ntohs(word);
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  return htons(static_cast<std::uint16_t>(~sum));
}

std::uint32_t halves_of(Ipv4 address) { return (bits(address) >> 16) + (bits(address) & 0xFFFF); }

std::uint32_t first_sequence_number(std::uint16_t id) { return std::uint32_t{id} << 16; }

template <typename Header>
std::optional<Header> header_at(std::span<const std::uint8_t> packet, std::size_t offset) {
  if (packet.size() < offset + sizeof(Header)) return std::nullopt;
  Header header;
  std::memcpy(&header, &packet[offset], sizeof header);
  return header;
}

}  // namespace

std::vector<std::uint8_t> make_probe(const ProbePath& path, Probe probe, std::uint16_t id,
                                     std::uint16_t number) {
  constexpr int kSmall = sizeof(iphdr) + sizeof(tcphdr);
  const auto size = static_cast<std::uint16_t>(std::max(kSmall, probe.full_size ? path.mtu : 0));
  std::vector<std::uint8_t> packet(size);

  iphdr ip{};  // The kernel fills in its length and checksum.
  ip.version = IPVERSION;
  ip.ihl = sizeof ip / 4;
  ip.tos = IPTOS_LOWDELAY;
  ip.frag_off = htons(kDontFragment);
  ip.ttl = IPDEFTTL;
  ip.protocol = probe.knock ? IPPROTO_TCP : IPPROTO_ICMP;
  ip.saddr = htonl(bits(path.source));
  ip.daddr = htonl(bits(path.address));
  std::memcpy(packet.data(), &ip, sizeof ip);

  if (probe.knock) {
    tcphdr tcp{htons(number), htons(kDiscardPort), htonl(first_sequence_number(id))};
    tcp.doff = sizeof tcp / 4;
    tcp.syn = 1;
    tcp.window = htons(kLongestPacket);
    const auto length = static_cast<std::uint32_t>(size - sizeof ip);
    tcp.check =
        checksum(tcp, halves_of(path.source) + halves_of(path.address) + IPPROTO_TCP + length);
    std::memcpy(&packet[sizeof ip], &tcp, sizeof tcp);
  } else {
    icmphdr echo{.type = ICMP_ECHO, .un = {.echo = {htons(id), htons(number)}}};
    echo.checksum = checksum(echo);
    std::memcpy(&packet[sizeof ip], &echo, sizeof echo);
  }
  return packet;
}

std::optional<ProbeAnswer> read_answer(std::span<const std::uint8_t> packet, std::uint16_t id) {
  const auto ip = header_at<iphdr>(packet, 0);
  if (!ip) return std::nullopt;
  const Ipv4 from{ntohl(ip->saddr)};
  const std::size_t offset = std::size_t{ip->ihl} * 4;
  if (ip->protocol == IPPROTO_ICMP) {
    const auto echo = header_at<icmphdr>(packet, offset);
    if (!echo || echo->type != ICMP_ECHOREPLY || echo->un.echo.id != htons(id)) return std::nullopt;
    return ProbeAnswer{from, ntohs(echo->un.echo.sequence)};
  }
  const auto tcp = header_at<tcphdr>(packet, offset);
  if (!tcp || tcp->source != htons(kDiscardPort) || !tcp->ack ||
      ntohl(tcp->ack_seq) - first_sequence_number(id) > kLongestPacket) {
    return std::nullopt;
  }
  return ProbeAnswer{from, ntohs(tcp->dest)};
}

std::vector<std::uint8_t> make_notice(const ProbePath& path, int link_id) {
  return make_probe(path, {}, kNoticeId, static_cast<std::uint16_t>(link_id));
}

std::optional<Notice> read_notice(std::span<const std::uint8_t> packet) {
  const auto ip = header_at<iphdr>(packet, 0);
  const auto echo = ip ? header_at<icmphdr>(packet, std::size_t{ip->ihl} * 4) : std::nullopt;
  if (!echo || echo->type != ICMP_ECHO || echo->un.echo.id != htons(kNoticeId)) return std::nullopt;
  return Notice{Ipv4{ntohl(ip->saddr)}, ntohs(echo->un.echo.sequence)};
}

}  // namespace mesh
