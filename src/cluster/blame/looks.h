// What some runs of a meeting say about a part that they all pass: the best of them bounds it.
#pragma once

#include "cluster/blame/meetings.h"

namespace busbar::cluster::blame {

struct Look {
  Meeting* meeting = nullptr;
  int rail = kAllRails;
  Tests tests = kAllTests;
  float best = -1;       // negative if the runs say nothing
  bool isFresh = false;  // no fault that was found so far explains why the best is bad
  int runs = 0;
  int sort = 0;    // the same for looks that are alike: see Background
  float vote = 1;  // the share of a witness that it counts for
};

// For a failure, a run is 0 if it has that symptom and 1 if it ended well.
inline Look lookAt(Meeting& meeting, int rail, Tests tests, Symptom symptom, const Observations& observations) {
  Look look{&meeting, rail, tests};
  float unexplained = -1;
  int spoilt = 0;
  forRuns(meeting, rail, tests, [&](const Run& run) {
    if (run.symptom != symptom && run.symptom != Symptom::Slow) return;
    look.best = std::max(look.best, run.symptom == symptom ? run.share : 1);
    if (run.symptom == symptom && observations.isUnexplained(run)) unexplained = std::max(unexplained, run.share);
    ++look.runs;
    spoilt += run.symptom == Symptom::WrongData ? 1 : 0;
  });
  // Wrong data spares some runs, so one in three is enough.
  if (spoilt > 0 && 3 * spoilt >= look.runs) look.best = 0;
  look.isFresh = look.best >= 0 && unexplained >= (1 - kRepeatability) * look.best;
  look.vote = meeting.weight;
  return look;
}

}  // namespace busbar::cluster::blame
