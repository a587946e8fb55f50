#include "mesh/topology/edit.hpp"

#include <gmock/gmock.h>

#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

std::string edited(const std::string& text, const std::string& wanted) {
  return edit_topology(text, read_topology(wanted, "w"), {{4, "# new\n"}});
}

const std::string kFile = R"(# The rack.
mtu: 2044   # old cards
links:
  # top
  - [a:1, b:2]  # red
  - [b:1, c:2]  # green

  # bottom
  - [c:1, a:2]
# The end.
)";

TEST(EditTopology, OnlyTheLineOfAMovedPlugChanges) {
  std::string wanted = kFile;
  wanted.replace(wanted.find("[b:1, c:2]"), 10, "{id: 2, endpoints: [b:1, c:3]}");
  EXPECT_EQ(edited(kFile, wanted), wanted);
  EXPECT_EQ(edited(kFile, kFile), kFile);
}

TEST(EditTopology, ALostCableBecomesACommentAndTheOthersKeepTheirIds) {
  EXPECT_EQ(edited(kFile,
                   "mtu: 2044\nlinks: [[a:1, b:2], {id: 3, endpoints: [c:1, a:2]}, "
                   "{id: 4, endpoints: [b:1, d:2]}]"),
            R"(# The rack.
mtu: 2044   # old cards
links:
  # top
  - [a:1, b:2]  # red
  # - [b:1, c:2]  # green

  # bottom
  - {id: 3, endpoints: [c:1, a:2]}
  # new
  - {id: 4, endpoints: [b:1, d:2]}
# The end.
)");
}

TEST(EditTopology, AnyLayoutKeepsItsMeaningAndItsComments) {
  // NOLINTBEGIN(bugprone-suspicious-missing-comma)
  const std::string layouts[] = {
      "# one\nlinks: [[a:1, b:2], [b:1, c:2], [c:1, a:2]] # two\n# three",
      "# one\nhosts: [a, b, c] # two\nlinks:\n- [a:1, b:2]\n- [b:1, c:2]\n- [c:1, a:2] # three\n",
      "links: # one\n  - endpoints:\n      - a:1 # two\n      - b:2\n  - [b:1, c:2]\n  -\n    "
      "[c:1, a:2]\n"
      "hosts:\n  a:\n  b: # three\n    id: 2\n  c:\n",
      "{links: [[a:1, b:2], # one\n [b:1, c:2], # two\n [c:1, a:2]]} # three\n",
      "\xef\xbb\xbf---\r\n# one\r\nlinks:\r\n- [a:1, b:2] # two\r\n- [b:1, c:2]\r\n- [c:1, "
      "a:2]\r\n# three\r\n...\r\n",
      "x-l: &l # one\n- [a:1, b:2] # two\n- [b:1, c:2]\n- [c:1, a:2]\nlinks: *l # three\n"};
  // NOLINTEND(bugprone-suspicious-missing-comma)
  const std::string changes[] = {
      "links: [[a:3, b:2], [b:1, c:2], [c:1, a:2]]", "links: [[a:1, x:2], [x:1, c:2], [c:1, a:2]]",
      "hosts: {b: {id: 2}, c: {id: 3}}\nlinks: [{id: 2, endpoints: [b:1, c:2]}]",
      "links: [[a:1, b:2], [b:1, c:2], [c:1, a:2], {endpoints: [d:eth0, a:eth0], medium: "
      "ethernet}]"};
  for (const std::string& layout : layouts) {
    for (const std::string& change : changes) {
      const std::string text = edited(layout, change);
      EXPECT_EQ(read_topology(text, "t"), read_topology(change, "c")) << text;
      EXPECT_LT(text.find("# one"), text.find("# three")) << text;
      for (const char* comment : {"# one", "# two", "# three"}) {
        EXPECT_THAT(text, testing::HasSubstr(comment));
      }
      EXPECT_EQ(text.find('\r') == text.npos, layout.find('\r') == layout.npos) << text;
    }
  }
}

}  // namespace
}  // namespace mesh
