#include "cluster/stages/pairing/retests.h"

#include <algorithm>

#include "cluster/blame/hidden_causes.h"
#include "cluster/blame/leftovers.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"
#include "cluster/stages/pairing/pair_chooser.h"
#include "cluster/stages/pairing/striped_round.h"

namespace busbar::cluster {
namespace {

using blame::Analysis;
using blame::kAllRails;
using blame::Meeting;
using blame::Part;
using blame::PartKind;
using blame::Run;
using blame::Shortfall;
using blame::Theory;

constexpr double kHoldSeconds = blame::kBurstsPerHold * blame::kBurstSeconds;
constexpr double kWatchSeconds = 1.5 * blame::kBurstSeconds;
// A host may be dead on three paths and well on all others.
constexpr size_t kPartnersToConvict = 4;

bool mayEndInBlame(const Theory& theory) {
  return theory.part->kind == PartKind::Host && theory.isSteady() && theory.score() > 0 && !theory.restsOnOnePair() &&
         !theory.mayShareSwitch();
}

// Where load slowed hardly any flow, retests may be as many as they like.
int roomOf(const Analysis& speeds) {
  constexpr double kFewFlows = 0.05;
  // A run that the declared ratio excuses would settle nothing.
  if (speeds.scene.criteria.spineRatio() > 1) return blame::quietPairsOf(speeds.scene.fabric);
  RunningMean slowed;
  for (const Meeting& meeting : speeds.observations.meetings) {
    if (!meeting.isLoaded) continue;
    forRuns(meeting, kAllRails, blame::kExchangeOnly,
            [&](const Run& run) { slowed.add(run.share < speeds.observations.slow * run.limit ? 1 : 0); });
  }
  const bool isLoadHarmless =
      slowed.value() < kFewFlows && !speeds.uplinks.levelOfCollisions && speeds.uplinks.shortfalls.empty();
  return isLoadHarmless ? speeds.scene.fabric.size() : blame::quietPairsOf(speeds.scene.fabric);
}

// Turns and holds share the time that a check with a fault may take.
class SpareTime {
 public:
  SpareTime(const Evidence& evidence, const std::deque<Meeting>& meetings) {
    std::map<int, int> lastTurnByRound;
    for (const Measurement& run : evidence.measurements) {
      if (run.turn > 0) lastTurnByRound[run.round] = std::max(lastTurnByRound[run.round], run.turn);
    }
    for (const auto& [round, turn] : lastTurnByRound) turnsTaken_ += turn;
    std::set<int> heldRounds;
    for (const Meeting& meeting : meetings) {
      if (meeting.slice > 0) heldRounds.insert(meeting.round);
    }
    secondsLeft_ = kSeconds - kSecondsOfTurn * turnsTaken_ - kHoldSeconds * static_cast<double>(heldRounds.size());
  }

  int turnsOfRound() const {
    const int spare = std::min(kMostTurnsAdded - turnsTaken_, static_cast<int>(secondsLeft_ / kSecondsOfTurn));
    return std::clamp(1 + spare, 1, kMostTurnsOfRound);
  }
  // A search needs no hold, so it may take their time too.
  int turnsOfSearch() const {
    return std::clamp(static_cast<int>(secondsLeft_ / kSecondsOfTurn), 1, kMostTurnsOfRound);
  }
  bool allowsHold() const { return secondsLeft_ >= kHoldSeconds; }

 private:
  static constexpr double kSeconds = 3.5 * kHoldSeconds;
  static constexpr double kSecondsOfTurn = 1;
  static constexpr int kMostTurnsOfRound = 8;  // which lets every host of most clusters run without load
  static constexpr int kMostTurnsAdded = 18;

  int turnsTaken_ = 0;  // beyond the first of each round
  double secondsLeft_ = 0;
};

class RetestPlanner {
 public:
  RetestPlanner(const Analysis& speeds, const Evidence& evidence, int roundsLeft)
      : speeds_(speeds),
        evidence_(evidence),
        roundsLeft_(roundsLeft),
        spare_(evidence, meetings_),
        chooser_(speeds, roomOf(speeds), spare_.turnsOfRound()),
        loads_(speeds.uplinks.shortfalls) {}

