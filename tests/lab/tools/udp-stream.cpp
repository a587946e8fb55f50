// Times an outage to the millisecond. One program is both ends, as the lab's hosts share a kernel:
// that halves its load on the one CPU, and the kernel's own stamps tell when each packet arrived.
#include <arpa/inet.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <sched.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "sm/os/descriptor.hpp"
#include "tests/lab/tools/tool.hpp"

namespace {

constexpr const char* kUsage = R"(usage: udp-stream NAMESPACE ADDRESS NAMESPACE ADDRESS [MS [BYTES]]

Sends a numbered packet each way between two network namespaces, given as files, every
millisecond or every MS. It prints "flowing" once one has arrived each way, and counts from there.
After SIGTERM it waits for one more each way, and prints "sent=N lost=N longest_gap_ms=N".
It exits 1 if they have not come in ten seconds.
)";

using namespace std::chrono_literals;
using Clock = std::chrono::system_clock;  // That of the kernel's stamps.
using Number = std::uint32_t;

constexpr auto kPatience = 10s;
constexpr auto kReadingPeriod = 20ms;

volatile std::sig_atomic_t stopping = 0;

// What has come in one direction, since the first that did.
class Arrivals {
 public:
  void note(Number number, Clock::time_point at) {
    if (numbers_.empty()) latest_ = at;
    longest_gap_ = std::max(longest_gap_, at - latest_);
    latest_ = std::max(latest_, at);
    // A packet that took the old path may be overtaken.
    const auto place = std::ranges::lower_bound(numbers_, number);
    if (place == numbers_.end() || *place != number) numbers_.insert(place, number);
  }

  bool have_reached(Number number) const { return !numbers_.empty() && numbers_.back() >= number; }

  // Of the packets numbered from `first` to before `end`.
  Number lost(Number first, Number end) const {
    const auto arrived =
        std::ranges::lower_bound(numbers_, end) - std::ranges::lower_bound(numbers_, first);
    return end - first - static_cast<Number>(arrived);
  }

  Clock::duration longest_gap() const { return longest_gap_; }
  Clock::time_point latest() const { return latest_; }

 private:
  std::vector<Number> numbers_;  // Sorted.
  Clock::time_point latest_ = Clock::now();
  Clock::duration longest_gap_{};
};

sm::Descriptor socket_in(const std::string& name_space) {
  const sm::Descriptor file(lab::checked(::open(name_space.c_str(), O_RDONLY), name_space.c_str()));
  lab::checked(::setns(file.get(), CLONE_NEWNET), "setns");
  return sm::Descriptor(lab::checked(::socket(AF_INET, SOCK_DGRAM | SOCK_NONBLOCK, 0), "socket"));
}

class End {
 public:
  End(const std::string& name_space, const std::string& address) : socket_(socket_in(name_space)) {
    if (::inet_pton(AF_INET, address.c_str(), &address_.sin_addr) != 1) throw lab::BadUsage();
    auto* const name = reinterpret_cast<sockaddr*>(&address_);
    socklen_t size = sizeof address_;
    lab::checked(::bind(socket_.get(), name, size), "bind");
    lab::checked(::getsockname(socket_.get(), name, &size), "getsockname");
    set(SO_TIMESTAMPNS, 1);
    // Packets that wait at a dead cable must not hold back those that have a new route.
    set(SO_SNDBUFFORCE, 64 << 20);
    set(SO_RCVBUFFORCE, 64 << 20);
  }

  // A packet that the kernel refuses is lost like any other.
  void send(const std::vector<char>& packet, const End& to) const {
    ::sendto(socket_.get(), packet.data(), packet.size(), 0,
             reinterpret_cast<const sockaddr*>(&to.address_), sizeof to.address_);
  }

