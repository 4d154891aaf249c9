// What to do about a finding.
#include "cluster/judge/fabric.h"
#include "cluster/judge/lists.h"
#include "cluster/report/alternatives.h"
#include "cluster/report/gpu_wording.h"
#include "cluster/report/inventory_wording.h"
#include "cluster/report/wording.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

std::string stepForPattern(Pattern pattern) {
  switch (pattern) {
    case Pattern::Alike:
      return "Either each of these hosts is at fault, or a switch that they share. Give --topology to tell which.";
    case Pattern::Split:
      return "No host is at fault. Ask the provider about the uplinks between the two groups; --topology names them, "
             "and tells them from fixed routes that collide.";
    case Pattern::CommonToPairs:
      return "They do well with other partners. Check the switches, routes and firewall between these pairs.";
    case Pattern::Collisions:
      return "Ask the provider for adaptive routing, or raise NCCL_IB_QPS_PER_CONNECTION.";
    case Pattern::SlowRoutes:
      return "Keep the hosts. Ask the provider about the cables and spines between these hosts' leaves: one is slow, "
             "or carries other traffic all the time.";
    case Pattern::Congestion:
      return "Keep the hosts. Ask the provider who shares these uplinks, and for nodes under fewer leaves. A --soak "
             "shows how often it happens.";
    case Pattern::Misplaced:
      return "Nobody is excluded. Check which switch this host is cabled to, mend the topology, and judge again.";
    case Pattern::WrongTopology:
      return "Nobody is excluded. Check which switch this host is cabled to. If the topology is right, suspect the "
             "host; else mend it, and judge again.";
    case Pattern::TooSmall:
      return "Probes this small measure the hosts' cores more than a link, so nobody is excluded. Run again with a "
             "larger -b.";
    case Pattern::LeftDomain:
      return "Check nvidia-imex and its channel, and the fabric state and clique in nvidia-smi -q.";
    case Pattern::Binding:
      return "Give each GPU a core: mpirun --bind-to none, or srun --cpus-per-task. Then run again.";
    case Pattern::BusyGpus:
      return "Nobody is excluded. Run again once the GPUs are free.";
    case Pattern::ErrorOfJob:
      return "Nobody is excluded. Mend the cause of this error, and run again.";
    case Pattern::OverStrayCable:
      return "Keep the host. These rails have stray cables: have them moved, and run again.";
    case Pattern::NotInTopology:
      return "Add them to the topology, so that their leaf can be judged.";
    case Pattern::Miscabled:
      return "Keep the host. Have each of these cables moved to its rail's leaf, then run ibnetdiscover again.";
    case Pattern::PlainSockets:
      return "Ask the provider for RDMA, or for its NCCL plugin. If TCP is what you rented, give its rate as "
             "--node-gbps.";
    case Pattern::NoGpuDirect:
      return "Check that the GPUs' memory can be registered with the NICs, and NCCL_NET_GDR_LEVEL.";
    case Pattern::PortsUnderOffer:
      return "Check that the job sees all ports, and NCCL_IB_HCA. Then ask the provider for the network of the offer.";
    case Pattern::FailedLog:
      return "Read that log. If the run was only cancelled, take it out and judge again.";
    case Pattern::LostTogether:
      return "Nobody is excluded. Check what these nodes share: the switches on the way to the first node, or their "
             "power.";
    case Pattern::AbsentTogether:
      return "Nobody is excluded, as these nodes may be behind one dead switch. A --topology file with their leaves "
             "would tell. Look at the scheduler's log of each.";
    case Pattern::NeverJoined:
      return "Look at the scheduler's log of that node, and at its route to the first process.";
    default:
      return "";
  }
}

// For links that are all alike, and all short of a standard.
std::string stepForStandard(const Finding& finding) {
  if (!finding.comparison) return "";
  switch (finding.comparison->reference) {
    case Reference::OneWay:
      return "The rails are slow only when both ends send. Check the PCIe links of the GPUs and NICs, and ACS.";
    case Reference::Ceiling:
      return "Check the hosts' power saving, and how far apart they are. If this latency is right, set --max-latency.";
    case Reference::Offer:
      return "Ask the provider for the network of the offer, and check NCCL_IB_HCA and NCCL_SOCKET_IFNAME.";
    default:
      return "";
  }
}

