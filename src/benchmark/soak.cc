#include <algorithm>

#include "benchmark/soak_log.h"
#include "benchmark/worker.h"
#include "measure/checked_run.h"
#include "util/clock.h"

namespace busbar {
namespace {

// Goes round the benchmark's cases for ever, through the placements that -O allows and that can be checked.
class CaseCycle {
 public:
  explicit CaseCycle(const Benchmark& benchmark) : benchmark_(benchmark), size_(benchmark.sizes.first) {}

  Case trial() const { return benchmark_.variants[variant_].withSize(size_); }
  bool inPlace() const { return inPlace_; }
  bool onlyInPlace() const { return !rccl_.runs(false); }

  void advance() {
    inPlace_ = !inPlace_ && rccl_.runs(true) && !benchmark_.collective.is(kNoCheckInPlace);
    if (inPlace_) return;
    inPlace_ = onlyInPlace();
    const std::optional<uint64_t> next = benchmark_.sizes.after(size_);
    size_ = next.value_or(benchmark_.sizes.first);
    if (!next) variant_ = (variant_ + 1) % benchmark_.variants.size();
  }

 private:
  const Benchmark& benchmark_;
  const RcclOptions& rccl_ = benchmark_.options.part<RcclOptions>();
  size_t variant_ = 0;
  uint64_t size_;
  bool inPlace_ = onlyInPlace();
};

// A healthy pass is a few operations with their fill and check, so it takes far less than this.
double stallSeconds(const Scoreboard& sweep) { return 1 + 10 * sweep.longestTime / 1e6; }

class SoakRun {
 public:
  SoakRun(Benchmark& benchmark, int thread, RankBatch& batch) : benchmark_(benchmark), thread_(thread), batch_(batch) {}

  SoakResult run() {
    for (uint64_t passes = 1; passes > 0; passes = threads_.broadcast(thread_, passesUntilNextMeeting())) {
      SoakPart mine{benchmark_.group};
      // However long the cycle, every interval gets its rate.
      if (cycle_.trial().bytes != largest_) pass(cycle_.trial().withSize(largest_), cycle_.onlyInPlace(), mine);
      for (; passes > 0; --passes, cycle_.advance()) pass(cycle_.trial(), cycle_.inPlace(), mine);
      const auto parts = threads_.gather(thread_, mine);
      if (parts.empty()) continue;
      log_.threadsMet(elapsed(), parts);
      benchmark_.sink.soakProgress(log_.result());
    }
    return log_.result();
  }

 private:
  double elapsed() const { return monotonicSeconds() - start_; }

  void pass(const Case& trial, bool inPlace, SoakPart& mine) {
    if (thread_ == 0) benchmark_.job.progress().enter("soak of " + describe(benchmark_.collective, trial));
    batch_.select(trial, inPlace);
    // No more operations than windows, so that there is no lead-in and every operation is checked.
    const RunPlan plan{std::min(kBurstOperations, batch_.windows()), trial.bytes == largest_};
    CheckedRun run = runChecked(batch_, plan, settings_, hooks_);
    log_.passEnded(elapsed());
    if (plan.timed && run.seconds <= stallSeconds_) {
      mine.timedBusBytes += batch_.busBytes() * static_cast<double>(run.checked);
      mine.timedSeconds += run.seconds;
    }
    if (run.check.first) {
      run.check.first->soakPass = log_.result().passes;
      firstError_.announce(*run.check.first);
    }
    mine.check.add(run.check);
  }

  // The job meets a few times a second. Only the answer of the reporting thread counts.
  uint64_t passesUntilNextMeeting() const {
    constexpr double kSecondsBetweenMeetings = 0.25;
    const SoakResult& soFar = log_.result();
    if (log_.isOver() || soFar.seconds == 0) return 0;
    const auto passes = static_cast<double>(soFar.passes);
    const double fitting = passes / soFar.seconds * std::min(kSecondsBetweenMeetings, log_.secondsLeft());
    // Early passes are small ones and say little about later ones, so the count at most doubles.
    return static_cast<uint64_t>(std::clamp(fitting, 1.0, passes));
  }

  Benchmark& benchmark_;
  int thread_;
  RankBatch& batch_;
  ThreadGroup& threads_ = benchmark_.threadGroup;
  const MeasureSettings settings_ = measureSettings(benchmark_.options);
  const MeasureHooks hooks_ = meetings(threads_, thread_);
  const double duration_ = benchmark_.options.soakSeconds.value();
  // Only the reporting thread has seen the whole sweep.
  const uint64_t largest_ = threads_.broadcast(thread_, thread_ == 0 ? benchmark_.scoreboard.largestRequest : 0);
  const double stallSeconds_ = threads_.broadcast(thread_, thread_ == 0 ? stallSeconds(benchmark_.scoreboard) : 0);
  CaseCycle cycle_{benchmark_};
  FirstError firstError_{benchmark_.job};
  SoakLog log_{duration_, stallSeconds_, largest_};
  const double start_ = monotonicSeconds();
};

}  // namespace

SoakResult soak(Benchmark& benchmark, int thread, RankBatch& batch) { return SoakRun(benchmark, thread, batch).run(); }

}  // namespace busbar
