#include "cluster/judge/merging.h"

#include <algorithm>

#include "cluster/judge/lists.h"

namespace busbar::cluster {
namespace {

// Rail i starts at GPU i.
bool mayShareGpu(const Component& earlier, const Component& later) {
  return later.rails.empty() || isAllOrOverlaps(earlier.gpus, later.rails);
}

bool explains(const Finding& earlier, const Finding& later) {
  const bool isLocal = later.blamed || later.component.kind == ComponentKind::Pair;
  if (!earlier.blamed || !isLocal || !isAmong(earlier.component.nodes[0], later.component.nodes)) return false;
  if (earlier.symptom == Symptom::Lost) return later.symptom == Symptom::Hang;
  if (earlier.pattern == Pattern::LeftDomain) return later.pattern == Pattern::LeftDomain;
  if (earlier.symptom == Symptom::Slow && later.symptom == Symptom::Unsteady) return true;
  return earlier.symptom == later.symptom && earlier.scope != later.scope &&
         mayShareGpu(earlier.component, later.component);
}

}  // namespace

void addUnlessExplained(Finding finding, Assessment& assessment) {
  const auto explainsIt = [&](const Finding& earlier) { return explains(earlier, finding); };
  if (std::none_of(assessment.findings.begin(), assessment.findings.end(), explainsIt))
    assessment.findings.push_back(std::move(finding));
}

}  // namespace busbar::cluster
