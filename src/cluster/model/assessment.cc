#include "cluster/model/assessment.h"

#include <set>
#include <stdexcept>

namespace busbar::cluster {

const Check& Assessment::check(std::string_view key) const {
  for (const Check& each : checks) {
    if (each.key == key) return each;
  }
  throw std::logic_error("there is no check named " + std::string(key));
}

Verdict Assessment::verdict() const {
  std::set<Result> results;
  for (const Check& each : checks) results.insert(each.result);
  if (results.count(Result::Failed) > 0 || !findings.empty()) return Verdict::Fail;
  const bool someHold = results.count(Result::Passed) + results.count(Result::Warned) > 0;
  return someHold && results.count(Result::NotJudged) == 0 ? Verdict::Pass : Verdict::Inconclusive;
}

std::vector<int> Assessment::blamedNodes() const {
  std::set<int> blamed;
  for (const Finding& finding : findings) {
    if (finding.blamed) blamed.insert(finding.component.nodes.begin(), finding.component.nodes.end());
  }
  return {blamed.begin(), blamed.end()};
}

}  // namespace busbar::cluster
