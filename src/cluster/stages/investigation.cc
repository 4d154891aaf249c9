#include "cluster/stages/investigation.h"

#include "cluster/checks/checks.h"
#include "cluster/judge/binding.h"
#include "cluster/judge/inventory/causes.h"

namespace busbar::cluster {

#define BUSBAR_STAGE(name)   \
  namespace name {           \
  extern const Stage kStage; \
  }
#include "cluster/stages/stages.def"
#undef BUSBAR_STAGE

namespace {

const Stage* const kStages[] = {
#define BUSBAR_STAGE(name) &name::kStage,
#include "cluster/stages/stages.def"
#undef BUSBAR_STAGE
};

void runRound(const Stage& stage, Round& round, const Prober& prober, Evidence& evidence) {
  round.number = 1 + evidence.roundsOf(round.probes.at(0).tests.at(0).scope);
  if (round.isSoak) round.number = 1 + (evidence.soak ? evidence.soak->rounds : 0);
  std::vector<Measurement> results = prober(round);
  if (stage.summarise != nullptr) return stage.summarise(results, evidence);
  for (Measurement& result : results) {
    result.round = round.number;
    evidence.measurements.push_back(std::move(result));
  }
}

}  // namespace

void investigate(Evidence& evidence, const Prober& prober, const std::function<void()>& afterRound) {
  for (const Stage* stage : kStages) {
    while (stage->plan != nullptr) {
      std::vector<Round> rounds = stage->plan(evidence);
      if (rounds.empty()) break;
      for (Round& round : rounds) {
        runRound(*stage, round, prober, evidence);
        afterRound();
      }
    }
  }
}

Assessment assess(const Evidence& evidence) {
  Assessment assessment;
  for (const Stage* stage : kStages) {
    if (stage->judge != nullptr) stage->judge(evidence, assessment);
  }
  judgeChecks(evidence, assessment);
  foldIntoCauses(assessment);
  foldIntoBinding(evidence, assessment);
  if (!evidence.method.ranProbes()) {
    assessment.gaps.push_back({GapKind::MissingFromLogs});
  } else if (!evidence.method.ranExchanges()) {
    assessment.gaps.push_back({GapKind::MissingFromEarlierCheck});
  }
  return assessment;
}

}  // namespace busbar::cluster
