#include "tests/simulation/score.h"

#include <algorithm>

#include "tests/simulation/naming.h"

namespace busbar::cluster::test {
namespace {

class Scorer {
 public:
  Scorer(const Trial& trial, const Assessment& assessment) : trial_(trial), assessment_(assessment) {}

  Score run(const Evidence& evidence) {
    score_.runs = 1;
    scoreBlame();
    if (world_.faults.empty()) scoreHealthy();
    scorePass();
    for (const Fault& fault : world_.faults) scoreNaming(fault);
    scoreCauses();
    scoreEffort(evidence);
    return score_;
  }

 private:
  // Whether what the measure's text says came true.
  void note(Measure measure, bool happened) {
    const auto index = static_cast<size_t>(measure);
    ++score_.tallies[index].of;
    if (happened != kMeasures[index].countsSuccess) ++score_.tallies[index].mistakes;
  }

  bool isBlamed(int node) const { return std::binary_search(blamed_.begin(), blamed_.end(), node); }
  bool hasUndeclaredRatio() const {
    return design_.pathRatio() > 1 && design_.spread != Spread::Scattered && trial_.declared == Declared::Nothing;
  }

  void scoreBlame() {
    bool blamesHealthy = false;
    std::optional<bool> blamesStandIn;
    for (int node = 0; node < design_.nodes; ++node) {
      if (!truth_.isHealthy(node)) continue;
      if (!truth_.isPlaceKnown(node) && truth_.standsForSwitch(node)) {
        blamesStandIn = blamesStandIn.value_or(false) || isBlamed(node);
      } else {
        blamesHealthy |= isBlamed(node);
      }
    }
    note(Measure::FalseBlame, blamesHealthy);
    if (blamesStandIn) note(Measure::LoneHostBlamed, *blamesStandIn);
  }

  void scoreHealthy() {
    if (design_.hasTenants()) return note(Measure::SharedPasses, passes_);
    if (hasUndeclaredRatio()) {
      // Small leaves may never fill their uplinks.
      if (!design_.givesTopology || world_.history().leastShareOfLoad > 0.75) return;
      const std::vector<Finding>& findings = assessment_.findings;
      return note(Measure::SpineNamed, findings.size() == 1 && findings[0].oversubscription());
    }
    if (design_.routing != Routing::Static) return note(Measure::HealthyPasses, passes_);
    note(design_.givesTopology ? Measure::StaticPasses : Measure::StaticPassesBlind, passes_);
  }

  Measure measureOfPassing(const Fault& fault) const {
    if (fault.spellSeconds > 0) return Measure::FalsePassOfFlapping;
    if (truth_.isWithinFloor(fault)) return Measure::PassWithinFloor;
    const bool isOfSwitch = fault.place == Place::Leaf || fault.isOfUplinks();
    const bool isHidden = isOfSwitch && fault.effect == Fault::Effect::Slow && truth_.hidesSwitches();
    return isHidden ? Measure::FalsePassOfHiddenSwitch : Measure::FalsePass;
  }

  // A run counts by the strictest measure that any of its faults has.
  void scorePass() {
    std::set<Measure> measures;
    for (const Fault& fault : world_.faults) {
      if (truth_.wasMet(fault)) measures.insert(measureOfPassing(fault));
      if (fault.isOfUplinks()) note(Measure::UplinksUnmet, !truth_.wasMet(fault));
    }
    if (!measures.empty()) note(*measures.begin(), passes_);
  }

  void scoreNaming(const Fault& fault) {
    if (!truth_.wasMet(fault) || truth_.isWithinFloor(fault) || fault.place == Place::Exchanges) return;
    if (fault.place == Place::Pair) return note(Measure::PairNamed, namesPair(fault, assessment_));
    if (fault.isOfHost() && truth_.canBeTold(fault)) scoreHost(fault);
    if (!design_.givesTopology) return;
    if (const std::optional<int> node = truth_.loneHostOf(fault))
      note(Measure::HostOrLeaf, namesHostOrLeaf(*node, assessment_));
    if (!fault.isOfHost()) note(Measure::SwitchNamed, namesSwitchOnce(fault, world_, truth_, assessment_));
  }

