#include "cluster/blame/excuses.h"

#include <algorithm>

#include "cluster/blame/hidden_causes.h"

namespace busbar::cluster::blame {
namespace {

// Others' traffic may take what the declared ratio allows.
bool isAllowed(const Theory& theory, const Analysis& analysis) {
  const bool isOfSoak = analysis.observations.origin == Observations::Origin::Soak;
  const auto isWithinRatio = [&](const Witness& witness) {
    const double allowed = analysis.scene.allowedShare(witness.meeting->distance);
    const double level = witness.meeting->isLoaded ? theory.level : witness.meeting->bestShare(theory.rail);
    return witness.isExposed() && allowed < analysis.observations.slow && (level >= allowed || isOfSoak);
  };
  if ((!isOfSoak || theory.isSure()) && theory.commonHost() && !othersDipToo(theory, analysis)) return false;
  return theory.symptom == Symptom::Slow && !theory.isSteady() && theory.part->kind != PartKind::Host &&
         std::all_of(theory.witnesses.begin(), theory.witnesses.end(), isWithinRatio);
}

// Logs do not say what else ran, so where uplinks are too few any pair may dip.
bool isLostInLogsOfWeakUplinks(const Theory& theory, const Analysis& analysis) {
  const std::vector<Shortfall>& shortfalls = analysis.uplinks.shortfalls;
  return analysis.observations.origin == Observations::Origin::Logs && theory.symptom == Symptom::Slow &&
         !theory.isSteady() &&
         std::any_of(shortfalls.begin(), shortfalls.end(), [](const Shortfall& one) { return one.score >= kSure; });
}

// Fixed routes can put several rails of one pair on one uplink, even with no other load.
bool isCollision(const Theory& theory, const Analysis& analysis) {
  constexpr double kLeastLevel = 0.25;  // four flows on a link
  const PartKind kind = theory.part->kind;
  const auto isBeside = [&](const Theory& other) { return other.part == theory.part && other.rail != theory.rail; };
  const bool isOfPath = kind == PartKind::Route || kind == PartKind::Pair || theory.part->isShared();
  const bool isOfOneRail = theory.rail != kAllRails || analysis.observations.rails == 1;
  return analysis.uplinks.levelOfCollisions && isOfPath && theory.symptom == Symptom::Slow && isOfOneRail &&
         theory.level >= kLeastLevel && theory.showedOnlyExposed() &&
         (!theory.isSure() || std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isBeside));
}

// Of its witnesses. No route does, so that is not the hash.
size_t changesBetweenRepeats(const Theory& theory, const Observations& observations) {
  return std::count_if(theory.witnesses.begin(), theory.witnesses.end(), [&](const Witness& witness) {
    bool changed = witness.meeting->wasRepeated();
    forRuns(*witness.meeting, theory.rail, kExchangeOnly,
            [&](const Run& run) { changed &= !observations.areAlike(run.least, run.most); });
    return changed;
  });
}

// A hash picks new routes for new connections, so collisions seem to come and go, or to begin midway.
bool isLuckOfHash(const Theory& theory, const Analysis& analysis) {
  constexpr double kLeastLevel = 0.25;
  const Observations& observations = analysis.observations;
  if (!observations.areRoutesHashed() || theory.symptom != Symptom::Slow || theory.level < kLeastLevel) return false;
  const bool mayCollide = observations.rails > 1 || theory.showedOnlyUnderLoad();
  if (!mayCollide || !theory.showedOnlyExposed() || theory.isFromStart()) return false;
  const bool isUnlikelyRail = theory.rail != kAllRails && theory.score() < 0;
  if (theory.isSteady()) return isUnlikelyRail || (!theory.isSure() && theory.witnesses.size() == 1);
  const bool dipsOnManyRails = theory.rail == kAllRails && theory.level < kDipShare && observations.rails > 2;
  return !dipsOnManyRails && changesBetweenRepeats(theory, observations) == 0;
}

// A host needs no second finding for being slower still now and then, nor for a pair that failed in one more way.
bool isEchoOfHost(const Theory& theory, const Analysis& analysis) {
  return std::any_of(analysis.accepted.begin(), analysis.accepted.end(), [&](const Theory& host) {
    if (host.part->kind != PartKind::Host || !host.isSure() || host.symptom != theory.symptom) return false;
    if (theory.part->kind == PartKind::Pair)
      return theory.symptom != Symptom::Slow && host.witnessIn(*theory.witnesses[0].meeting) != nullptr;
    return host.part->nodes == theory.part->nodes && host.isSteady() && !theory.isSteady() && host.isOn(theory.rail);
  });
}

// Where many hosts are slow, some have too few fast partners for a theory of their own. Theirs is no congestion.
bool isEchoOfManyHosts(const Theory& theory, const Analysis& analysis) {
  constexpr double kNearlyAll = 0.9;
  if (theory.part->kind != PartKind::Cluster || theory.isSteady() || theory.symptom != Symptom::Slow) return false;
  const auto hasHostNeverFast = [&](const Witness& witness) {
    const auto didWell = [&](int node) { return analysis.background.didWell(node, Route::Network, theory.rail); };
    return !didWell(witness.meeting->nodes[0]) || !didWell(witness.meeting->nodes[1]);
  };
  const auto explained = std::count_if(theory.witnesses.begin(), theory.witnesses.end(), hasHostNeverFast);
  return static_cast<double>(explained) >= kNearlyAll * static_cast<double>(theory.witnesses.size());
}

// By chance it hangs every flow of some pairs, hosts and leaves.
bool isEchoOfDeadSpine(const Theory& theory, const Analysis& analysis) {
  return theory.symptom == Symptom::Hang && theory.part->kind != PartKind::Spine && !theory.isSettled() &&
         theory.showedOnlyExposed() && analysis.hasDeadSpine();
}

// The sure and steady faults of a leaf or its uplinks, or of a host that is alone under its leaf.
bool isOfSwitch(const Theory& theory, const Analysis& analysis) {
  const Part& part = *theory.part;
  return theory.isSureAndSteady() && theory.symptom == Symptom::Slow && !isCollision(theory, analysis) &&
         (part.isLoneHost(analysis.scene.fabric) || part.kind == PartKind::Leaf || part.kind == PartKind::Uplinks);
}

// Flows collide, and share unevenly, on a weak switch too. What only they show is no second fault.
bool isEchoOfSwitch(const Theory& theory, const Analysis& analysis) {
  const bool isOfPath = theory.part->kind == PartKind::Pair || theory.part->nearest > 0;
  // A lone host has no other flows than those.
  const bool isInDoubt = theory.part->kind != PartKind::Cluster && !theory.part->isLoneHost(analysis.scene.fabric) &&
                         !theory.isSettled() && !theory.mayShareSwitch();
  if (theory.symptom != Symptom::Slow || !theory.showedOnlyExposed()) return false;
  if (!isOfPath && !isInDoubt && !theory.restsOnOnePair()) return false;
  const auto allPass = [&](const auto& passes) {
    return std::all_of(theory.witnesses.begin(), theory.witnesses.end(),
                       [&](const Witness& witness) { return passes(*witness.meeting); });
  };
  const auto isBehindTheory = [&](const Theory& wide) {
    return wide.part != theory.part && isOfSwitch(wide, analysis) && wide.isOn(theory.rail) &&
           allPass(
               [&](const Meeting& flow) { return wide.part->isPassedBy(flow.nodes[0], flow.nodes[1], flow.distance); });
  };
  const auto isBehindShortfall = [&](const Shortfall& weak) {
    return weak.set != kWholeTier && weak.score >= kSure && (weak.rail == kAllRails || weak.rail == theory.rail) &&
           allPass([&](const Meeting& flow) { return weak.isPassedBy(flow, analysis.scene.fabric); });
  };
  const std::vector<Shortfall>& shortfalls = analysis.uplinks.shortfalls;
  // The theories before it have won against it.
  return std::any_of(analysis.accepted.data(), &theory, isBehindTheory) ||
         std::any_of(shortfalls.begin(), shortfalls.end(), isBehindShortfall);
}

}  // namespace

