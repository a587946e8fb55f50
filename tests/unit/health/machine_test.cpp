// The faults that lie in a host's files, on a tree like that of a host with a ConnectX-3.
#include "mesh/host/machine.hpp"

#include <fmt/format.h>
#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <functional>

#include "mesh/health/judge.hpp"
#include "mesh/health/wording.hpp"
#include "mesh/host/firewall.hpp"
#include "mesh/host/managers.hpp"
#include "mesh/media/infiniband/ports.hpp"
#include "mesh/topology/topology.hpp"

namespace mesh {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;

const std::string kCard = "sys/bus/pci/devices/0000:03:00.0/";
const std::string kDevice = "sys/class/infiniband/mlx4_0/";
const std::string kPort = kDevice + "ports/1/";
const std::string kProvider = "usr/lib/x86_64-linux-gnu/libibverbs/libmlx4-rdmav34.so";
const std::string kPair = "links: [[a:1, b:1]]";

class Tree {
 public:
  Tree() {
    std::string folder = testing::TempDir() + "ibmesh-XXXXXX";
    root_ = ::mkdtemp(folder.data());
    put(kCard, {{"vendor", "0x15b3"},
                {"device", "0x1003"},
                {"class", "0x028000"},
                {"current_link_width", "8"},
                {"max_link_width", "8"},
                {"current_link_speed", "8.0 GT/s PCIe"},
                {"max_link_speed", "8.0 GT/s PCIe"},
                {"infiniband/mlx4_0/node_type", "1: CA"}});
    put(kPort, {{"link_layer", "InfiniBand"},
                {"state", "4: ACTIVE"},
                {"phys_state", "5: LinkUp"},
                {"rate", "56 Gb/sec (4X FDR)"},
                {"cap_mask", "0x02514868"},
                {"counters/symbol_error", "3"},
                {"gids/0", "fe80:0000:0000:0000:0002:c903:00a0:0361"}});
    put("sys/class/",
        {{"infiniband_mad/umad0/ibdev", "mlx4_0"},
         {"infiniband_mad/umad0/port", "1"},
         {"infiniband_verbs/uverbs0/ibdev", "mlx4_0"},
         {"infiniband_verbs/uverbs0/dev", "231:192"},
         {"net/ib0/type", "32"},
         {"net/ib0/create_child", ""},
         {"net/ib0/address", "80:00:02:08:fe:80:00:00:00:00:00:00:00:02:c9:03:00:a0:03:61"}});
    put("", {{"etc/os-release", "ID=debian"},
             {"etc/libibverbs.d/mlx4.driver", "driver mlx4"},
             {kProvider, ""},
             {"proc/sys/kernel/osrelease", "6.1.0-40-amd64"},
             {"sys/class/misc/rdma_cm/dev", "10:122"},
             {"dev/infiniband/rdma_cm", ""},
             {"dev/infiniband/uverbs0", ""}});
    set_mode("dev/infiniband/rdma_cm", 0666);
    set_mode("dev/infiniband/uverbs0", 0666);
    link(kCard + "driver", "../mlx4_core");
    link(kCard + "subsystem", "../../../pci");
    link(kDevice + "device", "../../../bus/pci/devices/0000:03:00.0");
  }
  Tree(const Tree&) = delete;
  Tree& operator=(const Tree&) = delete;
  ~Tree() { remove(""); }

  void put(const std::string& folder, const std::map<std::string, std::string>& files) {
    for (const auto& [name, text] : files) {
      fs::create_directories((root_ / folder / name).parent_path());
      std::ofstream(root_ / folder / name) << text << '\n';
    }
  }

  void link(const std::string& path, const std::string& target) {
    remove(path);
    fs::create_symlink(target, root_ / path);
  }

  void remove(const std::string& path) {
    std::error_code absent;
    fs::remove_all(root_ / path, absent);
  }

  void set_mode(const std::string& path, unsigned mode) {
    fs::permissions(root_ / path, static_cast<fs::perms>(mode));
  }

  void use_mlx5() {
    put(kCard, {{"device", "0x1017"}});
    put("",
        {{"etc/libibverbs.d/mlx5.driver", ""}, {"usr/lib64/libibverbs/libmlx5-rdmav34.so", ""}});
  }

  void unload_driver() {
    remove("sys/class");
    remove(kCard + "infiniband");
  }

