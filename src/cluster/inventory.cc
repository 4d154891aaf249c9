#include "cluster/inventory.h"

#include <set>

#include "util/text.h"

namespace busbar {
namespace {

// Pods may see only their own NIC, so a node has the ports of all its processes.
void addPorts(const std::vector<int>& processes, const std::vector<Stock>& stocks, Node& node) {
  std::vector<RdmaPort> ports;
  for (const int process : processes) {
    for (const RdmaPort& port : stocks[process].ports) {
      const std::string text = port.isActive() ? format("ACTIVE at %g Gb/s", port.gigabits) : port.state;
      if (node.inventory.emplace("RDMA port " + port.name, text).second) ports.push_back(port);
    }
  }
  int active = 0;
  double gigabits = 0;
  for (const RdmaPort& port : ports) {
    active += port.isActive() ? 1 : 0;
    gigabits += port.isActive() ? port.gigabits : 0;
  }
  node.inventory[kActivePorts] = std::to_string(active);
  node.inventory[kPortRates] = format("%g", gigabits);
  node.lineRate = lineRateOfRail(ports, node.gpus());
}

// Where a node's processes disagree, the node has all their values.
void addFacts(const std::vector<int>& processes, const std::vector<Stock>& stocks, Node& node) {
  std::map<std::string, std::set<std::string>> values;
  for (const int process : processes) {
    for (const auto& [subject, value] : stocks[process].facts) {
      if (!value.empty()) values[subject].insert(value);
    }
  }
  for (auto& [subject, seen] : values) {
    for (const int process : processes) {
      if (stocks[process].facts.count(subject) == 0 && subject != kUnusable) seen.insert("unset");
    }
    node.inventory[subject] = join({seen.begin(), seen.end()}, " or ");
  }
}

Node nodeOf(const std::vector<int>& processes, const Roster& roster, const std::vector<Stock>& stocks) {
  const Identity& first = roster.processes[processes[0]];
  Node node{first.node, first.schedulerName, first.bootId};
  for (const int process : processes) {
    const std::vector<Settings>& health = stocks[process].gpuHealth;
    for (int i = 0; i < roster.ranksPerProcess; ++i) {
      for (const auto& [key, value] : i < static_cast<int>(health.size()) ? health[i] : Settings{})
        node.inventory[gpuFact(node.gpus(), key)] = value;
      node.ranks.push_back(process * roster.ranksPerProcess + i);
    }
  }
  node.inventory[kGpuCount] = std::to_string(node.gpus());
  addFacts(processes, stocks, node);
  addPorts(processes, stocks, node);
  return node;
}

}  // namespace

std::vector<Node> groupIntoNodes(const Roster& roster, const std::vector<Stock>& stocks) {
  std::map<std::string, size_t> places;
  std::vector<std::vector<int>> processesByNode;
  for (size_t process = 0; process < stocks.size(); ++process) {
    const auto [place, isNew] = places.try_emplace(roster.processes[process].nodeKey, places.size());
    if (isNew) processesByNode.emplace_back();
    processesByNode[place->second].push_back(static_cast<int>(process));
  }
  std::vector<Node> nodes;
  std::map<std::string, int> namesakes;
  for (const std::vector<int>& processes : processesByNode) {
    Node& node = nodes.emplace_back(nodeOf(processes, roster, stocks));
    if (const int count = ++namesakes[node.name]; count > 1) node.name += format("~%d", count);
  }
  return nodes;
}

}  // namespace busbar
