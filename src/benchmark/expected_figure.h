// What healthy hardware would reach in this benchmark, for --explain. The standards are those of cluster_check.
#pragma once

#include "model/run_info.h"

namespace busbar {

// `bytes` is the largest size. Empty unless the figure follows from the GPUs' model alone: inside one NVLink node.
std::optional<std::string> expectedFigure(std::string_view collective, uint64_t bytes, const RunInfo& run);

}  // namespace busbar