bool mayBeOwnCollisionsOf(const std::set<int>& hosts, const Theory& theory, const Observations& observations) {
  constexpr double kLeastLevel = 0.2;  // five rails on one cable
  if (hosts.empty() || theory.symptom != Symptom::Slow || (theory.isSteady() && theory.level < kLeastLevel))
    return false;
  const auto mayHaveCollided = [&](const Witness& witness) {
    const Meeting& meeting = *witness.meeting;
    int slowRails = 0;
    forRuns(meeting, kAllRails, kExchangeOnly,
            [&](const Run& run) { slowRails += run.share < observations.slow ? 1 : 0; });
    const bool hadRival = meeting.isLoaded || slowRails > 1;
    return meeting.isExposed() && hosts.count(meeting.nodes[0]) + hosts.count(meeting.nodes[1]) > 0 &&
           (hadRival || witness.evidence <= kOneRun);
  };
  // A partner may be the slow one, and only made them look so.
  const Part& part = *theory.part;
  const bool isOfThem =
      !part.nodes.empty() && std::includes(hosts.begin(), hosts.end(), part.nodes.begin(), part.nodes.end());
  if (theory.isSure() && !isOfThem && (theory.isSteady() || theory.isOfOneHost())) return false;
  // Long spells of a host that comes and goes look like routes, until one begins or ends on a connection.
  if (theory.rail == kAllRails && !theory.isSteady() &&
      (changedOnOneConnection(theory, observations) || (theory.level < kDipShare && !theory.part->wasHeld())))
    return false;
  const size_t changesByChance = theory.rail == kAllRails ? 0 : 1;
  return std::all_of(theory.witnesses.begin(), theory.witnesses.end(), mayHaveCollided) &&
         changesBetweenRepeats(theory, observations) <= changesByChance;
}

