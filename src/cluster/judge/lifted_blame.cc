#include "cluster/judge/lifted_blame.h"

#include <algorithm>

#include "cluster/judge/lists.h"
#include "model/causes.h"
#include "model/failure.h"

namespace busbar::cluster {
namespace {

bool worksWithout(int node, const Evidence& evidence) {
  return std::any_of(evidence.measurements.begin(), evidence.measurements.end(),
                     [&](const Measurement& run) { return run.endedWell() && !isAmong(node, run.nodes); });
}

}  // namespace

// Partners wait in vain for the node that has the error, so the finding itself may quote a hang, or the loss of a peer.
void excuseErrorsOfJob(const Evidence& evidence, Assessment& assessment) {
  const Vendor& vendor = *evidence.method.vendor;
  for (Finding& finding : assessment.findings) {
    if (finding.symptom != Symptom::Hang || !finding.blamed || finding.scope == Scope::Gpu) continue;
    const int node = finding.component.nodes[0];
    std::set<std::string> errors;
    for (const Measurement& run : evidence.measurements) {
      if (run.status == ProbeStatus::Error && isAmong(node, run.nodes) && !isLossOfPeer(*run.detail, vendor))
        errors.insert(*run.detail);
    }
    const auto excuses = [&](const std::string& error) {
      return saysGpuIsFull(error) || (isErrorOfJob(error, vendor) && !worksWithout(node, evidence));
    };
    if (errors.empty() || !std::all_of(errors.begin(), errors.end(), excuses)) continue;
    finding.blamed = false;
    finding.pattern = Pattern::ErrorOfJob;
    finding.detail = *errors.begin();
  }
}

// Such a rail goes through the spine, which can make it slow.
void excuseStrayCables(const Evidence& evidence, Assessment& assessment) {
  std::map<int, std::set<std::string>> strayPorts;
  for (const Finding& finding : assessment.findings) {
    for (const StrayCable& stray : finding.strayCables) strayPorts[finding.component.nodes[0]].insert(stray.cable.nic);
  }
  for (Finding& finding : assessment.findings) {
    const bool isOfNetwork = finding.scope != Scope::Gpu && finding.scope != Scope::Node;
    if (!finding.blamed || !isOfNetwork || finding.symptom == Symptom::WrongData || finding.inventory) continue;
    const auto stray = strayPorts.find(finding.component.nodes[0]);
    if (stray == strayPorts.end()) continue;
    const std::vector<std::set<std::string>>& portsOfRail = evidence.nodes[stray->first].portsOfRail;
    const auto mayBeStray = [&](size_t rail) {
      return rail >= portsOfRail.size() || portsOfRail[rail].empty() || overlap(portsOfRail[rail], stray->second);
    };
    const std::vector<int>& rails = finding.component.rails;
    if (rails.empty() || !std::all_of(rails.begin(), rails.end(), mayBeStray)) continue;
    finding.blamed = false;
    finding.pattern = Pattern::OverStrayCable;
  }
}

}  // namespace busbar::cluster
