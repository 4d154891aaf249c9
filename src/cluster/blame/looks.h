// What some runs of a meeting say about a part that they all pass: the best of them bounds it.
#pragma once

#include "cluster/blame/meetings.h"

namespace busbar::cluster::blame {

struct Look {
  Meeting* meeting = nullptr;
  int rail = kAllRails;
  Tests tests = kAllTests;
  float best = -1;                 // negative if the runs say nothing
  bool isFresh = false;            // no fault that was found so far explains why the best is bad
  bool isUnderCollisions = false;  // it is slower than they leave all rails of a host
  bool isDip = false;              // of one test, where the others may have been fast
  int runs = 0;
  int sort = 0;              // the same for looks that are alike: see Background
  float bestOfRepeats = -1;  // of a slow one
  float vote = 1;            // the share of a witness that it counts for
};

// For a failure, a run is 0 if it has that symptom and 1 if it ended well.
inline Look lookAt(Meeting& meeting, int rail, Tests tests, Symptom symptom, const Observations& observations) {
  Look look{&meeting, rail, tests};
  look.vote = meeting.weight;
  // Of a fast one, no more is needed.
  if (symptom == Symptom::Slow) look.best = bestSpeedOf(meeting, rail, tests);
  if (look.best >= observations.slow) return look;
  float unexplained = -1;
  int spoilt = 0;
  bool onlyCollides = rail == kAllRails && meeting.railCount() > 1 && meeting.levelOfCollisions > 0;
  forRuns(meeting, rail, tests, [&](const Run& run) {
    if (run.symptom != symptom && run.symptom != Symptom::Slow) return;
    look.best = std::max(look.best, run.symptom == symptom ? run.share : 1);
    look.bestOfRepeats = std::max(look.bestOfRepeats, run.share * run.most);
    onlyCollides &= run.limit == meeting.levelOfCollisions;
    if (run.symptom == symptom && observations.isUnexplained(run)) unexplained = std::max(unexplained, run.share);
    ++look.runs;
    spoilt += run.symptom == Symptom::WrongData ? 1 : 0;
  });
  // Wrong data spares some runs, so one in three is enough.
  if (spoilt > 0 && 3 * spoilt >= look.runs) look.best = 0;
  look.isFresh = look.best >= 0 && unexplained >= (1 - kRepeatability) * look.best;
  // Collisions make rails differ, so they leave the best of several above their mean. Without load they make no dip.
  const double leastBest = std::max(observations.slow * meeting.levelOfCollisions, meeting.isLoaded ? 0 : kDipShare);
  look.isUnderCollisions = onlyCollides && look.best >= 0 && look.best < leastBest;
  return look;
}

// Without load, the second of two exchanges tells as much as the first, and so do a quarter of the repeats of a hold.
inline std::optional<Look> dipOfRepeat(Meeting& meeting) {
  if (meeting.isLoaded || !meeting.wasRepeated()) return std::nullopt;
  Look look{&meeting, kAllRails, kExchangeOnly};
  look.isFresh = look.isDip = true;
  for (int rail = 0; rail < meeting.railCount(); ++rail) {
    const Run& exchange = meeting.rails[rail][kExchange];
    if (!exchange.ran()) continue;
    const std::optional<float> ofHold = meeting.lastingDipOn(rail);
    const float share = std::min(exchange.share * exchange.again, ofHold.value_or(1));
    // No collision begins between two repeats.
    const bool isFree = exchange.limit == 1 || (exchange.limit == meeting.levelOfCollisions && ofHold);
    look.best = std::max(look.best, share);
    look.isFresh &= isFree && exchange.symptom == Symptom::Slow;
    look.runs += ofHold ? 2 : 1;
  }
  return look.isFresh && look.best < kDipShare ? std::optional(look) : std::nullopt;
}

// A fault that comes and goes may strike only one of a meeting's tests, but then on all rails at once. This is the
// deepest such dip that nothing explains yet.
inline std::optional<Look> dipOf(Meeting& meeting, const Observations& observations) {
  if (observations.origin != Observations::Origin::Speeds) return std::nullopt;
  std::optional<Look> dip;
  int runs = 0;
  for (const Test test : {kThere, kBack, kExchange}) {
    if (meeting.rails[0][test].share >= kDipShare) continue;
    const Look look = lookAt(meeting, kAllRails, 1U << test, Symptom::Slow, observations);
    const bool isOfAllRails = look.runs >= std::min(2, meeting.railCount());
    if (!(look.isFresh || look.isUnderCollisions) || !isOfAllRails || look.best >= kDipShare) continue;
    runs += look.runs;
    if (!dip || look.best < dip->best) dip = look;
  }
  if (!dip) return dipOfRepeat(meeting);
  dip->isDip = true;
  dip->runs = runs;
  return dip;
}

}  // namespace busbar::cluster::blame
