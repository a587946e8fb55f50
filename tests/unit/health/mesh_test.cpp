// The faults that show between the hosts of a running triangle.
#include <gmock/gmock.h>

#include <functional>
#include <span>

#include "mesh/media/resolve.hpp"
#include "mesh/meshctl/doctor.hpp"
#include "mesh/os/files.hpp"
#include "mesh/protocol/messages.hpp"
#include "tests/unit/apply/bench.hpp"
#include "tests/unit/health/findings.hpp"

namespace mesh {
namespace {

using testing::ContainsRegex;
using enum Trial::Path;

class Mesh : public Bench {
 public:
  Mesh() {
    run(file);
    for (const char name : {'a', 'b', 'c'}) {
      Evidence& told = on(name) = {.distribution = {"debian"}, .root = true};
      for (Port& each : host(name).ports) {
        told.ports.push_back({.name = device_port(each),
                              .has_umad = true,
                              .has_uverbs = true,
                              .forwards = true,
                              .gid_prefix = each.infiniband()->near->prefix});
        for (Firmware* card : {&*each.infiniband()->near, &*each.infiniband()->far}) {
          card->supported_widths = 0b11;
          card->supported_speeds = 0b1111;
          card->active_width = 0b10;
          card->active_speed = 0b1000;
        }
      }
    }
  }

  Evidence& on(char name) { return evidence_.at(static_cast<std::size_t>(name - 'a')); }

  // All goes through the messages, as it does from a real host.
  std::vector<std::string> findings() {
    const Plan plan = plan_of(file);
    HostAnswers all = answers(plan);
    for (std::size_t i = 0; i < all.size(); ++i) {
      all[i].facts =
          std::get<reply::Facts>(decode_reply(encode_reply(reply::Facts{*all[i].facts}))).facts;
      all[i].evidence =
          std::get<reply::Examined>(decode_reply(encode_reply(reply::Examined{evidence_[i]})))
              .evidence;
    }
    if (!failure.empty()) all.back() = {.failure = failure, .fix = "check ssh"};
    return findings_of(plan, all);
  }

  std::string file = std::string("subnet_prefix: per-link\n") + kTriangle;
  std::string failure;  // Of host c.

