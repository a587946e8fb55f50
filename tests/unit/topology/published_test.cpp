// What the project publishes about the file is true: its examples, its docs and its schema.
#include <fmt/format.h>
#include <gmock/gmock.h>
#include <yaml-cpp/yaml.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <set>

#include "mesh/base/text.hpp"
#include "mesh/os/child.hpp"
#include "mesh/os/files.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;
using Texts = std::set<std::string>;

constexpr const char* kSchema = SOURCE_DIR "/config/topology.schema.json";
constexpr const char* kValidator = "/usr/bin/jsonschema";  // From python3-jsonschema.

// Types plain scalars and resolves a merge key, as an editor does before it applies a schema.
std::string to_json(const YAML::Node& node) {
  if (node.IsNull()) return "null";
  if (node.IsScalar()) {
    const std::string& text = node.Scalar();
    const bool typed = parse_number<long>(text) || text == "true" || text == "false";
    return typed && node.Tag() == "?" ? text : '"' + text + '"';
  }
  std::string items;
  for (const auto& item : node) {
    if (!items.empty()) items += ',';
    if (node.IsSequence()) {
      items += to_json(item);
    } else if (const std::string value = to_json(item.second); item.first.Scalar() == "<<") {
      items += value.substr(1, value.size() - 2);
    } else {
      items += fmt::format("\"{}\":{}", item.first.Scalar(), value);
    }
  }
  return node.IsMap() ? '{' + items + '}' : '[' + items + ']';
}

Texts accepted_by_schema(const Texts& topologies) {
  std::string name = testing::TempDir() + "schema-XXXXXX";
  const fs::path folder = ::mkdtemp(name.data());
  const auto file_of = [&folder](const std::string& yaml) { return folder / digest(yaml); };
  Command command{kValidator, "--output=pretty", kSchema};
  for (const std::string& yaml : topologies) {
    std::ofstream{file_of(yaml)} << to_json(YAML::Load(yaml));
    command.push_back("--instance=" + file_of(yaml).string());
  }
  Child validator{command};
  Texts lines;
  while (const auto line = validator.read_line(deadline_in(std::chrono::minutes{1}))) {
    lines.insert(*line);
  }
  fs::remove_all(folder);
  Texts accepted = topologies;
  std::erase_if(accepted, [&](const std::string& yaml) {
    return !lines.contains("===[SUCCESS]===(" + file_of(yaml).string() + ")===");
  });
  return accepted;
}

std::string message_for(const std::string& yaml) {
  try {
    read_topology(yaml, "t");
  } catch (const InvalidTopology& error) {
    return error.what();
  }
  return {};
}

// Returns those that both accept.
Texts expect_agreement(const Texts& topologies) {
  Texts accepted = accepted_by_schema(topologies);
  for (const std::string& yaml : topologies) {
    EXPECT_EQ(accepted.contains(yaml), message_for(yaml).empty()) << yaml << '\n'
                                                                  << message_for(yaml);
  }
  return accepted;
}

TEST(Examples, EachIsValidAndSoIsItsStoredCopy) {
  Texts names;
  Texts topologies;
  for (const auto& file : fs::directory_iterator(SOURCE_DIR "/examples")) {
    if (file.is_directory()) continue;
    names.insert(file.path().stem());
    topologies.insert(read_file(file.path()).value());
    topologies.insert(write_topology(load_topology(file.path())));
  }
  EXPECT_EQ(expect_agreement(topologies), topologies);
  EXPECT_THAT(names,
              testing::IsSupersetOf({"pair", "parallel-cables", "triangle", "full-mesh-of-four",
                                     "ring", "unmanaged-nas", "proxmox-triangle", "three-sparks",
                                     "thunderbolt-ring", "mixed"}));
}

TEST(Docs, EachYamlBlockIsAValidTopology) {
  std::vector<fs::path> pages{fs::directory_iterator(SOURCE_DIR), fs::directory_iterator()};
  pages.insert(pages.end(), fs::recursive_directory_iterator(SOURCE_DIR "/docs"), {});
  constexpr std::string_view kFence = "```yaml\n";
  Texts blocks;
  for (const fs::path& page : pages) {
    if (page.extension() != ".md") continue;
    const std::string text = read_file(page).value();
    for (auto at = text.find(kFence); at != std::string::npos; at = text.find(kFence, at)) {
      at += kFence.size();
      const std::string yaml = text.substr(at, text.find("```", at) - at);
      EXPECT_EQ(message_for(yaml), "") << page << '\n' << yaml;
      blocks.insert(yaml);
    }
  }
  EXPECT_FALSE(blocks.empty());
  expect_agreement(blocks);
}

