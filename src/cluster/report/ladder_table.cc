// The summary's tables of figures: rates, then latencies.
#include <algorithm>

#include "cluster/report/renderers.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

struct LadderRow {
  std::string subject;
  std::string scope;
  std::string transport;
  std::string median;
  std::string worst;
  std::string remark{};
};

std::string rungSubject(const Rung& rung) {
  const bool isFromLogs = !rung.setting->empty();
  if (rung.level == Level::WholeCluster || isFromLogs) return *rung.test;
  if (rung.level == Level::InsideNodes) return "inside nodes";
  if (rung.level == Level::NicLoop) return "NIC to NIC";
  return *rung.test == "exchange" && rung.metric == Metric::Busbw ? "rails, duplex" : "rails";
}

std::string rungScope(const Rung& rung) {
  const std::string nodes = counted(rung.nodes, "node");
  switch (rung.level) {
    case Level::InsideNodes:
      return nodes + " of " + counted(rung.gpus, "GPU");
    case Level::NicLoop:
      return "inside " + nodes;
    case Level::InsideDomains:
      return nodes + ", inside domains";
    case Level::InsideLeaves:
      return nodes + ", inside leaves";
    case Level::BetweenNodes:
      return "pairs of " + nodes;
    case Level::BetweenLeaves:
      return nodes + ", between leaves";
    case Level::WholeCluster:
      break;
  }
  return (rung.withoutCulprits ? "the other " : "all ") + counted(rung.gpus, "GPU");
}

std::string shareOfReference(const Comparison& held) {
  const std::string share = format("%.0f%% of ", 100 * held.measured / held.expected);
  const std::string expected = figureText(held.expected);
  switch (held.reference) {
    case Reference::LineRate:
      return share + "the line rate";
    case Reference::Prediction:
      return share + "the predicted " + expected;
    case Reference::Baseline:
      return share + "the baseline's " + expected;
    case Reference::Option:
      return share + "the required " + expected;
    case Reference::Unloaded:
      return share + "the " + expected + " without uplinks";
    case Reference::InsideNodes:
      return share + "the " + expected + " inside nodes";
    case Reference::Channels:
      return share + "the " + expected + " that its channels carry";
    default:
      break;
  }
  return share + "the usual " + expected;
}

bool wasWorstCleared(const Rung& rung, const std::vector<Check>& checks) {
  return std::any_of(checks.begin(), checks.end(), [&](const Check& check) {
    return check.metric == rung.metric && check.figures && check.figures->cleared == rung.worst;
  });
}

std::string rungRemark(const Rung& rung, const Assessment& assessment) {
  std::vector<std::string> remarks;
  if (rung.held && rung.held->expected > 0) remarks.push_back(shareOfReference(*rung.held));
  for (const Rung& before : assessment.ladder) {
    const bool isWithCulprits = before.level == rung.level && before.test == rung.test && !before.withoutCulprits;
    if (rung.withoutCulprits && isWithCulprits && before.median > 0)
      remarks.push_back(format("%+.0f%%", 100 * (rung.median / before.median - 1)));
  }
  if (wasWorstCleared(rung, assessment.checks)) remarks.emplace_back("the worst's hosts did better in other probes");
  if (!rung.setting->empty()) remarks.push_back(*rung.setting);
  return join(remarks, "  ");
}

std::vector<LadderRow> rowsOf(Metric metric, const Assessment& assessment) {
  std::vector<LadderRow> rows;
  for (const Rung& rung : assessment.ladder) {
    if (rung.metric != metric) continue;
    const bool hasSpread = rung.level != Level::WholeCluster || rung.probes > 1;
    rows.push_back({rungSubject(rung), rungScope(rung),
                    rung.transport->name.empty() ? "unknown" : rung.transport->label(), figureText(rung.median),
                    hasSpread ? figureText(rung.worst) : "", rungRemark(rung, assessment)});
  }
  if (rows.empty()) return rows;
  const bool isRate = metric == Metric::Busbw;
  const LadderRow heading{isRate ? "busbw, GB/s" : "latency, us", "over", "transport", "median",
                          isRate ? "lowest" : "highest"};
  rows.insert(rows.begin(), heading);
  return rows;
}

}  // namespace

std::string renderLadder(const Assessment& assessment) {
  const std::vector<LadderRow> tables[] = {rowsOf(Metric::Busbw, assessment), rowsOf(Metric::Latency, assessment)};
  const auto widthOf = [&](std::string LadderRow::*column, size_t least) {
    for (const std::vector<LadderRow>& rows : tables) {
      for (const LadderRow& row : rows) least = std::max(least, (row.*column).size());
    }
    return static_cast<int>(least);
  };
  const int subjectWidth = widthOf(&LadderRow::subject, 13);
  const int scopeWidth = widthOf(&LadderRow::scope, 24);
  const int transportWidth = widthOf(&LadderRow::transport, 10);
  std::string text;
  for (const std::vector<LadderRow>& rows : tables) {
    if (!rows.empty()) text += "\n";
    for (const LadderRow& row : rows) {
      const std::string line =
          format("%-*s %-*s %-*s %8s %8s  %s", subjectWidth, row.subject.c_str(), scopeWidth, row.scope.c_str(),
                 transportWidth, row.transport.c_str(), row.median.c_str(), row.worst.c_str(), row.remark.c_str());
      text += screenLine(trim(line));
    }
  }
  return text;
}

}  // namespace busbar::cluster
