// Tells a long set-up from a hang. Among 72 GPUs on NVLink an alltoall makes 4,500 connections for each, and only the
// log shows that NCCL is still at it.
#pragma once

#include <algorithm>
#include <atomic>

#include "job/progress.h"

namespace busbar {

// Times are those of monotonicSeconds(). Any thread may call it.
class ConnectionWatch {
 public:
  explicit ConnectionWatch(Progress& progress) : progress_(progress) {}

  void noteConnection(double now) {
    lastAt_ = now;
    progress_.tick();
  }

  // Whether a wait for NCCL may go on. NCCL logs each connection as it allocates its buffers, and then maps its peers'
  // buffers in silence, which gets as long again.
  bool allowsWaiting(double began, double now, double timeoutSeconds) {
    if (now - began <= timeoutSeconds) return true;
    const double loggingSeconds = std::max(0.0, lastAt_ - began);
    if (now - began > timeoutSeconds + 2 * loggingSeconds) return false;
    progress_.tick();  // the watchdog knows only the plain timeout
    return true;
  }

 private:
  Progress& progress_;
  std::atomic<double> lastAt_ = 0;
};

}  // namespace busbar
