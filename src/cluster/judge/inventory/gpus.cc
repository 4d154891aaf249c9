#include "cluster/judge/inventory/gpus.h"

#include <algorithm>
#include <set>

#include "cluster/judge/inventory/gpu_norms.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

void judgeGpuCounts(const Evidence& evidence, const std::vector<int>& nodes, IssueList& issues) {
  std::vector<double> counts;
  counts.reserve(nodes.size());
  for (const int node : nodes) counts.push_back(evidence.nodes[node].inventory.ranks());
  UsualAmount usual = usualAmountOf(counts);
  // The nodes that never came might have made another count the usual one.
  const auto isAbsent = [](const Node& node) { return node.presence == Presence::Absent; };
  const auto voters = std::count_if(evidence.nodes.begin(), evidence.nodes.end(), isAbsent) + nodes.size();
  usual.isMajority &= 2 * static_cast<size_t>(std::count(counts.begin(), counts.end(), usual.amount)) > voters;
  const Inventory* baseline = baselineInventory(evidence);
  if (baseline != nullptr) usual = {static_cast<double>(baseline->ranks()), true};
  const Norm norm = baseline != nullptr ? Norm::Baseline : Norm::Peers;
  for (const int node : nodes) {
    const Inventory& inventory = evidence.nodes[node].inventory;
    const int gpus = inventory.ranks();
    if (!inventory.hasUsableGpus()) {
      InventoryIssue issue{IssueKind::GpusUnusable};
      issue.value = inventory.unusableBecause;
      issues.fail({node, issue});
    } else if (gpus < usual.amount) {
      issues.fail({node, {IssueKind::FewerGpus, {}, gpus, usual.amount, norm}, {}, usual.isMajority});
    } else if (gpus > usual.amount) {
      issues.warn({node, {IssueKind::MoreGpus, {}, gpus, usual.amount, norm}});
    }
  }
}

// One uncorrected error also leaves a remap pending and a reset to do, so only the gravest counts.
std::optional<InventoryIssue> damageOf(const Gpu& gpu) {
  if (gpu.remapHasFailed) return InventoryIssue{IssueKind::RemapFailed};
  if (gpu.uncorrectedEccErrors > 0)
    return InventoryIssue{IssueKind::EccErrors, {}, static_cast<double>(gpu.uncorrectedEccErrors)};
  if (gpu.remapIsPending) return InventoryIssue{IssueKind::RemapPending};
  if (gpu.recoveryAction != 0) return InventoryIssue{IssueKind::RecoveryAction, {}, gpu.recoveryAction};
  return std::nullopt;
}

std::optional<InventoryIssue> fabricIssueOf(const Gpu& gpu) {
  InventoryIssue issue{IssueKind::FabricNotReady};
  if (gpu.fabricState == FabricState::NotStarted) issue.value = "not started";
  if (gpu.fabricState == FabricState::InProgress) issue.value = "in progress";
  if (gpu.fabricStatus != 0) issue.value = format("failed with NVML error %d", gpu.fabricStatus);
  if (issue.value.empty()) return std::nullopt;
  return issue;
}

// A virtual machine with one GPU of a board has no link up, and one with two may have only those between them.
std::optional<InventoryIssue> nvlinkIssueByDesign(const Gpu& gpu, size_t gpusInNode) {
  constexpr size_t kSmallestBoard = 4;
  const int designed = gpu.nvlinksByDesign();
  const bool lacksAll = gpusInNode > 1 && gpu.activeNvlinks == 0;
  if (gpu.activeNvlinks >= designed || (gpusInNode < kSmallestBoard && !lacksAll)) return std::nullopt;
  return InventoryIssue{IssueKind::NvlinksDown, {}, gpu.activeNvlinks, designed};
}

// Ranks may share a GPU.
size_t distinctGpusOf(const Inventory& inventory) {
  std::set<std::string> addresses;
  size_t unnamed = 0;
  for (const Gpu& gpu : inventory.gpus) {
    if (!gpu.pci.empty()) addresses.insert(gpu.pci);
    if (gpu.pci.empty() && gpu.hasReadings) ++unnamed;
  }
  return addresses.size() + unnamed;
}

void judgeGpusOf(const Evidence& evidence, int node, const GpuNorms& nvlinks, IssueList& issues) {
  const Inventory& inventory = evidence.nodes[node].inventory;
  const size_t gpusInNode = distinctGpusOf(inventory);
  const bool needsNvlinks = gpusInNode > 1 || inventory.gpusInMachine != 1 || !inventory.nvlinkDomain.empty();
  for (int index = 0; index < inventory.ranks(); ++index) {
    const Gpu& gpu = inventory.gpus[index];
    if (!gpu.hasReadings) continue;
    std::optional<InventoryIssue> issue = damageOf(gpu);
    if (!issue) issue = fabricIssueOf(gpu);
    if (!issue) issue = nvlinkIssueByDesign(gpu, gpusInNode);
    const std::optional<NodeIssue> shortfall = nvlinks.shortfallOf(IssueKind::NvlinksDown, node, index);
    if (issue) {
      issues.fail({node, *issue, {index}});
    } else if (shortfall && needsNvlinks) {
      issues.fail(*shortfall);
    }
  }
}

void listMissingReadings(const Evidence& evidence, Assessment& assessment) {
  std::map<std::string, std::set<int>> nodesByReading;
  for (const int node : inventoriedNodes(evidence)) {
    for (const Gpu& gpu : evidence.nodes[node].inventory.gpus) {
      for (const std::string& reading : gpu.notRead) nodesByReading[reading].insert(node);
    }
  }
  for (const auto& [reading, nodes] : nodesByReading) {
    InventoryIssue issue{IssueKind::GpuReadingMissing};
    issue.subject = reading;
    addInventoryGap(issue, {nodes.begin(), nodes.end()}, assessment);
  }
}

}  // namespace

void judgeGpus(const Evidence& evidence, IssueList& issues, Assessment& assessment) {
  for (const std::vector<int>& alike : nodesOfEachModel(evidence)) judgeGpuCounts(evidence, alike, issues);
  const GpuNorms nvlinks(evidence, [](const Gpu& gpu) -> std::optional<double> {
    if (!gpu.hasReadings || gpu.lacksReading(kLinksReading)) return std::nullopt;
    return gpu.activeNvlinks;
  });
  std::vector<int> unread;
  for (const int node : inventoriedNodes(evidence)) {
    const Inventory& inventory = evidence.nodes[node].inventory;
    if (!inventory.hasUsableGpus()) continue;
    judgeGpusOf(evidence, node, nvlinks, issues);
    const auto isRead = [](const Gpu& gpu) { return gpu.hasReadings; };
    if (evidence.method.onGpus && !std::all_of(inventory.gpus.begin(), inventory.gpus.end(), isRead))
      unread.push_back(node);
  }
  addInventoryGap({IssueKind::NoGpuReadings}, unread, assessment);
  listMissingReadings(evidence, assessment);
}

}  // namespace busbar::cluster
