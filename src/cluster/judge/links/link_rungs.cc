#include "cluster/judge/links/link_assessment.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster {
namespace {

Level levelOf(const LinkRun& run, Route route) {
  if (route == Route::Nvlink) return Level::InsideDomains;
  if (run.distance == Fabric::kUnknown) return Level::BetweenNodes;
  return run.distance == Fabric::kSameLeaf ? Level::InsideLeaves : Level::BetweenLeaves;
}

struct RungFigures {
  std::vector<double> figures;
  std::vector<bool> hasNode;
  std::map<Interned<Transport>, int64_t> transports;
  RunningMean peers;
};

Rung rungOf(Level level, const RungFigures& all, const LinkGraph& graph) {
  const LinkKind& kind = graph.kind();
  Rung rung{level, kind.test, kind.setting, kind.metric};
  rung.transport = std::max_element(all.transports.begin(), all.transports.end(), [](const auto& a, const auto& b) {
                     return a.second < b.second;
                   })->first;
  rung.nodes = static_cast<int>(std::count(all.hasNode.begin(), all.hasNode.end(), true));
  rung.probes = static_cast<int64_t>(all.figures.size());
  rung.median = median(all.figures);
  const auto [lowest, highest] = std::minmax_element(all.figures.begin(), all.figures.end());
  rung.worst = infoOf(kind.metric).higherIsBetter ? *lowest : *highest;
  if (kind.metric != Metric::Busbw) return rung;
  if (graph.capacity()) {
    rung.held = {Metric::Busbw, rung.median, graph.capacity()->expected, graph.capacity()->reference};
  } else if (!graph.isDirected() && level == Level::BetweenLeaves) {
    rung.held = {Metric::Busbw, rung.median, all.peers.value(), Reference::Unloaded};
  }
  return rung;
}

}  // namespace

void addLinkRungs(const LinkAnalysis& links, Assessment& assessment) {
  const auto first = static_cast<ptrdiff_t>(assessment.ladder.size());
  for (const LinkGraph& graph : links.graphs) {
    const Metric metric = graph.kind().metric;
    std::map<Level, RungFigures> byLevel;
    for (const LinkRun& run : graph.runs()) {
      if (!run.measurement->figure(metric)) continue;
      RungFigures& rung = byLevel[levelOf(run, graph.kind().route)];
      rung.figures.push_back(*run.measurement->figure(metric));
      rung.hasNode.resize(std::max<size_t>(rung.hasNode.size(), std::max(run.from, run.to) + 1));
      rung.hasNode[run.from] = rung.hasNode[run.to] = true;
      ++rung.transports[run.measurement->transport];
      if (metric == Metric::Busbw) rung.peers.add(graph.threshold(run.rail).peers());
    }
    for (const auto& [level, figures] : byLevel) assessment.ladder.push_back(rungOf(level, figures, graph));
  }
  std::stable_sort(assessment.ladder.begin() + first, assessment.ladder.end(),
                   [](const Rung& a, const Rung& b) { return a.level < b.level; });
}

}  // namespace busbar::cluster
