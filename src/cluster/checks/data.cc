// Every probe, and every run in a log, must end, and with the right data.
#include <algorithm>

#include "cluster/checks/check_kind.h"
#include "cluster/judge/lists.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/series.h"
#include "util/text.h"

namespace busbar::cluster::checks::data {
namespace {

std::string exemption(const Evidence& evidence) {
  const std::vector<int> probed = evidence.probedNodes();
  const bool hasOneRank = probed.size() == 1 && evidence.nodes[probed[0]].gpus() == 1;
  return hasOneRank && evidence.method.ranProbes() ? "there is only one rank" : "";
}

bool isAboutIt(const Finding& finding) {
  return finding.scope != Scope::Gpu && (finding.symptom == Symptom::Hang || finding.symptom == Symptom::WrongData);
}

bool explains(const Finding& finding, const Measurement& run) {
  const bool canCause = run.status == ProbeStatus::WrongData
                            ? finding.symptom == Symptom::WrongData
                            : finding.symptom != Symptom::WrongData && finding.symptom != Symptom::Slow;
  return canCause && finding.pattern != Pattern::Miscabled && isAllOrOverlaps(finding.component.nodes, run.nodes);
}

// A loop may hang on a healthy fabric, whose rails are not joined.
bool isFinalFailure(const Measurement& run) {
  return run.status == ProbeStatus::WrongData || (!run.endedWell() && run.scope != Scope::Loop);
}

// What the stages put down to nobody, one finding for each symptom.
void addUnexplainedFailures(const Evidence& evidence, Assessment& assessment) {
  struct Failures {
    Series series;
    std::set<int> nodes;
  };
  std::map<bool, Failures> byWrongData;
  for (const Measurement& run : evidence.measurements) {
    if (!isFinalFailure(run)) continue;
    const auto explainsIt = [&](const Finding& finding) { return explains(finding, run); };
    if (std::any_of(assessment.findings.begin(), assessment.findings.end(), explainsIt)) continue;
    Failures& failures = byWrongData[run.status == ProbeStatus::WrongData];
    failures.series.add(run);
    failures.nodes.insert(run.nodes.begin(), run.nodes.end());
  }
  for (const auto& [isWrongData, failures] : byWrongData) {
    const Measurement& run = failures.series.example();
    Finding finding = failures.series.findingOf(failures.series.failure().value());
    finding.component = componentOf(failures.nodes, run.nodes.size() == 2, evidence);
    if (run.scope == Scope::Cluster && evidence.method.ranProbes()) {
      finding.component = {ComponentKind::Cluster};
      finding.ranks = ranksOf(run.nodes, evidence);
      finding.withoutCulprits = !assessment.blamedNodes().empty();
    }
    assessment.findings.push_back(finding);
  }
}

// The host that prints an error may only have lost its partner. So it is blamed if that happened twice, and it ended
// no run well while others did.
void addFailedLogs(const Evidence& evidence, Assessment& assessment) {
  std::set<int> ranWell;
  for (const Measurement& run : evidence.measurements) {
    if (run.endedWell()) ranWell.insert(run.nodes.begin(), run.nodes.end());
  }
  std::map<std::set<int>, std::vector<const FailedRun*>> byHosts;
  for (const FailedRun& run : evidence.failedRuns) byHosts[{run.nodes.begin(), run.nodes.end()}].push_back(&run);
  for (const auto& [hosts, runs] : byHosts) {
    const FailedRun& worst = **std::max_element(
        runs.begin(), runs.end(), [](const FailedRun* a, const FailedRun* b) { return a->status < b->status; });
    Finding finding{worst.status == ProbeStatus::WrongData ? Symptom::WrongData : Symptom::Hang};
    finding.component = componentOf(hosts, false, evidence);
    finding.pattern = Pattern::FailedLog;
    finding.scope = Scope::Cluster;
    finding.runs = finding.failures = static_cast<int64_t>(runs.size());
    finding.detail = startsWith(worst.detail, worst.log) ? worst.detail : worst.log + ": " + worst.detail;
    finding.blamed = hosts.size() == 1 && runs.size() > 1 && !ranWell.empty() && ranWell.count(*hosts.begin()) == 0;
    assessment.findings.push_back(finding);
  }
}

void judge(const Evidence& evidence, Assessment& assessment, Check& check) {
  addFailedLogs(evidence, assessment);
  addUnexplainedFailures(evidence, assessment);
  const std::deque<Measurement>& runs = evidence.measurements;
  const char* noun = evidence.method.ranProbes() ? "probe" : "run";
  check.over = counted(runs.size() + evidence.failedRuns.size(), noun);
  const auto failed = std::count_if(runs.begin(), runs.end(), [](const Measurement& run) { return !run.endedWell(); });
  if (runs.empty()) {
    check.why = "nothing ran";
  } else if (failed == 0) {
    check.setResult(Result::Passed, evidence.method.ranProbes() ? "all ended, with no wrong data"
                                                                : "all ended, and none reports wrong data");
  } else {
    check.setResult(assessment.findings.empty() ? Result::Warned : Result::Failed, counted(failed, noun) + " failed");
  }
  heedFindings(isAboutIt, assessment, check);
}

}  // namespace

extern const CheckKind kCheck{exemption, judge};

}  // namespace busbar::cluster::checks::data
