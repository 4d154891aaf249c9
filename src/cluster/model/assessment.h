// What the judge makes of the evidence.
#pragma once

#include "cluster/model/check.h"

namespace busbar::cluster {

// The steps of the summary's ladder, from the bottom up.
enum class Level { InsideNodes, NicLoop, InsideDomains, InsideLeaves, BetweenNodes, BetweenLeaves, WholeCluster };

// The figures of like probes.
struct Rung {
  Level level = Level::InsideNodes;
  Text test{};
  Text setting{};
  Metric metric = Metric::Busbw;
  Interned<Transport> transport{};  // the commonest
  int nodes = 0;
  int gpus = 0;  // in each probe inside a node, or in all for the whole cluster; else 0
  int64_t probes = 0;
  double median = 0;
  double worst = 0;                  // of single probes
  std::optional<Comparison> held{};  // the median against a line rate, a prediction or the like, if there is one
  bool withoutCulprits = false;
};

enum class GapKind {
  Inventory,
  InsideSingleGpu,  // as each node has one rank
  NetworkOfOneNode,
  RailsOfSomeNodes,
  NicsBypassed,  // by NVLink
  NvlinkOfLoneTrays,
  UnpairedPaths,
  UnknownTransport,
  RdmaOnHostBackend,
  LineRateOfSmallProbes,
  LineRateOfUnknownNetwork,
  RateBeyondChannels,
  UplinksWithoutTopology,
  UplinksAtFullLoad,
  Unconfirmed,  // slow, with no round left to confirm it
  Jitter,       // slow, but by no more than the figures jitter
  AlltoallBetweenSlices,
  BaselineOfOtherSize,
  BaselineWithoutLinks,
  GpusThemselves,
  GpuTest,  // one of them could not run, or left memory out
  MissingFromRecord,
  MissingFromLogs,
};

// Something that was not tested, or not judged.
struct Gap {
  GapKind kind = GapKind::Inventory;
  std::vector<int> nodes{};
  std::optional<InventoryIssue> inventory{};
  Scope scope = Scope::Rail;  // of a doubt; Duplex for one about latency
  std::string subject{};      // of GpuTest, as is the next: "GPU compute"
  std::string why{};
  std::optional<Component> uplinks{};  // of a doubt: one switch's that are suspect

  // Something was slow, but was retested too seldom or too unsteadily to say so.
  bool isDoubt() const { return kind == GapKind::Unconfirmed || kind == GapKind::Jitter; }
};

enum class Verdict { Pass, Fail, Inconclusive };

struct Assessment {
  std::vector<Check> checks;
  std::vector<Finding> findings;  // who is at fault for the checks that failed
  std::vector<Finding> warnings;  // they do not change the verdict
  std::vector<Rung> ladder;
  std::vector<Gap> gaps;

  // Throws if the list has none with this key.
  const Check& check(std::string_view key) const;
  Verdict verdict() const;
  std::vector<int> blamedNodes() const;
};

}  // namespace busbar::cluster