// The ratios that were given, with that of the finding's tier raised to what was measured.
std::string stepForRatio(const Finding& finding, const Evidence& evidence) {
  const Criteria& criteria = evidence.criteria;
  const auto tier = static_cast<size_t>(finding.tier);
  const size_t knownTiers = Fabric(evidence).tiers().size();
  std::vector<double> ratios{criteria.oversubscription};
  ratios.insert(ratios.end(), criteria.upperRatios.begin(), criteria.upperRatios.end());
  const bool hasUnusedRatio = knownTiers > 0 && ratios.size() > knownTiers;
  ratios.resize(std::max(tier + 1, std::min(ratios.size(), knownTiers)), 1);
  ratios[tier] = finding.oversubscription().value() / (tier == 0 ? 1 : criteria.ratioUpTo(finding.tier - 1));
  std::vector<std::string> texts;
  for (const double ratio : ratios) texts.push_back(format("%.2g", ratio));
  return "No host is at fault. If you rented it so, allow it with --oversubscription " + join(texts, ",") +
         "; else ask the provider." +
         (hasUnusedRatio ? " You gave more ratios than the topology has tiers between these nodes." : "");
}

std::string stepForLeafInDoubt(const Finding& finding, const Evidence& evidence) {
  const int odd = finding.otherNodes[0];
  const bool sparesHost = !isAmong(odd, finding.component.nodes);
  return "Nobody is excluded. Check which switch " + evidence.nodes[odd].name + " is cabled to. If it is " +
         (sparesHost ? "another, ask the provider about this one" : "this one, ask the provider about it") +
         "; else about each of these hosts.";
}

std::string stepInsideNode(const Finding& finding, const Vendor& vendor) {
  if (finding.symptom == Symptom::Transport)
    return format("Compare %s and the NCCL_P2P_* settings with those of a good host.", vendor.peerCommand);
  if (finding.comparison && finding.comparison->reference == Reference::NvlinkRate && !finding.blamed)
    return format("Check %s, %s and %s. If this speed is right, set --min-intra-busbw.", vendor.linkCommand,
                  vendor.linkService, vendor.linkSettings);
  if (finding.component.kind == ComponentKind::Cluster) {
    if (finding.symptom != Symptom::Slow)
      return "Run all_reduce_perf in one node with NCCL_DEBUG=WARN; suspect the image or the settings.";
    return format("No one node is at fault. Check %s, %s, and that the floor suits this -b.", vendor.linkService,
                  vendor.linkSettings);
  }
  if (!finding.blamed) return "Run that test in that host again.";
  if (finding.symptom == Symptom::Slow)
    return format("Exclude the host; look at %s, its clocks, and other work that runs there.", vendor.linkCommand);
  return format("Exclude the host; look for %s errors in its kernel log, and check %s.", vendor.kernelErrors,
                vendor.linkService);
}

std::string stepForHost(const Finding& finding, const Vendor& vendor) {
  if (finding.symptom == Symptom::Lost)
    return format("Exclude the host; look at its kernel log for %s errors and the OOM killer.", vendor.kernelErrors);
  if (finding.symptom == Symptom::WrongData)
    return format("Exclude the host; look for %s and PCIe errors in its kernel log, and have the GPU and NIC tested.",
                  vendor.kernelErrors);
  if (finding.component.route == Route::Nvlink)
    return "Exclude the host; look at nvidia-smi nvlink -s and -e, and have the tray reseated.";
  if (finding.symptom == Symptom::Hang) return "Exclude the host; check that rail's port, its routes and the firewall.";
  if (finding.symptom == Symptom::Latency)
    return "Exclude the host; check that rail's route, its error correction and the host's power saving.";
  if (finding.symptom == Symptom::Unsteady)
    return "Exclude the host; look for a flapping link or a hot transceiver at those times.";
  return "Exclude the host; check that rail's cable, port rate and PCIe link.";
}

