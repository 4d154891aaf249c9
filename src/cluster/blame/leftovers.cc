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

// A dip must go further than the declared ratio allows.
double shareOfDip(const Meeting& meeting, const Scene& scene) {
  const bool hasRatio = meeting.isExposed() || meeting.isLoaded;
  return hasRatio ? std::min(kDipShare, scene.allowedShare(meeting.distance)) : kDipShare;
}

// On all its rails, in one test or its repeat.
bool dipped(const Meeting& meeting, const Scene& scene) {
  const auto dippedIn = [&](Test test) {
    float best = -1;
    forRuns(meeting, kAllRails, 1U << test, [&](const Run& run) { best = std::max(best, run.share * run.least); });
    return best > 0 && best < shareOfDip(meeting, scene);
  };
  return dippedIn(kThere) || dippedIn(kBack) || dippedIn(kExchange);
}

// To one speed, in two tests. Collisions leave the rails of a pair different speeds, and others in each test.
bool dippedEvenly(const Meeting& meeting, const Scene& scene) {
  constexpr size_t kFewestRails = 4;
  const auto dippedIn = [&](Test test) {
    const float best = bestSpeedOf(meeting, kAllRails, 1U << test);
    if (best <= 0 || best >= shareOfDip(meeting, scene)) return false;
    std::vector<double> shares;
    forRuns(meeting, kAllRails, 1U << test, [&](const Run& run) { shares.push_back(run.share); });
    return shares.size() >= kFewestRails && quantile(shares, 0.25) > (1 - 2 * kRepeatability) * best;
  };
  constexpr std::array kTests{kThere, kBack, kExchange};
  return std::count_if(kTests.begin(), kTests.end(), dippedIn) >= 2;
}

// The best share of its rails, in all its first tests or in a quarter of their repeats.
float lowestLastingShareOf(const Meeting& meeting) {
  float ofRepeats = 0;
  for (int rail = 0; rail < meeting.railCount(); ++rail)
    ofRepeats = std::max(ofRepeats, meeting.lastingDipOn(rail).value_or(1));
  return std::min(meeting.bestShare(kAllRails), ofRepeats);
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
      if (!witness.meeting->isLoaded && dipped(*witness.meeting, analysis.scene))
        hosts.insert(witness.meeting->nodes.begin(), witness.meeting->nodes.end());
    }
  }
  // Load and collisions hide most dips, so one may be all that shows, and too little for a theory.
  for (Meeting& meeting : analysis.scene.observations.meetings) {
    const bool mayTell = hasManyRails || (analysis.uplinks.levelOfCollisions && !meeting.isExposed());
    const bool shows = meeting.isLoaded ? dippedEvenly(meeting, analysis.scene) : dipped(meeting, analysis.scene);
    if (mayTell && shows && dipOf(meeting, analysis.observations))
      hosts.insert(meeting.nodes.begin(), meeting.nodes.end());
  }
  return hosts;
}

std::set<int> hostsThatDippedInHold(const Analysis& analysis) {
  const Observations& observations = analysis.observations;
  if (observations.origin != Observations::Origin::Speeds || observations.jitters) return {};
  struct Hold {
    bool lasted = false;
    bool wasFast = false;
    bool dipped = false;
  };
  std::map<std::pair<int, std::array<int, 2>>, Hold> byRoundAndPair;
  for (const Meeting& meeting : observations.meetings) {
    // The holds of a full load have no sends.
    if (!meeting.wasRepeated() || !meeting.rails[0][kThere].ran()) continue;
    Hold& hold = byRoundAndPair[{meeting.round, meeting.nodes}];
    hold.lasted |= meeting.slice > 0;
    forRuns(meeting, kAllRails, kExchangeOnly,
            [&](const Run& run) { hold.wasFast |= run.share * run.most >= observations.slow; });
    hold.dipped |= lowestLastingShareOf(meeting) < shareOfDip(meeting, analysis.scene);
  }
  std::set<int> hosts;
  for (const auto& [roundAndPair, hold] : byRoundAndPair) {
    if (hold.lasted && hold.wasFast && hold.dipped)
      hosts.insert(roundAndPair.second.begin(), roundAndPair.second.end());
  }
  return hosts;
}

std::set<int> hostsInAllEvenDips(const Analysis& analysis) {
  if (analysis.observations.origin != Observations::Origin::Speeds || analysis.observations.jitters) return {};
  std::map<int, size_t> dipsByHost;
  size_t dips = 0;
  for (const Meeting& meeting : analysis.observations.meetings) {
    if (meeting.slice > 0 || !dippedEvenly(meeting, analysis.scene)) continue;
    ++dips;
    for (const int node : meeting.nodes) ++dipsByHost[node];
  }
  std::set<int> hosts;
  for (const auto& [node, own] : dipsByHost) {
    if (own >= 2 && own == dips) hosts.insert(node);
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
