// A finding's line: where the fault is, and then what was seen.
#include "cluster/judge/fabric.h"
#include "cluster/judge/lists.h"
#include "cluster/report/alternatives.h"
#include "cluster/report/gpu_wording.h"
#include "cluster/report/inventory_wording.h"
#include "cluster/report/wording.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

std::string hostList(const std::vector<int>& nodes, const Evidence& evidence) {
  return listSome(namesOf(nodes, evidence.nodes), 9);
}

std::string directionOf(const Component& component, const Evidence& evidence) {
  if (!component.direction) return "";
  if (component.direction == Direction::Both) return ", both directions";
  const bool sends = component.direction == Direction::Send;
  if (component.kind == ComponentKind::Pair) return ", from " + evidence.nodes[component.nodes[sends ? 0 : 1]].name;
  return sends ? ", sending" : ", receiving";
}

std::string placeOf(const Finding& finding, const Evidence& evidence) {
  const Component& component = finding.component;
  if (finding.pattern == Pattern::FailedLog)
    return component.nodes.empty() ? "unknown hosts" : hostList(component.nodes, evidence) + ", by the error's lines";
  if (finding.scope == Scope::Cluster && !evidence.method.ranProbes())
    return subjectOf(finding.component, evidence) + ", " + *finding.test;
  if (finding.scope == Scope::Cluster)
    return *finding.test + " over " + (finding.withoutCulprits ? "the other " : "all ") + counted(finding.ranks, "GPU");
  std::string place = subjectOf(finding.component, evidence) + alternativesOf(finding, evidence);
  if (finding.scope == Scope::Node) place += ", inside the node";
  if (finding.scope == Scope::Loop) place += ", from NIC to NIC";
  if (component.route == Route::Nvlink && component.kind != ComponentKind::Domain) place += ", over NVLink";
  if (!component.rails.empty()) place += ", " + numbered("rail", component.rails);
  if (evidence.method.source == Source::Logs) place += ", " + *finding.test;
  return place + directionOf(component, evidence);
}

std::string comparisonOf(const Finding& finding) {
  const Comparison& comparison = finding.comparison.value();
  const std::string measured = figureText(comparison.measured) + " " + infoOf(comparison.metric).unit;
  const std::string expected = figureText(comparison.expected);
  const double percent = 100 * comparison.measured / comparison.expected;
  switch (comparison.reference) {
    case Reference::Option:
      return measured + (infoOf(comparison.metric).higherIsBetter ? ", under " : ", over ") + *comparison.derivation;
    case Reference::Baseline:
      return measured + ", against " + expected + " in the baseline";
    case Reference::LineRate:
      return measured + format(", %.0f%% of the line rate of %s", percent, expected.c_str());
    case Reference::Unloaded:
      return measured + (finding.scope == Scope::Pair ? "" : " per rail under load") + ", against " + expected +
             " with no uplink in the way";
    case Reference::InsideNodes:
      return measured + ", against " + expected + " inside a tray";
    case Reference::Ceiling:
      return measured + ", against " + *comparison.derivation;
    case Reference::Prediction:
    case Reference::NvlinkRate:
    case Reference::Published:
    case Reference::Channels:
    case Reference::OneWay:
    case Reference::Offer:
    case Reference::Hardware:
      return measured + format(", %.0f%% of ", percent) + *comparison.derivation;
    case Reference::Peers:
      break;
  }
  return measured + ", against " + expected + " for its peers";
}

std::string transportOf(const Finding& finding) {
  if (!finding.comparison) return "it is not in the NVLink domain of its rack";
  const Transport& transport = *finding.transport;
  const std::string used = (transport.name.empty() ? "an unknown transport" : transport.label()) + " at " +
                           figureText(finding.comparison->measured) + " GB/s, ";
  if (finding.pattern == Pattern::LeftDomain) return used + "though NVLink should join the trays";
  if (finding.pattern == Pattern::PlainSockets) return used + "which is plain TCP between nodes that have NVLink";
  if (finding.pattern == Pattern::NoGpuDirect)
    return used + "as GPUDirect is off, so all data passes the hosts' memory";
  if (finding.pattern == Pattern::ShunsRdma) return used + "though RDMA is there";
  if (finding.pattern == Pattern::MissesRequired) return used + "which --require-transport does not allow";
  const bool lacksGpuDirect = transport.isNetwork() && transport.medium != Medium::Tcp && !transport.gpuDirect;
  return used + (lacksGpuDirect ? "without the GPUDirect of its peers" : "where its peers have a better transport");
}