  std::optional<Round> plan(const Analysis& latencies) {
    for (const Analysis* analysis : {&speeds_, &latencies}) {
      for (const Theory& theory : analysis->accepted) {
        if (theory.part->kind == PartKind::Pair || !(theory.isFromStart() || theory.margin >= 0)) continue;
        if (theory.part->nearest > 0) {
          chooser_.distrustUplinksOf(theory.part->nodes);
        } else {
          chooser_.distrust(theory.part->nodes);
        }
      }
    }
    const std::vector<int> unjudged = speeds_.unjudged(Route::Network);
    chooser_.distrust(unjudged);
    // Only one turn can be held, so what may end in a blame goes first, and of that the slowest.
    std::vector<const Theory*> first;
    std::vector<const Theory*> last;
    for (const Theory& theory : speeds_.accepted) {
      const bool mayWait = !theory.isSure() && unjudged.size() > 2;  // until each of those has had one look
      (mayEndInBlame(theory) && !mayWait ? first : last).push_back(&theory);
    }
    std::stable_sort(first.begin(), first.end(), [](const Theory* a, const Theory* b) { return a->level < b->level; });
    shareOutProvenMates();
    for (const Theory& theory : speeds_.accepted) meetHostUnderOtherUplinks(theory);
    bool holds = false;
    for (const Theory* theory : first) holds |= retest(*theory) && chooser_.canHoldLatest();
    visitUnjudged();
    for (const Analysis* analysis : {&speeds_, &latencies}) repeatUncleared(*analysis);
    for (const Theory* theory : last) holds |= retest(*theory) && chooser_.canHoldLatest();
    for (const Theory& theory : latencies.accepted) retest(theory);
    const bool watches = watchHostsThatDipped();
    revisitLastSeenUnderLoad();
    if (chooser_.isEmpty() || roundsLeft_ % 2 == 0) {
      if (std::optional<Round> round = planStripedLoad(speeds_, evidence_)) return round;
    }
    if (chooser_.isEmpty()) addControl();

    // While the standard itself is in doubt, the search goes first, or takes turns with what is likely.
    const auto isLikely = [](const Theory& theory) { return theory.score() > 0; };
    const bool hasRival =
        !chooser_.isEmpty() && std::any_of(speeds_.accepted.begin(), speeds_.accepted.end(), isLikely);
    if (roundsLeft_ % 2 == 1 || (!hasRival && loads_.empty())) {
      if (std::optional<Round> round = roundOf(searchForFasterPair(), 0)) return round;
    }
    if (std::optional<Round> round = holdLoadThatVaries()) return round;
    // Loads in doubt take turns with the rest.
    const auto load = std::find_if(loads_.begin(), loads_.end(), [&](const Shortfall& one) {
      return one.score < blame::kSure || (one.mayBeCollisions && !speeds_.observations.wasAnyLoadRepeated());
    });
    if (load != loads_.end() && (chooser_.isEmpty() || roundsLeft_ % 2 == 0))
      return roundOf(pairsToLoad(*load), 0, PairTests::OneSendTwiceToo);
    if (std::optional<Round> round = hasRival ? std::nullopt : fanOut()) return round;
    if (chooser_.isEmpty()) {
      const std::optional<PlannedRound> owed = loadThatIsOwed();
      return roundOf(owed ? *owed : searchForFasterPair(), 0);
    }
    const double seconds = holds ? kHoldSeconds : watches ? kWatchSeconds : 0;
    return roundOf(chooser_.pairs(), spare_.allowsHold() ? seconds : 0);
  }

 private:
  // A second exchange in the same connections shows collisions, and jitter.
  std::optional<Round> roundOf(const PlannedRound& pairs, double holdSeconds,
                               PairTests tests = PairTests::ExchangeTwice) const {
    if (pairs.empty()) return std::nullopt;
    Round round = roundOfPairs(pairs, evidence_, tests);
    round.holdSeconds = holdSeconds;
    return round;
  }

  std::optional<Round> fanOut() const {
    constexpr size_t kMostSwitches = 3;
    const std::optional<blame::FanOut>& asked = speeds_.uplinks.fanOut;
    if (!asked) return std::nullopt;
    std::set<int> done;
    for (const Meeting& meeting : meetings_) {
      if (meeting.isOfFanOut()) done.insert(fabric_.tiers()[asked->tier].indexOf(meeting.nodesInOrder()[0]));
    }
    std::vector<int> sets;
    for (const int set : asked->sets) {
      if (done.count(set) == 0 && done.size() + sets.size() < kMostSwitches) sets.push_back(set);
    }
    return roundOf(fanOutRound(fabric_, asked->tier, sets), 0, PairTests::ExchangeOnly);
  }

