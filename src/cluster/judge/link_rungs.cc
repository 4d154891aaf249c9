#include "cluster/judge/link_summary.h"
#include "cluster/judge/rung.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster {
namespace {

Level levelOf(const Measurement& run, const Fabric& fabric) {
  if (routeOf(run) == Route::Nvlink) return Level::InsideDomains;
  const int distance = fabric.distance(run.nodes[0], run.nodes[1], Route::Network);
  if (distance == Fabric::kUnknown) return Level::BetweenNodes;
  return distance == Fabric::kSameLeaf ? Level::InsideLeaves : Level::BetweenLeaves;
}

// In the order of the ladder.
using RungKey = std::tuple<Level, Metric, Scope, Text, Text>;

struct RungFigures {
  std::vector<double> figures;
  std::vector<bool> hasNode;
  std::map<Interned<Transport>, int64_t> transports;
  const Measurement* fastest = nullptr;
};

Rung rungOfLinks(Level level, Metric metric, const RungFigures& all) {
  Rung rung = rungOf(level, *all.fastest, all.figures, metric);
  rung.transport = std::max_element(all.transports.begin(), all.transports.end(), [](const auto& a, const auto& b) {
                     return a.second < b.second;
                   })->first;
  rung.nodes = static_cast<int>(std::count(all.hasNode.begin(), all.hasNode.end(), true));
  return rung;
}

}  // namespace

void addLinkRungs(const Evidence& evidence, const Fabric& fabric, Assessment& assessment) {
  std::map<RungKey, RungFigures> rungs;
  for (const Measurement& run : evidence.measurements) {
    if (!run.isBetweenTwoNodes() || run.isFromSoak()) continue;
    for (const Metric metric : {Metric::Busbw, Metric::Latency}) {
      if (!run.figure(metric)) continue;
      RungFigures& rung = rungs[{levelOf(run, fabric), metric, run.scope, run.test, run.setting}];
      rung.figures.push_back(*run.figure(metric));
      rung.hasNode.resize(evidence.nodes.size());
      rung.hasNode[run.nodes[0]] = rung.hasNode[run.nodes[1]] = true;
      ++rung.transports[run.transport];
      if (rung.fastest == nullptr || run.busbw() > rung.fastest->busbw()) rung.fastest = &run;
    }
  }
  for (const auto& [key, figures] : rungs) {
    const auto& [level, metric, scope, test, setting] = key;
    Rung& rung = assessment.ladder.emplace_back(rungOfLinks(level, metric, figures));
    if (metric != Metric::Busbw) continue;
    if (scope == Scope::Rail) {
      if (const std::optional<Limit> capacity = capacityOf(*figures.fastest, evidence))
        rung.held = {metric, rung.median, capacity->expected, capacity->reference};
    } else if (level == Level::BetweenLeaves) {
      const auto inside = rungs.find({Level::InsideLeaves, metric, scope, test, setting});
      const double unloaded = inside == rungs.end() ? figures.fastest->busbw() : upperQuartile(inside->second.figures);
      rung.held = {metric, rung.median, unloaded, Reference::Unloaded};
    }
  }
}

}  // namespace busbar::cluster
