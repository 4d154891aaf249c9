// Which theories and shortfalls make a finding, which a warning, and which leave a doubt.
#include "cluster/blame/findings.h"

#include <algorithm>

#include "cluster/blame/excuses.h"
#include "cluster/blame/leftovers.h"
#include "cluster/blame/one_fault.h"
#include "cluster/blame/slow_routes.h"
#include "cluster/judge/lists.h"
#include "cluster/judge/merging.h"

namespace busbar::cluster::blame {
namespace {

// Good runs make a fault that comes and goes less likely, but cannot clear a host of it.
bool keptDipping(const Theory& theory) {
  // Against a healthy host dipping so, in like company. Those of a single run are only the shorter.
  constexpr double kLongOdds = 40;
  constexpr double kShorterOdds = 20;
  const auto dipsBeyond = [&](double odds) {
    return std::count_if(theory.witnesses.begin(), theory.witnesses.end(),
                         [&](const Witness& witness) { return std::expm1(witness.evidence) > odds * theory.duty; });
  };
  const bool isOfPairInLeaf = theory.part->kind == PartKind::Pair && theory.exposedWitnesses() == 0;
  return (theory.isOfOneHost() || isOfPairInLeaf) && theory.isAsDeepAsDip() &&
         (dipsBeyond(kLongOdds) >= 2 || dipsBeyond(kShorterOdds) >= 3);
}

// A host that fails with several partners, and works with the others, has bad paths.
bool isCommonToPairs(const Theory& theory) {
  const bool isFailure = theory.symptom == Symptom::Hang;
  return theory.part->kind == PartKind::Host && isFailure && !theory.isSteady() && theory.margin <= 0;
}

struct SuspectUplinks {
  Component part;
  bool isLikely;

  // A finding about the fabric may be the cause. That about another switch can leave only a slight doubt behind.
  bool mayBeEchoOf(const Finding& finding) const {
    const Component& found = finding.component;
    const bool isOfOtherSwitch = !found.name.empty() && !part.name.empty() && !overlap(found.nodes, part.nodes);
    return !finding.blamed && !(isOfOtherSwitch && isLikely);
  }
};

// The hosts that share its finding. One that may be under a twin's leaf does so with that twin, and the reverse.
std::vector<int> twinsOf(const Theory& host, const Analysis& analysis) {
  const auto mayBeUnderTwinsLeaf = [](const Theory& one) {
    return one.twinLeaf != nullptr && one.twinLeaf->kind == PartKind::Leaf && overlap(one.twinLeaf->nodes, one.twins);
  };
  if (host.twinLeaf != nullptr) return mayBeUnderTwinsLeaf(host) ? host.twins : std::vector<int>();
  std::vector<int> twins = host.twins;
  for (const Theory& other : analysis.accepted) {
    const bool isSameFault = other.symptom == host.symptom && other.rail == host.rail;
    if (isSameFault && mayBeUnderTwinsLeaf(other) && overlap(other.twins, host.part->nodes))
      unite(twins, other.part->nodes);
  }
  return twins;
}

// Such twins have a finding of their own. They may only hide that they share this host's fault.
bool areAllFarSlower(const std::vector<int>& twins, const Theory& host, const Analysis& analysis) {
  const auto isFarSlower = [&](int twin) {
    return std::any_of(analysis.accepted.begin(), analysis.accepted.end(), [&](const Theory& other) {
      return other.isCulprit() && other.part->has(twin) && !other.mayShareSwitch() &&
             other.level < analysis.observations.slow * host.level;
    });
  };
  return !twins.empty() && analysis.scene.fabric.tiers().empty() &&
         std::all_of(twins.begin(), twins.end(), isFarSlower);
}

class Reporter {
 public:
  Reporter(const Analysis& analysis, const Evidence& evidence, Assessment& assessment)
      : analysis_(analysis), evidence_(evidence), assessment_(assessment) {}

  void run() {
    for (const Theory& theory : analysis_.accepted) addTheory(theory);
    for (const Shortfall& shortfall : analysis_.uplinks.shortfalls) addShortfall(shortfall);
    findings_ = oneForEachFault(findings_, analysis_.scene.fabric);
    for (Finding& finding : findings_) {
      Component& component = finding.component;
      const bool isOfSomeRails = component.kind == ComponentKind::Host && !component.rails.empty() &&
                                 static_cast<int>(component.rails.size()) < evidence_.nodes[component.nodes[0]].gpus();
      if (isOfSomeRails) component.kind = ComponentKind::Rail;
      if (isOfSoak()) describeDips(finding);
      addUnlessExplained(finding, assessment_);
    }
    warnOfCollisions();
    if (isOfSoak()) warnOfOtherDips();
    addDoubts();
  }

