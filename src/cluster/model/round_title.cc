#include "cluster/model/round_title.h"

#include <set>

#include "util/text.h"

namespace busbar::cluster {

namespace {

std::string titleOfGpuRuns(const Round& round) {
  const GpuRun& first = round.gpuRuns.at(0);
  return subjectOf(first.test) + format(", round %d: ", round.number) + counted(round.gpuRuns.size(), "GPU") +
         (first.isAlone ? ", alone" : "");
}

}  // namespace

std::string titleOf(const Round& round) {
  if (round.probes.empty()) return titleOfGpuRuns(round);
  const Measurement& first = round.probes.at(0).tests.at(0);
  std::set<std::vector<int>> distinct;
  for (const Probe& probe : round.probes) distinct.insert(probe.tests[0].nodes);
  if (round.isSoak)
    return format("soak, round %d: ", round.number) +
           counted(distinct.size(), first.scope == Scope::Node ? "node" : "pair");
  const int number = round.number;
  if (first.scope == Scope::Cluster) {
    const std::string slices = distinct.size() > 1 ? counted(distinct.size(), "slice") + " of " : "";
    return format("whole cluster, round %d: ", number) + slices + counted(first.nodes.size(), "node");
  }
  if (first.scope == Scope::Loop) return format("from NIC to NIC, round %d", number);
  if (first.scope == Scope::Lone) return "between nodes, one flow at a time: " + counted(distinct.size(), "pair");
  if (first.scope == Scope::Striped) return "between nodes, over many connections: " + counted(distinct.size(), "pair");
  if (first.scope != Scope::Node) return format("between nodes, round %d: ", number) + counted(distinct.size(), "pair");
  const bool inPairs = distinct.size() < round.probes.size();
  return format("inside nodes, round %d: %s", number, inPairs ? "pairs of GPUs in " : "") +
         counted(distinct.size(), "node");
}

}  // namespace busbar::cluster
