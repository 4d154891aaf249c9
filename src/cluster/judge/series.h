// The repeated measurements of one thing: a node, a pair of its GPUs, or the whole cluster.
#pragma once

#include "cluster/judge/threshold.h"

namespace busbar::cluster {

struct Series {
  int runs = 0;
  int failures = 0;
  double slowest = 0;                    // of the runs that ended well
  const Measurement* fastest = nullptr;  // likewise
  const Measurement* worst = nullptr;    // of the others

  void add(const Measurement& run) {
    ++runs;
    if (!run.endedWell()) {
      ++failures;
      if (worst == nullptr || run.status > worst->status) worst = &run;
      return;
    }
    if (fastest == nullptr || run.busbw() < slowest) slowest = run.busbw();
    if (fastest == nullptr || run.busbw() > fastest->busbw()) fastest = &run;
  }

  // Chance slows a probe but never speeds one up, so the best figure is the true one.
  double best() const { return fastest != nullptr ? fastest->busbw() : 0; }
  const Measurement& example() const { return *(fastest != nullptr ? fastest : worst); }

  // A hang or wrong data. No good run clears that.
  std::optional<Symptom> failure() const {
    if (worst == nullptr) return std::nullopt;
    return worst->status == ProbeStatus::WrongData ? Symptom::WrongData : Symptom::Hang;
  }

  // All of a finding but its component and its comparison.
  Finding findingOf(Symptom symptom) const {
    Finding finding{symptom};
    finding.scope = example().scope;
    finding.test = example().test;
    finding.setting = example().setting;
    finding.transport = example().transport;
    finding.runs = runs;
    finding.failures = failures;
    if (worst != nullptr) finding.detail = worst->detail;
    return finding;
  }
};

}  // namespace busbar::cluster
