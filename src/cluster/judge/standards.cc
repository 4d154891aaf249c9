#include "cluster/judge/standards.h"

#include <algorithm>

#include "cluster/judge/node_design.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

std::optional<double> publishedFigureOf(const Measurement& run, const Evidence& evidence) {
  const Board* board = boardOf(evidence.nodes[run.nodes[0]]);
  if (board == nullptr) return std::nullopt;
  return board->healthyAllReduce(gpusOf(run, evidence));
}

std::optional<double> lineRateOf(const Measurement& run, const Evidence& evidence) {
  const Node& first = evidence.nodes[run.nodes.front()];
  std::optional<double> one = first.inventory.lineRate;
  std::optional<double> other = evidence.nodes[run.nodes.back()].inventory.lineRate;
  if (run.scope == Scope::Loop) {
    one = lineRateOfLoop(first, run.gpus[0]);
    other = lineRateOfLoop(first, run.gpus[1]);
  }
  return std::min(one, other);  // empty if either is
}

const Baseline& baselineOrNone(const Criteria& criteria) {
  static const Baseline none;
  return criteria.baseline ? *criteria.baseline : none;
}

bool usesEfa(const Node& node) {
  const std::vector<RdmaPort>& ports = node.inventory.ports;
  return std::any_of(ports.begin(), ports.end(), [](const RdmaPort& port) { return port.linkLayer == "EFA"; });
}

// A job that has only some of a machine's GPUs reaches only some of its NICs. A log shows that by the rate alone.
bool canUseAll(double rateOfNetwork, const Node& node) {
  const Board* board = boardOf(node);
  return node.gpus() >= node.inventory.gpusInMachine &&
         (board == nullptr || rateOfNetwork <= node.gpus() * board->mostNetworkRate);
}

}  // namespace

std::string whyNotHeldToNvlink(const Measurement& run, const Evidence& evidence) {
  if (std::string restriction = restrictionOf(run, evidence); !restriction.empty()) return restriction;
  if (!nvlinksOf(evidence.nodes[run.nodes[0]])) return "no NVSwitch is known to join these GPUs";
  if (gpusOf(run, evidence) < kFewestGpusToFillNvlink) return "so few GPUs do not fill NVLink";
  if (bytesOf(run, evidence) < kSmallestToFillNvlink) return "a size under 256 MiB does not fill NVLink";
  return "";
}

std::optional<double> healthyInsideNode(const Measurement& run, const Evidence& evidence) {
  if (evidence.criteria.minIntraBusbw || !whyNotHeldToNvlink(run, evidence).empty()) return std::nullopt;
  const double rate = nvlinksOf(evidence.nodes[run.nodes[0]])->rate;
  return publishedFigureOf(run, evidence).value_or(kLeastHealthyShareOfNvlink * rate);
}

Standard standardInsideNode(const Measurement& run, const Evidence& evidence) {
  const Criteria& criteria = evidence.criteria;
  const int gpus = gpusOf(run, evidence);
  Standard standard;
  if (*run.test != "all_reduce") return standard;
  standard.addGate(kIntraGate, criteria);
  const std::map<int, double>& earlier = baselineOrNone(criteria).insideNode;
  if (earlier.count(gpus) > 0) standard.addBaseline(earlier.at(gpus), toleranceOf(criteria));
  if (!healthyInsideNode(run, evidence)) return standard;

  const Node& node = evidence.nodes[run.nodes[0]];
  const Nvlinks nvlinks = nvlinksOf(node).value();
  standard.add({Reference::NvlinkRate, nvlinks.rate, margins::kNvlinkRate,
                format("%d NVLinks × %.3g GB/s", nvlinks.links, nvlinks.rate / nvlinks.links)});
  if (const std::optional<double> published = publishedFigureOf(run, evidence)) {
    standard.add({Reference::Published, *published, margins::kPublished,
                  format("the %.0f published for %d × %s", *published, gpus, boardOf(node)->name)});
  }
  return standard;
}

std::optional<Limit> capacityOf(const Measurement& run, const Evidence& evidence) {
  const std::optional<double> lineRate = lineRateOf(run, evidence);
  if (!lineRate || run.transport->medium != Medium::Rdma || bytesOf(run, evidence) < kSmallestToFillLink)
    return std::nullopt;
  const Margin margin{margins::kLineRate.warns, evidence.criteria.minLineShare};
  const std::string option = isLineShareRaised(evidence.criteria) ? kLineShareOption : "";
  const double ofChannels = run.channels * kRateOfChannel;
  if (ofChannels > 0 && ofChannels < kHealthyShareOfLine * *lineRate) {
    return Limit{Reference::Channels, ofChannels, margin,
                 counted(run.channels, "channel") + format(" × %g GB/s, which is all that NCCL gave", kRateOfChannel),
                 option};
  }
  return Limit{Reference::LineRate, *lineRate, margin, "the line rate of " + figureText(*lineRate), option};
}