std::string tallyOf(const Finding& finding, const char* noun) {
  return groupDigits(finding.failures) + " of " + counted(finding.runs, noun);
}

std::string symptomOf(const Finding& finding, const Evidence& evidence) {
  const bool fromLogs = evidence.method.source == Source::Logs;
  const std::string detail = finding.detail->empty() ? "" : ": " + *finding.detail;
  switch (finding.symptom) {
    case Symptom::Transport:
      return transportOf(finding);
    case Symptom::Hang:
      return fromLogs ? "failed or cut in " + tallyOf(finding, "log") + detail
                      : "hang in " + tallyOf(finding, "probe") + detail;
    case Symptom::WrongData:
      return "wrong data in " + tallyOf(finding, fromLogs ? "log" : "probe") + detail;
    case Symptom::Lost:
      if (finding.component.kind == ComponentKind::Leaf) return "none of its hosts answered";
      if (finding.pattern == Pattern::LostTogether)
        return "it died or stuck during the check, or was cut off, together with other nodes";
      if (finding.pattern == Pattern::AbsentTogether)
        return "it had not joined when --join-timeout ran out, like other nodes";
      return finding.pattern == Pattern::NeverJoined ? "it had not joined when --join-timeout ran out"
                                                     : "it died or stuck during the check";
    case Symptom::Unsteady: {
      std::vector<std::string> times;
      for (const double seconds : finding.seconds) times.push_back(format("%.0f s", seconds));
      return "dipped or stalled in " + tallyOf(finding, "round") + ", at " + listSome(times);
    }
    case Symptom::Latency:
      return "latency of " + comparisonOf(finding);
    default:
      return comparisonOf(finding);
  }
}

std::string somePairs(const Finding& finding, const Evidence& evidence) {
  std::vector<std::string> pairs;
  for (const auto& [a, b] : finding.pairs) pairs.push_back(evidence.nodes[a].name + "/" + evidence.nodes[b].name);
  return listSome(pairs, 6);
}

std::string bindingOf(const Finding& finding, const Evidence& evidence) {
  const Inventory& inventory = evidence.nodes[finding.component.nodes[0]].inventory;
  return subjectOf(finding.component, evidence) +
         format(": the binding leaves %g of the cores to %s", inventory.cores,
                counted(inventory.busyThreads, "busy thread").c_str()) +
         (finding.comparison ? ", which can explain " + comparisonOf(finding) : ", which can slow the probes");
}

std::string strayCablesOf(const Finding& finding) {
  std::vector<std::string> texts;
  for (const auto& [cable, usualLeaf] : finding.strayCables) {
    const std::string guid = cable.guid.empty() ? "" : " (GUID " + cable.guid + ")";
    texts.push_back(cable.nic + guid + " is in port " + std::to_string(cable.leafPort) + " of " + cable.leaf +
                    ", and belongs in " + usualLeaf);
  }
  return "cabled to another rail's leaf: " + join(texts, "; ");
}

std::string misplacementOf(const Finding& finding, const Evidence& evidence) {
  const Partition leaves = Fabric(evidence).localSets(Route::Network);
  const std::string listed = subjectOf(finding.component, evidence) +
                             ": the topology seems to be wrong. It lists the host under " +
                             leaves.setOf(finding.component.nodes[0]).name;
  if (finding.otherNodes.empty()) return listed + ", but its speeds do not fit there, so it was judged without a leaf";
  return listed + ", but its speeds fit " + leaves.setOf(finding.otherNodes[0]).name +
         " better, so it was judged there";
}

std::string contradictionOf(const Finding& finding, const Evidence& evidence) {
  if (finding.component.kind != ComponentKind::Leaf) {
    const bool namesTwo = finding.alternatives.size() > 1 && !finding.alternatives[0].name.empty();
    return "it has the fault of " + (namesTwo ? finding.alternatives[0].name : "that leaf");
  }
  std::vector<std::string> reasons;
  for (const int node : finding.otherNodes) {
    const bool hasFault = isAmong(node, finding.component.nodes);
    reasons.push_back(evidence.nodes[node].name + (hasFault ? " is listed under another leaf" : " is spared"));
  }
  return join(reasons, " and ");
}

