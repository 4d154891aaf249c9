// What may be wrong in a trial.
#pragma once

#include "tests/worlds/world.h"

namespace busbar::cluster::test {

struct Scenario {
  const char* name;
  int weight;  // how often it is drawn
  bool (*suits)(const World& world);
  void (*plant)(World& world, Random& random);
  double soakSeconds = 0;
  bool allPairs = false;
};

const Scenario& drawScenario(const World& world, Random& random);

}  // namespace busbar::cluster::test
