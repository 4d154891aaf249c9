#include "cluster/judge/inventory/gpu_norms.h"

#include "util/text.h"

namespace busbar::cluster {

GpuNorms::GpuNorms(const Evidence& evidence, Reading reading) : evidence_(evidence), reading_(std::move(reading)) {
  std::map<std::string, std::vector<double>> amounts;
  for (const int node : inventoriedNodes(evidence)) {
    const Inventory& inventory = evidence.nodes[node].inventory;
    for (int gpu = 0; gpu < inventory.ranks(); ++gpu) {
      if (const auto amount = reading_(inventory.gpus[gpu])) amounts[peersOf(node, gpu)].push_back(*amount);
    }
  }
  for (const auto& [peers, ofPeers] : amounts) usual_[peers] = usualAmountOf(ofPeers);
}

std::string GpuNorms::peersOf(int node, int gpu) const {
  const Inventory& inventory = evidence_.nodes[node].inventory;
  const Gpu& own = inventory.gpus[gpu];
  return format("%s, %d of %d", own.model.c_str(), own.nvlinksByDesign() > 0 ? 0 : gpu, inventory.ranks());
}

std::optional<NodeIssue> GpuNorms::shortfallOf(IssueKind kind, int node, int gpu) const {
  const Inventory& inventory = evidence_.nodes[node].inventory;
  const std::optional<double> amount = reading_(inventory.gpus[gpu]);
  if (!amount) return std::nullopt;
  const Inventory* baseline = baselineInventory(evidence_);
  if (baseline != nullptr && baseline->ranks() == inventory.ranks()) {
    if (const std::optional<double> then = reading_(baseline->gpus[gpu])) {
      if (*amount >= *then) return std::nullopt;
      return NodeIssue{node, {kind, {}, amount, then, Norm::Baseline}, {gpu}};
    }
  }
  const UsualAmount& usual = usual_.at(peersOf(node, gpu));
  if (*amount >= usual.amount) return std::nullopt;
  return NodeIssue{node, {kind, {}, amount, usual.amount, Norm::Peers}, {gpu}, usual.isMajority};
}

}  // namespace busbar::cluster
