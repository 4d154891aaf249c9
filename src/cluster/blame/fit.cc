// A fault is steady, begins midway, or comes and goes. A theory takes the form that scores best.
#include <algorithm>

#include "cluster/blame/theory.h"

namespace busbar::cluster::blame {
namespace {

class Fitter {
 public:
  Fitter(Theory& theory, const Scene& scene) : theory_(theory), scene_(scene) {}

  void run() {
    theory_.evidence = 0;
    theory_.cost = INFINITY;
    theory_.witnesses.clear();
    const bool hasEnough = takeLooks() >= (theory_.symptom == Symptom::Slow ? 2 : 1);
    if (!hasEnough && !theory_.slowsWholePart() && !theory_.mayHangSomeFlows()) return;
    for (const Look& look : looks_) noteOwnLooks(look);
    witnesses_.reserve(looks_.size());
    shareVotes();
    // A hidden part that is steady cannot be told from its host. A soak does not keep which pairs did well.
    const bool isPathOfSoak = (kind_ == PartKind::Pair || kind_ == PartKind::Uplinks) &&
                              scene_.observations.origin == Observations::Origin::Soak;
    if (hasEnough && kind_ != PartKind::Hidden && !isPathOfSoak) trySteady();
    // It would win only by the runs that a second fault slowed further.
    const bool wasNeverFast = theory_.isSure() && theory_.since == looks_[0].meeting->round;
    if (wasNeverFast || scene_.observations.waitsForCores) return;
    if (theory_.mayHangSomeFlows()) takeAnyHangs();
    if (hasEnough || theory_.mayHangSomeFlows()) tryComingAndGoing();
    if (theory_.slowsWholePart() && takeDips()) tryComingAndGoing();
  }

 private:
  // Returns the number of runs that nothing explains yet.
  int takeLooks() {
    const std::vector<Meeting*>& meetings = theory_.part->meetings;
    int freshRuns = 0;
    looks_.reserve(std::min(meetings.size(), kMostLooks));
    for (size_t index = meetings.size() - std::min(meetings.size(), kMostLooks); index < meetings.size(); ++index) {
      Meeting& meeting = *meetings[index];
      Look look = lookAt(meeting, theory_.rail, theory_.testsOf(meeting), theory_.symptom, scene_.observations);
      if (look.best < 0) continue;
      look.sort = Background::sortOf(meeting, theory_.rail, look.tests);
      look.isFresh |= look.isUnderCollisions && kind_ == PartKind::Host;
      looks_.push_back(look);
      if (look.isFresh) freshRuns += look.runs;
    }
    return freshRuns;
  }

  // Each meeting now counts with its worst moment. Returns whether any has one.
  bool takeDips() {
    bool hasDip = false;
    for (Look& look : looks_) {
      std::optional<Look> dip = dipOf(*look.meeting, scene_.observations);
      hasDip |= dip.has_value();
      if (!dip) dip.emplace(look).best = 1;
      dip->sort = Background::sortOfDips(*look.meeting);
      dip->vote = look.vote;
      dip->isFresh |= dip->isUnderCollisions && kind_ == PartKind::Host;
      look = *dip;
      if (look.meeting->showsHealthyHosts(kAllRails)) own_[look.sort].add(*look.meeting, look.best, slow_);
    }
    return hasDip;
  }

  // Each meeting now counts as hung if any of its runs is.
  void takeAnyHangs() {
    for (Look& look : looks_) {
      forRuns(*look.meeting, theory_.rail, kAllTests, [&](const Run& run) {
        if (run.symptom != Symptom::Hang) return;
        look.best = 0;
        look.isFresh |= scene_.observations.isUnexplained(run);
      });
    }
  }

  // Where a host or a switch is slow on several rails, those must not make each other look usual.
  void noteOwnLooks(const Look& look) {
    const Meeting& meeting = *look.meeting;
    // A failure has no background, and that of speeds has only the looks of proven hosts.
    if (theory_.symptom != Symptom::Slow || !meeting.showsHealthyHosts(kAllRails)) return;
    Tally& own = own_[look.sort];
    if (meeting.showsHealthyHosts(look.rail)) own.add(meeting, look.best, slow_);
    if (look.best >= slow_ || theory_.rail == kAllRails || kind_ == PartKind::Cluster || theory_.part->isShared())
      return;
    // Where a hash routes them, they may have collided with each other.
    if (scene_.observations.areRoutesHashed() && meeting.isExposed()) return;
    for (int rail = 0; rail < meeting.railCount(); ++rail) {
      const float beside = bestSpeedOf(meeting, rail, look.tests);
      if (rail != theory_.rail && beside >= 0 && meeting.showsHealthyHosts(rail)) own.add(meeting, beside, slow_);
    }
  }

