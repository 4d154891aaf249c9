// The logs of one pair are one meeting, in which each kind of run counts as a rail. Repeats are further meetings.
#include <algorithm>

#include "cluster/blame/meetings.h"
#include "cluster/blame/symptoms.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {
namespace {

using RunKind = std::pair<Text, Text>;

// What the best tenth of the nodes reach. Logs come from different days, so the very best would be too strict.
double usualSpeedOf(const std::vector<const Measurement*>& runs, const Symptoms& symptoms) {
  std::map<int, double> bestOfNode;
  for (const Measurement* run : runs) {
    if (symptoms.of(*run) != Symptom::Slow) continue;
    for (const int node : run->nodes) bestOfNode[node] = std::max(bestOfNode[node], run->busbw());
  }
  std::vector<double> bests;
  for (const auto& [node, best] : bestOfNode) bests.push_back(best);
  return bests.empty() ? 0 : quantile(bests, 0.9);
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
  int rail = 0;
  for (const auto& [kind, runs] : byKind) {
    const double usual = usualSpeedOf(runs, symptoms);
    std::map<NodePair, size_t> repeats;
    for (const Measurement* run : runs) {
      const NodePair pair = std::minmax(run->nodes[0], run->nodes[1]);
      std::vector<Meeting*>& meetings = byPair[pair];
      const size_t repeat = repeats[pair]++;
      if (repeat == meetings.size()) {
        meetings.push_back(
            &observations.add({pair.first, pair.second}, Route::Network, static_cast<int>(byKind.size()), fabric));
        meetings.back()->company = meetings.back()->isExposed() ? 1 : 0;
      }
      const Symptom symptom = symptoms.of(*run);
      const double share = symptom == Symptom::Slow && usual > 0 ? run->busbw() / usual : 0;
      meetings[repeat]->rails[rail][kExchange] = {run, static_cast<float>(share), 1, 0, symptom};
    }
    ++rail;
  }
  observations.companies = 2;
  return observations;
}

}  // namespace busbar::cluster::blame
