// Puts each bad link down to an end, to the path between two nodes, or to the whole rail.
#include <set>

#include "cluster/pairing.h"
#include "cluster/rail_graph.h"
#include "cluster/stages.h"
#include "util/text.h"

namespace busbar {
namespace {

using Links = std::vector<const RailLink*>;

constexpr double kExpectedLineShare = 0.9;
constexpr const char* kFabricStep =
    "No one node is at fault. Ask the provider about the switches, and check NCCL_IB_HCA and GPUDirect.";

const char* railStep(FindingKind kind, size_t nodes, size_t clusterSize) {
  if (kind == FindingKind::Transport) {
    return "Check that /dev/infiniband, the RDMA libraries and nvidia-peermem or DMA-BUF are present, and "
           "NCCL_IB_DISABLE unset.";
  }
  if (nodes == 1 && kind == FindingKind::Slow)
    return "Exclude the host; check that rail's cable, port rate and PCIe link.";
  if (nodes == 1 && kind == FindingKind::Hang)
    return "Exclude the host; check that rail's port, its routes and the firewall.";
  if (nodes == 1)
    return "Exclude the host; look for Xid and PCIe errors in its kernel log, and have the GPU and NIC tested.";
  if (kind == FindingKind::WrongData)
    return "Run all_reduce_perf --soak with each of them and a third node, to see whom the errors follow.";
  if (nodes == 2 && clusterSize == 2) return "Either host or the path may be the cause. Run again with a third node.";
  if (nodes == 2) return "Check the switches, routes and firewall between them.";
  return kind == FindingKind::Hang ? "Check NCCL_SOCKET_IFNAME, NCCL_IB_HCA, the firewall and that rail's switch."
                                   : kFabricStep;
}

// What the links of one kind of fault show, in words and in the finding's figures.
std::string symptomOf(const Links& links, Finding& finding) {
  Track all;
  std::vector<double> bests;
  const RailLink* example = nullptr;
  for (const RailLink* link : links) {
    all.runs += link->track.runs;
    if (link->track.fault != finding.kind) continue;
    example = link;
    all.failures += link->track.failures;
    bests.push_back(link->track.best());
  }
  if (example == nullptr) throw std::logic_error("a finding without a link");
  if (finding.kind == FindingKind::Slow) return example->standard->explain(quantile(bests, 0.5), finding);
  if (finding.kind != FindingKind::Transport) return describeFailure(*example->track.worst, all.failures, all.runs);
  finding.measured = quantile(bests, 0.5);
  const Transport& transport = example->track.transport();
  return transport.label() + " at " + rateText(*finding.measured) + " GB/s, " +
         (transport.medium == Medium::Tcp ? "though RDMA is there" : "without the GPUDirect of its peers");
}

Finding findingOf(FindingKind kind, const std::vector<int>& who, Direction direction, const Links& links,
                  const std::vector<Node>& nodes) {
  Finding finding{kind, who, who.size() == 1};
  std::set<int> rails;
  for (const RailLink* link : links) rails.insert(link->rail);
  finding.rails = {rails.begin(), rails.end()};
  finding.direction = direction;
  const std::vector<std::string> names = namesOf(who, nodes);
  std::string place = "all nodes";
  std::string way = direction == Direction::Both ? ", both directions" : "";
  if (who.size() == 1) {
    place = "host " + names[0];
    if (way.empty()) way = direction == Direction::Send ? ", sending" : ", receiving";
  } else if (who.size() == 2) {
    place = "pair " + names[0] + " and " + names[1];
    if (way.empty()) way = ", from " + names[direction == Direction::Send ? 0 : 1];
  }
  finding.summary = place + ", " + numbered("rail", finding.rails) + way + ": " + symptomOf(links, finding);
  finding.nextStep = railStep(kind, who.size(), nodes.size());
  return finding;
}

// Gathers bad links into as few findings as lose nothing: rails with the same fault and direction go together.
class Docket {
 public:
  void add(const std::vector<int>& who, FindingKind kind, Direction direction, const RailLink& link) {
    Entry& entry = entries_[{who, kind}][link.rail];
    entry.directions |= static_cast<int>(direction);
    entry.links.push_back(&link);
  }

  void report(const std::vector<Node>& nodes, Assessment& assessment) const {
    for (const auto& [key, rails] : entries_) {
      std::map<int, Links> byDirection;
      for (const auto& [rail, entry] : rails) {
        Links& links = byDirection[entry.directions];
        links.insert(links.end(), entry.links.begin(), entry.links.end());
      }
      for (const auto& [directions, links] : byDirection) {
        assessment.findings.push_back(
            findingOf(key.second, key.first, static_cast<Direction>(directions), links, nodes));
      }
    }
  }

