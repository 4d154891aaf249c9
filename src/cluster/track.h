// The repeated measurements of one thing: a node, a pair of GPUs, one direction of a link, or the whole cluster.
#pragma once

#include <algorithm>

#include "cluster/evidence.h"
#include "cluster/standard.h"

namespace busbar {

// It points into the measurements, so it must not outlive a change to them.
struct Track {
  int runs = 0;
  int failures = 0;
  const Measurement* fastest = nullptr;  // of the runs that ended well
  const Measurement* worst = nullptr;    // of the others
  std::optional<FindingKind> fault;      // set by judge()

  void add(const Measurement& run) {
    ++runs;
    if (run.status == ProbeStatus::Ok) {
      if (fastest == nullptr || run.busbw > fastest->busbw) fastest = &run;
      return;
    }
    ++failures;
    if (worst == nullptr || run.status > worst->status) worst = &run;
  }

  double best() const { return fastest != nullptr ? fastest->busbw : 0; }
  const Transport& transport() const { return (fastest != nullptr ? fastest : worst)->transport; }

  // Chance makes a probe slow, so one good run clears that. It does not make one hang or corrupt data.
  void judge(const Standard& standard, bool weakTransport) {
    if (worst != nullptr) {
      fault = worst->status == ProbeStatus::WrongData ? FindingKind::WrongData : FindingKind::Hang;
    } else if (weakTransport) {
      fault = FindingKind::Transport;
    } else if (standard.isSlow(best())) {
      fault = FindingKind::Slow;
    }
  }

  bool isBelievable() const { return fault != FindingKind::Slow || runs >= kSlowRunsToBelieve; }
};

// Such as "hang in 2 of 3 runs: no data moved for 30 s".
inline std::string describeFailure(const Measurement& worst, int failures, int runs) {
  const std::string what = worst.status == ProbeStatus::WrongData ? "wrong data" : name(worst.status);
  return what + " in " + std::to_string(failures) + " of " + std::to_string(runs) + " probes: " + worst.detail;
}

}  // namespace busbar
