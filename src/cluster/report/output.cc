#include "cluster/report/output.h"

#include "cluster/report/renderers.h"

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

}  // namespace busbar::cluster
