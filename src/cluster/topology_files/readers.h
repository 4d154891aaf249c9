// The readers of the formats that --topology takes, and what they share.
#pragma once

#include <set>

#include "cluster/topology_files/topology.h"
#include "util/json.h"

namespace busbar::cluster {

constexpr size_t kMostSwitchTiers = 16;

struct NumberedLine {
  size_t number = 0;  // from 1
  std::string text{};
};

using HostLocations = std::map<std::string, Location>;

bool isSlurmTopology(const std::vector<NumberedLine>& lines);
Topology readSlurmTopology(const std::vector<NumberedLine>& lines);
bool isIbnetdiscover(const std::vector<NumberedLine>& lines);
Topology readIbnetdiscover(const std::vector<NumberedLine>& lines);
Topology readKubernetesNodes(const Json& document);
Topology readHostTable(const std::vector<NumberedLine>& lines);

// Says what to give instead of a format that is known, but not read.
void refuseOtherFormats(const std::vector<NumberedLine>& lines);

constexpr const char* kInstanceTopologyAdvice =
    "this is `aws ec2 describe-instance-topology`, which has no host names; give `kubectl get nodes -o json`, or "
    "write a table of each host and its network nodes, the last one first";

// Sets apart the hosts that have no place, or only a generator's catch-all.
Topology topologyOf(std::string source, HostLocations hosts);

// Refuses a name so long that a copy for each host would fill the memory.
std::string checkedName(std::string name, size_t line);

[[noreturn]] void refuseLine(size_t number, const std::string& problem);

std::string lowerCase(std::string_view text);

// Such as "", "-" or "<none>".
bool meansNothing(const std::string& value);

// Expands the lists of names in one file, and bounds their total.
class NameExpander {
 public:
  std::vector<std::string> expand(const std::string& list, size_t line);

 private:
  size_t total_ = 0;
};

// Gives each set of switches a name of its own: "a", "a+b" or, for more, "a..h".
class SwitchSetNames {
 public:
  const std::string& nameOf(const std::set<std::string>& switches);

 private:
  std::map<std::set<std::string>, std::string> names_;
  std::map<std::string, int> uses_;
};

// For formats in which each host lists its own switches, and in which every pod may have a "leaf1". A name that
// appears under different parents becomes "pod2/leaf1". A host whose path stops early gets the rest from its
// neighbours, if they agree.
void reconcilePaths(HostLocations& hosts);

}  // namespace busbar::cluster
