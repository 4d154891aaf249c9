#include "cluster/judge/node_standings.h"

#include "cluster/judge/gpu_search.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"
#include "cluster/judge/transports.h"

namespace busbar::cluster {
namespace {

Threshold thresholdOf(const NodePeers& peers, const Evidence& evidence) {
  std::vector<double> bests;
  for (const auto& [node, standing] : peers.nodes) {
    if (standing.series.best() > 0) bests.push_back(standing.series.best());
  }
  const Criteria& criteria = evidence.criteria;
  Threshold threshold(bests.empty() ? 0 : upperQuartile(bests), criteria.tolerance);
  threshold.holdTo(standardInsideNode(peers.nodes.begin()->second.series.example(), evidence), bests);
  return threshold;
}

double swingOfNodes(const NodePeers& peers, double tolerance) {
  std::vector<double> swings;
  for (const auto& [node, standing] : peers.nodes) {
    const Series& series = standing.series;
    if (series.slowest < (1 - tolerance) * series.best()) swings.push_back(series.slowest / series.best());
  }
  return swings.size() >= 2 && 2 * swings.size() >= peers.nodes.size() ? quantile(swings, 0.25) : 1;
}

void judgeNodes(NodePeers& peers, const Evidence& evidence) {
  peers.threshold = thresholdOf(peers, evidence);
  peers.swing = swingOfNodes(peers, evidence.criteria.tolerance);
  std::map<Interned<Transport>, int64_t> transports;
  for (const auto& [node, standing] : peers.nodes) ++transports[standing.series.example().transport];
  const Transport* usual = usualTransport(transports);
  const bool needsPeerAccess = evidence.criteria.requiredTransport == RequiredTransport::P2p;
  for (auto& [node, standing] : peers.nodes) {
    const Series& series = standing.series;
    const Transport& transport = *series.example().transport;
    const bool missesFloorAlone = peers.nodes.size() == 1 && peers.threshold.missesFloor(series.best());
    if (series.failure()) {
      standing.fault = series.failure();
    } else if (isWeaker(transport, usual) ||
               (needsPeerAccess && !transport.name.empty() && !meets(transport, RequiredTransport::P2p))) {
      standing.fault = Symptom::Transport;
    } else if (peers.threshold.isSlow(series.best()) || missesFloorAlone) {
      standing.fault = Symptom::Slow;
    }
  }
}

}  // namespace

bool NodePeers::shareFault() const {
  const auto allHave = [&](Symptom symptom) {
    return std::all_of(nodes.begin(), nodes.end(), [&](const auto& node) { return node.second.fault == symptom; });
  };
  return nodes.size() > 1 && (allHave(Symptom::Hang) || allHave(Symptom::Transport));
}

std::vector<NodePeers> findNodeStandings(const Evidence& evidence) {
  std::map<std::tuple<Text, Text, int, std::string>, NodePeers> byKind;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Node || isGpuPair(run, evidence)) continue;
    const auto gpus = static_cast<int>(run.gpus.size());
    NodePeers& peers = byKind[{run.test, run.setting, gpus, evidence.nodes[run.nodes[0]].model()}];
    peers.gpus = gpus;
    peers.nodes[run.nodes[0]].series.add(run);
    if (run.endedWell()) peers.figures.push_back(run.busbw());
  }
  std::vector<NodePeers> all;
  for (auto& [kind, peers] : byKind) judgeNodes(all.emplace_back(std::move(peers)), evidence);
  return all;
}

}  // namespace busbar::cluster
