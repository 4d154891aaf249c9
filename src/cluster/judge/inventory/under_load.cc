#include "cluster/judge/inventory/under_load.h"

#include <algorithm>
#include <set>

#include "cluster/judge/inventory/error_rates.h"
#include "cluster/judge/inventory/gpu_norms.h"

namespace busbar::cluster {
namespace {

constexpr int64_t kFewestSamples = 3;

bool wasSampled(const Gpu& gpu) { return gpu.underLoad.samples >= kFewestSamples; }

std::optional<double> ifKnown(int reading) {
  if (reading == 0) return std::nullopt;
  return reading;
}

// Adds the errors of one GPU or port. The issue's figures are those of the first.
void addErrors(const ErrorRises& rises, const WorstCounter& worst, InventoryIssue& issue) {
  for (const auto& [counter, rise] : rises) issue.errorRises[counter] = std::max(issue.errorRises[counter], rise);
  if (issue.measured) return;
  issue.subject = worst.name;
  issue.measured = worst.rise;
  issue.expected = worst.limit;
}

std::set<int> nodesThatUsedSharedMemory(const Evidence& evidence) {
  std::set<int> nodes;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope == Scope::Node && !run.transport->name.empty() && run.transport->medium == Medium::SharedMemory)
      nodes.insert(run.nodes[0]);
  }
  return nodes;
}

class LoadJudge {
 public:
  LoadJudge(const Evidence& evidence, Assessment& assessment) : evidence_(evidence), assessment_(assessment) {
    for (const Finding& finding : assessment.findings) {
      if (!finding.inventory) continue;
      const bool isEveryNode = finding.component.kind == ComponentKind::Cluster;
      for (const int node : isEveryNode ? nodes_ : finding.component.nodes) noteFault(node, finding);
    }
  }

  void run() {
    const std::set<int> usedSharedMemory = nodesThatUsedSharedMemory(evidence_);
    std::vector<int> unsampled;
    for (const int node : nodes_) {
      const Inventory& inventory = evidence_.nodes[node].inventory;
      judgePortErrors(node);
      judgeFullCounters(node);
      if (!inventory.hasUsableGpus()) continue;
      for (int gpu = 0; gpu < inventory.ranks(); ++gpu) judgeGpu(node, gpu);
      if (usedSharedMemory.count(node) > 0) judgeUnusedNvlinks(node);
      const auto lacksSamples = [](const Gpu& gpu) { return gpu.hasReadings && !wasSampled(gpu); };
      if (std::any_of(inventory.gpus.begin(), inventory.gpus.end(), lacksSamples)) unsampled.push_back(node);
    }
    issues_.report(assessment_);
    addInventoryGap({IssueKind::NoReadingsUnderLoad}, unsampled, assessment_);
  }

 private:
  void noteFault(int node, const Finding& finding) {
    for (const int gpu : finding.component.gpus) faultyGpus_.insert({node, gpu});
    for (const std::string& port : finding.inventory->ports) faultyPorts_.insert({node, port});
    if (isAboutNvlink(finding.inventory->kind)) faultyNvlink_.insert(node);
  }

  WorstCounter worstOf(const ErrorRises& rises, int node) const {
    return worstCounterOf(rises, evidence_.nodes[node].inventory.watchedSeconds);
  }

  void judgePortErrors(int node) {
    InventoryIssue failing{IssueKind::PortErrors};
    InventoryIssue warning{IssueKind::PortErrors};
    for (const RdmaPort& port : evidence_.nodes[node].inventory.ports) {
      const WorstCounter worst = worstOf(port.errorRises, node);
      if (worst.level == ErrorLevel::Normal || faultyPorts_.count({node, port.name}) > 0) continue;
      const bool fails = worst.level == ErrorLevel::TooHigh && port.role == PortRole::Compute;
      InventoryIssue& issue = fails ? failing : warning;
      issue.ports.push_back(port.name);
      addErrors(port.errorRises, worst, issue);
    }
    if (!failing.ports.empty()) issues_.fail({node, failing});
    if (!warning.ports.empty()) issues_.warn({node, warning});
  }

  void judgeFullCounters(int node) {
    InventoryIssue issue{IssueKind::CountersFull};
    for (const RdmaPort& port : evidence_.nodes[node].inventory.ports) {
      if (port.fullCounters.empty() || port.role != PortRole::Compute || !port.isActive()) continue;
      if (issue.ports.empty()) issue.subject = port.fullCounters[0];
      if (port.fullCounters[0] == issue.subject) issue.ports.push_back(port.name);
    }
    if (!issue.ports.empty()) issues_.warn({node, issue});
  }

  void judgeGpu(int node, int index) {
    const Gpu& gpu = evidence_.nodes[node].inventory.gpus[index];
    if (!gpu.hasReadings || faultyGpus_.count({node, index}) > 0) return;
    const bool failed = wasSampled(gpu) ? judgeSamples(node, index, gpu) : judgeAtRest(node, index, gpu);
    if (failed) return;
    const WorstCounter worst = worstOf(gpu.errorRises, node);
    NodeIssue errors{node, {IssueKind::GpuErrors}, {index}};
    addErrors(gpu.errorRises, worst, errors.issue);
    if (worst.level == ErrorLevel::TooHigh) issues_.fail(errors);
    if (worst.level == ErrorLevel::Raised) issues_.warn(errors);
  }

