// The probes over the network as flows, with the others that ran at the same moment.
#pragma once

#include "cluster/blame/meetings.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster::blame {

// Striped loads are counted apart from the other rounds.
struct RoundId {
  int number = 0;
  bool isStriped = false;

  bool operator<(const RoundId& other) const {
    return std::tie(number, isStriped) < std::tie(other.number, other.isStriped);
  }
  bool operator!=(const RoundId& other) const { return *this < other || other < *this; }
};

struct TimedFlow {
  RoundId round;
  int moment;
  int from;
  int to;
  bool isExchange;
  double speed = 0;  // 0 after a hang
  double due = 0;    // what the slower of its hosts has reached
};

// Of the rounds that have exchanges, and between hosts whose leaves are known.
class FlowsByRail {
 public:
  FlowsByRail(const Evidence& evidence, const Fabric& fabric);

  // For kAllRails, a pair's rails together are one flow.
  std::vector<TimedFlow> on(int rail) const;
  // All rails together, and the one that lost most, if it stands out.
  std::vector<int> lanesToTry() const;

 private:
  std::map<int, std::vector<TimedFlow>> byRail_;
};

}  // namespace busbar::cluster::blame
