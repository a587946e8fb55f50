#include "mesh/os/packets.hpp"

#include <linux/icmp.h>
#include <linux/if_arp.h>
#include <linux/ip.h>
#include <linux/tcp.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>

namespace mesh {
namespace {

using PacketBytes = std::vector<std::uint8_t>;

constexpr std::uint16_t kDontFragment = 0x4000;
constexpr std::uint32_t kLongestPacket = 0xFFFF;

void append(PacketBytes& packet, const auto& header) {
  const std::size_t end = packet.size();
  packet.resize(end + sizeof header);
  std::memcpy(&packet[end], &header, sizeof header);
}

template <typename Header>
std::optional<Header> header_at(std::span<const std::uint8_t> packet, std::size_t offset) {
  if (packet.size() < offset + sizeof(Header)) return std::nullopt;
  Header header;
  std::memcpy(&header, &packet[offset], sizeof header);
  return header;
}

// The kernel fills in its length and checksum.
PacketBytes start_packet(Ipv4 from, Ipv4 to, std::uint8_t protocol, std::uint8_t ttl) {
  iphdr ip{};
  ip.version = IPVERSION;
  ip.ihl = sizeof ip / 4;
  ip.tos = IPTOS_LOWDELAY;
  ip.frag_off = htons(kDontFragment);
  ip.ttl = ttl;
  ip.protocol = protocol;
  ip.saddr = htonl(bits(from));
  ip.daddr = htonl(bits(to));
  PacketBytes packet;
  append(packet, ip);
  return packet;
}

void put_number(PacketBytes& packet, std::size_t offset, std::uint32_t number) {
  packet[offset] = static_cast<std::uint8_t>(number >> 8U);
  packet[offset + 1] = static_cast<std::uint8_t>(number);
}

std::uint32_t checksum_of(std::span<const std::uint8_t> bytes, std::uint32_t sum = 0) {
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    sum += i % 2 == 0 ? std::uint32_t{bytes[i]} << 8U : bytes[i];
  }
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  return ~sum;
}

// Sums what follows the IP header into that offset of it, and pads with zeros, which add nothing.
PacketBytes finish_packet(PacketBytes packet, std::size_t offset, int size, std::uint32_t sum = 0) {
  put_number(packet, sizeof(iphdr) + offset,
             checksum_of(std::span{packet}.subspan(sizeof(iphdr)), sum));
  packet.resize(std::max(packet.size(), static_cast<std::size_t>(size)));
  return packet;
}

PacketBytes make_echo(const CablePacket& echo, std::uint16_t id) {
  icmphdr icmp{.type = ICMP_ECHO, .un = {.echo = {htons(id), htons(echo.number)}}};
  if (!echo.message.empty()) icmp.code = echo.is_urgent ? kUrgentCode : kRoutineCode;
  PacketBytes packet =
      start_packet(echo.from, echo.to, IPPROTO_ICMP, echo.message.empty() ? IPDEFTTL : MAXTTL);
  append(packet, icmp);
  std::ranges::copy(echo.message, std::back_inserter(packet));  // g++ 14 misjudges an insert.
  return finish_packet(std::move(packet), offsetof(icmphdr, checksum), echo.size);
}

std::uint32_t first_sequence_number(std::uint16_t id) { return std::uint32_t{id} << 16; }

PacketBytes make_tcp(Ipv4 from, Ipv4 to, tcphdr tcp, int size) {
  tcp.dest = htons(kDiscardPort);
  tcp.doff = sizeof tcp / 4;
  tcp.window = htons(kLongestPacket);
  PacketBytes packet = start_packet(from, to, IPPROTO_TCP, IPDEFTTL);
  append(packet, tcp);
  const auto halves = [](Ipv4 address) { return (bits(address) >> 16) + (bits(address) & 0xFFFF); };
  const auto length = static_cast<std::uint32_t>(
      std::max(packet.size(), static_cast<std::size_t>(size)) - sizeof(iphdr));
  return finish_packet(std::move(packet), offsetof(tcphdr, check), size,
                       halves(from) + halves(to) + IPPROTO_TCP + length);
}

PacketBytes make_syn(Ipv4 from, Ipv4 to, std::uint16_t port, std::uint16_t id, int size) {
  tcphdr tcp{.source = htons(port), .seq = htonl(first_sequence_number(id))};
  tcp.syn = 1;
  return make_tcp(from, to, tcp, size);
}

}  // namespace

