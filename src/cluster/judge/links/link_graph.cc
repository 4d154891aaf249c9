#include "cluster/judge/links/link_graph.h"

#include "cluster/judge/node_design.h"
#include "cluster/judge/standards.h"
#include "cluster/judge/statistics.h"
#include "cluster/judge/transports.h"

namespace busbar::cluster {
namespace {

// With more than this share of a round's flows across uplinks slow, any of them may be so from load.
constexpr double kCongestedShare = 0.25;
constexpr double kLatencyFactor = 3;
constexpr double kLeastTcpMicroseconds = 1000;

// Logs of whole nodes have one rail.
int railOf(const Measurement& measurement) { return measurement.scope == Scope::Pair ? 0 : measurement.gpus.at(0); }

std::vector<Company> companiesOfRounds(const Evidence& evidence, const Fabric& fabric) {
  std::vector<int> pairs(1);
  for (const Measurement& run : evidence.measurements) {
    if (run.scope != Scope::Rail || run.gpus[0] != 0 || run.nodes[0] > run.nodes[1]) continue;
    if (run.round >= static_cast<int>(pairs.size())) pairs.resize(run.round + 1);
    if (fabric.distance(run.nodes[0], run.nodes[1], routeOf(run)) != Fabric::kSameLeaf) ++pairs[run.round];
  }
  std::vector<Company> companies(pairs.size(), Company::Crowd);
  for (size_t round = 1; round < pairs.size(); ++round) {
    if (pairs[round] <= mostQuietPairs(fabric)) companies[round] = Company::Quiet;
    if (pairs[round] <= 1) companies[round] = Company::Alone;
  }
  return companies;
}

}  // namespace

bool isBetweenTwoNodes(const Measurement& measurement) {
  return measurement.scope == Scope::Rail || measurement.scope == Scope::Duplex || measurement.scope == Scope::Pair;
}

const Text& soakSetting() {
  static const Text setting(std::string("soak"));
  return setting;
}

bool isFromSoak(const Measurement& measurement) { return measurement.setting == soakSetting(); }

bool ExplainedRails::has(int node, int rail) const {
  const auto found = rails_.find(node);
  return found != rails_.end() && found->second.count(rail) > 0;
}

std::deque<LinkGraph> buildLinkGraphs(const Evidence& evidence, const Fabric& fabric) {
  struct Peers {
    LinkKind kind;
    std::vector<const Measurement*> measurements;
  };
  std::vector<Peers> all;
  for (const Measurement& run : evidence.measurements) {
    if (!isBetweenTwoNodes(run) || isFromSoak(run)) continue;
    for (const Metric metric : {Metric::Busbw, Metric::Latency}) {
      if (metric != Metric::Busbw && !run.figure(metric)) continue;
      const LinkKind kind{run.scope, routeOf(run), metric, run.test, run.setting};
      auto peers = std::find_if(all.begin(), all.end(), [&](const Peers& known) { return known.kind == kind; });
      if (peers == all.end()) peers = all.insert(peers, {kind, {}});
      peers->measurements.push_back(&run);
    }
  }
  std::stable_sort(all.begin(), all.end(), [](const Peers& a, const Peers& b) {
    return std::pair(a.kind.metric, a.kind.scope) < std::pair(b.kind.metric, b.kind.scope);
  });

  const std::vector<Company> companies = companiesOfRounds(evidence, fabric);
  std::deque<LinkGraph> graphs;
  for (const Peers& peers : all) graphs.emplace_back(peers.kind, peers.measurements, evidence, fabric, companies);
  for (LinkGraph& sends : graphs) {
    for (LinkGraph& other : graphs) {
      const LinkKind& kind = other.kind();
      const bool exchanges = kind.scope == Scope::Duplex && kind.metric == Metric::Busbw;
      if (sends.isDirected() && exchanges && kind.route == sends.kind().route) sends.findStrays(other);
    }
  }
  return graphs;
}

LinkGraph::LinkGraph(const LinkKind& kind, const std::vector<const Measurement*>& measurements,
                     const Evidence& evidence, const Fabric& fabric, const std::vector<Company>& companies)
    : kind_(kind), evidence_(evidence) {
  runs_.reserve(measurements.size());
  for (const Measurement* measurement : measurements) {
    LinkRun& run = runs_.emplace_back(
        LinkRun{measurement, measurement->nodes[0], measurement->nodes[1], railOf(*measurement), measurement->round});
    run.distance = fabric.distance(run.from, run.to, kind.route);
    run.busbw = static_cast<float>(measurement->busbw());
    run.isSend = isDirected();
    if (run.round < static_cast<int>(companies.size())) run.company = companies[run.round];
    if (!measurement->figure(kind.metric)) run.fault = Symptom::Hang;
    rails_ = std::max(rails_, run.rail + 1);
  }

  ends_.reserve(evidence.nodes.size() * rails_ * 2);
  for (int node = 0; node < evidence.nodeCount(); ++node) {
    for (int rail = 0; rail < rails_; ++rail) {
      ends_.push_back({node, rail, isDirected() ? Direction::Send : Direction::Both});
      if (isDirected()) ends_.push_back({node, rail, Direction::Receive});
    }
  }
  const size_t runsPerEnd = 2 * runs_.size() / ends_.size() + 1;
  for (LinkEnd& end : ends_) end.runs.reserve(runsPerEnd);
  runsByRail_.resize(rails_);
  for (const LinkRun& run : runs_) {
    runsByRail_[run.rail].push_back(&run);
    ends_[senderOf(run)].runs.push_back(&run);
    ends_[receiverOf(run)].runs.push_back(&run);
  }

  if (kind.metric == Metric::Latency) {
    judgeLatencies();
  } else {
    findWeakTransports();
    judgeSpeeds();
    findCongestion(fabric.localSets(Route::Network));
  }
}

void LinkGraph::findCongestion(const Partition& leaves) {
  const auto isSlowAcross = [](const LinkRun& run) {
    return run.isSlow() && run.distance > Fabric::kSameLeaf && !run.isQuiet();
  };
  // A round's runs lie together.
  for (auto first = runs_.begin(); first != runs_.end();) {
    const auto last = std::find_if(first, runs_.end(), [&](const LinkRun& run) { return run.round != first->round; });
    std::map<std::pair<int, int>, std::set<int>> slowHosts;  // by leaf and rail
    RunningMean slowAcross;
    for (auto run = first; run != last; ++run) {
      if (run->distance > Fabric::kSameLeaf) slowAcross.add(isSlowAcross(*run) ? 1 : 0);
      if (!isSlowAcross(*run)) continue;
      for (const int node : {run->from, run->to}) slowHosts[{leaves.indexOf(node), run->rail}].insert(node);
    }
    for (; first != last; ++first) {
      const auto hasCompany = [&](int node) { return slowHosts[{leaves.indexOf(node), first->rail}].size() > 1; };
      first->mayBeCongested = isSlowAcross(*first) && (slowAcross.value() > kCongestedShare ||
                                                       hasCompany(first->from) || hasCompany(first->to));
    }
  }
}

size_t LinkGraph::indexOf(int node, int rail, Direction direction) const {
  const size_t cable = static_cast<size_t>(node) * rails_ + rail;
  if (!isDirected()) return cable;
  return 2 * cable + (direction == Direction::Receive ? 1 : 0);
}

bool LinkGraph::shunsRdma(const LinkRun& run) const {
  return run.measurement->transport->medium == Medium::Tcp && evidence_.method.onGpus &&
         evidence_.nodes[run.from].inventory.lineRate && evidence_.nodes[run.to].inventory.lineRate;
}

Pattern LinkGraph::transportPattern(const LinkRun& run) const {
  if (kind_.route == Route::Nvlink) return Pattern::LeftDomain;
  if (shunsRdma(run)) return Pattern::ShunsRdma;
  return missesRequired(*run.measurement->transport) ? Pattern::MissesRequired : Pattern::Plain;
}

bool LinkGraph::missesRequired(const Transport& transport) const {
  const RequiredTransport required = evidence_.criteria.requiredTransport;
  return required != RequiredTransport::P2p && canTell(transport, required) && !meets(transport, required);
}

// A link that fell back to a weaker transport would have only its like for peers, so the fallback itself must count.
void LinkGraph::findWeakTransports() {
  std::vector<std::map<Interned<Transport>, int64_t>> counts(rails_);
  for (const LinkRun& run : runs_) ++counts[run.rail][run.measurement->transport];
  std::vector<const Transport*> usual;
  std::transform(counts.begin(), counts.end(), std::back_inserter(usual), usualTransport);
  const auto isWeak = [&](const Transport& transport, int rail) {
    if (kind_.route == Route::Nvlink) return !transport.name.empty() && transport.isNetwork();
    return isWeaker(transport, usual[rail]) || missesRequired(transport);
  };
  // Nearly always there is nothing to find, and the counts show that without a pass over all runs.
  bool someMayBeWeak = false;
  for (int rail = 0; rail < rails_; ++rail) {
    for (const auto& [transport, count] : counts[rail])
      someMayBeWeak |= isWeak(*transport, rail) || transport->medium == Medium::Tcp;
  }
  if (!someMayBeWeak) return;
  for (LinkRun& run : runs_) {
    if (!run.fault && (isWeak(*run.measurement->transport, run.rail) || shunsRdma(run))) run.fault = Symptom::Transport;
  }
}

// Each end counts with its best figure, so that a bad node does not drag its partners down. On a congested fabric only
// the quiet runs show what a rail can do.
void LinkGraph::setThresholds(const Standard& standard) {
  std::vector<std::vector<double>> bests(rails_);
  std::vector<std::vector<double>> quiet(rails_);
  std::vector<float> bestOfEnd(ends_.size());
  for (const LinkRun& run : runs_) {
    if (run.fault) continue;
    for (const size_t end : {senderOf(run), receiverOf(run)}) bestOfEnd[end] = std::max(bestOfEnd[end], run.busbw);
    if (run.isQuiet()) quiet[run.rail].push_back(run.busbw);
  }
  for (size_t end = 0; end < ends_.size(); ++end) {
    if (bestOfEnd[end] > 0) bests[ends_[end].rail].push_back(bestOfEnd[end]);
  }
  for (int rail = 0; rail < rails_; ++rail) {
    double peers = bests[rail].empty() ? 0 : quantile(bests[rail], 0.8);
    if (!quiet[rail].empty()) peers = std::max(peers, upperQuartile(quiet[rail]));
    thresholds_.emplace_back(peers, evidence_.criteria.tolerance).holdTo(standard, bests[rail]);
  }
}

// A node whose ports all run at half the rate of the others' is healthy at half their speed.
void LinkGraph::scaleSlowerKinds() {
  const std::vector<Node>& nodes = evidence_.nodes;
  std::vector<double> gigabits;
  std::transform(nodes.begin(), nodes.end(), std::back_inserter(gigabits), gigabitsOfFastestPort);
  const size_t fastest = std::max_element(gigabits.begin(), gigabits.end()) - gigabits.begin();
  std::vector<float> shares(nodes.size(), 1);
  for (size_t node = 0; node < nodes.size(); ++node) {
    const std::optional<double>& own = nodes[node].inventory.lineRate;
    const std::optional<double>& top = nodes[fastest].inventory.lineRate;
    if (gigabits[node] < gigabits[fastest] && own > 0.0 && own < top) shares[node] = static_cast<float>(*own / *top);
  }
  for (LinkRun& run : runs_) run.busbw /= std::min(shares[run.from], shares[run.to]);
}

void LinkGraph::judgeSpeeds() {
  if (kind_.route == Route::Network && evidence_.method.onGpus) scaleSlowerKinds();
  const auto isSlower = [](const LinkRun& a, const LinkRun& b) {
    return a.measurement->busbw() < b.measurement->busbw();
  };
  const Measurement& fastest = *std::max_element(runs_.begin(), runs_.end(), isSlower)->measurement;
  if (isDirected()) capacity_ = capacityOf(fastest, evidence_);
  setThresholds(isDirected() ? standardOfSend(fastest, evidence_) : Standard());
  for (LinkRun& run : runs_) {
    const Threshold& threshold = thresholds_[run.rail];
    const double busbw = run.busbw;
    if (threshold.peers() > 0) run.share = static_cast<float>(busbw / threshold.peers());
    if (!run.fault && threshold.isSlow(busbw)) run.fault = Symptom::Slow;
    run.isMarginal = run.isSlow() && !threshold.lagsPeers(busbw / kMarginalShare) && !threshold.missesFloor(busbw);
  }
}

// Every switch adds to the latency, so peers are at the same distance.
void LinkGraph::judgeLatencies() {
  std::map<int, std::vector<double>> byDistance;
  for (const LinkRun& run : runs_) byDistance[run.distance].push_back(*run.measurement->figure(Metric::Latency));
  std::map<int, double> peers;
  for (const auto& [distance, latencies] : byDistance) peers[distance] = quantile(latencies, 0.25);
  for (LinkRun& run : runs_) {
    const double latency = *run.measurement->figure(Metric::Latency);
    run.share = latency > 0 ? static_cast<float>(peers[run.distance] / latency) : 1;
    // Over TCP the time includes the wait for a core.
    const bool isLongEnough = run.measurement->transport->medium != Medium::Tcp || latency >= kLeastTcpMicroseconds;
    if (run.share * kLatencyFactor <= 1 && isLongEnough) run.fault = Symptom::Latency;
  }
}

Comparison LinkGraph::compare(const LinkRun& run) const {
  if (kind_.metric == Metric::Busbw) return thresholds_[run.rail].compare(run.measurement->busbw());
  const double latency = *run.measurement->figure(Metric::Latency);
  return {Metric::Latency, latency, latency * run.share};
}

const LinkRun* LinkGraph::runAt(int node, int rail, Direction direction, int round) const {
  if (rail >= rails_) return nullptr;
  const std::vector<const LinkRun*>& runs = ends_[indexOf(node, rail, direction)].runs;
  const auto found =
      std::partition_point(runs.begin(), runs.end(), [&](const LinkRun* run) { return run->round < round; });
  return found != runs.end() && (*found)->round == round ? *found : nullptr;
}

void LinkGraph::findStrays(LinkGraph& exchanges) {
  const auto isGood = [](const LinkRun* run) { return run != nullptr && !run->fault; };
  for (LinkRun& send : runs_) {
    if (!send.isSlow()) continue;
    // On some machines an exchange is slower than a send, and then it can hide a fault of one direction.
    constexpr double kClearlyMore = 1.02;
    const LinkRun* exchange = exchanges.runAt(send.from, send.rail, Direction::Both, send.round);
    send.isStray = isGood(exchange) && exchange->measurement->busbw() > kClearlyMore * send.measurement->busbw() &&
                   !thresholds_[send.rail].missesFloor(exchange->measurement->busbw());
  }
  for (LinkRun& exchange : exchanges.runs_) {
    exchange.isStray = exchange.isSlow() &&
                       isGood(runAt(exchange.from, exchange.rail, Direction::Send, exchange.round)) &&
                       isGood(runAt(exchange.to, exchange.rail, Direction::Send, exchange.round));
  }
}

Finding findingOf(Symptom symptom, std::vector<const LinkRun*> runs, const LinkGraph& graph) {
  Finding finding{symptom};
  finding.scope = graph.kind().scope;
  finding.test = graph.kind().test;
  finding.setting = graph.kind().setting;
  finding.component.route = graph.kind().route;
  finding.runs = static_cast<int64_t>(runs.size());
  const auto others =
      std::partition(runs.begin(), runs.end(), [&](const LinkRun* run) { return run->fault == symptom; });
  if (others != runs.begin()) runs.erase(others, runs.end());
  finding.failures = static_cast<int64_t>(runs.size());

  const auto middle = runs.begin() + static_cast<ptrdiff_t>(runs.size() / 2);
  std::nth_element(runs.begin(), middle, runs.end(),
                   [](const LinkRun* a, const LinkRun* b) { return std::pair(a->share, a) < std::pair(b->share, b); });
  const LinkRun& typical = **middle;
  finding.transport = typical.measurement->transport;
  finding.detail = typical.measurement->detail;
  if (symptom != Symptom::Hang) finding.comparison = graph.compare(typical);
  if (symptom == Symptom::Transport) finding.pattern = graph.transportPattern(typical);
  return finding;
}

}  // namespace busbar::cluster
