#include "cluster/blame/reruns.h"

#include <algorithm>

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// One test of one pair in one round, over its rails.
struct Time {
  int round;
  double speed;
  double bestSpeed;
  double bestShare;
  bool isSlow;

  bool operator<(const Time& other) const { return speed < other.speed; }
  // Whether it is free of what slowed all its rails at the other time.
  bool escapes(const Time& other, double slow) const { return !isSlow && other.bestSpeed < slow * speed; }
};

// The same flows at one moment: the first round that had them, and which of its tests.
using Traffic = std::pair<int, Test>;
using Times = std::map<std::pair<Traffic, std::array<int, 2>>, std::vector<Time>>;  // and by pair
using Sums = std::map<std::pair<Traffic, int>, std::map<int, double>>;              // and by switch, and by round

// For each round with exchanges, the first that had the same pairs. In sends it also matters which of a pair is first.
std::map<int, int> firstLikeRounds(const Observations& observations, bool heedsOrder) {
  std::map<int, std::set<std::array<int, 2>>> pairsOfRound;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.hasExchanges()) pairsOfRound[meeting.round].insert(heedsOrder ? meeting.nodesInOrder() : meeting.nodes);
  }
  std::map<int, int> firsts;
  for (const auto& [round, pairs] : pairsOfRound) {
    const auto isLike = [&, &own = pairs](const auto& other) { return other.second == own; };
    firsts[round] = std::find_if(pairsOfRound.begin(), pairsOfRound.end(), isLike)->first;
  }
  return firsts;
}

double changeOf(const Traffic& traffic, double lowest, double highest, double scatterOfSends) {
  const double change = 1 - lowest / highest;
  return traffic.second == kExchange || change > scatterOfSends ? change : 0;
}

// What a quarter of the pairs reach, and two of them in one test: a collision takes two, and chance strikes one.
double commonOf(const std::map<Traffic, std::vector<double>>& changesByTraffic) {
  std::vector<double> all;
  double ofTwo = 0;
  for (auto [traffic, changes] : changesByTraffic) {
    std::sort(changes.begin(), changes.end(), std::greater<>());
    if (changes.size() > 1) ofTwo = std::max(ofTwo, changes[1]);
    all.insert(all.end(), changes.begin(), changes.end());
  }
  return all.empty() ? 0 : std::min(upperQuartile(all), ofTwo);
}

double changeOf(const Sums& sums, double scatterOfSends) {
  std::vector<double> changes;
  for (const auto& [trafficAndSwitch, byRound] : sums) {
    std::vector<double> times;
    for (const auto& [round, sum] : byRound) times.push_back(sum);
    if (times.size() > 1 && quantile(times, 1) > 0)
      changes.push_back(changeOf(trafficAndSwitch.first, quantile(times, 0), quantile(times, 1), scatterOfSends));
  }
  return changes.empty() ? 0 : upperQuartile(changes);
}

class RerunList {
 public:
  RerunList(int tier, const Scene& scene) : tier_(tier), scene_(scene) {
    const std::map<int, int> firstWithSameSends = firstLikeRounds(observations_, true);
    for (const Meeting& flow : observations_.meetings) {
      if (!scene.loadsUplinks(flow, tier) || !flow.hasExchanges()) continue;
      if (flow.wasRepeated()) reruns_.latestRound = flow.round;
      add(flow, kExchange, {observations_.firstLike(flow.round), kExchange});
      const bool isInOrder = flow.nodesInOrder() == flow.nodes;
      add(flow, isInOrder ? kThere : kBack, {firstWithSameSends.at(flow.round), kThere});
      add(flow, isInOrder ? kBack : kThere, {firstWithSameSends.at(flow.round), kBack});
    }
  }

  Reruns summary() {
    constexpr int kSmallCluster = 8;
    std::map<Traffic, std::vector<double>> changes;
    RunningMean swings;
    for (const auto& [key, times] : times_) {
      const auto [worst, best] = std::minmax_element(times.begin(), times.end());
      reruns_.mostTimes = std::max(reruns_.mostTimes, times.size());
      if (times.size() < 2 || !worst->isSlow || best->speed == 0) continue;
      changes[key.first].push_back(changeOf(key.first, worst->speed, best->speed, observations_.scatterOfSends));
      // Sends may be half a load, which is lucky anyway. But all the exchanges of a few pairs may be unlucky.
      const bool isExchange = key.first.second == kExchange;
      if (isExchange || scene_.fabric.size() <= kSmallCluster)
        reruns_.bestShare = std::max(reruns_.bestShare, best->bestShare);
      if (isExchange) swings.add(best->escapes(*worst, observations_.slow) ? 1 : 0);
    }
    if (!ofRepeats_.empty()) reruns_.changeOfRepeats = median(ofRepeats_);
    reruns_.change = commonOf(changes);
    reruns_.changeOfSums = changeOf(sums_, observations_.scatterOfSends);
    reruns_.comeAndGo = swings.sum >= 2 && 4 * swings.sum >= swings.count;
    return reruns_;
  }

 private:
  void add(const Meeting& flow, Test test, Traffic traffic) {
    const std::vector<Partition>& tiers = scene_.fabric.tiers();
    std::vector<double> speeds;
    RunningMean slowRails;
    double bestShare = 0;
    forRuns(flow, kAllRails, 1U << test, [&](const Run& run) {
      if (run.symptom != Symptom::Slow || run.limit < 1) return;
      const float ofBetterRepeat = std::max(1.0F, run.again);
      speeds.push_back(run.measurement->busbw() * ofBetterRepeat);
      for (const int node : flow.nodes)
        sums_[{traffic, tiers.empty() ? 0 : tiers[tier_].indexOf(node)}][flow.round] += speeds.back();
      bestShare = std::max<double>(bestShare, run.share);
      slowRails.add(run.share * ofBetterRepeat < observations_.slow ? 1 : 0);
      if (run.again > 0 && run.share < observations_.slow) ofRepeats_.push_back(std::abs(run.again - 1));
    });
    if (speeds.empty()) return;
    times_[{traffic, flow.nodes}].push_back(
        {flow.round, median(speeds), quantile(speeds, 1), bestShare, slowRails.value() > 0.5});
  }

  const int tier_;
  const Scene& scene_;
  const Observations& observations_ = scene_.observations;
  Reruns reruns_;
  Times times_;
  Sums sums_;
  std::vector<double> ofRepeats_;
};

}  // namespace

void markReruns(Observations& observations) {
  observations.firstLikeRound = firstLikeRounds(observations, false);
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.wasRepeated()) observations.repeatedRounds.insert(meeting.round);
  }
}

Reruns rerunsOf(int tier, const Scene& scene) {
  if (scene.observations.origin != Observations::Origin::Speeds) return {};
  return RerunList(tier, scene).summary();
}

}  // namespace busbar::cluster::blame
