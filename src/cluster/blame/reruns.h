// What changes when the same pairs load the uplinks again, later and on new connections.
#pragma once

#include "cluster/blame/theory.h"

namespace busbar::cluster::blame {

// Changes are shares of the higher speed. Each test counts for itself, and only where a pair was ever slow in it.
struct Reruns {
  size_t mostTimes = 0;        // that one load ran
  int latestRound = 0;         // of those that ran twice on their connections
  double changeOfRepeats = 0;  // on the same connections
  double change = 0;           // between a pair's best and worst time, in a quarter of those tests
  double changeOfSums = 0;     // the same for all flows of a switch together
  double bestShare = 0;        // that any of those pairs ever got
  bool comeAndGo = false;      // many pairs were fast at one time, and slow on all rails at another
};

// Sets Observations::firstLikeRound and repeatedRounds.
void markReruns(Observations& observations);

Reruns rerunsOf(int tier, const Scene& scene);

}  // namespace busbar::cluster::blame
