// Nodes that never came or were lost, and how many --all-pairs takes.
#include "cluster/execute/job_nodes.h"

#include <gmock/gmock.h>

#include "cluster/options.h"
#include "model/failure.h"
#include "tests/unit/execute/small_cluster.h"

namespace busbar::cluster::test {

// One process each, on machines of their own.
Roster rosterOfHosts(const std::vector<std::string>& names) {
  Roster roster;
  for (const std::string& name : names) {
    Identity& identity = roster.processes.emplace_back();
    identity.node = name;
    identity.nodeKey = identity.givenName = "machine" + std::to_string(roster.processes.size());
  }
  return roster;
}

TEST(JobNodes, TheSchedulerIsToldOfAbsentNodesOnlyIfMostCame) {
  const std::vector<MissingNode> absent{{"a", "a", {8}}, {"b", "b", {9}}};
  const Node last = nodesOfJob(rosterOfHosts({"x", "y", "z"}), absent).back();
  EXPECT_EQ(last.name, "b");
  EXPECT_EQ(last.presence, Presence::Absent);
  EXPECT_EQ(last.schedulerName, "b");
  EXPECT_EQ(nodesOfJob(rosterOfHosts({"x", "y"}), absent).back().schedulerName, "");
}

TEST(JobNodes, AFirstNodeThatCameInPartIsListedOnceAndTakesNoProbes) {
  for (const bool isGuess : {false, true}) {
    const std::vector<Node> nodes = nodesOfJob(rosterOfHosts({"x", "y", "z"}), {{"x", "machine1", {1}, true, isGuess}});
    EXPECT_EQ(nodes.size(), 3U);
    EXPECT_FALSE(nodes[0].takesProbes());
    EXPECT_EQ(nodes[0].schedulerName, isGuess ? "" : "machine1");
  }
}

TEST(JobNodes, AnAbsentNamesakeOfTheFirstNodeIsANodeOfItsOwn) {
  Roster roster = rosterOfHosts({"x", "x"});
  const std::vector<Node> nodes = nodesOfJob(roster, {{"x", "machine3", {2}}});
  EXPECT_THAT(namesOf({0, 1, 2}, nodes), ::testing::ElementsAre("x", "x~2", "x~3"));
  EXPECT_TRUE(nodes[0].takesProbes());
  EXPECT_EQ(nodes[2].schedulerName, "machine3");

  EXPECT_THAT(notesOnNames(roster, {}), ::testing::IsEmpty());
  roster.processes[1].givenName.clear();
  EXPECT_THAT(notesOnNames(roster, {}), ::testing::ElementsAre(::testing::HasSubstr("set NODE_NAME")));
}

TEST(JobNodes, ALostNodeIsFoundByItsProcessAndNotByItsName) {
  std::vector<Node> nodes = smallCluster(3, 4).nodes;
  markLostNodes({{"n0", "", {5}}}, 2, nodes);
  EXPECT_EQ(nodes[0].presence, Presence::Present);
  EXPECT_EQ(nodes[2].presence, Presence::Lost);
}

TEST(JobNodes, AllPairsTakesAThousandNodesOfEightRailsAndNoMore) {
  EXPECT_FALSE(failureOf([] { refuseTooManyPairs(1024, 8 * 1024); }));
  EXPECT_EQ(failureOf([] { refuseTooManyPairs(1025, 8 * 1025); }).value().kind, FailureKind::Usage);
}

}  // namespace busbar::cluster::test
