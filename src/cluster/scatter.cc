// Where the repeats of a probe disagree all over the cluster, lagging one's peers proves little.
#include <algorithm>
#include <set>

#include "cluster/stages.h"
#include "cluster/standard.h"
#include "util/text.h"

namespace busbar {
namespace {

class Scatter {
 public:
  Scatter(const Evidence& evidence, Stage stage) {
    std::map<std::pair<std::vector<int>, std::vector<int>>, std::vector<double>> repeats;
    for (const Measurement& run : evidence.measurements) {
      if (run.stage == stage && run.status == ProbeStatus::Ok) repeats[{run.nodes, run.gpus}].push_back(run.busbw);
    }
    size_t repeated = 0;
    std::set<int> affected;
    for (const auto& [probe, figures] : repeats) {
      if (figures.size() < 2) continue;
      ++repeated;
      const auto [worst, best] = std::minmax_element(figures.begin(), figures.end());
      if (*worst >= *best * (1 - evidence.criteria.tolerance)) continue;
      unsteady_.emplace_back(probe.first.begin(), probe.first.end());
      ratios_.push_back(*worst / *best);
      affected.insert(probe.first.begin(), probe.first.end());
    }
    isGeneral_ = 4 * unsteady_.size() >= repeated && 2 * affected.size() >= evidence.nodes.size();
  }

  // The worst run over the best, of a probe among the less steady.
  double swing() const { return quantile(ratios_, 0.25); }

  // A node or path that flaps is at fault, so only the scatter of others excuses it. The suspect may be low by one
  // swing, and its peers' bests high by another.
  bool excuses(const Finding& finding) const {
    const std::set<int> suspects(finding.nodes.begin(), finding.nodes.end());
    const auto isElsewhere = [&](const std::set<int>& nodes) {
      return suspects.empty() || !std::includes(nodes.begin(), nodes.end(), suspects.begin(), suspects.end());
    };
    return isGeneral_ && std::any_of(unsteady_.begin(), unsteady_.end(), isElsewhere) &&
           finding.measured.value() > finding.expected.value() * swing() * swing();
  }

 private:
  std::vector<std::set<int>> unsteady_;  // the nodes of each probe whose repeats differ by more than the tolerance
  std::vector<double> ratios_;
  bool isGeneral_ = false;
};

}  // namespace

void withdrawWhatScatterExplains(const Evidence& evidence, Stage stage, Assessment& assessment) {
  std::vector<Finding>& findings = assessment.findings;
  const auto isInDoubt = [&](const Finding& finding) {
    return finding.onlyLagsPeers && finding.rails.empty() == (stage == Stage::Node);
  };
  if (std::none_of(findings.begin(), findings.end(), isInDoubt)) return;
  const Scatter scatter(evidence, stage);
  const auto withdrawn = std::stable_partition(findings.begin(), findings.end(), [&](const Finding& finding) {
    return !isInDoubt(finding) || !scatter.excuses(finding);
  });
  if (withdrawn == findings.end()) return;
  std::set<std::string> suspects;
  for (auto finding = withdrawn; finding != findings.end(); ++finding) {
    suspects.insert(finding->nodes.empty() ? numbered("rail", finding->rails)
                                           : join(namesOf(finding->nodes, evidence.nodes), "/"));
  }
  findings.erase(withdrawn, findings.end());
  assessment.leftSuspects = true;
  assessment.untested.push_back(format("whether these are slow %s nodes, as repeats of one probe differ by %.0f%%: ",
                                       stage == Stage::Node ? "inside" : "between", 100 * (1 - scatter.swing())) +
                                listSome({suspects.begin(), suspects.end()}) +
                                "; stop other work, or raise -b, -n or --tolerance");
}

}  // namespace busbar
