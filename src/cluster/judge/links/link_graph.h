// Like measurements between nodes, as a graph. Each rail of a node has a sending and a receiving end, or a single end
// if the test goes both ways at once. A run joins two ends, and is good or has a fault.
#pragma once

#include "cluster/judge/fabric.h"
#include "cluster/judge/threshold.h"

namespace busbar::cluster {

// Measurements that agree in all of this are peers.
struct LinkKind {
  Scope scope = Scope::Rail;
  Route route = Route::Network;
  Metric metric = Metric::Busbw;
  Text test{};
  Text setting{};

  bool operator==(const LinkKind& other) const {
    return scope == other.scope && route == other.route && metric == other.metric && test == other.test &&
           setting == other.setting;
  }
};

// How many pairs may have shared uplinks with a run.
enum class Company : char {
  Alone,
  Quiet,  // so few that they cannot fill a healthy uplink
  Crowd,
};

// Of the least speed that the tolerance allows.
constexpr double kMarginalShare = 0.94;

// The most pairs of a quiet round. Those known to stay inside a leaf do not count.
inline int mostQuietPairs(const Fabric& fabric) { return std::max(1, fabric.size() / 12); }

struct LinkRun {
  const Measurement* measurement = nullptr;
  int from = 0;  // nodes
  int to = 0;
  int rail = 0;
  int round = 0;
  int distance = Fabric::kUnknown;
  float busbw = 0;
  float share = 0;  // of what the rail's peers reach; 0 after a hang
  std::optional<Symptom> fault{};
  Company company = Company::Crowd;
  bool isSend = false;
  bool isStray = false;  // slow, though another test of the same cable in the same round was not

  bool isMarginal = false;      // slow by a hair: healthy pairs differ by up to 12%, so a little noise takes them there
  bool mayBeCongested = false;  // slow, like another pair that passed the same uplinks at the same time

  // A stray send counts as good: the exchange beside it took the same way, and was faster.
  bool isGood() const { return !fault || (isStray && isSend); }
  bool isQuiet() const { return company != Company::Crowd; }
  bool isSlow() const { return fault == Symptom::Slow; }

  int partnerOf(int node) const { return node == from ? to : from; }
};

struct LinkEnd {
  int node = 0;
  int rail = 0;
  Direction direction = Direction::Both;
  std::vector<const LinkRun*> runs{};  // by round
};

// Which rails of which nodes have a finding already, so that their runs say nothing more.
class ExplainedRails {
 public:
  void add(int node, int rail) { rails_[node].insert(rail); }
  bool has(int node, int rail) const;
  bool covers(const LinkRun& run) const { return has(run.from, run.rail) || has(run.to, run.rail); }

 private:
  std::map<int, std::set<int>> rails_;
};

class LinkGraph {
 public:
  // `companies` is by round.
  LinkGraph(const LinkKind& kind, const std::vector<const Measurement*>& measurements, const Evidence& evidence,
            const Fabric& fabric, const std::vector<Company>& companies);
  LinkGraph(const LinkGraph&) = delete;
  LinkGraph& operator=(const LinkGraph&) = delete;

  const LinkKind& kind() const { return kind_; }
  int rails() const { return rails_; }
  bool isDirected() const { return kind_.scope == Scope::Rail; }
  const std::vector<LinkRun>& runs() const { return runs_; }
  const std::vector<const LinkRun*>& runsOfRail(int rail) const { return runsByRail_[rail]; }
  const std::vector<LinkEnd>& ends() const { return ends_; }

  size_t indexOf(int node, int rail, Direction direction) const;
  size_t senderOf(const LinkRun& run) const { return indexOf(run.from, run.rail, Direction::Send); }
  size_t receiverOf(const LinkRun& run) const { return indexOf(run.to, run.rail, Direction::Receive); }
  size_t otherEnd(const LinkRun& run, int node) const { return node == run.from ? receiverOf(run) : senderOf(run); }
  // Null if that end rested in that round.
  const LinkRun* runAt(int node, int rail, Direction direction, int round) const;

  // Of busbw. Rail i is compared with rail i, as rails may differ by design.
  const Threshold& threshold(int rail) const { return thresholds_[rail]; }
  const std::optional<Limit>& capacity() const { return capacity_; }
  Comparison compare(const LinkRun& run) const;
  // Why a run's transport is a fault.
  Pattern transportPattern(const LinkRun& run) const;

  // Marks the strays of both: this graph of sends, and that of the exchanges which ran beside them.
  void findStrays(LinkGraph& exchanges);

 private:
  void findWeakTransports();
  void judgeSpeeds();
  void judgeLatencies();
  void findCongestion(const Partition& leaves);
  void setThresholds(const Standard& standard);
  void scaleSlowerKinds();
  bool shunsRdma(const LinkRun& run) const;
  bool missesRequired(const Transport& transport) const;

  LinkKind kind_;
  const Evidence& evidence_;
  int rails_ = 1;
  std::vector<LinkRun> runs_;
  std::vector<std::vector<const LinkRun*>> runsByRail_;
  std::vector<LinkEnd> ends_;
  std::vector<Threshold> thresholds_;
  std::optional<Limit> capacity_;
};

// The graphs of all measurements between two nodes: sends first, then exchanges, latencies and logs.
std::deque<LinkGraph> buildLinkGraphs(const Evidence& evidence, const Fabric& fabric);

bool isBetweenTwoNodes(const Measurement& measurement);
// A failure that the soak kept.
bool isFromSoak(const Measurement& measurement);
const Text& soakSetting();

// A finding about some runs, but for its component. The comparison is that of the median run.
Finding findingOf(Symptom symptom, std::vector<const LinkRun*> runs, const LinkGraph& graph);

}  // namespace busbar::cluster
