#include "job/identity.h"

#include <unistd.h>

#include <algorithm>
#include <set>

#include "model/failure.h"
#include "util/files.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

std::string fullHostName() {
  char name[256] = {};
  gethostname(name, sizeof name - 1);
  return name[0] != '\0' ? name : "unnamed";
}

}  // namespace

std::string shortHostName() { return split(fullHostName(), '.')[0]; }

Identity identifyThisProcess(const Environment& environment) {
  Identity identity{getpid(), shortHostName()};
  identity.bootId = readValue("/proc/sys/kernel/random/boot_id");
  identity.fullHost = fullHostName();
  identity.hostKey = identity.fullHost + "/" + identity.bootId;
  identity.node = environment.get("NCCL_HOSTID").value_or(identity.host);
  identity.nodeKey = environment.get("NCCL_HOSTID").value_or(identity.hostKey);
  identity.givenName = environment.get(kGivenNameVariable).value_or("");
  identity.slurmName = environment.get(kSlurmNameVariable).value_or("");
  identity.slurmNode = static_cast<int>(parseInteger(environment.get("SLURM_NODEID").value_or("")).value_or(-1));
  return identity;
}

void refuseUnfitNodeName(const Environment& environment) {
  const auto isUnfit = [](char c) { return static_cast<unsigned char>(c) <= ' ' || contains(",'\"\\\x7f", {&c, 1}); };
  for (const std::string variable : {kGivenNameVariable, kSlurmNameVariable, "NCCL_HOSTID"}) {
    const std::optional<std::string> name = environment.get(variable);
    if (!name) continue;
    if (name->front() != '-' && std::none_of(name->begin(), name->end(), isUnfit)) return;
    throw Error(FailureKind::Usage, variable + " is " + quote(*name) +
                                        ", but takes a host's name: no blank, line break, comma, quote, backslash or "
                                        "leading dash");
  }
}

std::string Roster::nodeOf(int process) const {
  return static_cast<size_t>(process) < processes.size() ? processes[process].node : "";
}

std::vector<std::string> Roster::nodesOf(const std::vector<int>& which) const {
  std::vector<std::string> names;
  std::set<std::string> seen{""};  // a process that never joined has no node
  for (const size_t process : which) {
    if (process < processes.size() && seen.insert(processes[process].node).second) {
      names.push_back(processes[process].node);
    }
  }
  return names;
}

std::string Roster::describe(const std::vector<int>& which) const {
  std::vector<int> ranks;
  for (const int process : which) {
    for (int i = 0; i < ranksPerProcess; ++i) ranks.push_back(process * ranksPerProcess + i);
  }
  const std::vector<std::string> nodes = nodesOf(which);
  if (nodes.empty()) return numbered("rank", ranks);
  return numbered("rank", ranks) + (nodes.size() == 1 ? " (host " : " (hosts ") + listSome(nodes) + ")";
}

}  // namespace busbar
