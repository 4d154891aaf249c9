#include <algorithm>

#include "cluster/checks/check_kind.h"
#include "cluster/checks/parts.h"
#include "cluster/judge/fabric.h"
#include "cluster/judge/lists.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/threshold.h"

namespace busbar::cluster {
namespace {

// A part that is past a limit.
struct Miss {
  PartId id;
  const PartFigure* part;
  Comparison comparison;
};
using Misses = std::vector<Miss>;

std::set<int> nodesOf(const Misses& misses) {
  std::set<int> nodes;
  for (const Miss& miss : misses) nodes.insert(miss.id.node);
  return nodes;
}

const Miss& typicalOf(Misses& misses) {
  std::stable_sort(misses.begin(), misses.end(),
                   [](const Miss& a, const Miss& b) { return a.part->figure < b.part->figure; });
  return misses[misses.size() / 2];
}

bool concerns(const Finding& finding, const Miss& miss) {
  const Component& component = finding.component;
  const bool hasRail = miss.id.rail == PartId::kWholeNode || isAllOrOverlaps(component.rails, {miss.id.rail});
  return hasRail && isAllOrOverlaps(component.nodes, miss.part->run->nodes);
}

class PartsJudge {
 public:
  PartsJudge(const Parts& parts, const PartsRules& rules, const Evidence& evidence, Assessment& assessment,
             Check& check)
      : parts_(parts), rules_(rules), evidence_(evidence), assessment_(assessment), check_(check) {
    for (const auto& [id, part] : parts.all()) {
      if (part.run == nullptr) {
        unmeasured_.insert(id.node);
      } else {
        byRail_[id.rail].push_back({id, &part, {}});
        measured_.push_back({id, &part, {}});
      }
    }
    for (auto& [rail, ofRail] : byRail_) sortBestFirst(ofRail);
    sortBestFirst(measured_);
  }

  void run() {
    check_.metric = parts_.metric();
    if (!measured_.empty()) {
      setFigures();
      noteWhatWasJudged();
      judgeMeasured();
    }
    if (check_.result != Result::Failed && (measured_.empty() || !unmeasured_.empty())) {
      leaveUnjudged(unmeasured_, "figures lack for ", evidence_, check_);
      if (measured_.empty()) check_.why = "no such probe ended well";
    }
    const bool hadFailed = check_.result == Result::Failed;
    heedFindings(rules_.isAboutIt, assessment_, check_);
    const bool failsByFindings = check_.result == Result::Failed && !hadFailed;
    if (check_.holds() || failsByFindings) noteOutlyingProbe();
  }

 private:
  void sortBestFirst(Misses& list) const {
    std::stable_sort(list.begin(), list.end(),
                     [&](const Miss& a, const Miss& b) { return parts_.isBetter(a.part->figure, b.part->figure); });
  }
  static const PartFigure& betterQuarterOf(const Misses& sorted) { return *sorted[sorted.size() / 4].part; }
  const PartFigure& medianPart() const { return *measured_[measured_.size() / 2].part; }

  void setFigures() {
    std::set<const Measurement*> runs;
    for (const Miss& each : measured_) runs.insert(each.part->run);
    check_.figures = Figures{medianPart().figure, measured_.back().part->figure, runs.size()};
  }

  void noteWhatWasJudged() {
    for (const Miss& each : measured_) {
      const Standard& standard = each.part->standard;
      bool isFromOutside = false;
      for (const Limit& limit : standard.limits()) {
        isFromOutside |= !limit.isFromRun;
        if (!limit.option.empty()) check_.nodesByOption[limit.option].insert(each.id.node);
      }
      const bool isDecided = standard.decides(each.part->figure);
      allAreDecided_ &= isDecided;
      if (parts_.metric() != Metric::Busbw) continue;
      if (parts_.havePeers() || (isDecided && isFromOutside)) check_.judgedNodes.insert(each.id.node);
    }
  }

  void judgeMeasured() {
    if (Misses failures = findFailures(); !failures.empty()) return fail(failures);
    if (Misses doubts = findDoubts(); !doubts.empty()) return doubt(doubts);
    Misses warnings = findWarnings();
    if (!warnings.empty()) {
      const Comparison held = typicalOf(warnings).comparison;
      setHeld(Result::Warned, held, check_);
      removeExplained(warnings, assessment_.findings);
      removeExplained(warnings, assessment_.warnings);
      if (!warnings.empty()) assessment_.warnings.push_back(findingOf(warnings, true));
    } else if (allAreDecided_) {
      setHeld(Result::Passed, medianPart().standard.compare(medianPart().figure).value(), check_);
    } else if (parts_.havePeers()) {
      passByPeers();
    } else {
      check_.setResult(Result::Measured, rules_.whyNoStandard);
    }
  }

