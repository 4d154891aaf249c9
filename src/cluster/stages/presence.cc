// Nodes that never came, or were lost on the way.
#include <algorithm>

#include "cluster/stages/stage.h"

namespace busbar::cluster::presence {
namespace {

// A dead leaf silences all its hosts.
bool mayBeItsLeaf(const Node& missing, const Evidence& evidence) {
  const std::vector<std::string>& switches = missing.location.switches;
  const auto clearsLeaf = [&](const Node& node) {
    return !node.isSilent && !node.location.switches.empty() && node.location.switches[0] == switches[0];
  };
  return !switches.empty() && std::none_of(evidence.nodes.begin(), evidence.nodes.end(), clearsLeaf);
}

void judge(const Evidence& evidence, Assessment& assessment) {
  const auto isLost = [](const Node& node) { return node.presence == Presence::Lost; };
  // Hosts do not die at one moment by chance. They share a switch, or their power.
  const bool areLostTogether = std::count_if(evidence.nodes.begin(), evidence.nodes.end(), isLost) > 1;
  for (int index = 0; index < evidence.nodeCount(); ++index) {
    const Node& node = evidence.nodes[index];
    if (node.presence == Presence::Present) continue;
    Finding& finding = assessment.findings.emplace_back(Finding{Symptom::Lost, {ComponentKind::Host, {index}}});
    if (node.presence == Presence::Absent) finding.pattern = Pattern::NeverJoined;
    if (isLost(node) && areLostTogether) finding.pattern = Pattern::LostTogether;
    if (mayBeItsLeaf(node, evidence)) {
      finding.alternatives = {{ComponentKind::Leaf, {index}, node.location.switches[0]}};
    } else if (finding.pattern != Pattern::LostTogether) {
      // An absent one that the scheduler did not name has only a stand-in for a name, which must not be cordoned.
      finding.blamed = isLost(node) || !node.schedulerName.empty();
    }
  }
}

}  // namespace

extern const Stage kStage{nullptr, judge};

}  // namespace busbar::cluster::presence
