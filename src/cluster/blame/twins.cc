// Hosts with one fault may be behind one switch: any of them if there is no topology, and some if it is wrong.
#include <algorithm>

#include "cluster/blame/hidden_causes.h"
#include "cluster/blame/shared_uplinks.h"

namespace busbar::cluster::blame {
namespace {

// Of the faults that hosts have, about this share is like any given one: on all rails, and on one.
constexpr double kShareAlikeOnAllRails = 0.15;
constexpr double kShareAlikeOnOneRail = 0.02;
// Hosts are taken to be alike by chance if that is at least this likely.
constexpr double kPlausibleChance = 0.03;

bool mayBeItsLeaf(const Theory& host) {
  return host.margin <= 0 && !host.rivals.empty() && host.rivals[0]->kind == PartKind::Leaf;
}

class TwinFinder {
 public:
  explicit TwinFinder(const Analysis& analysis) : analysis_(analysis), fabric_(analysis.scene.fabric) {
    for (const Theory& theory : analysis.accepted) {
      const Part& part = *theory.part;
      const bool isOfSwitches =
          part.kind == PartKind::Leaf || part.kind == PartKind::Uplinks || part.kind == PartKind::Cluster;
      if (isOfSwitches && theory.isSure()) ofSwitches_.push_back(&theory);
      if (part.kind != PartKind::Host) continue;
      hosts_.push_back(&theory);
      if (!fabric_.tiers().empty()) inOwnLeaf_.emplace(&theory, Exchanges::inOwnLeafOf(theory));
      if (theory.isSure() && theory.margin > 0 && faultyHosts_.insert(part.nodes[0]).second)
        ofFaultyHosts_.push_back(&theory);
      const auto tells = [](const Witness& witness) { return witness.evidence > kOneRun; };
      if (theory.isSure() && theory.way != Way::Exchange &&
          std::any_of(theory.witnesses.begin(), theory.witnesses.end(), tells))
        measuredHosts_.insert(part.nodes[0]);
    }
    // One switch says more than the whole cluster.
    std::stable_partition(ofSwitches_.begin(), ofSwitches_.end(),
                          [](const Theory* one) { return one->part->kind != PartKind::Cluster; });
    std::map<std::pair<const Part*, int>, std::set<Way>> sureWaysOfRail;
    for (const Theory* host : hosts_) {
      if (host->isSure()) sureWaysOfRail[{host->part, host->rail}].insert(host->way);
    }
    for (const Theory* host : hosts_) {
      const std::set<Way>& ways = sureWaysOfRail[{host->part, host->rail}];
      if (ways.size() > ways.count(host->way)) ofSeveralWays_.insert(host);
    }
  }

  void findFor(Theory& host) const {
    const int node = host.part->nodes[0];
    const Partition& sets = fabric_.localSets(host.part->route);
    std::set<int> alike;
    for (const Theory* other : hosts_) {
      if (other->part != host.part && areAlike(host, *other)) alike.insert(other->part->nodes[0]);
    }
    if (sets.has(node)) return findInTopology(host, sets, alike);
    addThoseNeverFaster(host, alike);
    if (!alike.empty() && !areAlikeByChance(host, alike)) host.twins = {alike.begin(), alike.end()};
  }

 private:
  // A fault of both directions may have been fitted as one of each.
  Way wayOfAll(const Theory& theory) const { return ofSeveralWays_.count(&theory) > 0 ? Way::Both : theory.way; }

  bool areAlike(const Theory& one, const Theory& other) const {
    if (one.symptom != other.symptom || one.part->route != other.part->route) return false;
    // A dead cable hangs whichever directions, and rails, are routed over it.
    if (one.symptom == Symptom::Hang) return other.isOn(one.rail) || (one.isOn(other.rail) && fabric_.tiers().empty());
    // Under fixed routes, a bad cable slows what some hosts send and what others receive.
    const bool mayShareCable = one.rail != kAllRails && analysis_.uplinks.levelOfCollisions && fabric_.tiers().empty();
    // Of several flows, the hash may spare all that go one way.
    const bool isOfOneRail = one.rail != kAllRails || analysis_.observations.rails == 1;
    const bool mayHaveHadLuck =
        isOfOneRail && fabric_.tiers().empty() && (wayOfAll(one) == Way::Both || wayOfAll(other) == Way::Both);
    const bool isSameFault =
        one.rail == other.rail && (wayOfAll(one) == wayOfAll(other) || mayShareCable || mayHaveHadLuck);
    if (one.isFromStart() && !other.isFromStart() && !other.isSure()) return false;
    // A fault that comes and goes has no one level.
    if (!one.isSteady() || !other.isSteady())
      return isSameFault && other.score() > 0 && one.isSteady() == other.isSteady();
    // Collisions on that cable leave each host another level.
    if (mayShareCable) return isSameFault;
    return isSameFault && (analysis_.observations.areAlike(one.level, other.level) || mayDivideUplink(one, other));
  }

