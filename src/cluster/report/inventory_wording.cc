#include "cluster/report/inventory_wording.h"

#include <algorithm>

#include "cluster/report/wording.h"
#include "runtime/consistency.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

constexpr const char* kSoMixed = ", so the cluster is mixed";

std::string someHosts(const std::vector<int>& which, const Evidence& evidence) {
  return listSome(namesOf(which, evidence.nodes), 4);
}

std::string placeOfIssue(const Component& component, const Evidence& evidence) {
  const std::string hosts = someHosts(component.nodes, evidence);
  if (component.kind == ComponentKind::Cluster) return "every node";
  if (component.kind == ComponentKind::Leaf) return "every node of leaf " + component.name + " (" + hosts + ")";
  if (component.kind == ComponentKind::Domain)
    return "every node of NVLink domain " + component.name + " (" + hosts + ")";
  return (component.nodes.size() == 1 ? "host " : "hosts ") + hosts;
}

// Words an issue of one node, or of several that are alike.
class IssueWording {
 public:
  IssueWording(const Finding& finding, const Vendor& vendor)
      : issue_(*finding.inventory), gpus_(finding.component.gpus), vendor_(vendor) {}

  std::string text() const {
    switch (issue_.kind) {
      case IssueKind::GpusUnusable:
        return issue_.value;
      case IssueKind::FewerGpus:
      case IssueKind::MoreGpus:
        return "the number of GPUs is " + amounts();
      case IssueKind::OtherGpuModel:
        return setting() + kSoMixed;
      case IssueKind::OtherPortRate:
        return "the compute ports run at " + amounts(" Gb/s") + kSoMixed;
      case IssueKind::SettingWouldHang:
        return setting();
      case IssueKind::PortsDown:
      case IssueKind::PortsNotConfigured:
        return "compute " + portsAre() + issue_.value;
      case IssueKind::PortsSlow:
        return "compute " + portsAre() + "at " + amounts(" Gb/s", "its other ports");
      case IssueKind::PortsMissing:
        return "the number of active compute ports is " + amounts();
      case IssueKind::PortsUncabled:
        return portsAre() + "down, one on every compute card, and taken as not cabled";
      case IssueKind::FilterLeavesNoPort:
        return filter() + " leaves NCCL no active compute port, though " + portsAre() + "active";
      case IssueKind::FilterDropsPorts:
        return filter() + " drops good compute " + ports();
      case IssueKind::NoDeviceFiles:
        return "compute " + portsAre() + "active, but /dev/infiniband has no device file for NCCL to open";
      case IssueKind::OtherPortsDiffer:
        return otherPorts();
      case IssueKind::PortErrors:
        return "errors rose during the check on " + ports() + ": " + rises();
      case IssueKind::CountersFull:
        return "the counter " + issue_.subject + " of " + ports() + " is full, and can show no more errors";
      case IssueKind::NvlinksDown:
        return gpusHave() + format("%g active %ss, against %g for ", measured(), vendor_.link, expected()) +
               norm("its model");
      case IssueKind::NvlinksUnused:
        return "the NVLinks are up, but NCCL went through shared memory";
      case IssueKind::FabricNotReady:
        return gpusHave() + "not joined the NVLink fabric (" + issue_.value + ")";
      case IssueKind::EccErrors:
        return gpusHave() + format("%.0f uncorrected ECC error%s", measured(), measured() == 1 ? "" : "s");
      case IssueKind::RemapFailed:
        return gpusHave() + "failed to remap a memory row";
      case IssueKind::RemapPending:
        return gpusHave() + "a row remap pending";
      case IssueKind::RecoveryAction:
        return "the driver asks for " + recoveryAction() + " for " + numbered("GPU", gpus_);
      case IssueKind::Throttled:
        return throttling();
      case IssueKind::PcieNarrow:
        return gpusHave() + format("%g PCIe lanes ", measured()) + when() + format(", against %g for ", expected()) +
               norm("its model");
      case IssueKind::PcieSlow:
        return gpusHave() + format("PCIe generation %g ", measured()) + when() +
               format(", against %g for ", expected()) + norm("its model");
      case IssueKind::GpuErrors:
        return "errors rose during the check on " + numbered("GPU", gpus_) + ": " + rises();
      case IssueKind::Xid:
        return numbered("GPU", gpus_) + " raised Xid " + issue_.value + " during the check";
      case IssueKind::GpuInUse:
        return gpusAre() + "also used by " +
               (issue_.value.empty() ? "a process that cannot be seen from here" : issue_.value) + ", with " +
               humanBytes(measured());
      case IssueKind::PowerLimitLowered:
        return gpusHave() + format("a power limit of %.0f W, against %.0f by default", measured(), expected());
      case IssueKind::Partitioned:
        return gpusHave() + "MIG on, so the job has only a part";
      default:  // those that concern no single node
        return "";
    }
  }

