// The burn-in must have loaded every node, for as long as was asked.
#include "cluster/checks/check_kind.h"
#include "util/text.h"

namespace busbar::cluster::checks::soak {
namespace {

std::string exemption(const Evidence& evidence) {
  return evidence.method.soakSeconds > 0 || evidence.soak ? "" : "--soak was not given";
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  const double asked = evidence.method.soakSeconds;
  const std::vector<int> probed = evidence.probedNodes();
  check.over = counted(probed.size(), "node");
  if (probed.size() < 2) {
    check.why = "--soak takes two nodes; for one, use all_reduce_perf --soak";
    return;
  }
  const SoakLog log = evidence.soak.value_or(SoakLog{});
  for (const int node : probed) {
    if (log.nodes.empty() || log.nodes[node].meetings == 0) check.hosts.push_back(node);
  }
  if (log.seconds < asked) {
    check.why = format("--soak loaded the links for %.3g s of %g", log.seconds, asked);
  } else if (!check.hosts.empty()) {
    check.why = "--soak was too short to reach " + listSome(namesOf(check.hosts, evidence.nodes), 4);
  } else {
    check.setResult(Result::Passed, format("no node kept dipping in %.0f s under load", log.seconds));
  }
  heedFindings([](const Finding& finding) { return finding.symptom == Symptom::Unsteady && !isOfSpeed(finding); },
               assessment, check);
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace busbar::cluster::checks::soak
