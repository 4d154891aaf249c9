#include "cluster/report/heading.h"

#include "cluster/report/renderers.h"
#include "model/vendor.h"
#include "runtime/console.h"
#include "util/text.h"

namespace busbar::cluster {

std::string headingOf(const RunInfo& run) {
  const std::string nccl = ncclVersionText(run.versions.nccl);
  if (nccl.empty()) return identityLines(run);
  const std::string gpu = run.ranks.empty() ? "" : run.ranks[0].device.model + ", ";
  return identityLines(run) +
         comments({gpu + builtFor().library + " " + nccl + ", " + builtFor().runtime + " " + run.versions.cuda});
}

std::string headingOf(const StoredCheck& stored) {
  std::string line = "# Judging a record of " + counted(stored.evidence.nodes.size(), "node") + " and " +
                     counted(stored.evidence.measurements.size(), "measurement");
  if (const std::string time = stored.run["start_time"].asString(); !time.empty()) line += ", begun " + time;
  const RunInfo thisRun{};  // its backend is not the record's
  std::string text = identityLines(thisRun) + screenLine(line);
  if (!stored.evidence.method.onGpus) text += "# Backend: host. CPU memory and TCP; no GPU and no NCCL was tested.\n";
  for (const std::string& note : stored.notes) {
    if (belongsInHeading(note)) text += screenLine("# " + note);
  }
  return text;
}

std::string progressLine(double seconds, const std::string& activity) {
  return format("# %6.1f s  %s\n", seconds, activity.c_str());
}

bool belongsInHeading(const std::string& note) {
  return endsWith(note, ", this Python environment's own.") ||
         endsWith(note, ", as this Python environment has none of its own.");
}

}  // namespace busbar::cluster
