// The bytes that meshd puts on a cable, and which of those that come it believes.
#include "mesh/protocol/hello.hpp"

#include <gmock/gmock.h>
#include <linux/if_arp.h>

#include "mesh/os/packets.hpp"

namespace mesh {
namespace {

const Hello kHello{.progress = {0x0102030405060708, {Ipv4{3}, Ipv4{4}}, true},
                   .mtu = 9000,
                   .wants_answer = true,
                   .answers = 7,
                   .states = {{Ipv4{1},
                               9,
                               true,
                               false,
                               true,
                               {{Ipv4{5}, Ipv4{6}, Ipv4{2}, 1, 1500, Liveness::ArpOnly, 4}}}}};

const CablePacket kEcho{.from = Ipv4{0x0a4d'1001},
                        .to = Ipv4{0x0a4d'1002},
                        .number = 5,
                        .is_urgent = true,
                        .message = encode_hello(kHello)};

TEST(Hello, IsReadAsItWasWrittenWhateverPadsIt) {
  std::vector<std::uint8_t> bytes = encode_hello(kHello);
  EXPECT_EQ(bytes.size(), encoded_size(kHello));
  EXPECT_THAT(std::vector(bytes.begin(), bytes.begin() + 11),
              testing::ElementsAre(1, 1, 2, 3, 4, 5, 6, 7, 8, 0, 2));
  EXPECT_EQ(decode_hello(bytes), kHello);
  bytes.resize(1400);
  EXPECT_EQ(decode_hello(bytes), kHello);
}

TEST(Hello, IsRefusedWholeIfCutShortOrOfAnotherFormat) {
  std::vector<std::uint8_t> bytes = encode_hello(kHello);
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    EXPECT_EQ(decode_hello(std::span{bytes}.first(size)), std::nullopt) << size;
  }
  bytes[0] = 2;
  EXPECT_EQ(decode_hello(bytes), std::nullopt);
}

TEST(CablePackets, AnEchoAndATestAreReadAsTheyWereMade) {
  EXPECT_EQ(read_cable_packet(make_cable_packet(kEcho)), kEcho);
  const CablePacket test{CablePacket::Kind::TransitTest, kEcho.from, kEcho.to};
  EXPECT_EQ(read_cable_packet(make_cable_packet(test)), test);
}

TEST(CablePackets, NoMessageIsTakenFromWhatAUserOrAFarSenderCanSend) {
  const auto changed = [](std::size_t offset, std::uint8_t value) {
    std::vector<std::uint8_t> bytes = make_cable_packet(kEcho);
    bytes.at(offset) = value;
    const auto packet = read_cable_packet(bytes);
    return packet ? packet->message : std::vector<std::uint8_t>{};
  };
  EXPECT_THAT(changed(21, 0), testing::IsEmpty()) << "a ping socket's code";
  EXPECT_THAT(changed(8, 254), testing::IsEmpty()) << "forwarded";
  EXPECT_THAT(changed(7, 1), testing::IsEmpty()) << "a later fragment";
  EXPECT_THAT(changed(0, 0x46), testing::IsEmpty()) << "IP options";
  EXPECT_THAT(changed(20, 0), testing::IsEmpty()) << "a reply, which repeats what it was sent";
  EXPECT_EQ(changed(21, kRoutineCode), kEcho.message);
}

TEST(CablePackets, ArpIsReadWithHardwareAddressesOfAnyLength) {
  const CablePacket request{CablePacket::Kind::ArpRequest, kEcho.from, kEcho.to};
  for (const std::size_t length : {6U, 20U}) {
    auto bytes = make_arp_request(request, ARPHRD_INFINIBAND, std::vector<std::byte>(length));
    EXPECT_EQ(read_arp(bytes), request);
    bytes.pop_back();
    EXPECT_EQ(read_arp(bytes), std::nullopt);
  }
}

}  // namespace
}  // namespace mesh
