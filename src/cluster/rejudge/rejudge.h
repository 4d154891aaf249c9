// cluster_check --judge: a stored record as evidence again, with no GPU and no job.
#pragma once

#include <functional>

#include "cluster/record/stored_check.h"
#include "model/failure.h"

namespace busbar::cluster {

// What is not given stays as the record has it.
struct JudgeRequest {
  std::string recordFile{};  // "-" for standard input
  std::string topologyFile{};
  std::string baselineFile{};
  std::function<void(Criteria&)> applyGivenGates{};
};

struct RecordToJudge {
  StoredCheck stored;
  std::optional<Failure> doubt;  // why it must not pass, even if its evidence does
};

// Throws a usage error for a file that cannot be used.
RecordToJudge recordToJudge(const JudgeRequest& request);

}  // namespace busbar::cluster
