// cluster_check --judge: a stored record as evidence again, with no GPU and no job.
#pragma once

#include "cli/option_table.h"
#include "cluster/record/stored_check.h"
#include "model/failure.h"

namespace busbar::cluster {

struct RecordToJudge {
  StoredCheck stored;
  std::optional<Failure> doubt;  // why it must not pass, even if its evidence does
};

// What the options do not give stays as the record has it. Throws a usage error for a file that cannot be used.
RecordToJudge recordToJudge(const Options& options);

}  // namespace busbar::cluster
