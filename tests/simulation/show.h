// One trial in full: its design, its faults, its rounds, and what the judge made of them.
#pragma once

#include "tests/worlds/trial.h"

namespace busbar::cluster::test {

void showTrial(Trial trial);

}  // namespace busbar::cluster::test