 private:
  double measured() const { return issue_.measured.value_or(0); }
  double expected() const { return issue_.expected.value_or(0); }
  std::string when() const { return issue_.wasAtRest ? "at rest" : "under load"; }
  std::string ports() const { return (issue_.ports.size() == 1 ? "port " : "ports ") + listSome(issue_.ports); }
  std::string portsAre() const { return ports() + (issue_.ports.size() == 1 ? " is " : " are "); }
  std::string gpusAre() const { return numbered("GPU", gpus_) + (gpus_.size() == 1 ? " is " : " are "); }
  std::string gpusHave() const { return numbered("GPU", gpus_) + (gpus_.size() == 1 ? " has " : " have "); }
  std::string filter() const { return issue_.subject + "=" + quote(issue_.value); }

  std::string norm(const char* design) const {
    if (issue_.norm == Norm::Design) return design;
    return issue_.norm == Norm::Peers ? "its peers" : "the baseline";
  }

  std::string amounts(const char* unit = "", const char* design = "") const {
    return format("%g%s, against %g for ", measured(), unit, expected()) + norm(design);
  }

  std::string setting() const {
    const auto shown = [](const std::string& value) { return value.empty() ? "unset" : value; };
    if (issue_.value == issue_.usual) return issue_.subject + " is " + issue_.value + ", from process to process";
    return issue_.subject + " is " + shown(issue_.value) + ", against " + shown(issue_.usual) + " for its peers";
  }

  std::string otherPorts() const {
    const std::string lacking = issue_.ports.empty() ? "" : "; " + portsAre() + "down, absent or named otherwise";
    return "the compute ports are in order, but the number of active RDMA ports is " + amounts() + lacking;
  }

  std::string rises() const {
    std::vector<std::string> texts;
    for (const auto& [counter, rise] : issue_.errorRises) texts.push_back(counter + " by " + groupDigits(rise));
    if (expected() == 0) return listSome(texts, 4);
    return listSome(texts, 4) + "; in a check of this length, " + issue_.subject + " may rise by " +
           groupDigits(static_cast<uint64_t>(std::min(expected(), 1e18)));
  }

  std::string recoveryAction() const {
    const std::vector<std::string> actions{"nothing",
                                           "a GPU reset",
                                           "a reboot",
                                           "a drain of peer traffic",
                                           "a drain and a reset",
                                           "a recovery of the IMEX domain",
                                           "a bus reset",
                                           "a reboot of the system"};
    if (measured() >= static_cast<double>(actions.size())) return format("recovery action %g", measured());
    return actions[static_cast<size_t>(measured())];
  }

  std::string throttling() const {
    const std::string text = gpusAre() + "throttled by " + issue_.value;
    if (issue_.wasAtRest) return text + " in one reading at rest";
    return text + format(" in %.0f of %.0f samples under load", measured(), expected());
  }

  const InventoryIssue& issue_;
  const std::vector<int>& gpus_;
  const Vendor& vendor_;
};

std::string differingSetting(const Finding& finding, const Evidence& evidence) {
  Difference difference{finding.inventory->subject, finding.inventory->usual, {}};
  for (const int node : finding.component.nodes) {
    Settings facts = evidence.nodes[node].inventory.facts;
    difference.odd[facts[difference.subject]].push_back(node);
  }
  return difference.describe([&](const std::vector<int>& who) { return someHosts(who, evidence); });
}

std::string stepForPorts(const Finding& finding) {
  const bool isShared = finding.component.nodes.size() != 1;
  if (isShared)
    return "Check the switch that these ports lead to, and whether they were ever cabled. No host is excluded.";
  return "Exclude the host, and have the provider check the card, its cable and its switch port.";
}

std::string missingReading(const std::string& reading, const std::string& hosts) {
  if (reading == kThrottlingReading)
    return "throttling on " + hosts + ", and whether its XGMI links have stayed up; amd-smi shows both";
  if (reading == kXidReading) return "Xid events on " + hosts + ", which NVML does not pass on there";
  const std::map<std::string, std::string> subjects{
      {kEccReading, "ECC errors"}, {kLinksReading, "XGMI links"}, {kPcieReading, "PCIe links"}};
  const auto subject = subjects.find(reading);
  return "the GPUs' " + (subject == subjects.end() ? reading : subject->second) + " on " + hosts +
         ", which sysfs does not show";
}

}  // namespace

