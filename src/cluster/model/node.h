// One host of the cluster. Everything else knows a node by its place in the list of nodes.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "cluster/model/inventory.h"

namespace busbar::cluster {

// The cable from a NIC's port to a switch's.
struct NicCable {
  std::string nic{};  // "mlx5_0:1"
  std::string guid{};
  std::string leaf{};
  int leafPort = 0;
};

// Where the scheduler or the user says that a node is. What is not known is empty.
struct Location {
  std::vector<std::string> switches{};  // its leaf first, then each tier above
  std::string domain{};                 // its NVLink domain
  std::string block{};                  // Slurm's block: an NVLink domain on some clusters, a leaf on others
  std::vector<NicCable> cables{};       // but for those known to serve storage or management
  std::string source{};                 // what a file was read as, such as "the columns 'host', 'leaf'"

  bool isKnown() const { return !switches.empty() || !domain.empty() || !block.empty(); }
};

// Whether a generator of Slurm's topology made this leaf or block up, for the nodes that it cannot place.
bool isCatchAll(const std::string& name, const std::string& parent = "");
Location withoutCatchAll(Location location);

enum class Presence {
  Present,
  Absent,  // it had not joined when --join-timeout ran out
  Lost,    // it died or stuck midway, while most nodes went on and nobody signalled it
};

struct Node {
  std::string name{};
  std::string schedulerName{};  // "" if unknown
  std::string machine{};        // equal for nodes on one physical machine
  std::vector<int> ranks{};     // by local GPU, which is also by rail
  Inventory inventory{};
  Location location{};
  Presence presence = Presence::Present;
  std::vector<std::set<std::string>> portsOfRail{};  // those that NCCL used, such as "mlx5_0:1"; may be empty
  std::string modelInLogs{};                         // of its GPUs, where there is no inventory
  bool isSilent = false;                             // it is absent or lost, and may only be cut off

  int gpus() const { return static_cast<int>(ranks.size()); }
  const std::string& nameForScheduler() const { return schedulerName.empty() ? name : schedulerName; }
  const std::string& model() const { return inventory.gpus.empty() ? modelInLogs : inventory.gpus[0].model; }
  bool takesProbes() const { return presence != Presence::Absent && inventory.hasUsableGpus(); }
};

std::vector<std::string> namesOf(const std::vector<int>& which, const std::vector<Node>& nodes);

}  // namespace busbar::cluster
