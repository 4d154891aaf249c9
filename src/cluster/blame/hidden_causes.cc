// Each cause caps the margin of a host's theory.
#include "cluster/blame/hidden_causes.h"

#include <algorithm>

#include "cluster/blame/excuses.h"

namespace busbar::cluster::blame {
namespace {

// The load that the declared ratio allows.
double marginOverLoad(const Theory& host, const Scene& scene) {
  double margin = host.score();
  for (const Witness& witness : host.witnesses) {
    Meeting& meeting = *witness.meeting;
    const float best = lookAt(meeting, host.rail, host.testsOf(meeting), host.symptom, scene.observations).best;
    if (meeting.isLoaded && best >= scene.allowedShare(meeting.distance)) margin -= witness.evidence;
  }
  return margin;
}

// A bad path to one partner, which has a theory of its own.
double marginOverPairs(const Theory& host, const std::set<std::vector<int>>& badPairs) {
  double margin = host.score();
  for (const Witness& witness : host.witnesses) {
    if (badPairs.count({witness.meeting->nodes[0], witness.meeting->nodes[1]}) > 0) margin -= witness.evidence;
  }
  return margin;
}

// A fault that strikes pairs all over the cluster. If it spares those inside a leaf, it does not explain the host's.
double marginOverCluster(const Theory& host, const std::vector<const Theory*>& ofCluster) {
  double least = INFINITY;
  for (const Theory* wide : ofCluster) {
    // What strikes each rail now and then may have struck all of them in a host's last meetings.
    const bool mayCoverIt = wide->isOn(host.rail) || (host.rail == kAllRails && !host.isFromStart());
    if (wide->symptom != host.symptom || !mayCoverIt) continue;
    const auto isOfOthersInLeaf = [&](const Witness& witness) {
      return witness.meeting->isControl() && !witness.isExposed() && host.witnessIn(*witness.meeting) == nullptr;
    };
    const bool sparesLeaves = std::none_of(wide->witnesses.begin(), wide->witnesses.end(), isOfOthersInLeaf);
    double margin = -host.cost;
    for (const Witness& witness : host.witnesses)
      margin += sparesLeaves && !witness.isExposed() ? witness.evidence : std::log(host.duty / wide->duty);
    least = std::min(least, margin);
  }
  return least;
}

// Whether it was bad only through uplinks, though it can meet a host of its own leaf. Dips with a host that has a
// finding of its own do not count, as that one may be misplaced, nor do runs on a rail of which that one has less.
bool owesRunInOwnLeaf(const Theory& host, const Analysis& analysis) {
  const Fabric& fabric = analysis.scene.fabric;
  const int node = host.part->nodes[0];
  const std::vector<int>& mates = fabric.localSets(host.part->route).setOf(node).nodes;
  const auto canMeet = [&](int mate) { return mate != node && fabric.canPair(node, mate, host.part->route); };
  const auto counts = [&](const Witness& witness) {
    const auto isOfPartner = [&](const Theory& other) {
      const bool mayExplain =
          !host.isSteady() || (host.rail != kAllRails && other.rail == host.rail && other.level < host.level);
      return other.isCulprit() && other.part->has(witness.meeting->partnerOf(node)) && mayExplain;
    };
    return !witness.isExposed() && std::none_of(analysis.accepted.begin(), analysis.accepted.end(), isOfPartner);
  };
  return std::any_of(mates.begin(), mates.end(), canMeet) &&
         std::none_of(host.witnesses.begin(), host.witnesses.end(), counts);
}

// Only another host of its leaf that did well can clear the leaf. Null if one did, or if the leaf is not known.
const Part* unclearedLeafOf(const Theory& host, const Analysis& analysis) {
  const Part& part = *host.part;
  const Partition& leaves = analysis.scene.fabric.localSets(part.route);
  if (!leaves.has(part.nodes[0]) || host.symptom == Symptom::Transport) return nullptr;
  for (const int mate : leaves.setOf(part.nodes[0]).nodes) {
    if (mate != part.nodes[0] && analysis.background.didWell(mate, part.route, host.rail)) return nullptr;
  }
  return &*std::find_if(analysis.parts.begin(), analysis.parts.end(), [&](const Part& leaf) {
    return leaf.kind == PartKind::Leaf && leaf.route == part.route && leaf.has(part.nodes[0]);
  });
}

// In a test in which that meeting was slow. An exchange stands for both sends.
bool wasFastOnSameConnection(const Meeting& bad, const Theory& theory, const Observations& observations) {
  const auto isFast = [&](const Meeting& meeting, Test test) {
    return bestSpeedOf(meeting, theory.rail, 1U << test) >= observations.slow;
  };
  if (isFast(bad, kExchange) && bad.lastingDipOn(0)) return true;
  for (const Meeting* other : theory.part->meetings) {
    if (other->round != bad.round || other->nodes != bad.nodes) continue;
    for (const Test test : {kThere, kBack, kExchange}) {
      const bool wasSlow = bad.rails[0][test].ran() && !isFast(bad, test);
      if (wasSlow && (isFast(*other, test) || isFast(*other, kExchange))) return true;
    }
  }
  return false;
}

// And with the others only met full uplinks. Then it may be that partner, or the path to it.
bool wasBadWithOnePartner(const Theory& host, const Analysis& analysis) {
  std::set<int> partners;
  for (const Witness& witness : host.witnesses) {
    const Meeting& meeting = *witness.meeting;
    const bool mayCollide = analysis.uplinks.levelOfCollisions && !host.isSteady();
    const bool mayBeFull =
        meeting.isExposed() && (mayCollide || (meeting.isLoaded && analysis.scene.criteria.spineRatio() > 1));
    if (!mayBeFull || wasFastOnSameConnection(meeting, host, analysis.observations))
      partners.insert(meeting.partnerOf(host.part->nodes[0]));
  }
  return partners.size() < 2;
}

bool mayBeFabric(const Theory& host, const Analysis& analysis) {
  const Fabric& fabric = analysis.scene.fabric;
  const Observations::Origin origin = analysis.observations.origin;
  const bool isOfSpeed = host.symptom == Symptom::Slow;
  // Logs do not say when they ran, so one spell of congestion may have met the same host again and again.
  if (origin == Observations::Origin::Logs && isOfSpeed && !host.isSteady()) return true;
  if (isOfSpeed && host.restsOnOnePair()) return true;
  if (!fabric.localSets(host.part->route).has(host.part->nodes[0])) return mayBeUnknownFabric(host, analysis);
  const bool isOfProbes = origin == Observations::Origin::Speeds && isOfSpeed;
  if (isOfProbes && (owesRunInOwnLeaf(host, analysis) || wasBadWithOnePartner(host, analysis))) return true;
  return mayBeMisplaced(host, analysis);
}

// What befell proven hosts on their way through uplinks, and was not the check's own load: tenants, or bad paths.
class Mishaps {
 public:
  explicit Mishaps(Analysis& analysis) : analysis_(analysis) {
    for (const Theory& theory : analysis.accepted) {
      const bool isOfOwnPart = theory.part->kind == PartKind::Host || theory.part->kind == PartKind::Leaf;
      if (!isOfOwnPart || !theory.isSureAndSteady() || theory.isFromStart()) continue;
      for (const Witness& witness : theory.witnesses) ofLateFaults_.insert(witness.meeting);
    }
  }

