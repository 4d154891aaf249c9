// What a reading of a GPU should be: that of the baseline's GPU in its place, or else of its peers.
#pragma once

#include <functional>

#include "cluster/judge/inventory/node_issue.h"

namespace busbar::cluster {

// The GPUs of a board are all alike. Cards may differ by their slots and bridges, so their peers are those in the same
// place.
class GpuNorms {
 public:
  using Reading = std::function<std::optional<double>(const Gpu& gpu)>;
  GpuNorms(const Evidence& evidence, Reading reading);

  // Empty if the GPU's reading is not lower.
  std::optional<NodeIssue> shortfallOf(IssueKind kind, int node, int gpu) const;

 private:
  std::string peersOf(int node, int gpu) const;

  const Evidence& evidence_;
  const Reading reading_;
  std::map<std::string, UsualAmount> usual_;
};

}  // namespace busbar::cluster
