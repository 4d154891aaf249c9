// What is wrong with a run between two nodes, other than its speed.
#pragma once

#include "cluster/model/evidence.h"
#include "cluster/model/finding.h"

namespace busbar::cluster::blame {

class Symptoms {
 public:
  explicit Symptoms(const Evidence& evidence);

  // Symptom::Slow if nothing is.
  Symptom of(const Measurement& run) const;

 private:
  const Evidence& evidence_;
  std::map<int, const Transport*> usualByRail_;
};

// Why a run's transport is a fault.
Pattern patternOfTransport(const Measurement& run, const Evidence& evidence);

}  // namespace busbar::cluster::blame