  void read_all() {
    for (;;) {
      Number number = 0;
      iovec start{&number, sizeof number};
      alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(timespec))> control{};
      msghdr message{.msg_iov = &start,
                     .msg_iovlen = 1,
                     .msg_control = control.data(),
                     .msg_controllen = control.size()};
      if (::recvmsg(socket_.get(), &message, 0) < 0) return;
      timespec stamp{};
      std::memcpy(&stamp, CMSG_DATA(reinterpret_cast<cmsghdr*>(control.data())), sizeof stamp);
      arrivals_.note(number, Clock::time_point(stamp.tv_sec * 1s + stamp.tv_nsec * 1ns));
    }
  }

  const Arrivals& arrivals() const { return arrivals_; }

 private:
  void set(int option, int value) const {
    lab::checked(::setsockopt(socket_.get(), SOL_SOCKET, option, &value, sizeof value), "option");
  }

  sm::Descriptor socket_;
  sockaddr_in address_{.sin_family = AF_INET};
  Arrivals arrivals_;
};

class Stream {
 public:
  Stream(const lab::Arguments& ends, Clock::duration period, std::size_t bytes)
      : one_(ends[0], ends[1]), other_(ends[2], ends[3]), period_(period), packet_(bytes) {}

  // Sends for a moment, and then reads what has come.
  void run_briefly() {
    for (const auto end = due_ + kReadingPeriod; due_ < end;) {
      std::this_thread::sleep_until(due_);
      std::memcpy(packet_.data(), &next_, sizeof next_);
      ++next_;
      one_.send(packet_, other_);
      other_.send(packet_, one_);
      // A turn that was missed is not made up for in a burst.
      due_ += period_ * (1 + (Clock::now() - due_) / period_);
    }
    one_.read_all();
    other_.read_all();
  }

  // Runs until a packet that is yet to be sent has arrived each way, or patience ends.
  bool await_flow() {
    const Number wanted = next_;
    for (const auto deadline = Clock::now() + kPatience; Clock::now() < deadline;) {
      run_briefly();
      if (one_.arrivals().have_reached(wanted) && other_.arrivals().have_reached(wanted)) {
        return true;
      }
    }
    return false;
  }

  Number next() const { return next_; }

  void print(Number first, Number end, bool is_flowing) const {
    Number lost = 0;
    Clock::duration gap{};
    for (const auto* arrivals : {&one_.arrivals(), &other_.arrivals()}) {
      lost += arrivals->lost(first, end);
      gap = std::max(gap, arrivals->longest_gap());
      if (!is_flowing) gap = std::max(gap, Clock::now() - arrivals->latest());
    }
    fmt::print("sent={} lost={} longest_gap_ms={}\n", 2 * (end - first), lost,
               std::chrono::round<std::chrono::milliseconds>(gap).count());
  }

 private:
  End one_;
  End other_;
  Clock::duration period_;
  std::vector<char> packet_;
  Number next_ = 0;
  Clock::time_point due_ = Clock::now();
};

int run(const lab::Arguments& arguments) {
  if (arguments.size() < 4 || arguments.size() > 6) throw lab::BadUsage();
  const int period_ms = arguments.size() > 4 ? std::stoi(arguments[4]) : 1;
  const auto bytes = arguments.size() > 5 ? std::stoul(arguments[5]) : sizeof(Number);
  if (period_ms < 1 || bytes < sizeof(Number)) throw lab::BadUsage();
  std::signal(SIGTERM, [](int) { stopping = 1; });

  Stream stream(arguments, period_ms * 1ms, bytes);
  if (!stream.await_flow()) throw std::runtime_error("nothing arrives");
  const Number first = stream.next();
  std::puts("flowing");
  std::fflush(stdout);
  while (stopping == 0) stream.run_briefly();
  const Number end = stream.next();
  const bool is_flowing = stream.await_flow();
  stream.print(first, end, is_flowing);
  return is_flowing ? 0 : 1;
}

}  // namespace

int main(int argc, char** argv) { return lab::run_tool(argc, argv, kUsage, run); }
