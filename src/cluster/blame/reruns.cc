#include "cluster/blame/reruns.h"

#include <algorithm>

#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

// One pair's exchanges in one round, over its rails.
struct Time {
  double speed;
  double bestSpeed;
  bool isSlow;

  bool operator<(const Time& other) const { return speed < other.speed; }
};

}  // namespace

void markReruns(Observations& observations) {
  std::map<int, std::set<std::array<int, 2>>> pairsOfRound;
  for (const Meeting& meeting : observations.meetings) {
    if (meeting.rails[0][kExchange].ran()) pairsOfRound[meeting.round].insert(meeting.nodes);
  }
  std::map<int, int> firstLike;
  for (const auto& [round, pairs] : pairsOfRound) {
    const auto isLike = [&, &own = pairs](const auto& other) { return other.second == own; };
    firstLike[round] = std::find_if(pairsOfRound.begin(), pairsOfRound.end(), isLike)->first;
  }
  for (Meeting& meeting : observations.meetings) meeting.firstLike = firstLike[meeting.round];
}

Reruns rerunsOf(int tier, const Scene& scene) {
  const Observations& observations = scene.observations;
  Reruns reruns;
  if (observations.origin != Observations::Origin::Speeds) return reruns;
  std::map<std::pair<int, std::array<int, 2>>, std::vector<Time>> byLoadAndPair;
  std::vector<double> ofRepeats;
  for (const Meeting& flow : observations.meetings) {
    if (!flow.isLoaded || flow.slice > 0 || (!scene.fabric.tiers().empty() && flow.distance <= tier)) continue;
    std::vector<double> speeds;
    RunningMean slowRails;
    forRuns(flow, kAllRails, kExchangeOnly, [&](const Run& run) {
      if (run.symptom != Symptom::Slow || run.limit < 1) return;
      speeds.push_back(run.measurement->busbw());
      slowRails.add(run.share < observations.slow ? 1 : 0);
      if (run.again > 0 && run.share < observations.slow) ofRepeats.push_back(std::abs(run.again - 1));
    });
    if (flow.wasRepeated()) reruns.latestRound = flow.round;
    if (speeds.empty()) continue;
    const Time time{median(speeds), *std::max_element(speeds.begin(), speeds.end()), slowRails.value() > 0.5};
    byLoadAndPair[{flow.firstLike, flow.nodes}].push_back(time);
  }

  std::vector<double> changes;
  RunningMean swings;
  for (const auto& [key, times] : byLoadAndPair) {
    const auto [worst, best] = std::minmax_element(times.begin(), times.end());
    reruns.mostTimes = std::max(reruns.mostTimes, times.size());
    if (times.size() < 2 || !worst->isSlow || best->speed == 0) continue;
    changes.push_back(1 - worst->speed / best->speed);
    swings.add(!best->isSlow && worst->bestSpeed < observations.slow * best->speed ? 1 : 0);
  }
  if (!ofRepeats.empty()) reruns.changeOfRepeats = median(ofRepeats);
  if (!changes.empty()) reruns.change = median(changes);
  reruns.comeAndGo = swings.sum >= 2 && 4 * swings.sum >= swings.count;
  return reruns;
}

}  // namespace busbar::cluster::blame
