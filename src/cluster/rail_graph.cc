#include "cluster/rail_graph.h"

#include <array>
#include <unordered_map>

namespace busbar {
namespace {

std::optional<double> lineRateOf(const RailLink& link, const std::vector<Node>& nodes) {
  const std::optional<double>& from = nodes[link.from].lineRate;
  const std::optional<double>& to = nodes[link.to].lineRate;
  return from && to ? std::optional(std::min(*from, *to)) : std::nullopt;
}

Standard railStandard(const RailPeers& peers, const Criteria& criteria) {
  Standard standard(peers.endBests, criteria.tolerance);
  standard.addOption("--min-rail-busbw", criteria.minRailBusbw);
  const Baseline& baseline = criteria.baseline;
  standard.addBaseline(peers.transport.isNetwork() ? baseline.railOverNetwork : baseline.railOverNvlink);
  if (peers.lineRate && criteria.minLineShare) standard.addLineRate(*peers.lineRate, *criteria.minLineShare);
  return standard;
}

}  // namespace

bool RailEnd::isClearedOf(const RailLink& link) const {
  // Corruption comes and goes, so an end with it on two links is not cleared by a third.
  if (link.track.fault == FindingKind::WrongData && corruptLinks > 1) return false;
  if (link.track.transport().name.empty()) return isGood();
  return link.bypassesNics() ? goodOverNvlink : goodOverNetwork;
}

int RailEnd::runsAgainst() const {
  int runs = 0;
  for (const RailLink* link : against) runs += link->track.runs;
  return runs;
}

FindingKind RailEnd::fault() const {
  std::array<int, static_cast<size_t>(FindingKind::Inventory)> counts{};
  for (const RailLink* link : against) ++counts.at(static_cast<size_t>(*link->track.fault));
  return static_cast<FindingKind>(counts.rend() - std::max_element(counts.rbegin(), counts.rend()) - 1);
}

bool RailEnd::isConvicted(int slowRuns) const {
  const auto isHard = [](const RailLink* link) { return link->track.fault != FindingKind::Slow; };
  return against.size() >= 2 &&
         (std::count_if(against.begin(), against.end(), isHard) >= 2 || runsAgainst() >= slowRuns);
}

RailGraph::RailGraph(const Evidence& evidence) {
  int rails = 0;
  for (const Node& node : evidence.nodes) rails = std::max(rails, node.gpus());
  railWorks_.resize(rails);
  for (int node = 0; node < evidence.nodeCount(); ++node) {
    for (int rail = 0; rail < rails; ++rail) {
      ends_.push_back({node, rail, Direction::Send});
      ends_.push_back({node, rail, Direction::Receive});
    }
  }
  collectLinks(evidence);
  setStandards(evidence);
  judgeLinks(evidence);
  weighEnds();
}

bool RailGraph::isExplained(const RailLink& link) const {
  const auto explains = [&](const RailEnd& end) {
    // Wrong data is never put down to a lesser fault.
    const bool covers = link.track.fault != FindingKind::WrongData || end.fault() == FindingKind::WrongData;
    return end.isConvicted() && !end.isClearedOf(link) && covers;
  };
  return explains(sender(link)) || explains(receiver(link));
}

std::pair<RailEnd&, RailEnd&> RailGraph::endsOf(const RailLink& link) {
  return {ends_[indexOf(link.from, link.rail, Direction::Send)],
          ends_[indexOf(link.to, link.rail, Direction::Receive)]};
}

void RailGraph::collectLinks(const Evidence& evidence) {
  std::unordered_map<size_t, size_t> places(evidence.measurements.size());
  for (const Measurement& run : evidence.measurements) {
    if (run.stage != Stage::Rail) continue;
    const RailLink link{run.nodes[0], run.nodes[1], run.gpus[0]};
    const size_t key = indexOf(link.from, link.rail, Direction::Send) * evidence.nodes.size() + link.to;
    const auto [place, isNew] = places.try_emplace(key, links_.size());
    if (isNew) links_.push_back(link);
    links_[place->second].track.add(run);
  }
}

// Peers count with the best figure of each end, so that a bad node does not drag its partners down.
void RailGraph::setStandards(const Evidence& evidence) {
  std::map<std::string, std::vector<RailLink*>> byTransport;
  for (RailLink& link : links_) byTransport[link.track.transport().label()].push_back(&link);
  for (const auto& [label, alike] : byTransport) {
    RailPeers& peers = peers_[label];
    peers.transport = alike[0]->track.transport();
    std::vector<double> bests(ends_.size());
    std::vector<double> lineRates;
    const auto cableOf = [](const RailLink* link) { return std::pair(link->rail, std::minmax(link->from, link->to)); };
    for (RailLink* link : alike) {
      link->standard = &peers.standard;
      peers.severalCables |= cableOf(link) != cableOf(alike[0]);
      for (const size_t end :
           {indexOf(link->from, link->rail, Direction::Send), indexOf(link->to, link->rail, Direction::Receive)}) {
        bests[end] = std::max(bests[end], link->track.best());
      }
      if (const auto rate = lineRateOf(*link, evidence.nodes)) lineRates.push_back(*rate);
    }
    std::copy_if(bests.begin(), bests.end(), std::back_inserter(peers.endBests), [](double best) { return best > 0; });
    if (peers.transport.medium == Medium::Rdma && !lineRates.empty()) peers.lineRate = quantile(lineRates, 0.5);
    peers.standard = railStandard(peers, evidence.criteria);
  }
}

// A link that fell back to a weaker transport has only its like for peers, so the fallback itself must count.
void RailGraph::judgeLinks(const Evidence& evidence) {
  std::vector<std::vector<double>> grades(railWorks_.size(), {0});
  for (const RailLink& link : links_) {
    if (!link.bypassesNics() && link.track.transport().grade() > 0)
      grades[link.rail].push_back(link.track.transport().grade());
  }
  std::vector<double> usualGrades;
  std::transform(grades.begin(), grades.end(), std::back_inserter(usualGrades), upperQuartile);
  for (RailLink& link : links_) {
    const Transport& transport = link.track.transport();
    const bool shunsRdma =
        transport.medium == Medium::Tcp && evidence.criteria.onGpus && lineRateOf(link, evidence.nodes);
    link.track.judge(*link.standard,
                     shunsRdma || (transport.grade() > 0 && transport.grade() < usualGrades[link.rail]));
  }
}

void RailGraph::weighEnds() {
  for (const RailLink& link : links_) {
    const auto [from, to] = endsOf(link);
    for (RailEnd* end : {&from, &to}) {
      end->measured = true;
      if (link.track.fault == FindingKind::WrongData) ++end->corruptLinks;
      if (!link.track.fault) (link.bypassesNics() ? end->goodOverNvlink : end->goodOverNetwork) = true;
    }
    if (!link.track.fault) railWorks_[link.rail] = true;
  }
  for (const RailLink& link : links_) {
    const auto [from, to] = endsOf(link);
    if (!link.track.fault || from.isClearedOf(link) == to.isClearedOf(link)) continue;
    (from.isClearedOf(link) ? to : from).against.push_back(&link);
  }
}

}  // namespace busbar
