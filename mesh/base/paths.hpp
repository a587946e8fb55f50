// Where ibmesh keeps its files on a host.
#pragma once

namespace mesh::paths {

inline constexpr const char* kConfigFolder = "/etc/ibmesh";
inline constexpr const char* kTopology = "/etc/ibmesh/topology.yaml";
inline constexpr const char* kHooks = "/etc/ibmesh/notify.d";
inline constexpr const char* kPreviousTopology = "/etc/ibmesh/topology.previous.yaml";

inline constexpr const char* kNetworkManagerSettings = "/etc/NetworkManager/conf.d/90-ibmesh.conf";

inline constexpr const char* kStateFolder = "/var/lib/ibmesh";
inline constexpr const char* kPlan = "/var/lib/ibmesh/plan.json";
inline constexpr const char* kSparePlan = "/var/lib/ibmesh/plan.spare.json";
inline constexpr const char* kSmFolder = "/var/lib/ibmesh/sm";  // Holds <port GUID>.env.
inline constexpr const char* kDrains = "/var/lib/ibmesh/drains.json";
inline constexpr const char* kUnfinished = "/var/lib/ibmesh/unfinished";
inline constexpr const char* kTakenOver = "/var/lib/ibmesh/taken-over.json";

inline constexpr const char* kMeshdReport = "/run/ibmesh/report.json";
inline constexpr const char* kSharedStates = "/run/ibmesh/states.json";
inline constexpr const char* kNotices = "/run/ibmesh/notices";  // ibmesh-notify.path watches it.
inline constexpr const char* kFailedHooks = "/run/ibmesh.failed-hooks";
inline constexpr const char* kLedger = "/var/lib/ibmesh/ledger.json";
inline constexpr const char* kLostLedger = "/var/lib/ibmesh/ledger.lost";
inline constexpr const char* kBirdConfig = "/run/ibmesh-bird.conf";  // A full disk cannot stop it.
inline constexpr const char* kBirdSocket = "/run/ibmesh-bird/bird.ctl";
inline constexpr const char* kHosts = "/etc/hosts";
inline constexpr const char* kSmRun = "/run/mesh-sm";  // Holds <port GUID>/status.
inline constexpr const char* kLock = "/run/ibmesh.lock";
inline constexpr const char* kHolds = "/run/ibmesh.holds";  // It outlasts a restart of meshd.
inline constexpr const char* kEnabledUnits = "/etc/systemd/system/multi-user.target.wants";

// Where programs are looked for. A user's PATH lacks modprobe, and is nothing for root to search.
inline constexpr const char* kPrograms =
    "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

}  // namespace mesh::paths