  // Only time tells weak uplinks from other tenants' bursts.
  std::optional<Round> holdLoadThatVaries() const {
    if (!spare_.allowsHold() || (!chooser_.isEmpty() && roundsLeft_ > 1)) return std::nullopt;
    for (const Shortfall& load : loads_) {
      if (!load.mayBeTenants || load.set == blame::kWholeTier || load.score < 0) continue;
      const auto isOfItsHold = [&](const Meeting& meeting) {
        return meeting.slice > 0 && !meeting.rails[0][blame::kThere].ran() && load.isPassedBy(meeting, fabric_);
      };
      if (std::any_of(meetings_.begin(), meetings_.end(), isOfItsHold)) continue;
      const auto isUnderIt = [&](int node) { return fabric_.tiers()[load.tier].indexOf(node) == load.set; };
      PlannedRound pairs;
      for (const PlannedPair& pair : loadRound(fabric_, load.tier, roundsLeft_)) {
        if (isUnderIt(pair.a) != isUnderIt(pair.b)) pairs.push_back(pair);
      }
      if (pairs.empty()) continue;
      Round round = roundOfPairs(pairs, evidence_, PairTests::ExchangeOnly);
      round.holdSeconds = kHoldSeconds;
      return round;
    }
    return std::nullopt;
  }

  std::optional<PlannedRound> loadThatIsOwed() const {
    if (const std::optional<int> tier = speeds_.uplinks.tierToLoad) return loadRound(fabric_, *tier, 1 + roundsLeft_);
    // The survey's loads followed the topology as it was given.
    for (int turn = 0; turn < 2 && !fabric_.moves().empty(); ++turn) {
      const PlannedRound pairs = loadRound(fabric_, 0, turn);
      const auto haveMet = [&](const PlannedPair& pair) {
        return std::any_of(meetings_.begin(), meetings_.end(), [&](const Meeting& meeting) {
          return meeting.isLoaded && meeting.nodes == std::array{std::min(pair.a, pair.b), std::max(pair.a, pair.b)};
        });
      };
      if (!std::all_of(pairs.begin(), pairs.end(), haveMet)) return pairs;
    }
    return std::nullopt;
  }

  PlannedRound pairsToLoad(const Shortfall& load) const {
    // With one rail, a load that is spread over all switches may have no parallel flows.
    const bool needsParallelFlows =
        speeds_.observations.rails == 1 && !fabric_.tiers().empty() && speeds_.observations.wasAnyLoadRepeated();
    if (load.roundToRepeat == 0)
      return needsParallelFlows ? switchToSwitchRound(fabric_, load.tier, roundsLeft_ / 2)
                                : loadRound(fabric_, load.tier, 1 + roundsLeft_);
    PlannedRound pairs;
    for (const Meeting& meeting : meetings_) {
      if (meeting.round != load.roundToRepeat || meeting.slice > 0) continue;
      const auto [a, b] = meeting.hasExchanges() ? meeting.nodesInOrder() : meeting.nodes;
      if (fabric_.canPair(a, b, meeting.route)) pairs.push_back({a, b, meeting.route});
    }
    return pairs;
  }

  void visit(int node, Route route) {
    const Part host{PartKind::Host, route, {node}};
    chooser_.separate(host, nullptr, Theory{&host});
  }

  // Where many hosts are slow, the few proven ones of a leaf are needed first by those that have met none of them.
  void shareOutProvenMates() {
    constexpr size_t kMany = 4;
    const auto isProven = [&](int node) { return speeds_.background.hasFastRail(node, Route::Network); };
    std::set<int> waiting;
    std::remove_copy_if(fabric_.nodes().begin(), fabric_.nodes().end(), std::inserter(waiting, waiting.end()),
                        isProven);
    if (waiting.size() < kMany) return;
    for (const Meeting& meeting : meetings_) {
      for (const int node : meeting.nodes) {
        if (meeting.route == Route::Network && meeting.isControl() && isProven(meeting.partnerOf(node)))
          waiting.erase(node);
      }
    }
    const Partition& leaves = fabric_.localSets(Route::Network);
    for (const int node : waiting) {
      if (!leaves.has(node)) continue;
      for (const int mate : leaves.setOf(node).nodes) {
        if (isProven(mate) && chooser_.add(node, mate, Route::Network)) break;
      }
    }
  }

