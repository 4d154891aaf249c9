// Runs the real planner and judge on a made-up cluster, and words the result.
#pragma once

#include <gmock/gmock.h>

#include "cluster/report/wording.h"
#include "tests/worlds/world.h"

namespace busbar::cluster::test {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using testing::StartsWith;

using Alteration = std::function<void(Measurement&)>;

struct CheckedWorld {
  explicit CheckedWorld(const Design& design, uint64_t seed = 1) : world(design, seed), evidence(world.evidence()) {}
  explicit CheckedWorld(World made) : world(std::move(made)), evidence(world.evidence()) {}
  CheckedWorld(int nodes, int gpus) : CheckedWorld(Design{Wiring::Flat, nodes, gpus}) {}

  CheckedWorld& with(const Fault& fault) {
    world.faults.push_back(fault);
    return *this;
  }
  CheckedWorld& run(const Alteration& alter = {}) {
    assessment = world.check(evidence, alter);
    return *this;
  }

  Verdict verdict() const { return assessment.verdict(); }
  std::vector<int> blamed() const { return assessment.blamedNodes(); }
  std::vector<std::string> findings() const { return summaries(assessment.findings); }
  std::vector<std::string> warnings() const { return summaries(assessment.warnings); }
  std::vector<std::string> untested() const {
    std::vector<std::string> texts;
    for (const Untested& line : untestedOf(assessment, evidence)) texts.push_back(line.text);
    return texts;
  }
  const Rung& rung(Level level, const std::string& test) const {
    for (const Rung& each : assessment.ladder) {
      if (each.level == level && *each.test == test) return each;
    }
    throw std::logic_error("the ladder has no such rung");
  }

  World world;
  Evidence evidence;
  Assessment assessment;

 private:
  std::vector<std::string> summaries(const std::vector<Finding>& list) const {
    std::vector<std::string> texts;
    for (const Finding& finding : list) texts.push_back(summaryOf(finding, evidence));
    return texts;
  }
};

inline bool involves(const Measurement& run, int node) {
  return std::count(run.nodes.begin(), run.nodes.end(), node) > 0;
}
inline bool isLink(const Measurement& run) { return run.scope == Scope::Rail || run.scope == Scope::Duplex; }
inline bool isLinkOf(const Measurement& run, int node) { return isLink(run) && involves(run, node); }
inline void slow(Measurement& run, double share) { run.setFigure(Metric::Busbw, run.busbw() * share); }
inline void leaveFourChannels(Measurement& run) {
  if (run.scope == Scope::Striped) run.channels = 4;
}

inline Design leafAndSpine(int nodes, int gpus, int leafSize, bool givesTopology, double oversubscription = 1) {
  return {Wiring::LeafSpine, nodes, gpus, leafSize, oversubscription, givesTopology};
}

}  // namespace busbar::cluster::test
