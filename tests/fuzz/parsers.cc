// libFuzzer's entry. FUZZED names the parser. Whatever it is given, it must refuse with a usage error or return
// something that later code can rely on.
#include <cmath>
#include <cstdlib>
#include <map>

#include "benchmark/options.h"
#include "benchmark/sweep.h"
#include "cli/parser.h"
#include "cluster/options.h"
#include "cluster/record/baseline.h"
#include "cluster/report/renderers.h"
#include "cluster/stages/investigation.h"
#include "cluster/topology_files/topology.h"
#include "collectives/matrix_file.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

void expect(bool holds) {
  if (!holds) std::abort();
}

void expectSane(const ParsedOptions& parsed) {
  if (parsed.refusal) return expect(parsed.refusal->code == kExitUsage || parsed.refusal->code == kExitUnavailable);
  const Options& options = parsed.options;
  if (options.help || options.version) return;
  expect(options.ranksPerProcess() > 0 && options.minBytes <= options.maxBytes);
  expect(options.iterations >= 0);  // -n 0 only checks the data
  expect(!options.perIteration || options.perIterationSkip < options.iterations);
  const SizeRange sizes{options.minBytes, options.maxBytes, options.stepBytes,
                        static_cast<uint64_t>(options.stepFactor)};
  const std::optional<uint64_t> second = sizes.after(sizes.first);
  expect(!second || (*second > sizes.first && *second <= sizes.last));
  for (const int process : {0, 1, verifiable::kMaxRanks - 1}) expect(options.split.groupOf(process) >= 0);
}

void fuzzOptions(const std::string& text) {
  for (const Program& program : {benchmarkProgram(), clusterCheckProgram()})
    expectSane(parseOptions(program, split(text, ' '), Environment()));
}

void fuzzSize(const std::string& text) {
  if (const auto size = parseSize(text)) expect(parseSize(sizeText(*size)) == size);
  if (const auto seconds = parseDuration(text)) expect(std::isfinite(*seconds) && *seconds >= 0);
}

void fuzzSplit(const std::string& text) {
  for (const char* variable : {"NCCL_TESTS_SPLIT", "NCCL_TESTS_SPLIT_MASK"})
    expectSane(parseOptions(benchmarkProgram(), {}, Environment(Settings{{variable, text}})));
}

void fuzzMatrix(const std::string& text) {
  const Matrix matrix = parseMatrix(text);
  expect(!matrix.empty());
  for (const std::vector<double>& row : matrix) {
    expect(row.size() == matrix.size());
    for (const double bytes : row) expect(std::isfinite(bytes) && bytes >= 0);
  }
}

cluster::StoredCheck storedCheckIn(std::string text) {
  return cluster::parseStoredCheck([&] { return std::exchange(text, ""); });
}

// Whatever is read can be judged, put into words, written, and read again.
void fuzzRecord(const std::string& text) {
  const cluster::StoredCheck stored = storedCheckIn(text);
  if (stored.evidence.nodes.empty()) return;
  const cluster::JudgedCheck check{stored.evidence, cluster::assess(stored.evidence), stored.notes, true, stored.run};
  RunReport run;
  run.endTime = 0;
  expect(contains(cluster::renderSummary(check, run), "\nVerdict: ") && !cluster::renderPrometheus(check, run).empty());
  std::string written;
  cluster::renderRecord(check, run, [&](std::string_view piece) { written += piece; });
  expect(!failureOf([&] { storedCheckIn(written); }));
  expect(cluster::baselineOf(stored, stored.evidence).railOverNetwork.value_or(1) > 0);
}

void fuzzTopology(const std::string& text) {
  const Settings variables{{"SLURM_TOPOLOGY_ADDR", text}, {"SLURM_TOPOLOGY_ADDR_PATTERN", "switch.switch.switch.node"}};
  for (const std::string& name : cluster::locationFromSlurm(Environment(variables)).switches) expect(!name.empty());
  const cluster::Topology topology = cluster::parseTopology(text);
  for (const auto& [host, location] : topology.hosts) {
    expect(!location.switches.empty() || !location.domain.empty() || !location.block.empty());
    for (const std::string& name : location.switches) expect(!name.empty());
  }
  std::vector<cluster::Node> nodes{{"n1.example.org"}, {"n2"}};
  cluster::applyTopology(topology, nodes);
}

}  // namespace
}  // namespace busbar

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  static const auto fuzz =
      std::map<std::string, void (*)(const std::string&)>{
          {"options", busbar::fuzzOptions}, {"size", busbar::fuzzSize},     {"split", busbar::fuzzSplit},
          {"matrix", busbar::fuzzMatrix},   {"record", busbar::fuzzRecord}, {"topology", busbar::fuzzTopology}}
          .at(busbar::Environment::ofThisProcess().get("FUZZED").value());
  const auto failure = busbar::failureOf([&] { fuzz({data, data + size}); });
  busbar::expect(!failure || failure->code == busbar::kExitUsage);
  return 0;
}
