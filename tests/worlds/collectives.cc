#include "tests/worlds/collectives.h"

#include <algorithm>

#include "cluster/model/evidence.h"

namespace busbar::cluster::test {
namespace {

// How many of these nodes are under each switch of the tier.
std::vector<int> countsBySwitch(const std::vector<int>& nodes, const Floorplan& floorplan, int tier) {
  std::vector<int> counts(floorplan.switches(tier));
  for (const int node : nodes) ++counts[floorplan.switchOf(tier, node)];
  return counts;
}

}  // namespace

bool Collectives::usesNetwork(const Measurement& run) const {
  const bool isOneRack = design.wiring == Wiring::Racks && clos.floorplan().switches(kLeafTier) == 1;
  return !isOneRack && run.nodes.size() > 1;
}

double Collectives::insideRate() const { return 0.77 * (design.wiring == Wiring::Racks ? kTrayRate : kInsideRate); }

// For each rail. A collective has many more queue pairs than a probe, so its collisions count by their average.
double Collectives::uplinkRate(int tier, int number) const {
  constexpr double kShareAfterCollisions = 0.75;
  const double capacity = clos.capacityPerRail(tier, number, conditions);
  return design.routing == Routing::Adaptive ? capacity : kShareAfterCollisions * capacity;
}

// A ring in the order of the ranks, at the pace of its slowest part.
double Collectives::ringRate(const std::vector<int>& nodes) const {
  const Floorplan& floorplan = clos.floorplan();
  const bool hasRacks = design.wiring == Wiring::Racks;
  // It leaves a rack through the NICs of all its trays.
  const int nodesSideBySide = hasRacks ? design.nodes / floorplan.switches(kLeafTier) : 1;
  double rate = railRate * nodesSideBySide;
  for (const int tier : {kLeafTier, kPodTier}) {
    std::vector<int> exits(floorplan.switches(tier));
    for (size_t place = 0; place < nodes.size(); ++place) {
      const int here = floorplan.switchOf(tier, nodes[place]);
      if (here != floorplan.switchOf(tier, nodes[(place + 1) % nodes.size()])) ++exits[here];
    }
    for (int number = 0; number < floorplan.switches(tier); ++number) {
      // NCCL keeps a rack's trays together.
      if (exits[number] > 0) rate = std::min(rate, uplinkRate(tier, number) / (hasRacks ? 1 : exits[number]));
    }
  }
  return rate * design.gpus;
}

// Other slices run meanwhile, so all hosts of a switch load its uplinks.
double Collectives::alltoallRate(const std::vector<int>& nodes) const {
  constexpr double kEfficiency = 0.9;  // 44 GB/s were published for rails of 48
  const Floorplan& floorplan = clos.floorplan();
  const auto count = static_cast<double>(nodes.size());
  const auto shareLeaving = [&](int neighbours) { return (count - neighbours) / (count - 1.0 / design.gpus); };
  double rate = railRate / shareLeaving(1);
  if (design.wiring == Wiring::Racks) rate = insideRate();
  for (const int tier : {kLeafTier, kPodTier}) {
    const std::vector<int> counts = countsBySwitch(nodes, floorplan, tier);
    for (int number = 0; number < floorplan.switches(tier); ++number) {
      if (counts[number] == 0 || counts[number] == count) continue;
      const auto hosts = static_cast<double>(floorplan.membersOf(tier, number).size());
      rate = std::min(rate, std::min(railRate, uplinkRate(tier, number) / hosts) / shareLeaving(counts[number]));
    }
  }
  return kEfficiency * rate;
}

double Collectives::busbwOf(const Measurement& run, double share) const {
  // Without an inventory the machines are of no known kind, and every collective is one ring.
  const std::string& test = design.hasInventory ? *run.test : "all_reduce";
  double rate = insideRate();
  if (usesNetwork(run)) rate = std::min(rate, test == "alltoall" ? alltoallRate(run.nodes) : ringRate(run.nodes));
  if (test == "alltoall") return rate * share;
  const double secondsPerHop = test == "all_gather" ? 10e-6 : 5e-6;
  const auto bytes = static_cast<double>(std::max(run.bytes, Method{}.probeBytes));
  const double waiting = secondsPerHop * static_cast<double>(run.nodes.size()) * design.gpus;
  return bytes / (bytes / (rate * share * 1e9) + waiting) / 1e9;
}

}  // namespace busbar::cluster::test