bool isEcho(const Theory& theory, const Analysis& analysis) {
  const Observations& observations = analysis.observations;
  return isCollision(theory, analysis) || isLuckOfHash(theory, analysis) ||
         mayBeOwnCollisionsOf(observations.ownCollisions.hosts, theory, observations) ||
         isEchoOfHost(theory, analysis) || isEchoOfManyHosts(theory, analysis) || isEchoOfSwitch(theory, analysis) ||
         isEchoOfDeadSpine(theory, analysis);
}

bool isEcho(const Shortfall& shortfall, const Analysis& analysis) {
  // No load runs whole, and some stripe of each striped flow hangs, so collisions cannot be ruled out.
  const auto isOfDeadCable = [](const Theory& theory) {
    return theory.mayHangSomeFlows() && theory.isSure() && !theory.isSteady();
  };
  if (std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isOfDeadCable)) return true;
  const std::vector<Partition>& tiers = analysis.scene.fabric.tiers();
  return !tiers.empty() && shortfall.tier == 0 && shortfall.level > kDipShare * analysis.scene.allowedShare(1) &&
         std::any_of(analysis.accepted.begin(), analysis.accepted.end(), [&](const Theory& wide) {
           if (!isOfSwitch(wide, analysis) || wide.part->route != Route::Network || !wide.isOn(shortfall.rail))
             return false;
           return tiers[0].sets().size() == 2 ||
                  (wide.part->nearest <= 1 && tiers[0].indexOf(wide.part->nodes[0]) == shortfall.set);
         });
}

bool isAllowedTraffic(const Theory& theory, const Analysis& analysis) {
  return isAllowed(theory, analysis) || isLostInLogsOfWeakUplinks(theory, analysis);
}

bool sticksToItsPairs(const Theory& theory, const Analysis& analysis) {
  if (analysis.observations.origin != Observations::Origin::Speeds) return false;
  std::set<std::array<int, 2>> slowWithoutLoad;
  for (const Witness& witness : theory.witnesses) {
    if (!witness.meeting->isLoaded) slowWithoutLoad.insert(witness.meeting->nodes);
  }
  const auto showsOneFast = [&](Meeting* meeting) {
    const float best = bestSpeedOf(*meeting, theory.rail, theory.testsOf(*meeting));
    return slowWithoutLoad.count(meeting->nodes) > 0 && best >= analysis.observations.slow;
  };
  const std::vector<Meeting*>& meetings = theory.part->meetings;
  return slowWithoutLoad.size() > 1 && std::none_of(meetings.begin(), meetings.end(), showsOneFast);
}

bool isOnlyLoad(const Theory& theory, const Analysis& analysis) {
  const auto isWithinRatio = [&](const Witness& witness) {
    return analysis.observations.mayFillUplinks(*witness.meeting) &&
           theory.level >= analysis.scene.allowedShare(witness.meeting->distance);
  };
  return theory.since > theory.part->meetings[0]->round &&
         std::all_of(theory.witnesses.begin(), theory.witnesses.end(), isWithinRatio);
}

bool othersDipToo(const Theory& theory, const Analysis& analysis) {
  return std::any_of(analysis.accepted.begin(), analysis.accepted.end(), [&](const Theory& other) {
    const bool isAsWide = other.slowsWholePart() || !theory.slowsWholePart();
    return other.part->isShared() && other.part != theory.part && !other.isSteady() && other.score() > 0 && isAsWide;
  });
}

}  // namespace busbar::cluster::blame