  // Flows that load one switch at one time share their luck, and so one vote. Those of the whole cluster share some.
  void shareVotes() {
    if (theory_.symptom != Symptom::Slow || kind_ == PartKind::Host) return;
    for (auto first = looks_.begin(); first != looks_.end();) {
      const int round = first->meeting->round;
      const auto last =
          std::find_if(first, looks_.end(), [&](const Look& look) { return look.meeting->round != round; });
      const auto isFlow = [](const Look& look) { return look.meeting->isLoaded && look.meeting->slice == 0; };
      const auto flows = static_cast<float>(std::max<ptrdiff_t>(1, std::count_if(first, last, isFlow)));
      for (; first != last; ++first) {
        if (first->meeting->isLoaded) first->vote = 1 / (kind_ == PartKind::Cluster ? std::sqrt(flows) : flows);
      }
    }
  }

  double baseCost() const {
    int details = 0;
    if (theory_.rail != kAllRails) ++details;
    if (theory_.way != Way::Both) ++details;
    if (kind_ == PartKind::Route) ++details;
    if (kind_ == PartKind::Pair && scene_.fabric.size() > 2) details += 2;
    return kCostOfPart + details * kCostOfDetail;
  }

  // Flows trade places on full uplinks, and so they do on busy cores.
  bool wasFastInRepeat(const Look& look) const {
    const bool mayTradePlaces = kind_ == PartKind::Uplinks || (look.meeting->isLoaded && kind_ != PartKind::Host);
    return theory_.symptom == Symptom::Slow && !mayTradePlaces && !scene_.observations.jitters &&
           look.bestOfRepeats >= slow_;
  }

  // From each round on after which the part was never fast.
  void trySteady() {
    float best = 0;
    for (size_t first = looks_.size(); first-- > 0;) {
      best = std::max(best, looks_[first].best);
      if (best >= slow_ || wasFastInRepeat(looks_[first])) return;
      if (first == 0) {
        tryFromStart(best);
      } else if (looks_[first - 1].meeting->round != looks_[first].meeting->round &&
                 !scene_.observations.waitsForCores) {
        tryForm(first, best, 1, baseCost() + kCostOfDetail);
        if (theory_.isSure() && kind_ == PartKind::Host) tryForm(first, best, 1, baseCost() + kCostOfDetail, true);
      }
    }
  }

  // Runs far under its level may be a partner's doing, so they count only once the others leave no doubt.
  void tryFromStart(double level) {
    const Theory late = theory_;
    theory_.cost = INFINITY;
    tryForm(0, level, 1, baseCost());
    if ((theory_.isSure() || late.isSure()) && (theory_.part->nodes.size() == 1 || kind_ == PartKind::Leaf))
      tryForm(0, level, 1, baseCost(), true);
    if (late.score() > theory_.score()) theory_ = late;
  }

  // That is rare in a host, and common where tenants share. They are away half of the time or more.
  void tryComingAndGoing() {
    constexpr double kLowestLevel = 0.1;
    const double cost = baseCost() + (theory_.part->isShared() || kind_ == PartKind::Spine ? 0 : kCostOfDetail);
    const double step = std::min(slow_ * slow_, 0.75);
    double all = 0;
    for (const Look& look : looks_) all += look.meeting->weight;
    for (double level = slow_; hitsAt(level) > 0; level *= step) {
      const double hits = hitsAt(level);
      const bool isLast = level < kLowestLevel || theory_.symptom != Symptom::Slow;
      if (!isLast && hitsAt(level * step) == hits) continue;
      tryForm(0, level, kTenantDuty, cost);
      const double duty = (hits - 1) / all;
      const bool isPossible = duty < kTenantDuty || kind_ == PartKind::Host || theory_.mayHangSomeFlows();
      if (duty > 0 && isPossible) tryForm(0, level, duty, cost + kCostOfDetail);
      if (isLast) return;
    }
  }

  double hitsAt(double level) const {
    const auto isHit = [&](const Look& look) { return look.isFresh && look.best <= level; };
    return static_cast<double>(std::count_if(looks_.begin(), looks_.end(), isHit));
  }

