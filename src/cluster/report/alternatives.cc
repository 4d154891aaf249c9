#include "cluster/report/alternatives.h"

#include "cluster/judge/lists.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

bool isOfHost(const Component& component) {
  return component.kind == ComponentKind::Host || component.kind == ComponentKind::Rail;
}

std::string nameOf(const Component& other, const Finding& finding, const Evidence& evidence) {
  const std::vector<std::string> hosts = namesOf(other.nodes, evidence.nodes);
  const bool isOwn = isOfHost(finding.component) && isAmong(finding.component.nodes[0], other.nodes) &&
                     (finding.pattern != Pattern::WrongTopology || other.nodes.size() == 1);
  switch (other.kind) {
    case ComponentKind::Leaf:
      return (isOwn ? "its leaf, " : "leaf ") + other.name;
    case ComponentKind::Domain:
      return (isOwn ? "its NVLink domain, " : "NVLink domain ") + other.name;
    case ComponentKind::Uplinks:
      return other.name.empty() ? "the uplinks on the way to " + hosts[0] : "the uplinks of " + other.name;
    case ComponentKind::Pair:
      return "the path between " + hosts[0] + " and " + hosts[1];
    case ComponentKind::Spine:
    case ComponentKind::Cluster:
      return "the fabric";
    default:
      return (hosts.size() == 1 ? "host " : "each of ") + listSome(hosts);
  }
}

}  // namespace

std::string alternativesOf(const Finding& finding, const Evidence& evidence) {
  std::string text;
  for (const Component& other : finding.alternatives) text += " or " + nameOf(other, finding, evidence);
  return text;
}

std::string decidingTestOf(const Finding& finding, const Evidence& evidence) {
  const Component& other = finding.alternatives.at(0);
  const Component& host = isOfHost(finding.component) ? finding.component : other;
  if (!isOfHost(host)) return "Keep the hosts. Run again with more hosts under these switches, to tell which it is.";
  const Node& node = evidence.nodes[host.nodes[0]];
  const Component& rival = isOfHost(finding.component) ? other : finding.component;
  const std::string start = "Nobody is excluded. To decide, run " + node.name + " again with ";
  if (rival.kind == ComponentKind::Pair || isOfHost(rival)) return start + "two other hosts that are known to be good.";
  if (rival.kind == ComponentKind::Domain) return start + "two more trays of its domain.";
  if (node.location.switches.empty()) return start + "two hosts of its own leaf, and give --topology.";
  return start + "two more hosts of " + node.location.switches[0] + ", or have its port's counters read.";
}

}  // namespace busbar::cluster