std::string stepForFinding(const Finding& finding, const Evidence& evidence) {
  const Vendor& vendor = *evidence.method.vendor;
  if (finding.inventory) return inventoryNextStepOf(finding, vendor);
  if (finding.scope == Scope::Gpu) return gpuNextStepOf(finding, vendor);
  if (finding.pattern == Pattern::Alike && !evidence.nodes[finding.component.nodes[0]].location.switches.empty())
    return "Either each of these hosts is at fault, or a switch that they share. Check their cabling against the "
           "topology.";
  if (finding.pattern == Pattern::WrongTopology && finding.component.kind == ComponentKind::Leaf)
    return stepForLeafInDoubt(finding, evidence);
  const bool mayBeHost = !finding.alternatives.empty() && finding.alternatives[0].kind == ComponentKind::Host;
  if (finding.pattern == Pattern::Congestion && mayBeHost)
    return decidingTestOf(finding, evidence) + " If the host is well, ask the provider who shares these uplinks.";
  if (finding.pattern == Pattern::SlowRoutes && mayBeHost)
    return decidingTestOf(finding, evidence) + " If the host is well, ask the provider about its leaf's cables.";
  if (finding.symptom == Symptom::Lost && !finding.alternatives.empty())
    return "Nobody is excluded, as no host of that leaf answered. If one is up, ask the provider about the leaf.";
  if (finding.pattern == Pattern::NeverJoined && !finding.blamed)
    return "It is excluded only if the scheduler names it and most nodes have joined. Look at the scheduler's log of "
           "that node, and at the routes and firewall of the first.";
  if (std::string step = stepForPattern(finding.pattern); !step.empty()) return step;
  if (finding.oversubscription() && !finding.alternatives.empty()) {
    return "Run again without the hosts of " + finding.alternatives[0].name +
           ". If that passes, ask the provider about its uplinks. If not: " + stepForRatio(finding, evidence);
  }
  if (!finding.alternatives.empty()) return decidingTestOf(finding, evidence);
  if (finding.scope == Scope::Node) return stepInsideNode(finding, vendor);
  if (finding.scope == Scope::Cluster && !evidence.method.ranProbes())
    return "A run on many nodes cannot show which is at fault. Run cluster_check on them, or the same test in pairs.";
  if (finding.scope == Scope::Cluster)
    return "The nodes and pairs that were tested do not explain this. Run again with --all-pairs; check that rails "
           "reach each other.";
  if (finding.symptom == Symptom::Transport)
    return format("Check that /dev/infiniband, the RDMA libraries and %s are present, and NCCL_IB_DISABLE unset.",
                  vendor.gpuDirectNeeds);
  if (finding.blamed) return stepForHost(finding, vendor);
  if (std::string step = stepForStandard(finding); !step.empty()) return step;
  switch (finding.component.kind) {
    case ComponentKind::Leaf:
      return "Keep the hosts. Ask the provider about this switch.";
    case ComponentKind::Uplinks:
      if (finding.symptom == Symptom::Hang)
        return "Keep the hosts. Ask the provider about this switch's uplinks, and the spines that they lead to: one "
               "drops its traffic.";
      return "Keep the hosts. Ask the provider about this switch's uplinks: some may be down, at a lower rate, "
             "or full of other tenants' traffic.";
    case ComponentKind::Domain:
      return "Keep the trays. Ask the provider about this rack's NVLink switches.";
    case ComponentKind::Spine:
      if (finding.oversubscription()) return stepForRatio(finding, evidence);
      return "No host is at fault. Ask the provider about the spines, as paths between the leaves fail.";
    case ComponentKind::Pair:
      if (finding.symptom == Symptom::WrongData)
        return "Run all_reduce_perf --soak with each of them and a third node, to see whom the errors follow.";
      if (finding.symptom == Symptom::Hang && finding.transport->medium != Medium::Rdma)
        return "Check NCCL_SOCKET_IFNAME, and the routes and firewall between them.";
      if (evidence.probedNodes().size() == 2)
        return "Either host or the path may be the cause. Run again with a third node.";
      return "Check the switches, routes and firewall between them.";
    case ComponentKind::Host:
    case ComponentKind::Group:
      return "Run again with other nodes and --soak, to see whom it follows.";
    default:
      break;
  }
  if (finding.symptom == Symptom::Hang && finding.failures < finding.runs && evidence.method.ranProbes())
    return "Only some paths hang, as behind a dead spine or cable. Ask the provider; a --topology may tell which.";
  if (finding.symptom == Symptom::Hang)
    return "Check NCCL_SOCKET_IFNAME, NCCL_IB_HCA, the firewall and that rail's switch.";
  return "No one node is at fault. Rule out what all share, such as NCCL_IB_HCA, before you ask the provider.";
}

}  // namespace

std::string nextStepOf(const Finding& finding, const Evidence& evidence) {
  constexpr const char* kTestOfCollisions =
      "First run again with NCCL_IB_QPS_PER_CONNECTION=32, or with adaptive routing. If it gets faster, routes "
      "collided. If not: ";
  return (finding.mayBeCollisions ? kTestOfCollisions : "") + stepForFinding(finding, evidence);
}

}  // namespace busbar::cluster
