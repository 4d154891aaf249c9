#include "cluster/blame/leftovers.h"

#include <algorithm>

namespace busbar::cluster::blame {

std::set<int> nodesOfUnclearedRuns(const Analysis& analysis) {
  constexpr double kFarUnder = 0.5;  // of what is slow
  const Observations& observations = analysis.observations;
  const bool isOfLogs = observations.origin == Observations::Origin::Logs;
  const bool isOfLatency = observations.origin == Observations::Origin::Latencies;
  const auto bestOf = [](const Meeting& meeting, int rail) {
    float best = -1;
    forRuns(meeting, rail, kAllTests, [&](const Run& run) { best = std::max(best, run.share); });
    return best;
  };
  std::set<int> nodes;
  std::set<std::array<int, 3>> links;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.isLoaded || (meeting.isExposed() && analysis.uplinks.levelOfCollisions)) continue;
    const bool hasRatio = meeting.isExposed() && !isOfLatency;
    const double least = kFarUnder * (hasRatio ? analysis.scene.allowedShare(meeting.distance) : observations.slow);
    for (int rail = 0; rail < meeting.railCount(); ++rail) {
      const float best = bestOf(meeting, rail);
      if (best >= 0 && best < least) links.insert({meeting.nodes[0], meeting.nodes[1], rail});
      const bool outdoesAll = (1 - kRepeatability) * observations.slow * best > analysis.scene.criteria.spineRatio();
      if (isOfLogs && outdoesAll) nodes.insert(meeting.nodes.begin(), meeting.nodes.end());
    }
  }
  for (const Meeting& meeting : observations.meetings) {
    for (int rail = 0; rail < meeting.railCount() && !links.empty(); ++rail) {
      if (bestOf(meeting, rail) >= observations.slow) links.erase({meeting.nodes[0], meeting.nodes[1], rail});
    }
  }
  for (const auto& [a, b, rail] : links) nodes.insert({a, b});
  return nodes;
}

bool dipsAreCommon(const SoakLog& log, bool loadTells) {
  constexpr double kDeepShare = 0.3;
  constexpr double kCommonShare = 0.1;
  constexpr double kFewestDips = 6;  // three, as both of a pair count each
  double meetings = 0;
  double dips = 0;
  for (const NodeSoak& node : log.nodes) {
    meetings += static_cast<double>(node.meetings);
    if (node.firstDips.empty()) continue;
    const auto counts = [&](const Dip& dip) { return !loadTells || dip.share < kDeepShare; };
    const auto counted = std::count_if(node.firstDips.begin(), node.firstDips.end(), counts);
    dips += static_cast<double>(node.dippedMeetings * counted) / static_cast<double>(node.firstDips.size());
  }
  return dips >= std::max(kFewestDips, kCommonShare * meetings);
}

}  // namespace busbar::cluster::blame
