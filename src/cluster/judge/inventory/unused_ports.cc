#include "cluster/judge/inventory/unused_ports.h"

#include <set>

#include "cluster/judge/inventory/node_issue.h"

namespace busbar::cluster {
namespace {

// A device that the log gives only by its number may stand for any port.
bool railsNameTheirPorts(const Node& node) {
  bool namesOne = false;
  for (const std::set<std::string>& ports : node.portsOfRail) {
    for (const std::string& name : ports) {
      if (node.inventory.portNamed(name) == nullptr) return false;
      namesOne = true;
    }
  }
  return namesOne;
}

std::vector<std::string> unusedPortsOf(const Node& node) {
  std::set<std::string> usedCables;
  for (const std::set<std::string>& ports : node.portsOfRail) {
    for (const std::string& name : ports) {
      if (const RdmaPort* port = node.inventory.portNamed(name)) usedCables.insert(port->cable);
    }
  }
  std::vector<std::string> unused;
  for (const RdmaPort* port : activeCablesOf(node.inventory, {PortRole::Compute})) {
    if (usedCables.count(port->cable) == 0) unused.push_back(port->name);
  }
  return unused;
}

std::vector<bool> nodesThatUsedRdma(const Evidence& evidence) {
  std::vector<bool> used(evidence.nodes.size());
  for (const Measurement& run : evidence.measurements) {
    const bool isOverRdma = !run.transport->name.empty() && run.transport->medium == Medium::Rdma;
    if (!isOverRdma || run.scope == Scope::Cluster) continue;
    for (const int node : run.nodes) used[node] = true;
  }
  return used;
}

}  // namespace

void listUnusedPorts(const Evidence& evidence, Assessment& assessment) {
  const std::vector<bool> usedRdma = nodesThatUsedRdma(evidence);
  std::map<std::vector<std::string>, std::vector<int>> byUnused;
  std::map<std::vector<std::string>, std::vector<int>> byWithheld;
  std::vector<int> unknown;
  for (const int index : inventoriedNodes(evidence)) {
    const Node& node = evidence.nodes[index];
    if (!node.takesProbes()) continue;
    const std::vector<std::string> unused = unusedPortsOf(node);
    if (!unused.empty() && usedRdma[index] && !railsNameTheirPorts(node)) {
      unknown.push_back(index);
    } else if (!unused.empty()) {
      byUnused[unused].push_back(index);
    }
    std::vector<std::string> withheld;
    for (const RdmaPort* port : activeCablesOf(node.inventory, {PortRole::Withheld, PortRole::Filtered}))
      withheld.push_back(port->name);
    if (!withheld.empty()) byWithheld[withheld].push_back(index);
  }
  for (const auto& [ports, nodes] : byUnused) addInventoryGap({IssueKind::PortsUnused, ports}, nodes, assessment);
  for (const auto& [ports, nodes] : byWithheld) addInventoryGap({IssueKind::PortsWithheld, ports}, nodes, assessment);
  addInventoryGap({IssueKind::PortsOfRailsUnknown}, unknown, assessment);
}

}  // namespace busbar::cluster
