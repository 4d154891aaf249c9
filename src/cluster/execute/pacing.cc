#include "cluster/execute/pacing.h"

#include <algorithm>
#include <cmath>

namespace busbar::cluster {

std::vector<int> iterationsForEqualTime(const std::vector<double>& secondsPerOperation, int typicalIterations) {
  // Ranks start up to a millisecond apart, which must not show in a figure.
  constexpr double kLeastSeconds = 0.1;
  // Over TCP one operation can take this long, and more of them would tell no more.
  constexpr double kMostSeconds = 0.5;
  constexpr double kFewest = 2;
  constexpr double kMost = 1000;  // about what a stream takes before enqueueing blocks
  if (secondsPerOperation.empty()) return {};
  std::vector<double> sorted = secondsPerOperation;
  std::sort(sorted.begin(), sorted.end());
  const double seconds = std::clamp(typicalIterations * sorted[(sorted.size() - 1) / 2], kLeastSeconds, kMostSeconds);
  std::vector<int> iterations;
  iterations.reserve(sorted.size());
  for (const double each : secondsPerOperation) {
    iterations.push_back(static_cast<int>(std::clamp(std::round(seconds / each), kFewest, kMost)));
  }
  return iterations;
}

double secondsUnderLoad(double secondsOfRepeat, double secondsOfFastest) {
  constexpr double kSlowestUnderLoad = 4;
  return std::min(secondsOfRepeat, kSlowestUnderLoad * secondsOfFastest);
}

// All links idle during a report, which takes a third of a second with 8,192 processes. But with rare reports the
// others idle for long while one pair works off its repeats in a dip.
int repeatsUntilNextReport(double secondsPerRepeat, double secondsLeft) {
  constexpr double kSecondsBetweenReports = 1.5;
  constexpr double kMostRepeats = 100;
  const double repeats = std::round(std::min(secondsLeft, kSecondsBetweenReports) / secondsPerRepeat);
  return static_cast<int>(std::clamp(repeats, 1.0, kMostRepeats));
}

}  // namespace busbar::cluster
