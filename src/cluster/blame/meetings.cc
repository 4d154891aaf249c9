#include "cluster/blame/meetings.h"

#include <algorithm>

namespace busbar::cluster::blame {

float Meeting::bestShare(int rail) const {
  float best = -1;
  forRuns(*this, rail, kAllTests, [&](const Run& run) { best = std::max(best, run.share); });
  return best;
}

std::optional<float> Meeting::lastingDipOn(int rail) const {
  int repeats = 0;
  int dips = 0;
  float least = 1;
  forRuns(*this, rail, kAllTests, [&](const Run& run) {
    repeats += run.repeats;
    dips += run.dips;
    if (run.dips > 0) least = std::min(least, run.share * run.least);
  });
  return dips >= 2 && 4 * dips >= repeats ? std::optional(least) : std::nullopt;
}

Meeting& Observations::add(std::array<int, 2> nodes, Route route, int railCount, const Fabric& fabric) {
  Meeting& meeting = meetings.emplace_back(Meeting{nodes, route, fabric.distance(nodes[0], nodes[1], route)});
  meeting.index = meetings.size() - 1;
  meeting.rails.resize(railCount);
  rails = std::max(rails, railCount);
  return meeting;
}

bool Observations::wasLoadRepeated(int load) const {
  return std::any_of(repeatedRounds.begin(), repeatedRounds.end(), [&](int round) { return firstLike(round) == load; });
}

bool Observations::isUnderLimit(const Meeting& meeting) const {
  bool found = false;
  forRuns(meeting, kAllRails, kAllTests, [&](const Run& run) { found |= run.share < slow * run.limit; });
  return found;
}

int Observations::slowRailsOf(const Meeting& meeting) const {
  const auto isSlow = [&](const Run& run) { return run.ran() && run.share < slow; };
  const auto isSlowRail = [&](const std::array<Run, 3>& runs) {
    return isSlow(runs[kExchange]) && (isSlow(runs[kThere]) || isSlow(runs[kBack]));
  };
  return static_cast<int>(std::count_if(meeting.rails.begin(), meeting.rails.end(), isSlowRail));
}

bool Observations::wasAnyLoadRepeated() const {
  return std::any_of(meetings.begin(), meetings.end(),
                     [](const Meeting& meeting) { return meeting.isLoaded && meeting.wasRepeated(); });
}

void Observations::limit(Meeting& meeting, int rail, Tests tests, Symptom symptom, std::optional<double> level) {
  meeting.changedAt = ++clock;
  forRuns(meeting, rail, tests, [&](Run& run) {
    if (run.symptom == symptom) run.limit = std::min(run.limit, static_cast<float>(level.value_or(run.share)));
  });
}

}  // namespace busbar::cluster::blame
