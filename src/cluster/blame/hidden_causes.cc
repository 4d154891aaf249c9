// Causes that no part stands for, and that can make a healthy host look bad. Each caps the margin of a host's theory.
#include <algorithm>

#include "cluster/blame/analysis.h"
#include "cluster/blame/excuses.h"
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

// A fault that strikes pairs all over the cluster. If it spares those inside a leaf, it does not explain the host's.
double marginOverCluster(const Theory& host, const std::vector<const Theory*>& ofCluster) {
  double least = INFINITY;
  for (const Theory* wide : ofCluster) {
    if (wide->symptom != host.symptom || !wide->isOn(host.rail)) continue;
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

// A collision takes two flows, so it did not slow the only slow one of a round without load.
bool wasOnlySlowFlow(const Witness& witness, const Observations& observations) {
  if (!witness.meeting->isControl()) return false;
  int slowRails = 0;
  for (const Meeting& other : observations.meetings) {
    if (other.round == witness.meeting->round && other.slice == witness.meeting->slice)
      slowRails += observations.slowRailsOf(other);
  }
  return slowRails == 1;
}

// Routes that are fixed by the destination can put several of a host's rails on one uplink, whoever sends to it.
bool mayCollideWithItself(const Theory& host, const Analysis& analysis) {
  if (host.symptom != Symptom::Slow || host.way == Way::Both || host.rail == kAllRails) return false;
  const auto isBeside = [&](const Theory& other) {
    return other.part == host.part && other.symptom == Symptom::Slow && other.rail != host.rail && other.isSteady();
  };
  if (std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isBeside)) return true;
  const auto wasAlone = [&](const Witness& witness) { return wasOnlySlowFlow(witness, analysis.observations); };
  return host.way == Way::Receive && analysis.uplinks.levelOfCollisions &&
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

// Whether it was bad only through uplinks, though it can meet a host of its own leaf.
bool owesRunInOwnLeaf(const Theory& host, const Fabric& fabric) {
  const int node = host.part->nodes[0];
  const std::vector<int>& mates = fabric.localSets(host.part->route).setOf(node).nodes;
  const auto canMeet = [&](int mate) { return mate != node && fabric.canPair(node, mate, host.part->route); };
  return std::any_of(mates.begin(), mates.end(), canMeet) && host.showedOnlyExposed();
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

// If no flow between leaves has been faster, it may be misplaced. A pair that has those uplinks to itself tells.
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
// burst, and changes with the next.
bool levelWanders(const Theory& host, const Analysis& analysis) {
  std::map<int, std::vector<double>> byPartner;
  for (const Witness& witness : host.witnesses) {
    const Meeting& meeting = *witness.meeting;
    // A round is held only where its own load does no harm.
    if ((meeting.isLoaded && meeting.slice == 0) || !repeatsItsSpeed(meeting)) continue;
    std::vector<double> rises;
    forRuns(meeting, kAllRails, kExchangeOnly, [&](const Run& run) { rises.push_back(run.most); });
    std::vector<double>& levels = byPartner[meeting.partnerOf(host.part->nodes[0])];
    levels.insert(levels.end(), {meeting.bestShare(kAllRails), meeting.bestShare(kAllRails) * median(rises)});
  }
  const auto wanders = [](const auto& ofPartner) {
    return quantile(ofPartner.second, 0) < (1 - 2 * kRepeatability) * quantile(ofPartner.second, 1);
  };
  return host.slowsWholePart() && !analysis.observations.jitters &&
         std::any_of(byPartner.begin(), byPartner.end(), wanders);
}

// Theories heed the first repeat of each run. A later one may show that the fault is not steady after all.
bool pausedInHold(const Theory& host, const Analysis& analysis) {
  bool paused = false;
  for (const Witness& witness : host.witnesses) {
    forRuns(*witness.meeting, host.rail, witness.tests,
            [&](const Run& run) { paused |= run.share * run.most >= analysis.observations.slow; });
  }
  return paused && !analysis.observations.jitters;
}

// Where bursts strike others, one may outlast the check.
bool isLikeLongBurst(const Theory& host, const Analysis& analysis) {
  const std::vector<Shortfall>& shortfalls = analysis.uplinks.shortfalls;
  const auto isCongestion = [](const Shortfall& shortfall) { return shortfall.isCongestion; };
  const auto isBurstElsewhere = [&](const Theory& other) {
    // The check's own load can slow one rail in one test.
    const bool mayBeLoad = analysis.observations.rails == 1 && other.showedOnlyUnderLoad() && other.score() < 0;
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
  return isLikeLoad || isLikeTenants || isLikeRoutes || railsTradePlaces(host, analysis) ||
         levelWanders(host, analysis) || pausedInHold(host, analysis) || isLikeLongBurst(host, analysis) ||
         followsPartners(host, analysis.scene) || mayCollideWithItself(host, analysis) ||
         mayBeBehindWeakUplinks(host, analysis) || (host.symptom == Symptom::Hang && areHangsEverywhere(analysis));
}

// Whether it has been fast, but only with the hosts of one other leaf.
bool wasFastOnlyUnderAnotherLeaf(const Theory& host, const Scene& scene) {
  const int node = host.part->nodes[0];
  const Partition& leaves = scene.fabric.localSets(host.part->route);
  std::set<int> fastLeaves;
  for (const Meeting* meeting : host.part->meetings) {
    if (bestSpeedOf(*meeting, host.rail, host.testsOf(*meeting)) >= scene.observations.slow)
      fastLeaves.insert(leaves.indexOf(meeting->partnerOf(node)));
  }
  return fastLeaves.size() == 1 && *fastLeaves.begin() != leaves.indexOf(node);
}

// A slow NIC keeps its speed. On its way to supposed neighbours, a misplaced host at times meets a collision.
bool sinksInsideLeaf(const Theory& host, const Analysis& analysis) {
  const double slow = analysis.observations.slow;
  std::set<int> rounds;
  for (const Meeting* meeting : host.part->meetings) {
    const int partner = meeting->partnerOf(host.part->nodes[0]);
    if (meeting->isExposed() || !analysis.background.didWell(partner, meeting->route, host.rail)) continue;
    for (const Test test : {kThere, kBack, kExchange}) {
      const double due = (host.testsOf(*meeting) >> test & 1) != 0 ? host.level : 1;
      const float best = bestSpeedOf(*meeting, host.rail, 1U << test);
      if (best > 0 && best < slow * slow * due) rounds.insert(meeting->round);
    }
  }
  return host.symptom == Symptom::Slow && host.isFromStart() && rounds.size() >= 2;
}

// A host that is listed under the wrong leaf passes uplinks on the way to its supposed neighbours.
bool mayBeMisplaced(const Theory& host, const Analysis& analysis) {
  const Observations& observations = analysis.observations;
  const auto isQuietRetest = [](const Witness& witness) {
    return witness.meeting->isControl() && witness.meeting->wasRepeated();
  };
  if (host.symptom == Symptom::Slow && host.way == Way::Exchange &&
      (!host.isFromStart() || std::none_of(host.witnesses.begin(), host.witnesses.end(), isQuietRetest)))
    return true;
  // Rails that share an uplink are a little slow by turns.
  if (observations.origin == Observations::Origin::Speeds && !host.isSteady() && host.rail != kAllRails &&
      host.level > observations.slow * observations.slow)
    return true;
  const auto isOfUplinks = [](const Theory& other) { return other.part->kind == PartKind::Uplinks && other.isSure(); };
  const bool hasBadUplinks = !analysis.uplinks.shortfalls.empty() ||
                             std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isOfUplinks);
  // Other pairs of the same round may have filled those.
  const bool dependsOnLoad = host.symptom == Symptom::Slow && (!host.isFromStart() || host.way == Way::Exchange);
  if (hasBadUplinks && dependsOnLoad && !host.showedOnIdleUplinks()) return true;
  const bool routesCollide = analysis.uplinks.levelOfCollisions.has_value();
  if (routesCollide && host.symptom == Symptom::Slow && host.way == Way::Exchange) return true;
  if ((routesCollide || hasBadUplinks) && sinksInsideLeaf(host, analysis)) return true;
  const bool mayBePaths = hasBadUplinks ? !host.isFromStart() : host.symptom == Symptom::Hang && !host.isSteady();
  return (mayBePaths || wasFastOnlyUnderAnotherLeaf(host, analysis.scene)) && followsPartners(host, analysis.scene);
}

bool mayBeFabric(const Theory& host, const Analysis& analysis) {
  const Fabric& fabric = analysis.scene.fabric;
  const Observations::Origin origin = analysis.observations.origin;
  const bool isOfSpeed = host.symptom == Symptom::Slow;
  // Logs do not say when they ran, so one spell of congestion may have met the same host again and again.
  if (origin == Observations::Origin::Logs && isOfSpeed && !host.isSteady()) return true;
  if (!fabric.localSets(host.part->route).has(host.part->nodes[0])) return mayBeUnknownFabric(host, analysis);
  if (origin == Observations::Origin::Speeds && isOfSpeed && owesRunInOwnLeaf(host, fabric)) return true;
  return mayBeMisplaced(host, analysis);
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
    // Second looks take only the slow pairs, so under their load a leaf seems to turn slow. A retest tells.
    if (part.kind == PartKind::Leaf && isOnlyLoad(host, analysis)) host.margin = std::min(host.margin, 0.0);
    if (part.kind != PartKind::Host || !host.isSure() || origin == Observations::Origin::Soak) continue;
    host.margin = std::min({host.margin, marginOverLoad(host, scene), marginOverCluster(host, ofCluster)});
    if (host.symptom == Symptom::WrongData) continue;
    if (mayBeFabric(host, analysis)) host.margin = std::min(host.margin, 0.0);
    for (const Part* rival : {uplinksAsSlowAs(host, analysis), unclearedLeafOf(host, analysis)}) {
      if (rival == nullptr) continue;
      host.margin = std::min(host.margin, 0.0);
      host.rivals = {rival};
    }
    if (host.symptom == Symptom::Slow && part.route == Route::Network)
      host.margin = std::min(host.margin, mishaps.marginOver(host));
  }
}

}  // namespace busbar::cluster::blame
