// A host that is listed under the wrong leaf passes uplinks on the way to its supposed neighbours.
#include <algorithm>

#include "cluster/blame/hidden_causes.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// The best of each way, once for each connection.
std::vector<float> sendsOf(const Meeting& meeting, int rail) {
  std::vector<float> shares;
  for (const Test test : {kThere, kBack}) {
    const float best = bestSpeedOf(meeting, rail, 1U << test);
    if (best >= 0 && meeting.slice == 0) shares.push_back(best);
  }
  return shares;
}

}  // namespace

double marginOverSlowCable(const Theory& host, const Part& uplinks, const Scene& scene) {
  const Observations& observations = scene.observations;
  if (host.symptom != Symptom::Slow || !host.isSteady() || observations.origin != Observations::Origin::Speeds)
    return INFINITY;
  RunningMean haveItsSpeed;
  std::set<int> rounds;
  for (const Meeting* meeting : uplinks.meetings) {
    if (host.part->has(meeting->nodes[0]) || host.part->has(meeting->nodes[1])) continue;
    if (!meeting->showsHealthyHosts(host.rail)) continue;
    for (const float share : sendsOf(*meeting, host.rail)) {
      // A declared ratio gives loaded flows all sorts of speeds.
      if (meeting->isLoaded && share < observations.slow && share >= scene.allowedShare(meeting->distance)) continue;
      const bool hasItsSpeed = std::abs(share / host.level - 1) < kRepeatability;
      haveItsSpeed.add(hasItsSpeed ? 1 : 0);
      if (hasItsSpeed) rounds.insert(meeting->round);
    }
  }
  if (rounds.size() < 2) return INFINITY;
  const double chance = haveItsSpeed.sum / (haveItsSpeed.count + 1);
  // A host is misplaced about as often as it is faulty.
  double margin = kCostOfPart - host.cost;
  for (const Meeting* meeting : host.part->meetings) {
    for (const float share : sendsOf(*meeting, host.rail)) margin -= share < observations.slow ? std::log(chance) : 0;
  }
  return margin;
}

bool mayBeMisplaced(const Theory& host, const Analysis& analysis) {
  const Observations& observations = analysis.observations;
  if (host.symptom == Symptom::Hang && analysis.hasDeadSpine()) return true;
  const auto isQuietRetest = [](const Witness& witness) {
    return witness.meeting->isControl() && witness.meeting->wasRepeated();
  };
  if (host.symptom == Symptom::Slow && host.way == Way::Exchange &&
      (!host.isFromStart() || !host.showedOnIdleUplinks() || observations.jitters ||
       std::none_of(host.witnesses.begin(), host.witnesses.end(), isQuietRetest)))
    return true;
  if (observations.origin == Observations::Origin::Speeds && !host.isSteady()) {
    // Rails that share an uplink are a little slow by turns.
    if (host.rail != kAllRails && host.level > observations.slow * observations.slow) return true;
    if (host.symptom == Symptom::Slow && !changedOnOneConnection(host, observations)) return true;
  }
  const auto isOfUplinks = [](const Theory& other) { return other.part->kind == PartKind::Uplinks && other.isSure(); };
  const bool hasBadUplinks = !analysis.uplinks.shortfalls.empty() ||
                             std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isOfUplinks);
  const auto isSpineOfItsRail = [&](const Shortfall& weak) {
    return weak.set == kWholeTier && weak.rail == host.rail && host.rail != kAllRails && weak.score >= kSure;
  };
  if (host.symptom == Symptom::Slow &&
      std::any_of(analysis.uplinks.shortfalls.begin(), analysis.uplinks.shortfalls.end(), isSpineOfItsRail))
    return true;
  // Other pairs of the same round may have filled those.
  const bool turnedSlow = host.symptom == Symptom::Slow && !host.isFromStart();
  if (hasBadUplinks && turnedSlow && !host.showedOnIdleUplinks()) return true;
  const bool routesCollide = analysis.uplinks.levelOfCollisions.has_value();
  const bool mayCollide = host.way == Way::Exchange || (!host.isSteady() && !changedOnIdleUplinks(host, observations));
  if (routesCollide && host.symptom == Symptom::Slow && mayCollide) return true;
  if ((routesCollide || hasBadUplinks) && sinksUnderItsLevel(host, analysis)) return true;
  const bool mayBePaths = hasBadUplinks ? !host.isFromStart() : host.symptom == Symptom::Hang && !host.isSteady();
  return mayBePaths && followsPartners(host, analysis.scene);
}

std::optional<std::vector<int>> partnersOwedUnder(const Part& other, const Theory& host, const Background& background) {
  // They tell only by their speed, and only if that leaf is known to be well inside.
  const auto didWell = [&](int node) { return background.didWell(node, other.route, host.rail); };
  if (other.kind != PartKind::Uplinks || other.has(host.part->nodes[0]) || host.symptom != Symptom::Slow ||
      !host.isSteady() || std::none_of(other.nodes.begin(), other.nodes.end(), didWell))
    return std::nullopt;
  std::set<int> wasBadWith;
  for (const Meeting* meeting : host.part->meetings) {
    // A partner that hung has shown no speed.
    const bool tells = bestSpeedOf(*meeting, host.rail, host.testsOf(*meeting)) >= 0;
    if (tells && meeting->round >= host.since) wasBadWith.insert(meeting->partnerOf(host.part->nodes[0]));
  }
  std::vector<int> owed;
  std::set_difference(other.nodes.begin(), other.nodes.end(), wasBadWith.begin(), wasBadWith.end(),
                      std::back_inserter(owed));
  if (other.nodes.size() - owed.size() >= 2) owed.clear();
  return owed;
}

const Part* uplinksAsSlowAs(const Theory& host, const Analysis& analysis) {
  const Observations& observations = analysis.observations;
  const std::optional<double>& cap = observations.capOfEachFlow;
  if (!cap || host.symptom != Symptom::Slow || !observations.areAlike(host.level, *cap)) return nullptr;
  const auto isOfProvenHosts = [](const Meeting* meeting) { return meeting->showsHealthyHosts(kAllRails); };
  for (const Part& part : analysis.parts) {
    if (part.kind == PartKind::Uplinks && part.route == host.part->route && part.has(host.part->nodes[0]) &&
        std::any_of(part.meetings.begin(), part.meetings.end(), isOfProvenHosts))
      return &part;
  }
  return nullptr;
}

}  // namespace busbar::cluster::blame
