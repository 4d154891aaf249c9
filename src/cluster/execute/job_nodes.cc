#include "cluster/execute/job_nodes.h"

#include <map>
#include <set>

#include "cluster/judge/lists.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

void addAbsentNodes(const std::vector<MissingNode>& absent, std::vector<Node>& nodes) {
  const bool mostCame = nodes.size() > absent.size();
  for (const MissingNode& missing : absent) {
    if (!missing.isFirst) nodes.push_back({missing.name, missing.schedulerName});
    Node& node = missing.isFirst ? nodes.front() : nodes.back();
    node.presence = Presence::Absent;
    node.isSilent = missing.isSilent;
    if (node.name.empty()) node.name = missing.schedulerName;
    if (node.name.empty()) node.name = format("(the node of process %d)", missing.processes.at(0));
    // An absent node without a scheduler's name is not blamed. The first node's firewall would keep all others out.
    if (missing.isGuess || !(mostCame || missing.isFirst)) node.schedulerName.clear();
  }
}

// A record tells its nodes apart by their names.
void numberNamesakes(std::vector<Node>& nodes) {
  std::map<std::string, int> uses;
  for (Node& node : nodes) {
    if (const int count = ++uses[node.name]; count > 1) node.name += format("~%d", count);
  }
}

// A name that several nodes have, of which one has no other; or "".
std::string ambiguousName(const Roster& roster) {
  std::map<std::string, std::set<std::string>> keysOfName;
  for (const Identity& identity : roster.processes) keysOfName[identity.node].insert(identity.nodeKey);
  for (const Identity& identity : roster.processes) {
    if (identity.schedulerName().empty() && keysOfName[identity.node].size() > 1) return identity.node;
  }
  return "";
}

}  // namespace

std::vector<Node> nodesOfJob(const Roster& roster, const std::vector<MissingNode>& absent,
                             const std::vector<ProcessLocation>& locations) {
  // Where Slurm's name was copied, so was the place that goes with it.
  const bool hasLocations = !locations.empty() && roster.copiedVariables.count(kSlurmNameVariable) == 0;
  std::vector<Node> nodes;
  std::map<std::string, size_t> placeOfKey;
  for (int process = 0; process < static_cast<int>(roster.processes.size()); ++process) {
    const Identity& identity = roster.processes[process];
    const auto [place, isNew] = placeOfKey.try_emplace(identity.nodeKey, nodes.size());
    if (isNew) nodes.push_back({identity.node, identity.schedulerName(), identity.bootId});
    Node& node = nodes[place->second];
    if (isNew && hasLocations) node.location = locations[process].location;
    for (int i = 0; i < roster.ranksPerProcess; ++i) node.ranks.push_back(process * roster.ranksPerProcess + i);
  }
  addAbsentNodes(absent, nodes);
  numberNamesakes(nodes);
  return nodes;
}

std::vector<std::string> notesOnNames(const Roster& roster, const std::vector<MissingNode>& absent) {
  std::vector<std::string> notes;
  for (const auto& [variable, name] : roster.copiedVariables) {
    const char* unused = variable == kSlurmNameVariable ? "neither it nor SLURM_TOPOLOGY_ADDR is" : "it is not";
    notes.push_back(format("the launcher gave several machines %s=%s, so %s used for them.", variable.c_str(),
                           name.c_str(), unused));
  }
  if (const std::string name = ambiguousName(roster); !name.empty()) {
    notes.push_back("several nodes are called " + name + ", and are numbered by their first ranks; set NODE_NAME.");
  }
  std::vector<std::string> guessed;
  for (const MissingNode& missing : absent) {
    if (missing.isGuess && !missing.name.empty()) guessed.push_back(missing.name);
  }
  if (!guessed.empty()) {
    notes.push_back("the missing processes may not be those of " + listSome(guessed) +
                    ", so no such host is blamed; set LOCAL_WORLD_SIZE to each node's number of processes.");
  }
  return notes;
}

void setInventories(const std::vector<ProcessView>& views, int ranksPerProcess, std::vector<Node>& nodes) {
  for (Node& node : nodes) {
    std::vector<ProcessView> ofNode;
    for (int gpu = 0; gpu < node.gpus(); gpu += ranksPerProcess) {
      ofNode.push_back(views.at(node.ranks[gpu] / ranksPerProcess));
    }
    if (!ofNode.empty()) node.inventory = inventoryOf(ofNode);
  }
}

void markLostNodes(const std::vector<MissingNode>& dead, int ranksPerProcess, std::vector<Node>& nodes) {
  for (const MissingNode& missing : dead) {
    const int rank = missing.processes.at(0) * ranksPerProcess;
    for (Node& node : nodes) {
      if (!isAmong(rank, node.ranks)) continue;
      node.presence = Presence::Lost;
      node.isSilent = missing.isSilent;
    }
  }
}

}  // namespace busbar::cluster
