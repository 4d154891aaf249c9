// Decides whether the job as a whole has stopped. The first process asks the others, but only while it stands still
// itself, so a healthy run sends nothing. The others watch the first. Used by the watchdog's thread alone.
#pragma once

#include "job/diagnosis.h"
#include "job/switchboard.h"

namespace busbar {

class StallDetector {
 public:
  StallDetector(const Progress& progress, Switchboard& switchboard) : progress_(progress), switchboard_(switchboard) {}

  // Moves the clock on, and asks others if that is due.
  void update();
  void handle(const Message& message);

  // The job's state, if nothing has moved for this long.
  std::optional<Stall> stalledFor(int seconds) const;

  // Asks at once. silent() is then those who have yet to answer.
  void callRoll();
  std::vector<int> silent() const { return {silent_.begin(), silent_.end()}; }

 private:
  struct Status {
    Position position;
    double idleSeconds = 0;

    BUSBAR_FIELDS(position, idleSeconds)
  };
  struct Answer {
    Position position;
    double heardAt = 0;
  };

  bool isFirst() const { return switchboard_.rank() == 0; }
  double askInterval() const;

  const Progress& progress_;
  Switchboard& switchboard_;
  double wallClock_ = 0;
  double now_ = 0;  // leaves out the time for which this process was suspended
  uint64_t ticks_ = 0;
  double movedAt_ = 0;
  double askedAt_ = 0;
  double othersMovedAt_ = 0;  // for the others: when the first process was last heard
  std::map<int, Answer> answers_;
  std::set<int> silent_;
};

}  // namespace busbar
