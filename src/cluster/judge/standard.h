// What a figure is held to from outside the run: the hardware, the user's gates and the baseline. Any metric's.
#pragma once

#include "cluster/model/finding.h"
#include "cluster/model/gates.h"
#include "model/expectations.h"

namespace busbar::cluster {

struct Limit {
  Reference reference = Reference::Peers;
  double expected = 0;
  Margin margin{};
  std::string derivation{};  // of `expected`, such as "18 NVLinks × 25 GB/s"
  std::string option{};      // by which the user set it, such as "--baseline"
  bool isFromRun = false;    // `expected` follows from this run's own figures, so meeting it shows no health
};

class Standard {
 public:
  explicit Standard(Metric metric = Metric::Busbw) : metric_(metric) {}

  void add(Limit limit);
  // These two add nothing if the user gave none.
  void addGate(const Gate& gate, const Criteria& criteria);
  void addBaseline(std::optional<double> figure, Margin margin);

  Metric metric() const { return metric_; }
  const std::vector<Limit>& limits() const { return limits_; }
  bool isBetter(double one, double other) const { return infoOf(metric_).higherIsBetter ? one > other : one < other; }

  // Each is against the strictest limit of its sort, and empty if there is none or the figure meets it.
  std::optional<Comparison> failureOf(double figure) const;
  std::optional<Comparison> warningOf(double figure) const;
  std::optional<Comparison> doubtOf(double figure) const;
  // Against the strictest limit that can fail a figure, or else the strictest that can warn of one.
  std::optional<Comparison> compare(double figure) const;

  // Whether a figure has been judged by it. A limit that only warns can clear a figure, but cannot condemn one.
  bool decides(double figure) const;

 private:
  std::optional<Comparison> strictest(double Margin::*sort, double figure) const;
  std::optional<Comparison> missOf(double Margin::*sort, double figure) const;

  Metric metric_;
  std::vector<Limit> limits_;
};

Limit limitOfPeers(double figure, Margin margin);

// "--max-latency".
inline std::string flagOf(const Gate& gate) { return std::string("--") + gate.option; }

// What --tolerance allows under the peers or the baseline.
inline Margin toleranceOf(const Criteria& criteria) { return {0, 1 - criteria.tolerance}; }

}  // namespace busbar::cluster