  // Each as "severity code: message; fix", as host a. Leaves out that it holds no plan.
  std::vector<std::string> findings() const {
    Plan plan{.hosts = {{.name = "a"}}};
    if (!file.empty()) plan = read_topology(file, "t.yaml");
    HostAnswers answers(plan.hosts.size());
    auto& ports = answers[0].facts.emplace().ports = read_ports(root_ / "sys");
    Evidence& evidence = answers[0].evidence.emplace(read_machine(root_, ports));
    evidence.memlock_limited = memlock_limited;
    evidence.root = true;
    evidence.managers = read_managers(root_, surroundings);
    for (std::size_t i = 0; i < ports.size(); ++i) {
      if (InfinibandFacts* cable = ports[i].infiniband()) {
        *cable = {.near = Firmware{.prefix = sm::kDefaultPrefix},
                  .far = Firmware{.has_master = true}};
      }
      evidence.ports[i].errors_after = evidence.ports[i].errors_before;
    }
    std::vector<std::string> lines;
    for (const Fault& fault : judge(plan, answers).faults) {
      if (fault.cause == Cause::NoPlan) continue;
      lines.push_back(fmt::format("{} {}: {}", to_string(fault.severity),
                                  meaning_of(fault.cause).code, Wording{plan}.sentence(fault)));
    }
    return lines;
  }

  std::string file;
  bool memlock_limited = false;
  Surroundings surroundings{.interfaces = {{sm::Guid{}, "ib0"}}};