  void scoreHost(const Fault& fault) {
    const bool isNamed = isBlamed(fault.target);
    if (fault.spellSeconds > 0) return note(Measure::FlappingNamed, isNamed);
    // The hundreds of hosts of one image would drown all other faults.
    if (design_.givesTopology) return note(fault.isOfImage ? Measure::ImageNamed : Measure::HostNamed, isNamed);
    note(Measure::HostNamedBlind, isNamed);
    if (world_.faults.size() == 1) note(Measure::SingleHostNamedBlind, isNamed);
  }

  void scoreCauses() {
    const bool saysCongestion = mentions(Pattern::Congestion, assessment_);
    const bool saysCollisions = mentions(Pattern::Collisions, assessment_);
    const bool saysMisplaced =
        mentions(Pattern::WrongTopology, assessment_) || mentions(Pattern::Misplaced, assessment_);
    if (truth_.metCongestion()) note(Measure::CongestionNamed, saysCongestion);
    if (truth_.metCollisions()) note(Measure::CollisionsNamed, saysCollisions);
    if (truth_.contradictsTopology()) note(Measure::WrongTopologyNamed, saysMisplaced);
    note(Measure::FalseCause, (saysCongestion && !design_.hasTenants()) ||
                                  (saysCollisions && design_.routing == Routing::Adaptive) ||
                                  (saysMisplaced && !design_.misplacesHost()));
  }

  void scoreEffort(const Evidence& evidence) {
    if (evidence.method.allPairs) return;
    score_.rounds = evidence.roundsOf(Scope::Rail) + evidence.roundsOf(Scope::Lone) + evidence.roundsOf(Scope::Striped);
    note(Measure::TooManyRounds, score_.rounds > kMostRoundsBetweenNodes);
    if (evidence.method.soakSeconds > 0) return;
    const History& history = world_.history();
    if (history.secondsInHangs > 0) score_.secondsWithHangs = history.seconds;
    if (world_.faults.empty() && !design_.hasTenants() && !design_.misplacesHost() && !hasUndeclaredRatio()) {
      score_.secondsIfHealthy = history.seconds;
      note(Measure::SlowIfHealthy, score_.secondsIfHealthy >= kMostSecondsIfHealthy);
    } else {
      score_.secondsIfFaulty = history.seconds - history.secondsInHangs;
      note(Measure::SlowIfFaulty, score_.secondsIfFaulty >= kMostSecondsIfFaulty);
    }
  }

  const Trial& trial_;
  const Assessment& assessment_;
  const World& world_ = trial_.world;
  const Design& design_ = world_.design();
  const Truth truth_{world_};
  const std::vector<int> blamed_ = assessment_.blamedNodes();
  const bool passes_ = assessment_.verdict() == Verdict::Pass;
  Score score_;
};

}  // namespace

void Score::add(const Score& other) {
  for (size_t measure = 0; measure < kMeasureCount; ++measure) {
    tallies[measure].mistakes += other.tallies[measure].mistakes;
    tallies[measure].of += other.tallies[measure].of;
  }
  runs += other.runs;
  rounds = std::max(rounds, other.rounds);
  secondsIfHealthy = std::max(secondsIfHealthy, other.secondsIfHealthy);
  secondsIfFaulty = std::max(secondsIfFaulty, other.secondsIfFaulty);
  secondsWithHangs = std::max(secondsWithHangs, other.secondsWithHangs);
}

std::vector<std::string> Score::mistakes() const {
  std::vector<std::string> names;
  for (size_t measure = 0; measure < kMeasureCount; ++measure) {
    if (tallies[measure].mistakes > 0 && *kMeasures[measure].mistake != 0)
      names.emplace_back(kMeasures[measure].mistake);
  }
  return names;
}

Score scoreOf(const Trial& trial, const Evidence& evidence, const Assessment& assessment) {
  return Scorer(trial, assessment).run(evidence);
}

}  // namespace busbar::cluster::test
