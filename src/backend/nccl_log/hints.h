// The likely cause and next step for errors of NCCL and CUDA that have a usual one.
#pragma once

#include <optional>
#include <string>

namespace busbar {

std::optional<std::string> hintFor(const std::string& errorText);

}  // namespace busbar
