// Causes that no part stands for, and that can make a healthy host look bad. Each caps the margin of a host's theory.
#include <algorithm>

#include "cluster/blame/analysis.h"
#include "cluster/judge/statistics.h"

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

// A fault that strikes pairs all over the cluster.
double marginOverCluster(const Theory& host, const std::vector<const Theory*>& ofCluster) {
  double margin = INFINITY;
  for (const Theory* wide : ofCluster) {
    if (wide->symptom == host.symptom && wide->isOn(host.rail))
      margin =
          std::min(margin, static_cast<double>(host.witnesses.size()) * std::log(host.duty / wide->duty) - host.cost);
  }
  return margin;
}

// A host that does well with some partners and badly with others, but never both with the same, has bad paths.
bool followsPartners(const Theory& host, const Scene& scene) {
  const int node = host.part->nodes[0];
  std::set<int> fast;
  std::set<int> bad;
  for (Meeting* meeting : host.part->meetings) {
    const Look look = lookAt(*meeting, host.rail, host.testsOf(*meeting), host.symptom, scene.observations);
    const Witness* witness = host.witnessIn(*meeting);
    if (look.best >= scene.observations.slow) fast.insert(meeting->partnerOf(node));
    if (witness != nullptr && (!meeting->isLoaded || witness->evidence > kOneRun)) bad.insert(meeting->partnerOf(node));
  }
  return !fast.empty() && std::none_of(fast.begin(), fast.end(), [&](int partner) { return bad.count(partner) > 0; });
}

// Routes that are fixed by the destination can put several of a host's rails on one uplink, whoever sends to it.
bool mayCollideWithItself(const Theory& host, const Analysis& analysis) {
  if (host.symptom != Symptom::Slow || host.way == Way::Both || host.rail == kAllRails) return false;
  const auto isBeside = [&](const Theory& other) {
    return other.part == host.part && other.symptom == Symptom::Slow && other.rail != host.rail && other.isSteady();
  };
  return (host.way == Way::Receive && analysis.uplinks.levelOfCollisions) ||
         std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isBeside);
}

// A dead spine can hang so many probes that some host is in nothing else.
bool areHangsEverywhere(const Analysis& analysis) {
  std::set<const Part*> hosts;
  for (const Theory& theory : analysis.accepted) {
    if (theory.symptom == Symptom::Hang && theory.part->kind == PartKind::Host) hosts.insert(theory.part);
  }
  return static_cast<int>(hosts.size()) > std::max(2, analysis.scene.fabric.size() / 5);
}

// Whether it was bad only through uplinks, though it can meet a host of its own leaf.
bool owesRunInOwnLeaf(const Theory& host, const Fabric& fabric) {
  const int node = host.part->nodes[0];
  const std::vector<int>& mates = fabric.localSets(host.part->route).setOf(node).nodes;
  const auto canMeet = [&](int mate) { return mate != node && fabric.canPair(node, mate, host.part->route); };
  const auto isExposed = [](const Witness& witness) { return witness.meeting->isExposed(); };
  return std::any_of(mates.begin(), mates.end(), canMeet) &&
         std::all_of(host.witnesses.begin(), host.witnesses.end(), isExposed);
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

// NICs each keep their own speed. Flows that share one link divide it anew each time.
bool railsTradePlaces(const Theory& host) {
  constexpr double kMostChangeOfNic = 0.1;
  std::vector<double> changes;
  for (const Witness& witness : host.witnesses) {
    if (witness.meeting->isLoaded || witness.meeting->railCount() < 2) continue;
    forRuns(*witness.meeting, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.again > 0) changes.push_back(std::abs(run.again - 1));
    });
  }
  return host.symptom == Symptom::Slow && !changes.empty() && quantile(changes, 0.6) > kMostChangeOfNic;
}

