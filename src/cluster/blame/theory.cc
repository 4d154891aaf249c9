#include "cluster/blame/theory.h"

#include <algorithm>
#include <functional>

namespace busbar::cluster::blame {
namespace {

bool isPossible(PartKind kind, Way way, Symptom symptom) {
  if (kind == PartKind::Route && way != Way::Receive) return false;
  // Lone flows find a slow one.
  if (kind == PartKind::Spine) return symptom == Symptom::Hang && way == Way::Both;
  if (kind == PartKind::Cluster && (way == Way::Send || way == Way::Receive)) return false;
  // Packets are checked from end to end, so wrong data is made in hosts. Hosts also choose the transport.
  if (symptom == Symptom::WrongData) return way == Way::Both && (kind == PartKind::Host || kind == PartKind::Pair);
  if (symptom == Symptom::Transport)
    return kind == PartKind::Host || kind == PartKind::Pair || kind == PartKind::Cluster;
  return symptom == Symptom::Slow || kind != PartKind::Hidden;  // tenants only slow a run
}

// A theory of one rail, or of one direction, is worth having only if that was once worse than the rest.
bool addsSomething(const Theory& theory, const Observations& observations) {
  const auto standsOut = [&](Meeting* meeting) {
    const auto bestOf = [&](int rail, Tests tests) {
      return theory.symptom == Symptom::Slow ? bestSpeedOf(*meeting, rail, tests)
                                             : lookAt(*meeting, rail, tests, theory.symptom, observations).best;
    };
    if (theory.mayHangSomeFlows() || (theory.slowsWholePart() && dipOf(*meeting, observations))) return true;
    const Tests tests = theory.testsOf(*meeting);
    const float own = bestOf(theory.rail, tests);
    if (own < 0 || own >= observations.slow) return false;
    const double clearlyBetter = std::min(observations.slow, own / std::sqrt(observations.slow));
    const double worseThan = std::max(clearlyBetter, own / (1 - kRepeatability));
    if (theory.way != Way::Both && bestOf(theory.rail, kAllTests) <= worseThan) return false;
    return theory.rail == kAllRails || bestOf(kAllRails, tests) > worseThan;
  };
  const std::vector<Meeting*>& meetings = theory.part->meetings;
  const size_t count = std::min(meetings.size(), kMostLooks);
  return std::any_of(meetings.end() - static_cast<ptrdiff_t>(count), meetings.end(), standsOut);
}

// By rail, and last for all rails.
std::vector<int> badRunsOf(const Part& part, Symptom symptom, const Observations& observations) {
  std::vector<int> counts(observations.rails + 1);
  for (const Meeting* meeting : part.meetings) {
    for (int rail = 0; rail < meeting->railCount(); ++rail) {
      forRuns(*meeting, rail, kAllTests, [&](const Run& run) {
        if (run.symptom != symptom || run.share >= observations.slow) return;
        ++counts[rail];
        ++counts.back();
      });
    }
  }
  return counts;
}

}  // namespace

Tests Theory::testsOf(const Meeting& meeting) const {
  if (way == Way::Both) return kAllTests;
  if (way == Way::Exchange) return kExchangeOnly;
  // A pair's direction is that of its first node.
  const auto isOwn = [&](int side) {
    return part->kind == PartKind::Pair ? side == 0 : part->has(meeting.nodes[side]);
  };
  const int sender = way == Way::Send ? 0 : 1;
  return kExchangeOnly | (isOwn(sender) ? 1U << kThere : 0) | (isOwn(1 - sender) ? 1U << kBack : 0);
}

bool Theory::restsOnOnePair() const {
  return std::all_of(witnesses.begin(), witnesses.end(),
                     [&](const Witness& witness) { return witness.meeting->nodes == witnesses[0].meeting->nodes; });
}

std::optional<int> Theory::commonHost() const {
  const auto isInAll = [&](int node) {
    return std::all_of(witnesses.begin(), witnesses.end(), [&](const Witness& witness) {
      return witness.meeting->nodes[0] == node || witness.meeting->nodes[1] == node;
    });
  };
  for (const int node : witnesses[0].meeting->nodes) {
    if (isInAll(node)) return node;
  }
  return std::nullopt;
}

bool Theory::showedOnIdleUplinks() const {
  return std::any_of(witnesses.begin(), witnesses.end(),
                     [](const Witness& witness) { return witness.meeting->areUplinksIdle; });
}

bool Theory::showedOnlyUnderLoad() const {
  return std::all_of(witnesses.begin(), witnesses.end(), [](const Witness& one) { return one.meeting->isLoaded; });
}

size_t Theory::exposedWitnesses() const {
  return std::count_if(witnesses.begin(), witnesses.end(), std::mem_fn(&Witness::isExposed));
}

const Witness* Theory::witnessIn(const Meeting& meeting) const {
  const auto found = std::partition_point(witnesses.begin(), witnesses.end(),
                                          [&](const Witness& each) { return each.meeting->index < meeting.index; });
  return found != witnesses.end() && found->meeting == &meeting ? &*found : nullptr;
}

double Scene::declaredShare(int distance) const {
  return 1 / (distance > 0 ? criteria.ratioUpTo(distance - 1) : criteria.spineRatio());
}

std::deque<Theory> listTheories(const std::deque<Part>& parts, Symptom symptom, const Scene& scene) {
  const Observations& observations = scene.observations;
  std::deque<Theory> theories;
  for (const Part& part : parts) {
    const std::vector<int> badRuns = badRunsOf(part, symptom, observations);
    for (int rail = kAllRails; rail < observations.rails; ++rail) {
      if ((rail == kAllRails ? badRuns.back() : badRuns[rail]) < (symptom == Symptom::Slow ? 2 : 1)) continue;
      if (part.kind == PartKind::Route && rail == kAllRails && !observations.railsMayShareRoute) continue;
      for (const Way way : {Way::Both, Way::Send, Way::Receive, Way::Exchange}) {
        Theory theory{&part, symptom, rail, way};
        if (!isPossible(part.kind, way, symptom) || !addsSomething(theory, observations)) continue;
        fit(theory, scene);
        if (!theory.witnesses.empty()) theories.push_back(std::move(theory));
      }
    }
  }
  return theories;
}

}  // namespace busbar::cluster::blame
