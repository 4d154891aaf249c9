// Nodes that never came, or were lost on the way.
#include <algorithm>
#include <map>
#include <utility>

#include "cluster/stages/stage.h"

namespace busbar::cluster::presence {
namespace {

// A topology of one switch says nothing: a generator may have written it.
bool isLeafKnown(const Node& node, const std::vector<Node>& nodes) {
  const std::vector<std::string>& switches = node.location.switches;
  const auto isUnderOther = [&](const Node& other) {
    return !other.location.switches.empty() && other.location.switches[0] != switches[0];
  };
  return !switches.empty() && std::any_of(nodes.begin(), nodes.end(), isUnderOther);
}

// A dead leaf silences all its hosts.
bool mayBeItsLeaf(const Node& missing, const Evidence& evidence) {
  const std::vector<std::string>& switches = missing.location.switches;
  const auto clearsLeaf = [&](const Node& node) {
    return !node.isSilent && !node.location.switches.empty() && node.location.switches[0] == switches[0];
  };
  return !switches.empty() && std::none_of(evidence.nodes.begin(), evidence.nodes.end(), clearsLeaf);
}

// Hosts do not go at one moment by chance: they share a switch, or their power. Only a known leaf can speak for one
// that never connected.
Pattern patternOf(const Node& missing, const std::vector<Node>& nodes) {
  const auto areSeveral = [&](const auto& isSo) { return std::count_if(nodes.begin(), nodes.end(), isSo) > 1; };
  const auto isLost = [](const Node& node) { return node.presence == Presence::Lost; };
  if (isLost(missing)) return areSeveral(isLost) ? Pattern::LostTogether : Pattern::Plain;
  const bool mayShareSwitch =
      missing.isSilent && !isLeafKnown(missing, nodes) && areSeveral([](const Node& node) { return node.isSilent; });
  return mayShareSwitch ? Pattern::AbsentTogether : Pattern::NeverJoined;
}

// One for the leaf, unless it has only that host.
Finding findingOfSilentLeaf(const std::string& name, const std::vector<int>& hosts, const Evidence& evidence) {
  Finding finding{Symptom::Lost, {ComponentKind::Leaf, hosts, name}};
  finding.alternatives = {{ComponentKind::Group, hosts}};
  if (hosts.size() > 1) return finding;
  finding.alternatives = {std::exchange(finding.component, {ComponentKind::Host, hosts})};
  finding.pattern = patternOf(evidence.nodes[hosts[0]], evidence.nodes);
  return finding;
}

void judge(const Evidence& evidence, Assessment& assessment) {
  std::map<std::string, std::vector<int>> bySilentLeaf;
  for (int index = 0; index < evidence.nodeCount(); ++index) {
    const Node& node = evidence.nodes[index];
    if (node.presence == Presence::Present) continue;
    if (mayBeItsLeaf(node, evidence)) {
      bySilentLeaf[node.location.switches[0]].push_back(index);
      continue;
    }
    Finding& finding = assessment.findings.emplace_back(Finding{Symptom::Lost, {ComponentKind::Host, {index}}});
    finding.pattern = patternOf(node, evidence.nodes);
    // An absent one that the scheduler did not name has only a stand-in for a name, which must not be cordoned.
    finding.blamed =
        finding.pattern == Pattern::Plain || (finding.pattern == Pattern::NeverJoined && !node.schedulerName.empty());
  }
  for (const auto& [name, hosts] : bySilentLeaf)
    assessment.findings.push_back(findingOfSilentLeaf(name, hosts, evidence));
}

}  // namespace

extern const Stage kStage{nullptr, judge};

}  // namespace busbar::cluster::presence
