#include "cluster/judge/links/link_assessment.h"

namespace busbar::cluster {
namespace {

bool ranOn(const LinkGraph* graph, int node, int rail) {
  return graph != nullptr && rail < graph->rails() &&
         !graph->ends()[graph->indexOf(node, rail, Direction::Send)].runs.empty();
}

void addGapOf(GapKind kind, std::vector<int> nodes, Assessment& assessment) {
  std::sort(nodes.begin(), nodes.end());
  if (!nodes.empty()) assessment.gaps.push_back({kind, std::move(nodes)});
}

void addUncoveredRails(const LinkAnalysis& links, const Evidence& evidence, Assessment& assessment) {
  const LinkGraph* network = links.graphOf(Scope::Rail, Route::Network);
  const LinkGraph* nvlink = links.graphOf(Scope::Rail, Route::Nvlink);
  std::vector<int> bypassed;
  std::vector<int> skipped;
  std::vector<int> loneTrays;
  for (const int node : links.fabric.nodes()) {
    if (links.fabric.domains().has(node) && !ranOn(nvlink, node, 0)) loneTrays.push_back(node);
    if (ranOn(network, node, evidence.nodes[node].gpus() - 1)) continue;
    const bool wasBypassed = !ranOn(network, node, 0) && ranOn(nvlink, node, 0);
    std::vector<int>& list = wasBypassed ? bypassed : skipped;
    list.push_back(node);
  }
  addGapOf(GapKind::NicsBypassed, bypassed, assessment);
  addGapOf(GapKind::RailsOfSomeNodes, skipped, assessment);
  addGapOf(GapKind::NvlinkOfLoneTrays, loneTrays, assessment);
}

bool allPairsMet(const LinkAnalysis& links, int nodeCount) {
  std::vector<bool> met(static_cast<size_t>(nodeCount) * nodeCount);
  int64_t pairs = 0;
  for (const LinkGraph& graph : links.graphs) {
    for (const LinkRun& run : graph.runs()) {
      const size_t index = static_cast<size_t>(std::min(run.from, run.to)) * nodeCount + std::max(run.from, run.to);
      pairs += met[index] ? 0 : 1;
      met[index] = true;
    }
  }
  return pairs >= int64_t{links.fabric.size()} * (links.fabric.size() - 1) / 2;
}

// A leaf with more hosts than all others together cannot send from all of them at once.
void addUnloadedUplinks(const LinkAnalysis& links, Assessment& assessment) {
  const Fabric& fabric = links.fabric;
  if (fabric.tiers().empty()) {
    if (fabric.size() >= 4) assessment.gaps.push_back({GapKind::UplinksWithoutTopology});
    return;
  }
  for (const NodeSet& leaf : fabric.tiers()[0].sets()) {
    const auto members = static_cast<int>(leaf.nodes.size());
    if (4 * (fabric.size() - members) < 3 * members) addGapOf(GapKind::UplinksAtFullLoad, leaf.nodes, assessment);
  }
}

void addNetworkGaps(const LinkAnalysis& links, const Evidence& evidence, Assessment& assessment) {
  const LinkGraph* sends = links.graphOf(Scope::Rail, Route::Network);
  if (sends == nullptr) return;
  addUnloadedUplinks(links, assessment);
  const auto isUnknown = [](const LinkRun& run) {
    return run.measurement->endedWell() && run.measurement->transport->name.empty();
  };
  if (std::any_of(sends->runs().begin(), sends->runs().end(), isUnknown))
    assessment.gaps.push_back({GapKind::UnknownTransport});

  const auto hasLineRate = [](const Node& node) { return node.inventory.lineRate.has_value(); };
  if (std::none_of(evidence.nodes.begin(), evidence.nodes.end(), hasLineRate)) return;
  const auto isOtherNetwork = [](const LinkRun& run) {
    return !run.fault && run.measurement->transport->medium == Medium::OtherNetwork;
  };
  if (!evidence.method.onGpus) {
    assessment.gaps.push_back({GapKind::RdmaOnHostBackend});
  } else if (evidence.method.probeBytes < kSmallestToFillLink) {
    assessment.gaps.push_back({GapKind::LineRateOfSmallProbes});
  } else if (!sends->capacity() && std::any_of(sends->runs().begin(), sends->runs().end(), isOtherNetwork)) {
    assessment.gaps.push_back({GapKind::LineRateOfUnknownNetwork});
  }
}

}  // namespace

void addLinkGaps(const LinkAnalysis& links, const Evidence& evidence, Assessment& assessment) {
  if (!allPairsMet(links, evidence.nodeCount())) assessment.gaps.push_back({GapKind::UnpairedPaths});
  if (evidence.method.source == Source::Logs) return;
  addUncoveredRails(links, evidence, assessment);
  addNetworkGaps(links, evidence, assessment);

  std::set<int> obscured;
  for (const Suspects& suspects : links.suspects) {
    for (const Suspect& suspect : suspects.all()) {
      const auto isByFabric = [&](const LinkRun* run) { return links.fabricFaults.explains(*run); };
      const bool isUnseen =
          suspects.graph().isDirected() && !suspect.wasEverGood && suspect.standing != Standing::Convicted;
      if (isUnseen && std::all_of(suspect.faults.begin(), suspect.faults.end(), isByFabric))
        obscured.insert(suspect.end->node);
    }
  }
  addGapOf(GapKind::HostsBehindCongestion, {obscured.begin(), obscured.end()}, assessment);
}

}  // namespace busbar::cluster
