// Without a topology, any host may have a switch, a route or other tenants of its own.
#include <algorithm>

#include "cluster/blame/hidden_causes.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// A collision takes two flows, so it did not slow the only slow one of a round without load.
bool wasOnlySlowFlow(const Witness& witness, const Observations& observations) {
  if (!witness.meeting->isControl()) return false;
  const std::deque<Meeting>& meetings = observations.meetings;
  const auto isEarlier = [&](const Meeting& other) { return other.round < witness.meeting->round; };
  int slowRails = 0;
  for (auto other = std::partition_point(meetings.begin(), meetings.end(), isEarlier);
       other != meetings.end() && other->round == witness.meeting->round; ++other) {
    if (other->slice == witness.meeting->slice) slowRails += observations.slowRailsOf(*other);
  }
  return slowRails == 1;
}

// Routes that are fixed by the destination can put several of a host's rails on one uplink, whoever sends to it.
bool mayCollideWithItself(const Theory& host, const Analysis& analysis) {
  if (host.symptom != Symptom::Slow || host.way == Way::Both) return false;
  const bool isByDestination = host.way == Way::Receive && analysis.uplinks.levelOfCollisions;
  if (host.rail == kAllRails && !isByDestination) return false;
  const auto isBeside = [&](const Theory& other) {
    const bool isOfItsPair = other.part->kind == PartKind::Pair && other.part->has(host.part->nodes[0]) &&
                             other.isSure() && analysis.observations.areAlike(other.level, host.level);
    return (other.part == host.part || isOfItsPair) && other.symptom == Symptom::Slow && other.rail != host.rail &&
           other.isSteady();
  };
  if (std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isBeside)) return true;
  const auto wasAlone = [&](const Witness& witness) { return wasOnlySlowFlow(witness, analysis.observations); };
  return isByDestination && host.rail != kAllRails &&
         std::count_if(host.witnesses.begin(), host.witnesses.end(), wasAlone) < 2;
}

// A dead spine can hang so many probes that some host is in nothing else.
bool areHangsEverywhere(const Analysis& analysis) {
  std::set<const Part*> hosts;
  for (const Theory& theory : analysis.accepted) {
    if (theory.symptom == Symptom::Hang && theory.part->kind == PartKind::Host) hosts.insert(theory.part);
  }
  return static_cast<int>(hosts.size()) > std::max(2, analysis.scene.fabric.size() / 5);
}

// NICs each keep their own speed. Flows that share one link divide it anew each time, and their sum stays.
bool railsTradePlaces(const Theory& host, const Analysis& analysis) {
  constexpr double kMostChangeOfNic = 0.1;
  RunningMean trades;
  for (const Witness& witness : host.witnesses) {
    if (witness.meeting->isLoaded || !witness.meeting->wasRepeated()) continue;
    RunningMean change;
    RunningMean size;
    forRuns(*witness.meeting, kAllRails, kExchangeOnly, [&](const Run& run) {
      change.add(run.share * (run.again - 1) / host.level);
      size.add(run.share * std::abs(run.again - 1) / host.level);
    });
    trades.add(size.value() > kMostChangeOfNic && std::abs(change.value()) < size.value() / 2 ? 1 : 0);
  }
  return host.symptom == Symptom::Slow && !analysis.observations.jitters && trades.value() >= 0.5;
}

bool repeatsItsSpeed(const Meeting& meeting) {
  std::vector<double> changes;
  forRuns(meeting, kAllRails, kExchangeOnly, [&](const Run& run) { changes.push_back(std::abs(run.again - 1)); });
  return meeting.wasRepeated() && median(changes) < kRepeatability;
}

// A slow NIC keeps its speed with one partner, or jitters all the time. What other tenants leave of a link holds for a
// burst, and changes with the next. A core that stalls makes one run slower, or seem faster, so it takes all the
// tests to show a low level, and a send and two exchanges to show a high one.
bool levelWanders(const Theory& host, const Analysis& analysis) {
  struct Levels {
    float low = INFINITY;
    float high = 0;
  };
  std::map<int, Levels> byPartner;
  for (const Witness& witness : host.witnesses) {
    const Meeting& meeting = *witness.meeting;
    // A round is held only where its own load does no harm.
    if ((meeting.isLoaded && meeting.slice == 0) || !repeatsItsSpeed(meeting)) continue;
    Levels& levels = byPartner[meeting.partnerOf(host.part->nodes[0])];
    levels.low = std::min(levels.low, bestSpeedOf(meeting, kAllRails, host.testsOf(meeting)));
    float ofExchanges = 0;
    float ofSends = 0;
    forRuns(meeting, kAllRails, kExchangeOnly,
            [&](const Run& run) { ofExchanges = std::max(ofExchanges, run.share * run.twice); });
    forRuns(meeting, kAllRails, host.testsOf(meeting) & kSendsOnly,
            [&](const Run& run) { ofSends = std::max(ofSends, run.share * run.most); });
    levels.high = std::max(levels.high, ofSends > 0 ? std::min(ofExchanges, ofSends) : ofExchanges);
  }
  const auto wanders = [](const auto& ofPartner) {
    return ofPartner.second.low < (1 - 2 * kRepeatability) * ofPartner.second.high;
  };
  return host.symptom == Symptom::Slow && host.rail == kAllRails && !analysis.observations.jitters &&
         std::any_of(byPartner.begin(), byPartner.end(), wanders);
}

