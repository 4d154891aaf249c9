#include "cluster/checks/gpu_judge.h"

#include <algorithm>

#include "cluster/checks/gpu_findings.h"
#include "cluster/judge/node_design.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

class GpuJudge {
 public:
  GpuJudge(const GpuRules& rules, const Evidence& evidence, Assessment& assessment, Check& check)
      : rules_(rules), evidence_(evidence), assessment_(assessment), check_(check) {
    for (const GpuStanding& standing : standings_) {
      if (standing.canBeJudged()) judged_.push_back(&standing);
    }
    std::stable_sort(judged_.begin(), judged_.end(),
                     [](const GpuStanding* a, const GpuStanding* b) { return a->figure() > b->figure(); });
  }

  void run() {
    check_.over = counted(standings_.size(), "GPU");
    check_.metric = metricOf(rules_.test);
    addGpuFailures(rules_.test, evidence_, assessment_);
    listWhatWasLeftOut();
    if (!judged_.empty()) judgeSpeeds();
    if (check_.result != Result::Failed) requireFigures();
    heedFindings([&](const Finding& finding) { return isAboutGpuTest(finding, rules_.test); }, assessment_, check_);
  }

 private:
  void listWhatWasLeftOut() {
    std::map<std::string, std::set<int>> nodesByReason;
    std::set<int> unfilled;
    for (const GpuStanding& standing : standings_) {
      if (standing.runs == 0 && standing.leftOut != nullptr)
        nodesByReason[standing.leftOut->result.detail].insert(standing.id.node);
      if (rules_.test == GpuTest::Memory && standing.best != nullptr && !standing.best->result.filledMemory)
        unfilled.insert(standing.id.node);
    }
    const auto addGap = [&](const std::string& subject, const std::set<int>& nodes, const std::string& why) {
      assessment_.gaps.push_back({GapKind::GpuTest, {nodes.begin(), nodes.end()}, {}, Scope::Gpu, subject, why});
    };
    for (const auto& [reason, nodes] : nodesByReason) addGap(check_.subject, nodes, reason);
    if (!unfilled.empty()) addGap("most of the GPU memory", unfilled, "another process or the host itself uses it");
  }

  void requireFigures() {
    std::set<int> busy;
    std::set<int> unmeasured;
    for (const GpuStanding& standing : standings_) {
      if (standing.isBusy) busy.insert(standing.id.node);
      if (standing.best == nullptr && standing.leftOut == nullptr) unmeasured.insert(standing.id.node);
    }
    if (!busy.empty()) return leaveUnjudged(busy, "another process uses a GPU of ", evidence_, check_);
    if (!unmeasured.empty()) return leaveUnjudged(unmeasured, "figures lack for ", evidence_, check_);
    if (judged_.empty()) check_.setResult(Result::DoesNotApply, "it could run on no GPU");
  }

  void judgeSpeeds() {
    const GpuStanding& middle = *judged_[judged_.size() / 2];
    check_.figures = Figures{middle.figure(), judged_.back()->figure(), judged_.size()};
    std::vector<Finding> failures;
    std::vector<Finding> warnings;
    std::set<int> unconfirmed;
    bool allAreHeld = true;
    for (const GpuStanding* standing : judged_) {
      allAreHeld &= noteWhatWasJudged(*standing);
      const std::optional<Comparison> failure = standing->failureOf(standing->figure());
      if (failure && standing->runs < rules_.runsToBelieve()) {
        unconfirmed.insert(standing->id.node);
      } else if (failure) {
        failures.push_back(findingOf(*standing, *failure));
      } else if (const std::optional<Comparison> warning = standing->warningOf(standing->figure())) {
        warnings.push_back(findingOf(*standing, *warning));
        warnings.back().blamed = false;
      }
    }
    for (const Finding& finding : joinedByCause(failures, evidence_)) assessment_.findings.push_back(finding);
    for (const Finding& warning : joinedByCause(warnings, evidence_)) assessment_.warnings.push_back(warning);

    if (!failures.empty()) return setHeld(Result::Failed, failures.back().comparison.value(), check_);
    if (!unconfirmed.empty()) return leaveUnjudged(unconfirmed, "too few runs rule out chance on ", evidence_, check_);
    if (!warnings.empty()) return setHeld(Result::Warned, warnings.back().comparison.value(), check_);
    if (!allAreHeld) return check_.setResult(Result::Measured, rules_.whyNoStandard);
    const std::optional<Comparison> outside = middle.standard.compare(middle.figure());
    const std::optional<Comparison> peers = middle.ofPeers.compare(middle.figure());
    setHeld(Result::Passed, peers && (!outside || peers->limit > outside->limit) ? *peers : outside.value(), check_);
    if (!outside) check_.why += format("; only peers judge it, as %s", rules_.whyNoStandard);
  }

