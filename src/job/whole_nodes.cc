#include "job/whole_nodes.h"

#include <algorithm>
#include <map>

namespace busbar {
namespace {

// A node as the launcher planned it.
struct PlannedNode {
  std::string schedulerName;
  int processes = 0;
};

// For each process, the index of its planned node.
using Layout = std::vector<int>;

bool slurmGivesPlan(const Roster& roster, const Launch& launch) {
  int tasks = 0;
  for (const SlurmNode& node : launch.slurmNodes) tasks += node.tasks;
  return tasks == static_cast<int>(roster.processes.size());
}

// Without a plan, the nodes are taken to be alike. Empty if they cannot be.
std::vector<PlannedNode> guessPlan(const Roster& roster) {
  std::map<std::string, int> came;
  int perNode = 1;
  for (const Identity& identity : roster.processes) {
    if (!identity.node.empty()) perNode = std::max({perNode, ++came[identity.nodeKey], identity.localSize.value_or(0)});
  }
  for (const Identity& identity : roster.processes) {
    if (identity.localSize.value_or(perNode) != perNode) return {};
  }
  if (roster.processes.size() % perNode != 0) return {};
  return std::vector<PlannedNode>(roster.processes.size() / perNode, {"", perNode});
}

// 0, 0, 1, 1.
Layout inBlocks(const std::vector<PlannedNode>& plan) {
  Layout layout;
  for (size_t node = 0; node < plan.size(); ++node) {
    layout.insert(layout.end(), plan[node].processes, static_cast<int>(node));
  }
  return layout;
}

// 0, 1, 0, 1.
Layout inTurns(const std::vector<PlannedNode>& plan) {
  std::map<int, Layout> byTurn;
  for (size_t node = 0; node < plan.size(); ++node) {
    for (int turn = 0; turn < plan[node].processes; ++turn) byTurn[turn].push_back(static_cast<int>(node));
  }
  Layout layout;
  for (const auto& [turn, nodes] : byTurn) layout.insert(layout.end(), nodes.begin(), nodes.end());
  return layout;
}

bool fitsSlurm(const Layout& layout, const Roster& roster) {
  for (int process = 0; process < static_cast<int>(layout.size()); ++process) {
    if (roster.hasJoined(process) && roster.processes[process].slurmNode != layout[process]) return false;
  }
  return true;
}

// Processes share a planned node exactly if they share a real one.
bool fitsNodes(const Layout& layout, const Roster& roster) {
  std::map<int, std::string> realOfPlanned;
  std::map<std::string, int> plannedOfReal;
  for (int process = 0; process < static_cast<int>(layout.size()); ++process) {
    if (!roster.hasJoined(process)) continue;
    const std::string& real = roster.processes[process].nodeKey;
    if (realOfPlanned.try_emplace(layout[process], real).first->second != real) return false;
    if (plannedOfReal.try_emplace(real, layout[process]).first->second != layout[process]) return false;
  }
  return true;
}

// Slurm tells where each process that came is, however it dealt them out. The others fill the places that are left.
Layout completeSlurmLayout(const std::vector<PlannedNode>& plan, const Roster& roster) {
  std::vector<PlannedNode> vacant = plan;
  Layout layout(roster.processes.size(), -1);
  for (int process = 0; process < static_cast<int>(layout.size()); ++process) {
    if (!roster.hasJoined(process)) continue;
    const int node = roster.processes[process].slurmNode;
    if (node < 0 || node >= static_cast<int>(plan.size()) || --vacant[node].processes < 0) return {};
    layout[process] = node;
  }
  const Layout places = inBlocks(vacant);
  auto place = places.begin();
  for (int& node : layout) {
    if (node < 0) node = *place++;
  }
  return layout;
}

// Empty if none fits.
Layout findLayout(const std::vector<PlannedNode>& plan, const Roster& roster, bool planIsSlurms) {
  for (const Layout& layout : {inBlocks(plan), inTurns(plan)}) {
    if (planIsSlurms ? fitsSlurm(layout, roster) : fitsNodes(layout, roster)) return layout;
  }
  return planIsSlurms ? completeSlurmLayout(plan, roster) : Layout{};
}

// Nothing says whose the missing processes are, so no node that came is blamed for them.
WholeNodes keepAllThatCame(const Roster& roster) {
  WholeNodes whole;
  MissingNode unknown;
  for (int process = 0; process < static_cast<int>(roster.processes.size()); ++process) {
    if (roster.hasJoined(process)) {
      whole.members.push_back(process);
    } else {
      unknown.processes.push_back(process);
    }
  }
  if (!unknown.processes.empty()) whole.absent.push_back(unknown);
  return whole;
}

}  // namespace

WholeNodes chooseWholeNodes(const Roster& roster, const Launch& launch) {
  const bool planIsSlurms = slurmGivesPlan(roster, launch);
  std::vector<PlannedNode> plan;
  if (planIsSlurms) {
    for (const SlurmNode& node : launch.slurmNodes) plan.push_back({node.name, node.tasks});
  } else {
    plan = guessPlan(roster);
  }
  const Layout layout = findLayout(plan, roster, planIsSlurms);
  if (layout.empty()) return keepAllThatCame(roster);

  std::vector<MissingNode> nodes;
  nodes.reserve(plan.size());
  for (const PlannedNode& planned : plan) {
    nodes.push_back({planned.schedulerName, planned.schedulerName});
    nodes.back().isGuess = nodes.back().isSilent = true;
  }
  for (int process = 0; process < static_cast<int>(layout.size()); ++process) {
    MissingNode& node = nodes[layout[process]];
    const Identity& identity = roster.processes[process];
    if (!roster.hasJoined(process)) node.processes.push_back(process);
    if (!identity.node.empty()) node.name = identity.node;
    if (!identity.schedulerName().empty()) node.schedulerName = identity.schedulerName();
    const bool cameAndWent = !roster.hasJoined(process) && !identity.nodeKey.empty();
    if (planIsSlurms || identity.localSize || cameAndWent) node.isGuess = false;
    if (roster.hasJoined(process) || cameAndWent) node.isSilent = false;
  }
  nodes[layout[0]].isFirst = true;
  WholeNodes whole;
  for (int process = 0; process < static_cast<int>(layout.size()); ++process) {
    const bool goesOn = nodes[layout[process]].processes.empty() || nodes[layout[process]].isFirst;
    if (goesOn && roster.hasJoined(process)) whole.members.push_back(process);
  }
  for (const MissingNode& node : nodes) {
    if (!node.processes.empty()) whole.absent.push_back(node);
  }
  return whole;
}

}  // namespace busbar