 private:
  struct Entry {
    int directions = 0;
    Links links;
  };
  std::map<std::pair<std::vector<int>, FindingKind>, std::map<int, Entry>> entries_;
};

void attributeLinks(const Evidence& evidence, const RailGraph& graph, Assessment& assessment) {
  Docket docket;
  for (const RailEnd& end : graph.ends()) {
    if (!end.isConvicted()) continue;
    for (const RailLink* link : end.against) docket.add({end.node}, end.fault(), end.direction, *link);
  }
  const bool surveyed = evidence.roundsOf(Stage::Rail) >= kSurveyRounds && evidence.nodeCount() > 2;
  std::set<std::string> unconfirmed;
  for (const RailLink& link : graph.links()) {
    if (!link.track.fault || graph.isExplained(link)) continue;
    const auto [first, second] = std::minmax(link.from, link.to);
    if (surveyed && !graph.worksSomewhere(link.rail)) {
      docket.add({}, *link.track.fault, Direction::Both, link);
    } else if (link.track.isBelievable()) {
      docket.add({first, second}, *link.track.fault, link.from == first ? Direction::Send : Direction::Receive, link);
    } else {
      unconfirmed.insert(join(namesOf({first, second}, evidence.nodes), "/"));
    }
  }
  docket.report(evidence.nodes, assessment);
  if (unconfirmed.empty()) return;
  assessment.leftSuspects = true;
  assessment.untested.push_back("whether these pairs are slow, as no round was left to confirm it: " +
                                listSome({unconfirmed.begin(), unconfirmed.end()}));
}

void assessPeers(const Evidence& evidence, const RailPeers& peers, Assessment& assessment) {
  if (peers.endBests.empty()) return;
  const Standard& standard = peers.standard;
  const std::string label = peers.transport.label();
  Figure figure{Stage::Rail,
                "send",
                counted(peers.endBests.size(), "rail end"),
                label,
                quantile(peers.endBests, 0),
                quantile(peers.endBests, 0.5)};
  if (peers.lineRate) figure.lineShare = figure.median / *peers.lineRate;
  assessment.figures.push_back(figure);

  if (peers.severalCables || standard.hasFloor()) {
    assessment.judgedSomeSpeed = true;
  } else {
    assessment.untested.emplace_back("the speed between nodes, which has no peer; give --min-rail-busbw or --baseline");
  }
  if (label.empty()) assessment.untested.emplace_back("the transport of some rails, which NCCL's log did not show");
  if (standard.peersMissFloor() && evidence.roundsOf(Stage::Rail) >= kSurveyRounds) {
    Finding finding{FindingKind::Slow, evidence.nodeCount() == 2 ? std::vector{0, 1} : std::vector<int>{}};
    const std::string place =
        finding.nodes.empty() ? "all nodes" : "pair " + join(namesOf(finding.nodes, evidence.nodes), " and ");
    finding.summary = place + ", all rails: " + standard.explain(standard.peers(), finding);
    finding.nextStep = railStep(FindingKind::Slow, finding.nodes.size(), evidence.nodes.size());
    assessment.findings.push_back(finding);
  } else if (figure.lineShare && evidence.criteria.minLineShare &&
             figure.lowest < kExpectedLineShare * *peers.lineRate) {
    const bool most = *figure.lineShare < kExpectedLineShare;
    assessment.warnings.push_back(format("%s %.0f%% of the line rate; expect 90%%",
                                         most ? "the rails reach" : "the slowest rail reaches",
                                         100 * (most ? figure.median : figure.lowest) / *peers.lineRate));
  }
}

void listRailGaps(const Evidence& evidence, const RailGraph& graph, Assessment& assessment) {
  std::set<int> bypassed;
  std::set<int> skipped;
  for (const RailEnd& end : graph.ends()) {
    if (end.goodOverNvlink && !end.goodOverNetwork) bypassed.insert(end.node);
    if (!end.measured && end.rail < evidence.nodes[end.node].gpus()) skipped.insert(end.node);
  }
  const auto list = [&](const std::set<int>& which) {
    return listSome(namesOf({which.begin(), which.end()}, evidence.nodes));
  };
  std::vector<std::string>& untested = assessment.untested;
  if (!bypassed.empty())
    untested.push_back("the NICs of " + list(bypassed) +
                       ", which NVLink bypassed; set NCCL_MNNVL_ENABLE=0 to test them");
  if (!skipped.empty()) untested.push_back("some rails of " + list(skipped));
  if (!evidence.criteria.allPairs && roundsToMeetAll(evidence.nodeCount()) > kSurveyRounds) {
    untested.emplace_back("the paths between nodes that were not paired; --all-pairs tests them");
  }
  if (!evidence.nodes[0].lineRate) return;
  if (!evidence.criteria.onGpus) {
    untested.emplace_back("the RDMA ports, which the host backend does not use");
  } else if (!evidence.criteria.minLineShare) {
    untested.emplace_back("the share of the line rate, which probes this small cannot reach");
  }
}

}  // namespace

void assessRails(const Evidence& evidence, Assessment& assessment) {
  if (evidence.roundsOf(Stage::Rail) == 0) {
    assessment.untested.emplace_back(evidence.nodeCount() == 1 ? "the network, as there is only one node"
                                                               : "the rails between nodes");
    return;
  }
  const RailGraph graph(evidence);
  attributeLinks(evidence, graph, assessment);
  for (const auto& [label, peers] : graph.peers()) assessPeers(evidence, peers, assessment);
  listRailGaps(evidence, graph, assessment);
}

}  // namespace busbar
