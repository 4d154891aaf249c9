// Machines, as the real readers saw them, put through the real planner and judge.
#pragma once

#include <gmock/gmock.h>

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"
#include "tests/unit/machines/catalog.h"
#include "tests/unit/machines/links.h"

namespace busbar::test::machines {

struct Checked {
  Evidence evidence;
  Assessment assessment;
  // In words.
  std::vector<std::string> findings{};
  std::vector<std::string> warnings{};
  std::vector<std::string> gaps{};
  std::vector<int> blamed{};
};

// The nodes are named n0, n1 and so on.
Evidence evidenceOf(const std::vector<Inventory>& nodes);
// Rails whose ports the evidence does not give get those that NCCL would take.
Checked check(Evidence evidence, const Links& links = {});

// Four nodes, of which the last is the odd one.
Evidence withOddNode(const Inventory& usual, const Inventory& odd);
Evidence withOddNode(const Machine& usual, const Machine& odd);
Evidence fourOf(const Machine& machine);

void expectOneFinding(const Checked& checked, const std::string& words, const std::vector<int>& blamed);
void expectPassWithWarning(const Checked& checked, const std::string& words);
void expectCleanPass(const Checked& checked);

}  // namespace busbar::test::machines