PacketBytes make_stray_segment(const ProbePath& path, std::uint16_t port, int size) {
  tcphdr tcp{.source = htons(port), .seq = htonl(1), .ack_seq = htonl(1)};
  tcp.ack = 1;
  PacketBytes packet = make_tcp(path.source, path.address, tcp, size);
  put_number(packet, offsetof(iphdr, tot_len), static_cast<std::uint32_t>(size));
  put_number(packet, offsetof(iphdr, check), checksum_of(std::span{packet}.first(sizeof(iphdr))));
  return packet;
}

PacketBytes make_probe(const ProbePath& path, Probe probe, std::uint16_t id, std::uint16_t number) {
  const int size = probe.full_size ? path.mtu : 0;
  if (probe.knock) return make_syn(path.source, path.address, number, id, size);
  return make_echo({.from = path.source, .to = path.address, .number = number, .size = size}, id);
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

PacketBytes make_cable_packet(const CablePacket& packet) {
  if (packet.kind == CablePacket::Kind::Echo) return make_echo(packet, kCableEchoId);
  return make_syn(packet.from, packet.to, kDiscardPort, kCableEchoId, 0);
}

std::optional<CablePacket> read_cable_packet(std::span<const std::uint8_t> bytes) {
  const auto ip = header_at<iphdr>(bytes, 0);
  // The later fragments of a user's ping could look like anything.
  if (!ip || ip->version != IPVERSION || ip->ihl != sizeof(iphdr) / 4 ||
      (ntohs(ip->frag_off) & ~kDontFragment) != 0) {
    return std::nullopt;
  }
  CablePacket packet{.from = Ipv4{ntohl(ip->saddr)}, .to = Ipv4{ntohl(ip->daddr)}};
  if (ip->protocol == IPPROTO_TCP) {
    const auto tcp = header_at<tcphdr>(bytes, sizeof(iphdr));
    if (!tcp || !tcp->syn || tcp->ack || tcp->source != htons(kDiscardPort)) return std::nullopt;
    packet.kind = CablePacket::Kind::TransitTest;
    return packet;
  }
  const auto icmp = header_at<icmphdr>(bytes, sizeof(iphdr));
  if (ip->protocol != IPPROTO_ICMP || !icmp || icmp->un.echo.id != htons(kCableEchoId)) return {};
  packet.number = ntohs(icmp->un.echo.sequence);
  if (icmp->type == ICMP_ECHOREPLY) {
    packet.kind = CablePacket::Kind::EchoReply;
    return packet;
  }
  packet.is_urgent = icmp->code == kUrgentCode;
  const bool has_message = packet.is_urgent || icmp->code == kRoutineCode;
  if (icmp->type != ICMP_ECHO || !has_message || ip->ttl != MAXTTL) return std::nullopt;
  packet.message.assign(bytes.begin() + kEchoHeaders, bytes.end());
  return packet;
}

PacketBytes make_arp_request(const CablePacket& request, std::uint16_t hardware_type,
                             std::span<const std::byte> own_address) {
  PacketBytes packet;
  append(packet,
         arphdr{htons(hardware_type), htons(ETH_P_IP),
                static_cast<std::uint8_t>(own_address.size()), sizeof(Ipv4), htons(ARPOP_REQUEST)});
  for (const std::byte byte : own_address) append(packet, byte);
  append(packet, htonl(bits(request.from)));
  packet.resize(packet.size() + own_address.size());
  append(packet, htonl(bits(request.to)));
  return packet;
}

std::optional<CablePacket> read_arp(std::span<const std::uint8_t> bytes) {
  const auto arp = header_at<arphdr>(bytes, 0);
  if (!arp || arp->ar_pro != htons(ETH_P_IP) || arp->ar_pln != sizeof(Ipv4)) return std::nullopt;
  const std::size_t sender = sizeof(arphdr) + arp->ar_hln;
  const auto from = header_at<std::uint32_t>(bytes, sender);
  const auto to = header_at<std::uint32_t>(bytes, sender + sizeof(Ipv4) + arp->ar_hln);
  if (!to) return std::nullopt;
  return CablePacket{arp->ar_op == htons(ARPOP_REPLY) ? CablePacket::Kind::ArpReply
                                                      : CablePacket::Kind::ArpRequest,
                     Ipv4{ntohl(*from)}, Ipv4{ntohl(*to)}};
}

}  // namespace mesh
