#include "cluster/checks/check_kind.h"

#include <algorithm>

#include "util/text.h"

namespace busbar::cluster {

void heedFindings(const FindingTest& isAboutIt, const Assessment& assessment, Check& check) {
  std::set<int> hosts(check.hosts.begin(), check.hosts.end());
  for (const Finding& finding : assessment.findings) {
    if (!isAboutIt(finding)) continue;
    if (check.result != Result::Failed) {
      check.setResult(Result::Failed, kSeeFindings);
      check.held.reset();
      hosts.clear();
    }
    hosts.insert(finding.component.nodes.begin(), finding.component.nodes.end());
  }
  check.hosts = {hosts.begin(), hosts.end()};
  const std::vector<Finding>& warnings = assessment.warnings;
  if (check.result != Result::Passed || std::none_of(warnings.begin(), warnings.end(), isAboutIt)) return;
  check.setResult(Result::Warned, check.why.empty() ? "see the warnings" : check.why + "; see the warnings");
}

bool isOfSpeed(const Finding& finding) {
  const bool isOfSoak = finding.symptom == Symptom::Unsteady && finding.scope == Scope::Duplex;
  return !isOfSoak && (finding.symptom == Symptom::Slow || finding.symptom == Symptom::Unsteady);
}

std::string derivationOf(const Comparison& held) {
  const double multiple = held.limit / held.expected;
  if (held.limit == held.expected) return *held.derivation;
  if (multiple == 0.5) return "half of " + *held.derivation;
  return (multiple > 1 ? format("%.3g times ", multiple) : format("%.0f%% of ", 100 * multiple)) + *held.derivation;
}

void setHeld(Result result, const Comparison& held, Check& check) {
  check.held = held;
  check.setResult(result, derivationOf(held));
}

void leaveUnjudged(const std::set<int>& hosts, const std::string& why, const Evidence& evidence, Check& check) {
  check.hosts = {hosts.begin(), hosts.end()};
  check.held.reset();
  check.setResult(Result::NotJudged, why + listSome(namesOf(check.hosts, evidence.nodes), 4));
}

Component componentOf(const std::set<int>& nodes, bool isOfLinks, const Evidence& evidence) {
  const std::vector<int> members(nodes.begin(), nodes.end());
  if (members.size() == 1) return {ComponentKind::Host, members};
  if (members.size() == 2 && isOfLinks) return {ComponentKind::Pair, members};
  if (members.empty() || members.size() >= evidence.probedNodes().size()) return {ComponentKind::Cluster};
  return {ComponentKind::Group, members};
}

}  // namespace busbar::cluster