  void visitUnjudged() {
    std::set<int> accused;  // they get their own retests
    for (const Theory& theory : speeds_.accepted) {
      if (theory.part->kind == PartKind::Host && !theory.isSettled()) accused.insert(theory.part->nodes[0]);
    }
    for (const Route route : {Route::Network, Route::Nvlink}) {
      for (const int node : speeds_.unjudged(route)) {
        if (accused.count(node) == 0) visit(node, route);
      }
    }
  }

  // A few short runs may all miss a fault that comes and goes. Returns whether the round should be held for one.
  bool watchHostsThatDipped() {
    if (!spare_.allowsHold()) return false;
    std::set<int> held;
    for (const Meeting& meeting : meetings_) {
      if (meeting.slice > 0) held.insert(meeting.nodes.begin(), meeting.nodes.end());
    }
    bool watches = false;
    for (const int node : blame::hostsToWatch(speeds_)) {
      if (held.count(node) > 0) continue;
      visit(node, Route::Network);
      watches |= chooser_.holds(node);
    }
    return watches;
  }

  // Load may hide that a host has turned slow.
  void revisitLastSeenUnderLoad() {
    const auto surveyed = static_cast<int>(surveyRounds(fabric_).size());
    std::map<int, Route> owed;
    for (const Meeting& meeting : meetings_) {
      const bool wasSlowed = meeting.isLoaded && speeds_.observations.slowRailsOf(meeting) > 0;
      for (const int node : meeting.nodes) {
        if (!wasSlowed) owed.erase(node);
        if (wasSlowed && meeting.round <= surveyed) owed[node] = meeting.route;
      }
    }
    for (const auto& [node, route] : owed) visit(node, route);
  }

  // What keeps the check from passing, though it makes no theory. Once a fault is sure, the check fails anyway.
  void repeatUncleared(const Analysis& analysis) {
    const auto isSure = [](const Theory& theory) { return theory.isSure(); };
    if (std::any_of(analysis.accepted.begin(), analysis.accepted.end(), isSure) || !loads_.empty()) return;
    for (const Meeting* meeting : unclearedMeetings(analysis))
      chooser_.add(meeting->nodes[0], meeting->nodes[1], meeting->route);
  }

  bool hasMetEnough(const Theory& theory) const {
    const Part& part = *theory.part;
    if (part.kind != PartKind::Host || fabric_.localSets(part.route).has(part.nodes[0])) return true;
    std::set<int> partners;
    for (const Meeting* meeting : part.meetings) partners.insert(meeting->partnerOf(part.nodes[0]));
    return partners.size() >= std::min<size_t>(kPartnersToConvict, fabric_.size() - 1);
  }

  // Healthy pairs differ, so only the same partner shows whether a host's level moves from one hold to the next.
  bool holdWithLastPartner(const Theory& theory) {
    const Part& part = *theory.part;
    if (part.kind != PartKind::Host || !theory.mayBeTenants || !theory.isSure() || !hasMetEnough(theory)) return false;
    const auto held = std::find_if(part.meetings.rbegin(), part.meetings.rend(), [](const Meeting* one) {
      return one->slice > 0 && one->distance == Fabric::kUnknown;
    });
    return held != part.meetings.rend() && spare_.allowsHold() &&
           chooser_.add((*held)->nodes[0], (*held)->nodes[1], part.route);
  }

  bool isHostWithMate(const Part& part) const {
    const Partition& leaves = fabric_.localSets(part.route);
    return part.kind == PartKind::Host && leaves.has(part.nodes[0]) && leaves.setOf(part.nodes[0]).nodes.size() > 1;
  }

  // A host that comes and goes may only be misplaced, and have met other routes. On one connection those stay.
  bool mayHaveMetOtherRoutes(const Theory& theory) const {
    return speeds_.uplinks.levelOfCollisions ? !blame::changedOnIdleUplinks(theory, speeds_.observations)
                                             : !blame::changedOnOneConnection(theory, speeds_.observations);
  }

  // A host that turned slow, or is so in exchanges, may only be misplaced, and have met others' flows on uplinks.
  bool owesRunWithoutCompany(const Theory& theory) const {
    const bool mayBeLoad = !theory.isFromStart() || theory.way == blame::Way::Exchange;
    return isHostWithMate(*theory.part) && theory.isSureAndSteady() && mayBeLoad && !theory.showedOnIdleUplinks();
  }