bool isLineShareRaised(const Criteria& criteria) { return criteria.minLineShare > margins::kLineRate.fails; }

Standard standardOfSend(const Measurement& run, const Evidence& evidence) {
  const Criteria& criteria = evidence.criteria;
  const Baseline& baseline = baselineOrNone(criteria);
  std::optional<double> earlier = routeOf(run) == Route::Nvlink ? baseline.railOverNvlink : baseline.railOverNetwork;
  if (run.scope == Scope::Loop) earlier = baseline.nicLoop;
  Standard standard;
  standard.addGate(kRailGate, criteria);
  standard.addBaseline(earlier, toleranceOf(criteria));
  if (const std::optional<Limit> capacity = capacityOf(run, evidence)) standard.add(*capacity);
  return standard;
}

// It fails by what a healthy rail sends one way. By this rail's own figure, slower sends would excuse a slow exchange.
Standard standardOfExchange(const Measurement& run, std::optional<double> oneWay, const Evidence& evidence) {
  const Criteria& criteria = evidence.criteria;
  Standard standard;
  if (routeOf(run) == Route::Nvlink) return standard;
  standard.addBaseline(baselineOrNone(criteria).exchange, toleranceOf(criteria));
  if (run.transport->medium != Medium::Rdma || bytesOf(run, evidence) < kSmallestToFillLink) return standard;
  if (const std::optional<Limit> capacity = capacityOf(run, evidence)) {
    const double healthy = kHealthyShareOfLine * capacity->expected;
    const double allowance = std::min(1.0, criteria.minLineShare / margins::kLineRate.fails);
    standard.add({Reference::OneWay,
                  healthy,
                  {0, allowance * margins::kBothWays.fails},
                  "the " + figureText(healthy) + " that a healthy rail sends one way"});
  }
  if (oneWay) {
    const Margin onlyWarns{margins::kBothWays.warns, 0};
    standard.add({Reference::OneWay, *oneWay, onlyWarns, "the " + figureText(*oneWay) + " sent one way", "", true});
  }
  return standard;
}

double leastLateOf(const Measurement& run) {
  return run.transport->medium == Medium::Tcp ? kWaitForCoreMicroseconds : kLeastLateMicroseconds;
}

Standard standardOfLatency(const Measurement& run, const Evidence& evidence) {
  const Criteria& criteria = evidence.criteria;
  const Medium medium = run.transport->medium;
  Standard standard(Metric::Latency);
  standard.addGate(kLatencyGate, criteria);
  if (routeOf(run) == Route::Nvlink) return standard;
  if (const std::optional<double> earlier = baselineOrNone(criteria).latency) {
    const Margin overTcp{0, std::max(margins::kEarlierTcpLatency.fails, leastLateOf(run) / *earlier)};
    standard.addBaseline(earlier, medium == Medium::Tcp ? overTcp : margins::kEarlierLatency);
  }
  // A cloud's own plugin may move data to the GPU directly, and still over TCP.
  const Node& node = evidence.nodes[run.nodes[0]];
  const bool isOverRdmaPorts = medium == Medium::Rdma && node.inventory.lineRate;
  if (criteria.maxLatency || !isOverRdmaPorts || evidence.method.ranksShareGpus) return standard;
  const Margin margin = usesEfa(node) ? margins::kEfaLatency : margins::kRdmaLatency;
  standard.add({Reference::Ceiling, kMostRdmaMicroseconds, margin,
                format("the ceiling of %g us for RDMA", kMostRdmaMicroseconds)});
  return standard;
}

std::optional<Limit> networkOf(const Node& node, const Criteria& criteria) {
  constexpr double kBitsPerByte = 8;
  if (criteria.nodeGbps) {
    const double rate = *criteria.nodeGbps / kBitsPerByte;
    if (!canUseAll(rate, node)) return std::nullopt;
    const std::string option = flagOf(kOfferGate);
    return Limit{Reference::Offer, rate, margins::kOffer, option + format(" %g, or %g GB/s", *criteria.nodeGbps, rate),
                 option};
  }
  const Board* board = boardOf(node);
  if (board == nullptr || isNetworkDeclared(criteria)) return std::nullopt;
  const int gpus = node.gpus();
  return Limit{Reference::Published, gpus * kUsualGigabitsPerGpu / kBitsPerByte,
               board->isHopperOrLater ? margins::kUsualNetwork : margins::kUsualNetworkOfA100,
               format("%d × %g Gb/s, %s usual for the %s", gpus, kUsualGigabitsPerGpu,
                      board->isHopperOrLater ? "the least that is" : "as is", board->name)};
}

bool isNetworkDeclared(const Criteria& criteria) {
  return criteria.nodeGbps || criteria.minRailBusbw || criteria.minClusterBusbw ||
         baselineOrNone(criteria).railOverNetwork;
}

}  // namespace busbar::cluster
