#include "benchmark/soak_log.h"

#include <algorithm>

namespace busbar {

SoakLog::SoakLog(double duration, double stallSeconds, uint64_t size)
    : duration_(duration),
      stallSeconds_(stallSeconds),
      intervalSeconds_(std::clamp(duration / 10, 1.0, 10.0)),
      secondsLeft_(duration) {
  result_.size = size;
}

void SoakLog::passEnded(double now) {
  ++result_.passes;
  noteSilenceUntil(now);
}

void SoakLog::noteSilenceUntil(double now) {
  const double silence = now - lastPassAt_;
  if (silence > result_.longestStallSeconds) {
    result_.longestStallSeconds = silence;
    result_.longestStallAt = lastPassAt_;
  }
  if (silence > stallSeconds_) {
    stalledSeconds_ += silence;
    idleSeconds_ += silence - stallSeconds_;
  }
  lastPassAt_ = now;
}

void SoakLog::add(const SoakPart& part) {
  result_.bytesChecked += static_cast<double>(part.check.bytesChecked);
  result_.wrong += part.check.wrong;
  const std::optional<WrongData>& wrong = part.check.first;
  if (wrong && (!result_.firstWrong || wrong->soakPass < result_.firstWrong->soakPass)) result_.firstWrong = wrong;
  Moved& moved = movedByGroup_[part.group];
  moved.busBytes += part.timedBusBytes;
  moved.seconds += part.timedSeconds;
}

void SoakLog::threadsMet(double now, const std::vector<std::vector<SoakPart>>& parts) {
  noteSilenceUntil(now);
  for (const std::vector<SoakPart>& process : parts) {
    for (const SoakPart& part : process) add(part);
  }
  result_.seconds = now;
  secondsLeft_ = duration_ + idleSeconds_ - now;
  // A scrap of an interval at the end would rest on too few passes, so the one before takes it in.
  const bool roomForAnother = secondsLeft_ >= intervalSeconds_ / 2;
  if (isOver() || (now - intervalStart_ >= intervalSeconds_ && roomForAnother)) closeInterval();
}

// Nothing moves in a stall: 400 GB/s with 6 of 10 seconds stalled is 160.
void SoakLog::closeInterval() {
  const double seconds = result_.seconds - intervalStart_;
  const double running = std::max(0.0, 1 - stalledSeconds_ / seconds);
  std::optional<SoakInterval> slowest;
  for (const auto& [group, moved] : movedByGroup_) {
    const double busbw = moved.seconds > 0 ? moved.busBytes / moved.seconds / 1e9 * running : 0;
    if (!slowest || busbw < slowest->busbw) slowest = SoakInterval{intervalStart_, seconds, busbw, group};
  }
  result_.intervals.push_back(slowest.value());
  intervalStart_ = result_.seconds;
  stalledSeconds_ = 0;
  movedByGroup_.clear();
}

}  // namespace busbar
