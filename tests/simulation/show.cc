#include "tests/simulation/show.h"

#include <algorithm>
#include <cstdio>

#include "cluster/blame/analysis.h"
#include "cluster/blame/placement.h"
#include "cluster/model/names.h"
#include "cluster/report/wording.h"
#include "tests/simulation/score.h"
#include "util/text.h"

namespace busbar::cluster::test {
namespace {

using Cell = std::vector<const Measurement*>;

// The lowest and the highest figure of all rails and repeats.
std::string rangeOf(const Cell& runs, Metric metric) {
  std::set<double> figures;
  std::set<std::string> parts;
  for (const Measurement* run : runs) {
    if (!run->endedWell()) parts.insert(name(run->status));
    if (run->figure(metric)) figures.insert(std::round(*run->figure(metric)));
  }
  if (figures.size() == 1) parts.insert(format("%.0f", *figures.begin()));
  if (figures.size() > 1) parts.insert(format("%.0f-%.0f", *figures.begin(), *figures.rbegin()));
  return join({parts.begin(), parts.end()});
}

struct Meeting {
  Cell forth;
  Cell back;
  Cell exchanges;
  float start = 0;
  float end = 0;
  Route route = Route::Network;

  void add(const Measurement& run) {
    if (start == 0) start = run.startSeconds;
    end = run.startSeconds;
    route = run.route;
    Cell& sends = run.nodes[0] < run.nodes[1] ? forth : back;
    (run.scope != Scope::Rail ? exchanges : sends).push_back(&run);
  }
};

void printRounds(const World& world, const Evidence& evidence) {
  std::map<std::array<int, 5>, Meeting> meetings;
  for (const Measurement& run : evidence.measurements) {
    if (!run.isOnOneRail() || run.scope == Scope::Lone) continue;
    const auto [one, other] = std::minmax(run.nodes[0], run.nodes[1]);
    meetings[{run.scope == Scope::Striped ? 1 : 0, run.round, run.turn, one, other}].add(run);
  }
  std::puts(
      "\n| Round | Seconds | Pair | Leaves | Forth | Back | Exchange | Latency |\n|---|---|---|---|---|---|---|---|");
  for (const auto& [key, meeting] : meetings) {
    const auto [isStriped, round, turn, one, other] = key;
    std::printf("| %s%d | %.0f-%.0f | %s%s | %d/%d | %s | %s | %s | %s |\n", isStriped != 0 ? "striped " : "", round,
                meeting.start, meeting.end, join(namesOf({one, other}, evidence.nodes), "/").c_str(),
                meeting.route == Route::Nvlink ? ", NVLink" : "", world.leafOf(one), world.leafOf(other),
                rangeOf(meeting.forth, Metric::Busbw).c_str(), rangeOf(meeting.back, Metric::Busbw).c_str(),
                rangeOf(meeting.exchanges, Metric::Busbw).c_str(), rangeOf(meeting.exchanges, Metric::Latency).c_str());
  }
  std::puts("");
}

void printTheories(const blame::Observations& observations, const Evidence& evidence, const Fabric& fabric) {
  constexpr const char* kParts[] = {"host", "leaf", "uplinks", "route", "hidden", "spine", "pair", "cluster"};
  constexpr const char* kWays[] = {"both", "send", "receive", "exchange"};
  const auto nameOf = [&](const blame::Part& part) {
    return kParts[static_cast<int>(part.kind)] + (" " + listSome(namesOf(part.nodes, evidence.nodes), 3));
  };
  const blame::Analysis analysis(observations, evidence, fabric);
  if (analysis.observations.areRoutesHashed()) std::puts("striped loads show hashed routes");
  if (observations.jitters) std::printf("jitter: slow is under %.2f\n", observations.slow);
  for (const blame::Theory& theory : analysis.accepted) {
    std::vector<std::string> rivals;
    for (const blame::Part* rival : theory.rivals) rivals.push_back(nameOf(*rival));
    std::printf(
        "theory: %s, %s, rail %d, %s, level %.2f, since %d, duty %.2f: score %.1f, margin %.1f, %zu twins; %s\n",
        nameOf(*theory.part).c_str(), name(theory.symptom), theory.rail, kWays[static_cast<int>(theory.way)],
        theory.level, theory.since, theory.duty, theory.score(), theory.margin, theory.twins.size(),
        listSome(rivals, 3).c_str());
  }
  for (const blame::Shortfall& shortfall : analysis.uplinks.shortfalls) {
    std::printf("shortfall: tier %d, switch %d, rail %d, level %.2f: score %.1f\n", shortfall.tier, shortfall.set,
                shortfall.rail, shortfall.level, shortfall.score);
  }
}

}  // namespace

void showTrial(Trial trial) {
  Evidence evidence = trial.evidence();
  const Assessment assessment = trial.world.check(evidence);
  std::printf("%s: %s\n", trial.scenario->name, join(describe(trial, evidence), "\n- ").c_str());
  printRounds(trial.world, evidence);
  const Fabric fabric = blame::fittedFabric(evidence);
  printTheories(blame::observeSpeeds(evidence, fabric), evidence, fabric);
  printTheories(blame::observeLatencies(evidence, fabric), evidence, fabric);
  if (evidence.soak) printTheories(blame::observeSoak(evidence, fabric, {}), evidence, fabric);
  for (const Finding& finding : assessment.findings)
    std::printf("%s %s\n", finding.blamed ? "blamed:" : "finding:", summaryOf(finding, evidence).c_str());
  for (const Finding& warning : assessment.warnings) std::printf("warning: %s\n", summaryOf(warning, evidence).c_str());
  for (const Check& check : assessment.checks) {
    if (check.result == Result::NotJudged) std::printf("not judged: %s: %s\n", check.key.c_str(), check.why.c_str());
  }
  for (const Gap& gap : assessment.gaps) {
    if (gap.isDoubt() || !gap.nodes.empty()) std::printf("not tested: %s\n", describe(gap, evidence).c_str());
  }
  std::printf("%s after %.0f s\n", name(assessment.verdict()), trial.world.history().seconds);
  for (const std::string& mistake : scoreOf(trial, evidence, assessment).mistakes())
    std::printf("mistake: %s\n", mistake.c_str());
}

}  // namespace busbar::cluster::test
