// One test of one probe, and what came of it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "cluster/model/interned.h"
#include "model/transport.h"

namespace busbar::cluster {

enum class Metric { Busbw, Latency, Flops };
constexpr size_t kMetricsOfLinks = 2;  // the first ones

struct MetricInfo {
  const char* key;  // in the record
  const char* unit;
  bool higherIsBetter;
  const char* baseUnit;  // of the gauges
  double inBaseUnits;
};

constexpr std::array<MetricInfo, 3> kMetrics{{{"busbw", "GB/s", true, "bytes_per_second", 1e9},
                                              {"latency_us", "us", false, "seconds", 1e-6},
                                              {"tflops", "TFLOP/s", true, "flop_per_second", 1e12}}};

constexpr const MetricInfo& infoOf(Metric metric) { return kMetrics.at(static_cast<size_t>(metric)); }

// What a measurement spans. The record calls it the stage.
//
//   scope     nodes             gpus              test
//   Node      one               all, or a pair    all_reduce
//   Loop      one               sender, receiver  send, out of one NIC and into another
//   Rail      sender, receiver  the rail          send
//   Duplex    two               the rail          exchange: both send at once, so every uplink has its full load
//   Lone      two               the rail          exchange, with no other flow on its leaves' uplinks
//   Striped   two               the rail          exchange, over kStripes connections each way
//   Pair      two               all that ran      any collective, from the logs of nccl-tests
//   Cluster   all that ran      none              all_reduce, all_gather or alltoall
//   Gpu       only in findings: a GpuRun is no Measurement
enum class Scope : char { Node, Loop, Rail, Duplex, Lone, Striped, Pair, Cluster, Gpu };

constexpr int kStripes = 32;  // the most channels that every version of NCCL has
// NCCL gives a channel no less than 32 KiB, and takes fewer channels for a smaller message.
constexpr uint64_t kLeastStripedBytes = uint64_t{kStripes} << 15;

// Which way two nodes of one NVLink domain were meant to reach each other. All others have only the network.
enum class Route : char { Network, Nvlink };

enum class ProbeStatus : char { Ok, Error, Hang, WrongData };  // from best to worst

inline const Text& soakSetting() {
  static const Text setting(std::string("soak"));
  return setting;
}

struct Measurement {
  Scope scope = Scope::Node;
  Route route = Route::Network;
  ProbeStatus status = ProbeStatus::Ok;
  // From 1. Rail and Duplex count together, and the other scopes each for itself. Measurements of one round and turn
  // ran at the same time. It is 0 in logs, whose order and company are unknown.
  int round = 0;
  Text test{};
  Text setting{};  // for logs: the size, type and whatever else must match for two runs to be peers
  std::vector<int> nodes{};
  std::vector<int> gpus{};
  uint64_t bytes = 0;                                            // 0 for the evidence's probeBytes
  float startSeconds = 0;                                        // since the check began
  Interned<Transport> transport{};                               // the weakest that it used; it has no name if unknown
  Text detail{};                                                 // the library's error, or the place of wrong data
  std::array<std::optional<double>, kMetricsOfLinks> figures{};  // none after a hang or an error
  int channels = 0;     // that NCCL gave a transfer between two ranks; 0 if unknown
  int turn = 0;         // of a retest whose pairs keep out of each other's way
  Text log{};           // the file that it was read from
  Text restrictedBy{};  // what in that log keeps it under the hardware's best, such as "NCCL_ALGO=Ring"

  std::optional<double> figure(Metric metric) const { return figures[static_cast<size_t>(metric)]; }
  void setFigure(Metric metric, std::optional<double> value) { figures[static_cast<size_t>(metric)] = value; }
  double busbw() const { return figure(Metric::Busbw).value_or(0); }
  bool endedWell() const { return status == ProbeStatus::Ok; }
  bool isBetweenTwoNodes() const { return scope == Scope::Rail || scope == Scope::Duplex || scope == Scope::Pair; }
  bool isOnOneRail() const {
    return scope == Scope::Rail || scope == Scope::Duplex || scope == Scope::Lone || scope == Scope::Striped;
  }
  // The user's settings may leave NCCL so few channels that collisions hardly even out.
  bool lacksStripes() const { return scope == Scope::Striped && endedWell() && channels < kStripes / 2; }
  // A failure that the soak kept.
  bool isFromSoak() const { return setting == soakSetting(); }
};

// The way that a measurement between nodes took, or should have.
inline Route routeOf(const Measurement& run) {
  const bool tookNvlink = !run.transport->name.empty() && !run.transport->isNetwork();
  return tookNvlink ? Route::Nvlink : run.route;
}

}  // namespace busbar::cluster
