// What a host tells `doctor` beyond its facts: all that is too slow or too rare for a survey.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "mesh/model/facts.hpp"
#include "mesh/model/surroundings.hpp"

namespace mesh {

// A PCI function that is, or may be, an InfiniBand adapter.
struct Card {
  std::string address;
  std::string family;  // "mlx4", "mlx5" or "mthca"; empty for another make.
  std::string driver;  // The one that is bound to it, if any.
  bool has_device = false;
  bool has_provider = false;  // For libibverbs.
  int lanes = 0;              // These four are 0 where unknown.
  int max_lanes = 0;
  double gigatransfers = 0;
  double max_gigatransfers = 0;
  int virtual_functions = 0;
};

struct PortEvidence {
  std::string name;  // As device_port() gives it.
  bool disabled = false;
  bool has_umad = false;
  bool has_uverbs = false;
  bool is_sm = false;
  bool forbids_sm = false;
  bool forwards = false;
  sm::SubnetPrefix gid_prefix{};  // As the kernel has it.
  ErrorCounters errors_before;
  ErrorCounters errors_after;
  std::optional<SmHolder> sm_holder;
  std::string sa_problem;
};

// A network manager that has settings for a port's interface.
struct OtherManager {
  std::string interface;
  std::string name;
  std::string file;
  bool sets_addresses = false;
  std::string what;  // Instead, in apply's words, for a claim that cannot be taken over.
  std::string fix;
};

struct Firewall {
  bool filters_input = false;
  bool drops_forwarded = false;  // By a chain's policy; a rule may still let the mesh pass.
  bool docker = false;
  bool ufw = false;  // These two say what runs it.
  bool firewalld = false;
  bool is_partly_read = false;  // So it may filter more than is said here.
  bool drops_invalid = false;   // Of the packets that it forwards.
  bool picks_up = true;         // It tracks a connection also if it first sees that in mid-stream.
};

// A file in /dev/infiniband that RDMA programs open, and cannot.
struct BadDevice {
  std::string path;
  int major_number = 0;
  int minor_number = 0;
  bool is_missing = false;  // Else users have no access.
};

struct FailedHook {
  std::string path;
  std::string failure;
};

struct Evidence {
  std::vector<std::string> distribution;  // Its own name first, then those that it is like.
  bool root = false;
  bool uverbs_loaded = false;
  bool lacks_rdma_cm = false;
  bool lacks_providers = false;  // libibverbs has none at all.
  bool memlock_limited = false;
  std::string kernel;  // Its release.
  std::vector<BadDevice> bad_devices;
  std::vector<Card> cards;
  std::vector<PortEvidence> ports;
  std::vector<Ipv4> nvme_rdma_listeners;
  std::vector<Use> rdma_mounts;
  std::vector<Use> rdma_disks;  // Those of NVMe that have no path by TCP.
  std::vector<FailedHook> failed_hooks;
  std::vector<OtherManager> managers;
  std::vector<ForeignAddress> addresses;
  std::vector<ForeignAddress> routes;  // The destinations of others' routes.
  Firewall firewall;
  std::vector<std::string> units_not_enabled;  // These three would tell at the next boot.
  std::vector<std::string> files_missing;
  std::vector<std::string> idle_rivals;
  std::string undone_by_frr;           // Its work beyond the mesh, if a take-over has stopped it.
  std::vector<std::string> unchecked;  // What could not be looked at, and why.
};

}  // namespace mesh
