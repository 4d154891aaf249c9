#include "cluster/gpu_search.h"

#include <set>

#include "cluster/pairing.h"
#include "cluster/track.h"

namespace busbar {
namespace {

using PairTracks = std::map<Pair, Track>;

std::vector<int> badGpusOf(const PairTracks& pairs) {
  std::set<int> good;
  for (const auto& [pair, track] : pairs) {
    if (!track.fault) good.insert({pair.first, pair.second});
  }
  std::map<int, int> accusers;
  for (const auto& [pair, track] : pairs) {
    if (good.count(pair.first) != good.count(pair.second))
      ++accusers[good.count(pair.first) > 0 ? pair.second : pair.first];
  }
  std::vector<int> bad;
  for (const auto& [gpu, count] : accusers) {
    if (count >= 2) bad.push_back(gpu);
  }
  return bad;
}

}  // namespace

Round planGpuSearch(const Evidence& evidence, const std::vector<int>& nodes) {
  std::set<int> done;
  for (const Measurement& run : evidence.measurements) {
    if (isGpuPair(run, evidence.nodes)) done.insert(run.round);
  }
  if (done.size() == kSurveyRounds) return {};
  Round round;
  for (const int node : nodes) {
    for (const auto& [first, second] : surveyPairs(evidence.nodes[node].gpus(), static_cast<int>(done.size()))) {
      round.push_back({Stage::Node, {node}, {first, second}});
    }
  }
  return round;
}

std::map<int, std::vector<int>> findBadGpus(const Evidence& evidence) {
  std::map<int, PairTracks> byNode;
  std::map<Pair, double> bestOfPair;
  for (const Measurement& run : evidence.measurements) {
    if (!isGpuPair(run, evidence.nodes)) continue;
    const Pair pair{run.gpus[0], run.gpus[1]};
    Track& track = byNode[run.nodes[0]][pair];
    track.add(run);
    bestOfPair[pair] = std::max(bestOfPair[pair], track.best());
  }
  std::vector<double> everyPair;
  everyPair.reserve(bestOfPair.size());
  for (const auto& [pair, best] : bestOfPair) everyPair.push_back(best);

  std::map<int, std::vector<int>> bad;
  for (auto& [node, pairs] : byNode) {
    for (auto& [pair, track] : pairs) {
      track.judge({byNode.size() > 1 ? std::vector{bestOfPair[pair]} : everyPair, evidence.criteria.tolerance}, false);
    }
    bad[node] = badGpusOf(pairs);
  }
  return bad;
}

}  // namespace busbar
