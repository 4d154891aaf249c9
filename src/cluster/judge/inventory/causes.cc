#include "cluster/judge/inventory/causes.h"

#include <algorithm>

#include "cluster/judge/inventory/node_issue.h"
#include "cluster/judge/lists.h"
#include "cluster/model/names.h"

namespace busbar::cluster {
namespace {

bool canAffect(IssueKind kind, const Finding& effect) {
  if (effect.scope == Scope::Gpu) {
    const bool isOfPcie = kind == IssueKind::PcieNarrow || kind == IssueKind::PcieSlow;
    return *effect.test == name(GpuTest::HostLink) ? isOfPcie : kind == IssueKind::Throttled;
  }
  const bool isBetweenNodes = effect.scope != Scope::Node;
  const bool usesNics = isBetweenNodes && effect.component.route == Route::Network;
  if (isAboutPorts(kind)) return usesNics;
  if (kind == IssueKind::NvlinksUnused) return !isBetweenNodes || effect.scope == Scope::Cluster;
  if (kind == IssueKind::NvlinksDown || kind == IssueKind::FabricNotReady)
    return !usesNics || effect.scope == Scope::Cluster;
  return kind == IssueKind::Throttled || kind == IssueKind::PcieNarrow || kind == IssueKind::PcieSlow ||
         kind == IssueKind::GpuErrors;
}

bool liesWithin(const Component& part, const Component& whole) {
  if (whole.kind == ComponentKind::Cluster) return part.kind == ComponentKind::Cluster;
  const auto isMember = [&](int node) { return isAmong(node, whole.nodes); };
  return !part.nodes.empty() && std::all_of(part.nodes.begin(), part.nodes.end(), isMember);
}

bool explains(const Finding& cause, const Finding& effect) {
  // Wrong data, a lost host, a stray cable and a gate that the user set are always worth a finding of their own.
  const bool isOwnMatter = effect.inventory || effect.symptom == Symptom::WrongData ||
                           effect.symptom == Symptom::Lost || effect.pattern == Pattern::MissesRequired ||
                           effect.pattern == Pattern::Miscabled ||
                           (effect.comparison && effect.comparison->reference == Reference::Option);
  if (isOwnMatter || !canAffect(cause.inventory->kind, effect)) return false;
  const std::vector<int>& gpus = cause.component.gpus;
  const bool isOfOtherGpus =
      effect.scope == Scope::Gpu &&
      !std::includes(gpus.begin(), gpus.end(), effect.component.gpus.begin(), effect.component.gpus.end());
  if (isOfOtherGpus) return false;
  // A host that is worse than the others that share a fault has a second one.
  const bool standsOut = effect.blamed && cause.component.nodes.size() != 1;
  return !standsOut && liesWithin(effect.component, cause.component);
}

}  // namespace

void foldIntoCauses(Assessment& assessment) {
  std::vector<Finding>& findings = assessment.findings;
  std::vector<bool> isExplained(findings.size());
  for (Finding& cause : findings) {
    if (!cause.inventory) continue;
    for (size_t at = 0; at < findings.size(); ++at) {
      if (isExplained[at] || !explains(cause, findings[at])) continue;
      const Finding& effect = findings[at];
      isExplained[at] = true;
      cause.blamed |= effect.blamed;
      if (!cause.comparison) cause.comparison = effect.comparison;
      if (cause.component.rails.empty()) cause.component.rails = effect.component.rails;
    }
  }
  std::vector<Finding> kept;
  for (size_t at = 0; at < findings.size(); ++at) {
    if (!isExplained[at]) kept.push_back(std::move(findings[at]));
  }
  findings = std::move(kept);
}

}  // namespace busbar::cluster
