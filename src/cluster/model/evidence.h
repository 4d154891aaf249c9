// All that the planner and the judge work from. The record holds all of it.
#pragma once

#include <deque>

#include "cluster/model/criteria.h"
#include "cluster/model/gpu_run.h"
#include "cluster/model/node.h"
#include "cluster/model/soak_log.h"
#include "model/vendor.h"

namespace busbar::cluster {

enum class Source {
  Check,
  Logs,  // runs of nccl-tests in one or two nodes each: no inventory, and no retests
};

// How the measurements were, or are to be, taken.
struct Method {
  Source source = Source::Check;
  bool onGpus = true;  // the host backend uses neither RDMA nor NVLink
  bool ranksShareGpus = false;
  bool testsGpus = false;  // their compute, memory and host link
  uint64_t probeBytes = 256 << 20;
  int iterations = 10;
  uint64_t bufferBytes = 0;  // the largest size that every rank can hold; 0 for probeBytes
  bool allPairs = false;
  double soakSeconds = 0;
  bool mayUseNvlink = true;     // between nodes; false if the user set NCCL_MNNVL_ENABLE=0
  bool canAvoidNvlink = false;  // NCCL can be told to use the NICs between two nodes of one NVLink domain
  bool canLoopNics = false;     // and between two GPUs of one node

  const Vendor* vendor = &kNvidia;  // whose tools the advice names

  // A stored check may have done less than today's. The record's reader then says so here.
  bool hasExchanges = true;
  bool hasRetests = true;
  std::string notMeasured{};  // a line for "Not tested"

  bool ranProbes() const { return source != Source::Logs; }
  bool ranExchanges() const { return ranProbes() && hasExchanges; }
  // Whether what was in doubt has been run again.
  bool canRetest() const { return ranProbes() && hasRetests; }
};

// A run in a log that failed before it had said on which hosts it ran.
struct FailedRun {
  std::string log{};
  ProbeStatus status = ProbeStatus::Error;
  std::vector<int> nodes{};  // that its error lines name
  std::string detail{};
};

struct Evidence {
  std::vector<Node> nodes{};
  Method method{};
  Criteria criteria{};
  std::deque<Measurement> measurements{};  // only ever added to, so that pointers to them stay valid
  std::deque<GpuRun> gpuRuns{};            // likewise. Of a soak, only the failures
  std::optional<SoakLog> soak{};
  std::vector<FailedRun> failedRuns{};

  int nodeCount() const { return static_cast<int>(nodes.size()); }
  std::vector<int> probedNodes() const;
  // The number of the last round of this scope, or 0.
  int roundsOf(Scope scope) const;
  int roundsOf(GpuTest test) const;

  // Those of the probed nodes. A GPU that ranks share is there once, as that of the first.
  std::vector<GpuId> distinctGpus() const;
  // One of which nothing is known, if no inventory was taken.
  const Gpu& gpuOf(GpuId id) const;
};

}  // namespace busbar::cluster