  // Of two hosts behind one thin uplink, one that never ran without the other seems the slower.
  bool mayDivideUplink(const Theory& one, const Theory& other) const {
    return inOwnLeaf_.count(&other) > 0 &&
           inOwnLeaf_.at(&one).divideWith(inOwnLeaf_.at(&other), std::max(one.level, other.level),
                                          analysis_.observations);
  }

  // The topology may have it under the wrong leaf. Of many hosts with that fault, not all can be misplaced.
  void findInTopology(Theory& host, const Partition& leaves, const std::set<int>& alike) const {
    constexpr size_t kMostMisplaced = 3;
    const int node = host.part->nodes[0];
    if (alike.size() < kMostMisplaced) {
      host.twinLeaf = otherLeafWithFaultOf(host, leaves.setOf(node), alike);
      weighSlowCables(host);
    }
    std::map<int, size_t> alikeByLeaf{{leaves.indexOf(node), 0}};
    for (const int other : alike) ++alikeByLeaf[leaves.indexOf(other)];
    const size_t elsewhere = alike.size() - alikeByLeaf[leaves.indexOf(node)]++;
    const double shareElsewhere = static_cast<double>(elsewhere) / fabric_.size();
    // Or they are the hosts of one bad leaf, and one of them was swapped with the healthy host that is listed there.
    for (const auto& [leaf, inside] : alikeByLeaf) {
      const bool isOneSuspect = leaf == leaves.indexOf(node) || (leaf >= 0 && leaves.sets()[leaf].nodes.size() == 1);
      if (inside == 1 && isOneSuspect && mayBeItsLeaf(host)) continue;  // each has a finding that says so
      const size_t outside = alike.size() + 1 - inside;
      const bool restIsChance = leaf == leaves.indexOf(node) && std::pow(shareElsewhere, 2) < kPlausibleChance;
      const bool areMostInside = (!alike.empty() && outside <= (inside > 2 ? 2 : 1)) || (inside > 1 && restIsChance);
      if (leaf >= 0 && areMostInside && sparesOneAtMost(host, leaves.sets()[leaf], alike))
        host.twins = {alike.begin(), alike.end()};
    }
    // A fault that many other leaves have too, as from one image, is no rare one.
    if (elsewhere >= kMostMisplaced && host.margin > 0 && wasBadBesideProvenHost(host))
      host.margin += std::max(0.0, kCostOfPart + std::log(shareElsewhere));
  }

  bool mayBeUnder(const Part& other, const Theory& host) const {
    const std::optional<std::vector<int>> owed = partnersOwedUnder(other, host, analysis_.background);
    return !owed || !owed->empty();
  }

  void weighSlowCables(Theory& host) const {
    for (const Part& uplinks : analysis_.parts) {
      if (uplinks.kind != PartKind::Uplinks || uplinks.route != host.part->route || !mayBeUnder(uplinks, host))
        continue;
      const double margin = marginOverSlowCable(host, uplinks, analysis_.scene);
      if (margin >= std::min(kSure, host.margin)) continue;
      host.margin = margin;
      host.rivals = {&uplinks};
    }
  }

  bool sparesOneAtMost(const Theory& host, const NodeSet& leaf, const std::set<int>& alike) const {
    const auto isSpared = [&](int mate) { return !host.part->has(mate) && alike.count(mate) == 0; };
    const auto didWell = [&](int mate) { return analysis_.background.didWell(mate, host.part->route, host.rail); };
    return std::count_if(leaf.nodes.begin(), leaf.nodes.end(), isSpared) <= 1 ||
           std::count_if(leaf.nodes.begin(), leaf.nodes.end(), didWell) <= 1;
  }

