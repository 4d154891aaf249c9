// One thing that is wrong: where, how, and by how much. The report puts it into words.
#pragma once

#include "cluster/model/measurement.h"
#include "cluster/model/node.h"

namespace busbar::cluster {

enum class ComponentKind {
  Gpu,
  Rail,  // one or more rails of one host
  Host,
  Leaf,     // a leaf switch, on some rails or on all
  Uplinks,  // from a switch to the tier above
  Domain,   // of NVLink
  Group,    // hosts that the figures tie together
  Pair,
  Spine,    // all uplinks of a tier
  Cluster,  // all nodes alike
};

enum class Direction { Send = 1, Receive = 2, Both = 3 };

struct Component {
  ComponentKind kind = ComponentKind::Cluster;
  std::vector<int> nodes{};  // its members; none for the spine or the cluster
  std::string name{};        // of a switch or a domain
  std::vector<int> gpus{};
  std::vector<int> rails{};
  std::optional<Direction> direction{};  // as the first node sees it
  Route route = Route::Network;
};

// The record's `kind`. Each of the first four is graver than the one before.
enum class Symptom { Slow, Transport, Hang, WrongData, Inventory, Latency, Unsteady, Lost, Errors };

// What a figure was held to.
enum class Reference {
  Peers,
  Option,  // a gate
  Baseline,
  LineRate,
  Unloaded,     // the same links with no uplink in the way
  InsideNodes,  // NVLink between trays should be about as fast as inside one
  Prediction,
  NvlinkRate,
  Published,  // for healthy hardware of this kind
  Channels,   // what the few that NCCL gave a probe can carry
  OneWay,     // an exchange should be about as fast as a send
  Ceiling,
  Offer,     // --node-gbps
  Hardware,  // what a GPU's data sheet, its memory's bus or its PCIe link allows
};

struct Comparison {
  Metric metric = Metric::Busbw;
  double measured = 0;
  double expected = 0;
  Reference reference = Reference::Peers;
  double limit = 0;   // past which it fails or warns; 0 if that follows from the tolerance
  Text derivation{};  // of `expected`, such as "18 NVLinks × 25 GB/s"
};

// Which rule made a finding, where its component and symptom leave that open.
enum class Pattern {
  Plain,
  ErrorOfJob,      // the error comes from the set-up of the job or its container
  OverStrayCable,  // the rails' cables are in another rail's leaf
  Alike,           // a group whose members have the same fault: each of them, or a switch that they share
  Split,           // a group that is slow only with the nodes outside it
  CommonToPairs,   // a group of which one member is in every bad pair
  LeftDomain,      // a tray that has no NVLink to its domain
  ShunsRdma,       // TCP, though RDMA ports are there
  MissesRequired,  // --require-transport
  Binding,         // too few cores explain the slow figures
  NotInTopology,   // hosts that the topology lacks
  NeverJoined,
  AbsentTogether,   // it never connected, like other nodes, and its leaf is not known
  LostTogether,     // with other nodes
  TooSmall,         // the probes measured the cores more than the link
  PlainSockets,     // between nodes of NVLink boards
  NoGpuDirect,      // on any node
  PortsUnderOffer,  // their rates add up to less than --node-gbps
  FailedLog,        // a run of which not all hosts are known
  Collisions,       // flows that were routed onto one uplink; a warning
  SlowRoutes,       // flows that are slow even alone on their uplinks
  Congestion,       // other traffic on the uplinks
  WrongTopology,    // the figures contradict where the topology puts these hosts
  Misplaced,        // a host whose flows fit another leaf, and which was judged under that; a warning
  BusyGpus,         // other processes on the GPUs explain the slow figures
  HeldBack,         // a setting of the GPU, which the detail gives, explains them
  OnlyTogether,     // a GPU that is slow only while the others of its node work
  Miscabled,        // NICs that are plugged into the leaves of other rails
};

struct StrayCable {
  NicCable cable{};
  std::string usualLeaf{};  // where the host's neighbours have that NIC
};

struct Finding {
  Symptom symptom = Symptom::Slow;
  Component component{};
  bool blamed = false;  // the component's one host is itself at fault, and goes to --bad-hosts
  Pattern pattern = Pattern::Plain;
  Scope scope = Scope::Rail;  // of the measurements that show it
  Text test{};
  Text setting{};
  std::optional<Comparison> comparison{};
  int64_t runs = 0;
  int64_t failures = 0;  // of those runs
  Interned<Transport> transport{};
  Text detail{};                  // of the worst failure
  std::vector<int> otherNodes{};  // the other side of a Split, the rest of the real leaf, or those that belie a leaf
  std::vector<std::pair<int, int>> pairs{};   // for CommonToPairs and SlowRoutes
  std::vector<double> seconds{};              // for Unsteady: when, since the check began
  std::optional<InventoryIssue> inventory{};  // for Inventory and Errors
  std::vector<StrayCable> strayCables{};      // for Miscabled

  int tier = 0;                  // for a spine: that of the switches whose uplinks are at fault
  int ranks = 0;                 // for Scope::Cluster
  bool withoutCulprits = false;  // likewise

  std::vector<Component> alternatives{};  // what else could be at fault; such a finding is never `blamed`
  bool mayBeCollisions = false;           // for uplinks that seem to carry too little

  // For an oversubscribed spine: 2 for 2:1.
  std::optional<double> oversubscription() const;
};

}  // namespace busbar::cluster
