// Shows who can pass for a neighbour's meshd, by sending its probes again.
#include <arpa/inet.h>
#include <fmt/ranges.h>
#include <netinet/in.h>
#include <netinet/ip_icmp.h>
#include <sys/socket.h>

#include <chrono>
#include <cstdint>
#include <iostream>
#include <thread>

#include "sm/os/descriptor.hpp"
#include "tests/lab/tools/tool.hpp"

namespace {

constexpr const char* kUsage = R"(usage: echo-replay record INTERFACE COUNT >FILE
       echo-replay raw|ping FROM TO <FILE

`record` keeps so many of the echo requests that arrive with a code other than 0, as meshd's have.
The others send them again, one every 10 ms and with a TTL of 255. A raw socket needs root, and
takes any address for FROM. A ping socket needs no privilege, and gets code 0 where it refuses more.
)";

using namespace std::chrono_literals;
using Message = std::vector<std::uint8_t>;  // From ICMP's header on.

constexpr std::size_t kCodeAt = 1;

sm::Descriptor open_icmp_socket(int type) {
  return sm::Descriptor(lab::checked(::socket(AF_INET, type, IPPROTO_ICMP), "socket"));
}

template <typename Value>
void set_option(const sm::Descriptor& socket, int level, int name, const Value& value) {
  lab::checked(::setsockopt(socket.get(), level, name, &value, sizeof value), "setsockopt");
}

void record(const std::string& interface, int count) {
  const auto socket = open_icmp_socket(SOCK_RAW);
  set_option(socket, SOL_SOCKET, SO_RCVTIMEO, timeval{.tv_sec = 10});
  lab::checked(::setsockopt(socket.get(), SOL_SOCKET, SO_BINDTODEVICE, interface.data(),
                            static_cast<socklen_t>(interface.size())),
               interface.c_str());
  for (Message packet(IP_MAXPACKET); count > 0;) {
    const auto size = lab::checked(::recv(socket.get(), packet.data(), packet.size(), 0), "recv");
    const Message message(packet.begin() + 4L * (packet[0] & 0xf), packet.begin() + size);
    if (message.at(0) != ICMP_ECHO || message.at(kCodeAt) == 0) continue;
    fmt::print("{:02x}\n", fmt::join(message, ""));
    --count;
  }
}

Message from_hex(const std::string& line) {
  Message message;
  for (std::size_t at = 0; at < line.size(); at += 2) {
    message.push_back(static_cast<std::uint8_t>(std::stoul(line.substr(at, 2), nullptr, 16)));
  }
  return message;
}

sockaddr_in address_of(const std::string& text) {
  sockaddr_in address{.sin_family = AF_INET};
  if (::inet_pton(AF_INET, text.c_str(), &address.sin_addr) != 1) throw lab::BadUsage();
  return address;
}

void replay(int type, const sockaddr_in& from, const sockaddr_in& to) {
  const auto socket = open_icmp_socket(type);
  set_option(socket, SOL_IP, IP_TTL, MAXTTL);
  if (type == SOCK_RAW) set_option(socket, SOL_IP, IP_TRANSPARENT, 1);
  lab::checked(::bind(socket.get(), reinterpret_cast<const sockaddr*>(&from), sizeof from), "bind");
  const auto send = [&](const Message& message) {
    return ::sendto(socket.get(), message.data(), message.size(), 0,
                    reinterpret_cast<const sockaddr*>(&to), sizeof to);
  };
  for (std::string line; std::getline(std::cin, line); std::this_thread::sleep_for(10ms)) {
    Message message = from_hex(line);
    if (send(message) >= 0) continue;
    if (type == SOCK_RAW || errno != EINVAL) lab::checked(-1, "send");
    message.at(kCodeAt) = 0;
    lab::checked(send(message), "send");
  }
}

int run(const lab::Arguments& arguments) {
  if (arguments.size() != 3) throw lab::BadUsage();
  const std::string& verb = arguments[0];
  if (verb == "record") {
    record(arguments[1], std::stoi(arguments[2]));
  } else if (verb == "raw" || verb == "ping") {
    replay(verb == "raw" ? SOCK_RAW : SOCK_DGRAM, address_of(arguments[1]),
           address_of(arguments[2]));
  } else {
    throw lab::BadUsage();
  }
  return 0;
}

}  // namespace

int main(int argc, char** argv) { return lab::run_tool(argc, argv, kUsage, run); }