  // Null if there is none.
  const Part* otherLeafWithFaultOf(const Theory& host, const NodeSet& own, const std::set<int>& alike) const {
    const int node = host.part->nodes[0];
    // The fault of a host that cannot be told from its leaf may be that leaf's. Behind it, hosts differ in their luck.
    for (const Theory* other : hosts_) {
      if (!mayBeItsLeaf(*other) || host.margin <= 0 || other->rivals[0]->has(node)) continue;
      const bool isOfSameRail = other->isSure() && other->symptom == host.symptom && other->rail == host.rail;
      const bool mayShareCable = host.symptom == Symptom::Hang || (host.rail != kAllRails && !other->isSteady());
      if ((isOfSameRail && mayShareCable) || alike.count(other->part->nodes[0]) > 0) return other->rivals[0];
    }
    for (const WeakUplinks& weak : weakUplinks_) {
      const bool mayHoldItBack = host.symptom == Symptom::Slow && host.isSteady() && host.rail == weak.rail;
      if (own.nodes.size() > 1 && !weak.part->has(node) && mayHoldItBack && mayBeUnder(*weak.part, host))
        return weak.part;
    }
    for (const Theory* leaf : ofSwitches_) {
      // Latency does not come and go. Where it seems to, some paths that the topology does not show are late.
      const bool areLateAlike = analysis_.observations.origin == Observations::Origin::Latencies && !leaf->isSteady();
      if ((areAlike(host, *leaf) || areLateAlike) && mayBeUnder(*leaf->part, host)) return leaf->part;
    }
    return nullptr;
  }

  bool wasBadBesideProvenHost(const Theory& host) const {
    return host.isSteady() && std::any_of(host.witnesses.begin(), host.witnesses.end(), [&](const Witness& witness) {
             const int partner = witness.meeting->partnerOf(host.part->nodes[0]);
             return !witness.meeting->isExposed() && analysis_.background.didWell(partner, host.part->route, host.rail);
           });
  }

  // So may a host whose own speed is still unknown, and that was never faster there.
  void addThoseNeverFaster(const Theory& host, std::set<int>& alike) const {
    if (!host.isSteady() || host.since > host.part->meetings[0]->round) return;
    const auto wasNeverFaster = [&](int node) {
      bool ran = false;
      for (int rail = 0; rail < analysis_.observations.rails; ++rail) {
        const std::array<End, 2>& ends = analysis_.background.endsOf(node, host.part->route, rail);
        for (const int direction : {0, 1}) {
          if (!host.isOn(rail) || host.way == (direction == 0 ? Way::Receive : Way::Send)) continue;
          if (ends[direction].fastRuns > 0 || slow_ * ends[direction].best > host.level) return false;
          ran |= ends[direction].best >= 0;
        }
      }
      return ran;
    };
    for (const int other : fabric_.nodes()) {
      // A neighbour's own fault may hide the one that they share.
      const bool mayHaveIt = measuredHosts_.count(other) == 0 || fabric_.areNeighbours(host.part->nodes[0], other);
      if (other != host.part->nodes[0] && mayHaveIt && wasNeverFaster(other)) alike.insert(other);
    }
  }

  // The hosts of another bad switch are many, but have one fault.
  bool areOtherFaultsAssorted(const Theory& host, const std::set<int>& alike) const {
    constexpr size_t kFewestKinds = 3;
    std::vector<const Theory*> kinds;
    for (const Theory* other : ofFaultyHosts_) {
      const auto isLikeIt = [&](const Theory* kind) { return areAlike(*kind, *other); };
      if (other->part == host.part || alike.count(other->part->nodes[0]) > 0) continue;
      if (std::none_of(kinds.begin(), kinds.end(), isLikeIt)) kinds.push_back(other);
      if (kinds.size() == kFewestKinds) return true;
    }
    return false;
  }

  // Among many hosts with assorted faults, some have the same. Neighbours by name are too likely to share a switch.
  bool areAlikeByChance(const Theory& host, const std::set<int>& alike) const {
    const int node = host.part->nodes[0];
    size_t others = faultyHosts_.size() - faultyHosts_.count(node);
    for (const int twin : alike) {
      if (fabric_.areNeighbours(node, twin)) return false;
      others -= faultyHosts_.count(twin);
    }
    const double expected =
        static_cast<double>(others) * (host.rail == kAllRails ? kShareAlikeOnAllRails : kShareAlikeOnOneRail);
    const auto count = static_cast<double>(alike.size());
    return areOtherFaultsAssorted(host, alike) &&
           count * std::log(expected) - std::lgamma(count + 1) > std::log(kPlausibleChance);
  }