 private:
  bool isOfSoak() const { return analysis_.observations.origin == Observations::Origin::Soak; }

  // A finding that has alternatives may be of the fabric too.
  bool loadTells() const {
    const auto isOfLoad = [](const Finding& finding) {
      return finding.pattern == Pattern::Collisions || finding.pattern == Pattern::Congestion ||
             isOfCapacity(finding) || !finding.alternatives.empty();
    };
    return evidence_.criteria.spineRatio() > 1 ||
           std::any_of(assessment_.warnings.begin(), assessment_.warnings.end(), isOfLoad) ||
           std::any_of(assessment_.findings.begin(), assessment_.findings.end(), isOfLoad);
  }

  // Where uplinks are few, routes collide or others share, a host's place decides how often it dips between leaves.
  // The topology may be wrong about that place, so it must dip both near and far.
  bool mayBeSoaksOwnLoad(const Theory& theory) const {
    return loadTells() && (theory.showedOnlyExposed() || theory.exposedWitnesses() == 0);
  }

  // Among a soak's thousands of probes, single rails dip by chance. A fault strikes the same rail again.
  bool dippedOnOtherRailsEachTime(const Theory& theory) const {
    if (!isOfSoak()) return false;
    for (const int node : theory.part->nodes) {
      std::set<int> rails;
      for (const Dip& dip : evidence_.soak->nodes[node].firstDips) {
        if (dip.rails.size() != 1 || dip.share < kStallShare || !rails.insert(dip.rails[0]).second) return false;
      }
    }
    return true;
  }

  // For a theory of speed that is not sure.
  bool leavesDoubt(const Theory& theory) const {
    if (isOnlyLoad(theory, analysis_)) return false;
    if (keptDipping(theory) && !dippedOnOtherRailsEachTime(theory)) return true;
    const double slow = analysis_.observations.slow;
    const bool mayBeOwnLoad = !theory.isFromStart() && theory.showedOnlyUnderLoad();
    const bool isPlainlySlow = theory.isSteady() && !mayBeOwnLoad && theory.part->kind != PartKind::Pair &&
                               theory.level < (1 - kRepeatability) * slow;
    // Healthy pairs differ by nearly the tolerance, so some runs are always a little slow now and then.
    const bool isSlight = !theory.isSteady() && !theory.slowsWholePart() && theory.level >= slow;
    return theory.score() > (isPlainlySlow ? kWorthRetest : isSlight ? kClear : 0);
  }

  void addTheory(const Theory& theory) {
    if (isEcho(theory, analysis_) || (theory.part->kind == PartKind::Leaf && isOnlyLoad(theory, analysis_))) return;
    if (isAllowedTraffic(theory, analysis_)) {
      isInDoubt_ |= theory.isSure() && sticksToItsPairs(theory, analysis_);
      if (!theory.isSure() || theory.isLikeOwnLoad() || std::exchange(hasWarnedOfTraffic_, true)) return;
      Finding& warning = assessment_.warnings.emplace_back(findingOf(theory, analysis_, evidence_));
      if (isOfSoak()) describeDips(warning);
      return;
    }
    if (theory.symptom == Symptom::Slow && !theory.isSure()) {
      if (!leavesDoubt(theory)) return;
      isInDoubt_ = true;
      if (theory.part->nodes.size() <= 2) suspects_.insert(theory.part->nodes.begin(), theory.part->nodes.end());
      return;
    }
    Finding finding = findingOf(theory, analysis_, evidence_);
    if (finding.blamed && isOfSoak() && mayBeSoaksOwnLoad(theory)) {
      finding.blamed = false;
      finding.alternatives = {{ComponentKind::Spine}};
    }
    // If only one host ever dips, it is as likely the cause as the traffic behind it.
    if (theory.part->kind == PartKind::Hidden && !othersDipToo(theory, analysis_)) {
      finding.alternatives = {finding.component};
      finding.component.kind = ComponentKind::Host;
      finding.pattern = Pattern::Plain;
    }
    const std::vector<int> twins = finding.blamed ? std::vector<int>() : twinsOf(theory, analysis_);
    if (areAllFarSlower(twins, theory, analysis_)) {
      finding.alternatives = {{ComponentKind::Spine}};
    } else if (!twins.empty() && finding.component.kind == ComponentKind::Host) {
      finding.pattern = Pattern::Alike;
      finding.alternatives.clear();
      finding.component.kind = ComponentKind::Group;
      unite(finding.component.nodes, twins);
    }
    if (isCommonToPairs(theory) && finding.component.kind != ComponentKind::Pair) {
      finding.pattern = Pattern::CommonToPairs;
      finding.alternatives.clear();
      finding.component.kind = ComponentKind::Group;
      finding.component.nodes = theory.part->nodes;
      finding.component.direction.reset();
      std::set<NodePair> pairs;
      for (const Witness& witness : theory.witnesses)
        pairs.emplace(witness.meeting->nodes[0], witness.meeting->nodes[1]);
      finding.pairs = {pairs.begin(), pairs.end()};
    }
    findings_.push_back(finding);
  }

