// An all-reduce inside every node. Suspects run it again, and then their GPUs run in pairs.
#include "cluster/gpu_search.h"
#include "cluster/stages.h"
#include "cluster/track.h"
#include "util/text.h"

namespace busbar {
namespace {

// The nodes with one number of GPUs and one transport.
struct NodePeers {
  std::vector<int> nodes;
  std::vector<double> bests;
  Standard standard;

  bool allMissFloor() const { return nodes.size() > 1 && standard.peersMissFloor(); }
};

class NodeStandings {
 public:
  explicit NodeStandings(const Evidence& evidence) : evidence_(evidence) {
    for (const Measurement& run : evidence.measurements) {
      if (run.stage == Stage::Node && !isGpuPair(run, evidence.nodes)) tracks[run.nodes[0]].add(run);
    }
    std::map<int, std::vector<double>> grades;
    for (const auto& [node, track] : tracks) {
      NodePeers& alike = peers[keyOf(node)];
      alike.nodes.push_back(node);
      if (track.best() > 0) alike.bests.push_back(track.best());
      grades[evidence.nodes[node].gpus()].push_back(track.transport().grade());
    }
    for (auto& [key, alike] : peers) judge(key.first, alike, upperQuartile(grades[key.first]));
  }

  const NodePeers& peersOf(int node) const { return peers.at(keyOf(node)); }

  std::map<int, Track> tracks;
  std::map<std::pair<int, std::string>, NodePeers> peers;

 private:
  std::pair<int, std::string> keyOf(int node) const {
    return {evidence_.nodes[node].gpus(), tracks.at(node).transport().label()};
  }

  void judge(int gpus, NodePeers& alike, double usualGrade) {
    const Criteria& criteria = evidence_.criteria;
    alike.standard = Standard(alike.bests, criteria.tolerance);
    alike.standard.addOption("--min-intra-busbw", criteria.minIntraBusbw);
    const auto baseline = criteria.baseline.insideNode.find(gpus);
    if (baseline != criteria.baseline.insideNode.end()) alike.standard.addBaseline(baseline->second);
    for (const int node : alike.nodes) {
      Track& track = tracks.at(node);
      const int grade = track.transport().grade();
      track.judge(alike.standard, grade > 0 && grade < usualGrade);
      if (!track.fault && alike.nodes.size() == 1 && alike.standard.missesFloor(track.best()))
        track.fault = FindingKind::Slow;
    }
  }

