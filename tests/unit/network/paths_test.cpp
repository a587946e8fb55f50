// Which way is the cheapest, and when a host may take it.
#include <gmock/gmock.h>

#include <functional>
#include <random>

#include "tests/unit/network/model.hpp"

namespace mesh::model {
namespace {

Ipv4 host_at(std::size_t index) { return Ipv4{0x0a4d'0001 + static_cast<std::uint32_t>(index)}; }

// From host 0 to host 3, through host 1 or host 2.
const HostPlan kSquare = plan_of(4, {{0, 1}, {1, 3}, {0, 2}, {2, 3}});

Ipv4 first_hop_to_far_corner(const MeshState& state) {
  return Graph{kSquare, state}.ways().at(host_at(3)).front().neighbour;
}

TEST(Paths, EachTroubleOutweighsAllThatAreMilder) {
  using Trouble = std::function<void(MeshState&, std::size_t middle)>;
  const auto at_far_corner = [](auto change) -> Trouble {
    return
        [=](MeshState& state, std::size_t middle) { change(state[host_at(3)].ends[middle - 1]); };
  };
  const std::vector<Trouble> mildest_first{
      [](MeshState&, std::size_t) {},
      at_far_corner([](EndState& end) { end.mtu = 1500; }),
      [](MeshState& state, std::size_t middle) { state[host_at(middle)].is_drained = true; },
      at_far_corner([](EndState& end) { end.liveness = Liveness::Settling; }),
      at_far_corner([](EndState& end) { end.loss_percent = 2; }),
      at_far_corner([](EndState& end) { end.loss_percent = 9; }),
      [](MeshState& state, std::size_t middle) { state.erase(host_at(middle)); },
      [](MeshState& state, std::size_t middle) { state[host_at(middle)].is_leaving = true; },
      at_far_corner([](EndState& end) { end.loses_large = true; }),
      at_far_corner([](EndState& end) { end.neighbour_forwards = false; }),
      [](MeshState& state, std::size_t middle) {
        state[host_at(0)].ends[middle - 1].liveness = Liveness::Down;
      }};
  for (std::size_t worse = 1; worse < mildest_first.size(); ++worse) {
    for (std::size_t milder = 0; milder < worse; ++milder) {
      for (const std::size_t better_middle : {1U, 2U}) {
        MeshState state = state_of(kSquare, all_links(kSquare));
        mildest_first[milder](state, better_middle);
        mildest_first[worse](state, 3 - better_middle);
        EXPECT_EQ(first_hop_to_far_corner(state), host_at(better_middle)) << milder << ' ' << worse;
      }
    }
  }
}

TEST(Paths, WhatAHostSaidCountsOnlyWhileANeighbourHearsIt) {
  MeshState state = state_of(kSquare, all_links(kSquare));
  state[host_at(3)].ends[0].liveness = Liveness::Down;
  EXPECT_EQ(first_hop_to_far_corner(state), host_at(2));
  state[host_at(1)].ends[1].has_adjacency = state[host_at(2)].ends[1].has_adjacency = false;
  EXPECT_EQ(first_hop_to_far_corner(state), host_at(1));
}

TEST(Paths, ACableThatOnlyOneEndHasInItsPlanIsDead) {
  MeshState state = state_of(kSquare, all_links(kSquare));
  state[host_at(3)].ends.erase(state[host_at(3)].ends.begin());
  EXPECT_EQ(first_hop_to_far_corner(state), host_at(2));
}

TEST(Paths, AreTheSameInBothDirections) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    std::mt19937 random(seed);
    std::vector<Cable> cables;
    for (std::size_t host = 1; host < 8; ++host) {
      for (int count = 0; count < 2; ++count) cables.push_back({random() % host, host});
    }
    HostPlan plan = plan_of(8, cables);
    const MeshState state = state_of(plan, all_links(plan));
    std::map<Ipv4, Ways> ways;
    for (; plan.self < 8; ++plan.self) ways[host_at(plan.self)] = Graph{plan, state}.ways();
    const auto path = [&](Ipv4 from, Ipv4 to) {
      std::set<Ipv4> cables_taken;
      for (; from != to; from = ways[from][to].front().neighbour) {
        cables_taken.insert(Cidr{ways[from][to].front().cable, 30}.network().address);
      }
      return cables_taken;
    };
    for (const auto& [to, all] : ways[host_at(0)]) {
      EXPECT_EQ(path(host_at(0), to), path(to, host_at(0))) << "seed " << seed;
    }
  }
}

TEST(Paths, AvoidACableThatWasDeadWhenItsEndsFellSilent) {
  const HostPlan ring = plan_of(5, {{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}});
  MeshState state = state_of(ring, {1, 3, 4, 5}, {2});
  for (EndState& end : state[host_at(0)].ends) end.has_adjacency = false;
  EXPECT_EQ(Graph(ring, state).ways().at(host_at(2)).front().neighbour, host_at(4));
}

struct Corner {
  explicit Corner(HostPlan mesh) : plan(std::move(mesh)) { step(Word::Ready); }

