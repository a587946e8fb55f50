#include <gmock/gmock.h>

#include "mesh/base/error.hpp"
#include "mesh/meshctl/drain/decide.hpp"
#include "mesh/meshctl/rerouting.hpp"
#include "mesh/meshctl/status.hpp"
#include "mesh/protocol/drains_file.hpp"
#include "tests/unit/apply/bench.hpp"

namespace mesh {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kSquare = "links: [[a:1, b:2], [b:1, c:2], [c:1, d:2], [d:1, a:2]]\n";

struct Drainable {
  explicit Drainable(const char* yaml) : plan(plan_of(yaml)), bench(yaml) {
    bench.run(yaml);
    hold({});
  }

  void hold(const Drains& drains) {
    for (const Host& host : plan.hosts) {
      if (!host.managed()) continue;
      bench.host(host.name[0]).drains = drains;
      bench.host(host.name[0]).meshd->drains_serial = drains.serial;
    }
  }

  HostAnswers answers() { return bench.answers(plan); }

  std::vector<std::string> drain(const DrainTarget& target) {
    const DrainDecision decision = decide_drain(plan, answers(), target, 60);
    hold(decision.drains);
    return decision.warnings;
  }

  std::string refusal_of(const DrainTarget& target) try {
    drain(target);
    return "none";
  } catch (const Refusal& refusal) {
    return refusal.what();
  }

  Plan plan;
  Bench bench;
};

TEST(Drain, AnUnmanagedHostKeepsAWayToo) {
  Drainable mesh{
      "hosts: {a: , b: , n: {managed: false, address: 10.77.0.9}}\n"
      "links: [[a:1, b:2], [a:2, n:1], [b:1, n:2]]\n"};
  EXPECT_THAT(mesh.drain({.host = 0}), testing::IsEmpty());
  mesh.hold({});
  mesh.bench.host('b').meshd->links.back().health = LinkHealth::NoCarrier;
  EXPECT_THAT(mesh.refusal_of({.host = 0}), HasSubstr("no working path is left from b to n"));
}

TEST(Drain, RefusesToPartTheMesh) {
  EXPECT_THAT(Drainable{"links: [[a:1, b:2], [b:1, c:2]]"}.refusal_of({.link = 0}),
              HasSubstr("from a to b"));
  EXPECT_THAT(Drainable{"links: [[a:1, b:2], [b:1, c:2]]"}.refusal_of({.host = 1}),
              HasSubstr("from a to c"));
  for (const char* yaml : {kTriangle, kSquare}) {
    Drainable mesh{yaml};
    mesh.drain({.link = 0});
    EXPECT_THAT(mesh.refusal_of({.link = 1}), HasSubstr("no working path is left"));
    EXPECT_THAT(mesh.refusal_of({.host = 2}), HasSubstr("no working path is left"));
    EXPECT_EQ(mesh.refusal_of({.host = 0}), "none");
  }
}

TEST(Drain, CountsABrokenCableAsNoPathButLetsItBeDrained) {
  Drainable mesh{kTriangle};
  mesh.bench.silence("a:1", "b:2");
  EXPECT_THAT(mesh.refusal_of({.link = 1}), HasSubstr("no working path is left"));
  EXPECT_EQ(mesh.refusal_of({.link = 0}), "none");
}

TEST(Drain, KnowsThatASickOrDrainedCableMayBeTheLastPath) {
  Drainable pair{"links: [[a:1, b:1]]"};
  pair.bench.host('a').meshd->links[0].health = LinkHealth::Settling;
  EXPECT_THAT(pair.refusal_of({.link = 0}), HasSubstr("no working path is left"));

  Drainable mesh{kTriangle};
  mesh.drain({.link = 0});
  mesh.bench.host('b').meshd->links[1].health = LinkHealth::NoCarrier;
  EXPECT_THAT(mesh.refusal_of({.link = 0}), HasSubstr("no working path is left"));
  EXPECT_THAT(mesh.refusal_of({.host = 0}), HasSubstr("no working path is left"));
}

TEST(Drain, SendsNoTrafficIntoAHostThatDropsIt) {
  Drainable mesh{kTriangle};
  mesh.bench.trial('a', Trial::Path::Transit, 'b').reach = {};
  mesh.bench.trial('b', Trial::Path::Transit, 'a').reach = {};
  EXPECT_THAT(mesh.refusal_of({.link = 0}), HasSubstr("no working path is left from a to b"));
}

TEST(Drain, TakesNoHostForOffWhoseCablesAnswer) {
  Drainable mesh{kTriangle};
  EXPECT_THROW(decide_drain(mesh.plan, mesh.bench.answers(mesh.plan, "ab"), {.host = 2}, 0),
               Refusal);
  for (const char host : {'a', 'b'}) {
    mesh.bench.host(host).meshd->links[1].health = LinkHealth::NoCarrier;
  }
  EXPECT_NO_THROW(decide_drain(mesh.plan, mesh.bench.answers(mesh.plan, "ab"), {.host = 2}, 0));
}

TEST(Drain, SaysWhatBecomesOfRdma) {
  EXPECT_THAT(Drainable{kTriangle}.drain({.link = 0}),
              ElementsAre(HasSubstr("the only cable for RDMA")));
  EXPECT_THAT(Drainable{"links: [[a:1, b:1], [a:2, b:2]]"}.drain({.link = 0}),
              ElementsAre(HasSubstr("new ones take link 2")));
}

TEST(Drain, ThatAHostHasMissedIsNamedAndMended) {
  Drainable mesh{kTriangle};
  mesh.drain({.host = 1});
  EXPECT_TRUE(judge(mesh.plan, mesh.answers()).healthy);
  EXPECT_THAT(status_table(mesh.plan, judge(mesh.plan, mesh.answers()), false, false),
              HasSubstr("b: it has been drained since 1970-01-01T00:01:00Z"));
  mesh.bench.host('a').drains = Drains{};
  EXPECT_EQ(judge(mesh.plan, mesh.answers()).hosts[0].value().cause, Cause::DrainsDiffer);
  EXPECT_THAT(hosts_behind(mesh.answers(), decide(mesh.plan, mesh.answers(), {}).drains),
              ElementsAre(0));
}

TEST(Drain, DoesNotPassToAnotherCableWithTheSameId) {
  Drainable mesh{kTriangle};
  mesh.drain({.link = 2});
  EXPECT_THAT(within(plan_of(kSquare), latest_drains(mesh.answers())).list, testing::IsEmpty());
}

TEST(Drain, NeedsNoApplyOnARingThatStillRunsBird) {
  Drainable mesh{kSquare};
  for (const char host : {'a', 'b', 'c', 'd'}) {
    mesh.bench.host(host).plan->mesh.routing = Routing::Bird;
  }
  mesh.plan.routing = Routing::Static;  // As the topology of a ring from before 0.3.0 now reads.
  EXPECT_EQ(mesh.refusal_of({.link = 0}), "none");
}

TEST(Drains, AreStoredWholeOrRefused) {
  const Drains drains{3, {{{"a", "b"}, 1, {"a:1", "b:1"}, 60}, {{"c"}, 0, {}, 70}}};
  const std::string text = encode_drains(drains);
  EXPECT_EQ(decode_drains(text), drains);
  for (std::size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_THROW(decode_drains(text.substr(0, size)), Error);
  }
  EXPECT_THROW(decode_drains(R"({"format": 2})"), NewerFormat);
}

}  // namespace
}  // namespace mesh