  const Analysis& analysis_;
  const Fabric& fabric_;
  const double slow_ = analysis_.observations.slow;
  const std::vector<WeakUplinks> weakUplinks_ = weakUplinksOf(analysis_);
  std::vector<const Theory*> hosts_;
  std::vector<const Theory*> ofSwitches_;
  std::set<const Theory*> ofSeveralWays_;
  std::map<const Theory*, Exchanges> inOwnLeaf_;  // of each host
  std::set<int> faultyHosts_;
  std::vector<const Theory*> ofFaultyHosts_;  // the best of each
  std::set<int> measuredHosts_;               // of those hosts, the ones that were bad where load cannot explain it
};

// If the fabric may be why a host is slow on some rails or on all, it may be why it is on another.
void doubtNarrowFaults(std::vector<Theory>& accepted, bool hasTopology) {
  std::map<std::pair<const Part*, Symptom>, bool> doubtsOneWay;  // for each fault that is in doubt
  for (const Theory& theory : accepted) {
    const bool mayBeFabric = theory.margin <= 0 && (!hasTopology || theory.slowsWholePart());
    if (theory.isSure() && (theory.isSteady() || !hasTopology) && (mayBeFabric || theory.mayShareSwitch()))
      doubtsOneWay[{theory.part, theory.symptom}] |= hasTopology || theory.slowsWholePart();
  }
  for (Theory& theory : accepted) {
    const auto wider = doubtsOneWay.find({theory.part, theory.symptom});
    if (theory.part->kind != PartKind::Host || wider == doubtsOneWay.end()) continue;
    if (theory.rail != kAllRails || (theory.way != Way::Both && wider->second)) theory.doubt();
  }
}

// A host that only others name as their twin may be behind their switch too, unless all its flows are far slower.
void doubtNamedTwins(std::vector<Theory>& accepted, double slow) {
  std::map<std::tuple<int, Symptom, int>, double> leastLevels;
  for (const Theory& theory : accepted) {
    if (!theory.isSureAndSteady()) continue;
    for (const int twin : theory.twins) {
      double& least = leastLevels.try_emplace({twin, theory.symptom, theory.rail}, theory.level).first->second;
      least = std::min<double>(least, theory.level);
    }
  }
  for (Theory& theory : accepted) {
    if (theory.part->kind != PartKind::Host) continue;
    for (const int rail : {kAllRails, theory.rail}) {
      const auto least = leastLevels.find({theory.part->nodes[0], theory.symptom, rail});
      if (least == leastLevels.end()) continue;
      const bool isNarrow = theory.rail != rail || theory.way != Way::Both;
      if (isNarrow || (theory.twins.empty() && theory.level >= slow * least->second)) theory.doubt();
    }
  }
}

}  // namespace

void findTwins(Analysis& analysis) {
  const TwinFinder finder(analysis);
  for (Theory& theory : analysis.accepted) {
    // No switch spoils data, or chooses a transport.
    const bool switchCanCause = theory.symptom == Symptom::Slow || theory.symptom == Symptom::Hang;
    if (theory.part->kind == PartKind::Host && theory.isSure() && switchCanCause) finder.findFor(theory);
  }
  // One direction, or one rail, of a fault that the host shares is no fault of its own. Nor is the whole, if a part is
  // shared.
  for (Theory& narrow : analysis.accepted) {
    for (Theory& wide : analysis.accepted) {
      const bool isPartOfIt = wide.part == narrow.part && wide.symptom == narrow.symptom && wide.isOn(narrow.rail) &&
                              narrow.level >= analysis.observations.slow * wide.level;
      if (!isPartOfIt || narrow.mayShareSwitch() == wide.mayShareSwitch()) continue;
      const Theory& shared = wide.mayShareSwitch() ? wide : narrow;
      Theory& other = wide.mayShareSwitch() ? narrow : wide;
      other.twins = shared.twins;
      other.twinLeaf = shared.twinLeaf;
    }
  }
  doubtNarrowFaults(analysis.accepted, !analysis.scene.fabric.tiers().empty());
  doubtNamedTwins(analysis.accepted, analysis.observations.slow);
}

}  // namespace busbar::cluster::blame