std::string symptomOfGpu(const Finding& finding, const Evidence& evidence) {
  if (finding.symptom == Symptom::Unsteady) {
    const Comparison& worst = finding.comparison.value();
    return figureText(worst.measured) + " TFLOP/s, against the usual " + figureText(worst.expected) + "; slow in " +
           tallyOf(finding, "round");
  }
  if (finding.symptom == Symptom::Hang) return "it failed: " + *finding.detail;
  return finding.symptom == Symptom::WrongData ? "wrong data in " + *finding.detail : symptomOf(finding, evidence);
}

}  // namespace

std::string subjectOf(const Component& component, const Evidence& evidence) {
  const std::vector<std::string> names = namesOf(component.nodes, evidence.nodes);
  const std::string members = " (" + listSome(names, 3) + ")";
  switch (component.kind) {
    case ComponentKind::Gpu:
      return "host " + names[0] + ", " + numbered("GPU", component.gpus);
    case ComponentKind::Rail:
    case ComponentKind::Host:
      return "host " + names[0];
    case ComponentKind::Leaf:
      return "leaf " + component.name + members;
    case ComponentKind::Uplinks:
      return component.name.empty() ? "uplinks on the way to " + names[0] : "uplinks of " + component.name + members;
    case ComponentKind::Domain:
      return "NVLink domain " + component.name + members;
    case ComponentKind::Group:
      return (names.size() == 1 ? "host " : "hosts ") + hostList(component.nodes, evidence);
    case ComponentKind::Pair:
      return "pair " + names[0] + " and " + names[1];
    case ComponentKind::Spine:
      return "the spine";
    case ComponentKind::Cluster:
      break;
  }
  return "all nodes";
}

std::string summaryOf(const Finding& finding, const Evidence& evidence) {
  if (finding.inventory) return inventorySummaryOf(finding, evidence);
  if (finding.pattern == Pattern::Binding) return bindingOf(finding, evidence);
  if (finding.pattern == Pattern::BusyGpus)
    return *finding.detail + ", which can explain " + (finding.comparison ? comparisonOf(finding) : "the dips");
  if (finding.scope == Scope::Gpu)
    return gpuSummaryOf(finding, subjectOf(finding.component, evidence), symptomOfGpu(finding, evidence));
  if (finding.pattern == Pattern::NotInTopology)
    return "the topology lacks " + hostList(finding.component.nodes, evidence);
  if (finding.pattern == Pattern::Misplaced) return misplacementOf(finding, evidence);
  if (finding.pattern == Pattern::Miscabled)
    return subjectOf(finding.component, evidence) + ": " + strayCablesOf(finding);
  if (finding.pattern == Pattern::PortsUnderOffer) {
    return subjectOf(finding.component, evidence) + format(": the ports add up to %g Gb/s, under --node-gbps %g",
                                                           8 * finding.comparison->measured,
                                                           8 * finding.comparison->expected);
  }
  const std::string symptom = symptomOf(finding, evidence) + (finding.mayBeCollisions ? "; or routes collide" : "");
  const std::string line = placeOf(finding, evidence) + ": ";
  if (finding.pattern == Pattern::Collisions) {
    const Comparison& load = finding.comparison.value();
    return line +
           format(
               "routes collide, which costs %.0f%% of a full load, as hashing puts several flows on one uplink. Ask "
               "for adaptive routing, or raise NCCL_IB_QPS_PER_CONNECTION",
               100 * (1 - load.measured / load.expected));
  }
  if (const auto ratio = finding.oversubscription())
    return line + format("oversubscribed about %.1f:1; ", *ratio) + symptom;
  switch (finding.pattern) {
    case Pattern::Split:
      return line + "slow with the other group (" + hostList(finding.otherNodes, evidence) + "): " + symptom;
    case Pattern::CommonToPairs:
      return line + "common to all of the pairs " + somePairs(finding, evidence) + ": " + symptom;
    case Pattern::SlowRoutes:
      return line + tallyOf(finding, "flow") + " slow, though alone on the uplinks, between " +
             somePairs(finding, evidence) + ": " + symptom;
    case Pattern::Congestion:
      return line + "congestion, as from other tenants: " + symptom;
    case Pattern::WrongTopology:
      return line + "the topology may be wrong, as " + contradictionOf(finding, evidence) + ": " + symptom;
    case Pattern::Alike:
      return line + "all alike, " + symptom;
    default:
      return line + symptom;
  }
}

}  // namespace busbar::cluster
