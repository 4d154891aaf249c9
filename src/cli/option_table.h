// The one description of every option and variable. The parser, --help and the manual's reference come from it.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "model/options.h"

namespace busbar {

struct OptionValue {
  std::string placeholder;  // empty for an option that takes no value
  std::string allowed;
  std::function<bool(Options&, const std::string&)> parse;
  std::function<std::string(const Options&)> show;
};

enum OptionTrait : unsigned {
  kForBenchmarks = 1,
  kForClusterCheck = 2,
  kVariable = 4,     // read from the environment
  kPerProcess = 8,   // may differ between the processes of a job
  kSpelledOut = 16,  // ours, so never abbreviated: that leaves every prefix of nccl-tests unambiguous
};

struct OptionSpec {
  char letter;  // or 0
  std::string name;
  unsigned traits;
  OptionValue value;
  std::string meaning;

  bool is(OptionTrait trait) const { return (traits & trait) != 0; }
  std::string label() const;  // "-n (--iters)", "--soak" or "NCCL_TESTS_SPLIT"
};

struct OptionGroup {
  std::string title;
  std::vector<OptionSpec> options;
};

std::vector<OptionGroup> optionGroups(Program program);
std::vector<OptionSpec> allOptions(Program program);

}  // namespace busbar
