#include "cluster/blame/parts.h"

#include <algorithm>
#include <unordered_map>

namespace busbar::cluster::blame {
namespace {

// By meeting. Of the hundreds of rounds of --all-pairs, a few dozen say all there is to say of hosts and switches.
std::vector<bool> sampleOf(const Observations& observations) {
  constexpr int kSampledRounds = 48;
  std::vector<bool> sample;
  for (const Meeting& meeting : observations.meetings) {
    const int stride = 1 + observations.meetings.back().round / kSampledRounds;
    bool isSampled = meeting.round % stride == 0 || meeting.hasExchanges();
    forRuns(meeting, kAllRails, kAllTests, [&](const Run& run) { isSampled |= run.symptom != Symptom::Slow; });
    sample.push_back(isSampled);
  }
  return sample;
}

class PartList {
 public:
  PartList(const Observations& observations, const Fabric& fabric) : observations_(observations), fabric_(fabric) {}

  void addHosts(Meeting& meeting) {
    for (const int node : meeting.nodes) pass(meeting, PartKind::Host, node, {"", {node}});
  }

  void addFabric(Meeting& meeting) {
    const Partition& leaves = fabric_.localSets(meeting.route);
    const bool isOfSpeed = observations_.origin == Observations::Origin::Speeds;
    for (const int node : meeting.nodes) {
      if (leaves.has(node)) pass(meeting, PartKind::Leaf, leaves.indexOf(node), leaves.setOf(node));
      // Most of the steady meetings of a soak, for which that of a node with itself stands, passed all tiers.
      const bool isWithItself = meeting.nodes[0] == meeting.nodes[1] && leaves.has(node);
      for (int tier = 0; tier < (isWithItself ? static_cast<int>(fabric_.tiers().size()) : meeting.distance); ++tier) {
        const Partition& switches = fabric_.tiers()[tier];
        pass(meeting, PartKind::Uplinks, switches.indexOf(node), switches.setOf(node), tier + 1);
      }
      if (meeting.distance > 0 && isOfSpeed) pass(meeting, PartKind::Route, node, {"", {node}}, 1);
      if (!leaves.has(node) && isOfSpeed) pass(meeting, PartKind::Hidden, node, {"", {node}});
    }
    // That of two leaves is their uplinks.
    if (meeting.distance > 0 && isOfSpeed && leaves.sets().size() > 2) pass(meeting, PartKind::Spine, 0, {}, 1);
    // In a soak, dips all over the cluster are the background.
    if (meeting.route == Route::Network && observations_.origin != Observations::Origin::Soak)
      pass(meeting, PartKind::Cluster, 0, {});
  }

  void addPair(Meeting& meeting, std::array<int, 2> nodes) {
    pass(meeting, PartKind::Pair, keyOf(nodes), {"", {nodes[0], nodes[1]}});
  }

  static int64_t keyOf(const std::array<int, 2>& pair) { return int64_t{pair[0]} << 20 | pair[1]; }

  std::deque<Part> parts;

 private:
  void pass(Meeting& meeting, PartKind kind, int64_t number, const NodeSet& set, int nearest = Fabric::kUnknown) {
    const int64_t sort = (static_cast<int>(kind) * 2 + static_cast<int>(meeting.route)) << 8 | (nearest + 1);
    Part*& part = known_[sort << 44 | number];
    if (part == nullptr) {
      part = &parts.emplace_back(Part{kind, meeting.route, set.nodes, set.name, nearest});
      std::sort(part->nodes.begin(), part->nodes.end());
    }
    // Of so many connections, one is likely to meet any dead cable.
    const bool isFitted = meeting.isStriped ? kind == PartKind::Uplinks || kind == PartKind::Spine
                                            : kind == PartKind::Pair || isSampled_[meeting.index];
    std::vector<Meeting*>& list = isFitted || part->meetings.empty() ? part->meetings : part->unsampled;
    if (list.empty() || list.back() != &meeting) list.push_back(&meeting);
  }

  const Observations& observations_;
  const Fabric& fabric_;
  std::unordered_map<int64_t, Part*> known_;
  const std::vector<bool> isSampled_ = sampleOf(observations_);
};

// Of half a million pairs, only those are worth a part that failed, or had two slow runs.
std::unordered_map<int64_t, int> badRunsOfPairs(const Observations& observations) {
  std::unordered_map<int64_t, int> counts;
  for (const Meeting& meeting : observations.meetings) {
    forRuns(meeting, kAllRails, kAllTests, [&](const Run& run) {
      if (run.share < observations.slow) counts[PartList::keyOf(meeting.nodes)] += run.symptom == Symptom::Slow ? 1 : 2;
    });
  }
  return counts;
}

}  // namespace

bool Part::has(int node) const { return nodes.empty() || std::binary_search(nodes.begin(), nodes.end(), node); }

bool Part::isPassedBy(int a, int b, int distance) const {
  if (kind == PartKind::Pair) return has(a) && has(b);
  return (has(a) || has(b)) && distance >= nearest;
}

bool Part::wasHeld() const {
  return std::any_of(meetings.begin(), meetings.end(), [](const Meeting* one) { return one->slice > 0; });
}

bool Part::isLoneHost(const Fabric& fabric) const {
  const Partition& leaves = fabric.localSets(route);
  return kind == PartKind::Host && leaves.has(nodes[0]) && leaves.setOf(nodes[0]).nodes.size() == 1;
}

std::deque<Part> listParts(Observations& observations, const Fabric& fabric) {
  PartList list(observations, fabric);
  // Two nodes and the way between them are all one.
  if (fabric.size() == 2) {
    const auto [a, b] = std::minmax(fabric.nodes()[0], fabric.nodes()[1]);
    for (Meeting& meeting : observations.meetings) list.addPair(meeting, {a, b});
    return std::move(list.parts);
  }
  for (Meeting& meeting : observations.meetings) list.addHosts(meeting);
  const std::unordered_map<int64_t, int> badRuns = badRunsOfPairs(observations);
  for (Meeting& meeting : observations.meetings) {
    list.addFabric(meeting);
    const auto bad = badRuns.find(PartList::keyOf(meeting.nodes));
    if (bad != badRuns.end() && bad->second >= 2) list.addPair(meeting, meeting.nodes);
  }
  return std::move(list.parts);
}

}  // namespace busbar::cluster::blame
