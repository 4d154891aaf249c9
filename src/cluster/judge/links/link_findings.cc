#include "cluster/judge/links/end_findings.h"
#include "cluster/judge/links/jitter.h"
#include "cluster/judge/links/link_assessment.h"
#include "cluster/judge/merging.h"
#include "cluster/judge/node_design.h"
#include "cluster/judge/statistics.h"

namespace busbar::cluster {
namespace {

class LinkFindings {
 public:
  LinkFindings(const LinkAnalysis& links, const Evidence& evidence, Assessment& assessment)
      : links_(links), evidence_(evidence), assessment_(assessment) {
    for (const Suspects& suspects : links.suspects) {
      const LinkGraph& sends = suspects.graph();
      if (!sends.isDirected()) continue;
      const LinkGraph* exchanges = links.graphOf(Scope::Duplex, sends.kind().route);
      swing_ =
          std::min(swing_, swingOf(sends, exchanges, suspects.states(), links.fabric, evidence.criteria.tolerance));
    }
  }

  void addAll() {
    for (const auto* list :
         {&links_.wrongData.findings, &links_.endFindings, &links_.fabricFaults.findings, &links_.badPairs.findings}) {
      for (const Finding& finding : *list) add(finding);
    }
    for (const Finding& warning : links_.badPairs.warnings) assessment_.warnings.push_back(warning);
    for (const Suspects& suspects : links_.suspects) {
      addOpenSuspects(suspects);
      if (!suspects.graph().isDirected()) continue;
      judgeWholeRails(suspects.graph());
      warnOfDips(suspects);
    }
    for (const PairToRetest& pair : links_.badPairs.unconfirmed) {
      if (!pair.isMarginal) unconfirmed_.insert({pair.nodes.first, pair.nodes.second});
    }
    for (const int node : assessment_.blamedNodes()) unconfirmed_.erase(node);
    for (const int node : reported_) unconfirmed_.erase(node);
    const FabricFaults& fabric = links_.fabricFaults;
    if (!unconfirmed_.empty() || fabric.tierToReload)
      assessment_.gaps.push_back({GapKind::Unconfirmed, {unconfirmed_.begin(), unconfirmed_.end()}});
    if (excused_) assessment_.gaps.push_back({GapKind::Jitter, {excused_->begin(), excused_->end()}});
  }

 private:
  // The suspect may be low by one swing, and its peers' best figures high by another. No jitter excuses a missed
  // floor.
  bool jitterExcuses(const Finding& finding) const {
    if (swing_ == 1 || !finding.comparison) return false;
    if (finding.symptom == Symptom::Latency) return true;
    const Comparison& comparison = *finding.comparison;
    const bool lagsOnly = comparison.reference == Reference::Peers || comparison.reference == Reference::Unloaded;
    if (finding.symptom != Symptom::Slow || !lagsOnly) return false;
    const LinkGraph* sends = links_.graphOf(Scope::Rail, finding.component.route);
    const bool missesFloor = finding.scope == Scope::Rail && sends->threshold(0).missesFloor(comparison.measured);
    return !missesFloor && comparison.measured > comparison.expected * swing_ * swing_;
  }

  void add(const Finding& finding) {
    if (!jitterExcuses(finding)) return addUnlessExplained(finding, assessment_);
    if (!excused_) excused_.emplace();
    excused_->insert(finding.component.nodes.begin(), finding.component.nodes.end());
  }

  // Hosts that were bad in every run, but never where the fabric could be ruled out, fail the check and are not blamed.
  void addOpenSuspects(const Suspects& suspects) {
    const LinkGraph& graph = suspects.graph();
    const Route route = graph.kind().route;
    std::map<Symptom, std::vector<const LinkRun*>> runs;
    std::map<Symptom, std::set<int>> nodes;
    for (const Suspect& suspect : suspects.all()) {
      const auto isOpen = [&](const LinkRun* run) { return !links_.isExplained(*run, route) && !isOfBadPair(*run); };
      if (std::none_of(suspect.faults.begin(), suspect.faults.end(), isOpen)) continue;
      if (reported_.count(suspect.end->node) > 0) continue;
      if (suspect.isBelievable && !suspect.wasEverGood) {
        runs[suspect.symptom].insert(runs[suspect.symptom].end(), suspect.faults.begin(), suspect.faults.end());
        nodes[suspect.symptom].insert(suspect.end->node);
      } else if (suspect.symptom == Symptom::Slow && (graph.isDirected() || evidence_.method.source != Source::Check)) {
        unconfirmed_.insert(suspect.end->node);
      }
    }
    for (const auto& [symptom, members] : nodes) {
      Finding finding = findingOf(symptom, runs[symptom], graph);
      reported_.insert(members.begin(), members.end());
      finding.pattern = Pattern::Unconfirmed;
      finding.component.kind = members.size() == 1 ? ComponentKind::Host : ComponentKind::Group;
      finding.component.nodes = {members.begin(), members.end()};
      if (links_.fabric.size() == 2) {
        finding.pattern = Pattern::Plain;
        finding.component = everyNode(links_.fabric, route);
      }
      add(finding);
    }
  }

