// The lines under "Not tested".
#include "cluster/report/check_wording.h"
#include "cluster/report/inventory_wording.h"
#include "cluster/report/wording.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

// Empty unless NCCL gave the striped load too few.
std::string lackOfChannels(const Evidence& evidence) {
  const auto& runs = evidence.measurements;
  const auto run = std::find_if(runs.begin(), runs.end(), std::mem_fn(&Measurement::lacksStripes));
  if (run == runs.end()) return "";
  if (run->channels == 0) return "as NCCL's log did not show the channels of the load that would tell";
  return format(
      "as NCCL gave the load that would tell %d of %d channels; unset NCCL_MAX_CTAS and NCCL_NCHANNELS_PER_NET_PEER",
      run->channels, kStripes);
}

std::string suspectsOf(const Gap& gap, const Evidence& evidence) {
  return gap.nodes.empty() ? "the uplinks, or pairs all over the cluster"
                           : listSome(namesOf(gap.nodes, evidence.nodes));
}

std::string describeDoubt(const Gap& gap, const Evidence& evidence) {
  const std::string lack = gap.scope == Scope::Rail && gap.nodes.empty() ? lackOfChannels(evidence) : "";
  if (gap.uplinks) {
    const std::string rails = gap.uplinks->rails.empty() ? "" : ", " + numbered("rail", gap.uplinks->rails);
    const std::string uplinks = gap.uplinks->nodes.empty() ? "uplinks to the spine" : subjectOf(*gap.uplinks, evidence);
    return "whether the " + uplinks + rails + " are weak or routes collide there, " +
           (lack.empty() ? "as too few runs show it; ask whether any of them is down" : lack);
  }
  if (!lack.empty()) return "whether the uplinks are weak or routes collide there, " + lack;
  const bool soakHelps = gap.scope == Scope::Rail && evidence.method.canRetest() && !evidence.soak;
  return "whether these are slow, as too few runs show it: " + suspectsOf(gap, evidence) +
         (soakHelps ? "; --soak 1m gives them more" : "");
}

}  // namespace

std::string describe(const Gap& gap, const Evidence& evidence) {
  const std::string hosts = listSome(namesOf(gap.nodes, evidence.nodes));
  switch (gap.kind) {
    case GapKind::Inventory:
      return describeInventoryGap(gap, evidence);
    case GapKind::InsideSingleGpu:
      return "the links inside nodes, as each node has one rank";
    case GapKind::NetworkOfOneNode:
      return "the network, as there is only one node";
    case GapKind::RailsOfSomeNodes:
      return "some rails of " + hosts;
    case GapKind::NicsBypassed:
      return "the NICs of " + hosts + ", which NVLink bypassed; set NCCL_MNNVL_ENABLE=0 to test them";
    case GapKind::NvlinkOfLoneTrays:
      return "the NVLink that leaves " + hosts + ", for want of a partner in the same domain";
    case GapKind::UnpairedPaths:
      return "the paths between nodes that were not paired; --all-pairs tests them";
    case GapKind::UnknownTransport:
      return "the transport of some rails, which NCCL's log did not show";
    case GapKind::RdmaOnHostBackend:
      return "the RDMA ports, which the host backend does not use";
    case GapKind::LineRateOfSmallProbes:
      return "the share of the line rate, which probes this small cannot reach";
    case GapKind::LineRateOfUnknownNetwork:
      return "the share of the line rate, as this network plugin does not say that it uses RDMA";
    case GapKind::RateBeyondChannels:
      return "the rest of the line rate of " + hosts + ", as NCCL gave the probes too few channels to reach it";
    case GapKind::UplinksWithoutTopology:
      return "each switch's uplinks at their full load; that takes --topology";
    case GapKind::UplinksAtFullLoad:
      return "the full load of the uplinks above " + hosts + ", as too few hosts are under other leaves";
    case GapKind::Unconfirmed:
      return describeDoubt(gap, evidence);
    case GapKind::Jitter:
      return "whether these are slow, as repeats of one probe differ widely: " + suspectsOf(gap, evidence) +
             "; stop other work, or raise -b, -n or --tolerance";
    case GapKind::AlltoallBetweenSlices:
      return "alltoall among all ranks at once; it ran in slices of about 256";
    case GapKind::BaselineOfOtherSize:
      return "the whole cluster against the baseline, which has another number of GPUs";
    case GapKind::BaselineWithoutLinks:
      return "the links between nodes against the baseline, which has no figure of any";
    case GapKind::GpusThemselves:
      return std::string("the GPUs' compute, memory and host link, ") +
             (evidence.method.onGpus ? "which this run left out" : "as the host backend has no GPU");
    case GapKind::GpuTest:
      return gap.subject + " on " + hosts + ", as " + gap.why;
    case GapKind::MissingFromRecord:
      return evidence.method.notMeasured;
    case GapKind::MissingFromLogs:
      return "what logs lack: the inventory, single rails and directions, uplinks under load, and retests";
  }
  return "";
}

std::vector<Untested> untestedOf(const Assessment& assessment, const Evidence& evidence) {
  std::vector<Untested> lines;
  for (const Check& check : assessment.checks) {
    if (check.result == Result::NotJudged) lines.push_back({unjudgedText(check), check.hosts});
  }
  for (const Gap& gap : assessment.gaps) lines.push_back({describe(gap, evidence), gap.nodes});
  return lines;
}

}  // namespace busbar::cluster
