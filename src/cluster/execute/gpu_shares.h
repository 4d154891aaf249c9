// How many GPUs each process takes. It is one number for the whole job, as a rank's number tells its process.
#pragma once

#include "runtime/session.h"

namespace busbar::cluster {

// What one process could take.
struct GpuView {
  std::vector<std::string> uuids{};
  bool isPinned = false;  // by NCCL_TESTS_DEVICE

  BUSBAR_FIELDS(uuids, isPinned)
};

struct GpuShares {
  int perProcess = 1;
  std::optional<std::string> note{};  // if the user's choice leaves visible GPUs out
};

// `views` is by process, and `given` is -g. Without it the fullest nodes set the number, so that a node which lacks a
// GPU fails by itself. Throws if that would leave a GPU untested.
GpuShares gpuSharesOf(const std::vector<GpuView>& views, const Roster& roster, const std::vector<MissingNode>& absent,
                      std::optional<int> given);

// All processes call it, and their session then has that number as its -g. The first gets the note.
std::optional<std::string> shareOutGpus(Session& session, std::optional<int> given);

}  // namespace busbar::cluster