 private:
  std::vector<Evidence> evidence_{3};
};

struct MeshCase {
  const char* finding;  // A regular expression. Empty: there must be none.
  std::function<void(Mesh&)> stage;
};

const std::vector<MeshCase> kMeshCases{
    {"", [](Mesh&) {}},
    {"^error a no-cable: a:1", [](Mesh& m) { m.pull("a:1", "b:2"); }},
    {"^error b port-ethernet",
     [](Mesh& m) {
       m.pull("a:1", "b:2");
       m.port("b:2").medium = EthernetMode{};
     }},
    {"^error a switch-on-cable", [](Mesh& m) { m.ib("a:1").far->is_switch = true; }},
    {"^error b miswired: b:2 is cabled to c:1, not to a:1",
     [](Mesh& m) { m.ib("b:2").far = m.ib("c:1").near; }},
    {"^error c miswired: the plugs in c:1 and c:2 have changed places; .*discover --update",
     [](Mesh& m) {
       std::swap(m.ib("c:1").far, m.ib("c:2").far);
       std::swap(m.ib("a:2").far, m.ib("b:1").far);
     }},
    {"^error a card-replaced", [](Mesh& m) { m.port("a:1").guid = sm::Guid{9}; }},
    {"^error a no-sm: .*Initializing.*systemctl start mesh-sm@0x0000000000006101",
     [](Mesh& m) {
       m.port("a:1").state = PortState::Init;
       m.ib("a:1").mesh_sm.reset();
     }},
    {"^error a no-sm: .*no subnet manager answers as master",
     [](Mesh& m) { m.ib("a:1").near->has_master = false; }},
    {"^error a no-sm",
     [](Mesh& m) {
       m.ib("a:1").near->has_master = false;
       m.silence("a:1", "b:2");
     }},
    {"^warning a not-checked: .*not known whether that cable has a master",
     [](Mesh& m) {
       m.ib("a:1").near->has_master = false;
       m.ib("a:1").near->sm_is_mute = true;
     }},
    {"^error b no-sm: the subnet administrator of b:2 does not answer",
     [](Mesh& m) { m.on('b').ports[1].sa_problem = "does not answer"; }},
    {"", [](Mesh& m) { m.on('a').ports[0].sm_holder = {7, "mesh-sm", "mesh-sm@1.service"}; }},
    {"^error a sm-port-held: opensm .process 7.*/etc/default/opensm",
     [](Mesh& m) { m.on('a').ports[0].sm_holder = {7, "opensm", "opensm@1.service"}; }},
    {"^warning a slow-link: .*4X FDR; .*rated for FDR",
     [](Mesh& m) { m.ib("a:1").near->active_speed = 0b100; }},
    {"^info . slow-link: .*HDR100",
     [](Mesh& m) {
       InfinibandFacts& port = m.ib("a:1");
       port.near->supported_widths = port.far->supported_widths = 0b10011;
       port.near->active_width = 0b10000;
     }},
    {"^info b slow-link: .*turned off.*ibportstate",
     [](Mesh& m) {
       m.ib("a:1").near->active_width = m.ib("b:2").near->active_width = 1;
       m.ib("a:1").far->disabled_widths = m.ib("b:2").near->disabled_widths = 0b10;
     }},
    {"^info a slow-link: .*far end's faster rates",
     [](Mesh& m) {
       InfinibandFacts& port = m.ib("a:1");
       port.near->active_width = port.far->active_width = 1;
       port.far->disabled_widths = 0b10;
       port.near->disabled_speeds = 0b1;
     }},
    {"^warning a slow-link: .*lane is bad", [](Mesh& m) { m.ib("a:1").near->active_width = 1; }},
    {"",
     [](Mesh& m) {
       m.ib("a:1").near->active_speed = 0b100;
       m.ib("a:1").far->supported_speeds = 0b111;
     }},
    {"^warning a link-errors: .*port_rcv_errors grew by 2",
     [](Mesh& m) {
       m.on('a').ports[0].errors_before["port_rcv_errors"] = 1;
       m.on('a').ports[0].errors_after["port_rcv_errors"] = 3;
     }},
    {"^error b mtu-mismatch: ib1 .b:2. has MTU 2000",
     [](Mesh& m) { m.port("b:2").interface->mtu = 2000; }},
    {"^error a mtu-mismatch: .*loses those of 65520 bytes",
     [](Mesh& m) {
       m.trial('a', Cable, 'b').reach.full_size = m.trial('a', Route, 'b').reach.full_size = false;
       m.trial('c', Transit, 'b').reach.full_size = false;
     }},
    {"^warning b mode-mismatch",
     [](Mesh& m) { m.port("b:2").interface = {"ib1", true, true, Mode::Datagram, 4092}; }},
    {"^error b mode-mismatch: .*mode: datagram",
     [](Mesh& m) { m.port("b:2").interface = {"ib1", true, false, Mode::Datagram, 4092}; }},
    {"^error b firewall-blocks: .*stops TCP.*ufw allow from 10.77.16.0/20; "
     "ufw route allow in on ib1 out on ib0; ufw route allow in on ib0 out on ib1`",
     [](Mesh& m) {
       m.trial('a', Cable, 'b').reach.tcp = false;
       m.on('b').firewall.ufw = true;
     }},
    {"^error b firewall-blocks: .*stops packets.*firewall-cmd --reload`",
     [](Mesh& m) {
       m.trial('a', Route, 'b').reach = {};
       m.on('b').firewall.firewalld = true;
     }},
    {"^error a firewall-blocks: its firewall stops packets.*ip saddr 10.77.0.0/24 accept",
     [](Mesh& m) {
       m.trial('a', Cable, 'b').reach = m.trial('b', Cable, 'a').reach = {.arp = true};
       m.on('a').firewall.filters_input = true;
     }},
    {"^error a not-as-planned: a:1 gets no answer", [](Mesh& m) { m.silence("a:1", "b:2"); }},
    {"^error a lossy-link: .* 10% ",
     [](Mesh& m) {
       m.host('b').meshd->links[0] = {1, LinkHealth::Settling, 1, Sickness::Lossy, 0.1};
       m.trial('a', Cable, 'b').reach.tcp = m.ib("a:1").near->has_master = false;
     }},
    {"^warning a not-as-planned: .*not yet steadily",
     [](Mesh& m) {
       m.host('a').meshd->links[0].health = LinkHealth::Settling;
       m.trial('b', Cable, 'a').reach = m.trial('a', Transit, 'c').reach = {.arp = true};
     }},
    {"^error b firewall-blocks",
     [](Mesh& m) {
       m.on('a').firewall.filters_input = m.on('b').firewall.filters_input = true;
       m.trial('a', Cable, 'b').reach.tcp = m.trial('b', Cable, 'a').reach.tcp = false;
       m.trial('c', Transit, 'b').reach.tcp = false;
     }},
    {"^error a route-diverted: its rule 5270, by table 52, .* tun0; .*throw 10.77.0.0/24 table 52",
     [](Mesh& m) {
       for (const char far : {'b', 'c'}) {
         m.trial('a', Route, far) = {Route, 0, far - 'a' + 1, 0, {}, "tun0", 52, 5270};
         m.trial(far, Cable, 'a').reach = m.trial(far, Route, 'a').reach = {.arp = true};
         m.trial(far, Transit, 'a').reach =
             m.trial(far, Transit, far == 'b' ? 'c' : 'b').reach = {};
       }
       m.host('b').meshd->links[0].health = LinkHealth::Silent;
     }},
    {"^error b no-route",
     [](Mesh& m) {
       m.trial('b', Route, 'a') = {Route, 0, 1};
       m.trial('a', Route, 'b').reach = m.trial('a', Transit, 'b').reach = {};
     }},
    {"^warning a lost-at-reboot: meshd.service is not enabled",
     [](Mesh& m) { m.on('a').units_not_enabled = {"meshd.service"}; }},
    {"^error c host-unreachable",
     [](Mesh& m) {
       m.failure = "is off";
       m.pull("b:1", "c:2");
       m.pull("c:1", "a:2");
       m.trial('a', Route, 'c') = m.trial('b', Route, 'c') = {Route, 0, 3};
     }},
    {"^warning b transit-blocked: .*DOCKER-USER -i ib0 -o ib1 -j ACCEPT",
     [](Mesh& m) {
       m.trial('a', Transit, 'c').reach = {};
       m.on('b').firewall.docker = true;
     }},
    {"^warning b transit-blocked: .*firewall-cmd --reload.*DOCKER-USER",
     [](Mesh& m) {
       m.trial('a', Transit, 'c').reach = {};
       m.on('b').firewall = {.docker = true, .firewalld = true};
     }},
    {"^error b no-cable",
     [](Mesh& m) {
       m.trial('a', Transit, 'c').reach = {};
       m.pull("b:1", "c:2");
     }},
    {"^warning c transit-blocked: forwarding is off on ib0",
     [](Mesh& m) { m.on('c').ports[0].forwards = false; }},
    {"", [](Mesh& m) { m.on('b').firewall.drops_forwarded = true; }},
    {"",
     [](Mesh& m) {
       m.on('a').addresses = {{"mesh0", *parse_cidr("10.77.0.1/32")},
                              {"ib0", *parse_cidr("10.77.16.1/30")}};
       m.on('a').routes = {{"eth0", {Ipv4{}, 0}}};
     }},
    {"^error a subnet-overlap: 10.77.0.9/24 on eth0",
     [](Mesh& m) { m.on('a').addresses = {{"eth0", *parse_cidr("10.77.0.9/24")}}; }},
    {"^error a subnet-overlap: a route to 10.77.17.0/24",
     [](Mesh& m) { m.on('a').routes = {{"tun0", *parse_cidr("10.77.17.0/24")}}; }},
    {"^info a subnet-overlap: .*10.77.0.0/20 on tun0",
     [](Mesh& m) { m.on('a').routes = {{"tun0", *parse_cidr("10.77.0.0/20")}}; }},
    {"^error a subnet-overlap: .*share a subnet",
     [](Mesh& m) {
       m.on('a').addresses = {{"ib0", *parse_cidr("10.0.0.1/24")},
                              {"ib1", *parse_cidr("10.0.0.2/24")}};
     }},
    {"^info a shared-subnet-prefix",
     [](Mesh& m) {
       m.on('a').ports[1].gid_prefix = m.ib("a:1").near->prefix;
       m.ib("a:2").near.reset();
     }},
    {"^error c host-unreachable: is unreachable .x; y.; check ssh$",
     [](Mesh& m) { m.failure = "is unreachable (x; y)"; }},
    {"^error b not-as-planned: meshd is not running", [](Mesh& m) { m.host('b').meshd.reset(); }},
    {"^warning b not-as-planned: no mesh-sm runs on b:2",
     [](Mesh& m) { m.ib("b:2").mesh_sm.reset(); }},
    {"^info a not-checked: without root", [](Mesh& m) { m.on('a').root = false; }},
};

TEST(Doctor, FindsEachFaultOfAMeshAndNothingElse) {
  for (std::size_t i = 0; i < kMeshCases.size(); ++i) {
    Mesh mesh;
    kMeshCases[i].stage(mesh);
    const std::vector<std::string> lines = mesh.findings();
    if (*kMeshCases[i].finding == '\0') {
      EXPECT_THAT(lines, testing::IsEmpty()) << "case " << i;
    } else {
      EXPECT_THAT(lines, testing::ElementsAre(ContainsRegex(kMeshCases[i].finding)));
    }
  }
}

TEST(Doctor, WaitsOnlyForAPortThatHasASubnetManager) {
  Bench cold;
  const Plan plan = plan_of(kTriangle);
  EXPECT_FALSE(is_coming_up(cold.answers(plan)));
  cold.ib("a:1").far->has_sm = true;
  EXPECT_TRUE(is_coming_up(cold.answers(plan)));
  cold.run();
  EXPECT_FALSE(is_coming_up(cold.answers(plan)));
}

TEST(Doctor, PrintsTheCauseFirstAndOnceForAllHosts) {
  Fault stuck = make_fault(Cause::StuckInInit, {0, 0}, with<"reason">("it\x1b[2J is {stuck}"),
                           with<"fix">("start it"));
  stuck.consequences = {make_fault(Cause::NoRoute, {.host = 0, .peer = 1})};
  const Judgement judgement{.file = "my mesh.yaml",
                            .faults = {stuck, make_fault(Cause::NotEnabled, {0}, with<"unit">("x")),
                                       make_fault(Cause::NotEnabled, {1}, with<"unit">("x"))}};
  EXPECT_EQ(
      findings_text(plan_of(kTriangle), judgement),
      "error: a: a:1 is stuck in Initializing: it\\x1b[2J is {stuck} [no-sm]\n"
      "  so: a has no route on the mesh to b\n  fix: start it\n\n"
      "warning: a, b: x is not enabled, so it will not start at the next boot [lost-at-reboot]\n"
      "  fix: run `meshctl apply 'my mesh.yaml'`\n\n"
      "Found 1 error and 2 warnings.\n");
}

TEST(Doctor, AFaultTakesJustTheDetailsThatItsWordsName) {
  EXPECT_TRUE(calls_for(Cause::NoPlan, {}));
  EXPECT_TRUE(calls_for(Cause::PortDisabled, {"number", "device"}));
  EXPECT_FALSE(calls_for(Cause::PortDisabled, {"device"}));
  EXPECT_FALSE(calls_for(Cause::PortDisabled, {"device", "numbre"}));
  EXPECT_FALSE(calls_for(Cause::PortDisabled, {"device", "number", "mtu"}));
  EXPECT_FALSE(calls_for(Cause::PortDisabled, {"device", "number", "end"}));
}

TEST(Doctor, EachCauseCanBeWordedAndItsCodeIsInTheManual) {
  const Plan plan = plan_of(kTriangle);
  const std::string manual = read_file(SOURCE_DIR "/docs/troubleshooting.md").value();
  for (int index = 0; const Meaning& meaning : causes::kMeanings) {
    Fault fault{.cause = static_cast<Cause>(index++), .place = {0, 0, 1}};
    const std::string words = fmt::format(" {} {} ", meaning.what, meaning.fix);
    const auto parts = split(words, "{");
    for (const std::string_view part : std::span(parts).subspan(1)) {
      fault.details.emplace(part.substr(0, part.find('}')), "x");
    }
    EXPECT_THAT(Wording{plan}.sentence(fault), testing::Not(testing::HasSubstr("{")));
    EXPECT_NE(manual.find(fmt::format("\n| `{}`", meaning.code)), std::string::npos)
        << meaning.code;
  }
}

}  // namespace
}  // namespace mesh