 private:
  fs::path root_;
};

struct TreeCase {
  const char* finding;  // A regular expression. Empty: there must be none.
  std::function<void(Tree&)> stage;
};

const std::vector<TreeCase> kTreeCases{
    {"", [](Tree&) {}},
    {"", [](Tree& t) { t.file = kPair; }},
    {"^error no-card", [](Tree& t) { t.remove("sys"); }},
    {"^error no-card",
     [](Tree& t) {
       t.remove("sys");
       t.file = kPair;
     }},
    {"^error driver-not-loaded: .*has no driver.*modprobe -a mlx4_ib.*apt install rdma-core.*every "
     "current kernel",
     [](Tree& t) {
       t.unload_driver();
       t.remove(kCard + "driver");
     }},
    {"^error driver-not-loaded: .*mlx4_core, but.*mlx4_ib",
     [](Tree& t) {
       t.unload_driver();
       t.file = kPair;
     }},
    {"^error driver-not-loaded: .*mlx5_ib.*zypper",
     [](Tree& t) {
       t.unload_driver();
       t.put("", {{kCard + "device", "0x1017"},
                  {"etc/os-release", "ID=\"opensuse-leap\"\nID_LIKE=\"suse opensuse\""}});
     }},
    {"^error driver-not-loaded: .*virtual machine, by vfio-pci",
     [](Tree& t) {
       t.unload_driver();
       t.link(kCard + "driver", "../vfio-pci");
     }},
    {"^info driver-not-loaded",
     [](Tree& t) {
       t.put("sys/bus/pci/devices/0000:04:00.0/", {{"vendor", "0x1077"}, {"class", "0x0c0600"}});
       t.file = kPair;
     }},
    {"",
     [](Tree& t) {
       t.put("sys/bus/pci/devices/0000:04:00.0/", {{"vendor", "0x15b3"}, {"class", "0x060400"}});
     }},
    {"^error umad-missing: .*modprobe -a ib_umad`",
     [](Tree& t) { t.put("sys/class/infiniband_mad/umad0/", {{"port", "2"}}); }},
    {"^error ipoib-missing: .*modprobe -a ib_ipoib",
     [](Tree& t) {
       t.remove("sys/class/net");
       t.file = kPair;
     }},
    {"^warning verbs-provider-missing: .*ibv_devinfo.*apt install ibverbs-providers",
     [](Tree& t) { t.remove(kProvider); }},
    {"^warning verbs-provider-missing: .*dnf install libibverbs",
     [](Tree& t) {
       t.remove("etc/libibverbs.d");
       t.put("etc/", {{"os-release", "ID=\"rocky\"\nID_LIKE=\"rhel centos fedora\""}});
     }},
    {"^warning uverbs-missing: .*ib_uverbs rdma_ucm",
     [](Tree& t) { t.remove("sys/class/infiniband_verbs"); }},
    {"^info port-ethernet: .*mstconfig -d 0000:03:00.0 set LINK_TYPE_P1=1.*mlx4_port1",
     [](Tree& t) { t.put(kPort, {{"link_layer", "Ethernet"}}); }},
    {"^error port-ethernet",
     [](Tree& t) {
       t.put(kPort, {{"link_layer", "Ethernet"}});
       t.file = kPair;
     }},
    {"^error port-ethernet",
     [](Tree& t) {
       t.put(kPort, {{"link_layer", "Ethernet"}});
       t.file = "links: [[a:mlx4_0/1, b:1]]";
     }},
    {"^info no-cable",
     [](Tree& t) { t.put(kPort, {{"state", "1: DOWN"}, {"phys_state", "2: Polling"}}); }},
    {"^error no-cable: .*disabled",
     [](Tree& t) {
       t.put(kPort, {{"state", "1: DOWN"}, {"phys_state", "3: Disabled"}});
       t.file = kPair;
     }},
    {"^error no-sm: mlx4_0/1 is stuck in Initializing",
     [](Tree& t) { t.put(kPort, {{"state", "2: INIT"}}); }},
    {"^error sm-port-held", [](Tree& t) { t.put(kPort, {{"cap_mask", "0x0251486a"}}); }},
    {"",
     [](Tree& t) {
       t.put(kPort, {{"cap_mask", "0x0251486a"}});
       t.file = "links: [{endpoints: [a:1, b:1], sm: external}]";
     }},
    {"^warning pcie-narrow: .*x4 8 GT/s.* 32 Gb/s",
     [](Tree& t) { t.put(kCard, {{"current_link_width", "4"}}); }},
    {"^info pcie-narrow", [](Tree& t) { t.put(kCard, {{"max_link_width", "16"}}); }},
    {"", [](Tree& t) { t.put(kCard, {{"current_link_speed", "Unknown"}}); }},
    {"^warning link-errors: .*local_link_integrity_errors is stuck",
     [](Tree& t) { t.put(kPort, {{"counters/local_link_integrity_errors", "15"}}); }},
    {"^warning memlock-low", [](Tree& t) { t.memlock_limited = true; }},
    {"^warning stale-gid: .*0xfec0000000000001",
     [](Tree& t) { t.put(kPort, {{"gids/0", "fec0:0000:0000:0001:0002:c903:00a0:0361"}}); }},
    {"^error card-replaced: .*discover --update",
     [](Tree& t) { t.file = "links: [[a:0x0002c90300a00999, b:1]]"; }},
    {"^error not-as-planned: a:2 does not exist", [](Tree& t) { t.file = "links: [[a:2, b:1]]"; }},
    {"^warning rdma-on-host-address: .*a-rdma",
     [](Tree& t) {
       t.put("sys/kernel/config/nvmet/ports/1/",
             {{"addr_trtype", "rdma"}, {"addr_traddr", "10.77.0.1"}});
       t.file = kPair;
     }},
    {"",
     [](Tree& t) {
       t.put("sys/kernel/config/nvmet/ports/", {{"1/addr_trtype", "tcp"},
                                                {"1/addr_traddr", "10.77.0.1"},
                                                {"2/addr_trtype", "rdma"},
                                                {"2/addr_traddr", "10.77.16.1"}});
       t.file = kPair;
     }},
    {"^warning verbs-provider-missing: .*for mlx4_0",
     [](Tree& t) {
       t.put(kCard, {{"vendor", "0x1077"}, {"class", "0x0c0600"}});
       t.remove(kProvider);
     }},
    {"^warning uverbs-missing: rdma_ucm", [](Tree& t) { t.remove("sys/class/misc"); }},
    {"^warning verbs-no-access: /dev/infiniband/uverbs0 is not there.*uverbs0 c 231 192`",
     [](Tree& t) { t.remove("dev/infiniband/uverbs0"); }},
    {"^warning verbs-no-access: users may not open /dev/infiniband/rdma_cm",
     [](Tree& t) { t.set_mode("dev/infiniband/rdma_cm", 0600); }},
    {"^warning sm-forbidden", [](Tree& t) { t.put(kPort, {{"cap_mask", "0x02514c68"}}); }},
    {"",
     [](Tree& t) { t.put("sys/class/infiniband/smi0/ports/1/", {{"link_layer", "InfiniBand"}}); }},
    {"", [](Tree& t) { t.put(kPort, {{"rate", "40 Gb/sec (4X QDR)"}}); }},
    {"^info slow-link: .*2.5 Gb/s",
     [](Tree& t) {
       t.use_mlx5();
       t.put(kPort, {{"rate", "40 Gb/sec (4X QDR)"}});
     }},
    {"",
     [](Tree& t) {
       t.use_mlx5();
       t.put("", {{kPort + "rate", "40 Gb/sec (4X QDR)"},
                  {"proc/sys/kernel/osrelease", "6.12.48+deb13-amd64"}});
     }},
    {"^warning sriov-unsupported: .*is a virtual function",
     [](Tree& t) {
       t.put(kCard, {{"device", "0x1004"}});
       t.file = "links: [[a:mlx4_0/1, b:1]]";
     }},
    {"^warning sriov-unsupported: .*run OpenSM",
     [](Tree& t) { t.put(kCard, {{"sriov_numvfs", "4"}}); }},
    {"^warning sriov-unsupported: .*run the vendor's",
     [](Tree& t) {
       t.use_mlx5();
       t.put(kCard, {{"sriov_numvfs", "4"}});
     }},
    {"^warning sriov-unsupported: a:ib0 is a virtual",
     [](Tree& t) {
       t.put(kCard, {{"physfn", ""}});
       t.file = "links: [[a:ib0, b:1]]";
     }},
    {"", [](Tree& t) { t.surroundings.ifupdown_files["/i"] = "iface ib0 inet manual\n"; }},
    {"^warning foreign-manager: ifupdown .*`auto`",
     [](Tree& t) { t.surroundings.ifupdown_files["/i"] = "auto ib0\niface ib0 inet manual\n"; }},
    {"^error foreign-manager: ifupdown .* in /i",
     [](Tree& t) { t.surroundings.ifupdown_files["/i"] = "iface ib0 inet dhcp\n"; }},
    {"^warning foreign-manager: .*netplan",
     [](Tree& t) {
       t.surroundings.networkd_files["ib0"] = "/run/10-netplan-ib0.network";
       t.put("run/", {{"10-netplan-ib0.network", "[Network]\nDHCP=no\n#Address=10.0.0.1/24"}});
     }},
    {"^error foreign-manager: .*interface-name:ib0",
     [](Tree& t) { t.surroundings.network_manager_interfaces = {"ib0"}; }},
    {"^error foreign-manager: .*STARTMODE=off",
     [](Tree& t) { t.surroundings.wicked_files["ib0"] = "/etc/ifcfg-ib0"; }},
};

TEST(Doctor, FindsEachFaultInFilesAndNothingElse) {
  for (std::size_t i = 0; i < kTreeCases.size(); ++i) {
    Tree tree;
    kTreeCases[i].stage(tree);
    if (*kTreeCases[i].finding == '\0') {
      EXPECT_THAT(tree.findings(), IsEmpty()) << "case " << i;
    } else {
      EXPECT_THAT(tree.findings(), ElementsAre(testing::ContainsRegex(kTreeCases[i].finding)));
    }
  }
}

TEST(Doctor, BlamesNoEthernetPortWhereAnInfinibandPortIsFree) {
  Tree tree;
  tree.put(kDevice + "ports/2/", {{"link_layer", "Ethernet"}});
  tree.file = "links: [[a:ib7, b:1]]";
  EXPECT_THAT(tree.findings(),
              ElementsAre(testing::StartsWith("error not-as-planned: a:ib7 does not exist"),
                          testing::StartsWith("info port-ethernet")));
}

TEST(Doctor, ReadsFirewallsOfBothKinds) {
  EXPECT_FALSE(
      parse_firewall(
          {"type filter hook forward priority filter; policy accept;", "-P FORWARD ACCEPT"}, "")
          .drops_forwarded);
  EXPECT_TRUE(parse_firewall({"\t\ttype filter hook forward priority filter; policy drop;"}, "")
                  .drops_forwarded);
  const auto stalls = [](const std::vector<std::string>& lines) {
    return parse_firewall(lines, "").drops_invalid;
  };
  EXPECT_TRUE(stalls({"-A PVEFW-FORWARD -m conntrack --ctstate INVALID -j DROP"}));
  EXPECT_TRUE(
      stalls({"\tchain c {", "type filter hook forward priority 0;", "ct state invalid drop"}));
  EXPECT_FALSE(stalls({"\tchain forward {", "}", "\tchain input {", "ct state invalid drop"}));
  const Firewall docker =
      parse_firewall({"-P INPUT ACCEPT", "-P FORWARD DROP", "-N DOCKER-USER"}, "");
  EXPECT_TRUE(docker.drops_forwarded && docker.docker && !docker.filters_input);
}

TEST(Doctor, KnowsWhatRunsAFirewall) {
  EXPECT_TRUE(parse_firewall({}, "# ENABLED=no\nENABLED=yes\n").ufw);
  EXPECT_FALSE(parse_firewall({"\tchain ufw-before-input {"}, "ENABLED=no\n").ufw);
  EXPECT_TRUE(parse_firewall({"table inet firewalld {"}, "").firewalld);
  EXPECT_FALSE(parse_firewall({"table inet filter {"}, "").firewalld);
}

}  // namespace
}  // namespace mesh
