#include "cluster/blame/reruns.h"

#include <algorithm>

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// One pair's exchanges in one round, over its rails.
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

// By the load's first round and the pair.
using Times = std::map<std::pair<int, std::array<int, 2>>, std::vector<Time>>;

// A collision takes two, so a round with one slow pair does not count.
bool pairsSwapFates(const Times& byLoadAndPair, double slow) {
  std::map<int, int> slowPairsOfRound;
  for (const auto& [key, times] : byLoadAndPair) {
    for (const Time& time : times) slowPairsOfRound[time.round] += time.isSlow ? 1 : 0;
  }
  std::set<std::pair<int, int>> slowAndFastRounds;
  for (const auto& [key, times] : byLoadAndPair) {
    for (const Time& bad : times) {
      for (const Time& good : times) {
        if (!bad.isSlow || slowPairsOfRound[bad.round] < 2 || !good.escapes(bad, slow)) continue;
        if (slowAndFastRounds.count({good.round, bad.round}) > 0) return true;
        slowAndFastRounds.emplace(bad.round, good.round);
      }
    }
  }
  return false;
}

// By the load's first round and a switch, and then by round: what its flows carried together.
using Sums = std::map<std::pair<int, int>, std::map<int, double>>;

double usualChangeOf(const Sums& sums) {
  std::vector<double> changes;
  for (const auto& [loadAndSwitch, byRound] : sums) {
    std::vector<double> times;
    for (const auto& [round, sum] : byRound) times.push_back(sum);
    if (times.size() > 1 && quantile(times, 1) > 0) changes.push_back(1 - quantile(times, 0) / quantile(times, 1));
  }
  return changes.empty() ? 0 : median(changes);
}

}  // namespace

void markReruns(Observations& observations) {
  std::map<int, std::set<std::array<int, 2>>> pairsOfRound;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.hasExchanges()) pairsOfRound[meeting.round].insert(meeting.nodes);
  }
  for (const auto& [round, pairs] : pairsOfRound) {
    const auto isLike = [&, &own = pairs](const auto& other) { return other.second == own; };
    observations.firstLikeRound[round] = std::find_if(pairsOfRound.begin(), pairsOfRound.end(), isLike)->first;
  }
}

Reruns rerunsOf(int tier, const Scene& scene) {
  const Observations& observations = scene.observations;
  Reruns reruns;
  if (observations.origin != Observations::Origin::Speeds) return reruns;
  Times byLoadAndPair;
  std::vector<double> ofRepeats;
  Sums sums;
  const std::vector<Partition>& tiers = scene.fabric.tiers();
  for (const Meeting& flow : observations.meetings) {
    if (!scene.loadsUplinks(flow, tier)) continue;
    const int load = observations.firstLike(flow.round);
    std::vector<double> speeds;
    RunningMean slowRails;
    double bestShare = 0;
    forRuns(flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.symptom != Symptom::Slow || run.limit < 1) return;
      speeds.push_back(run.measurement->busbw());
      for (const int node : flow.nodes)
        sums[{load, tiers.empty() ? 0 : tiers[tier].indexOf(node)}][flow.round] +=
            speeds.back() * std::max(1.0F, run.again);
      bestShare = std::max<double>(bestShare, run.share);
      slowRails.add(run.share < observations.slow ? 1 : 0);
      if (run.again > 0 && run.share < observations.slow) ofRepeats.push_back(std::abs(run.again - 1));
    });
    if (flow.wasRepeated()) reruns.latestRound = flow.round;
    if (speeds.empty()) continue;
    const Time time{flow.round, median(speeds), *std::max_element(speeds.begin(), speeds.end()), bestShare,
                    slowRails.value() > 0.5};
    byLoadAndPair[{load, flow.nodes}].push_back(time);
  }

  std::vector<double> changes;
  RunningMean swings;
  for (const auto& [key, times] : byLoadAndPair) {
    const auto [worst, best] = std::minmax_element(times.begin(), times.end());
    reruns.mostTimes = std::max(reruns.mostTimes, times.size());
    if (times.size() < 2 || !worst->isSlow || best->speed == 0) continue;
    changes.push_back(1 - worst->speed / best->speed);
    reruns.bestShare = std::max(reruns.bestShare, best->bestShare);
    swings.add(best->escapes(*worst, observations.slow) ? 1 : 0);
  }
  if (!ofRepeats.empty()) reruns.changeOfRepeats = median(ofRepeats);
  if (!changes.empty()) reruns.change = median(changes);
  reruns.changeOfSums = usualChangeOf(sums);
  reruns.swapFates = pairsSwapFates(byLoadAndPair, observations.slow);
  reruns.comeAndGo = swings.sum >= 2 && 4 * swings.sum >= swings.count;
  return reruns;
}

}  // namespace busbar::cluster::blame
