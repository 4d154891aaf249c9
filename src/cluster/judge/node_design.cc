#include "cluster/judge/node_design.h"

#include <algorithm>

#include "model/expectations.h"

namespace busbar::cluster {

std::optional<Nvlinks> nvlinksOf(const Node& node) {
  const Board* board = boardOf(node);
  std::optional<Nvlinks> best;  // a GPU with a link down has its own finding, and lowers no standard
  for (const Gpu& gpu : node.inventory.gpus) {
    const bool isOnSwitch = board != nullptr || gpu.fabricState == FabricState::Completed;
    if (!isOnSwitch || gpu.activeNvlinks == 0 || gpu.nvlinkRate <= best.value_or(Nvlinks{}).rate) continue;
    best = Nvlinks{gpu.activeNvlinks, gpu.nvlinkRate};
  }
  if (!best && board != nullptr) best = Nvlinks{board->links, board->nvlinkRate()};
  return best;
}

std::string restrictionOf(const Measurement& run, const Evidence& evidence) {
  if (!evidence.method.onGpus) return "the host backend uses no GPU";
  if (evidence.method.ranksShareGpus) return kSharedGpu;
  if (!run.restrictedBy->empty()) return *run.restrictedBy;
  return restrictionIn(evidence.nodes[run.nodes[0]].inventory.facts);
}

double gigabitsOfPorts(const Node& node) {
  double gigabits = 0;
  for (const RdmaPort* cable : activeCablesOf(node.inventory, {PortRole::Compute})) gigabits += cable->gigabits;
  return gigabits;
}

double gigabitsOfFastestPort(const Node& node) {
  double gigabits = 0;
  for (const RdmaPort* cable : activeCablesOf(node.inventory, {PortRole::Compute}))
    gigabits = std::max(gigabits, cable->gigabits);
  return gigabits;
}

std::optional<double> lineRateOfLoop(const Node& node, int gpu) {
  const Inventory& inventory = node.inventory;
  // A GPU that has no NIC of its own reaches one by a slower way.
  if (!inventory.lineRate || inventory.railsDifferByDesign || gpu >= static_cast<int>(node.portsOfRail.size()))
    return inventory.lineRate;
  std::set<std::string> cables;
  for (const std::string& name : node.portsOfRail[gpu]) {
    if (const RdmaPort* port = inventory.portNamed(name)) cables.insert(port->cable);
  }
  const int cablesPerGpu =
      static_cast<int>(activeComputeCablesOf(inventory).size()) / std::max(inventory.gpusInMachine, node.gpus());
  if (cables.empty() || cablesPerGpu == 0 || inventory.gpus.empty()) return inventory.lineRate;
  const double rate = *inventory.lineRate * static_cast<double>(cables.size()) / cablesPerGpu;
  // Beside a Grace, a GPU reaches its NICs through the CPU and not over its own PCIe link.
  const Board* board = boardOf(node);
  const double ofPcie = inventory.gpus[gpu].pcieMost.rate();
  if (ofPcie == 0 || (board != nullptr && board->mayJoinNodes)) return rate;
  return std::min(rate, std::max(ofPcie, *inventory.lineRate));
}

bool mayShareNic(const Node& node) {
  return node.gpus() > std::max<int>(1, activeComputeCablesOf(node.inventory).size());
}

bool railsDiffer(const Node& node) {
  if (node.inventory.lineRate || node.inventory.railsDifferByDesign) return node.inventory.railsDifferByDesign;
  // Without RDMA ports, only NCCL's log tells.
  std::set<std::string> seen;
  for (const std::set<std::string>& devices : node.portsOfRail) {
    for (const std::string& device : devices) {
      if (!seen.insert(device).second) return true;
    }
  }
  return false;
}

int ranksOf(const std::vector<int>& nodes, const Evidence& evidence) {
  int ranks = 0;
  for (const int node : nodes) ranks += evidence.nodes[node].gpus();
  return ranks;
}

}  // namespace busbar::cluster
