// From the output of ibnetdiscover to the places of nodes, and to findings about their cables.
#include <gmock/gmock.h>

#include "cluster/judge/lifted_blame.h"
#include "cluster/report/check_wording.h"
#include "cluster/report/wording.h"
#include "cluster/stages/investigation.h"
#include "cluster/topology_files/topology.h"
#include "tests/unit/record/sample_check.h"
#include "util/text.h"

namespace busbar::cluster::ibnetdiscover_test {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

struct Nic {
  int host = 0;
  int index = 0;
  int leaf = 0;
  std::string description = format("n%d mlx5_%d", host, index);

  int guid() const { return 0x1000 + 0x10 * host + index; }
};

// Switches are numbers, and are called sw0, sw1 and so on.
struct Site {
  std::vector<Nic> nics{};
  std::vector<std::pair<int, int>> trunks{};
  std::string nameOfAllSwitches{};
  Evidence evidence{};

  template <typename LeafOf>
  Site(int hosts, int nicsOfHost, const LeafOf& leafOf) : evidence(record_test::emptyCheck(hosts).evidence) {
    for (int host = 0; host < hosts; ++host) {
      for (int index = 0; index < nicsOfHost; ++index) nics.push_back({host, index, leafOf(host, index)});
    }
  }

  Nic& nic(int host, int index) {
    return *std::find_if(nics.begin(), nics.end(),
                         [&](const Nic& each) { return each.host == host && each.index == index; });
  }

  // The first `rails` NICs of each host are for compute.
  void takeInventory(int rails) {
    for (const Nic& each : nics) {
      RdmaPort port{format("mlx5_%d:1", each.index),     "ACTIVE", 400, "InfiniBand", format("0x%016x", each.guid()),
                    format("0000:%02x:00.0", each.index)};
      port.role = each.index < rails ? PortRole::Compute : PortRole::Other;
      evidence.nodes[each.host].inventory.ports.push_back(port);
    }
  }

  std::string dump() const {
    const auto named = [&](int number) {
      const std::string name = nameOfAllSwitches.empty() ? format("MF0;sw%d:MQM9700/U1", number) : nameOfAllSwitches;
      return format("\t# \"%s\" lid 1\n", name.c_str());
    };
    std::map<int, std::vector<std::string>> cables;
    for (const Nic& each : nics)
      cables[each.leaf].push_back(
          format("\"H-%016x\"[1](%x) \t# \"%s\" lid 9 4xNDR\n", each.guid(), each.guid(), each.description.c_str()));
    for (const auto& [a, b] : trunks) {
      cables[a].push_back(format("\"S-%016x\"[1]", b) + named(b));
      cables[b].push_back(format("\"S-%016x\"[1]", a) + named(a));
    }
    std::string text = "#\n# Topology file\n#\n";
    for (const auto& [number, peers] : cables) {
      text += format("\nvendid=0x2c9\nSwitch\t65 \"S-%016x\"", number) + named(number);
      for (size_t port = 0; port < peers.size(); ++port) text += format("[%zu]\t", port + 1) + peers[port];
      text += format("[65]\t\"H-%016x\"[1](%x) # \"Mellanox Technologies Aggregation Node\"\n", 0x900 + number,
                     0x900 + number);
    }
    return text;
  }

  std::vector<std::string> places() {
    applyTopology(parseTopology(dump()), evidence.nodes);
    std::vector<std::string> paths;
    for (const Node& node : evidence.nodes) paths.push_back(join(node.location.switches, "<"));
    return paths;
  }