bool mayBeFabric(const Theory& host, const Analysis& analysis) {
  const Scene& scene = analysis.scene;
  // Logs do not say when they ran, so one spell of congestion may have met the same host again and again.
  if (analysis.observations.origin == Observations::Origin::Logs && host.symptom == Symptom::Slow && !host.isSteady())
    return true;
  // A full uplink slows only the exchanges, and tenants behind it come and go.
  const bool isLikeLoad = host.symptom == Symptom::Slow && host.way == Way::Exchange;
  if (!scene.fabric.localSets(host.part->route).has(host.part->nodes[0])) {
    // So does a dead cable that the hash picks now and then.
    const bool isLikeTenants = host.symptom != Symptom::Transport && !host.isSteady();
    const bool isLikeRoutes =
        host.symptom == Symptom::Slow && !host.isFromStart() && analysis.uplinks.levelOfCollisions;
    return isLikeLoad || isLikeTenants || railsTradePlaces(host) || isLikeRoutes || followsPartners(host, scene) ||
           mayCollideWithItself(host, analysis) || (host.symptom == Symptom::Hang && areHangsEverywhere(analysis));
  }
  const bool isOfProbes = analysis.observations.origin == Observations::Origin::Speeds;
  if (isOfProbes && host.symptom == Symptom::Slow && owesRunInOwnLeaf(host, scene.fabric)) return true;
  // It may be listed under the wrong leaf.
  const auto isQuietRetest = [](const Witness& witness) {
    return witness.meeting->isControl() && witness.meeting->wasRepeated();
  };
  if (isLikeLoad && (!host.isFromStart() || std::none_of(host.witnesses.begin(), host.witnesses.end(), isQuietRetest)))
    return true;
  // Then its rails would share an uplink, and be a little slow by turns.
  if (isOfProbes && host.symptom == Symptom::Slow && !host.isSteady() && host.rail != kAllRails &&
      host.level > scene.observations.slow * scene.observations.slow)
    return true;
  const auto isOfUplinks = [](const Theory& other) { return other.part->kind == PartKind::Uplinks && other.isSure(); };
  const bool hasBadUplinks = !analysis.uplinks.shortfalls.empty() ||
                             std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isOfUplinks);
  const bool mayBePaths = hasBadUplinks ? !host.isFromStart() : host.symptom == Symptom::Hang && !host.isSteady();
  return mayBePaths && followsPartners(host, scene);
}

// What befell proven hosts on their way through uplinks, and was not the check's own load: tenants, or bad paths.
class Mishaps {
 public:
  explicit Mishaps(Analysis& analysis) : analysis_(analysis) {
    for (const Theory& theory : analysis.accepted) {
      const bool isOfOwnPart = theory.part->kind == PartKind::Host || theory.part->kind == PartKind::Leaf;
      if (!isOfOwnPart || !theory.isSteady() || !theory.isSure() || theory.since == theory.part->meetings[0]->round)
        continue;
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
    if (isLikeLongBurst(host, record)) return 0;
    if (asSlow.empty()) return INFINITY;
    double margin = kIndependentMeetings * std::log(record.looks / static_cast<double>(asSlow.size())) - host.cost;
    for (const Witness& witness : host.witnesses) {
      if (!witness.meeting->isExposed()) margin += witness.evidence;
    }
    return margin;
  }

 private:
  struct Record {
    double looks = 0;
    std::vector<std::pair<const Meeting*, float>> slowOnes{};
    std::vector<const Meeting*> bursts{};  // every run was slow, by more than collisions leave them
  };

  // Where bursts strike others, one may outlast the check. Only a topology shows that a host is not alone behind it.
  bool isLikeLongBurst(const Theory& host, const Record& record) const {
    const int node = host.part->nodes[0];
    if (!host.mayDip() || analysis_.scene.fabric.localSets(Route::Network).has(node)) return false;
    return std::any_of(record.bursts.begin(), record.bursts.end(),
                       [&](const Meeting* meeting) { return meeting->nodes[0] != node && meeting->nodes[1] != node; });
  }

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
    const bool isOwnLoad = meeting.isLoaded && (analysis_.uplinks.levelOfCollisions.has_value() ||
                                                look.best >= analysis_.scene.allowedShare(meeting.distance));
    if (!isOwnLoad) record.slowOnes.emplace_back(&meeting, look.best);
    const double slow = analysis_.observations.slow;
    const double least = slow * (meeting.isLoaded ? analysis_.scene.allowedShare(meeting.distance) : slow);
    if (look.runs > 1 && look.best < least) record.bursts.push_back(&meeting);
  }

  Analysis& analysis_;
  std::set<const Meeting*> ofLateFaults_;  // a host that turned slow was proven too
  std::map<int, Record> records_;          // by rail
};

}  // namespace

void weighHiddenCauses(Analysis& analysis) {
  const Scene& scene = analysis.scene;
  const Observations::Origin origin = analysis.observations.origin;
  std::vector<const Theory*> ofCluster;
  for (const Theory& theory : analysis.accepted) {
    if (theory.part->kind == PartKind::Cluster && theory.isSure() && !theory.isSteady()) ofCluster.push_back(&theory);
  }
  Mishaps mishaps(analysis);
  for (Theory& host : analysis.accepted) {
    const Part& part = *host.part;
    if (part.kind != PartKind::Host || !host.isSure() || origin == Observations::Origin::Soak) continue;
    host.margin = std::min({host.margin, marginOverLoad(host, scene), marginOverCluster(host, ofCluster)});
    if (host.symptom == Symptom::WrongData) continue;
    if (mayBeFabric(host, analysis)) host.margin = std::min(host.margin, 0.0);
    if (const Part* leaf = unclearedLeafOf(host, analysis)) {
      host.margin = std::min(host.margin, 0.0);
      host.rivals = {leaf};
    }
    if (host.symptom == Symptom::Slow && part.route == Route::Network)
      host.margin = std::min(host.margin, mishaps.marginOver(host));
  }
}

}  // namespace busbar::cluster::blame
