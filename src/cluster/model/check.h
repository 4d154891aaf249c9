// One line of the verdict: what was looked at, what it was held to, and how it did. It carries its own words, so that
// the screen, the record, the gauges and the page need not know it.
#pragma once

#include <set>

#include "cluster/model/finding.h"

namespace busbar::cluster {

enum class Result {
  NotJudged,  // it is owed, so the cluster cannot pass
  Passed,
  Warned,
  Failed,
  Measured,  // nothing says what it should be, so it is not owed
  DoesNotApply,
};

// Of the parts that a check covers, each at its best.
struct Figures {
  double median = 0;
  double worst = 0;
  size_t runs = 0;                  // that those two come from
  std::optional<double> cleared{};  // the worst single probe, if it was bad and others of the same parts were not
};

struct Check {
  std::string key{};      // for scripts, such as "inside_nodes"
  std::string subject{};  // for people, such as "all-reduce inside nodes"
  std::string over{};     // such as "64 nodes"
  Result result = Result::NotJudged;
  Metric metric = Metric::Busbw;
  std::optional<Figures> figures{};
  std::optional<Comparison> held{};  // to the limit that decided the result
  std::string why{};                 // where that limit comes from, or why there is no judgement
  std::vector<int> hosts{};          // that it failed on, or could not judge

  // Those whose speed it held to something other than their own figures.
  std::set<int> judgedNodes{};
  bool isOfNetwork = false;
  std::map<std::string, std::set<int>> nodesByOption{};  // that it held to each of the user's gates

  bool holds() const { return result == Result::Passed || result == Result::Warned; }
  void setResult(Result outcome, std::string reason) {
    result = outcome;
    why = std::move(reason);
  }
};

// A rate or a time, to three digits or more, without its unit.
std::string figureText(double figure);

}  // namespace busbar::cluster