// The hash may pick a slow spine for most flows, and in a small cluster for all of one host's.
bool isAsSlowAsOthersPaths(const Theory& host, const Analysis& analysis) {
  const auto hasItsSpeed = [&](const Theory& other) {
    const bool isOfCluster = other.part->kind == PartKind::Cluster && other.isSteady() && other.isOn(host.rail);
    const bool isOfItsRail = other.part->kind == PartKind::Hidden && other.part->nodes != host.part->nodes &&
                             other.rail == host.rail && host.rail != kAllRails;
    return (isOfCluster || isOfItsRail) && other.isSure() && other.symptom == Symptom::Slow &&
           analysis.observations.areAlike(other.level, host.level);
  };
  return host.symptom == Symptom::Slow && std::any_of(analysis.accepted.begin(), analysis.accepted.end(), hasItsSpeed);
}

// Where bursts strike others, one may outlast the check.
bool isLikeLongBurst(const Theory& host, const Analysis& analysis) {
  const std::vector<Shortfall>& shortfalls = analysis.uplinks.shortfalls;
  const auto isCongestion = [](const Shortfall& shortfall) { return shortfall.isCongestion; };
  const auto isBurstElsewhere = [&](const Theory& other) {
    // The check's own load can slow one rail in one test, and all of them where uplinks are few.
    const bool loadMakesDips = analysis.observations.rails == 1 || analysis.scene.criteria.spineRatio() > 1;
    const bool mayBeLoad = loadMakesDips && other.showedOnlyUnderLoad() && other.score() < 0;
    return other.slowsWholePart() && !other.isSteady() && other.part->nodes != host.part->nodes &&
           other.part->kind != PartKind::Pair && other.evidence > kOneRun && !mayBeLoad;
  };
  // Bursts may have passed for collisions, which do not slow all rails of a pair.
  const auto isUnderCollisions = [&](const Meeting& meeting) {
    const bool isOfOthers = !host.part->has(meeting.nodes[0]) && !host.part->has(meeting.nodes[1]);
    return isOfOthers && meeting.railCount() > 1 && meeting.showsHealthyHosts(kAllRails) &&
           meeting.bestShare(kAllRails) <
               analysis.observations.slow * (meeting.isLoaded ? meeting.levelOfCollisions : 1);
  };
  const std::deque<Meeting>& meetings = analysis.observations.meetings;
  return host.slowsWholePart() && !analysis.observations.jitters &&
         (std::any_of(meetings.begin(), meetings.end(), isUnderCollisions) ||
          std::any_of(shortfalls.begin(), shortfalls.end(), isCongestion) ||
          std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isBurstElsewhere));
}

// It may be behind them and never have met another host there: if they are of its rail, if few partners have shown its
// fault, or if it only seems to have turned a little slower, though it was never fast.
bool mayBeBehindWeakUplinks(const Theory& host, const Analysis& analysis) {
  std::set<int> partners;
  for (const Witness& witness : host.witnesses) partners.insert(witness.meeting->partnerOf(host.part->nodes[0]));
  const bool hasFewPartners = static_cast<int>(partners.size()) < std::min(3, analysis.scene.fabric.size() - 1);
  const bool driftsDown = !host.isFromStart() && host.level > kDipShare &&
                          !analysis.background.didWell(host.part->nodes[0], host.part->route, host.rail);
  const auto mayExplain = [&](const Shortfall& weak) {
    return weak.score >= kSure && (hasFewPartners || driftsDown || (weak.rail == host.rail && host.rail != kAllRails));
  };
  const std::vector<Shortfall>& shortfalls = analysis.uplinks.shortfalls;
  return host.symptom == Symptom::Slow && std::any_of(shortfalls.begin(), shortfalls.end(), mayExplain);
}

}  // namespace

bool mayBeUnknownFabric(const Theory& host, const Analysis& analysis) {
  const bool isOfSpeed = host.symptom == Symptom::Slow;
  // A full uplink slows only the exchanges.
  const bool isLikeLoad = isOfSpeed && host.way == Way::Exchange;
  // Tenants come and go, and so does a dead cable that the hash picks now and then.
  const bool isLikeTenants = host.symptom != Symptom::Transport && !host.isSteady();
  // A hash may pick a slow cable a few times in a row.
  constexpr int kMostUnluckyRuns = 3;
  const auto isQuiet = [](const Witness& witness) { return !witness.meeting->isLoaded && witness.meeting->slice == 0; };
  const bool isLikeRoutes = isOfSpeed && !host.isFromStart() && analysis.uplinks.levelOfCollisions &&
                            std::count_if(host.witnesses.begin(), host.witnesses.end(), isQuiet) <= kMostUnluckyRuns;
  const bool isLikeFewCables =
      host.slowsWholePart() && !analysis.observations.jitters && sinksUnderItsLevel(host, analysis);
  return isLikeLoad || isLikeFewCables || isLikeTenants || isLikeRoutes || railsTradePlaces(host, analysis) ||
         levelWanders(host, analysis) || isAsSlowAsOthersPaths(host, analysis) || isLikeLongBurst(host, analysis) ||
         followsPartners(host, analysis.scene) || mayCollideWithItself(host, analysis) ||
         mayBeBehindWeakUplinks(host, analysis) || (host.symptom == Symptom::Hang && areHangsEverywhere(analysis));
}

}  // namespace busbar::cluster::blame
