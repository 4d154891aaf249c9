// What the judge got right and wrong, in one trial or in many.
#pragma once

#include "tests/simulation/measures.h"
#include "tests/worlds/trial.h"

namespace busbar::cluster::test {

struct Tally {
  int64_t mistakes = 0;
  int64_t of = 0;
};

struct Score {
  std::array<Tally, kMeasureCount> tallies{};
  int64_t runs = 0;
  // The worst of any run. A soak and --all-pairs take as long as the user asks, so those runs have no time.
  int rounds = 0;
  double secondsIfHealthy = 0;
  double secondsIfFaulty = 0;  // without the time in hangs
  double secondsWithHangs = 0;

  void add(const Score& other);
  // Such as "false-blame".
  std::vector<std::string> mistakes() const;
};

Score scoreOf(const Trial& trial, const Evidence& evidence, const Assessment& assessment);

}  // namespace busbar::cluster::test
