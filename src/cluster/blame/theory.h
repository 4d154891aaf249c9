// "This part, on these rails and in this direction, is at fault." Its score is the logarithm of the odds on that: how
// seldom healthy parts look so bad in like company, less how rare such a fault is.
#pragma once

#include "cluster/blame/background.h"
#include "cluster/blame/parts.h"

namespace busbar::cluster::blame {

constexpr size_t kMostLooks = 4096;  // a theory heeds so many of its latest meetings; more would change no verdict

enum class Way { Both, Send, Receive, Exchange };

struct Witness {
  Meeting* meeting;
  Tests tests;
  double evidence;

  bool isExposed() const { return meeting->isExposed(); }
};

struct Theory {
  const Part* part = nullptr;
  Symptom symptom = Symptom::Slow;
  int rail = kAllRails;
  Way way = Way::Both;

  // From fitting it.
  double level = 0;  // the share that the part lets through
  int since = 0;     // the round in which it began
  double duty = 1;   // the share of the time that it strikes
  double evidence = 0;
  double cost = INFINITY;
  std::vector<Witness> witnesses{};  // in order of time
  int fittedAt = -1;

  // From the contest.
  double margin = INFINITY;           // over the best explanation without this part
  std::vector<const Part*> rivals{};  // the parts of that explanation
  bool mayBeTenants = false;          // something that comes and goes would do nearly as well
  std::vector<int> twins{};           // hosts with the same fault, with which this host may share a switch
  const Part* twinLeaf = nullptr;     // a leaf with the same fault, under which it may really be

  double score() const { return evidence - cost; }
  // Something else explains its witnesses as well.
  void doubt() { margin = std::min(margin, 0.0); }
  bool isSteady() const { return duty == 1; }
  bool isFromStart() const { return isSteady() && since <= part->meetings[0]->round; }
  bool isSure() const { return score() >= kSure; }
  bool isSureAndSteady() const { return isSure() && isSteady(); }
  bool isCulprit() const { return part->kind == PartKind::Host && isSureAndSteady(); }
  bool isSettled() const { return isSure() && margin >= kSure; }
  bool mayShareSwitch() const { return !twins.empty() || twinLeaf != nullptr; }
  bool slowsWholePart() const { return symptom == Symptom::Slow && rail == kAllRails && way == Way::Both; }
  // A dead cable or spine hangs only the connections that are routed over it, so any rail and test may show it.
  bool mayHangSomeFlows() const {
    return symptom == Symptom::Hang && way == Way::Both &&
           (part->kind == PartKind::Uplinks || part->kind == PartKind::Spine);
  }
  bool isAsDeepAsDip() const { return slowsWholePart() && level < kDipShare; }
  bool isOfOneHost() const { return part->kind == PartKind::Host || part->kind == PartKind::Hidden; }
  // All over the cluster, and in exchanges alone. Others' bursts would strike sends too.
  bool isLikeOwnLoad() const { return part->kind == PartKind::Cluster && way == Way::Exchange; }
  bool isOn(int someRail) const { return rail == kAllRails || rail == someRail; }
  // Those of the meeting's tests that pass the part.
  Tests testsOf(const Meeting& meeting) const;
  bool restsOnOnePair() const;
  // One that is in all its witnesses.
  std::optional<int> commonHost() const;
  bool showedOnIdleUplinks() const;
  bool showedOnlyUnderLoad() const;
  size_t exposedWitnesses() const;
  bool showedOnlyExposed() const { return exposedWitnesses() == witnesses.size(); }
  // Null if it is none.
  const Witness* witnessIn(const Meeting& meeting) const;
};

// What theories are fitted against.
struct Scene {
  Observations& observations;
  const Background& background;
  const Fabric& fabric;
  const Criteria& criteria;

  // The share that the declared ratio leaves a meeting under load, and that under which it is no longer an excuse.
  double declaredShare(int distance) const;
  double declaredShareOfTier(int tier) const {
    return declaredShare(fabric.tiers().empty() ? Fabric::kUnknown : tier + 1);
  }
  double allowedShare(int distance) const { return observations.slow * declaredShare(distance); }
  // Beside others, and at the start of its round. Without a topology, any such meeting may. A fan-out runs
  // only once, and so says nothing of routes.
  bool loadsUplinks(const Meeting& flow, int tier) const {
    return flow.isLoaded && flow.slice == 0 && !flow.isOfFanOut() && (fabric.tiers().empty() || flow.distance > tier);
  }
};

// Those that some meeting speaks for, each fitted.
std::deque<Theory> listTheories(const std::deque<Part>& parts, Symptom symptom, const Scene& scene);

// Finds the level, and the times, at which the theory scores best on what is still unexplained.
void fit(Theory& theory, const Scene& scene);

}  // namespace busbar::cluster::blame
