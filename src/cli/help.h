// The option table, rendered for people.
#pragma once

#include <string>

#include "model/options.h"

namespace busbar {

std::string helpText(Program program, const std::string& programName);

// The tables of doc/options.md.
std::string markdownReference(Program program);

}  // namespace busbar
