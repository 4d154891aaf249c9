// A check in progress: its evidence, the lock on it, and its judgement so far. Any thread can end it at any moment.
#pragma once

#include <atomic>
#include <mutex>

#include "cluster/record/stored_check.h"
#include "cluster/report/output.h"
#include "util/clock.h"

namespace busbar::cluster {

// Until it is opened, as in every process but the first, it prints and writes nothing.
class LiveCheck : public RunSink {
 public:
  // Throws if a file cannot be written.
  void open(const RunInfo& run, const OutputPaths& paths);

  // Change it only under lockEvidence(). Read its nodes only so too, as finish() changes them.
  Evidence& evidence() { return check_.evidence; }
  // finish() waits for this lock, so never hold it while waiting for the job or printing. Its holder may call
  // evidenceChanged() and conclude().
  std::unique_lock<std::recursive_mutex> lockEvidence() { return std::unique_lock(mutex_); }

  // These become the evidence's nodes if the job breaks up before the inventory. A refused check has none, and so no
  // verdict.
  void expectNodes(std::vector<Node> nodes, int ranksPerProcess);
  // Call it after the inventory and after every round. It judges and saves only as often as that is cheap.
  void evidenceChanged();
  // Judges the whole evidence. Returns why the check does not pass.
  std::optional<Failure> conclude();

  // For --judge, in place of begin(): the evidence and the run are those of a record.
  void adopt(StoredCheck stored);

  void progress(const std::string& activity);
  void begin(const RunInfo& run) override;
  void warn(const std::string& text) override { note(text); }
  void note(const std::string& text) override;
  // Judges what there is, writes the files and prints the summary. Without conclude() before it, the check was cut
  // short. Once the verdict has been shown, a second call changes nothing.
  void finish(const std::optional<Failure>& failure) override;
  // After finish(). "" if it showed none.
  std::string verdictLine();

 private:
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

  void judge();
  void addLosses(const Failure& failure);

  const double start_ = monotonicSeconds();
  std::atomic<bool> isOpen_ = false;  // from open() until finish()
  std::recursive_mutex mutex_;        // for all that follows
  JudgedCheck check_{Evidence()};     // spelled out, or GCC 12 takes its baseline for uninitialised
  std::vector<Node> expectedNodes_;
  int ranksPerProcess_ = 1;
  std::optional<RunReport> run_;     // once it has been opened
  std::optional<CheckFiles> files_;  // if any is wanted
  Rationed judging_;
  Rationed saving_;
  size_t measurementsJudged_ = 0;
  bool isConcluded_ = false;
  bool hasShownVerdict_ = false;
};

}  // namespace busbar::cluster