  // The stages have looked for those that stand out.
  void passByPeers() {
    Standard standard(parts_.metric());
    const PartFigure& peers = betterQuarterOf(measured_);
    const Margin margin =
        parts_.metric() == Metric::Busbw
            ? toleranceOf(evidence_.criteria)
            : Margin{0, std::max(margins::kEarlierLatency.fails, leastLateOf(*peers.run) / peers.figure)};
    standard.add(limitOfPeers(peers.figure, margin));
    setHeld(Result::Passed, standard.compare(medianPart().figure).value(), check_);
    check_.why += "; only peers judge it" + (rules_.whyNoStandard.empty() ? "" : ", as " + rules_.whyNoStandard);
    // A part may lag for a fault that is not of its speed, such as its transport.
    Misses worst{measured_.back()};
    if (!standard.failureOf(worst[0].part->figure)) return;
    removeExplained(worst, assessment_.findings);
    if (worst.empty()) check_.result = Result::Failed;
  }

  // If even the best part of a rail misses, all of that rail do.
  Misses findFailures() const {
    Misses failures;
    for (const auto& [rail, ofRail] : byRail_) {
      const auto meetsLimit = [](const Miss& each) {
        return each.part->standard.decides(each.part->figure) && !each.part->standard.failureOf(each.part->figure);
      };
      const bool someMeetIt = std::any_of(ofRail.begin(), ofRail.end(), meetsLimit);
      for (const Miss& each : ofRail) {
        const std::optional<Comparison> failure = each.part->standard.failureOf(each.part->figure);
        if (failure && (!someMeetIt || shareOfLimit(*failure) < each.part->dueShare))
          failures.push_back({each.id, each.part, *failure});
      }
    }
    return failures;
  }

  Misses findDoubts() const {
    Misses doubts;
    for (const Miss& each : measured_) {
      if (const std::optional<Comparison> miss = each.part->standard.doubtOf(each.part->figure))
        doubts.push_back({each.id, each.part, *miss});
    }
    removeExplained(doubts, assessment_.findings);
    return doubts;
  }

  // Peers that are all as slow cannot vouch for it.
  void doubt(Misses doubts) {
    const std::set<int> hosts = nodesOf(doubts);
    check_.hosts = {hosts.begin(), hosts.end()};
    setHeld(Result::NotJudged, typicalOf(doubts).comparison, check_);
    check_.why += "; if that is the network that you rented, give its rate as --node-gbps";
  }

  static double shareOfLimit(const Comparison& miss) {
    return std::min(miss.measured, miss.limit) / std::max(miss.measured, miss.limit);
  }

  // Healthy pairs differ by a tenth, so a warning is for a rail of which even the better parts fall short.
  Misses findWarnings() const {
    Misses warnings;
    for (const auto& [rail, ofRail] : byRail_) {
      const bool mayBeLoaded =
          std::any_of(ofRail.begin(), ofRail.end(), [](const Miss& each) { return each.part->dueShare < 1; });
      const PartFigure& better = mayBeLoaded ? *ofRail[0].part : betterQuarterOf(ofRail);
      if (!better.standard.warningOf(better.figure)) continue;
      for (const Miss& each : ofRail) {
        if (const std::optional<Comparison> warning = each.part->standard.warningOf(each.part->figure))
          warnings.push_back({each.id, each.part, *warning});
      }
    }
    return warnings;
  }

  void fail(Misses failures) {
    const std::set<int> hosts = nodesOf(failures);
    check_.hosts = {hosts.begin(), hosts.end()};
    setHeld(Result::Failed, typicalOf(failures).comparison, check_);
    removeExplained(failures, assessment_.findings);
    if (failures.empty()) return;
    if (areConfirmed(failures)) return assessment_.findings.push_back(findingOf(failures, !standApart(failures)));
    check_.result = Result::NotJudged;
    check_.why += "; it was missed, but in too few runs to rule out chance";
  }

  // Nodes that agree confirm each other as repeats do. Chance halves a figure at worst, and a log holds many timings.
  bool areConfirmed(Misses& failures) const {
    std::set<const Measurement*> bestRuns;
    int repeats = 0;
    for (const Miss& miss : failures) {
      bestRuns.insert(miss.part->run);
      repeats = std::max(repeats, miss.part->runs - 1);
    }
    const Comparison& typical = typicalOf(failures).comparison;
    const bool isBeyondChance = typical.metric == Metric::Busbw && 2 * typical.measured < typical.expected;
    return static_cast<int>(bestRuns.size()) + repeats >= kSlowRunsToBelieve || isBeyondChance ||
           !evidence_.method.canRetest();
  }

