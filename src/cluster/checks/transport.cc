// The way that the data took. The stages find a node whose way is worse than its peers'; this judges the usual one.
#include <algorithm>

#include "cluster/checks/check_kind.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/standards.h"
#include "util/text.h"

namespace busbar::cluster::checks::transport {
namespace {

// The runs that took one transport, inside nodes or else out of them.
struct Use {
  const Measurement* example = nullptr;
  std::vector<bool> hasNode{};
};
using Uses = std::map<Interned<Transport>, Use>;

Uses usesOf(const Evidence& evidence, bool isInsideNodes) {
  Uses uses;
  for (const Measurement& run : evidence.measurements) {
    const bool isInside = run.nodes.size() == 1 && run.scope != Scope::Loop;
    // The collectives of a check take the ways that its other probes took.
    const bool isRepeat = run.scope == Scope::Cluster && evidence.method.ranProbes();
    const bool metNoNic = run.scope == Scope::Loop && !run.transport->isNetwork();  // NCCL kept it inside the node
    if (!run.endedWell() || isInside != isInsideNodes || isRepeat || metNoNic) continue;
    Use& use = uses[run.transport];
    if (use.example == nullptr) use = {&run, std::vector<bool>(evidence.nodes.size())};
    for (const int node : run.nodes) use.hasNode[node] = true;
  }
  return uses;
}

std::set<int> nodesOf(const Use& use) {
  std::set<int> nodes;
  for (int node = 0; node < static_cast<int>(use.hasNode.size()); ++node) {
    if (use.hasNode[node]) nodes.insert(node);
  }
  return nodes;
}

bool isAboutIt(const Finding& finding) { return finding.symptom == Symptom::Transport; }

Finding findingOf(const Use& use, Pattern pattern, const Evidence& evidence) {
  const Measurement& run = *use.example;
  Finding finding{Symptom::Transport, componentOf(nodesOf(use), run.nodes.size() == 2, evidence), false, pattern};
  finding.scope = run.scope;
  finding.test = run.test;
  finding.transport = run.transport;
  finding.comparison = {Metric::Busbw, run.busbw(), run.busbw()};
  return finding;
}

// A stage that found some node's transport at fault has said more.
void failFor(const Use& use, Pattern pattern, const Evidence& evidence, Assessment& assessment) {
  const auto saysMore = [&](const Finding& finding) {
    const bool isOfPorts = finding.inventory && finding.scope == Scope::Rail;
    return isAboutIt(finding) || (isOfPorts && pattern != Pattern::MissesRequired);
  };
  if (std::none_of(assessment.findings.begin(), assessment.findings.end(), saysMore))
    assessment.findings.push_back(findingOf(use, pattern, evidence));
}

// Returns whether the transport is not what such boards are sold with.
bool judgeUsualNetwork(const Uses& uses, const Evidence& evidence, Assessment& assessment) {
  bool usesSockets = false;
  for (const auto& [transport, use] : uses) {
    const Measurement& run = *use.example;
    const bool isOfBoards = evidence.method.onGpus && !contains(restrictionOf(run, evidence), kSharedGpu) &&
                            boardOf(evidence.nodes[run.nodes[0]]) != nullptr;
    if (transport->medium != Medium::Tcp || !isOfBoards || isNetworkDeclared(evidence.criteria)) continue;
    usesSockets = true;
    failFor(use, Pattern::PlainSockets, evidence, assessment);
  }
  const auto hasGpuDirect = [](const auto& use) { return use.first->gpuDirect; };
  if (std::any_of(uses.begin(), uses.end(), hasGpuDirect)) return usesSockets;
  for (const auto& [transport, use] : uses) {
    if (transport->medium == Medium::Rdma && transport->showsGpuDirect)
      assessment.warnings.push_back(findingOf(use, Pattern::NoGpuDirect, evidence));
  }
  return usesSockets;
}

// Returns the nodes of which no run shows whether they meet --require-transport.
std::set<int> judgeRequired(const Uses& uses, const Evidence& evidence, Assessment& assessment) {
  const RequiredTransport required = evidence.criteria.requiredTransport;
  const std::vector<int> probed = evidence.probedNodes();
  std::set<int> unknown(probed.begin(), probed.end());
  for (const auto& [transport, use] : uses) {
    if (!canTell(*transport, required)) continue;
    for (const int node : nodesOf(use)) unknown.erase(node);
    const bool tookNvlinkInstead = required != RequiredTransport::P2p && !transport->isNetwork();
    if (!tookNvlinkInstead && !meets(*transport, required)) failFor(use, Pattern::MissesRequired, evidence, assessment);
  }
  return unknown;
}

std::string exemption(const Evidence& evidence) {
  const bool leavesNode = evidence.probedNodes().size() > 1 || evidence.method.canLoopNics;
  return leavesNode || evidence.criteria.requiredTransport != RequiredTransport::Any ? "" : kOnlyOneNode;
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  const RequiredTransport required = evidence.criteria.requiredTransport;
  const Uses network = usesOf(evidence, false);
  const Uses judged = required == RequiredTransport::P2p ? usesOf(evidence, true) : network;
  std::vector<std::string> labels;
  for (const auto& [transport, use] : judged) {
    if (!transport->name.empty()) labels.push_back(transport->label());
  }
  check.over = counted(evidence.probedNodes().size(), "node");
  check.setResult(Result::Passed, join(labels));
  if (labels.empty()) check.setResult(Result::DoesNotApply, "no run shows it");

  if (required != RequiredTransport::Any) {
    const std::set<int> unknown = judgeRequired(judged, evidence, assessment);
    check.hosts = {unknown.begin(), unknown.end()};
    if (!unknown.empty()) {
      check.setResult(Result::NotJudged, required == RequiredTransport::P2p
                                             ? "--require-transport needs a run inside each node that shows it"
                                             : "--require-transport needs a run over the network that shows it");
    }
  }
  if (judgeUsualNetwork(network, evidence, assessment)) check.setResult(Result::Failed, kSeeFindings);
  heedFindings(isAboutIt, assessment, check);
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace busbar::cluster::checks::transport
