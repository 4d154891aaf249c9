// A process cannot tell by itself whether its names are its own. The first process can, once it has everyone's.
#pragma once

#include "job/identity.h"

namespace busbar {

// Gives the hosts their domains if the short names do not tell them apart, and drops a scheduler's name that the
// launcher has copied from one machine to others, as MPICH's mpiexec does with its whole environment.
void settleNames(Roster& roster);

}  // namespace busbar
