#include "cluster/judge/finding_causes.h"

#include <algorithm>

#include "cluster/judge/lists.h"
#include "cluster/model/names.h"
#include "runtime/consistency.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

constexpr const char* kUnset = "unset";

// The value of more than half.
std::optional<std::string> usualOf(const std::vector<std::string>& values) {
  std::map<std::string, size_t> counts;
  for (const std::string& value : values) {
    if (2 * ++counts[value] > values.size()) return value;
  }
  return std::nullopt;
}

// An MTU is wrong only by being unlike the others.
void compareMtus(std::vector<Readings>& hosts) {
  std::vector<std::string> texts;
  for (const Readings& readings : hosts) {
    if (readings.count("mtu") > 0) texts.push_back(readings.at("mtu").text);
  }
  const std::optional<std::string> usual = usualOf(texts);
  for (Readings& readings : hosts) {
    if (readings.count("mtu") > 0) readings["mtu"].isAmiss |= readings["mtu"].text != usual;
  }
}

// None if that is not known.
std::set<std::string> portsOnRails(const Node& host, const std::vector<int>& rails) {
  std::set<std::string> used;
  for (const int rail : rails) {
    if (static_cast<size_t>(rail) >= host.portsOfRail.size()) continue;
    for (const std::string& port : host.portsOfRail[rail]) {
      if (host.inventory.portNamed(port) != nullptr) used.insert(port);
    }
  }
  return used;
}

bool isOfSwitches(const Component& component) {
  const ComponentKind kind = component.kind;
  return kind == ComponentKind::Leaf || kind == ComponentKind::Uplinks || kind == ComponentKind::Spine;
}

bool isItsOwnCause(const Finding& finding) {
  const auto patterns = {Pattern::Binding,         Pattern::BusyGpus,      Pattern::HeldBack,       Pattern::TooSmall,
                         Pattern::NotInTopology,   Pattern::WrongTopology, Pattern::Collisions,     Pattern::Congestion,
                         Pattern::PortsUnderOffer, Pattern::Miscabled,     Pattern::OverStrayCable, Pattern::Misplaced};
  if (finding.inventory) return finding.inventory->kind != IssueKind::GpusUnusable;
  return finding.symptom == Symptom::Lost || std::count(patterns.begin(), patterns.end(), finding.pattern) > 0;
}

unsigned effectsOfTransport(const Finding& finding) {
  if (finding.pattern == Pattern::LeftDomain) return kLacksNvlink;
  if (!finding.transport->isNetwork()) return 0;
  return finding.transport->medium == Medium::Tcp ? kLacksRdma : kLacksGpuDirect;
}

}  // namespace

CauseFinder::CauseFinder(const Evidence& evidence, const Assessment& assessment) : evidence_(evidence) {
  for (const Node& node : evidence.nodes) readings_.push_back(node.inventory.settings);
  compareMtus(readings_);
  for (const Finding& finding : assessment.findings)
    inFindings_.insert(finding.component.nodes.begin(), finding.component.nodes.end());
}

unsigned CauseFinder::effectsOf(const Finding& finding) const {
  const Transport& transport = *finding.transport;
  if (finding.scope == Scope::Gpu)
    return *finding.test == name(GpuTest::HostLink) && finding.comparison ? kSlowHostCopies : 0U;
  if (finding.symptom == Symptom::Transport) return effectsOfTransport(finding);
  if (finding.symptom == Symptom::Latency) return kLongLatency;
  if (finding.symptom == Symptom::WrongData || finding.inventory) return 0;
  const bool usesNvlink = finding.scope == Scope::Node || finding.component.route == Route::Nvlink ||
                          transport.medium == Medium::PeerAccess || evidence_.nodeCount() == 1;
  const bool usesNetwork = !usesNvlink || finding.scope == Scope::Loop;
  if (finding.symptom == Symptom::Hang) {
    if (!usesNetwork) return 0;
    // Without a transport, it never got past the sockets over which NCCL connects.
    return transport.medium == Medium::Rdma ? kHangOverRdma : kHangOverSockets;
  }
  if (!usesNetwork) return kSlowInsideNode;
  unsigned effects = kSlowNetwork | (finding.scope == Scope::Cluster ? kSlowInsideNode : 0U);
  // ACS and the IOMMU take the same all the time.
  if (transport.gpuDirect && finding.symptom == Symptom::Slow) effects |= kSlowWithGpuDirect;
  if (transport.medium == Medium::Rdma && transport.showsGpuDirect && !transport.gpuDirect) effects |= kLacksGpuDirect;
  return effects;
}

// What is amiss with a port says nothing of the rails that do not use it.
Readings CauseFinder::readingsOnRails(int node, const std::vector<int>& rails) const {
  const std::set<std::string> used = portsOnRails(evidence_.nodes[node], rails);
  Readings readings = readings_[node];
  if (used.empty()) return readings;
  for (auto& [key, reading] : readings) {
    const auto isUsed = [&](const std::string& port) { return used.count(port) > 0; };
    if (!reading.ports.empty()) reading.isAmiss = std::any_of(reading.ports.begin(), reading.ports.end(), isUsed);
  }
  return readings;
}

