// The all-reduce over all GPUs of each node.
#include <algorithm>

#include "cluster/checks/parts.h"
#include "cluster/judge/gpu_search.h"
#include "cluster/judge/standards.h"
#include "util/text.h"

namespace busbar::cluster::checks::inside_nodes {
namespace {

std::vector<int> nodesOfSeveralGpus(const Evidence& evidence) {
  std::vector<int> nodes = evidence.probedNodes();
  const auto hasOne = [&](int node) { return evidence.nodes[node].gpus() < 2; };
  nodes.erase(std::remove_if(nodes.begin(), nodes.end(), hasOne), nodes.end());
  return nodes;
}

std::string exemption(const Evidence& evidence) {
  if (!evidence.method.ranProbes()) return kNotInLogs;
  return nodesOfSeveralGpus(evidence).empty() ? "no node has two ranks" : "";
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  Parts parts(Metric::Busbw, evidence);
  for (const int node : nodesOfSeveralGpus(evidence)) parts.owe({node});
  PartsRules rules;
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Node || isGpuPair(run, evidence)) continue;
    parts.add({run.nodes[0]}, run);
    if (rules.whyNoStandard.empty()) rules.whyNoStandard = whyNotHeldToNvlink(run, evidence);
  }
  parts.holdTo([&](const Measurement& run) { return standardInsideNode(run, evidence); });
  rules.isAboutIt = [](const Finding& finding) { return finding.scope == Scope::Node && isOfSpeed(finding); };
  rules.canExplain = [](const Finding& finding) { return finding.scope == Scope::Node && !finding.inventory; };
  check.over = counted(parts.all().size(), "node");
  judgeParts(parts, rules, evidence, assessment, check);
  heedDoubts(Scope::Node, assessment, check);
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace busbar::cluster::checks::inside_nodes
