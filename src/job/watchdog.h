// The thread that ends a job which cannot end by itself: after a failure, a lost process, a signal or a timeout.
// It calls neither NCCL, CUDA nor MPI. The first process writes its files before any process exits, because a launcher
// kills the rest as soon as one has gone.
#pragma once

#include <functional>

#include "job/stall_detector.h"

namespace busbar {

constexpr int kStallWarningSeconds = 60;

class Watchdog {
 public:
  struct Reporter {
    std::function<void(const std::vector<std::string>&)> stalled;  // called in a thread of its own
    std::function<void(const Failure&)> failed;
  };

  // A limit of 0 is none.
  Watchdog(const Progress& progress, Switchboard& switchboard, int limitSeconds, Reporter reporter,
           int warningSeconds = kStallWarningSeconds);
  ~Watchdog();

  void setRoster(Roster roster);

  // From any thread.
  void setLimit(int seconds) { limitSeconds_ = seconds; }

  // A timeout from now on is reported as this failure, which is known to be its cause.
  void blameTimeoutOn(const Failure& cause);

  // From any thread.
  [[noreturn]] void abort(const Failure& failure);

 private:
  void watch();
  void readMessages();
  void checkForStall();
  Failure lossOf(const std::vector<int>& processes);
  void findSilentProcesses();
  Failure chooseCause();
  [[noreturn]] void endAsFirst();
  [[noreturn]] void endAsOther();
  Roster roster();

  const Progress& progress_;
  Switchboard& switchboard_;
  std::atomic<int> limitSeconds_;
  const int warningSeconds_;
  const Reporter reporter_;
  StallDetector detector_;
  bool warned_ = false;

  // Why the job ends, as the watchdog's thread has learnt it.
  std::optional<Failure> own_;
  std::optional<Failure> relayed_;
  std::vector<int> lost_;

  std::mutex mutex_;
  Roster roster_;
  std::optional<Failure> requested_;
  std::optional<Failure> knownCause_;

  Periodic thread_{0.05, [this] { watch(); }};
};

}  // namespace busbar