  const Evidence& evidence_;
};

// An error in every node is one of the set-up, which they share.
bool failsEverywhere(const NodeStandings& standings) {
  return standings.tracks.size() > 1 &&
         std::all_of(standings.tracks.begin(), standings.tracks.end(),
                     [](const auto& node) { return node.second.fault == FindingKind::Hang; });
}

const char* nodeStep(FindingKind kind) {
  if (kind == FindingKind::Slow)
    return "Exclude the host; look at nvidia-smi nvlink -s, its clocks, and other work that runs there.";
  if (kind == FindingKind::Transport)
    return "Compare nvidia-smi topo -p2p r and the NCCL_P2P_* settings with those of a good host.";
  return "Exclude the host; look for Xid errors in its kernel log, and check Fabric Manager.";
}

Finding nodeFinding(const Evidence& evidence, const NodeStandings& standings, int node, const std::vector<int>& gpus) {
  const Track& track = standings.tracks.at(node);
  Finding finding{*track.fault, {node}, true, "", nodeStep(*track.fault), gpus};
  finding.summary =
      "host " + evidence.nodes[node].name + (gpus.empty() ? "" : ", " + numbered("GPU", gpus)) + ", inside the node: ";
  if (track.fault == FindingKind::Slow) {
    finding.summary += standings.peersOf(node).standard.explain(track.best(), finding);
  } else if (track.fault == FindingKind::Transport) {
    finding.measured = track.best();
    finding.summary +=
        track.transport().label() + " at " + rateText(track.best()) + " GB/s, where its peers have a better transport";
  } else {
    finding.summary += describeFailure(*track.worst, track.failures, track.runs);
  }
  return finding;
}

void blameNodes(const Evidence& evidence, const NodeStandings& standings, Assessment& assessment) {
  if (failsEverywhere(standings)) {
    const Track& first = standings.tracks.begin()->second;
    assessment.findings.push_back(
        {FindingKind::Hang,
         {},
         false,
         "all nodes, inside the node: " + describeFailure(*first.worst, first.failures, first.runs),
         "Run all_reduce_perf in one node with NCCL_DEBUG=WARN; suspect the image or the settings."});
    return;
  }
  std::map<int, std::vector<int>> badGpus = findBadGpus(evidence);
  for (const auto& [node, track] : standings.tracks) {
    if (!track.fault) continue;
    if (track.isBelievable()) assessment.findings.push_back(nodeFinding(evidence, standings, node, badGpus[node]));
    assessment.leftSuspects |= !track.isBelievable();
  }
}

void assessNodePeers(const Evidence& evidence, const NodeStandings& standings, const NodePeers& alike,
                     Assessment& assessment) {
  if (alike.bests.empty()) return;
  const Track& first = standings.tracks.at(alike.nodes[0]);
  const std::string scope =
      counted(alike.bests.size(), "node") + " of " + counted(evidence.nodes[alike.nodes[0]].gpus(), "GPU");
  assessment.figures.push_back({Stage::Node, "all_reduce", scope, first.transport().label(), quantile(alike.bests, 0),
                                quantile(alike.bests, 0.5)});
  if (alike.bests.size() > 1 || alike.standard.hasFloor()) {
    assessment.judgedSomeSpeed = true;
  } else {
    assessment.untested.push_back("the speed inside " + evidence.nodes[alike.nodes[0]].name +
                                  ", which has no peer; give --min-intra-busbw or --baseline");
  }
  if (!alike.allMissFloor() || first.runs < kSlowRunsToBelieve) return;
  Finding finding{FindingKind::Slow};
  finding.summary = "all nodes, inside the node: " + alike.standard.explain(alike.standard.peers(), finding);
  finding.nextStep =
      "No one node is at fault. Check Fabric Manager, NCCL_P2P_* and NCCL_NVLS_ENABLE, and that the floor suits this "
      "-b.";
  assessment.findings.push_back(finding);
}

// The suspects, and up to three good nodes to compare their pairs of GPUs with.
std::vector<int> nodesToSearch(const Evidence& evidence, const NodeStandings& standings) {
  constexpr size_t kControls = 3;
  std::vector<int> suspects;
  std::vector<int> controls;
  for (const auto& [node, track] : standings.tracks) {
    if (!canSearchGpus(evidence.nodes[node])) continue;
    if (track.fault) suspects.push_back(node);
    if (!track.fault && controls.size() < kControls) controls.push_back(node);
  }
  if (suspects.empty() || failsEverywhere(standings)) return {};
  suspects.insert(suspects.end(), controls.begin(), controls.end());
  return suspects;
}

}  // namespace

Round planNodeRound(const Evidence& evidence) {
  const NodeStandings standings(evidence);
  const int done = evidence.roundsOf(Stage::Node);
  Round round;
  // A retest can raise the peers' figure and so make new suspects, but not for ever.
  for (int node = 0; node < evidence.nodeCount() && done < 2 * kSlowRunsWanted; ++node) {
    if (evidence.nodes[node].gpus() < 2) continue;
    int wanted = 1;
    if (done > 0 && standings.peersOf(node).allMissFloor()) wanted = kSlowRunsToBelieve;
    if (done > 0 && standings.tracks.at(node).fault == FindingKind::Slow) wanted = kSlowRunsWanted;
    if (done == 0 || standings.tracks.at(node).runs < wanted) round.push_back({Stage::Node, {node}, {}});
  }
  return round.empty() ? planGpuSearch(evidence, nodesToSearch(evidence, standings)) : round;
}

void assessNodes(const Evidence& evidence, Assessment& assessment) {
  const NodeStandings standings(evidence);
  if (standings.tracks.empty()) {
    const bool single =
        std::all_of(evidence.nodes.begin(), evidence.nodes.end(), [](const Node& node) { return node.gpus() < 2; });
    assessment.untested.emplace_back(single ? "the links inside nodes, as each node has one rank"
                                            : "the links inside nodes");
    return;
  }
  blameNodes(evidence, standings, assessment);
  for (const auto& [key, alike] : standings.peers) assessNodePeers(evidence, standings, alike, assessment);
}

}  // namespace busbar
