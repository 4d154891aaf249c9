// Nodes that never came, or were lost on the way.
#include <algorithm>

#include "cluster/stages/stage.h"

namespace busbar::cluster::presence {
namespace {

void judge(const Evidence& evidence, Assessment& assessment) {
  const auto isLost = [](const Node& node) { return node.presence == Presence::Lost; };
  // Hosts do not die at one moment by chance. They share a switch, or their power.
  const bool areLostTogether = std::count_if(evidence.nodes.begin(), evidence.nodes.end(), isLost) > 1;
  for (int node = 0; node < evidence.nodeCount(); ++node) {
    const Presence state = evidence.nodes[node].presence;
    if (state == Presence::Present) continue;
    Finding& finding = assessment.findings.emplace_back(Finding{Symptom::Lost, {ComponentKind::Host, {node}}});
    if (state == Presence::Absent) {
      finding.pattern = Pattern::NeverJoined;
      // One that the scheduler did not name has only a stand-in for a name, which must not be cordoned.
      finding.blamed = !evidence.nodes[node].schedulerName.empty();
    } else if (areLostTogether) {
      finding.pattern = Pattern::LostTogether;
    } else {
      finding.blamed = true;
    }
  }
}

}  // namespace

extern const Stage kStage{nullptr, judge};

}  // namespace busbar::cluster::presence
