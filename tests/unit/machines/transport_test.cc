// From NCCL's log to the gates and to --explain; and the hints for its errors.
#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <set>

#include "backend/nccl_log/log_capture.h"
#include "backend/nccl_log/log_parser.h"
#include "benchmark/explain.h"
#include "benchmark/gates.h"
#include "util/text.h"

namespace busbar::test::transport {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

ConnectionCounts connectionsIn(const std::vector<std::string>& texts) {
  LogParser parser;
  for (const std::string& text : texts) parser.read("a:7:9 [3] NCCL INFO " + text + "\n");
  return parser.take(std::nullopt);
}

std::string via(const std::string& path) { return "Channel 00/0 : 0[0] -> 8[0] [send] via " + path; }

Roster hosts(int count, int ranksEach = 1) {
  Roster roster{{}, ranksEach};
  for (int i = 0; i < count; ++i) roster.processes.push_back({1, "", "n" + std::to_string(i)});
  return roster;
}

// Which of rdma, gdr and p2p the log satisfies.
std::string gatesMet(const std::vector<std::string>& texts) {
  const std::vector<TransportUse> uses = mergeTransports({connectionsIn(texts)}, hosts(1));
  std::string met;
  if (transportShortfall(RequiredTransport::Rdma, uses).empty()) met += "rdma ";
  if (transportShortfall(RequiredTransport::Gdr, uses).empty()) met += "gdr ";
  if (transportShortfall(RequiredTransport::P2p, uses).empty()) met += "p2p ";
  return met;
}

TEST(Transport, OnlyAConnectionProvesOne) {
  EXPECT_EQ(gatesMet({via("NET/IB/2/GDRDMA"), via("P2P/CUMEM")}), "rdma gdr p2p ");
  EXPECT_EQ(gatesMet({via("NET/IBext_v8/0"), via("SHM/direct/direct")}), "rdma ");
  EXPECT_EQ(gatesMet({via("NET/IB/2/GDRDMA"), via("NET/IB/3")}), "rdma ");
  EXPECT_EQ(gatesMet({via("NET/IB/2/GDRDMA"), via("NET/Socket/0")}), "");
  EXPECT_EQ(gatesMet({via("P2P/MNNVL")}), "p2p ");
  EXPECT_EQ(gatesMet({via("NET/Unheard/0")}), "");
  EXPECT_EQ(gatesMet({"Using network IB", "NET/IB : Using [0]mlx5_0:1/IB", "Connected all rings, use ring GDR 1"}), "");
}

TEST(Transport, LibfabricIsToldByItsProvider) {
  const std::string connection = via("NET/AWS Libfabric/1/GDRDMA");
  EXPECT_EQ(gatesMet({"NET/OFI Selected Provider is efa (found 32 nics)", connection}), "rdma gdr ");
  EXPECT_EQ(gatesMet({"NET/OFI Selected provider is tcp", connection}), "");
  EXPECT_EQ(gatesMet({"NET/OFI Selected Provider is efa", via("NET/AWS Libfabric/1")}), "rdma ");
  EXPECT_EQ(gatesMet({via("NET/AWS Libfabric/1")}), "");
}

TEST(Transport, KnowsThePluginsOfHpcxAndTakesGpuDirectAsProof) {
  for (const std::string name : {"NCCL RDMA Plugin v6", "NCCL RDMA Plugin v8", "NCCL RDMA Plugin v10", "SPCX"}) {
    EXPECT_EQ(gatesMet({via("NET/" + name + "/1/GDRDMA")}), "rdma gdr ") << name;
    EXPECT_EQ(gatesMet({via("NET/" + name + "/1")}), "rdma ") << name;
  }
  EXPECT_EQ(gatesMet({via("NET/SPCX/1/GDRDMA(PCI)")}), "rdma gdr ");
  EXPECT_EQ(gatesMet({via("NET/Unheard/0(3)/GDRDMA/Shared")}), "rdma gdr ");
}

TEST(Transport, OrderTellsApartEqualLabels) {
  const std::set<Transport> all{
      {"NET/X", Medium::Rdma}, {"NET/X", Medium::Tcp}, {"NET/X", Medium::Rdma, true}, {"NET/X/GDRDMA", Medium::Rdma}};
  EXPECT_EQ(all.size(), 4U);
}

std::vector<std::string> portsIn(const std::vector<std::string>& texts) {
  LogParser parser;
  for (const std::string& text : texts) parser.read("a:7:9 [3] NCCL INFO " + text + "\n");
  EXPECT_THAT(parser.takePorts(0), IsEmpty());
  std::vector<std::string> ports = parser.takePorts(3);
  EXPECT_THAT(parser.takePorts(3), IsEmpty());
  return ports;
}

TEST(Transport, NamesThePortsBehindADeviceNumber) {
  const std::string list =
      "NET/IB : Using [0]mlx5_0:1/IB/SHARP [1]mlx5_1:2:0:1/RoCE [2]mlx5_10_dma:1/IB [RO]; OOB eth0:10.0.0.1<0>";
  EXPECT_THAT(portsIn({list, via("NET/IB/0/GDRDMA")}), ElementsAre("mlx5_0:1"));
  EXPECT_THAT(portsIn({list, via("NET/SPCX/1(5)/GDRDMA(PCI)")}), ElementsAre("mlx5_1:2"));
  EXPECT_THAT(portsIn({list, via("NET/IBext_v8/2")}), ElementsAre("mlx5_10:1"));
  EXPECT_THAT(portsIn({list, via("NET/IB/0/GDRDMA"), via("NET/IB/1/GDRDMA")}), ElementsAre("mlx5_0:1", "mlx5_1:2"));
  EXPECT_THAT(portsIn({list, via("P2P/IPC/0")}), IsEmpty());

  const std::string merge = "NET/IB : Made virtual device [3] name=mlx5_0+mlx5_1 speed=400000 ndevs=2";
  EXPECT_THAT(portsIn({list, merge, via("NET/IB/3/GDRDMA")}), ElementsAre("mlx5_0:1", "mlx5_1:2"));
  const std::string listOfMerged =
      "NET/IB : Using [0]={[0] mlx5_0:1/RoCE, [1] mlx5_1:1/RoCE} [1]={[2] mlx5_3:1/RoCE, [3] mlx5_4:1/RoCE} [RO]; OOB";
  EXPECT_THAT(portsIn({listOfMerged, via("NET/IB/1/GDRDMA")}), ElementsAre("mlx5_3:1", "mlx5_4:1"));
}

const std::string kTwoPorts = "NET/IB : Using [0]mlx5_0:1/IB [1]mlx5_1:1/IB [RO]; OOB eth0:10.0.0.1<0>";

TEST(Transport, ADeviceWithoutKnownPortsIsNamedByItsNetwork) {
  EXPECT_THAT(portsIn({"Initialized NET plugin GPUDirectTCPX_v7", kTwoPorts, "Using network GPUDirectTCPX_v7",
                       via("NET/GPUDirectTCPX_v7/1(2)/GDRDMA")}),
              ElementsAre("GPUDirectTCPX_v7/1"));
  EXPECT_THAT(portsIn({kTwoPorts, via("NET/Socket/0"), via("NET/AWS Libfabric/0/GDRDMA"), via("NET/IB/2")}),
              ElementsAre("AWS Libfabric/0", "IB/2", "Socket/0"));
}

TEST(Transport, PortsComeFromTheListOfTheNetworkInUse) {
  const std::string reversed = "NET/IB : Using [0]mlx5_1:1/IB [1]mlx5_0:1/IB [RO]; OOB eth0:10.0.0.1<0>";
  const std::string plugin = "Initialized NET plugin IBext_v11";
  EXPECT_THAT(portsIn({kTwoPorts, plugin, reversed, "Using network IBext_v11", plugin, via("NET/IBext_v11/0")}),
              ElementsAre("mlx5_0:1"));
  EXPECT_THAT(portsIn({kTwoPorts, plugin, reversed, "Initialized NET plugin IB", via("NET/IB/0")}),
              ElementsAre("mlx5_1:1"));
}

TEST(Transport, CountsTheChannelsOfSendsToOnePeerOverTheNetwork) {
  LogParser parser;
  const auto connect = [&](int channels, const std::string& rest) {
    for (int channel = 0; channel < channels; ++channel)
      parser.read("a:7:9 [3] NCCL INFO Channel 0" + std::to_string(channel) + rest + "\n");
  };
  connect(8, "/0 : 3[3] -> 11[3] [send] via NET/IB/3/GDRDMA");
  connect(8, "/1 : 3[3] -> 4[4] via P2P/CUMEM");
  EXPECT_EQ(parser.takeSendChannels(3), 8) << "those of collectives count only where there are no others";
  connect(8, "/0 : 3[3] -> 11[3] [send] via NET/IB/3/GDRDMA");
  connect(2, "/1 : 3[3] -> 11[3] [send] via NET/IB/3/GDRDMA/Shared");
  connect(2, "/1 : 11[3] -> 3[3] [receive] via NET/IB/3/GDRDMA/Shared");
  EXPECT_EQ(parser.takeSendChannels(0), 0);
  EXPECT_EQ(parser.takeSendChannels(3), 2);
  EXPECT_EQ(parser.takeSendChannels(3), 0);
}

TEST(ConnectionWatch, ASetUpIsNoHangWhileItConnectsAndAsLongAgain) {
  Progress progress;
  ConnectionWatch watch(progress);
  watch.noteConnection(900);
  EXPECT_TRUE(watch.allowsWaiting(1000, 1064, 64));
  EXPECT_FALSE(watch.allowsWaiting(1000, 1065, 64)) << "that connection was made before the wait";
  EXPECT_EQ(progress.ticks(), 1U);

  watch.noteConnection(1100);
  EXPECT_TRUE(watch.allowsWaiting(1000, 1264, 64));
  EXPECT_EQ(progress.ticks(), 3U);
  EXPECT_FALSE(watch.allowsWaiting(1000, 1265, 64));
}

// In a process of its own, as the capture changes the environment. What it passes on goes to the standard error, and
// the exit code is the progress that it made.
void logThroughCapture(const std::string& level, const std::string& log) {
  Progress progress;
  {
    ConnectionWatch watch(progress);
    LogCapture capture(Environment({{"NCCL_DEBUG", level}, {"NCCL_DEBUG_FILE", "/dev/stderr"}}), watch);
    std::ofstream(std::getenv("NCCL_DEBUG_FILE")) << log;
  }
  std::_Exit(static_cast<int>(progress.ticks()));
}

TEST(LogCapture, OnlyAConnectionIsProgress) {
  const std::string connection = "a:7:9 [0] NCCL INFO Channel 31/1 : 0[0] -> 71[3] via P2P/MNNVL\n";
  const std::string retry = "a:7:9 [0] NCCL INFO socketStartConnect: connect returned Connection refused, retrying\n";
  EXPECT_EXIT(logThroughCapture("", connection + retry + connection), testing::ExitedWithCode(2), "");
}

TEST(LogCapture, PassesOnAWarningOfSeveralLinesWhole) {
  const std::string warning = "\na:7:9 [0] init.cc:12 NCCL WARN first\nsecond\n\nthird\n";
  const std::string info = "a:7:9 [0] NCCL INFO Ring 0\nits second line\n";
  EXPECT_EXIT(logThroughCapture("WARN", info + warning + info), testing::ExitedWithCode(0),
              testing::Eq(warning.substr(1)));
}

TEST(Transport, IsCountedForTheGpuOfTheLine) {
  LogParser parser;
  parser.read("[2026-01-31 12:00:00] a:7:9 [3] NCCL INFO " + via("NET/IB/2"));
  EXPECT_TRUE(parser.take(0).empty());
  EXPECT_EQ(parser.take(3).size(), 1U);
  EXPECT_TRUE(parser.take(3).empty());
}

TEST(Explain, NamesTheHostsThatDiffer) {
  const ConnectionCounts direct = connectionsIn({via("NET/IB/0/GDRDMA")});
  const auto uses = mergeTransports({direct, connectionsIn({via("NET/IB/0")}), direct}, hosts(3));
  EXPECT_THAT(explain(collectiveNamed("all_reduce"), {}, uses, hosts(3), {}),
              testing::ElementsAre("Transport NET/IB (RDMA without GPUDirect): 1 connection, only n1",
                                   "Transport NET/IB/GDRDMA (RDMA with GPUDirect): 2 connections, every host but n1"));
}

TEST(Explain, SaysWhereBusbwOverstatesTheWire) {
  Scoreboard scoreboard;
  Row row;
  row.outOfPlace.coverage.timed = 1;
  scoreboard.add(row, 1024);
  const auto lines = [&](int nodes, int gpus) {
    return explain(collectiveNamed("all_reduce"), scoreboard, {}, hosts(nodes, gpus), {});
  };
  EXPECT_THAT(lines(1, 8), Contains(HasSubstr("(NVLS) is in use, busbw is 1.56 times")));
  EXPECT_THAT(lines(2, 8), Contains(HasSubstr("With a tree, busbw can be 1.88 times")));
  EXPECT_THAT(lines(4, 1).back(), HasSubstr("Peak busbw"));
}

TEST(LogCapture, KeepsEachWarningOnceUntilItIsToldToForget) {
  const auto keep = [] {
    Progress progress;
    ConnectionWatch watch(progress);
    const LogCapture capture(Environment(Settings{{"NCCL_CONF_FILE", "/dev/null"}}), watch, LogCapture::Level::Warn);
    for (const char* text : {"first", "first", "second"})
      std::ofstream(std::getenv("NCCL_DEBUG_FILE")) << "\na:7:9 [0] init.cc:12 NCCL WARN " << text << "\n";
    std::cerr << std::getenv("NCCL_DEBUG") << ": " << join(LogCapture::warnings());
    LogCapture::forgetWarnings();
    std::_Exit(static_cast<int>(LogCapture::warnings().size()));
  };
  EXPECT_EXIT(keep(), testing::ExitedWithCode(0), testing::Eq("WARN: first, second"));
}

}  // namespace
}  // namespace busbar::test::transport