  bool standApart(Misses& failures) const {
    const double own = typicalOf(failures).part->figure;
    const double others = betterQuarterOf(measured_).figure;
    return std::min(own, others) < kApartShare * std::max(own, others);
  }

  void removeExplained(Misses& misses, const std::vector<Finding>& findings) const {
    for (const Finding& finding : findings) {
      if (!rules_.canExplain(finding)) continue;
      const auto isExplained = [&](const Miss& miss) { return concerns(finding, miss); };
      misses.erase(std::remove_if(misses.begin(), misses.end(), isExplained), misses.end());
    }
  }

  // If all parts are alike, it is chance which of them miss the limit, and the finding is about all.
  Finding findingOf(Misses& misses, bool isOfAll) const {
    const Miss& typical = typicalOf(misses);
    const Measurement& run = *typical.part->run;
    Finding finding{parts_.metric() == Metric::Latency ? Symptom::Latency : Symptom::Slow};
    finding.component = componentOf(nodesOf(isOfAll ? measured_ : misses), run.nodes.size() == 2, evidence_);
    if (run.scope == Scope::Rail && routeOf(run) == Route::Nvlink) nameDomain(finding.component, nodesOf(misses));
    finding.scope = run.scope;
    finding.test = run.test;
    finding.setting = run.setting;
    finding.ranks = rules_.ranks;
    finding.withoutCulprits = rules_.withoutCulprits;
    finding.transport = run.transport;
    finding.comparison = typical.comparison;
    finding.runs = typical.part->runs;
    std::set<int> rails;
    int directions = 0;
    for (const Miss& miss : misses) {
      if (miss.id.rail != PartId::kWholeNode) rails.insert(miss.id.rail);
      directions |= static_cast<int>(miss.id.direction);
    }
    finding.component.rails = {rails.begin(), rails.end()};
    if (!rails.empty()) finding.component.direction = static_cast<Direction>(directions);
    if (run.scope == Scope::Cluster && evidence_.method.ranProbes()) finding.component = {ComponentKind::Cluster};
    return finding;
  }

  void nameDomain(Component& component, const std::set<int>& nodes) const {
    const Fabric fabric(evidence_);
    for (const NodeSet& domain : fabric.domains().sets()) {
      if (std::set(domain.nodes.begin(), domain.nodes.end()) == nodes)
        component = {ComponentKind::Domain, {nodes.begin(), nodes.end()}, domain.name};
    }
    component.route = Route::Nvlink;
  }

  // A part counts at its best, which hides one that dips or turns slow.
  void noteOutlyingProbe() {
    if (parts_.worstRun() == nullptr || !evidence_.method.canRetest()) return;
    const double lowest = parts_.worstRun()->figure(parts_.metric()).value();
    const double worstPart = check_.figures->worst;
    if (std::min(lowest, worstPart) >= (1 - evidence_.criteria.tolerance) * std::max(lowest, worstPart)) return;
    check_.why += "; one probe got " + figureText(lowest);
    if (!check_.holds()) return;
    check_.figures->cleared = lowest;
    check_.why += ", but its hosts did better in others";
  }

  const Parts& parts_;
  const PartsRules& rules_;
  const Evidence& evidence_;
  Assessment& assessment_;
  Check& check_;
  std::set<int> unmeasured_;
  Misses measured_;  // the best first, as in byRail_
  std::map<int, Misses> byRail_;
  bool allAreDecided_ = true;
};

}  // namespace

void judgeParts(const Parts& parts, const PartsRules& rules, const Evidence& evidence, Assessment& assessment,
                Check& check) {
  PartsJudge(parts, rules, evidence, assessment, check).run();
}

void heedDoubts(Scope scope, const Assessment& assessment, Check& check) {
  for (const Gap& gap : assessment.gaps) {
    if (!gap.isDoubt() || gap.uplinks || gap.scope != scope || check.result == Result::Failed) continue;
    check.setResult(Result::NotJudged, gap.kind == GapKind::Jitter ? "some were slow, but repeats differ as widely"
                                                                   : "some were slow, in too few runs to be sure");
    check.held.reset();
    check.hosts = gap.nodes;
  }
}

}  // namespace busbar::cluster
