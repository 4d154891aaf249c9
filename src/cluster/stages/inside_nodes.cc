// An all-reduce inside every node. It runs again if one is slow, and then the suspects' GPUs run in pairs.
#include <numeric>

#include "cluster/judge/gpu_search.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/node_standings.h"
#include "cluster/judge/rung.h"
#include "cluster/judge/small_probes.h"
#include "cluster/stages/pairing/matchings.h"
#include "cluster/stages/stage.h"

namespace busbar::cluster::inside_nodes {
namespace {

// One more than it takes to believe it: among 1,024 nodes, three slow runs in a row happen by chance.
constexpr int kRunsOfSlowNode = kSlowRunsToBelieve + 1;
// They give every GPU two partners or more.
constexpr int kGpuPairRounds = 3;

// Good nodes run again too: that takes no longer, and shows how steady the figures are.
std::vector<Round> everyNodeOnce(const Evidence& evidence) {
  Round round;
  for (const int node : evidence.probedNodes()) {
    std::vector<int> gpus(evidence.nodes[node].ranks.size());
    std::iota(gpus.begin(), gpus.end(), 0);
    if (gpus.size() > 1) round.probes.push_back(allReduceInside(node, gpus));
  }
  if (round.probes.empty()) return {};
  return {round};
}

// The suspects, and up to three good nodes to compare their pairs of GPUs with.
std::vector<Round> gpuPairRounds(const NodePeers& peers) {
  constexpr size_t kControls = 3;
  std::vector<int> suspects;
  std::vector<int> controls;
  for (const auto& [node, standing] : peers.nodes) {
    if (standing.fault) suspects.push_back(node);
    if (!standing.fault && controls.size() < kControls) controls.push_back(node);
  }
  // With two GPUs there is only the one pair.
  if (peers.gpus <= 2 || suspects.empty() || peers.shareFault()) return {};
  // With insert(), g++ 13 warns of an overflow that cannot happen.
  for (const int control : controls) suspects.push_back(control);
  std::vector<Round> rounds(kGpuPairRounds);
  for (int turn = 0; turn < kGpuPairRounds; ++turn) {
    for (const int node : suspects) {
      for (const auto& [first, second] : roundRobin(peers.gpus, turn * roundsToMeetAll(peers.gpus) / kGpuPairRounds))
        rounds[turn].probes.push_back(allReduceInside(node, {first, second}));
    }
  }
  return rounds;
}

std::vector<Round> plan(const Evidence& evidence) {
  const int done = evidence.roundsOf(Scope::Node);
  if (done == 0) return everyNodeOnce(evidence);
  if (isGpuPair(evidence.measurements.back(), evidence)) return {};
  std::vector<Round> search;
  for (const NodePeers& peers : findNodeStandings(evidence)) {
    const auto isSlow = [](const auto& node) { return node.second.fault == Symptom::Slow; };
    const auto missesFloor = [&](const auto& node) {
      return !node.second.fault && peers.threshold.missesFloor(node.second.series.best());
    };
    if (done < kRunsOfSlowNode && std::any_of(peers.nodes.begin(), peers.nodes.end(), isSlow))
      return everyNodeOnce(evidence);
    if (done < kSlowRunsToBelieve && std::any_of(peers.nodes.begin(), peers.nodes.end(), missesFloor))
      return everyNodeOnce(evidence);
    const std::vector<Round> rounds = gpuPairRounds(peers);
    search.resize(std::max(search.size(), rounds.size()));
    for (size_t turn = 0; turn < rounds.size(); ++turn)
      search[turn].probes.insert(search[turn].probes.end(), rounds[turn].probes.begin(), rounds[turn].probes.end());
  }
  return search;
}

Finding findingOf(const NodeStanding& standing, const NodePeers& peers, const Evidence& evidence) {
  Finding finding = standing.series.findingOf(*standing.fault);
  if (!standing.series.failure()) finding.comparison = peers.threshold.compare(standing.series.best());
  if (standing.fault == Symptom::Transport && evidence.criteria.requiredTransport == RequiredTransport::P2p)
    finding.pattern = Pattern::MissesRequired;
  return finding;
}

void judgeTogether(const NodePeers& peers, const Evidence& evidence, Assessment& assessment) {
  const NodeStanding& first = peers.nodes.begin()->second;
  if (peers.shareFault()) assessment.findings.push_back(findingOf(first, peers, evidence));
  if (peers.figures.empty()) return;
  Rung& rung = assessment.ladder.emplace_back(rungOf(Level::InsideNodes, first.series.example(), peers.figures));
  rung.nodes = static_cast<int>(peers.nodes.size());
  rung.gpus = peers.gpus;
}

// A node's runs, of all tests.
struct NodeRecord {
  std::optional<Finding> worst{};
  uint64_t bytes = 0;  // of its operations
  int runs = 0;
  int faultyRuns = 0;
  bool isWithinJitter = true;
  bool hasPeers = false;  // in a test in which it has a fault
};

std::map<int, NodeRecord> recordsOf(const std::vector<NodePeers>& all, const Evidence& evidence) {
  std::map<int, NodeRecord> records;
  for (const NodePeers& peers : all) {
    if (peers.shareFault()) continue;
    for (const auto& [node, standing] : peers.nodes) {
      const Series& series = standing.series;
      NodeRecord& record = records[node];
      record.runs += series.runs;
      if (!standing.fault) continue;
      record.hasPeers |= peers.nodes.size() > 1;
      record.faultyRuns += series.failure() ? series.failures : series.runs;
      record.isWithinJitter &= standing.fault == Symptom::Slow && !peers.threshold.missesFloor(series.best()) &&
                               series.best() > peers.threshold.peers() * peers.swing * peers.swing;
      if (record.worst && *standing.fault <= record.worst->symptom) continue;
      record.worst = findingOf(standing, peers, evidence);
      record.bytes = bytesOf(series.example(), evidence);
    }
  }
  return records;
}

// Further than the timings of one log ever are by chance.
bool isFarBehind(const Finding& finding) {
  constexpr double kShareByChance = 0.7;
  return finding.comparison->measured < kShareByChance * finding.comparison->expected;
}

void judgeEach(const std::vector<NodePeers>& all, const Evidence& evidence, Assessment& assessment) {
  const bool fromLogs = !evidence.method.ranProbes();
  std::map<int, std::vector<int>> badGpus = findBadGpus(evidence);
  Gap unconfirmed{GapKind::Unconfirmed, {}, {}, Scope::Node};
  Gap jitter{GapKind::Jitter, {}, {}, Scope::Node};
  for (auto& [node, record] : recordsOf(all, evidence)) {
    if (!record.worst) continue;
    Finding& finding = *record.worst;
    const bool isSlow = finding.symptom == Symptom::Slow;
    finding.component = {badGpus[node].empty() ? ComponentKind::Host : ComponentKind::Gpu, {node}, "", badGpus[node]};
    // Logs cannot be run again, and one that failed may have been cancelled. A second log confirms the first.
    finding.blamed = fromLogs ? record.faultyRuns >= 2 || finding.symptom == Symptom::WrongData
                              : !isSlow || record.faultyRuns >= kSlowRunsToBelieve;
    // Only a node that is alone has a fault for missing a floor. Its baseline or its other GPUs must be its peers.
    const bool hasPeers = record.hasPeers || !badGpus[node].empty();
    if (isSlow && !hasPeers && finding.comparison->reference != Reference::Baseline) continue;
    if (record.isWithinJitter) {
      jitter.nodes.push_back(node);
    } else if (finding.blamed || !isSlow || (fromLogs && record.runs == 1 && isFarBehind(finding))) {
      spareIfTooSmall(record.bytes, finding);
      assessment.findings.push_back(finding);
    } else if (record.runs > record.faultyRuns) {
      assessment.warnings.push_back(finding);
    } else {
      unconfirmed.nodes.push_back(node);
    }
  }
  for (const Gap& gap : {unconfirmed, jitter}) {
    if (!gap.nodes.empty()) assessment.gaps.push_back(gap);
  }
}

void judge(const Evidence& evidence, Assessment& assessment) {
  const std::vector<NodePeers> all = findNodeStandings(evidence);
  if (std::all_of(evidence.nodes.begin(), evidence.nodes.end(), [](const Node& node) { return node.gpus() == 1; }))
    assessment.gaps.push_back({GapKind::InsideSingleGpu});
  judgeEach(all, evidence, assessment);
  for (const NodePeers& peers : all) judgeTogether(peers, evidence, assessment);
}

}  // namespace

extern const Stage kStage{plan, judge};

}  // namespace busbar::cluster::inside_nodes
