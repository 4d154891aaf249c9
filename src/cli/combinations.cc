#include "cli/combinations.h"

#include <filesystem>
#include <set>

#include "model/failure.h"
#include "util/text.h"

namespace busbar {
namespace {

void refuseIf(bool wrong, const std::string& cause, int code = kExitUsage) {
  if (wrong) throw Error(code, cause);
}

void checkSizes(const Options& options) {
  refuseIf(options.minBytes > options.maxBytes,
           "-b (--minbytes) is " + humanBytes(static_cast<double>(options.minBytes)) +
               ", but may not exceed -e (--maxbytes), which is " + humanBytes(static_cast<double>(options.maxBytes)));
  refuseIf(
      options.stepFactor > 1 && options.minBytes == 0,
      format("-b (--minbytes) is 0, which -f %d never grows; start at 1 or more, or step with -i", options.stepFactor));
  refuseIf(options.stepFactor <= 1 && options.stepBytes == 0 && options.minBytes < options.maxBytes,
           "-i (--stepbytes) is 0, which never reaches -e; step by 1 or more, or give -f 2");
}

void checkFilesDiffer(const Options& options) {
  std::set<std::filesystem::path> seen;
  for (const std::string& file :
       {options.jsonFile, options.recordFile, options.traffic.matrixFile, options.cluster.baselineFile,
        options.cluster.badHostsFile, options.cluster.prometheusFile}) {
    std::error_code unresolved;
    const auto path = std::filesystem::weakly_canonical(std::filesystem::absolute(file, unresolved), unresolved);
    if (file.empty() || unresolved) continue;
    refuseIf(!seen.insert(path).second, "the file " + quote(file) + " is named twice; give each option its own");
  }
}

std::vector<std::string> yieldToGraph(Options& options) {
  std::vector<std::string> notes;
  if (options.graphLaunches == 0) return notes;
  refuseIf(options.nullStream, "-y (--stream_null) is 1, but -G cannot capture the null stream; drop one of them");
  if (options.perIteration) notes.emplace_back("-G turns -I off: a graph is timed as a whole.");
  if (options.blocking != Blocking::None) notes.emplace_back("-G turns -z off: a graph cannot wait for the host.");
  options.perIteration = false;
  options.blocking = Blocking::None;
  return notes;
}

}  // namespace

std::vector<std::string> reconcileOptions(Options& options) {
  checkSizes(options);
  checkFilesDiffer(options);
  std::vector<std::string> notes = yieldToGraph(options);
  refuseIf(options.perIteration && options.iterations > kMaxIterationsKept,
           "-n (--iters) is " + groupDigits(options.iterations) + ", but -I keeps at most " +
               groupDigits(kMaxIterationsKept) + " iterations");
  refuseIf(options.perIteration && options.perIterationSkip >= options.iterations,
           format("-K (--per_iter_skip) is %d, but must be less than -n, which is %d", options.perIterationSkip,
                  options.iterations));
  refuseIf(options.deviceKernel != 0 && options.registration != Registration::Symmetric,
           format("-D (--device_implementation) is %d, which needs -R 2", options.deviceKernel));
  refuseIf(options.soakSeconds && options.cycles == 0, "--soak follows the sweep, but with -N 0 the sweep never ends");
  refuseIf(options.tuning != 0, "-U (--tuning) comes from nccl-tests 2.20 and is not available", kExitUnavailable);
  refuseIf(options.hostRma != 0, "-H (--host_rma_implementation) comes from nccl-tests 2.20 and is not available",
           kExitUnavailable);
  return notes;
}

}  // namespace busbar
