// Whatever comes from a cable, its readers stay within it, a hello means what its bytes say, and
// routes can be made from any state that a neighbour sends.
#include <algorithm>
#include <cstdint>
#include <cstdlib>

#include "mesh/os/packets.hpp"
#include "mesh/protocol/hello.hpp"
#include "mesh/routing/next_hops.hpp"

namespace {

using namespace mesh;

// The fuzzer would seldom hit on the same address twice.
Ipv4 one_of_a_few(Ipv4 address) { return Ipv4{bits(address) % 6}; }

void choose_routes(const Hello& hello) {
  HostPlan plan{.mesh = {.hosts = {{"a", 1, Ipv4{0}}, {"b", 2, Ipv4{1}}}, .links = {{.id = 1}}},
                .wiring = {{}}};
  plan.mesh.links[0].ends[1].host = 1;
  MeshState state;
  for (HostState said : hello.states) {
    said.host = one_of_a_few(said.host);
    for (EndState& end : said.ends) {
      for (Ipv4* address : {&end.near, &end.far, &end.neighbour}) *address = one_of_a_few(*address);
    }
    state[said.host] = said;
  }
  const Graph graph{plan, state};
  graph.transit_tests();
  for (const auto& [host, ways] : graph.ways()) {
    NextHops hops;
    advance(hops, host, ways, {Ipv4{1}, Ipv4{2}}, graph, [](Ipv4) { return Word::Silent; });
    if (host == Ipv4{0} || hops.own.empty()) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::span bytes{data, size};
  read_arp(bytes);
  const auto packet = read_cable_packet(bytes);
  if (packet && !packet->message.empty() && (data[8] != 255 || data[21] == 0)) std::abort();
  if (const auto hello = decode_hello(bytes)) {
    const auto again = encode_hello(*hello);
    if (!std::ranges::equal(again, bytes.first(again.size()))) std::abort();
    choose_routes(*hello);
  }
  return 0;
}
