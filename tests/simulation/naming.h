// Whether a judge's findings name a fault rightly.
#pragma once

#include "tests/simulation/truth.h"

namespace busbar::cluster::test {

// One finding is about this fault of a switch or a domain, and no other is about the fabric.
bool namesSwitchOnce(const Fault& fault, const World& world, const Truth& truth, const Assessment& assessment);
// A finding offers both the host and its leaf, and blames neither.
bool namesHostOrLeaf(int node, const Assessment& assessment);
bool namesPair(const Fault& fault, const Assessment& assessment);
// In a finding or a warning.
bool mentions(Pattern pattern, const Assessment& assessment);

}  // namespace busbar::cluster::test
