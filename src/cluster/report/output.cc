#include "cluster/report/output.h"

#include "cluster/report/renderers.h"
#include "model/vendor.h"
#include "runtime/console.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

// The small files come first, as a launcher may not wait for the record.
std::vector<ReportFile<RunReport>> filesAt(const OutputPaths& paths, const JudgedCheck& check) {
  std::vector<ReportFile<RunReport>> files;
  const auto add = [&](const char* option, const std::string& path, const ReportFile<RunReport>::Render& render) {
    if (!path.empty()) files.emplace_back(OutputFile(option, path), render);
  };
  add("--bad-hosts", paths.badHosts, [&check](const RunReport&, const TextOut& out) { out(renderBadHosts(check)); });
  add("--prometheus", paths.prometheus,
      [&check](const RunReport& run, const TextOut& out) { out(renderPrometheus(check, run)); });
  add("--record", paths.record, [&check](const RunReport& run, const TextOut& out) { renderRecord(check, run, out); });
  return files;
}

}  // namespace

CheckFiles::CheckFiles(const RunReport& run, const OutputPaths& paths, const JudgedCheck& check)
    : FileSink(run, filesAt(paths, check)) {}

void CheckFiles::save() {
  update([](RunReport& /*unchanged*/) {}, true);
}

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
  return text;
}

std::string progressLine(double seconds, const std::string& activity) {
  return format("# %6.1f s  %s\n", seconds, activity.c_str());
}

}  // namespace busbar::cluster
