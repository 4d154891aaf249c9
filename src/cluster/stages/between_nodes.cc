// Pairs of nodes on all their rails: a survey, all pairs if that is asked for, and retests of what is in doubt.
#include "cluster/judge/links/link_assessment.h"
#include "cluster/stages/pairing/retests.h"
#include "cluster/stages/stage.h"

namespace busbar::cluster::between_nodes {
namespace {

constexpr int kMostRounds = 10;  // --all-pairs aside

std::vector<Round> plan(const Evidence& evidence) {
  const Fabric fabric(evidence);
  if (fabric.size() < 2) return {};
  const std::vector<PlannedRound> survey = surveyRounds(fabric);
  const int done = evidence.roundsOf(Scope::Rail);
  const auto surveyed = static_cast<int>(survey.size());
  if (done < surveyed) return {roundOfPairs(survey[done], evidence)};

  const int allPairs = evidence.method.allPairs && fabric.size() > 3 ? roundsToMeetAll(fabric.size()) : 0;
  if (done < surveyed + allPairs)
    return {roundOfPairs(allPairsRound(fabric, done - surveyed), evidence, PairTests::SendsOnly)};

  // After all pairs, each pair may need all of its retests.
  const int roundsLeft = kMostRounds + kSlowRunsToBelieve * allPairs - done;
  if (roundsLeft <= 0) return {};
  std::vector<Round> rounds;
  for (const PlannedRound& pairs :
       planRetests(LinkAnalysis(evidence), evidence, done - surveyed - allPairs, roundsLeft))
    rounds.push_back(roundOfPairs(pairs, evidence));
  return rounds;
}

void judge(const Evidence& evidence, Assessment& assessment) {
  const LinkAnalysis links(evidence);
  if (links.graphs.empty()) {
    if (evidence.roundsOf(Scope::Loop) == 0 && evidence.nodeCount() == 1)
      assessment.gaps.push_back({GapKind::NetworkOfOneNode});
    return;
  }
  addLinkFindings(links, evidence, assessment);
  addLinkRungs(links, assessment);
  addLinkGaps(links, evidence, assessment);
}

}  // namespace

extern const Stage kStage{plan, judge};

}  // namespace busbar::cluster::between_nodes
