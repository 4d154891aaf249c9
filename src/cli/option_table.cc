#include "cli/option_table.h"

#include "cli/option_values.h"

namespace busbar {
namespace {

using namespace values;  // NOLINT(google-build-using-namespace): the table is written in these words
using O = Options;
using C = ClusterOptions;
using T = TrafficOptions;

constexpr unsigned kBench = kForBenchmarks;
constexpr unsigned kCluster = kForClusterCheck;
constexpr unsigned kBoth = kBench | kCluster;
constexpr int kMaxLocalRanks = 1024;
constexpr int kMaxCount = 1000000000;

// Zero stands for a default that depends on the backend.
OptionValue unsetAtZero(OptionValue value) {
  value.show = [show = value.show](const Options& options) { return show(options) == "0" ? "" : show(options); };
  return value;
}

// clang-format off
std::vector<OptionGroup> everyGroup() {
  return {
    {"Ranks", {
      {'t', "nthreads", kBench, integer(&O::threads, 1, kMaxLocalRanks), "threads in each process"},
      {'g', "ngpus", kBench, integer(&O::gpus, 1, kMaxLocalRanks), "GPUs for each thread"},
      {'g', "ngpus", kCluster, integer(&O::gpus, 1, kMaxLocalRanks), "GPUs for each process"},
      {0, "backend", kBoth | kSpelledOut, choice(&O::backend, {"nccl", "host"}),
       "host moves CPU memory over TCP, to try a launcher or a network without GPUs"},
      {0, "job", kBench | kSpelledOut | kPerProcess, choice(&O::job, {"auto", "join", "alone"}),
       "whether the launcher's processes form one job; join also uses the variables of Slurm, PyTorchJob and Runpod"},
      {'T', "timeout", kBoth | kPerProcess, integer(&O::timeoutSeconds, 0),
       "seconds without progress, in any phase, that end the job; 0 for no limit"},
    }},
    {"Sizes and data", {
      {'b', "minbytes", kBench, size(&O::minBytes), "first size; K, M, G and T are powers of 1024"},
      {'e', "maxbytes", kBench, size(&O::maxBytes), "last size; lowered to what memory can hold"},
      {'i', "stepbytes", kBench, size(&O::stepBytes), "step between sizes, unless the factor is above 1"},
      {'f', "stepfactor", kBench, integer(&O::stepFactor, 0), "factor between sizes"},
      {'d', "datatype", kBench, types(), "element type: " + types().allowed},
      {'o', "op", kBench, ops(), "reduction: " + ops().allowed},
      {'r', "root", kBench, root(), "root rank; -1 or all for each in turn"},
      {'u', "unalign", kBench, integer(&O::unalign, 0, 1 << 20), "shift both buffers by this many elements"},
      {'c', "check", kBench, integer(&O::checks, 0, kMaxCount),
       "checked runs for each size and placement, each with new data; 0 checks nothing"},
      {0, "soak", kBench | kSpelledOut, duration(&O::soakSeconds),
       "after the sweep, repeat its cases for this long and check every pass"},
    }},
    {"Timing", {
      {'n', "iters", kBench, integer(&O::iterations, 1, kMaxCount), "timed iterations"},
      {'m', "agg_iters", kBench, integer(&O::aggregated, 1, 1000000), "operations in one NCCL group in each iteration"},
      {'w', "warmup_iters", kBench, integer(&O::warmup, 0, kMaxCount), "untimed operations at -b and each doubling of it"},
      {'N', "run_cycles", kBench, integer(&O::cycles, 0), "repeats of the sweep; 0 never ends"},
      {'z', "blocking", kBench, choice(&O::blocking, {"0", "1", "2", "3"}),
       "1 waits and meets at a barrier after each operation, 2 only waits, 3 does both after each iteration and does "
       "not time the barrier"},
      {'G', "cudagraph", kBench, integer(&O::graphLaunches, 0, kMaxCount),
       "capture the timed loop as a CUDA graph and launch it this many times; turns -I and -z off"},
      {'y', "stream_null", kBench, zeroOrOne(&O::nullStream), "use the null stream"},
      {'a', "average", kBench, choice(&O::average, {"0", "1", "2", "3"}),
       "time over all threads of the job: 0 the first, 1 the mean, 2 the least, 3 the most"},
      {'I', "per_iter_timing", kBench, zeroOrOne(&O::perIteration),
       "time each iteration with GPU events and add the i_min, i_max, i_p99 and i_cv% columns"},
      {'K', "per_iter_skip", kBench, integer(&O::perIterationSkip, 0), "leading iterations left out of those columns"},
    }},
    {"NCCL", {
      {'p', "parallel_init", kBench, zeroOrOne(&O::parallelInit), "each thread creates its own communicators"},
      {'R', "local_register", kBench, choice(&O::registration, {"0", "1", "2"}),
       "1 registers the buffers, from NCCL 2.19; 2 makes them symmetric windows, from 2.27"},
      {'x', "cta_policy", kBench, optionalInteger(&O::ctaPolicy, 0, 3), "the communicator's CTAPolicy, from NCCL 2.27"},
      {'D', "device_implementation", kBench, integer(&O::deviceKernel, 0, 4),
       "busbar's kernels for the device API (NCCL 2.28), with -R 2. all_reduce: 1 peer loads and stores, 2 vectorised, "
       "3 multimem, 4 vectorised multimem. alltoall: 1 peer stores, 2 vectorised, 3 GIN, 4 peer stores and GIN"},
      {'V', "device_cta_count", kBench, integer(&O::deviceCtas, 1, 128), "thread blocks of those kernels"},
      {'U', "tuning", kBench, integer(&O::tuning, 0), "from nccl-tests 2.20; only 0 is available"},
      {'H', "host_rma_implementation", kBench, integer(&O::hostRma, 0), "from nccl-tests 2.20; only 0 is available"},
    }},
    {"Probes", {
      {'b', "minbytes", kCluster, unsetAtZero(size({&O::cluster, &C::probeBytes}, 1024)),
       "probe size; by default 256M, or 4M with the host backend"},
      {'n', "iters", kCluster, unsetAtZero(integer({&O::cluster, &C::iterations}, 1, kMaxIterationsKept)),
       "timed operations in each probe; by default 10, or 5 with the host backend"},
      {0, "all-pairs", kCluster | kSpelledOut, present({&O::cluster, &C::allPairs}),
       "test every pair of nodes, to find the faults of a path; one round for each node"},
      {0, "probe-timeout", kCluster | kSpelledOut, amount({&O::cluster, &C::probeTimeoutSeconds}, "SECONDS", 0.1, 86400),
       "a probe that stands still for this long is aborted and recorded as a hang"},
    }},
    {"Gates", {
      {0, "min-busbw", kBench | kSpelledOut | kPerProcess, rate(&O::minBusbw),
       "fail if a busbw at the largest size, in any group, is lower"},
      {0, "require-transport", kBench | kSpelledOut, choice(&O::requiredTransport, {"", "rdma", "gdr", "p2p"}),
       "fail unless the network is RDMA, or GPUDirect RDMA, or the GPUs of a node use peer access"},
      {0, "tolerance", kCluster | kSpelledOut, amount({&O::cluster, &C::tolerancePercent}, "PERCENT", 1, 99),
       "how far under its peers or the baseline a figure may be"},
      {0, "min-intra-busbw", kCluster | kSpelledOut, rate({&O::cluster, &C::minIntraBusbw}),
       "floor for the all-reduce inside a node"},
      {0, "min-rail-busbw", kCluster | kSpelledOut, rate({&O::cluster, &C::minRailBusbw}),
       "floor for one direction of a rail"},
      {0, "min-line-share", kCluster | kSpelledOut, amount({&O::cluster, &C::minLineSharePercent}, "PERCENT", 0, 100),
       "floor for a rail, as a share of its RDMA port's rate"},
      {0, "baseline", kCluster | kSpelledOut | kPerProcess, path({&O::cluster, &C::baselineFile}),
       "the --record of a good run, whose figures become floors"},
    }},
    {"Output", {
      {'C', "report_cputime", kBench | kPerProcess, zeroOrOne(&O::cpuTime), "print the time to enqueue as the time"},
      {'S', "report_timestamps", kBench | kPerProcess, zeroOrOne(&O::timestamps), "add a timestamp column"},
      {'M', "memory", kBench, zeroOrOne(&O::memoryReport), "add a line about GPU memory"},
      {'J', "output_file", kBench | kPerProcess, path(&O::jsonFile, ".json"),
       "write the JSON of nccl-tests; an existing file is kept"},
      {0, "record", kBoth | kSpelledOut | kPerProcess, path(&O::recordFile), "write the full record of the run as JSON"},
      {0, "explain", kBench | kSpelledOut, present(&O::explain),
       "add the transports used, the slowest process and each group's figure"},
      {0, "bad-hosts", kCluster | kSpelledOut | kPerProcess, path({&O::cluster, &C::badHostsFile}),
       "write the blamed hosts, one a line"},
      {0, "prometheus", kCluster | kSpelledOut | kPerProcess, path({&O::cluster, &C::prometheusFile}),
       "write metrics for node_exporter's textfile collector"},
      {'h', "help", kBoth | kPerProcess, present(&O::help), "print this help"},
      {0, "version", kBoth | kSpelledOut | kPerProcess, present(&O::version), "print busbar's version"},
    }},
    {"Variables", {
      {0, "NCCL_TESTS_DEVICE", kBoth | kVariable | kPerProcess, optionalInteger(&O::firstDevice, 0, 65535),
       "this process's first GPU, instead of one that follows from its local rank"},
      {0, "NCCL_TESTS_MIN_BW", kBench | kVariable | kPerProcess, rate(&O::minAverageBusbw),
       "fail if the average busbw is under 0.9 times this"},
      {0, "NCCL_TESTS_SPLIT", kBench | kVariable, splitRule(),
       "such as 'MOD 8', applied to the process rank; equal results form a group, and groups run at once"},
      {0, "NCCL_TESTS_SPLIT_MASK", kBench | kVariable, splitMask(), "the same as AND; wins over NCCL_TESTS_SPLIT"},
      {0, "NCCL_TESTS_ALLTOALLV_SPREAD", kBench | kVariable, amount({&O::traffic, &T::spread}, "0..1", 0, 1),
       "alltoallv: 0 sends equal parts, 1 parts in proportion to the distance between ranks"},
      {0, "NCCL_TESTS_ALLTOALLV_MATRIX_FILE", kBench | kVariable | kPerProcess, path({&O::traffic, &T::matrixFile}),
       "alltoallv: a square table of the bytes that each row's rank sends to each column's"},
      {0, "NCCL_TESTS_ALLTOALLV_MATRIX_SCALE", kBench | kVariable, amount({&O::traffic, &T::matrixScale}, "X", 0, 1e15),
       "alltoallv: multiplies that table"},
      {0, "NCCL_TESTS_ALLTOALLV_PRINT_SUMMARY", kBench | kVariable | kPerProcess,
       zeroOrOne({&O::traffic, &T::printSummary}), "alltoallv: print each rank's totals after each row"},
    }},
  };
}
// clang-format on

}  // namespace

std::string OptionSpec::label() const {
  if (is(kVariable)) return name;
  return letter != 0 ? format("-%c (--%s)", letter, name.c_str()) : "--" + name;
}

std::vector<OptionGroup> optionGroups(Program program) {
  std::vector<OptionGroup> groups;
  for (const OptionGroup& group : everyGroup()) {
    OptionGroup offered{group.title, {}};
    for (const OptionSpec& option : group.options) {
      if (option.is(program == Program::Benchmark ? kForBenchmarks : kForClusterCheck)) {
        offered.options.push_back(option);
      }
    }
    if (!offered.options.empty()) groups.push_back(offered);
  }
  return groups;
}

std::vector<OptionSpec> allOptions(Program program) {
  std::vector<OptionSpec> options;
  for (const OptionGroup& group : optionGroups(program)) {
    options.insert(options.end(), group.options.begin(), group.options.end());
  }
  return options;
}

}  // namespace busbar