  bool step(Word word) {
    const Graph graph{plan, state};
    return advance(hops, host_at(3), graph.ways().at(host_at(3)), {host_at(1), host_at(2)}, graph,
                   [&](Ipv4) { return word; });
  }
  Ipv4 cable_to(std::size_t host) const { return state.at(host_at(0)).ends[host - 1].near; }

  HostPlan plan;
  MeshState state = state_of(plan, all_links(plan));
  NextHops hops;
};

TEST(NextHops, APlannedChangeWaitsForTheNeighboursWord) {
  Corner corner{kSquare};
  const NextHops before = corner.hops;
  corner.state[host_at(1)].is_drained = true;
  EXPECT_FALSE(corner.step(Word::Pending));
  EXPECT_EQ(corner.hops, before);
  EXPECT_TRUE(corner.step(Word::Ready));
  EXPECT_EQ(corner.hops.own.front().cable, corner.cable_to(2));
}

TEST(NextHops, OnlyTheHostsOwnPacketsLeaveABrokenPathAtOnce) {
  Corner corner{kSquare};
  const NextHops before = corner.hops;
  corner.state[host_at(1)].ends[1].liveness = Liveness::Down;
  EXPECT_FALSE(corner.step(Word::Pending));
  EXPECT_EQ(corner.hops.own.front().cable, corner.cable_to(2));
  EXPECT_EQ(corner.hops.forwarded, before.forwarded);
}

TEST(NextHops, StayAsTheyAreWhileEveryWayIsDead) {
  Corner corner{kSquare};
  const NextHops before = corner.hops;
  for (EndState& end : corner.state[host_at(1)].ends) end.liveness = Liveness::Down;
  corner.state[host_at(2)].ends[1].liveness = Liveness::Down;
  EXPECT_FALSE(corner.step(Word::Ready));
  EXPECT_EQ(corner.hops, before);
}

TEST(NextHops, AWorkingRouteWaitsForASilentNeighbour) {
  Corner corner{kSquare};
  const NextHops before = corner.hops;
  corner.state[host_at(1)].is_drained = true;
  EXPECT_FALSE(corner.step(Word::Silent));
  EXPECT_EQ(corner.hops, before);
}

TEST(NextHops, ASilentNeighbourIsTakenOnlyWhereNothingCanComeBack) {
  Corner ring{kSquare};
  ring.hops = {};
  EXPECT_TRUE(ring.step(Word::Silent));
  EXPECT_EQ(ring.hops.forwarded->at(host_at(2)).front().cable, ring.cable_to(1));
  EXPECT_EQ(ring.hops.forwarded->at(host_at(1)).front().cable, ring.cable_to(2));

  Corner with_chord{plan_of(4, {{0, 1}, {1, 3}, {0, 2}, {2, 3}, {1, 2}})};
  with_chord.hops = {};
  EXPECT_FALSE(with_chord.step(Word::Silent));
}

}  // namespace
}  // namespace mesh::model
