// A made-up cluster with switches, planted faults and the noise of real measurements. It answers the real planner.
#pragma once

#include "cluster/stages/investigation.h"
#include "tests/worlds/clos.h"

namespace busbar::cluster::test {

// What the probes went through, beside the faults.
struct History {
  double seconds = 0;
  double secondsInHangs = 0;        // of those
  std::set<int> congestedRounds{};  // in which a tenant's burst cost a transfer a fifth
  double leastShareOfLoad = 1;      // that the uplinks carried of all that one test asked of them
};

class World {
 public:
  World(const Design& design, uint64_t seed);

  const Design& design() const { return design_; }
  const Clos& clos() const { return clos_; }
  const Floorplan& floorplan() const { return clos_.floorplan(); }
  int leaves() const { return floorplan().switches(kLeafTier); }
  int leafOf(int node) const { return floorplan().switchOf(kLeafTier, node); }
  const std::vector<int>& membersOf(int leaf) const { return floorplan().membersOf(kLeafTier, leaf); }
  const History& history() const { return history_; }

  // The nodes and the method, before any probe.
  Evidence evidence() const;
  std::vector<Measurement> run(const Round& round);
  // Runs the whole check. `alter` sees each measurement last.
  Assessment check(Evidence& evidence, const std::function<void(Measurement&)>& alter = {});

  std::vector<Fault> faults;

 private:
  using Runs = std::vector<Measurement*>;

  struct RoundSoFar {
    std::vector<Measurement> results;
    std::vector<bool> hasHung;  // by probe
    std::vector<double> bests;  // likewise
  };

  void runTurn(const Round& round, const Turn& turn, double holdSeconds, RoundSoFar& progress);
  void runTogether(const Runs& runs, int round);
  void findPresentFaults(int round);
  void runInsideNode(Measurement& run);
  void runWholeCluster(Measurement& run);
  void runBetweenNodes(Measurement& run);
  bool touches(const Fault& fault, const Measurement& run) const;
  bool isInCollective(const Fault& fault, const Measurement& run) const;
  void strike(Fault& fault, Measurement& run);
  void noteMeeting(Fault& fault) const;
  void shareUplinks(const Runs& runs);
  void noteLosses(const std::vector<Transfer>& transfers, const std::vector<double>& rates);
  void noteSlowdowns(std::vector<Transfer> transfers, const Runs& owners);
  double noise();

  Design design_;
  Random random_;
  int64_t seed_;
  std::vector<int> names_;
  Clos clos_;
  std::vector<bool> modeOf_;  // pairs of unlike nodes are slower by modeGap_
  double modeGap_ = 0;
  int latestRound_ = 0;
  History history_;
  std::function<void(Measurement&)> alter_;

  // Of the test that is running.
  Conditions conditions_;
  std::vector<std::vector<Fault*>> faultsOfNode_;
  std::vector<Fault*> faultsOfFabric_;
  std::map<const Measurement*, Fault*> slowdowns_;  // that full uplinks may hide
};

}  // namespace busbar::cluster::test