  bool isOfBadPair(const LinkRun& run) const {
    const NodePair pair = std::minmax(run.from, run.to);
    return std::any_of(links_.badPairs.findings.begin(), links_.badPairs.findings.end(), [&](const Finding& finding) {
      const bool isThePair = finding.component.kind == ComponentKind::Pair &&
                             finding.component.nodes == std::vector{pair.first, pair.second};
      return isThePair || std::count(finding.pairs.begin(), finding.pairs.end(), pair) > 0;
    });
  }

  Finding findingOfRails(const LinkGraph& sends, std::vector<int> rails, Comparison comparison) const {
    Finding finding{Symptom::Slow, everyNode(links_.fabric, sends.kind().route)};
    finding.component.rails = std::move(rails);
    finding.component.direction = Direction::Both;
    finding.test = sends.kind().test;
    finding.comparison = comparison;
    return finding;
  }

  // What each rail reaches at best, against the other rails.
  void judgeWholeRails(const LinkGraph& sends) {
    std::vector<int> rails;
    std::vector<double> levels;
    for (int rail = 0; rail < sends.rails(); ++rail) {
      if (sends.threshold(rail).peers() == 0) continue;
      rails.push_back(rail);
      levels.push_back(sends.threshold(rail).peers());
    }
    const std::vector<Node>& nodes = evidence_.nodes;
    const bool areAlike = sends.kind().route == Route::Nvlink || std::none_of(nodes.begin(), nodes.end(), railsDiffer);
    if (rails.empty() || !areAlike || evidence_.roundsOf(Scope::Rail) < kSlowRunsToBelieve) return;
    const Threshold threshold(upperQuartile(levels), evidence_.criteria.tolerance);
    std::vector<int> slowRails;
    std::vector<double> slowLevels;
    for (size_t i = 0; i < rails.size(); ++i) {
      if (!threshold.isSlow(levels[i])) continue;
      slowRails.push_back(rails[i]);
      slowLevels.push_back(levels[i]);
    }
    if (!slowRails.empty()) add(findingOfRails(sends, slowRails, threshold.compare(median(slowLevels))));
  }

  // A host that was slow with two partners, where no uplink was in the way, and good in between or afterwards.
  void warnOfDips(const Suspects& suspects) {
    const LinkGraph& sends = suspects.graph();
    std::map<int, std::vector<const LinkRun*>> dips;
    for (const LinkRun& run : sends.runs()) {
      if (!run.isSlow() || run.isStray || run.mayBeCongested || run.share >= 1 - 2 * evidence_.criteria.tolerance)
        continue;
      if (links_.isExplained(run, sends.kind().route) || isOfBadPair(run)) continue;
      dips[run.from].push_back(&run);
      dips[run.to].push_back(&run);
    }
    for (const auto& [node, runs] : dips) {
      std::set<int> partners;
      std::set<double> seconds;
      std::set<int> rounds;
      for (const LinkRun* run : runs) {
        partners.insert(run->partnerOf(node));
        if (rounds.insert(run->round).second) seconds.insert(run->measurement->startSeconds);
      }
      const auto dipsLess = [&, own = runs.size()](int partner) { return dips.at(partner).size() < own; };
      if (reported_.count(node) > 0 || partners.size() < 2 || swing_ < 1 ||
          !std::all_of(partners.begin(), partners.end(), dipsLess))
        continue;
      Finding& warning = assessment_.warnings.emplace_back(findingOf(Symptom::Slow, runs, sends));
      warning.symptom = Symptom::Unsteady;
      warning.component.kind = ComponentKind::Host;
      warning.component.nodes = {node};
      warning.seconds = {seconds.begin(), seconds.end()};
      warning.failures = static_cast<int64_t>(rounds.size());
      warning.runs = static_cast<int64_t>(sends.ends()[sends.indexOf(node, 0, Direction::Send)].runs.size());
    }
  }

  const LinkAnalysis& links_;
  const Evidence& evidence_;
  Assessment& assessment_;
  double swing_ = 1;
  std::set<int> reported_;  // open suspects that have a finding
  std::set<int> unconfirmed_;
  std::optional<std::set<int>> excused_;
};

}  // namespace

void addLinkFindings(const LinkAnalysis& links, const Evidence& evidence, Assessment& assessment) {
  LinkFindings(links, evidence, assessment).addAll();
}

}  // namespace busbar::cluster
