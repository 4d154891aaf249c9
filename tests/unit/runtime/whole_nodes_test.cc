// Who goes on after --join-timeout.
#include "job/whole_nodes.h"

#include <gtest/gtest.h>

#include "util/text.h"

namespace busbar::test::whole_nodes {

// `came` has a letter for each process, which names its node, or a dot if it is missing. Slurm's first node is a.
Roster rosterOfLetters(const std::string& came, const std::map<char, int>& localSizes = {}) {
  Roster roster;
  for (const char letter : came) {
    Identity& identity = roster.processes.emplace_back();
    if (letter == '.') continue;
    identity.node = identity.nodeKey = std::string(1, letter);
    identity.slurmNode = letter - 'a';
    if (localSizes.count(letter) > 0) identity.localSize = localSizes.at(letter);
  }
  return roster;
}

std::string choose(const std::string& came, const Launch& launch = {}, const std::map<char, int>& localSizes = {}) {
  const WholeNodes whole = chooseWholeNodes(rosterOfLetters(came, localSizes), launch);
  std::string text = numbered("process", whole.members);
  for (const MissingNode& node : whole.absent) {
    text += format("; '%s' '%s' lacks %s", node.name.c_str(), node.schedulerName.c_str(),
                   numbered("process", node.processes).c_str());
  }
  return text;
}

Launch slurm(const std::vector<int>& tasks) {
  Launch launch;
  for (const int count : tasks) launch.slurmNodes.push_back({format("gpu%zu", launch.slurmNodes.size()), count});
  return launch;
}

TEST(WholeNodes, AllGoOnIfAllCame) {
  EXPECT_EQ(choose("aabb"), "processes 0-3");
  EXPECT_EQ(choose("aaab"), "processes 0-3");
  EXPECT_EQ(choose("baa", slurm({2, 1})), "processes 0-2");
}

TEST(WholeNodes, SlurmNamesANodeThatNeverCame) {
  EXPECT_EQ(choose("aa..c", slurm({2, 2, 1})), "processes 0-1,4; 'gpu1' 'gpu1' lacks processes 2-3");
  EXPECT_EQ(choose("a.ca.", slurm({2, 2, 1})), "processes 0,2-3; 'gpu1' 'gpu1' lacks processes 1,4");
  EXPECT_EQ(choose("c.a.a", slurm({2, 2, 1})), "processes 0,2,4; 'gpu1' 'gpu1' lacks processes 1,3");
}

TEST(WholeNodes, ANodeThatCameInPartIsLeftOut) {
  EXPECT_EQ(choose("aab.cc", slurm({2, 2, 2})), "processes 0-1,4-5; 'b' 'gpu1' lacks process 3");
  EXPECT_EQ(choose("aab...dd"), "processes 0-1,6-7; 'b' '' lacks process 3; '' '' lacks processes 4-5");
  EXPECT_EQ(choose("abca.c"), "processes 0,2-3,5; 'b' '' lacks process 4");
}

TEST(WholeNodes, WhatCameOfTheFirstNodeStays) {
  EXPECT_EQ(choose("a.b.", {}, {{'a', 2}, {'b', 2}}), "process 0; 'a' '' lacks process 1; 'b' '' lacks process 3");
}

TEST(WholeNodes, ASmallerNodeIsNotTakenForAnIncompleteOne) {
  EXPECT_EQ(choose("aab..", slurm({2, 1, 2})), "processes 0-2; 'gpu2' 'gpu2' lacks processes 3-4");
  EXPECT_EQ(choose("aaab..."), "processes 0-3; '' '' lacks processes 4-6");
  EXPECT_EQ(choose("abb."), "processes 0-2; '' '' lacks process 3");
  EXPECT_EQ(choose("aabbc.", {}, {{'a', 2}, {'b', 2}, {'c', 1}}), "processes 0-4; '' '' lacks process 5");
}

TEST(WholeNodes, ThatANodeIsIncompleteIsAGuessUnlessSomethingSaysSo) {
  const auto isGuess = [](const Roster& roster, const Launch& launch = {}) {
    return chooseWholeNodes(roster, launch).absent.at(0).isGuess;
  };
  Roster roster = rosterOfLetters("aabbc.");
  EXPECT_TRUE(isGuess(roster));
  EXPECT_FALSE(isGuess(roster, slurm({2, 2, 2})));
  EXPECT_FALSE(isGuess(rosterOfLetters("aabbc.", {{'c', 2}})));
  roster.processes[5].nodeKey = "c";  // it came, and went again
  EXPECT_FALSE(isGuess(roster));
}

}  // namespace busbar::test::whole_nodes