// The versions, NCCL's settings and the firmware that took part in what the finding measured.
Settings CauseFinder::factsBehind(const Finding& finding, int node) const {
  const Node& host = evidence_.nodes[node];
  const Component& component = finding.component;
  const std::vector<int>& gpus = component.gpus.empty() ? component.rails : component.gpus;
  const std::set<std::string> ports = portsOnRails(host, component.rails);
  const bool usesNics =
      finding.scope != Scope::Gpu && finding.scope != Scope::Node && component.route == Route::Network;
  Inventory parts;
  for (int gpu = 0; gpu < host.inventory.ranks(); ++gpu) {
    if (gpus.empty() || isAmong(gpu, gpus)) parts.gpus.push_back(host.inventory.gpus[gpu]);
  }
  for (const RdmaPort& port : host.inventory.ports) {
    if (usesNics && (ports.empty() || ports.count(port.name) > 0)) parts.ports.push_back(port);
  }
  Settings facts = firmwareOf(parts);
  for (const auto& [subject, value] : host.inventory.facts) {
    const bool isNeedless = subject == kGpuModel || startsWith(subject, "NCCL_DEBUG") ||
                            (finding.scope == Scope::Gpu && contains(subject, "NCCL"));
    if (!isNeedless) facts[subject] = value;
  }
  return facts;
}

// Those that all troubled hosts share, and no good one has.
std::vector<LikelyCause> CauseFinder::differencesOf(const Finding& finding, const std::vector<int>& troubled,
                                                    const std::vector<int>& good) const {
  if (troubled.empty() || good.empty()) return {};
  std::map<int, Settings> facts;
  for (const int node : troubled) facts[node] = factsBehind(finding, node);
  for (const int node : good) facts[node] = factsBehind(finding, node);
  const auto valuesOf = [&](const std::vector<int>& nodes, const std::string& subject) {
    std::vector<std::string> values;
    for (const int node : nodes) values.push_back(facts[node].count(subject) > 0 ? facts[node].at(subject) : kUnset);
    return values;
  };
  Settings subjects = facts[troubled[0]];
  subjects.insert(facts[good[0]].begin(), facts[good[0]].end());
  std::vector<LikelyCause> causes;
  for (const auto& [subject, any] : subjects) {
    const std::vector<std::string> own = valuesOf(troubled, subject);
    const std::vector<std::string> theirs = valuesOf(good, subject);
    const std::optional<std::string> usual = usualOf(theirs);
    const bool isShared = std::set(own.begin(), own.end()).size() == 1;
    if (!isShared || !usual || std::count(theirs.begin(), theirs.end(), own[0]) > 0) continue;
    // Only a variable can be unset. Anything else was not read.
    if ((own[0] == kUnset || usual == kUnset) && !contains(subject, "_")) continue;
    causes.push_back({"difference", subject + " differs from that of the good hosts", own[0] + ", against " + *usual,
                      "Make it the same, and run again.", LikelyCause::Support::Contrast});
  }
  return causes;
}

std::vector<LikelyCause> CauseFinder::causesOf(const Finding& finding) const {
  using Support = LikelyCause::Support;
  if (isItsOwnCause(finding)) return {};
  const Component& component = finding.component;
  const std::vector<int> probed = evidence_.probedNodes();
  const std::vector<int>& troubled = component.nodes.empty() ? probed : component.nodes;
  std::vector<int> good;
  for (const int node : probed) {
    if (inFindings_.count(node) == 0 && !isAmong(node, troubled)) good.push_back(node);
  }

  Trouble trouble{finding.inventory ? finding.inventory->value : *finding.detail, effectsOf(finding)};
  std::deque<Readings> onRails;
  for (const int node : troubled)
    trouble.troubled.push_back(&onRails.emplace_back(readingsOnRails(node, component.rails)));
  for (const int node : good)
    trouble.untroubled.push_back(&onRails.emplace_back(readingsOnRails(node, component.rails)));
  std::vector<LikelyCause> causes = likelyCauses(trouble, *evidence_.method.vendor);

  // No setting makes data wrong.
  if (finding.symptom != Symptom::WrongData) {
    for (const LikelyCause& difference : differencesOf(finding, troubled, good)) {
      const auto isRepeat = [&](const LikelyCause& cause) {
        return contains(cause.text(), split(difference.title, ' ')[0] + "=");
      };
      if (std::none_of(causes.begin(), causes.end(), isRepeat)) causes.push_back(difference);
    }
  }
  std::stable_sort(causes.begin(), causes.end(), [](const auto& a, const auto& b) { return a.support > b.support; });
  // The figures have cleared the hosts of a switch, unless all of them differ from the rest.
  const auto isTooWeak = [&](const LikelyCause& cause) {
    if (isOfSwitches(component)) return cause.support != Support::Contrast && cause.key != "packet_loss";
    // A guess is of what all hosts may have, and so explains no single one.
    return cause.support == Support::Guess && (finding.blamed || causes[0].support != Support::Guess);
  };
  std::vector<LikelyCause> kept;
  for (const LikelyCause& cause : causes) {
    if (!isTooWeak(cause) && kept.size() < kMostCauses) kept.push_back(cause);
  }
  return kept;
}

}  // namespace busbar::cluster
