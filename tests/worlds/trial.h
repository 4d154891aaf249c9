// One seeded trial: a world of some kind and size, with the faults of one scenario.
#pragma once

#include "tests/worlds/kinds.h"
#include "tests/worlds/scenarios.h"

namespace busbar::cluster::test {

// What --oversubscription says.
enum class Declared { Nothing, WholePath, EachTier };

struct Trial {
  const WorldKind* kind;
  World world;
  const Scenario* scenario;
  Declared declared;

  Evidence evidence() const;
};

// It needs the kind's fewest nodes, or more.
Trial makeTrial(const WorldKind& kind, int nodes, uint64_t seed);
// In one of the plain kinds.
Trial makeTrial(int nodes, uint64_t seed);

// The design, and a line for each fault, for a reader who wants to know why a trial went wrong.
std::vector<std::string> describe(const Trial& trial, const Evidence& evidence);

}  // namespace busbar::cluster::test
