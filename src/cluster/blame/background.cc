#include "cluster/blame/background.h"

#include <algorithm>

namespace busbar::cluster::blame {
namespace {

constexpr int kTestsOfMeeting = 3;
constexpr int kSpansOfTests = 3;  // the exchange; with one send; with both
constexpr int kSortOfDips = 2 * kSpansOfTests;
constexpr int kSortsOfCompany = kSortOfDips + 1;

// What the node on this side sent, and what it received. Without sends, the exchange stands for both.
std::array<float, 2> sharesOf(const std::array<Run, 3>& runs, int side) {
  if (!runs[kThere].ran() && !runs[kBack].ran()) return {runs[kExchange].share, runs[kExchange].share};
  return {runs[side].share, runs[1 - side].share};
}

}  // namespace

void Tally::add(const Meeting& meeting, float best, double slow) {
  // In a soak, a node's meeting with itself is its half of so many meetings.
  looks += meeting.nodes[0] == meeting.nodes[1] ? meeting.weight / 2 : 1;
  if (best < slow) slowOnes.push_back(best);
}

Background::Background(Observations& observations, int nodes)
    : observations_(observations),
      ends_(static_cast<size_t>(nodes) * 2 * observations.rails),
      sorts_(static_cast<size_t>(observations.companies) * kSortsOfCompany) {
  for (const Meeting& meeting : observations.meetings) noteEnds(meeting);
  for (const int node : observations.ownCollisions.hosts) {
    for (int rail = 0; rail < observations.rails; ++rail) {
      for (End& end : ends_[laneOf(node, Route::Network, rail)]) end.fastRuns = std::max(end.fastRuns, 1.0F);
    }
  }
  for (Meeting& meeting : observations.meetings) noteIfHealthy(meeting);
  for (Tally& sort : sorts_) std::sort(sort.slowOnes.begin(), sort.slowOnes.end());
}

size_t Background::laneOf(int node, Route route, int rail) const {
  return (static_cast<size_t>(node) * 2 + static_cast<size_t>(route)) * observations_.rails + rail;
}

bool Background::isProven(int node, Route route, int rail) const {
  const std::array<End, 2>& ends = endsOf(node, route, rail);
  return ends[0].fastRuns > 0 && ends[1].fastRuns > 0;
}

bool Background::hasFastRail(int node, Route route) const {
  for (int rail = 0; rail < observations_.rails; ++rail) {
    if (isProven(node, route, rail)) return true;
  }
  return false;
}

int Background::sortOf(const Meeting& meeting, int rail, Tests tests) {
  const int sends = static_cast<int>((tests >> kThere & 1) + (tests >> kBack & 1));
  return meeting.company * kSortsOfCompany + (rail == kAllRails ? kSpansOfTests : 0) + sends;
}

int Background::sortOfDips(const Meeting& meeting) { return meeting.company * kSortsOfCompany + kSortOfDips; }

void Background::noteEnds(const Meeting& meeting) {
  for (int rail = 0; rail < meeting.railCount(); ++rail) {
    for (const int side : {0, 1}) {
      const std::array<float, 2> shares = sharesOf(meeting.rails[rail], side);
      std::array<End, 2>& ends = ends_[laneOf(meeting.nodes[side], meeting.route, rail)];
      for (const int direction : {0, 1}) {
        ends[direction].best = std::max(ends[direction].best, shares[direction]);
        if (shares[direction] >= observations_.slow) ends[direction].fastRuns += meeting.weight;
      }
    }
  }
}

void Background::noteIfHealthy(Meeting& meeting) {
  const double slow = observations_.slow;
  const auto isProvenElsewhere = [&](int side, int rail) {
    const std::array<float, 2> here = sharesOf(meeting.rails[rail], side);
    const std::array<End, 2>& ends = endsOf(meeting.nodes[side], meeting.route, rail);
    return ends[0].fastRuns > (here[0] >= slow ? 1 : 0) && ends[1].fastRuns > (here[1] >= slow ? 1 : 0);
  };
  meeting.isOfProvenHosts.resize(meeting.rails.size());
  // Where cores are busy, the proven hosts are only the luckiest.
  for (int rail = 0; rail < meeting.railCount(); ++rail) {
    const bool areProven = observations_.waitsForCores || (isProvenElsewhere(0, rail) && isProvenElsewhere(1, rail));
    meeting.isOfProvenHosts[rail] = areProven;
    meeting.hasRailOfProvenHosts |= areProven;
  }

  for (int rail = kAllRails; rail < meeting.railCount(); ++rail) {
    if (!meeting.showsHealthyHosts(rail)) continue;
    for (Tests sends = 0; sends <= kSendsOnly; ++sends) {
      const Tests tests = sends | kExchangeOnly;
      const float best = bestSpeedOf(meeting, rail, tests);
      if (best >= 0) sorts_[sortOf(meeting, rail, tests)].add(meeting, best, slow);
    }
  }
  if (!meeting.showsHealthyHosts(kAllRails)) return;
  const std::optional<Look> dip = dipOf(meeting, observations_);
  sorts_[sortOfDips(meeting)].add(meeting, dip ? dip->best : 1, slow);
}

double Background::chanceOf(const Look& look, double level, double floor, const Tally& own) const {
  const std::vector<float>& slowOnes = sorts_[look.sort].slowOnes;
  const auto othersUpTo = [&](double limit) {
    const auto isWithin = [&](float best) { return best <= static_cast<float>(limit); };
    return static_cast<double>(std::partition_point(slowOnes.begin(), slowOnes.end(), isWithin) - slowOnes.begin() -
                               std::count_if(own.slowOnes.begin(), own.slowOnes.end(), isWithin));
  };
  const double farUnder = floor > 0 ? othersUpTo(floor) : 0;
  const double asSlow = othersUpTo(std::min(observations_.slow, level / observations_.slow)) - farUnder;
  const double all = sorts_[look.sort].looks - own.looks - farUnder;
  const bool isOfOneSend = !look.isDip && look.sort % kSortsOfCompany % kSpansOfTests == 1;
  const double looksOfMeeting = (look.rail == kAllRails ? 1 : observations_.rails) * (isOfOneSend ? 2 : 1);
  // Under load, nothing is a surprise until others have done better.
  const double prior = looksOfMeeting * kChanceOfRun;
  const double seen = look.meeting->isLoaded ? (asSlow + prior) / (all + prior) : asSlow / (all + looksOfMeeting);
  if (look.isDip && look.runs == 1) return std::max(kTestsOfMeeting * kChanceOfRun, seen);
  if (look.isDip || observations_.origin == Observations::Origin::Soak) return std::max(kChanceOfDip, seen);
  return std::max(look.runs > 1 ? kChanceOfMeeting : kChanceOfRun, seen);
}

}  // namespace busbar::cluster::blame