  bool mayFillUplinks(const Meeting& meeting) const {
    if (scene_.observations.mayFillUplinks(meeting)) return true;
    const Part& part = *theory_.part;
    return kind_ == PartKind::Uplinks &&
           static_cast<double>(part.nodes.size()) < scene_.criteria.ratioUpTo(part.nearest - 1);
  }

  // What the declared ratio allows says nothing of uplinks. It casts doubt on a host, but does not settle it.
  bool isDoubtedWithinRatio(double level, bool isSteady) const {
    if (!isSteady) return kind_ == PartKind::Host && theory_.slowsWholePart() && level < slow_;
    return theory_.way != Way::Exchange && (kind_ == PartKind::Host || kind_ == PartKind::Leaf);
  }

  // One hiccup slows all the pairs of a round, so it takes another round to show that the cluster has turned slow.
  bool mayBeOneStall() const {
    return kind_ == PartKind::Cluster && theory_.symptom == Symptom::Slow &&
           scene_.observations.origin == Observations::Origin::Speeds && !witnesses_.empty() &&
           witnesses_.front().meeting->round == witnesses_.back().meeting->round;
  }

  // The fault strikes a share `duty` of the looks from `first` on.
  void tryForm(size_t first, double level, double duty, double cost, bool takesSlower = false) {
    const bool isSteady = duty == 1;
    const bool heedsAllowed = isDoubtedWithinRatio(level, isSteady);
    // Far under a steady fault's level, something else is at work.
    const double floor = isSteady && !takesSlower ? slow_ * slow_ * level : 0;
    const double ofMiss = isSteady ? 0 : std::log(1 - duty);
    evidenceBySort_.clear();
    witnesses_.clear();
    double sum = 0;
    for (size_t index = first; index < looks_.size(); ++index) {
      const Look& look = looks_[index];
      if (look.best > level) sum += look.vote * ofMiss;
      if (look.best > level || !look.isFresh || look.best < floor) continue;
      const bool isAllowed = mayFillUplinks(*look.meeting) && look.best >= scene_.allowedShare(look.meeting->distance);
      // The rounds of all pairs load the fabric each in its own way, so a dip in those has no peers.
      const bool counts = !isAllowed || (heedsAllowed && (isSteady || look.meeting->hasExchanges()));
      witnesses_.push_back({look.meeting, look.tests, counts ? look.vote * evidenceOf(look, level, floor, duty) : 0});
      sum += witnesses_.back().evidence;
    }
    if (mayBeOneStall()) sum = std::min(sum, cost);
    // One slow run is dropped at once, and a dip once the odds are long.
    const bool isWorthKeeping = isSteady ? sum > 1.001 * kOneRun : sum - cost > kWorthRetest;
    if (!isWorthKeeping || sum - cost <= theory_.score()) return;
    theory_.level = level;
    theory_.duty = duty;
    theory_.since = looks_[first].meeting->round;
    theory_.evidence = sum;
    theory_.cost = cost;
    theory_.witnesses = witnesses_;
  }

  // It is the same for all looks of a sort, and a part has few sorts.
  double evidenceOf(const Look& look, double level, double floor, double duty) {
    const std::pair sort(look.sort, look.runs > 1);
    for (const auto& [known, evidence] : evidenceBySort_) {
      if (known == sort) return evidence;
    }
    const double chance = theory_.symptom == Symptom::Slow
                              ? scene_.background.chanceOf(look, level, floor, own_[look.sort])
                              : kChanceOfFailure;
    return evidenceBySort_.emplace_back(sort, std::log(1 - duty + duty / chance)).second;
  }

  Theory& theory_;
  const Scene& scene_;
  const PartKind kind_ = theory_.part->kind;
  const double slow_ = scene_.observations.slow;
  std::vector<Look> looks_;
  std::map<int, Tally> own_;  // by sort: those, and the other rails of the slow ones
  // Of the form that is being tried.
  std::vector<Witness> witnesses_;
  std::vector<std::pair<std::pair<int, bool>, double>> evidenceBySort_;
};

}  // namespace

void fit(Theory& theory, const Scene& scene) {
  const std::vector<Meeting*>& meetings = theory.part->meetings;
  const auto hasChanged = [&](const Meeting* meeting) { return meeting->changedAt > theory.fittedAt; };
  if (theory.fittedAt >= scene.observations.clock || std::none_of(meetings.begin(), meetings.end(), hasChanged)) return;
  theory.fittedAt = scene.observations.clock;
  Fitter(theory, scene).run();
}

}  // namespace busbar::cluster::blame
