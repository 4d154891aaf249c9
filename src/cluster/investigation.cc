#include "cluster/investigation.h"

#include <numeric>
#include <set>

#include "cluster/stages.h"
#include "util/text.h"

namespace busbar {
namespace {

std::string activityOf(const Round& round, int number) {
  std::set<std::vector<int>> distinct;
  for (const Probe& probe : round) distinct.insert(probe.nodes);
  const Probe& first = round[0];
  if (first.stage == Stage::Cluster)
    return format("whole cluster, round %d: ", number) + counted(first.nodes.size(), "node");
  if (first.stage == Stage::Rail) return format("between nodes, round %d: ", number) + counted(distinct.size(), "pair");
  return format("inside nodes, round %d: %s", number, first.gpus.empty() ? "" : "pairs of GPUs in ") +
         counted(distinct.size(), "node");
}

Round planRound(Stage stage, const Evidence& evidence) {
  if (stage == Stage::Node) return planNodeRound(evidence);
  return stage == Stage::Rail ? planRailRound(evidence) : planClusterRound(evidence, assess(evidence));
}

}  // namespace

std::vector<Measurement> testsOf(const Probe& probe, const std::vector<Node>& nodes) {
  Measurement first{probe.stage, 0, probe.stage == Stage::Rail ? "send" : "all_reduce", probe.nodes, probe.gpus};
  if (probe.stage == Stage::Node && probe.gpus.empty()) {
    first.gpus.resize(nodes[probe.nodes[0]].gpus());
    std::iota(first.gpus.begin(), first.gpus.end(), 0);
  }
  std::vector<Measurement> tests{first};
  if (probe.stage == Stage::Rail) tests.emplace_back(first).nodes = {probe.nodes[1], probe.nodes[0]};
  if (probe.stage != Stage::Cluster) return tests;
  for (const char* test : {"all_gather", "alltoall"}) tests.emplace_back(first).test = test;
  return tests;
}

void investigate(Evidence& evidence, const Prober& prober, const std::function<void()>& afterRound) {
  for (const Stage stage : {Stage::Node, Stage::Rail, Stage::Cluster}) {
    for (int number = 1;; ++number) {
      const Round round = planRound(stage, evidence);
      if (round.empty()) break;
      for (Measurement& measurement : prober(round, activityOf(round, number))) {
        measurement.round = number;
        evidence.measurements.push_back(std::move(measurement));
      }
      afterRound();
    }
  }
}

Assessment assess(const Evidence& evidence) {
  Assessment assessment;
  assessInventory(evidence, assessment);
  assessNodes(evidence, assessment);
  assessRails(evidence, assessment);
  for (const Stage stage : {Stage::Node, Stage::Rail}) withdrawWhatScatterExplains(evidence, stage, assessment);
  assessWholeCluster(evidence, assessment);
  return assessment;
}

}  // namespace busbar
