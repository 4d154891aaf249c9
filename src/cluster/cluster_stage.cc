// Three collectives over all nodes, and again without the culprits.
#include <numeric>

#include "cluster/stages.h"
#include "cluster/track.h"
#include "util/text.h"

namespace busbar {
namespace {

int ranksOf(const std::vector<int>& which, const std::vector<Node>& nodes) {
  return std::accumulate(which.begin(), which.end(), 0, [&](int sum, int node) { return sum + nodes[node].gpus(); });
}

struct WholeTest {
  std::string test;
  std::vector<int> nodes;
  Track track{};
  Standard standard{};
};

// In the order in which they first ran. They have no peers, so only a baseline of the same size judges their speed.
std::vector<WholeTest> wholeTests(const Evidence& evidence) {
  std::vector<WholeTest> tests;
  for (const Measurement& run : evidence.measurements) {
    if (run.stage != Stage::Cluster) continue;
    auto same = std::find_if(tests.begin(), tests.end(),
                             [&](const WholeTest& test) { return test.test == run.test && test.nodes == run.nodes; });
    if (same == tests.end()) same = tests.insert(same, {run.test, run.nodes});
    same->track.add(run);
  }
  const Baseline& baseline = evidence.criteria.baseline;
  for (WholeTest& test : tests) {
    test.standard = Standard({}, evidence.criteria.tolerance);
    const auto figure = baseline.wholeCluster.find(test.test);
    if (figure != baseline.wholeCluster.end() && baseline.ranks == ranksOf(test.nodes, evidence.nodes))
      test.standard.addBaseline(figure->second);
    test.track.judge(test.standard, false);
    if (!test.track.fault && test.standard.missesFloor(test.track.best())) test.track.fault = FindingKind::Slow;
  }
  return tests;
}

Finding wholeFinding(const WholeTest& test, const std::string& scope) {
  const Track& track = test.track;
  Finding finding{*track.fault};
  finding.summary = test.test + " over " + scope + ": " +
                    (track.worst != nullptr ? describeFailure(*track.worst, track.failures, track.runs)
                                            : test.standard.explain(track.best(), finding));
  finding.nextStep =
      "The nodes and pairs that were tested do not explain this. Run again with --all-pairs; check that rails reach "
      "each other.";
  return finding;
}

}  // namespace

Round planClusterRound(const Evidence& evidence, const Assessment& soFar) {
  std::vector<int> all(evidence.nodes.size());
  std::iota(all.begin(), all.end(), 0);
  const std::vector<int> culprits = soFar.blamedNodes();
  std::vector<int> rest;
  std::set_difference(all.begin(), all.end(), culprits.begin(), culprits.end(), std::back_inserter(rest));

  const int done = evidence.roundsOf(Stage::Cluster);
  const std::vector<WholeTest> tests = wholeTests(evidence);
  const bool slow = std::any_of(tests.begin(), tests.end(),
                                [](const WholeTest& test) { return test.track.fault == FindingKind::Slow; });
  const bool again = culprits.empty() ? slow && soFar.findings.empty() && done < kSlowRunsToBelieve : done == 1;
  const std::vector<int>& nodes = done == 0 ? all : rest;
  if ((done > 0 && !again) || ranksOf(nodes, evidence.nodes) < 2) return {};
  return {{Stage::Cluster, nodes, {}}};
}

void assessWholeCluster(const Evidence& evidence, Assessment& assessment) {
  const std::vector<WholeTest> tests = wholeTests(evidence);
  if (tests.empty()) assessment.untested.emplace_back("collectives over the whole cluster");
  std::map<std::string, std::vector<std::string>> spoiltTests;
  for (const WholeTest& test : tests) {
    const Track& track = test.track;
    const bool without = test.nodes.size() < evidence.nodes.size();
    const std::string scope = (without ? "the other " : "all ") + counted(ranksOf(test.nodes, evidence.nodes), "GPU");
    if (track.fastest != nullptr) {
      assessment.figures.push_back(
          {Stage::Cluster, test.test, scope, track.transport().label(), track.best(), track.best(), {}, without});
      assessment.judgedSomeSpeed |= test.standard.hasFloor();
    }
    if (!track.fault || !track.isBelievable()) continue;
    const auto explains = [&](const Finding& earlier) {
      return earlier.kind == track.fault && !(without && earlier.blamed);
    };
    if (std::none_of(assessment.findings.begin(), assessment.findings.end(), explains)) {
      assessment.findings.push_back(wholeFinding(test, scope));
    } else if (track.fastest == nullptr) {
      spoiltTests[scope].push_back(test.test);
    }
  }
  for (const auto& [scope, names] : spoiltTests)
    assessment.untested.push_back("the speed of " + join(names) + " over " + scope + ", which met that fault too");
}

}  // namespace busbar
