#include "cluster/blame/contest.h"

#include <algorithm>
#include <climits>
#include <queue>

namespace busbar::cluster::blame {
namespace {

// Fitting a wide part again for each of hundreds of hosts would take minutes. Meanwhile it can only be overrated.
bool isNearlyCurrent(const Theory& rival) {
  constexpr size_t kWide = 128;  // meetings
  const std::vector<Meeting*>& meetings = rival.part->meetings;
  const auto hasChanged = [&](const Meeting* meeting) { return meeting->changedAt > rival.fittedAt; };
  return meetings.size() >= kWide &&
         static_cast<size_t>(std::count_if(meetings.begin(), meetings.end(), hasChanged)) < meetings.size() / 4;
}

}  // namespace

Contest::Contest(std::deque<Theory> theories, const Scene& scene, std::vector<Theory>& accepted)
    : theories_(std::move(theories)),
      scene_(scene),
      accepted_(accepted),
      byWitness_(scene.observations.meetings.size()),
      hasCulprit_(byWitness_.size()) {
  for (Theory& theory : theories_) {
    if (theory.part->kind == PartKind::Cluster && !theory.isSteady()) continue;  // a last resort, and nobody's rival
    for (const Witness& witness : theory.witnesses) byWitness_[witness.meeting->index].push_back(&theory);
    if (!theory.isCulprit()) continue;
    for (const Meeting* meeting : theory.part->meetings) {
      if (meeting->round >= theory.since) hasCulprit_[meeting->index] = true;
    }
  }
}

void Contest::acceptRest() {
  play(Pass::Unbeaten);
  play(Pass::Any);
}

bool Contest::mustWait(const Theory& theory, Pass pass) const {
  const Part& part = *theory.part;
  // "Something somewhere, now and then" fits everything, so it gets what nothing else explains.
  if (part.kind == PartKind::Cluster && !theory.isSteady()) return pass != Pass::Any;
  // One that is unlikely must not take the runs of a likely one that was beaten.
  if (pass != Pass::SteadyAndSure) return pass == Pass::Unbeaten && theory.score() <= 0;
  // Bad luck can slow every plain flow of a small switch.
  if (part.kind == PartKind::Uplinks && theory.symptom == Symptom::Slow && scene_.observations.areRoutesHashed())
    return true;
  // The uplinks would otherwise take a host's dips for congestion.
  const bool isSureDip = part.kind == PartKind::Host && !theory.isSteady() && theory.isAsDeepAsDip() && theory.isSure();
  if (isSureDip && !scene_.fabric.tiers().empty() && !theory.showedOnlyUnderLoad()) return false;
  // Retests choose their pairs, which can make a wide part look as if it had turned slow.
  const bool isLate = part.nodes.size() != 1 && theory.since > part.meetings[0]->round;
  // What only one pair shows may be all that shows of a weak uplink, if no topology says where those are.
  const bool mayBeUplink = scene_.fabric.tiers().empty() && scene_.fabric.size() > 2 && theory.symptom == Symptom::Slow;
  if (mayBeUplink && theory.restsOnOnePair() && theory.isSure()) return true;
  // Without a topology, a host in doubt is retested before its flows count against the uplinks.
  const bool goesFirst = part.kind == PartKind::Host && theory.way != Way::Exchange && scene_.fabric.tiers().empty();
  return !theory.isSteady() || isLate || !(theory.isSure() || goesFirst);
}

// Accepting a theory can only lower the others, so each is fitted again when its turn comes. A part that its rivals
// beat waits for the next pass, as one wide theory would otherwise swallow several narrow ones.
void Contest::play(Pass pass) {
  constexpr double kTie = 1e-6;
  std::set<const Part*> beaten;
  std::priority_queue<std::pair<double, int>> queue;  // of equals, the first in the list
  for (int index = 0; index < static_cast<int>(theories_.size()); ++index) {
    if (!theories_[index].witnesses.empty()) queue.emplace(theories_[index].score(), -index);
  }
  while (!queue.empty()) {
    const auto [score, place] = queue.top();
    queue.pop();
    Theory& theory = theories_[-place];
    if (mustWait(theory, pass) || beaten.count(theory.part) > 0) continue;
    fit(theory, scene_);
    if (theory.witnesses.empty()) continue;
    if (theory.score() < score) {
      queue.emplace(theory.score(), place);
      continue;
    }
    findRivals(theory);
    // "All turned slow at once" is for a retest to show, so it does not keep a host that was never fast waiting.
    const bool mayWait = !theory.rivals.empty() && !(theory.isFromStart() && isLateCluster(*theory.rivals[0]));
    // If a host waited for a hidden part behind it, both would be lost among the uplinks' flows.
    const auto isBehindIt = [&](const Part* rival) {
      return rival->kind == PartKind::Hidden && rival->nodes == theory.part->nodes;
    };
    const bool wins =
        !mayWait || theory.margin > -kTie || (pass == Pass::SteadyAndSure && isBehindIt(theory.rivals[0]));
    if (wins || pass == Pass::Any || (pass == Pass::SteadyAndSure && !theory.isSure())) {
      accept(theory);
    } else {
      beaten.insert(theory.part);
    }
  }
}

bool Contest::isLateCluster(const Part& part) const {
  const auto isFromStart = [&](const Theory& theory) {
    return theory.part == &part && !theory.witnesses.empty() && theory.isFromStart();
  };
  return part.kind == PartKind::Cluster && std::none_of(theories_.begin(), theories_.end(), isFromStart);
}

void Contest::accept(Theory& theory) {
  // Behind a steady fault a second one can still show. Uplinks limit a sum, so they leave each flow no set level.
  std::optional<double> level;
  if (theory.isSteady() && theory.part->kind != PartKind::Uplinks) level = theory.level;
  const auto explain = [&](Meeting& meeting) {
    // A probe that hangs also fails the tests that it has not run.
    const Tests tests = theory.symptom == Symptom::Hang ? kAllTests : theory.testsOf(meeting);
    scene_.observations.limit(meeting, theory.rail, tests, theory.symptom, level);
  };
  for (Meeting* meeting : theory.part->meetings) {
    if (theory.isSteady() ? meeting->round >= theory.since : theory.witnessIn(*meeting) != nullptr) explain(*meeting);
  }
  for (Meeting* meeting : theory.part->unsampled) {
    if (theory.isSure() && meeting->round >= theory.since) explain(*meeting);
  }
  if (theory.part->kind == PartKind::Host && theory.isSure() && theory.symptom == Symptom::Slow)
    scene_.observations.slowEnds.emplace(theory.part->nodes[0], theory.rail);
  accepted_.push_back(theory);
  theory.witnesses.clear();
  theory.fittedAt = INT_MAX;
}

// The margin is what the best explanation without this part loses: other parts, or chance, take its witnesses.
void Contest::findRivals(Theory& theory) {
  std::vector<const Theory*> others;
  std::vector<const Theory*> steady;
  std::set<const Theory*> seen;
  for (const Witness& witness : theory.witnesses) {
    for (Theory* other : byWitness_[witness.meeting->index]) {
      if (other->part == theory.part || !other->isOn(theory.rail) || !seen.insert(other).second) continue;
      if (!isNearlyCurrent(*other)) fit(*other, scene_);
      if (other->witnesses.empty()) continue;
      others.push_back(other);
      if (other->isSteady()) steady.push_back(other);
    }
  }
  theory.margin = INFINITY;
  theory.mayBeTenants = false;
  handOver(theory, others);
  handOver(theory, steady);  // several steady parts may do better than the one that takes most
}

// Gives the theory's witnesses to the others, the best taker first, and keeps the outcome if it narrows the margin.
void Contest::handOver(Theory& theory, const std::vector<const Theory*>& others) const {
  std::vector<bool> isTaken(theory.witnesses.size());
  // What a rival gains elsewhere pays for it, but is no gain here.
  const auto gainOf = [&](const Theory& other) {
    double here = 0;
    double elsewhere = other.evidence;
    // Tenants on a leaf's uplinks are likelier than a leaf that comes and goes.
    const auto hasLikelierCause = [&](const Meeting& meeting) {
      return !other.isSteady() &&
             (hasCulprit_[meeting.index] || (other.part->kind == PartKind::Leaf && meeting.isExposed()));
    };
    for (size_t place = 0; place < other.witnesses.size() && !other.isSteady(); ++place) {
      if (hasLikelierCause(*other.witnesses[place].meeting)) elsewhere -= other.witnesses[place].evidence;
    }
    // One of the two may have thousands of witnesses.
    for (const Witness& witness : (theory.witnesses.size() < other.witnesses.size() ? theory : other).witnesses) {
      const Meeting& meeting = *witness.meeting;
      const Witness* own = theory.witnessIn(meeting);
      const Witness* theirs = other.witnessIn(meeting);
      if (own == nullptr || theirs == nullptr) continue;
      if (!hasLikelierCause(meeting)) elsewhere -= theirs->evidence;
      const bool coversIt = (own->tests & ~other.testsOf(meeting)) == 0;
      if (coversIt && !isTaken[own - theory.witnesses.data()])
        here += own->evidence + std::log(other.duty / theory.duty) * (1 - std::exp(-own->evidence));
    }
    // Dips in any test do not say why it is always the same direction that is slow.
    const bool isOneWay = theory.way == Way::Send || theory.way == Way::Receive;
    if (isOneWay && theory.isSteady() && other.way == Way::Both && !other.isSteady()) here -= kCostOfDetail;
    return here + std::min(0.0, elsewhere - other.cost);
  };

  std::vector<const Part*> rivals;
  std::set<const Theory*> haveNoGain;  // it only shrinks as witnesses are taken
  double margin = theory.score();
  while (margin > -kSure) {
    const Theory* best = nullptr;
    double most = 0;
    for (const Theory* other : others) {
      if (haveNoGain.count(other) > 0) continue;
      const double gain = gainOf(*other);
      if (gain <= 0) haveNoGain.insert(other);
      const bool isOnlyLessSteady = !other->isSteady() && theory.isSteady() && theory.symptom == Symptom::Slow;
      theory.mayBeTenants |= isOnlyLessSteady && gain > std::max(0.0, theory.score() - kSure);
      if (gain <= most) continue;
      most = gain;
      best = other;
    }
    if (best == nullptr) break;
    margin -= most;
    rivals.push_back(best->part);
    for (const Witness& theirs : best->witnesses) {
      if (const Witness* own = theory.witnessIn(*theirs.meeting)) isTaken[own - theory.witnesses.data()] = true;
    }
  }
  if (margin >= theory.margin) return;
  theory.margin = margin;
  theory.rivals = rivals;
}

}  // namespace busbar::cluster::blame
