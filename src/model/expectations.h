// What healthy hardware reaches, and how far under that a figure may be. doc/standards.md gives the reasons.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "util/environment.h"

namespace busbar {

// Multiples of the expected figure. Past the first a check warns, and past the second it fails; 0 for never.
struct Margin {
  double warns;
  double fails;
  double doubts = 0;  // for what cannot fail a figure: past this, only the user can say that it is right
};

// All margins are ours, and wide, as none of the probes has run on NVLink or RDMA.
namespace margins {
constexpr Margin kNvlinkRate{0, 0.5};
constexpr Margin kPublished{0.85, 0};
constexpr Margin kBetweenTrays{0, 1.0 / 3};
constexpr Margin kLineRate{0.9, 0.7};  // --min-line-share replaces the second
constexpr Margin kBothWays{0.85, 0.7};
constexpr Margin kRdmaLatency{0.5, 1};
constexpr Margin kEfaLatency{0.5, 0};
constexpr Margin kEarlierLatency{0, 3};
constexpr Margin kEarlierTcpLatency{0, 10};
constexpr Margin kOffer{0.9, 0.7};
constexpr Margin kUsualNetwork{0.9, 0, 0.25};
constexpr Margin kUsualNetworkOfA100{0, 0, 0.1};
constexpr Margin kRing{0.75, 0.5};
constexpr Margin kAlltoall{0.5, 0.25};
constexpr Margin kDataSheet{0.5, 0.35};
constexpr Margin kMemoryBus{0, 0.7};
constexpr Margin kPcieLanes{0, 0.5};
constexpr Margin kLikeHostLinks{0.75, 0.5};
}  // namespace margins

constexpr double kHealthyShareOfLine = 0.96;         // 48 GB/s on a port of 400 Gb/s
constexpr double kLeastHealthyShareOfNvlink = 0.62;  // of all published all-reduces: 564 of 900 GB/s
constexpr double kRateOfChannel = 12;                // GB/s, over a network
constexpr double kMostRdmaMicroseconds = 100;
constexpr double kWaitForCoreMicroseconds = 1000;  // a latency over TCP may include this much
constexpr double kLeastLateMicroseconds = 25;      // a few more switches may triple a latency that is under this
constexpr double kUsualGigabitsPerGpu = 200;       // on NVLink boards

constexpr uint64_t kSmallestToFillLink = 64 << 20;
constexpr uint64_t kSmallestToFillNvlink = 256 << 20;
constexpr int kFewestGpusToFillNvlink = 4;

// The setting that keeps NCCL's collectives under their best, such as "NCCL_ALGO=Ring"; "" if there is none.
std::string restrictionIn(const Settings& settings);

// The ranks of a collective, and what the links between them carry, in GB/s. A link that it does not pass is empty.
struct CollectiveSetting {
  int ranks = 0;
  int ranksOfIsland = 0;  // the fewest that reach each other without the network: a node's, or an NVLink domain's
  uint64_t bytes = 0;
  std::optional<double> insideNode{};  // an all-reduce there
  std::optional<double> rail{};        // one way, under full load
  bool hasOneRing = false;             // as the host backend has, where NCCL has one for each NIC
};

struct Prediction {
  double busbw = 0;
  Margin margin{};
  bool isBoundByNetwork = false;
};

// None for a collective that has no model over a network, or a size at which the time would be mostly latency.
std::optional<Prediction> predict(std::string_view collective, const CollectiveSetting& setting);

}  // namespace busbar