std::string inventorySummaryOf(const Finding& finding, const Evidence& evidence) {
  const InventoryIssue& issue = *finding.inventory;
  if (issue.kind == IssueKind::SettingDiffers) return differingSetting(finding, evidence);
  if (issue.kind == IssueKind::SharedMachine)
    return someHosts(finding.component.nodes, evidence) + " share one physical machine, so no cable lies between them";
  std::string text = placeOfIssue(finding.component, evidence) + ": ";
  if (issue.variesByNode) text += "on the first, and alike on the others, ";
  text += IssueWording(finding, *evidence.method.vendor).text();
  if (!finding.comparison) return text;
  const Comparison& probes = *finding.comparison;
  return text + "; probes measured " + figureText(probes.measured) + " " + infoOf(probes.metric).unit + ", against " +
         figureText(probes.expected);
}

std::string inventoryNextStepOf(const Finding& finding, const Vendor& vendor) {
  const InventoryIssue& issue = *finding.inventory;
  if (issue.wasAtRest && !finding.blamed) return "Run cluster_check on the GPUs again: it reads this under load.";
  switch (issue.kind) {
    case IssueKind::SettingWouldHang:
      return "Make it the same everywhere: collectives would hang, so none ran.";
    case IssueKind::SettingDiffers:
    case IssueKind::MoreGpus:
    case IssueKind::OtherPortsDiffer:
    case IssueKind::PowerLimitLowered:
    case IssueKind::Partitioned:
      return "Check that the difference is meant.";
    case IssueKind::OtherGpuModel:
    case IssueKind::OtherPortRate:
      return "A job on all nodes runs at the pace of the slower kind. Ask the provider for nodes of one kind, or check "
             "each kind by itself. No host is excluded.";
    case IssueKind::SharedMachine:
      return "To test the network, spread the workers over machines.";
    case IssueKind::PortsDown:
    case IssueKind::PortsSlow:
    case IssueKind::PortsMissing:
    case IssueKind::PortErrors:
      return stepForPorts(finding);
    case IssueKind::CountersFull:
      return "Have the counters cleared, as by perfquery -R, and run again.";
    case IssueKind::PortsNotConfigured:
      return "The links are up, but no subnet manager has configured them. Check it with sminfo.";
    case IssueKind::PortsUncabled:
      return "If they should be cabled, half of the network is down. If not, leave them out with NCCL_IB_HCA.";
    case IssueKind::FilterLeavesNoPort:
    case IssueKind::FilterDropsPorts:
      return format("Correct or unset NCCL_IB_HCA. It may also come from NCCL_CONF_FILE, ~/.%s.conf or /etc/%s.conf.",
                    vendor.backend, vendor.backend);
    case IssueKind::NoDeviceFiles:
      return "Give the container the RDMA devices: --device /dev/infiniband, or the cluster's RDMA resource.";
    case IssueKind::NvlinksDown:
    case IssueKind::FabricNotReady:
      return format("Check %s and %s, then report it to the provider.", vendor.linkCommand, vendor.linkService);
    case IssueKind::NvlinksUnused:
      return "Unset NCCL_P2P_DISABLE and NCCL_P2P_LEVEL, let each process see all GPUs, and check Fabric Manager.";
    case IssueKind::GpuInUse:
      return format("Look for it with %s on the host, and run again once the GPU is free.", vendor.smi);
    case IssueKind::RemapPending:
    case IssueKind::RecoveryAction:
      return "Drain the host, and reset the GPU or reboot. If it comes back, report it to the provider.";
    default:
      return finding.blamed ? "Exclude the host and report this to the provider." : "Report this to the provider.";
  }
}

std::string describeInventoryGap(const Gap& gap, const Evidence& evidence) {
  const InventoryIssue& issue = *gap.inventory;
  const bool isEveryNode = evidence.nodeCount() > 1 && static_cast<int>(gap.nodes.size()) == evidence.nodeCount();
  const std::string hosts = isEveryNode ? "every node" : someHosts(gap.nodes, evidence);
  const std::string ports = (issue.ports.size() == 1 ? "compute port " : "compute ports ") + listSome(issue.ports);
  switch (issue.kind) {
    case IssueKind::NoGpuReadings:
      return "the GPUs' health on " + hosts + ", where " + evidence.method.vendor->healthSource + " did not answer";
    case IssueKind::GpuReadingMissing:
      return missingReading(issue.subject, hosts);
    case IssueKind::NoReadingsUnderLoad:
      return "throttling and PCIe links under load on " + hosts + ", as too few readings fell within a probe";
    case IssueKind::PortsUnused:
      return ports + " of " + hosts + ", which carried no probe";
    case IssueKind::PortsWithheld:
      return ports + " of " + hosts + ", which the job's container or NCCL_IB_HCA leaves out";
    case IssueKind::PortsOfRailsUnknown:
      return "whether every compute port of " + hosts + " carried a probe, as NCCL's log did not name the ports";
    default:
      return "the inventory against the baseline, which has none of a node with this GPU model";
  }
}

}  // namespace busbar::cluster