  std::vector<std::string> strays() {
    places();
    std::vector<std::string> lines;
    for (const Finding& finding : assess(evidence).findings) {
      if (finding.pattern == Pattern::Miscabled) lines.push_back(summaryOf(finding, evidence));
    }
    return lines;
  }
};

// Four hosts share four leaves, one for each rail.
int byRail(int host, int index) { return host / 4 * 4 + index; }

TEST(Ibnetdiscover, GivesEachTierThoughUplinksAndLeavesAreMissing) {
  Site site(4, 1, [](int host, int) { return host; });
  // sw1 lacks an uplink, sw4 is a leaf with no host, and a management host is on the spine sw10.
  site.trunks = {{0, 10}, {0, 11}, {1, 10}, {4, 10}, {2, 12}, {3, 12}, {10, 20}, {11, 20}, {12, 20}};
  site.nics.push_back({8, 0, 0});
  site.nics.push_back({9, 0, 10, "ufm mlx5_0"});
  EXPECT_THAT(site.places(), ElementsAre("sw0<sw10<sw20", "sw1<sw10<sw20", "sw2<sw12<sw20", "sw3<sw12<sw20"));
}

TEST(Ibnetdiscover, KeepsAHostWithADeadNicUnderItsLeaves) {
  Site site(5, 4, byRail);
  site.nics.erase(site.nics.begin());
  EXPECT_THAT(site.places(), ElementsAre("sw0..sw3", "sw0..sw3", "sw0..sw3", "sw0..sw3", "sw4..sw7"));
  EXPECT_THAT(site.strays(), IsEmpty());
}

TEST(Ibnetdiscover, GoesByGuidsWhereNamesAreMissingOrWrong) {
  Site site(3, 1, [](int host, int) { return host; });
  site.nameOfAllSwitches = "Quantum Mellanox Technologies";
  site.nic(0, 0).description = "MT4129 ConnectX7   Mellanox Technologies";
  site.nic(1, 0).description = "n2 mlx5_0";
  site.nics.push_back({8, 0, 1});
  EXPECT_THAT(failureOf([&] { site.places(); }).value().cause, HasSubstr("by name or by the GUID of a compute NIC"));
  site.nics.pop_back();
  site.takeInventory(1);
  EXPECT_THAT(site.places(), ElementsAre("0x0000000000000000", "0x0000000000000001", "0x0000000000000002"));
}

TEST(Ibnetdiscover, RefusesADamagedDump) {
  const std::string head = "Switch 4 \"S-01\" # \"a\"\n[1] \"H-11\"[1](11) # \"n1 mlx5_0\"\n";
  const std::pair<std::string, const char*> cases[] = {
      {head + "[2] \"H-12", "line 3: '[2] \"H-12' is not a cable"},
      {head + "[2] \"S-02\"[1] # \"b\"", "line 3: the switch 'b' has no record of its own"},
      {head + "[1] \"H-12\"[1](12) # \"n2 mlx5_0\"", "line 3: an earlier line has another cable in this port"},
      {head + "> Switch 4 \"S-02\"", "line 3: '> Switch 4 \"S-02\"' is neither a device nor a cable"},
      {"#\n[1] \"H-12\"[1](12)\n" + head, "line 2: this cable has no device above it"},
      {"Ca 1 \"H-11\" # \"n1 mlx5_0\"\n", "found no NIC on any switch"}};
  for (const auto& each : cases)
    EXPECT_THAT(failureOf([&] { parseTopology(each.first); }).value().cause, HasSubstr(each.second));
}

TEST(Cabling, ASwapIsOneFindingThatBlamesNoHostAndOutlastsTheRecord) {
  Site site(8, 4, byRail);
  site.takeInventory(4);
  EXPECT_THAT(site.strays(), IsEmpty());
  EXPECT_THAT(headlineOf(site.evidence),
              HasSubstr("from ibnetdiscover: 2 leaves of 4 nodes, cables of 8 nodes compared"));

  std::swap(site.nic(5, 1).leaf, site.nic(5, 2).leaf);
  const std::vector<std::string> strays = site.strays();
  ASSERT_THAT(strays,
              ElementsAre(AllOf(HasSubstr("host n5"), ContainsRegex("mlx5_1:1[^;]*1051[^;]*port 2 of sw6[^;]*sw5"),
                                ContainsRegex("mlx5_2:1[^;]*1052[^;]*port 2 of sw5[^;]*sw6"))));
  const JudgedCheck check{site.evidence, assess(site.evidence), {}, true};
  const Evidence stored = record_test::parsed(record_test::recordText(check)).evidence;
  const Assessment again = assess(stored);
  ASSERT_EQ(again.findings.size(), 1u);
  EXPECT_EQ(summaryOf(again.findings[0], stored), strays[0]);
  EXPECT_EQ(again.verdict(), Verdict::Fail);
  EXPECT_THAT(again.blamedNodes(), IsEmpty());
  EXPECT_EQ(headlineOf(stored), headlineOf(site.evidence));
}

TEST(Cabling, FindsDifferentSwapsInHalfOfTheHostsOfALeaf) {
  Site site(8, 4, byRail);
  std::swap(site.nic(0, 0).leaf, site.nic(0, 1).leaf);
  std::swap(site.nic(1, 2).leaf, site.nic(1, 3).leaf);
  EXPECT_THAT(site.strays(), ElementsAre(HasSubstr("host n0: "), HasSubstr("host n1: ")));
}

TEST(Cabling, ExcusesOnlyTheRailsOfTheStrayCables) {
  Evidence evidence;
  evidence.nodes.emplace_back().portsOfRail = {{"mlx5_0:1"}, {"mlx5_1:1"}};
  for (const int rail : {0, 1}) {
    Finding slow{Symptom::Slow, {ComponentKind::Rail, {0}}, true};
    slow.component.rails = {rail};
    Finding stray{Symptom::Inventory, {ComponentKind::Host, {0}}, false, Pattern::Miscabled};
    stray.strayCables.emplace_back().cable.nic = "mlx5_0:1";
    Assessment assessment;
    assessment.findings = {slow, stray};
    excuseStrayCables(evidence, assessment);
    EXPECT_EQ(assessment.findings[0].blamed, rail == 1);
  }
}

TEST(Cabling, ALeafOfOtherHostsIsWrongOnlyIfItServesAnotherRail) {
  Site site(8, 4, byRail);
  site.nic(0, 1).leaf = 5;
  EXPECT_THAT(site.strays(), IsEmpty());
  site.nic(0, 1).leaf = 6;
  EXPECT_THAT(site.strays(), ElementsAre(HasSubstr("is in port 1 of sw6, and belongs in sw1")));
}

TEST(Cabling, FindsNothingInFabricsThatAreNotRailOptimised) {
  const std::function<int(int, int)> designs[] = {
      [](int host, int) { return host / 4; },                                  // a leaf for each rack
      [](int host, int index) { return (8 * host + index) / 30; },             // leaves filled in turn
      [](int host, int index) { return (host + index) % 8; },                  // each host starts one leaf further
      [](int host, int index) { return (index + (host == 3 ? 1 : 0)) % 2; }};  // two leaves, in any order
  for (const auto& design : designs) {
    Site site(16, 8, design);
    site.takeInventory(8);
    EXPECT_THAT(site.strays(), IsEmpty());
    EXPECT_THAT(headlineOf(site.evidence), HasSubstr("no pattern of rails"));
  }
}

TEST(Cabling, LeavesStorageNicsAlone) {
  Site site(4, 6, [](int, int index) { return index; });
  std::swap(site.nic(1, 4).leaf, site.nic(1, 5).leaf);
  site.nic(2, 4).leaf = 0;
  EXPECT_THAT(site.strays(), IsEmpty());
  site.takeInventory(4);
  EXPECT_THAT(site.strays(), IsEmpty());
  EXPECT_THAT(site.places(), ::testing::Each("sw0..sw3"));
  site.nic(3, 1).leaf = 0;
  EXPECT_THAT(site.strays(), ElementsAre(HasSubstr("host n3")));
}

TEST(Cabling, TellsRailsByTheirSlotsAndNotByTheirNames) {
  Site site(4, 4, byRail);
  site.takeInventory(4);
  std::vector<RdmaPort>& ports = site.evidence.nodes[2].inventory.ports;
  std::swap(ports[0].name, ports[1].name);
  std::swap(site.nic(2, 0).description, site.nic(2, 1).description);
  EXPECT_THAT(site.strays(), IsEmpty());
}

TEST(StoredLocation, IsNoneUnderAGeneratorsCatchAll) {
  JudgedCheck check = record_test::emptyCheck(1);
  check.evidence.nodes[0].location.switches = {"unknown", "root"};
  EXPECT_FALSE(record_test::parsed(record_test::recordText(check)).evidence.nodes[0].location.isKnown());
}

}  // namespace busbar::cluster::ibnetdiscover_test
