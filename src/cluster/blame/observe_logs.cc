// The logs of one pair are one meeting, in which each kind of run counts as a rail. Repeats are further meetings.
#include <algorithm>

#include "cluster/blame/meetings.h"
#include "cluster/blame/symptoms.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

using RunKind = std::pair<Text, Text>;

// What the best tenth of the nodes reach. Logs come from different days, so the very best would be too strict, and no
// single run may set it.
double usualSpeedOf(const std::vector<const Measurement*>& runs, const Symptoms& symptoms) {
  std::map<int, double> bestOfNode;
  std::vector<double> speeds;
  for (const Measurement* run : runs) {
    if (symptoms.of(*run) != Symptom::Slow) continue;
    speeds.push_back(run->busbw());
    for (const int node : run->nodes) bestOfNode[node] = std::max(bestOfNode[node], run->busbw());
  }
  if (speeds.empty()) return 0;
  std::vector<double> bests;
  for (const auto& [node, best] : bestOfNode) bests.push_back(best);
  std::sort(speeds.rbegin(), speeds.rend());
  // Of three nodes with one slow, one run is all there is to go by.
  constexpr size_t kFewestToOutvote = 4;
  return std::min(quantile(bests, 0.9), speeds[speeds.size() < kFewestToOutvote ? 0 : 1]);
}

// A log that was cut, among good ones of its pair and its hosts, says nothing of whose fault it is. The check of the
// data still fails it.
std::set<const Measurement*> strayFailures(const std::map<RunKind, std::vector<const Measurement*>>& byKind) {
  std::map<NodePair, RunningMean> failures;
  std::set<std::pair<int, RunKind>> ranWell;
  for (const auto& [kind, runs] : byKind) {
    for (const Measurement* run : runs) {
      failures[std::minmax(run->nodes[0], run->nodes[1])].add(run->endedWell() ? 0 : 1);
      if (run->endedWell()) ranWell.insert({{run->nodes[0], kind}, {run->nodes[1], kind}});
    }
  }
  std::set<const Measurement*> stray;
  for (const auto& [kind, runs] : byKind) {
    for (const Measurement* run : runs) {
      const bool hostsCan = ranWell.count({run->nodes[0], kind}) + ranWell.count({run->nodes[1], kind}) == 2;
      const bool pairCan = failures[std::minmax(run->nodes[0], run->nodes[1])].value() < 0.5;
      if (!run->endedWell() && run->status != ProbeStatus::WrongData && hostsCan && pairCan) stray.insert(run);
    }
  }
  return stray;
}

}  // namespace

Observations observeLogs(const Evidence& evidence, const Fabric& fabric) {
  std::map<RunKind, std::vector<const Measurement*>> byKind;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope == Scope::Pair) byKind[{run.test, run.setting}].push_back(&run);
  }
  Observations observations{Observations::Origin::Logs, 1 - evidence.criteria.tolerance};
  const Symptoms symptoms(evidence);
  std::map<NodePair, std::vector<Meeting*>> byPair;
  const std::set<const Measurement*> stray = strayFailures(byKind);
  int rail = 0;
  for (const auto& [kind, runs] : byKind) {
    const double usual = usualSpeedOf(runs, symptoms);
    std::map<NodePair, size_t> repeats;
    for (const Measurement* run : runs) {
      if (stray.count(run) > 0) continue;
      const NodePair pair = std::minmax(run->nodes[0], run->nodes[1]);
      std::vector<Meeting*>& meetings = byPair[pair];
      const size_t repeat = repeats[pair]++;
      if (repeat == meetings.size()) {
        meetings.push_back(
            &observations.add({pair.first, pair.second}, Route::Network, static_cast<int>(byKind.size()), fabric));
        meetings.back()->company = meetings.back()->isExposed() ? 1 : 0;
      }
      const Symptom symptom = symptoms.of(*run);
      const double share = symptom == Symptom::Slow && usual > 0 ? std::max(run->busbw(), kLeastSpeed) / usual : 0;
      meetings[repeat]->rails[rail][kExchange] = {run, static_cast<float>(share), 1, 0, 1, symptom};
    }
    ++rail;
  }
  observations.companies = 2;
  return observations;
}

}  // namespace busbar::cluster::blame
