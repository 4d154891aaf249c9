// Rules that concern several options at once.
#pragma once

#include <string>
#include <vector>

#include "model/options.h"

namespace busbar {

// Throws for what cannot work. Turns off what another option overrides, and returns a note for each such change.
std::vector<std::string> reconcileOptions(Options& options);

// Throws if a job of this many processes would pass a limit on ranks or on the times that -I keeps.
void refuseOversizedJob(const Options& options, int processes);

}  // namespace busbar
