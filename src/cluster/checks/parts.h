// Judges a figure that many like parts each have, such as the sending ends of all rails. Chance only ever worsens a
// figure, so each part counts with its best.
#pragma once

#include "cluster/checks/check_kind.h"
#include "cluster/judge/standard.h"

namespace busbar::cluster {

struct PartId {
  static constexpr int kWholeNode = -1;

  int node = 0;
  int rail = kWholeNode;
  Direction direction = Direction::Both;

  bool operator<(const PartId& other) const {
    return std::tie(node, rail, direction) < std::tie(other.node, other.rail, other.direction);
  }
};

struct PartFigure {
  const Measurement* run = nullptr;  // its best; null if none ended well
  double figure = 0;
  int runs = 0;
  Standard standard{};
  // The share of its limit that it must reach by itself. Under 1 if load may have slowed all its runs. The best part of
  // each rail must reach the whole limit regardless.
  double dueShare = 1;
};

class Parts {
 public:
  Parts(Metric metric, const Evidence& evidence) : metric_(metric), evidence_(evidence) {}

  void owe(const PartId& id) { parts_[id]; }
  // A run that failed, or a part that is not owed, is passed over.
  void add(const PartId& id, const Measurement& run);
  // Once all runs are in.
  void holdTo(const std::function<Standard(const Measurement& best)>& standardOf);
  // Gives each rail the mean of its node's, where they share NICs.
  void evenOutSharedRails();

  Metric metric() const { return metric_; }
  bool isBetter(double one, double other) const { return Standard(metric_).isBetter(one, other); }
  std::map<PartId, PartFigure>& all() { return parts_; }
  const std::map<PartId, PartFigure>& all() const { return parts_; }
  // Whether three or more different sets of nodes ran. A pair that ran twice, or on eight rails, is not its own peer.
  bool havePeers() const { return setsOfNodes_.size() >= kFewestPeers; }
  // For parts that nothing compares with each other.
  void ignorePeers() { setsOfNodes_.clear(); }
  const Measurement* worstRun() const { return worstRun_; }

 private:
  Metric metric_;
  const Evidence& evidence_;
  std::map<PartId, PartFigure> parts_;
  std::set<std::set<int>> setsOfNodes_;
  const Measurement* worstRun_ = nullptr;
  const Measurement* lastRun_ = nullptr;  // a collective is added once for each of its nodes
};

// The rest of what judgeParts() needs to know of a check.
struct PartsRules {
  // The findings and warnings that are about this figure. The stages made them, by comparing the parts with each other.
  FindingTest isAboutIt;
  // Those that can be why a part misses its standard, if they concern one of the nodes of its run.
  FindingTest canExplain;
  std::string whyNoStandard{};
  // For the finding about a collective over several nodes.
  int ranks = 0;
  bool withoutCulprits = false;
};

// Gives the check its figures and its result. Parts that miss their standard make one finding, which blames nobody.
void judgeParts(const Parts& parts, const PartsRules& rules, const Evidence& evidence, Assessment& assessment,
                Check& check);

// For a check whose stage saw something slow that it could not confirm.
void heedDoubts(Scope scope, const Assessment& assessment, Check& check);

}  // namespace busbar::cluster
