// What the inventory shows of single nodes, and whose fault that is.
#pragma once

#include "cluster/model/assessment.h"
#include "cluster/model/evidence.h"

namespace busbar::cluster {

struct NodeIssue {
  int node = 0;
  InventoryIssue issue{};
  std::vector<int> gpus{};
  bool isCertain = true;  // false if the node may be the right one, as when two nodes differ
};

// Collects the issues of a stage, so that a fault that several nodes share becomes one finding.
class IssueList {
 public:
  explicit IssueList(const Evidence& evidence) : evidence_(evidence) {}

  // An issue of one GPU joins that of the same kind of the node's other GPUs.
  void fail(const NodeIssue& issue) { add(issue, faults_); }
  void warn(const NodeIssue& issue) { add(issue, warnings_); }

  bool hasFault(int node, IssueKind kind) const;
  bool hasWarning(int node, IssueKind kind) const;
  void report(Assessment& assessment) const;

 private:
  using ByKind = std::map<IssueKind, std::map<int, NodeIssue>>;
  static void add(const NodeIssue& issue, ByKind& list);

  const Evidence& evidence_;
  ByKind faults_;
  ByKind warnings_;
};

// The nodes that have an inventory. Logs have none, nor has a node that never joined.
std::vector<int> inventoriedNodes(const Evidence& evidence);

// The same nodes, by their GPU model. Only those of one model need have the same hardware.
std::vector<std::vector<int>> nodesOfEachModel(const Evidence& evidence);

// The inventory that a lone node is held to, or null.
const Inventory* baselineInventory(const Evidence& evidence);

void addInventoryGap(const InventoryIssue& issue, const std::vector<int>& nodes, Assessment& assessment);

bool isAboutPorts(IssueKind kind);
bool isAboutNvlink(IssueKind kind);

// What an amount should be, going by the peers that have one.
struct UsualAmount {
  double amount = 0;
  bool isMajority = false;
};

// The amount of a majority, or else the highest.
UsualAmount usualAmountOf(const std::vector<double>& amounts);

}  // namespace busbar::cluster
