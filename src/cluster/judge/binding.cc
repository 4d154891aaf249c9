#include "cluster/judge/binding.h"

#include <algorithm>
#include <functional>

namespace busbar::cluster {

void foldIntoBinding(const Evidence& evidence, Assessment& assessment) {
  std::vector<int> cramped;
  for (int node = 0; node < evidence.nodeCount(); ++node) {
    if (evidence.nodes[node].inventory.lacksCores) cramped.push_back(node);
  }
  if (cramped.empty()) return;
  const auto mayFollowFromIt = [&](const Finding& finding) {
    const std::vector<int>& nodes = finding.component.nodes;
    const bool isOfSpeed =
        finding.symptom == Symptom::Slow || finding.symptom == Symptom::Latency || finding.symptom == Symptom::Unsteady;
    return isOfSpeed && (nodes.empty() ||
                         std::find_first_of(nodes.begin(), nodes.end(), cramped.begin(), cramped.end()) != nodes.end());
  };
  std::vector<Finding>& findings = assessment.findings;
  const auto explained = std::stable_partition(findings.begin(), findings.end(), std::not_fn(mayFollowFromIt));
  Finding finding{Symptom::Slow, {ComponentKind::Group, cramped}, false, Pattern::Binding};
  if (explained == findings.end()) return assessment.warnings.push_back(finding);
  finding.comparison = explained->comparison;
  findings.erase(explained, findings.end());
  findings.push_back(finding);
}

}  // namespace busbar::cluster