  void addShortfall(const Shortfall& shortfall) {
    if (isEcho(shortfall, analysis_)) return;
    if (shortfall.score >= kSure) return findings_.push_back(findingOf(shortfall, analysis_, evidence_));
    // Rails that share full uplinks get uneven parts of them.
    const double leeway =
        shortfall.rail == kAllRails || shortfall.score >= kMustNotPass ? 1 : analysis_.observations.slow;
    const bool isAllowed = shortfall.level >= leeway * analysis_.scene.allowedShare(shortfall.tier + 1);
    if (shortfall.score < 0 && isAllowed && !analysis_.observations.areRoutesHashed()) return;
    isInDoubt_ = true;
    const Fabric& fabric = analysis_.scene.fabric;
    if (fabric.tiers().empty()) return;
    Component uplinks{ComponentKind::Spine};
    if (shortfall.set != kWholeTier)
      uplinks = uplinksOf(fabric.tiers()[shortfall.tier].sets()[shortfall.set], shortfall.tier, fabric);
    if (shortfall.rail != kAllRails && analysis_.observations.origin != Observations::Origin::Logs)
      uplinks.rails = {shortfall.rail};
    const auto isIt = [&](const SuspectUplinks& known) {
      return known.part.nodes == uplinks.nodes && known.part.rails == uplinks.rails;
    };
    if (std::none_of(suspectUplinks_.begin(), suspectUplinks_.end(), isIt))
      suspectUplinks_.push_back({uplinks, shortfall.score > 0});
  }

  void warnOfCollisions() {
    const std::optional<double> level = analysis_.uplinks.levelOfCollisions;
    if (level && *level <= 1 - kRepeatability)
      assessment_.warnings.push_back(warningOfCollisions(*level, analysis_, evidence_));
  }

  // Meetings in which all rails were, in some test, far slower than load allows. Of one rail, that tells half as much.
  std::map<int, double> deepDipsByNode() const {
    const double tolerated = std::min(kDipShare, 1 - evidence_.criteria.tolerance);
    std::map<int, double> dips;
    for (const Meeting& meeting : analysis_.observations.meetings) {
      const double least = tolerated / (meeting.isLoaded ? evidence_.criteria.spineRatio() : 1);
      const auto dipped = [&](Test test) {
        return meeting.rails[0][test].ran() && bestSpeedOf(meeting, kAllRails, 1U << test) < least;
      };
      if (!dipped(kThere) && !dipped(kBack) && !dipped(kExchange)) continue;
      for (const int node : meeting.nodes) dips[node] += meeting.railCount() > 1 ? 1 : 0.5;
    }
    return dips;
  }