  static NodeIssue throttling(int node, int index, uint64_t clockEvents) {
    InventoryIssue issue{IssueKind::Throttled};
    issue.value = throttlingText(clockEvents);
    return {node, issue, {index}};
  }

  // Returns whether the GPU failed.
  bool judgeSamples(int node, int index, const Gpu& gpu) {
    const GpuUnderLoad& load = gpu.underLoad;
    NodeIssue throttled = throttling(node, index, load.clockEvents);
    throttled.issue.measured = static_cast<double>(load.throttledSamples);
    throttled.issue.expected = static_cast<double>(load.samples);
    const NodeIssue narrow{node, {IssueKind::PcieNarrow, {}, load.pcie.width, gpu.pcieMost.width}, {index}};
    const NodeIssue slow{node, {IssueKind::PcieSlow, {}, load.pcie.generation, gpu.pcieMost.generation}, {index}};

    std::optional<NodeIssue> fault = widths_.shortfallOf(IssueKind::PcieNarrow, node, index);
    if (!fault && load.pcie.generation == 1 && gpu.pcieMost.generation > 1) fault = slow;
    if (!fault) fault = generations_.shortfallOf(IssueKind::PcieSlow, node, index);
    if (!fault && load.throttledSamples > load.samples / 2) fault = throttled;
    if (fault) {
      // No peers are needed to know that a board's GPU should have what it supports.
      fault->isCertain |= gpu.nvlinksByDesign() > 0;
      issues_.fail(*fault);
      return true;
    }
    if (load.throttledSamples >= kFewestSamples) issues_.warn(throttled);
    // Clouds put cards such as the T4 and the L40S in slots of half their width.
    const int fewestLanes = gpu.nvlinksByDesign() > 0 ? gpu.pcieMost.width : gpu.pcieMost.width / 2;
    if (load.pcie.width > 0 && load.pcie.width < fewestLanes) issues_.warn(narrow);
    if (load.pcie.generation > 0 && load.pcie.generation < gpu.pcieMost.generation) issues_.warn(slow);
    return false;
  }

  // One idle reading proves heat or a power brake. A bare slowdown also comes with a change of clocks, and a narrow
  // link with saving power. Those blame no host, and fail only a check that had no way to look again.
  bool judgeAtRest(int node, int index, const Gpu& gpu) {
    constexpr uint64_t kBareSlowdown = 0x08;
    NodeIssue throttled = throttling(node, index, gpu.clockEventsAtRest);
    throttled.issue.wasAtRest = true;
    if ((gpu.clockEventsAtRest & ~kBareSlowdown) != 0) {
      issues_.fail(throttled);
      return true;
    }
    std::optional<NodeIssue> doubt = widthsAtRest_.shortfallOf(IssueKind::PcieNarrow, node, index);
    if (gpu.clockEventsAtRest != 0) doubt = throttled;
    if (!doubt) return false;
    doubt->issue.wasAtRest = true;
    doubt->isCertain = false;
    if (evidence_.method.canRetest()) {
      issues_.warn(*doubt);
    } else {
      issues_.fail(*doubt);
    }
    return false;
  }

  void judgeUnusedNvlinks(int node) {
    const std::vector<Gpu>& gpus = evidence_.nodes[node].inventory.gpus;
    const auto reachesAllOthers = [](const Gpu& gpu) { return gpu.nvlinksByDesign() > 0 && gpu.activeNvlinks > 0; };
    const bool couldUseThem = evidence_.method.onGpus && !evidence_.method.ranksShareGpus && gpus.size() > 1 &&
                              std::all_of(gpus.begin(), gpus.end(), reachesAllOthers);
    if (couldUseThem && faultyNvlink_.count(node) == 0) issues_.fail({node, {IssueKind::NvlinksUnused}});
  }

  const Evidence& evidence_;
  Assessment& assessment_;
  const std::vector<int> nodes_ = inventoriedNodes(evidence_);
  IssueList issues_{evidence_};
  const GpuNorms widths_{evidence_,
                         [](const Gpu& gpu) { return ifKnown(wasSampled(gpu) ? gpu.underLoad.pcie.width : 0); }};
  const GpuNorms generations_{
      evidence_, [](const Gpu& gpu) { return ifKnown(wasSampled(gpu) ? gpu.underLoad.pcie.generation : 0); }};
  const GpuNorms widthsAtRest_{evidence_, [](const Gpu& gpu) { return ifKnown(gpu.pcieAtRest.width); }};
  // What has a finding already.
  std::set<std::pair<int, int>> faultyGpus_;
  std::set<std::pair<int, std::string>> faultyPorts_;
  std::set<int> faultyNvlink_;
};

}  // namespace

void judgeUnderLoad(const Evidence& evidence, Assessment& assessment) { LoadJudge(evidence, assessment).run(); }

}  // namespace busbar::cluster