  // A host that turned slow is so with its first partner too. One that is only misplaced is fast with it again.
  bool revisitFirstPartner(const Theory& theory) {
    const Part& part = *theory.part;
    const Meeting& first = *part.meetings[0];
    const bool turnedSlow = theory.isCulprit() && !theory.isFromStart();
    const auto isAgain = [&](const blame::Witness& witness) { return witness.meeting->nodes == first.nodes; };
    return turnedSlow && theory.margin <= 0 && first.distance > Fabric::kSameLeaf &&
           std::none_of(theory.witnesses.begin(), theory.witnesses.end(), isAgain) &&
           chooser_.add(first.nodes[0], first.nodes[1], part.route);
  }

  // If the topology is wrong, and it is really under those, it is fast with the hosts there.
  void meetHostUnderOtherUplinks(const Theory& host) {
    if (host.twinLeaf == nullptr) return;
    const std::optional<std::vector<int>> owed = blame::partnersOwedUnder(*host.twinLeaf, host, speeds_.background);
    for (const int other : owed.value_or(std::vector<int>())) {
      if (chooser_.add(host.part->nodes[0], other, host.part->route)) return;
    }
  }

  // Returns whether the round should be held, as only time tells a steady fault from one that comes and goes.
  bool retest(const Theory& theory) {
    constexpr double kAmpleScore = 4;  // times what is sure
    const Part& part = *theory.part;
    if (theory.isSettled() && hasMetEnough(theory)) return false;
    if (theory.mayShareSwitch() && theory.score() >= kAmpleScore * blame::kSure) return false;
    if (owesRunWithoutCompany(theory)) {
      chooser_.keepLeafPairsApart();
      if (chooser_.separate(part, nullptr, theory)) return false;
    }
    const bool holdsUnsteadyHost =
        isHostWithMate(part) && theory.isSure() && !theory.isSteady() && theory.slowsWholePart() && spare_.allowsHold();
    if (holdsUnsteadyHost && mayHaveMetOtherRoutes(theory) && chooser_.separate(part, nullptr, theory)) return true;
    if (revisitFirstPartner(theory)) return false;
    // What showed only under load, in a wide part, needs that load again.
    const bool isWide = part.kind != PartKind::Leaf && part.kind != PartKind::Pair && part.nodes.size() != 1;
    if (!theory.isSure() && isWide && !theory.isSteady() && theory.showedOnlyUnderLoad()) {
      loads_.push_back({0, blame::kWholeTier, kAllRails, theory.level, 0, theory.witnesses[0].meeting->round});
      return false;
    }
    bool isPlanned = false;
    if (!theory.rivals.empty() && theory.rivals[0]->kind != PartKind::Hidden) {
      // There may be room for one pair only. Once the fault is sure, a run that clears the rival tells more.
      const Part* first = theory.isSure() ? theory.rivals[0] : &part;
      const Part* second = theory.isSure() ? &part : theory.rivals[0];
      isPlanned |= chooser_.separate(*first, second, theory);
      // Every run of a pair may pass its rival too, and only those runs can make the fault sure.
      if (!isPlanned && !theory.isSure() && part.kind == PartKind::Pair)
        isPlanned = chooser_.separate(part, nullptr, theory);
      isPlanned |= chooser_.separate(*second, first, theory);
    }
    // A host that is alone under its leaf can never be told from it. Time tells both from other tenants.
    const auto isInseparable = [&](const Part* rival) {
      return rival->kind == PartKind::Leaf && rival->nodes == part.nodes;
    };
    if (theory.isSure() && std::any_of(theory.rivals.begin(), theory.rivals.end(), isInseparable))
      return theory.symptom == Symptom::Slow && !part.wasHeld() && chooser_.separate(part, nullptr, theory);
    // More of the same would not tell it from the route to it, and each hang takes its time.
    const bool hasOnlyRouteLeft = theory.rivals.size() == 1 && theory.rivals[0]->kind == PartKind::Route;
    if (hasOnlyRouteLeft && !isPlanned && theory.score() >= kAmpleScore * blame::kSure) return false;
    if (!isPlanned && holdWithLastPartner(theory)) return true;
    if (theory.isOfOneHost() || (!isPlanned && (!theory.isSure() || theory.mayBeTenants)))
      isPlanned |= chooser_.separate(part, nullptr, theory);
    return isPlanned && (holdsUnsteadyHost || (theory.mayBeTenants && (theory.isSure() || theory.slowsWholePart())));
  }

