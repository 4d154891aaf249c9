#include "cli/combinations.h"

#include <filesystem>
#include <set>

#include "model/failure.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

void refuseIf(bool wrong, const std::string& cause, int code = kExitUsage) {
  if (wrong) throw Error(code, cause);
}

void checkSizes(const Options& options) {
  const auto exactly = [](uint64_t bytes) { return bytes % 1024 == 0 ? sizeText(bytes) : groupDigits(bytes); };
  refuseIf(options.minBytes > options.maxBytes, "-b (--minbytes) is " + exactly(options.minBytes) +
                                                    ", but may not exceed -e (--maxbytes), which is " +
                                                    exactly(options.maxBytes));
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

void refuseOversizedJob(const Options& options, int processes) {
  constexpr uint64_t kMostTimesOfAProcess = 4000000;  // fit one message to the first process
  constexpr uint64_t kMostTimesOfAJob = 100000000;    // about a gigabyte there
  const auto refuseAbove = [](uint64_t limit, uint64_t amount, const std::string& subject, const std::string& noun) {
    refuseIf(amount > limit, subject + " " + counted(amount, noun) + ", but the limit is " + groupDigits(limit));
  };
  refuseAbove(verifiable::kMaxRanks, static_cast<uint64_t>(processes) * options.ranksPerProcess(),
              "processes x -t x -g is", "rank");
  if (!options.perIteration) return;
  const uint64_t times = static_cast<uint64_t>(options.iterations) * options.threads;
  refuseAbove(kMaxIterationsKept, options.iterations, "with -I, -n (--iters) is", "iteration");
  refuseAbove(kMostTimesOfAProcess, times, "with -I, -t x -n is", "iteration");
  refuseAbove(kMostTimesOfAJob, times * processes, "with -I, processes x -t x -n is", "iteration");
}

std::vector<std::string> reconcileOptions(Options& options) {
  checkSizes(options);
  checkFilesDiffer(options);
  std::vector<std::string> notes = yieldToGraph(options);
  refuseOversizedJob(options, 1);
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
