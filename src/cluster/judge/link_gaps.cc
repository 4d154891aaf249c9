#include <algorithm>

#include "cluster/judge/link_summary.h"
#include "model/expectations.h"

namespace busbar::cluster {
namespace {

// What the runs between nodes touched.
struct Coverage {
  explicit Coverage(const Evidence& evidence) : overNetwork(evidence.nodes.size()), overNvlink(evidence.nodes.size()) {
    std::vector<bool> met;
    for (const Measurement& run : evidence.measurements) {
      if (!run.isBetweenTwoNodes()) continue;
      met.resize(evidence.nodes.size() * evidence.nodes.size());
      const auto [a, b] = std::minmax(run.nodes[0], run.nodes[1]);
      const size_t pair = a * evidence.nodes.size() + b;
      if (!met[pair]) ++pairs;
      met[pair] = true;
      if (run.scope != Scope::Rail) continue;
      const bool isOverNetwork = routeOf(run) == Route::Network;
      int& rails = (isOverNetwork ? overNetwork : overNvlink)[run.nodes[0]];
      rails = std::max(rails, run.gpus[0] + 1);
      if (isOverNetwork && run.endedWell()) transports.insert(run.transport);
    }
  }

  int64_t pairs = 0;
  std::vector<int> overNetwork;  // by node: how many of its rails
  std::vector<int> overNvlink;
  std::set<Interned<Transport>> transports;  // of the network
};

void addGapOf(GapKind kind, std::vector<int> nodes, Assessment& assessment) {
  std::sort(nodes.begin(), nodes.end());
  if (!nodes.empty()) assessment.gaps.push_back({kind, std::move(nodes)});
}

void addUncoveredRails(const Coverage& coverage, const Evidence& evidence, const Fabric& fabric,
                       Assessment& assessment) {
  std::vector<int> bypassed;
  std::vector<int> skipped;
  std::vector<int> loneTrays;
  for (const int node : fabric.nodes()) {
    if (fabric.domains().has(node) && coverage.overNvlink[node] == 0) loneTrays.push_back(node);
    if (coverage.overNetwork[node] == evidence.nodes[node].gpus()) continue;
    const bool wasBypassed = coverage.overNetwork[node] == 0 && coverage.overNvlink[node] > 0;
    (wasBypassed ? bypassed : skipped).push_back(node);
  }
  addGapOf(GapKind::NicsBypassed, bypassed, assessment);
  addGapOf(GapKind::RailsOfSomeNodes, skipped, assessment);
  addGapOf(GapKind::NvlinkOfLoneTrays, loneTrays, assessment);
}

// A switch with more hosts than all others together cannot send from all of them at once.
void addUnloadedUplinks(const Fabric& fabric, Assessment& assessment) {
  if (fabric.tiers().empty()) {
    if (fabric.size() >= 4) assessment.gaps.push_back({GapKind::UplinksWithoutTopology});
    return;
  }
  std::set<std::vector<int>> unloaded;  // a pod may have only one leaf
  for (const Partition& tier : fabric.tiers()) {
    for (const NodeSet& under : tier.sets()) {
      const auto members = static_cast<int>(under.nodes.size());
      if (4 * (fabric.size() - members) < 3 * members) unloaded.insert(under.nodes);
    }
  }
  for (const std::vector<int>& hosts : unloaded) addGapOf(GapKind::UplinksAtFullLoad, hosts, assessment);
}

void addTransportGaps(const Coverage& coverage, const Evidence& evidence, Assessment& assessment) {
  std::set<Medium> media;
  for (const Interned<Transport>& transport : coverage.transports) {
    if (transport->name.empty()) assessment.gaps.push_back({GapKind::UnknownTransport});
    media.insert(transport->medium);
  }
  const auto hasLineRate = [](const Node& node) { return node.inventory.lineRate.has_value(); };
  if (std::none_of(evidence.nodes.begin(), evidence.nodes.end(), hasLineRate)) return;
  if (!evidence.method.onGpus) {
    assessment.gaps.push_back({GapKind::RdmaOnHostBackend});
  } else if (evidence.method.probeBytes < kSmallestToFillLink) {
    assessment.gaps.push_back({GapKind::LineRateOfSmallProbes});
  } else if (media.count(Medium::Rdma) == 0 && media.count(Medium::OtherNetwork) > 0) {
    assessment.gaps.push_back({GapKind::LineRateOfUnknownNetwork});
  }
}

}  // namespace

void addLinkGaps(const Evidence& evidence, const Fabric& fabric, Assessment& assessment) {
  const Coverage coverage(evidence);
  if (evidence.nodeCount() == 1 && evidence.roundsOf(Scope::Loop) == 0)
    assessment.gaps.push_back({GapKind::NetworkOfOneNode});
  const std::optional<Baseline>& baseline = evidence.criteria.baseline;
  if (fabric.size() > 1 && baseline && !baseline->railOverNetwork && !baseline->railOverNvlink)
    assessment.gaps.push_back({GapKind::BaselineWithoutLinks});
  if (coverage.pairs == 0) return;
  if (coverage.pairs < int64_t{fabric.size()} * (fabric.size() - 1) / 2)
    assessment.gaps.push_back({GapKind::UnpairedPaths});
  if (!evidence.method.ranProbes()) return;
  addUncoveredRails(coverage, evidence, fabric, assessment);
  if (coverage.transports.empty()) return;
  addUnloadedUplinks(fabric, assessment);
  addTransportGaps(coverage, evidence, assessment);
}

}  // namespace busbar::cluster
