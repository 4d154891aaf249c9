#include "job/node_names.h"

#include <map>
#include <set>

namespace busbar {
namespace {

bool hasNamesakes(const std::vector<Identity>& processes) {
  std::map<std::string, std::string> keyOfName;
  for (const Identity& identity : processes) {
    if (identity.node.empty()) continue;
    if (keyOfName.try_emplace(identity.node, identity.nodeKey).first->second != identity.nodeKey) return true;
  }
  return false;
}

// The nodes that give one name for their machine.
struct Claimants {
  std::set<std::string> machines;
  std::set<std::string> nodes;

  // Pods do share a machine, but none of them is then called as the machine is.
  bool copied(const std::string& name) const { return machines.size() > 1 || (nodes.size() > 1 && nodes.count(name)); }
};

void dropCopies(const char* variable, std::string Identity::*name, Roster& roster) {
  std::map<std::string, Claimants> claims;
  for (const Identity& identity : roster.processes) {
    claims[identity.*name].machines.insert(identity.bootId);
    claims[identity.*name].nodes.insert(identity.node);
  }
  for (Identity& identity : roster.processes) {
    std::string& claimed = identity.*name;
    if (claimed.empty() || !claims[claimed].copied(claimed)) continue;
    roster.copiedVariables[variable] = claimed;
    claimed.clear();
  }
}

}  // namespace

void settleNames(Roster& roster) {
  if (hasNamesakes(roster.processes)) {
    for (Identity& identity : roster.processes) {
      const bool goesByHostName = identity.nodeKey == identity.hostKey;
      if (goesByHostName) identity.node = identity.fullHost;
    }
  }
  dropCopies(kGivenNameVariable, &Identity::givenName, roster);
  dropCopies(kSlurmNameVariable, &Identity::slurmName, roster);
}

}  // namespace busbar
