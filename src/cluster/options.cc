#include "cluster/options.h"

#include "cli/combinations.h"
#include "cli/common_options.h"
#include "cli/option_values.h"
#include "cluster/model/gates.h"

namespace busbar {
namespace {

// Zero stands for a default that depends on the backend.
OptionValue unsetAtZero(OptionValue value) {
  value.show = [show = value.show](const Options& options) { return show(options) == "0" ? "" : show(options); };
  return value;
}

std::optional<double> amountWithin(std::string text, const std::string& unit, double least, double most) {
  if (endsWith(text, unit)) text.resize(text.size() - unit.size());
  const std::optional<double> number = parseAmount(text);
  return number >= least && number <= most ? number : std::nullopt;
}

// It stays empty unless it is given, so that --judge can keep the record's. `usual` is only shown.
OptionValue percentage(std::optional<double> ClusterOptions::*member, double least, double most, double usual) {
  const auto parse = [=](Options& options, const std::string& text) {
    return (options.part<ClusterOptions>().*member = amountWithin(text, "%", least, most)).has_value();
  };
  const auto show = [=](const Options& options) {
    return format("%.15g", (options.part<ClusterOptions>().*member).value_or(usual));
  };
  return {"PERCENT", format("a number from %g to %g", least, most), parse, show};
}

OptionValue ratios() {
  const auto parse = [](Options& options, const std::string& text) {
    std::vector<double>& all = options.part<ClusterOptions>().oversubscription;
    all.clear();
    for (const std::string& each : split(text, ',')) all.push_back(amountWithin(each, ":1", 1, 1000).value_or(0));
    return !all.empty() && all.size() <= cluster::kMostTiers && std::count(all.begin(), all.end(), 0) == 0;
  };
  const auto show = [](const Options& options) {
    std::vector<std::string> texts;
    for (const double ratio : options.part<ClusterOptions>().oversubscription) texts.push_back(format("%.15g", ratio));
    return texts.empty() ? "1" : join(texts, ",");
  };
  return {"RATIO", "a number from 1 to 1000, or one for each tier with commas between", parse, show};
}

OptionSpec optionOf(const cluster::Gate& gate) {
  const auto parse = [&gate](Options& options, const std::string& text) {
    const std::optional<double> number = parseAmount(text);
    options.part<ClusterOptions>().gates.*gate.value = number;
    // An offer of nothing would excuse any network.
    return number && (*number > 0 || &gate != &cluster::kOfferGate);
  };
  const auto show = [&gate](const Options& options) {
    const std::optional<double> number = options.part<ClusterOptions>().gates.*gate.value;
    return number ? format("%.15g", *number) : "";
  };
  const char* least = &gate == &cluster::kOfferGate ? "above 0" : "not negative";
  return {0,
          gate.option,
          kSpelledOut,
          {gate.unit, format("a number of %s, %s", gate.unit, least), parse, show},
          gate.meaning};
}

std::vector<OptionSpec> withGates(const std::vector<OptionSpec>& others) {
  std::vector<OptionSpec> options;
  for (const cluster::Gate* gate : cluster::kGates) options.push_back(optionOf(*gate));
  options.insert(options.end(), others.begin(), others.end());
  return options;
}

// clang-format off
std::vector<OptionGroup> clusterOptions() {
  using namespace values;  // NOLINT(google-build-using-namespace): the table is written in these words
  using O = Options;
  using C = ClusterOptions;
  const cluster::Criteria usual;
  return {
    {"Ranks", {
      {'g', "ngpus", 0, optionalInteger(&C::gpus, 1, kMaxLocalRanks),
       "GPUs per process; by default a node's processes share out all that they see"},
      backendOption(),
      timeoutOption(),
      joinTimeoutOption(),
    }},
    {"Probes", {
      {'b', "minbytes", 0, unsetAtZero(size(&C::probeBytes, 1024)),
       "probe size; by default 256M, or 4M with the host backend"},
      {'n', "iters", 0, unsetAtZero(integer(&C::iterations, 1, kMaxIterationsKept)),
       "timed operations per probe; by default 10 (5 with the host backend), as far as they take 100 to 500 ms"},
      {0, "all-pairs", kSpelledOut, present(&C::allPairs),
       "test every pair of nodes, to find the faults of a path; one round per node, up to 1,024 nodes of 8 GPUs"},
      {0, "soak", kSpelledOut, duration(&C::soakSeconds),
       "after the check, keep every GPU and link loaded for this long and judge their speed over time"},
      {0, "no-gpu-checks", kSpelledOut, present(&C::skipsGpus),
       "leave out the GPUs' compute, memory and host link, and keep the GPUs from computing in a soak"},
      {0, "probe-timeout", kSpelledOut, amount(&C::probeTimeoutSeconds, "SECONDS", 0.1, 86400),
       "a probe that stands still for this long is aborted and recorded as a hang"},
    }},
    {"Input", {
      {0, "topology", kSpelledOut | kPerProcess, path(&C::topologyFile),
       "where the hosts are: topology.conf, ibnetdiscover's output, kubectl's nodes as JSON, or a table"},
      {0, "judge", kSpelledOut | kPerProcess, path(&C::judgeFile),
       "run nothing, and judge this --record again, under the gates and topology given now; - reads a pipe"},
    }},
    {"Gates", withGates({
      {0, "tolerance", kSpelledOut, percentage(&C::tolerancePercent, 1, 99, 100 * usual.tolerance),
       "how far under its peers or the baseline a figure may be"},
      {0, "min-line-share", kSpelledOut, percentage(&C::minLineSharePercent, 0, 100, 100 * usual.minLineShare),
       "floor for a rail, as a share of its RDMA port's rate"},
      {0, "oversubscription", kSpelledOut, ratios(),
       "how many times less the uplinks may carry than the hosts below them; 2 for a 2:1 spine, or 1,2 for a 2:1 core"},
      {0, "require-transport", kSpelledOut, choice(&O::requiredTransport, {"", "rdma", "gdr", "p2p"}),
       "fail unless the network is RDMA, or GPUDirect RDMA, or the GPUs of a node use peer access"},
      {0, "baseline", kSpelledOut | kPerProcess, path(&C::baselineFile),
       "the --record of an earlier run, whose good hosts' figures become floors"},
    })},
    {"Output", {
      recordOption(),
      {0, "bad-hosts", kSpelledOut | kPerProcess, outputPath(&C::badHostsFile),
       "write the blamed hosts, one per line"},
      {0, "prometheus", kSpelledOut | kPerProcess, outputPath(&C::prometheusFile),
       "write metrics for node_exporter's textfile collector"},
      helpOption(),
      versionOption(),
    }},
    {"Variables", {
      firstDeviceVariable(),
    }},
  };
}
// clang-format on

std::string clusterExamples(const std::string& name) {
  return "  mpirun -np 64 --hostfile hosts " + name + " --bad-hosts bad.txt\n" +                  //
         "  srun --ntasks-per-node=1 " + name + " --min-rail-busbw 44 --record cluster.json\n" +  //
         "  " + name + " --judge cluster.json --topology topology.conf --oversubscription 2\n";
}

std::vector<std::string> reconcileClusterOptions(Options& options) {
  const auto& asked = options.part<ClusterOptions>();
  options.gpus = asked.gpus.value_or(1);
  options.computeLoad = asked.soakSeconds && !asked.skipsGpus;
  // A record may be judged against itself as the baseline, but no output may replace an input.
  for (const std::string& input : {asked.baselineFile, asked.judgeFile, asked.topologyFile}) {
    refuseFileNamedTwice({input, options.recordFile, asked.badHostsFile, asked.prometheusFile});
  }
  const bool asksForProbes =
      asked.probeBytes > 0 || asked.iterations > 0 || asked.allPairs || asked.soakSeconds || asked.skipsGpus;
  refuseIf(!asked.judgeFile.empty() && asksForProbes,
           "--judge runs no probe, so -b, -n, --all-pairs, --soak and --no-gpu-checks do not go with it");
  return {};
}

}  // namespace

const Program& clusterCheckProgram() {
  static const Program program = [] {
    Program check{"Tests every node, GPU and rail of a cluster and names the bad ones.", clusterOptions(),
                  clusterExamples, reconcileClusterOptions};
    check.ownExitCodes = "8 inconclusive, ";
    check.alwaysJoins = true;
    check.watchesTransports = true;
    check.blamesHosts = true;
    check.runsOffline = [](const Options& options) { return !options.part<ClusterOptions>().judgeFile.empty(); };
    return check;
  }();
  return program;
}

void applyGivenGates(const Options& options, cluster::Criteria& criteria) {
  const auto& asked = options.part<ClusterOptions>();
  if (asked.tolerancePercent) criteria.tolerance = *asked.tolerancePercent / 100;
  if (asked.minLineSharePercent) criteria.minLineShare = *asked.minLineSharePercent / 100;
  if (!asked.oversubscription.empty()) {
    criteria.oversubscription = asked.oversubscription[0];
    criteria.upperRatios.assign(asked.oversubscription.begin() + 1, asked.oversubscription.end());
  }
  for (const cluster::Gate* gate : cluster::kGates) {
    if (asked.gates.*gate->value) criteria.*gate->value = asked.gates.*gate->value;
  }
  if (options.requiredTransport != RequiredTransport::Any) criteria.requiredTransport = options.requiredTransport;
}

void refuseTooManyPairs(int nodes, int ranks) {
  constexpr uint64_t kMostMeasurements = uint64_t{1024} * 1024 * 8;
  const uint64_t measurements = static_cast<uint64_t>(nodes) * ranks;
  refuseIf(measurements > kMostMeasurements,
           "with --all-pairs, " + counted(nodes, "node") + " x " + counted(ranks, "GPU") + " in all is " +
               groupDigits(measurements) + ", but the limit is " + groupDigits(kMostMeasurements) +
               " (1,024 nodes of 8 GPUs); check the cluster in parts, or leave the option out");
}

}  // namespace busbar