  // Bursts may be long, and bad paths come in groups, so all of a host's exposed meetings count as a few.
  double marginOver(const Theory& host) {
    constexpr double kIndependentMeetings = 4;
    const int node = host.part->nodes[0];
    const Record& record = recordOf(host.rail);
    const double near = host.level / std::sqrt(analysis_.observations.slow);
    std::set<std::array<int, 2>> asSlow;
    for (const auto& [meeting, best] : record.slowOnes) {
      if (best <= near && meeting->nodes[0] != node && meeting->nodes[1] != node) asSlow.insert(meeting->nodes);
    }
    if (asSlow.empty()) return INFINITY;
    double margin = kIndependentMeetings * std::log(record.looks / static_cast<double>(asSlow.size())) - host.cost;
    for (const Witness& witness : host.witnesses) {
      if (!witness.isExposed()) margin += witness.evidence;
    }
    return margin;
  }

 private:
  struct Record {
    double looks = 0;
    std::vector<std::pair<const Meeting*, float>> slowOnes{};
  };

  const Record& recordOf(int rail) {
    const auto [known, isNew] = records_.try_emplace(rail);
    if (!isNew) return known->second;
    for (Meeting& meeting : analysis_.observations.meetings) {
      if (meeting.isExposed() && ofLateFaults_.count(&meeting) == 0) note(meeting, rail, known->second);
    }
    return known->second;
  }

  void note(Meeting& meeting, int rail, Record& record) const {
    if (!meeting.showsHealthyHosts(rail)) return;
    const Look look = lookAt(meeting, rail, kAllTests, Symptom::Slow, analysis_.observations);
    ++record.looks;
    if (look.best < 0 || look.best >= analysis_.observations.slow) return;
    const bool isOwnLoad =
        meeting.isLoaded && (analysis_.uplinks.levelOfCollisions.has_value() ||
                             meeting.bestShare(kAllRails) >= analysis_.scene.allowedShare(meeting.distance));
    // What slowed all rails is unlike the fault of one.
    const bool isOfAllRails = meeting.bestShare(kAllRails) < analysis_.observations.slow;
    if (!isOwnLoad && (rail == kAllRails || !isOfAllRails)) record.slowOnes.emplace_back(&meeting, look.best);
  }

