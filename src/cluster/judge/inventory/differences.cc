#include "cluster/judge/inventory/differences.h"

#include <algorithm>

#include "runtime/consistency.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

// Their `odd` holds nodes. A setting on which the processes of most nodes disagree is a difference with none.
std::vector<Difference> differencesOfNodes(const Evidence& evidence) {
  std::vector<int> nodes;
  std::vector<Settings> facts;
  for (const int node : inventoriedNodes(evidence)) {
    if (!evidence.nodes[node].takesProbes()) continue;
    nodes.push_back(node);
    facts.push_back(evidence.nodes[node].inventory.facts);
  }
  if (nodes.empty()) return {};
  std::vector<Difference> differences = findDifferences(facts);
  for (Difference& difference : differences) {
    for (auto& [value, holders] : difference.odd) {
      for (int& holder : holders) holder = nodes[holder];
    }
  }
  for (const auto& fact : facts[0]) {
    const auto isIt = [&](const Difference& difference) { return difference.subject == fact.first; };
    const bool isListed = std::any_of(differences.begin(), differences.end(), isIt);
    if (!isListed && differenceWouldHang(fact.first) && contains(fact.second, kBetweenValues))
      differences.push_back({fact.first, fact.second, {}});
  }
  return differences;
}

Finding findingOfSetting(IssueKind kind, const Difference& difference, const std::string& value,
                         const std::vector<int>& nodes) {
  Finding finding;
  finding.symptom = Symptom::Inventory;
  finding.scope = Scope::Node;
  finding.component = {nodes.size() == 1 ? ComponentKind::Host : ComponentKind::Group, nodes};
  if (nodes.empty()) finding.component.kind = ComponentKind::Cluster;
  finding.inventory = {kind, {}, {}, {}, Norm::Peers, difference.subject, value, difference.usual};
  return finding;
}

void failForSetting(const Difference& difference, Assessment& assessment) {
  const IssueKind kind = IssueKind::SettingWouldHang;
  const bool usualIsMixed = contains(difference.usual, kBetweenValues);
  if (usualIsMixed) return assessment.findings.push_back(findingOfSetting(kind, difference, difference.usual, {}));
  for (const auto& [value, holders] : difference.odd) {
    for (const int node : holders) {
      assessment.findings.push_back(findingOfSetting(kind, difference, value, {node}));
      assessment.findings.back().blamed = difference.usualIsMajority;
    }
  }
}

std::vector<int> oddNodesOf(const Difference& difference) {
  std::vector<int> nodes;
  for (const auto& [value, holders] : difference.odd) nodes.insert(nodes.end(), holders.begin(), holders.end());
  std::sort(nodes.begin(), nodes.end());
  return nodes;
}

// Each of these hosts may be healthy, so none is blamed.
Finding findingOfMixedModels(const Difference& difference) {
  std::vector<std::string> models;
  for (const auto& [model, holders] : difference.odd) models.push_back(model);
  return findingOfSetting(IssueKind::OtherGpuModel, difference, join(models, kBetweenValues), oddNodesOf(difference));
}

void warnOfSharedMachines(const Evidence& evidence, Assessment& assessment) {
  std::map<std::string, std::vector<int>> tenants;
  for (int node = 0; node < evidence.nodeCount(); ++node) {
    if (!evidence.nodes[node].machine.empty()) tenants[evidence.nodes[node].machine].push_back(node);
  }
  for (const auto& [machine, nodes] : tenants) {
    if (nodes.size() > 1) assessment.warnings.push_back(findingOfSetting(IssueKind::SharedMachine, {}, "", nodes));
  }
}

}  // namespace

bool inventoryForbidsProbes(const Evidence& evidence) {
  const std::vector<Difference> differences = differencesOfNodes(evidence);
  return std::any_of(differences.begin(), differences.end(),
                     [](const Difference& difference) { return differenceWouldHang(difference.subject); });
}

void judgeDifferences(const Evidence& evidence, const IssueList& issuesSoFar, Assessment& assessment) {
  const auto hasFilterIssue = [&](int node) {
    return issuesSoFar.hasFault(node, IssueKind::FilterLeavesNoPort) ||
           issuesSoFar.hasWarning(node, IssueKind::FilterDropsPorts);
  };
  for (const Difference& difference : differencesOfNodes(evidence)) {
    const std::vector<int> odd = oddNodesOf(difference);
    if (differenceWouldHang(difference.subject)) {
      failForSetting(difference, assessment);
    } else if (difference.subject == kGpuModel) {
      assessment.findings.push_back(findingOfMixedModels(difference));
    } else if (difference.subject != "NCCL_IB_HCA" || !std::all_of(odd.begin(), odd.end(), hasFilterIssue)) {
      assessment.warnings.push_back(findingOfSetting(IssueKind::SettingDiffers, difference, "", odd));
    }
  }
  warnOfSharedMachines(evidence, assessment);
}

}  // namespace busbar::cluster