  // Returns whether anything holds it.
  bool noteWhatWasJudged(const GpuStanding& standing) {
    const int node = standing.id.node;
    for (const Limit& limit : standing.standard.limits()) {
      // Where there are links, whoever gives a baseline means those too.
      const bool hasNoLinks = evidence_.nodeCount() == 1 && evidence_.nodes[node].gpus() == 1;
      if (!limit.option.empty() && hasNoLinks) check_.nodesByOption[limit.option].insert(node);
    }
    const bool isHeld = standing.standard.decides(standing.figure()) || standing.peers >= kFewestPeers;
    // A board is rented for its NVLink too, so good GPUs alone must not pass it.
    const bool usesNvlink =
        nvlinksOf(evidence_.nodes[node]) && evidence_.nodes[node].gpus() > 1 && !evidence_.method.ranksShareGpus;
    if (isHeld && !usesNvlink) check_.judgedNodes.insert(node);
    return isHeld;
  }

  // Where all are near a limit, it is chance which of them miss it.
  bool isItsOwnFault(const GpuStanding& standing, const Comparison& miss) const {
    if (miss.reference == Reference::Peers) return true;
    if (miss.reference == Reference::Baseline && evidence_.nodeCount() == 1) return true;
    return standing.figure() < kApartShare * standing.usual && kApartShare * standing.usual >= miss.limit;
  }

  static bool isFineAlone(const GpuStanding& standing) {
    const double alone = standing.alone->result.figure.value();
    return !standing.failureOf(alone) && (standing.failureOf(standing.figure()) || !standing.warningOf(alone));
  }

  Finding findingOf(const GpuStanding& standing, const Comparison& miss) const {
    Finding finding = findingOfGpu(Symptom::Slow, rules_.test, standing.id);
    finding.comparison = miss;
    finding.runs = standing.runs;
    finding.blamed = isItsOwnFault(standing, miss);
    if (rules_.test == GpuTest::HostLink) {
      const GpuResult& copies = standing.best->result;
      finding.detail = figureText(copies.toGpu) + " to the GPU and " + figureText(copies.fromGpu) + " from it";
    } else if (standing.alone != nullptr && isFineAlone(standing)) {
      finding.blamed = false;
      finding.pattern = Pattern::OnlyTogether;
    }
    heedGpuSetting(rules_.test, evidence_, finding);
    return finding;
  }

  const GpuRules& rules_;
  const Evidence& evidence_;
  Assessment& assessment_;
  Check& check_;
  const std::vector<GpuStanding> standings_ = gpuStandingsOf(rules_, evidence_);
  std::vector<const GpuStanding*> judged_;  // the fastest first
};

}  // namespace

std::string exemptionOfGpuTests(const Evidence& evidence) {
  if (!evidence.method.ranProbes()) return kNotInLogs;
  return evidence.method.testsGpus ? "" : "the GPUs were not tested by themselves";
}

void judgeGpuTest(const GpuRules& rules, const Evidence& evidence, Assessment& assessment, Check& check) {
  GpuJudge(rules, evidence, assessment, check).run();
}

}  // namespace busbar::cluster
