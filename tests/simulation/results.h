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
  std::vector<std::string> missedTargets() const;
  // What is worse than its target, or than what was reached of one, by more than the luck of the draw.
  std::vector<std::string> regressions() const;

 private:
  std::vector<std::pair<std::string, const Score*>> scoresHeldTo(Held held) const;

  Score all_;
  std::map<int, Score> bySize_;
  std::map<const WorldKind*, Score> byWorld_;
  std::map<std::string, int> mistakes_;  // by their cells in the table
};

}  // namespace busbar::cluster::test