  Analysis& analysis_;
  std::set<const Meeting*> ofLateFaults_;  // a host that turned slow was proven too
  std::map<int, Record> records_;          // by rail
};

}  // namespace

bool changedOnOneConnection(const Theory& theory, const Observations& observations) {
  return std::any_of(theory.witnesses.begin(), theory.witnesses.end(), [&](const Witness& witness) {
    return wasFastOnSameConnection(*witness.meeting, theory, observations);
  });
}

bool changedOnIdleUplinks(const Theory& theory, const Observations& observations) {
  return std::any_of(theory.witnesses.begin(), theory.witnesses.end(), [&](const Witness& witness) {
    return witness.meeting->areUplinksIdle && wasFastOnSameConnection(*witness.meeting, theory, observations);
  });
}

bool sinksUnderItsLevel(const Theory& host, const Analysis& analysis) {
  const double slow = analysis.observations.slow;
  std::set<int> rounds;
  for (const Meeting* meeting : host.part->meetings) {
    const int partner = meeting->partnerOf(host.part->nodes[0]);
    const bool mayShow = meeting->distance == Fabric::kUnknown ? !meeting->isLoaded : !meeting->isExposed();
    if (!mayShow || !analysis.background.didWell(partner, meeting->route, host.rail)) continue;
    // Without a topology the partners are at all distances, and real speeds differ by half with those.
    const double level = meeting->distance == Fabric::kUnknown ? meeting->bestShare(host.rail) : host.level;
    for (const Test test : {kThere, kBack, kExchange}) {
      const double due = (host.testsOf(*meeting) >> test & 1) != 0 ? level : 1;
      const float best = bestSpeedOf(*meeting, host.rail, 1U << test);
      if (best > 0 && best < slow * slow * due) rounds.insert(meeting->round);
    }
  }
  return host.symptom == Symptom::Slow && host.isFromStart() && rounds.size() >= 2;
}

bool followsPartners(const Theory& host, const Scene& scene) {
  std::set<int> fastPartners;
  for (Meeting* meeting : host.part->meetings) {
    const Look look = lookAt(*meeting, host.rail, host.testsOf(*meeting), host.symptom, scene.observations);
    if (look.best >= scene.observations.slow) fastPartners.insert(meeting->partnerOf(host.part->nodes[0]));
  }
  const auto wasBadWithOne = [&](const Witness& witness) {
    const bool tells = !witness.meeting->isLoaded || witness.evidence > kOneRun;
    return tells && fastPartners.count(witness.meeting->partnerOf(host.part->nodes[0])) > 0;
  };
  return !fastPartners.empty() && std::none_of(host.witnesses.begin(), host.witnesses.end(), wasBadWithOne);
}

void weighHiddenCauses(Analysis& analysis) {
  const Observations::Origin origin = analysis.observations.origin;
  std::vector<const Theory*> ofCluster;
  std::set<std::vector<int>> badPairs;
  for (const Theory& theory : analysis.accepted) {
    if (theory.part->kind == PartKind::Pair && theory.isSureAndSteady() && theory.slowsWholePart())
      badPairs.insert(theory.part->nodes);
    if (theory.part->kind == PartKind::Cluster && theory.isSure() && !theory.isSteady()) ofCluster.push_back(&theory);
  }
  Mishaps mishaps(analysis);
  for (Theory& host : analysis.accepted) {
    const Part& part = *host.part;
    // Second looks take only the slow pairs, so under their load a leaf seems to turn slow. A retest tells.
    if (part.kind == PartKind::Leaf && isOnlyLoad(host, analysis)) host.doubt();
    if (part.kind != PartKind::Host || !host.isSure() || origin == Observations::Origin::Soak) continue;
    host.margin = std::min({host.margin, marginOverLoad(host, analysis.scene), marginOverCluster(host, ofCluster)});
    if (host.symptom == Symptom::WrongData) continue;
    if (host.symptom == Symptom::Slow && host.rail != kAllRails)
      host.margin = std::min(host.margin, marginOverPairs(host, badPairs));
    if (mayBeFabric(host, analysis)) host.doubt();
    for (const Part* rival : {uplinksAsSlowAs(host, analysis), unclearedLeafOf(host, analysis)}) {
      if (rival == nullptr) continue;
      host.doubt();
      host.rivals = {rival};
    }
    if (host.symptom == Symptom::Slow && part.route == Route::Network)
      host.margin = std::min(host.margin, mishaps.marginOver(host));
  }
}

}  // namespace busbar::cluster::blame
