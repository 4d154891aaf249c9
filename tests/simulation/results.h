// The scores of many trials, as tables and against the targets.
#pragma once

#include "tests/simulation/score.h"

namespace busbar::cluster::test {

class Results {
 public:
  void add(const Trial& trial, const Score& score);

  // Markdown, line by line.
  std::vector<std::string> tables() const;
  std::vector<std::string> tableOfMistakes() const;
  // A sample is too small to tell a rate from luck, so it may have as many mistakes as 99 in 100 samples would.
  std::vector<std::string> missedTargets(bool isSample) const;

 private:
  Score all_;
  std::map<int, Score> bySize_;
  std::map<const WorldKind*, Score> byWorld_;
  std::map<std::string, int> mistakes_;  // by their cells in the table
};

}  // namespace busbar::cluster::test
