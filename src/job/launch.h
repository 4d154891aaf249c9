// Works out from the environment who started this process and how its job is to form.
#pragma once

#include <optional>
#include <string>

#include "model/options.h"
#include "util/environment.h"

namespace busbar {

enum class Bootstrap { Alone, Mpi, Rendezvous };

struct Launch {
  std::string launcher = "none";  // or openmpi, mpich, slurm, torchrun, variables
  Bootstrap bootstrap = Bootstrap::Alone;
  int rank = 0;
  int size = 1;  // the processes that the launcher started; 0 if it does not say
  std::optional<int> localRank{};
  std::string host{};  // of the rendezvous
  int port = 0;
  bool onlyLoopback = false;  // no process can be on another host
  std::string jobKey{};       // tells this job's processes from those of others
  std::string note{};
};

// Throws if the variables are incomplete or contradict each other.
Launch detectLaunch(JobMode mode, bool builtWithMpi, const Environment& environment);

// The first name of a Slurm host list such as "gpu[08-11,13],login".
std::string firstHostOf(const std::string& hostList);

}  // namespace busbar
