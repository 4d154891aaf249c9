// The kinds of cluster that trials are drawn from.
#pragma once

#include <string_view>

#include "tests/worlds/design.h"
#include "tests/worlds/random.h"

namespace busbar::cluster::test {

struct WorldKind {
  const char* key;  // on the command line
  const char* name;
  int fewestNodes;
  Design (*draw)(int nodes, Random& random);
};

const std::vector<WorldKind>& worldKinds();
// So many of the first are dedicated, evenly filled and adaptively routed, with two tiers.
constexpr int kPlainKinds = 7;
// Null if there is none with this key.
const WorldKind* worldKindOf(std::string_view key);

}  // namespace busbar::cluster::test