  // What looks like the fabric's limit may be the rails' own, or jitter. A few runs without load tell.
  void addControl() {
    const int wanted = speeds_.observations.rails > 1 ? 3 : 4;
    const auto done = std::count_if(meetings_.begin(), meetings_.end(), [](const Meeting& meeting) {
      return meeting.isControl() && meeting.wasRepeated();
    });
    auto owed = speeds_.uplinks.shortfalls.empty() ? 0 : wanted - done;
    if (!speeds_.observations.knowsExchangeRate) owed = std::max<ptrdiff_t>(owed, 1);
    const Part cluster{PartKind::Cluster};
    for (; owed > 0; --owed) chooser_.separate(cluster, nullptr, Theory{&cluster});
  }

  // If even the best pair is short of its line rate, most hosts may be slow. Only two healthy ones that meet show that.
  PlannedRound searchForFasterPair() const {
    const Run* best = nullptr;
    const Meeting* fastest = nullptr;
    for (const Meeting& meeting : meetings_) {
      forRuns(meeting, kAllRails, blame::kSendsOnly, [&](const Run& run) {
        if (meeting.route != Route::Network || run.share <= (best == nullptr ? 0 : best->share)) return;
        best = &run;
        fastest = &meeting;
      });
    }
    if (best == nullptr || fabric_.size() < 4) return {};
    const std::optional<Limit> capacity = capacityOf(*best->measurement, evidence_);
    if (!capacity) return {};
    const double share = best->measurement->busbw() / best->share / capacity->expected;
    // Under the floor it fails anyway, and in a large cluster two healthy hosts would have met by now.
    constexpr int kLargeCluster = 64;
    const bool isSettled = share < capacity->margin.fails && fabric_.size() >= kLargeCluster;
    if (share >= capacity->margin.warns || isSettled) return {};
    // Under load, only a few of a healthy pair's runs may have been fast.
    const auto isQuietRerun = [&](const Meeting& other) { return other.nodes == fastest->nodes && !other.isLoaded; };
    const bool isNearlyHealthy = share >= speeds_.observations.slow * kHealthyShareOfLine;
    if ((isNearlyHealthy || std::sqrt(speeds_.observations.slow) * best->share > 1) &&
        std::none_of(meetings_.begin(), meetings_.end(), isQuietRerun))
      return {{fastest->nodes[0], fastest->nodes[1], Route::Network}};
    return isNearlyHealthy ? PlannedRound() : pairsThatNeverMetFreely();
  }

  // Those of one leaf first, and of the others no more than the declared ratio lets run at full speed.
  PlannedRound pairsThatNeverMetFreely() const {
    const double ratio = evidence_.criteria.spineRatio();
    std::set<std::array<int, 2>> haveMet;
    for (const Meeting& meeting : meetings_) {
      const bool wasFree = !meeting.isLoaded || (meeting.bestShare(kAllRails) >= speeds_.observations.slow &&
                                                 speeds_.observations.slowRailsOf(meeting) == 0);
      if (wasFree) haveMet.insert(meeting.nodes);
    }
    // Two pairs may share one small leaf, so where uplinks are few, half of what they carry is asked of them.
    const double room = fabric_.size() / (ratio > 1 ? 4 * ratio : 2);
    PairChooser chooser(speeds_, static_cast<int>(std::ceil(room)), spare_.turnsOfSearch());
    for (const bool mayBeExposed : {false, true}) {
      for (int turn = 0; turn < roundsToMeetAll(fabric_.size()); ++turn) {
        for (const PlannedPair& pair : allPairsRound(fabric_, turn + roundsLeft_)) {
          const auto [a, b, route] = std::tie(pair.a, pair.b, pair.route);
          const bool fits = mayBeExposed || fabric_.distance(a, b, route) == Fabric::kSameLeaf;
          if (route == Route::Network && fits && haveMet.count({std::min(a, b), std::max(a, b)}) == 0)
            chooser.add(a, b, route);
        }
      }
    }
    return chooser.pairs();
  }

  const Analysis& speeds_;
  const Evidence& evidence_;
  const Fabric& fabric_ = speeds_.scene.fabric;
  const std::deque<Meeting>& meetings_ = speeds_.observations.meetings;
  const int roundsLeft_;
  const SpareTime spare_;
  PairChooser chooser_;
  std::vector<Shortfall> loads_;
};

}  // namespace

std::optional<Round> planRetest(const Analysis& speeds, const Analysis& latencies, const Evidence& evidence,
                                int roundsLeft) {
  return RetestPlanner(speeds, evidence, roundsLeft).plan(latencies);
}

}  // namespace busbar::cluster
