#include "cluster/topology_files/topology.h"

#include <gmock/gmock.h>

#include "cluster/report/topology_wording.h"
#include "model/failure.h"
#include "util/json.h"
#include "util/text.h"

namespace busbar::cluster::topology_test {

using ::testing::HasSubstr;

std::string shown(const Location& location) {
  std::string text = join(location.switches, "<");
  if (!location.domain.empty()) text += " domain " + location.domain;
  if (!location.block.empty()) text += " block " + location.block;
  return std::string(trim(text));
}

// "n1: leaf<spine; n2: ...", or the refusal.
std::string read(const std::string& contents) {
  std::vector<std::string> hosts;
  const auto failure = failureOf([&] {
    for (const auto& [host, location] : parseTopology(contents).hosts) hosts.push_back(host + ": " + shown(location));
  });
  if (!failure) return join(hosts, "; ");
  EXPECT_EQ(failure->kind, FailureKind::Usage);
  return failure->cause;
}

std::string fromSlurm(const std::string& address, const std::string& pattern, const std::string& node = "") {
  return shown(locationFromSlurm(Environment(
      {{"SLURM_TOPOLOGY_ADDR", address}, {"SLURM_TOPOLOGY_ADDR_PATTERN", pattern}, {"SLURMD_NODENAME", node}})));
}

constexpr const char* kTwoLeaves = "n1: l1<s; n2: l1<s; n3: l2<s";

TEST(SlurmVariables, GiveThePathFromTheLeafUp) {
  EXPECT_EQ(fromSlurm("spine[1-2].leaf1.gpu-01", "switch.switch.node"), "leaf1<spine[1-2]");
  EXPECT_EQ(fromSlurm("s.leaf1.gpu-01.example.org", "switch.switch.node"), "leaf1<s");
  EXPECT_EQ(fromSlurm("core..leaf1.n1", "switch.switch.switch.node", "n1"), "leaf1<leaf1<core");
  EXPECT_EQ(fromSlurm(".leaf1.n1", "switch.switch.node"), "leaf1");
  EXPECT_EQ(fromSlurm("root.pod.a.n1", "switch.switch.node", "n1"), "root.pod.a");
  EXPECT_EQ(fromSlurm("block1.node7", "block.node"), "block block1");
}

TEST(SlurmVariables, GiveNothingWithoutATopology) {
  EXPECT_EQ(fromSlurm("node7.example.org", "node"), "");
  EXPECT_EQ(fromSlurm("..n1", "switch.switch.node"), "");
  EXPECT_EQ(fromSlurm("n1", "switch.switch.node", "n1"), "");
  EXPECT_EQ(fromSlurm("", ""), "");
}

TEST(SlurmFile, ReadsTheConfigurationAndScontrolAlike) {
  EXPECT_EQ(read("# two leaves\nSwitchName=l1 Nodes=n[1-2]\nSwitchName=l2 Nodes=N3\nSwitchName=s Switches=l[1-2]\n"),
            kTwoLeaves);
  EXPECT_EQ(read("switchname = s SWITCHES=\"l1,l2\" # top\r\nSwitchName=l1 \\\r\n  Nodes=n1,\\\r\n  n2 LinkSpeed=9\r\n"
                 "SwitchName=l2\tNodes=n3"),
            kTwoLeaves);
  EXPECT_EQ(read("SwitchName=l1 Level=0 LinkSpeed=1 Nodes=n[1-2]\nSwitchName=l2 Level=0 LinkSpeed=1 Nodes=n3\n"
                 "SwitchName=l3 Level=0 LinkSpeed=1 Nodes=(null)\n"
                 "SwitchName=s Level=1 LinkSpeed=1 Nodes=n[1-3] Switches=l[1-3]\n"),
            kTwoLeaves);
}

TEST(SlurmFile, ReadsBlocks) {
  const std::string blocks = "n1: block b1; n2: block b1; n3: block b2";
  EXPECT_EQ(read("BlockName=b1 Nodes=n[1-2]\nBlockName=b2 Nodes=n3\nBlockName=spare\nBlockSizes=2,4\n"), blocks);
  EXPECT_EQ(read("BlockName=b1 BlockIndex=0 Nodes=n[1-2] BlockSize=2\nBlockName=b2 BlockIndex=1 Nodes=n3 BlockSize=2\n"
                 "AggregatedBlock=b[1-2] BlockIndex=2 Nodes=n[1-3] BlockSize=4\n"),
            blocks);
}

TEST(SlurmFile, GivesTheLeavesOfAllRailsOneName) {
  EXPECT_EQ(read("SwitchName=a0 Nodes=n[1-2]\nSwitchName=a1 Nodes=n[1-2]\nSwitchName=a2 Nodes=n[1-3]\n"
                 "SwitchName=b Nodes=n3\nSwitchName=s0 Switches=a[0-2],b\nSwitchName=s1 Switches=a[0-2],b\n"),
            "n1: a0..a2<s0+s1; n2: a0..a2<s0+s1; n3: a2+b<s0+s1");
  EXPECT_EQ(read("SwitchName=a Nodes=n[1-2]\nSwitchName=b Nodes=n1\nSwitchName=c Nodes=n2\nSwitchName=d Nodes=n[1-2]"),
            "n1: a..d; n2: a..d#2");
}

TEST(SlurmFile, KeepsEachSwitchInItsTier) {
  EXPECT_EQ(read("SwitchName=l1 Nodes=n1\nSwitchName=l2 Nodes=n2\nSwitchName=s Switches=l1\n"
                 "SwitchName=core Switches=s,l2\n"),
            "n1: l1<s<core; n2: l2<l2<core");
}

std::string kubernetesNode(const std::string& name, const Settings& labels) {
  return Json::object(
             {{"kind", "Node"},
              {"metadata", Json::object({{"name", name}, {"labels", Json::object({labels.begin(), labels.end()})}})}})
      .dump();
}

TEST(KubernetesFile, KnowsEachProvidersLabels) {
  const std::vector<std::string> schemes[] = {
      {"fabric.topograph.run/tier-0", "fabric.topograph.run/tier-1"},
      {"network.topology.nvidia.com/leaf", "network.topology.nvidia.com/spine"},
      {"network.topology.nvidia.com/block", "network.topology.nvidia.com/spine"},
      {"topology.k8s.aws/network-node-layer-3", "topology.k8s.aws/network-node-layer-2"},
      {"topology.k8s.aws/network-node-layer-4", "topology.k8s.aws/network-node-layer-3"},
      {"cloud.google.com/gce-topology-subblock", "cloud.google.com/gce-topology-block"},
      {"oci.oraclecloud.com/rdma.local_block_id", "oci.oraclecloud.com/rdma.network_block_id"},
      {"oci.oraclecloud.com/host.rack_id", "oci.oraclecloud.com/host.network_block_id"},
      {"ib.coreweave.cloud/leafgroup", "ib.coreweave.cloud/superpod"},
      {"backend.coreweave.cloud/leafgroup", "backend.coreweave.cloud/fabric"},
      {"topology.nebius.com/tier-1", "topology.nebius.com/tier-2"}};
  for (const std::vector<std::string>& labels : schemes) {
    const auto node = [&](const char* name, const char* leaf) {
      return kubernetesNode(name, {{labels[0], leaf}, {labels[1], "s"}});
    };
    const std::string items = join({node("n1", "l1"), node("n2", "l1"), node("n3", "l2"), kubernetesNode("cpu", {})});
    EXPECT_EQ(read(R"({"kind": "List", "items": [)" + items + "]}"), kTwoLeaves) << labels[0];
  }
}

TEST(KubernetesFile, ReadsDomainsAndHostNames) {
  const std::string tray =
      kubernetesNode("10.0.0.1", {{"nvidia.com/gpu.clique", "ab.1"}, {"kubernetes.io/hostname", "t1"}});
  const std::string hgx = kubernetesNode("h1", {{"nvidia.com/gpu.clique", "00000000-0000-0000-0000-000000000000.0"}});
  EXPECT_EQ(read("[" + tray + "," + hgx + "]"), "10.0.0.1: domain ab.1; t1: domain ab.1");
}

TEST(KubernetesFile, KeepsLeavesBesideDomainsAndHallsApart) {
  const auto inHall = [](const char* name, const char* hall) {
    return kubernetesNode(name, {{"ib.coreweave.cloud/leafgroup", "3"},
                                 {"node.coreweave.cloud/datahall", hall},
                                 {"nvidia.com/gpu.clique", "ab.1"}});
  };
  EXPECT_EQ(read("[" + inHall("n1", "dh1") + "," + inHall("n2", "dh2") + "]"),
            "n1: dh1-3 domain ab.1; n2: dh2-3 domain ab.1");
  EXPECT_EQ(read(kubernetesNode("n1", {{"topology.nebius.com/tier-0", "rack"}, {"topology.nebius.com/tier-1", "l1"}})),
            "n1: l1 domain rack");
}

// What the summary says of the nodes n1 to n4.
std::string understood(const std::string& contents) {
  std::vector<Node> nodes{{"n1"}, {"n2"}, {"n3"}, {"n4"}};
  applyTopology(parseTopology(contents), nodes);
  return topologyTextOf(nodes);
}

TEST(Topology, SaysWhatWasUnderstood) {
  EXPECT_EQ(understood("Node,Leaf SW,Leaf (port),Spine\nn[1-3],l1,7,s\nn4,l2,8,s\n"),
            "topology from the columns 'Node' as host, 'Leaf SW' as leaf, 'Spine' as tier 2: 2 leaves of 1 to 3 nodes");
  EXPECT_EQ(understood("n[1-9] l1\n"), "topology from a table of host, leaf and any tiers above: 1 leaf of 4 nodes");
  EXPECT_EQ(understood("BlockName=a Nodes=n[1-2]\nBlockName=b Nodes=n[3-4]"),
            "topology from Slurm's file: no leaves, 2 blocks of 2 nodes");
  EXPECT_EQ(understood(kubernetesNode("n1", {{"example.org/leaf", "l1"}, {"nvidia.com/gpu.clique", "ab.1"}})),
            "topology from the labels nvidia.com/gpu.clique: no leaves, 1 NVLink domain of 1 node");
  EXPECT_EQ(topologyTextOf({{"n1"}}), "");
}

TEST(Topology, MayListTheNodesWithoutPlacingAny) {
  EXPECT_EQ(understood(kubernetesNode("n1", {})), "topology from Kubernetes nodes without known labels: no leaves");
  EXPECT_EQ(understood("SwitchName=l1 Nodes=other\nSwitchName=unknown Nodes=n[1-4]"),
            "topology from Slurm's file: no leaves");
}

TEST(Topology, GivesNoPlaceUnderAGeneratorsCatchAll) {
  for (const std::string name : {"unknown", "ib-a.unknown", "no-topology", "ns_blue"}) {
    EXPECT_EQ(
        read("SwitchName=l1 Nodes=n1\nSwitchName=" + name + " Nodes=n2\nSwitchName=slurm-root Switches=l1," + name),
        "n1: l1<slurm-root");
  }
  EXPECT_EQ(read("SwitchName=l1 Nodes=n1\nSwitchName=unknown Nodes=n[1-2]"), "n1: l1");
  EXPECT_EQ(read("BlockName=b1 Nodes=n1\nBlockName=unknown Nodes=n2"), "n1: block b1");
  EXPECT_EQ(read("n1 ns_1 root\nn2 no-topology root"), "n1: ns_1<root");
  EXPECT_EQ(fromSlurm("root.unknown.n1", "switch.switch.node"), "");
  EXPECT_EQ(fromSlurm("unknown.n1", "block.node"), "");
}

TEST(HostTable, ReadsTheSameHoweverItIsTypedOrExported) {
  for (const char* table : {
           "n1 l1 s\nn2 l1 s\nn3 l2 s\n",
           "# rack 4\nn[1,2]\t\tl1  s # new\n\nN3 l2\nn3 L2 s",
           "n1, l1, s,\rn2, l1,,\rn3, l2, s,\r",
           "\xef\xbb\xbfHost Name;Leaf Switch;Spine\r\nn1;l1;s\r\nn2;l1;s\r\n;;\r\nn3;l2;s\r\n",
           "Host to leaf map\n\n#,spine,notes,node,leaf_id\n1,s,\"new, \"\"ok\"\"\",\"n1,n2\",l1\n2,s,,n3,l2\n",
           "| host | leaf | spine |\n|---|---|---|\n| n[1-2] | l1 | s |\n| n3 | l2 | s |\n",
           "HOST NAME   TIER 0   TIER 1\n---------   ------   ------\nn1, n2      l1       s\nn3          l2       s\n",
           "host leaf spine\nn1,n2 l1 s\nhost leaf spine\nn3\xc2\xa0l2 s\n",
           "host\track\tpod\nn1\t\tl1\ts\nn2\tl1\t\nn3\tl2\ts\n",
           "```csv\nhost,leaf,spine,notes\nn[1-2],l1,s,\"ticket # 4,\nn9,l9\"\nn3,l2,s,\n```\n",
           "# leaf spine host\nl1 s n[1-2]\nl2 s n3\n",
           "n1 l1 #new\nn2 l1 s #4711\nn3 l2 s\t#moved, see=7\n",
           "n1,l1 #new, moved\nn2,l1,s,#new\nn3,l2,s\n",
           "host,notes,leaf,spine\nn1,see #rma,l1 #new,s\nn2,#4,l1,s\nn3,,l2,s #new, moved\n",
           "host,Leaf,Leaf (port),Switch (storage),Spine\nn1,l1,1,x,s\nn2,l1,2,y,s\nn3,l2,1,x,s\n",
           "host,Switch #,Leaf SW,Spine SW\nn1,7,l1,s\nn2,8,l1,s\nn3,7,l2,s\n",
           "| Host | Switch # | Spine |\n|---|---|---|\n| n[1-2] | l1 | s |\n| n3 | l2 | s |\n",
           "Host    Switch #  Spine\nn[1-2]  l1        s\nn3      l2        s\n",
       }) {
    EXPECT_EQ(read(table), kTwoLeaves) << table;
  }
}

TEST(HostTable, KeepsANumberSignInAName) {
  EXPECT_EQ(read("host,leaf\nn0,Leaf #A\nn1,Rack #4\nn2,a#b\nn3,\"c #d\"\nn4,#N/A\n"),
            "n0: Leaf #A; n1: Rack #4; n2: a#b; n3: c #d");
}

TEST(HostTable, ReadsALongLineOfBlanksAndQuotes) {
  EXPECT_EQ(read("host,leaf,notes\nn1,l1," + std::string(400'000, ' ') + "x" + std::string(400'000, '"')), "n1: l1");
}

TEST(TopologyFile, IsRefusedPastItsLimits) {
  EXPECT_THAT(read(std::string((64 << 20) + 1, '\n')), HasSubstr("past the limit of 64 MiB"));
  std::string comments;
  for (int line = 0; line <= 1 << 20; ++line) comments += "#\n";
  EXPECT_THAT(read(comments), HasSubstr("past the limit of 1,048,576 lines"));
  EXPECT_THAT(read("n[1-70000] a b c d e f g h i j k l m n o p"), HasSubstr("1,048,576 pairs of host and switch"));
  EXPECT_THAT(read("a[1-99999] l\nb[1-99999] l\nc[1-99999] l"),
              HasSubstr("line 3: the table is past the limit of 262,144 hosts"));
  EXPECT_THAT(read("n1 " + std::string(256, 'l')), HasSubstr("past the limit of 255 bytes per name"));
}

TEST(HostTable, TellsApartLeavesOfOneNameInDifferentPods) {
  EXPECT_EQ(read("n1 1 a x\nn2 1 b x\nn3 2 b x\nn4 1 a y\n"),
            "n1: x/a/1<x/a<x; n2: b/1<b<x; n3: 2<b<x; n4: y/a/1<y/a<y");
}

TEST(HostTable, TakesALeafPerRailAndDomains) {
  EXPECT_EQ(read("host,Leaf (port 1),Leaf (port 2)\nn1,a,b\n"), "n1: a+b");
  EXPECT_EQ(read("host,rail,leaf\nn1,0,a\nn1,1,b\nn2,0,a\nn2,1,b\n"), "n1: a+b; n2: a+b");
  EXPECT_EQ(read("host,leaf0,leaf1,rack,NVLink domain\nn1,a,b,r1,d1\nn2,-,N/A,r1,d1\nn3,,,r2,\n"),
            "n1: a+b domain d1; n2: domain d1");
}

TEST(TopologyFile, RefusesWithTheLine) {
  const std::pair<std::string, const char*> cases[] = {
      {"\n# nothing\n", "it is empty"},
      {"SwitchName=a Nodes=n1\nSwitchName=b Nodes=n[3-1]", "line 2: 'n[3-1]' is no list of names"},
      {"SwitchName=a Nodes=n1\r\nSwitchName=a Nodes=n2", "line 2: the switch 'a' is already on line 1"},
      {"SwitchName=a Nodes=n1\nSwitchName=s Switches=a,b", "line 2: the switch 'b' has no line of its own"},
      {"SwitchName=a Nodes=n1\nSwitchName=b Node=n2", "line 2: the switch 'b' has neither Nodes= nor Switches="},
      {"SwitchName=a Switches=b\nSwitchName=b Switches=a", "is in a loop"},
      {"SwitchName=a Nodes=n1\nInclude more.conf", "line 2: Include is not followed"},
      {"BlockName=a Nodes=n1\nBlockName=b Nodes=n1", "line 2: 'n1' is already in the block 'a'"},
      {"---\n- topology: t\n  tree:\n", "line 2: this is topology.yaml"},
      {"apiVersion: v1\nitems:\n", "line 1: this is YAML"},
      {"{\"items\": [\n{\"metadata\": ", "at line 2: it ends too soon"},
      {"{\"items\": [\n{\"metadata\": 3}]}", "line 2: items[0].metadata is 3, but must be an object"},
      {"```json\n{\n\"metadata\": {}}\n```\n", "line 3: this is JSON, but other text stands before it"},
      {"// nodes\n{\"items\": [{\"metadata\": {}}]}\n", "line 2: this is JSON, but other text stands before it"},
      {"RingName=r Nodes=n[1-4]\n", "line 1: Slurm's rings name no switches"},
      {"SW 9 1 0xb1 4x NDR - CA 1 1 0xa1 ( 'l1' - 'n1 mlx5_0' )\n", "line 1: this is `ibnetdiscover -p`"},
      {"Switch: 0x10 l1:\n  1  1[  ] ==( 4X 106.25 Gbps Active/  LinkUp)==>  11  1[  ] \"n1 mlx5_0\" ( )\n",
       "line 2: this is `iblinkinfo`"},
      {"Switch\t: 0x10 ports 65 \"l1\" enhanced port 0 lid 1 lmc 0\n", "devices without their cables"},
      {R"({"Instances": [{"InstanceId": "i-0", "NetworkNodes": ["a"]}]})",
       "this is `aws ec2 describe-instance-topology`"},
      {R"([{"name": "n1"}])", "must be a node with a name, as `kubectl get nodes -o json` lists them"},
      {"host,Edge,Spine\nn1,l1,s\n", "line 1: no column is called leaf, and 'Edge' is not understood"},
      {"host,rack,Leaf device\nn1,r1,l1\n", "'Leaf device' is not understood"},
      {"host,Leaf (port),Spine\nn1,l1 (3),s\n", "'Leaf (port)' is not understood"},
      {"host,rack,Switch #\nn1,r1,1\nn2,r2,1\n", "line 3: the switch '1' is in the racks 'r1' and 'r2'"},
      {"n1 slots=8\nn2 slots=8\n", "line 1: 'n1 slots=8' is not a host followed by its leaf switch"},
      {"n1 l1\nn2\nn3 l1\n", "line 2: 'n2' is not a host followed"},
      {"n1,n2 l1\nn3,n4 l2\n", "line 1: 'n2 l1' may be one cell or several"},
      {"host,ip\nn1,10.0.0.1\n", "line 1: the header needs a column called leaf"},
      {"host leaf domain\nn1 l1 d1\nn2 d1\n", "line 3: 'n2 d1' has 2 cells, but the header has 3"},
      {"host,leaf\nn1,n2,l1\n", "line 2: 'n1,n2,l1' has 3 cells"},
      {"host,leaf\nn1,\"l1\n", "line 2: a quote is left open"},
      {"host,leaf\nn1,\n", "it places no host"},
      {"host,leaf\n", "it places no host"},
      {std::string("PK\3\4\0\0", 6), "line 1: this is not text"}};
  for (const auto& [contents, message] : cases) EXPECT_THAT(read(contents), HasSubstr(message));
}

TEST(Topology, MatchesSchedulerAndHostNamesWithOrWithoutDomain) {
  const Topology topology = parseTopology("a l1\nB.example.org l2\nc.x.org l3\nc.y.org l4\n10.0.0.1 l5\npod l6\n");
  std::vector<Node> nodes{{"A.example.org"}, {"b"}, {"c"}, {"10"}, {"pod", "10.0.0.1"}, {"b.other.org"}, {"pod", "z"}};
  nodes[2].location.block = "from Slurm";
  applyTopology(topology, nodes);
  std::vector<std::string> leaves;
  leaves.reserve(nodes.size());
  for (const Node& node : nodes) leaves.push_back(shown(node.location));
  EXPECT_THAT(leaves, ::testing::ElementsAre("l1", "l2", "", "", "l5", "", "l6"));
}

TEST(Topology, IsRefusedIfItMatchesNoHost) {
  std::vector<Node> nodes{{"worker-0"}};
  nodes[0].location.block = "kept";
  const auto failure = failureOf([&] { applyTopology(parseTopology("n1 l1\n"), nodes); });
  EXPECT_THAT(failure.value().cause, HasSubstr("hosts such as 'n1', and none of this check's, such as 'worker-0'"));
  EXPECT_EQ(nodes[0].location.block, "kept");
}

}  // namespace busbar::cluster::topology_test