// One of the file's three kinds of map, in a file with room in its networks for any id.
struct Level {
  Texts keys;  // The schema's.
  std::string before, after;

  std::string with(const std::string& key, const std::string& value) const {
    return fmt::format("{}{}: {}{}", before, key, value, after);
  }
};

std::vector<Level> levels() {
  const auto keys_of = [](const YAML::Node& schema) {
    Texts keys;
    for (const auto& property : schema["properties"]) keys.insert(property.first.Scalar());
    return keys;
  };
  const YAML::Node schema = YAML::LoadFile(kSchema);
  const std::string roomy = "{host_network: 11.0.0.0/8, link_network: 12.0.0.0/8, ";
  return {
      {keys_of(schema), "{links: [[a:1, b:1]], ", "}"},
      {keys_of(schema["definitions"]["host"]),
       roomy + "links: [[a:1, b:1]], hosts: {a: {id: 77}, b: {", "}}}"},
      {keys_of(schema["definitions"]["link"]), roomy + "links: [{endpoints: [a:1, b:1], ", "}]}"}};
}

TEST(Schema, HasTheParsersKeysAndNoOthers) {
  constexpr std::string_view kLead = "the keys here are ";
  Texts strays;
  for (const Level& level : levels()) {
    strays.insert(level.with("zzzzzz", "1"));
    const std::string message = message_for(level.with("zzzzzz", "1"));
    ASSERT_THAT(message, testing::HasSubstr(kLead));
    const std::string list = message.substr(message.find(kLead) + kLead.size());
    EXPECT_THAT(level.keys, testing::UnorderedElementsAreArray(split(list, ", ")));
  }
  expect_agreement(strays);
}

// Every key is tried with every value. The parser also takes other letter cases, and numbers and
// truth values as text, which are left out here.
TEST(Schema, AgreesWithTheParserOnValues) {
  const auto typed =
      split("0 1 2 31 32 575 576 24575 24576 65520 65521 65535 65536 true false", " ");
  const auto others = split(
      "null|''|auto|connected|datagram|static|bird|none|default|per-link|external|-ib|.mesh|a b|"
      "$(id)|me@b.example|ssh://me@b:22|10.9.0.1|10.9.0.0/24|10.9.0.0/30|10.9.0.0/31|[a, b]|"
      "[a, b, a]|[a, b, c_d]|{a: , b: }|{a: , b: 1}|[10.9.0.1/30]|[10.9.0.1/30, 10.9.0.2/30]|"
      "[10.9.0.0/31, 10.9.0.1/31]|[10.9.0.1/32, 10.9.0.2/32]|[10.9.0.1/24, 10.9.0.256/24]|"
      "[10.9.0.1, 10.9.0.2]|infiniband",
      "|");
  Texts topologies;
  for (const Level& level : levels()) {
    for (const std::string& key : level.keys) {
      if (key == "links" || key == "endpoints") continue;
      auto values = others;
      // No pattern can say that a network is written by its first address.
      if (key == "networks") {
        std::erase_if(values, [](auto value) { return value.find(".1/3") != value.npos; });
      }
      if (key != "ssh" && key != "suffix") values.insert(values.end(), typed.begin(), typed.end());
      for (const auto value : values) topologies.insert(level.with(key, std::string(value)));
    }
  }
  EXPECT_FALSE(expect_agreement(topologies).empty());
}

TEST(Schema, AgreesWithTheParserOnLinks) {
  const Texts valid{"links: [{endpoints: [a:eth0, b:0c:42:a1:00:00:01], medium: ethernet}]",
                    "links: [[a:1, b:mlx4_0/2]]",
                    "links: [{endpoints: [a:0002:c903:00a0:0361, b:ibP1p3s0]}]\nx-note: 1"};
  Texts all{"hosts: [a, b]",
            "links: []",
            "links:",
            "links: [{id: 1}]",
            "links: [{endpoints: [a:eth0, b:eth0], medium: ethernet, mode: auto}]",
            "links: [a:1, b:1]",
            "links: [[a:1]]",
            "links: [[a, b]]",
            "links: [[a_1:1, b:1]]",
            "links: [[a:1, b:1, c:1]]",
            "links: [{endpoints: ['a:1;id', b:1]}]"};
  all.insert(valid.begin(), valid.end());
  EXPECT_EQ(expect_agreement(all), valid);
}

}  // namespace
}  // namespace mesh
