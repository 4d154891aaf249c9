#include "cluster/checks/dues.h"

#include <algorithm>

#include "cluster/judge/standards.h"
#include "cluster/model/gates.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

void addDue(const std::string& key, const std::string& subject, const std::set<int>& hosts, const std::string& why,
            Assessment& assessment) {
  Check& check = assessment.checks.emplace_back(Check{key, subject, counted(hosts.size(), "node")});
  check.why = why;
  check.hosts = {hosts.begin(), hosts.end()};
}

void strike(const std::set<int>& judged, std::set<int>& owed) {
  for (const int node : judged) owed.erase(node);
}

void requireGate(const std::string& option, const char* whyNot, const Evidence& evidence, Assessment& assessment) {
  const std::vector<int> probed = evidence.probedNodes();
  std::set<int> owed(probed.begin(), probed.end());
  for (const Check& check : assessment.checks) {
    const auto judged = check.nodesByOption.find(option);
    if (judged != check.nodesByOption.end()) strike(judged->second, owed);
  }
  if (!owed.empty()) addDue("gate", option, owed, whyNot, assessment);
}

void requireGates(const Evidence& evidence, Assessment& assessment) {
  const Criteria& criteria = evidence.criteria;
  for (const Gate* gate : kGates) {
    if (criteria.*gate->value) requireGate(flagOf(*gate), gate->whyUnjudged, evidence, assessment);
  }
  if (isLineShareRaised(criteria))
    requireGate(kLineShareOption, "it takes probes of 64 MiB over RDMA ports of a known rate", evidence, assessment);
  if (criteria.baseline)
    requireGate(kBaselineOption, "it has no figure for this many GPUs, or for these links", evidence, assessment);
}

// In a check, all nodes if there are several. In logs, those that ran with others.
std::set<int> nodesWithNetwork(const Evidence& evidence) {
  const std::vector<int> probed = evidence.probedNodes();
  std::set<int> nodes;
  if (evidence.method.ranProbes()) {
    if (probed.size() > 1) nodes.insert(probed.begin(), probed.end());
    return nodes;
  }
  for (const Measurement& run : evidence.measurements) {
    if (run.nodes.size() > 1) nodes.insert(run.nodes.begin(), run.nodes.end());
  }
  return nodes;
}

void requireNetwork(const Evidence& evidence, Assessment& assessment) {
  std::set<int> owed = nodesWithNetwork(evidence);
  for (const Check& check : assessment.checks) {
    if (check.isOfNetwork) strike(check.judgedNodes, owed);
  }
  if (owed.empty()) return;
  const char* why = "nothing says what it should carry; give --node-gbps, --min-rail-busbw, --baseline or a third node";
  if (!evidence.method.ranProbes())
    why = "nothing says what it should carry; give --node-gbps, or like runs of three different sets of nodes";
  addDue("network", "network between nodes", owed, why, assessment);
}

void requireSomeSpeed(const Evidence& evidence, Assessment& assessment) {
  const std::vector<int> probed = evidence.probedNodes();
  std::set<int> owed(probed.begin(), probed.end());
  for (const Check& check : assessment.checks) strike(check.judgedNodes, owed);
  if (owed.empty() && !probed.empty()) return;
  addDue("speed", "any speed", owed, "no figure has a standard or three peers; give a floor, such as --min-intra-busbw",
         assessment);
}

}  // namespace

void addUnmetDues(const Evidence& evidence, Assessment& assessment) {
  requireGates(evidence, assessment);
  // These two would only repeat a reason that the list already gives.
  if (assessment.verdict() == Verdict::Pass) requireNetwork(evidence, assessment);
  if (assessment.verdict() == Verdict::Pass) requireSomeSpeed(evidence, assessment);
}

}  // namespace busbar::cluster
