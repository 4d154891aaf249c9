// Adds up what the threads of a soak report, and divides its time into intervals. It reads no clock.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "measure/data_check.h"
#include "model/results.h"

namespace busbar {

// What one thread did between two meetings.
struct SoakPart {
  int group = 0;
  CheckResult check{};
  // Of the passes at the largest size, less any that stalled.
  double timedBusBytes = 0;
  double timedSeconds = 0;

  BUSBAR_FIELDS(group, check, timedBusBytes, timedSeconds)
};

// Times are seconds since the soak began.
class SoakLog {
 public:
  // A time without a finished pass is a stall if it is longer than `stallSeconds`. The rate is that at `size` bytes.
  SoakLog(double duration, double stallSeconds, uint64_t size);

  void passEnded(double now);
  // `parts` is by process, then thread.
  void threadsMet(double now, const std::vector<std::vector<SoakPart>>& parts);

  // Of the time under load. What a stall lasts beyond `stallSeconds` is not, as the job may have been suspended.
  double secondsLeft() const { return secondsLeft_; }
  bool isOver() const { return secondsLeft_ <= 0; }
  const SoakResult& result() const { return result_; }

 private:
  struct Moved {
    double busBytes = 0;
    double seconds = 0;
  };

  void add(const SoakPart& part);
  void noteSilenceUntil(double now);
  void closeInterval();

  double duration_;
  double stallSeconds_;
  double intervalSeconds_;
  SoakResult result_;
  double secondsLeft_;  // at the last meeting
  double idleSeconds_ = 0;
  double lastPassAt_ = 0;  // or the last meeting, which also shows that the job moves

  // Of the open interval.
  double intervalStart_ = 0;
  double stalledSeconds_ = 0;
  std::map<int, Moved> movedByGroup_;
};

}  // namespace busbar