  void addDoubts() {
    const Observations& observations = analysis_.observations;
    for (const Route route : {Route::Network, Route::Nvlink}) {
      if (isOfSoak()) break;  // the survey judged each host's speed
      for (const int node : analysis_.unjudged(route)) suspects_.insert(node);
    }
    for (const Finding& finding : assessment_.findings) {
      if (finding.pattern == Pattern::Split) continue;
      for (const int node : finding.component.nodes) suspects_.erase(node);
    }
    if (assessment_.findings.empty() && !isOfSoak()) {
      for (const Meeting* meeting : unclearedMeetings(analysis_))
        suspects_.insert(meeting->nodes.begin(), meeting->nodes.end());
      suspects_.merge(hostsThatDippedInHold(analysis_));
      suspects_.merge(hostsInAllEvenDips(analysis_));
    }
    const Scope scope = observations.origin == Observations::Origin::Latencies ? Scope::Duplex : Scope::Rail;
    if (!suspects_.empty() || (isInDoubt_ && findings_.empty() && suspectUplinks_.empty()))
      assessment_.gaps.push_back({GapKind::Unconfirmed, {suspects_.begin(), suspects_.end()}, {}, scope});
    for (const SuspectUplinks& uplinks : suspectUplinks_) {
      const auto mayExplain = [&](const Finding& finding) { return uplinks.mayBeEchoOf(finding); };
      if (!suspects_.empty() || std::none_of(findings_.begin(), findings_.end(), mayExplain))
        assessment_.gaps.emplace_back(Gap{GapKind::Unconfirmed, {}, {}, scope}).uplinks = uplinks.part;
    }
    if (!observations.jitters) return;
    // Those that the tolerance alone would have taken for slow.
    Gap excused{GapKind::Jitter};
    const std::map<int, double> dips = deepDipsByNode();
    for (const int node : analysis_.scene.fabric.nodes()) {
      bool lags = dips.count(node) > 0 && dips.at(node) >= 2;
      for (int rail = 0; rail < observations.rails; ++rail) {
        for (const End& end : analysis_.background.endsOf(node, Route::Network, rail))
          lags |= end.fastRuns > 0 && end.best < 1 - evidence_.criteria.tolerance;
      }
      if (lags) excused.nodes.push_back(node);
    }
    if (!excused.nodes.empty()) assessment_.gaps.push_back(excused);
  }

  // The rails and the times are in the soak's own log.
  void describeDips(Finding& finding) const {
    finding.scope = Scope::Duplex;
    finding.runs = finding.failures = 0;
    std::set<double> seconds;
    for (const int node : finding.component.nodes.empty() ? evidence_.probedNodes() : finding.component.nodes) {
      const NodeSoak& own = evidence_.soak->nodes[node];
      finding.runs = std::max(finding.runs, own.meetings);
      finding.failures = std::max(finding.failures, own.dippedMeetings);
      for (const Dip& dip : own.firstDips) {
        unite(finding.component.rails, dip.rails);
        if (seconds.size() < kMostDipsKept) seconds.insert(dip.startSeconds);
      }
    }
    finding.seconds = {seconds.begin(), seconds.end()};
  }

  void warnOfOtherDips() {
    std::set<NodePair> pairs;
    std::vector<int> nodes;
    for (const Meeting& meeting : analysis_.observations.meetings) {
      const std::vector<int> pair(meeting.nodes.begin(), meeting.nodes.end());
      const auto namesOne = [&](const Finding& finding) {
        return finding.component.nodes.empty() || overlap(finding.component.nodes, pair);
      };
      if (meeting.rails[0][kExchange].share > 0 || std::any_of(findings_.begin(), findings_.end(), namesOne)) continue;
      pairs.emplace(pair[0], pair[1]);
      unite(nodes, pair);
    }
    if (pairs.empty()) return;
    Finding warning{Symptom::Unsteady, {nodes.size() == 2 ? ComponentKind::Pair : ComponentKind::Group, nodes}};
    warning.pairs = {pairs.begin(), pairs.end()};
    describeDips(warning);
    const double leastOfLoad = loadTells() ? kStallShare / evidence_.criteria.spineRatio() : kDipShare;
    const bool isFinding = findings_.empty() && dipsAreCommon(*evidence_.soak, leastOfLoad);
    (isFinding ? assessment_.findings : assessment_.warnings).push_back(warning);
  }

  const Analysis& analysis_;
  const Evidence& evidence_;
  Assessment& assessment_;
  std::vector<Finding> findings_;
  std::set<int> suspects_;
  std::vector<SuspectUplinks> suspectUplinks_;
  bool isInDoubt_ = false;
  bool hasWarnedOfTraffic_ = false;
};

}  // namespace

void report(const Analysis& analysis, const Evidence& evidence, Assessment& assessment) {
  Reporter(analysis, evidence, assessment).run();
}

}  // namespace busbar::cluster::blame
