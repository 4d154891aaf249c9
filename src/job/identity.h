// Who a process is and where it runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "util/environment.h"
#include "util/wire.h"

namespace busbar {

constexpr const char* kGivenNameVariable = "NODE_NAME";
constexpr const char* kSlurmNameVariable = "SLURMD_NODENAME";

struct Identity {
  int pid = 0;
  std::string host{};       // without its domain; empty for a process that has not joined
  std::string node{};       // the name in diagnoses: NCCL_HOSTID, else `host`, or `fullHost` among namesakes
  std::string nodeKey{};    // equal where NCCL sees one node
  std::string hostKey{};    // the same, ignoring NCCL_HOSTID
  std::string fullHost{};   // with its domain
  std::string bootId{};     // equal on one physical machine
  std::string givenName{};  // of the machine, as a pod is told it
  std::string slurmName{};
  int slurmNode = -1;              // its place in the step's node list
  std::optional<int> localSize{};  // the processes of its node, if the launcher says

  // What Kubernetes or Slurm calls the machine; empty if unknown.
  const std::string& schedulerName() const { return givenName.empty() ? slurmName : givenName; }

  BUSBAR_FIELDS(pid, host, node, nodeKey, hostKey, fullHost, bootId, givenName, slurmName, slurmNode, localSize)
};

std::string shortHostName();
Identity identifyThisProcess(const Environment& environment);

// Throws if the name under which this node would be blamed could be misread in a list of hosts, as by xargs.
void refuseUnfitNodeName(const Environment& environment);

// Names processes for people. Only the first process knows them all.
struct Roster {
  std::vector<Identity> processes;
  int ranksPerProcess = 1;
  Settings copiedVariables{};  // those that gave several machines one name, with that name

  bool hasJoined(int process) const { return !nodeOf(process).empty(); }
  // Empty for a process that has not joined.
  std::string nodeOf(int process) const;
  // "ranks 8-15 (host b)".
  std::string describe(const std::vector<int>& which) const;
  // Their nodes' names, each once.
  std::vector<std::string> nodesOf(const std::vector<int>& which) const;
};

}  // namespace busbar
