#include "cluster/live_check.h"

#include "cluster/execute/job_nodes.h"
#include "cluster/model/names.h"
#include "cluster/report/heading.h"
#include "cluster/report/renderers.h"
#include "cluster/stages/investigation.h"
#include "runtime/console.h"
#include "util/text.h"

namespace busbar::cluster {

void LiveCheck::open(const RunInfo& run, const OutputPaths& paths) {
  const auto lock = lockEvidence();
  run_.emplace().run = run;
  const bool wantsFiles = !paths.record.empty() || !paths.badHosts.empty() || !paths.prometheus.empty();
  if (wantsFiles) files_.emplace(*run_, paths, check_);
  isOpen_ = true;
}

void LiveCheck::expectNodes(std::vector<Node> nodes, int ranksPerProcess) {
  const auto lock = lockEvidence();
  expectedNodes_ = std::move(nodes);
  ranksPerProcess_ = ranksPerProcess;
}

void LiveCheck::judge() {
  if (!check_.evidence.nodes.empty()) check_.assessment = assess(check_.evidence);
  measurementsJudged_ = check_.evidence.measurements.size();
}

void LiveCheck::evidenceChanged() {
  // Past this many measurements it waits for four times as many: judging and saving millions takes seconds.
  constexpr size_t kManyMeasurements = 250'000;
  const auto lock = lockEvidence();
  if (!isOpen_ || !files_ || !judging_.isDue()) return;
  const size_t measurements = check_.evidence.measurements.size();
  if (measurements > kManyMeasurements && measurements < 4 * measurementsJudged_) return;
  const size_t findingsBefore = check_.assessment.findings.size();
  judging_.run([&] { judge(); });
  // A new finding is saved at once: a launcher that loses a process may kill this one without warning.
  if (saving_.isDue() || check_.assessment.findings.size() != findingsBefore) saving_.run([&] { files_->save(); });
}

std::optional<Failure> LiveCheck::conclude() {
  const auto lock = lockEvidence();
  if (isOpen_) {
    judge();
    isConcluded_ = true;
    if (!check_.storedRun) check_.ranToItsEnd = true;
  }
  return failureOfVerdict(check_);
}

void LiveCheck::adopt(StoredCheck stored) {
  const std::string heading = headingOf(stored);
  {
    const auto lock = lockEvidence();
    if (!isOpen_) return;
    check_ = {std::move(stored.evidence), {}, std::move(stored.notes), !stored.cutShort, std::move(stored.run)};
  }
  print(heading);
}

void LiveCheck::progress(const std::string& activity) {
  if (isOpen_) print(progressLine(monotonicSeconds() - start_, activity));
}

void LiveCheck::begin(const RunInfo& run) {
  {
    const auto lock = lockEvidence();
    if (!isOpen_) return;
    if (files_) files_->begin(run);
  }
  print(headingOf(run));
}

void LiveCheck::note(const std::string& text) {
  {
    const auto lock = lockEvidence();
    if (!isOpen_) return;
    check_.notes.push_back(text);
  }
  if (belongsInHeading(text)) print(screenLine("# " + text));
}

// The nodes that the watchdog finds dead become evidence, so that the summary and all files tell of them alike.
void LiveCheck::addLosses(const Failure& failure) {
  const FailureKind kind = failure.kind;
  const bool jobBrokeUp = kind == FailureKind::Lost || kind == FailureKind::Timeout || kind == FailureKind::Signal;
  std::vector<Node>& nodes = check_.evidence.nodes;
  if (nodes.empty() && jobBrokeUp) nodes = expectedNodes_;
  markLostNodes(failure.casualties.deadNodes, ranksPerProcess_, nodes);
}

void LiveCheck::finish(const std::optional<Failure>& failure) {
  auto lock = lockEvidence();
  if (!run_ || hasShownVerdict_) return;
  run_->endTime = std::time(nullptr);
  run_->failure = failure;
  if (failure) addLosses(*failure);
  std::optional<Failure> problem;
  const bool isFirstCall = isOpen_.exchange(false);
  // Whatever cut the check short may have changed the evidence, as by losing a node.
  const bool isJudged = isConcluded_ && (check_.storedRun || !wasCutShort(check_, *run_));
  if (isFirstCall && !isJudged) problem = failureOf([&] { judge(); });
  if (files_) {
    if (auto unwritten = failureOf([&] { files_->finish(failure); })) problem = std::move(unwritten);
  }
  if (problem && !failure) throw Error(*problem);  // it comes back as the failure of the run
  hasShownVerdict_ = true;
  const std::string summary = check_.evidence.nodes.empty() ? "" : renderSummary(check_, *run_);
  lock.unlock();
  if (const auto unprinted = failureOf([&] { print(summary); })) {
    lock.lock();
    hasShownVerdict_ = failure.has_value();  // the files can still take back a pass that nobody saw
    problem = unprinted;
  }
  if (problem) throw Error(*problem);
}

std::string LiveCheck::verdictLine() {
  const auto lock = lockEvidence();
  if (!hasShownVerdict_ || check_.evidence.nodes.empty()) return "";
  return format("Verdict: %s.", name(verdictOf(check_, *run_).value()));
}

}  // namespace busbar::cluster
