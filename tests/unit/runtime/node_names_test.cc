// The names of nodes, once the first process has them all.
#include "job/node_names.h"

#include <gtest/gtest.h>

#include "util/text.h"

namespace busbar::test::node_names {

Identity on(const std::string& fullHost, const std::string& machine, const std::string& givenName = "",
            const std::string& slurmName = "") {
  const std::string host = split(fullHost, '.')[0];
  const std::string key = fullHost + "/" + machine;
  return {0, host, host, key, key, fullHost, machine, givenName, slurmName};
}

// "NODE=SCHEDULER'S" for each process.
std::string settled(const std::vector<Identity>& processes) {
  Roster roster{processes};
  settleNames(roster);
  std::vector<std::string> names;
  for (const Identity& identity : roster.processes) names.push_back(identity.node + "=" + identity.schedulerName());
  return join(names, " ");
}

TEST(NodeNames, ASchedulersNameThatMachinesShareIsDropped) {
  EXPECT_EQ(settled({on("a", "1", "", "gpu0"), on("b", "2", "", "gpu0")}), "a= b=");
  EXPECT_EQ(settled({on("a", "1", "gpu0"), on("b", "2", "gpu0"), on("c", "3", "gpu2")}), "a= b= c=gpu2");
}

TEST(NodeNames, SoIsOneThatIsAnotherNodesOwn) {
  EXPECT_EQ(settled({on("a", "1", "", "a"), on("b", "1", "", "a")}), "a= b=");
}

TEST(NodeNames, EitherVariableServesIfOnlyTheOtherWasCopied) {
  EXPECT_EQ(settled({on("a", "1", "x", "gpu0"), on("b", "2", "x", "gpu1")}), "a=gpu0 b=gpu1");
  EXPECT_EQ(settled({on("a", "1", "x", "gpu0"), on("b", "2", "y", "gpu0")}), "a=x b=y");
}

TEST(NodeNames, ProcessesAndPodsOfOneMachineKeepItsName) {
  EXPECT_EQ(settled({on("a", "1", "", "a"), on("a", "1", "", "a"), {}}), "a=a a=a =");
  EXPECT_EQ(settled({on("pod0", "1", "m"), on("pod1", "1", "m"), on("pod2", "2", "n")}), "pod0=m pod1=m pod2=n");
}

TEST(NodeNames, HostsGetTheirDomainsOnlyIfTheyNeedThem) {
  EXPECT_EQ(settled({on("a.r0", "1"), on("a.r1", "2"), on("b.r0", "3"), {}}), "a.r0= a.r1= b.r0= =");
  EXPECT_EQ(settled({on("a.r0", "1"), on("a.r0", "1"), on("b.r0", "3")}), "a= a= b=");
}

}  // namespace busbar::test::node_names
