#include "cluster/blame/leftovers.h"

#include <algorithm>

#include "cluster/blame/looks.h"
#include "cluster/blame/striped_flows.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// If so, neither collisions nor the declared ratio keep one pair from its full speed.
bool wereMostPairsFast(const Observations& observations) {
  std::map<std::array<int, 2>, bool> wasFast;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.isExposed()) wasFast[meeting.nodes] |= meeting.bestShare(kAllRails) >= observations.slow;
  }
  RunningMean fast;
  for (const auto& [pair, once] : wasFast) fast.add(once ? 1 : 0);
  return fast.value() >= 0.75;
}

// On all its rails, in one test or its repeat, and further than the declared ratio allows.
bool dippedWithoutLoad(const Meeting& meeting, const Scene& scene) {
  const double least = meeting.isExposed() ? std::min(kDipShare, scene.allowedShare(meeting.distance)) : kDipShare;
  const auto dipped = [&](Test test) {
    float best = -1;
    forRuns(meeting, kAllRails, 1U << test, [&](const Run& run) { best = std::max(best, run.share * run.least); });
    return best > 0 && best < least;
  };
  return !meeting.isLoaded && (dipped(kThere) || dipped(kBack) || dipped(kExchange));
}

}  // namespace

std::vector<const Meeting*> unclearedMeetings(const Analysis& analysis) {
  constexpr double kFarUnder = 0.5;  // of what is slow
  const Observations& observations = analysis.observations;
  if (observations.waitsForCores) return {};
  const bool isOfLogs = observations.origin == Observations::Origin::Logs;
  const bool isOfLatency = observations.origin == Observations::Origin::Latencies;
  const bool owesFullSpeed = observations.origin == Observations::Origin::Speeds && wereMostPairsFast(observations);
  std::vector<const Meeting*> uncleared;
  std::map<std::array<int, 3>, const Meeting*> byLink;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.isLoaded) continue;
    // Chance does not slow all of several rails.
    const float ofAll = meeting.bestShare(kAllRails);
    if (owesFullSpeed && meeting.railCount() > 1 && ofAll > 0 && ofAll < (1 - kRepeatability) * observations.slow)
      byLink[{meeting.nodes[0], meeting.nodes[1], kAllRails}] = &meeting;
    if (meeting.isExposed() && analysis.uplinks.levelOfCollisions) continue;
    const bool hasRatio = meeting.isExposed() && !isOfLatency;
    const double least = kFarUnder * (hasRatio ? analysis.scene.allowedShare(meeting.distance) : observations.slow);
    for (int rail = 0; rail < meeting.railCount(); ++rail) {
      const float best = meeting.bestShare(rail);
      if (best >= 0 && best < least) byLink[{meeting.nodes[0], meeting.nodes[1], rail}] = &meeting;
      const bool outdoesAll = (1 - kRepeatability) * observations.slow * best > analysis.scene.criteria.spineRatio();
      if (isOfLogs && outdoesAll) uncleared.push_back(&meeting);
    }
  }
  for (const Meeting& meeting : observations.meetings) {
    for (int rail = kAllRails; rail < meeting.railCount() && !byLink.empty(); ++rail) {
      if (meeting.bestShare(rail) >= observations.slow) byLink.erase({meeting.nodes[0], meeting.nodes[1], rail});
    }
  }
  for (const auto& [link, meeting] : byLink) uncleared.push_back(meeting);
  return uncleared;
}

std::set<int> hostsToWatch(const Analysis& analysis) {
  std::set<int> hosts = hostsThatLagUnderStripes(analysis.scene);
  const bool hasManyRails = analysis.observations.rails > 2;
  for (const Theory& theory : analysis.accepted) {
    if (theory.isSure() || theory.symptom != Symptom::Slow || !hasManyRails) continue;
    if (theory.isOfOneHost() && !theory.isSteady() && theory.isAsDeepAsDip()) hosts.insert(theory.part->nodes[0]);
    // It may have taken its partner's dip.
    for (const Witness& witness : theory.witnesses) {
      if (dippedWithoutLoad(*witness.meeting, analysis.scene))
        hosts.insert(witness.meeting->nodes.begin(), witness.meeting->nodes.end());
    }
  }
  // Load and collisions hide dips, so one without them may be all that shows.
  for (Meeting& meeting : analysis.scene.observations.meetings) {
    const bool mayTell = hasManyRails || (analysis.uplinks.levelOfCollisions && !meeting.isExposed());
    if (mayTell && dippedWithoutLoad(meeting, analysis.scene) && dipOf(meeting, analysis.observations))
      hosts.insert(meeting.nodes.begin(), meeting.nodes.end());
  }
  return hosts;
}

bool dipsAreCommon(const SoakLog& log, double leastOfLoad) {
  constexpr double kCommonShare = 0.1;
  constexpr double kFewestDips = 6;  // three, as both of a pair count each
  double meetings = 0;
  double dips = 0;
  for (const NodeSoak& node : log.nodes) {
    meetings += static_cast<double>(node.meetings);
    if (node.firstDips.empty()) continue;
    const auto counts = [&](const Dip& dip) { return dip.share < leastOfLoad; };
    const auto counted = std::count_if(node.firstDips.begin(), node.firstDips.end(), counts);
    dips += static_cast<double>(node.dippedMeetings * counted) / static_cast<double>(node.firstDips.size());
  }
  return dips >= std::max(kFewestDips, kCommonShare * meetings);
}

}  // namespace busbar::cluster::blame
