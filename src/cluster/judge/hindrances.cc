#include "cluster/judge/hindrances.h"

#include <algorithm>
#include <functional>

#include "cluster/judge/lists.h"
#include "cluster/judge/threshold.h"
#include "model/failure.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

// Returns whether there was any to replace.
bool replaceSlowFindings(Finding cause, Assessment& assessment) {
  const auto mayFollowFromIt = [&](const Finding& finding) {
    const bool isOfSpeed =
        finding.symptom == Symptom::Slow || finding.symptom == Symptom::Latency || finding.symptom == Symptom::Unsteady;
    // A GPU's own tests are timed on the GPU, and know whether it was busy.
    return isOfSpeed && finding.scope != Scope::Gpu && isAllOrOverlaps(finding.component.nodes, cause.component.nodes);
  };
  std::vector<Finding>& findings = assessment.findings;
  const auto explained = std::stable_partition(findings.begin(), findings.end(), std::not_fn(mayFollowFromIt));
  if (explained == findings.end()) return false;
  cause.comparison = explained->comparison;
  findings.erase(explained, findings.end());
  findings.push_back(std::move(cause));
  return true;
}

// A process that looks idle may still copy, or compute in bursts. One that most hosts run tells none of them apart.
std::set<GpuId> gpusThatOthersMaySlow(const Evidence& evidence) {
  std::set<GpuId> held;
  std::set<int> nodes;
  for (const GpuId id : evidence.distinctGpus()) {
    if (!evidence.gpuOf(id).hasOtherUsers()) continue;
    held.insert(id);
    nodes.insert(id.node);
  }
  if (nodes.size() > 2 && 2 * nodes.size() > evidence.nodes.size()) held.clear();
  held.merge(busyGpusOf(evidence));
  return held;
}

}  // namespace

void foldIntoBinding(const Evidence& evidence, Assessment& assessment) {
  std::vector<int> cramped;
  for (int node = 0; node < evidence.nodeCount(); ++node) {
    if (evidence.nodes[node].inventory.lacksCores) cramped.push_back(node);
  }
  if (cramped.empty()) return;
  const Finding cause{Symptom::Slow, {ComponentKind::Group, cramped}, false, Pattern::Binding};
  if (!replaceSlowFindings(cause, assessment)) assessment.warnings.push_back(cause);
}

void foldIntoBusyGpus(const Evidence& evidence, Assessment& assessment) {
  const std::set<GpuId> busy = gpusThatOthersMaySlow(evidence);
  if (busy.empty()) return;
  std::set<int> nodes;
  for (const GpuId id : busy) nodes.insert(id.node);
  Finding cause{Symptom::Slow, {ComponentKind::Group, {nodes.begin(), nodes.end()}}, false, Pattern::BusyGpus};
  cause.detail = describeBusyGpus(busy, evidence);
  replaceSlowFindings(cause, assessment);
}

// One turn may be a monitor's, or that of a process which is ending.
std::set<GpuId> busyGpusOf(const Evidence& evidence) {
  constexpr int64_t kTimesToBelieve = 2;
  std::map<GpuId, int64_t> timesShared;
  std::set<GpuId> busy;
  for (const GpuRun& run : evidence.gpuRuns) {
    timesShared[run.id] += run.result.wasShared ? 1 : 0;
    if (!run.failed() && saysGpuIsFull(run.result.detail)) busy.insert(run.id);
  }
  if (evidence.soak) {
    for (const auto& [id, soak] : evidence.soak->gpus) {
      timesShared[id] += soak.sharedRounds;
      // Turns are watched for only between the rounds, so bursts can slip through.
      if (soak.longestSpell >= kSlowRunsToBelieve && evidence.gpuOf(id).hasOtherUsers()) busy.insert(id);
    }
  }
  for (const GpuId id : evidence.distinctGpus()) {
    if (evidence.gpuOf(id).tenants.compute() || timesShared[id] >= kTimesToBelieve) busy.insert(id);
  }
  return busy;
}

std::string describeBusyGpus(const std::set<GpuId>& busy, const Evidence& evidence) {
  const GpuId first = *busy.begin();
  const Gpu& gpu = evidence.gpuOf(first);
  const std::vector<std::string>& names = gpu.tenants.processes.empty() ? gpu.laterProcesses : gpu.tenants.processes;
  return format("GPU %d of %s is busy with ", first.gpu, evidence.nodes[first.node].name.c_str()) +
         (names.empty() ? "a process that cannot be seen from here" : listSome(names, 3)) +
         (busy.size() == 1 ? "" : ", and others use " + counted(busy.size() - 1, "more GPU"));
}

std::string settingThatSlows(GpuTest test, GpuId id, const Comparison& miss, const Evidence& evidence) {
  const Gpu& gpu = evidence.gpuOf(id);
  if (gpu.isPartitioned) return "MIG is on";
  if (metricOf(test) != Metric::Flops) return "";  // a copy draws too little
  double usual = miss.reference == Reference::Peers ? 0 : gpu.defaultPowerLimit;
  for (const Node& node : evidence.nodes) {
    for (const Gpu& other : node.inventory.gpus) {
      if (other.model == gpu.model) usual = std::max(usual, other.powerLimit);
    }
  }
  if (gpu.powerLimit == 0 || gpu.powerLimit >= usual) return "";
  // An idle GPU draws a part of it, so speed can fall faster than the limit; but a small cut explains no large loss.
  const double cut = gpu.powerLimit / usual;
  if (miss.measured < cut * cut * miss.limit) return "";
  return format("its power limit is %.0f W, against %.0f", gpu.powerLimit, usual);
}

}  // namespace busbar::cluster
