#include "cluster/report/output.h"

#include <atomic>

#include "cluster/record/stored_check.h"
#include "cluster/report/renderers.h"
#include "cluster/stages/investigation.h"
#include "runtime/console.h"
#include "runtime/file_sink.h"
#include "util/text.h"

namespace busbar::cluster {

// Its files read the evidence, so every change is saved at once, by the thread that holds the evidence's lock.
class CheckFiles : public FileSink<RunSink, RunReport> {
 public:
  using FileSink::FileSink;

  void saveNow() {
    update([](RunReport& /*unchanged*/) {}, true);
  }
};

// Keeps a task that recurs to a twentieth of the time.
class Rationed {
 public:
  bool isDue() const { return monotonicSeconds() >= next_; }

  template <typename Task>
  void run(const Task& task) {
    const double start = monotonicSeconds();
    task();
    next_ = start + 20 * (monotonicSeconds() - start);
  }

 private:
  double next_ = 0;
};

namespace {

// The small files come first, as a launcher may not wait for the record.
std::vector<ReportFile<RunReport>> filesAt(const OutputPaths& paths, const JudgedCheck& check) {
  std::vector<ReportFile<RunReport>> files;
  const auto add = [&](const char* option, const std::string& path, const ReportFile<RunReport>::Render& render) {
    if (!path.empty()) files.emplace_back(OutputFile(option, path), render);
  };
  add("--bad-hosts", paths.badHosts, [&check](const RunReport&, const TextOut& out) { out(renderBadHosts(check)); });
  add("--prometheus", paths.prometheus,
      [&check](const RunReport& run, const TextOut& out) { out(renderPrometheus(check, run)); });
  add("--record", paths.record, [&check](const RunReport& run, const TextOut& out) { renderRecord(check, run, out); });
  return files;
}

std::string storedRunLine(const StoredCheck& stored) {
  std::string line = "# Judging a record of " + counted(stored.evidence.nodes.size(), "node") + " and " +
                     counted(stored.evidence.measurements.size(), "measurement");
  if (const std::string time = stored.run["start_time"].asString(); !time.empty()) line += ", begun " + time;
  line = screenLine(line);
  if (!stored.evidence.method.onGpus) line += "# Backend: host. CPU memory and TCP; no GPU and no NCCL was tested.\n";
  return line;
}

}  // namespace

struct ClusterOutput::State {
  void judge() {
    if (!check.evidence.nodes.empty()) check.assessment = assess(check.evidence);
    measurementsJudged = check.evidence.measurements.size();
  }

  const double start = monotonicSeconds();
  std::atomic<bool> isOpen = false;  // from open() until finish()
  std::recursive_mutex mutex;        // for all that follows
  JudgedCheck check;
  std::optional<RunReport> run;       // once it has been opened
  std::unique_ptr<CheckFiles> files;  // null if there are none
  Rationed judging;
  Rationed saving;
  size_t measurementsJudged = 0;
  bool isConcluded = false;
  bool hasShownVerdict = false;
};

ClusterOutput::ClusterOutput() : state_(std::make_unique<State>()) {}
ClusterOutput::~ClusterOutput() = default;

void ClusterOutput::open(const RunInfo& run, const OutputPaths& paths) {
  const auto lock = lockEvidence();
  state_->run.emplace().run = run;
  std::vector<ReportFile<RunReport>> files = filesAt(paths, state_->check);
  if (!files.empty()) state_->files = std::make_unique<CheckFiles>(*state_->run, std::move(files));
  state_->isOpen = true;
}

Evidence& ClusterOutput::evidence() { return state_->check.evidence; }

std::unique_lock<std::recursive_mutex> ClusterOutput::lockEvidence() { return std::unique_lock(state_->mutex); }

void ClusterOutput::evidenceChanged() {
  // Past this many measurements it waits for four times as many: judging and saving millions takes seconds.
  constexpr size_t kManyMeasurements = 250'000;
  const auto lock = lockEvidence();
  State& state = *state_;
  if (!state.isOpen || !state.files || !state.judging.isDue()) return;
  const size_t measurements = state.check.evidence.measurements.size();
  if (measurements > kManyMeasurements && measurements < 4 * state.measurementsJudged) return;
  const size_t findingsBefore = state.check.assessment.findings.size();
  state.judging.run([&] { state.judge(); });
  // A new finding is saved at once: a launcher that loses a process may kill this one without warning.
  if (state.saving.isDue() || state.check.assessment.findings.size() != findingsBefore)
    state.saving.run([&] { state.files->saveNow(); });
}

std::optional<Failure> ClusterOutput::conclude() {
  const auto lock = lockEvidence();
  State& state = *state_;
  if (state.isOpen) {
    state.judge();
    state.isConcluded = true;
    if (!state.check.storedRun) state.check.ranToItsEnd = true;
  }
  return failureOfVerdict(state.check);
}

void ClusterOutput::adopt(StoredCheck stored) {
  RunInfo thisRun;  // its backend is not the record's
  const std::string heading = identityLines(thisRun) + storedRunLine(stored);
  {
    const auto lock = lockEvidence();
    if (!state_->isOpen) return;
    state_->check = {std::move(stored.evidence), {}, std::move(stored.notes), !stored.cutShort, std::move(stored.run)};
  }
  print(heading);
}

void ClusterOutput::progress(const std::string& activity) {
  if (state_->isOpen) print(format("# %6.1f s  %s\n", monotonicSeconds() - state_->start, activity.c_str()));
}

void ClusterOutput::begin(const RunInfo& run) {
  {
    const auto lock = lockEvidence();
    if (!state_->isOpen) return;
    if (state_->files) state_->files->begin(run);
  }
  const std::string nccl = ncclVersionText(run.versions.nccl);
  const std::string gpu = run.ranks.empty() ? "" : run.ranks[0].device.model + ", ";
  print(identityLines(run) + (nccl.empty() ? ""
                                           : comments({gpu + builtFor().library + " " + nccl + ", " +
                                                       builtFor().runtime + " " + run.versions.cuda})));
}

void ClusterOutput::warn(const std::string& text) { note(text); }

void ClusterOutput::note(const std::string& text) {
  const auto lock = lockEvidence();
  if (state_->isOpen) state_->check.notes.push_back(text);
}

void ClusterOutput::finish(const std::optional<Failure>& failure) {
  auto lock = lockEvidence();
  State& state = *state_;
  if (!state.run || state.hasShownVerdict) return;
  state.run->endTime = std::time(nullptr);
  state.run->failure = failure;
  std::optional<Failure> problem;
  const bool isFirstCall = state.isOpen.exchange(false);
  // Whatever cut the check short may have changed the evidence, as by losing a node.
  const bool isJudged = state.isConcluded && (state.check.storedRun || !wasCutShort(state.check, *state.run));
  if (isFirstCall && !isJudged) problem = failureOf([&] { state.judge(); });
  if (state.files) {
    if (auto unwritten = failureOf([&] { state.files->finish(failure); })) problem = std::move(unwritten);
  }
  if (problem && !failure) throw Error(*problem);  // it comes back as the failure of the run
  state.hasShownVerdict = true;
  const std::string summary = state.check.evidence.nodes.empty() ? "" : renderSummary(state.check, *state.run);
  lock.unlock();
  if (const auto unprinted = failureOf([&] { print(summary); })) {
    lock.lock();
    state.hasShownVerdict = failure.has_value();  // the files can still take back a pass that nobody saw
    problem = unprinted;
  }
  if (problem) throw Error(*problem);
}

}  // namespace busbar::cluster
