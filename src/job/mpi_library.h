// Finds and loads the MPI library that belongs to the launcher.
#pragma once

#include "job/launch.h"

namespace busbar {

bool builtWithMpi();

struct MpiLibrary {
  void* handle;  // never closed: MPI libraries leave threads and exit handlers behind
  bool isOpenMpi;
};

// Throws, listing what it tried, if no library of the launcher's family loads.
MpiLibrary loadMpiLibrary(const Launch& launch, const Environment& environment);

}  // namespace busbar
