// From the marks in the hosts' journals to one timeline.
#include "mesh/meshctl/events/events.hpp"

#include <gmock/gmock.h>

#include "mesh/host/episode_log.hpp"
#include "tests/unit/apply/bench.hpp"

namespace mesh {
namespace {

using enum EventKind;
using testing::ElementsAre;

// By the host's letter. Times are in seconds.
using Journals = std::map<char, std::vector<Mark>>;

std::vector<std::string> told(const Journals& journals, std::int64_t since = 0) {
  Histories histories;
  for (const auto& [host, marks] : journals) {
    EpisodeLog log;
    for (const auto& [kind, link_id, time] : marks) log.add({kind, link_id, 1000 * time});
    histories[static_cast<std::size_t>(host - 'a')] = std::move(log).episodes(1000 * since);
  }
  std::vector<std::string> lines;
  for (const Event& event : timeline(plan_of(kTriangle), histories)) {
    lines.push_back(sentence_of(event));
  }
  return lines;
}

TEST(Events, JoinBothEndsOfAFaultUnderItsTruerCause) {
  EXPECT_THAT(told({{'a', {{Silent, 1, 100}, {Recovered, 1, 225}}},
                    {'b', {{NoCarrier, 1, 102}, {Recovered, 1, 226}, {Lossy, 2, 300}}}}),
              ElementsAre("link 1 (a:1 - b:2) lost its carrier; this lasted 2 min 5 s",
                          "link 2 (b:1 - c:2) lost packets; this still lasts"));
}

TEST(Events, KeepTwoFaultsOfOneCableApart) {
  const std::vector<Mark> twice{
      {Silent, 1, 10}, {Recovered, 1, 12}, {Silent, 1, 13}, {Recovered, 1, 20}};
  EXPECT_THAT(told({{'a', twice}, {'b', twice}}),
              ElementsAre("link 1 (a:1 - b:2) went silent; this lasted 2.0 s",
                          "link 1 (a:1 - b:2) went silent; this lasted 7.0 s"));
}

TEST(Events, BlameTheHostThatWasDown) {
  const std::vector<Mark> out{{NoCarrier, 1, 105}, {Recovered, 1, 200}};
  EXPECT_THAT(
      told({{'a', out}, {'b', {{Stopped, 0, 100}, {Booted, 0, 190}, {Recovered, 1, 200}}}}),
      ElementsAre("b rebooted; this lasted 1 min 30 s",
                  "link 1 (a:1 - b:2) lost its carrier while b was down; this lasted 1 min 35 s"));
  EXPECT_THAT(told({{'a', out}, {'b', {{Booted, 0, 190}}}}),
              ElementsAre(testing::HasSubstr("while b was down"),
                          "b booted, with no record of a shutdown"));
}

TEST(Events, BlameTheFirstOfTwoHostsToGoDown) {
  EXPECT_THAT(
      told({{'a', {{NoCarrier, 1, 105}, {Stopped, 0, 106}, {Booted, 0, 190}, {Recovered, 1, 200}}},
            {'b', {{Stopped, 0, 100}, {Booted, 0, 190}, {Recovered, 1, 200}}}}),
      testing::Contains(testing::HasSubstr("while b was down")));
}

TEST(Events, BlameNoRebootInTheMiddleOfALongFault) {
  EXPECT_THAT(told({{'a', {{NoCarrier, 1, 0}, {Recovered, 1, 9000}}},
                    {'b', {{Stopped, 0, 500}, {Booted, 0, 600}}}}),
              ElementsAre("link 1 (a:1 - b:2) lost its carrier; this lasted 2 h 30 min",
                          "b rebooted; this lasted 1 min 40 s"));
}

TEST(Events, IncludeWhatBeganBeforeTheTimeAskedFor) {
  EXPECT_THAT(told({{'a',
                     {{Silent, 1, 5},
                      {Recovered, 1, 6},
                      {Silent, 3, 7},
                      {Lossy, 1, 90},
                      {Recovered, 1, 110}}}},
                   100),
              ElementsAre("link 3 (c:1 - a:2) went silent; this still lasts",
                          "link 1 (a:1 - b:2) lost packets; this lasted 20 s"));
}

TEST(Events, HideNeitherAnotherCauseNorALastingFaultInARun) {
  std::vector<Mark> flaps;
  for (const int time : {0, 100, 200, 300}) {
    flaps.insert(flaps.end(),
                 {{time == 100 ? NoCarrier : Lossy, 1, time}, {Recovered, 1, time + 5}});
  }
  Journals journals{{'a', flaps}, {'b', flaps}};
  journals['a'].push_back({Silent, 1, 400});
  EXPECT_THAT(told(journals),
              ElementsAre(testing::HasSubstr("lost its carrier, among other faults, 4 times"),
                          "link 1 (a:1 - b:2) went silent; this still lasts"));
}

TEST(Events, NameTheHostsOfOneApplyTogether) {
  EXPECT_THAT(told({{'a', {{Applied, 0, 5}}}, {'c', {{Applied, 0, 9}, {Drained, 7, 50}}}}),
              ElementsAre("a, c took a new plan", "link 7 (c) was drained"));
}

TEST(Events, OfAMonthOfFlappingAreOneLine) {
  Journals journals;
  int flaps = 0;
  for (std::int64_t time = 0; time < std::int64_t{30} * 86400;
       time += 20 + flaps * 37 % 200, ++flaps) {
    for (const char host : {'a', 'b'}) {
      if (host == 'b' && flaps % 7 == 3) continue;
      journals[host].insert(journals[host].end(), {{Silent, 1, time}, {Recovered, 1, time + 9}});
    }
  }
  EXPECT_THAT(told(journals),
              ElementsAre(testing::StartsWith("link 1 (a:1 - b:2) went silent, " +
                                              std::to_string(flaps) + " times until 1970-01-3")));
}

TEST(Events, OfNoKindAreLostOnTheWay) {
  for (int kind = 0; kind <= static_cast<int>(Booted); ++kind) {
    const Episode episode{static_cast<EventKind>(kind), 3, 5, std::nullopt, 7, 11};
    const Reply reply = decode_reply(encode_reply(reply::History{{episode}}));
    EXPECT_THAT(std::get<reply::History>(reply).episodes, ElementsAre(episode));
  }
}

}  // namespace
}  // namespace mesh
