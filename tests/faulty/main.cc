// faulty FAULT PROGRAM [options]: runs a collective's benchmark, cluster_check or comm_ops, with a planted fault.
#include "benchmark/benchmark_run.h"
#include "cluster/cluster_check.h"
#include "comm_ops/comm_ops.h"
#include "tests/support/faulty_backend.h"

int main(int argc, char** argv) {
  if (argc < 3) return busbar::kExitUsage;
  const busbar::BackendFactory factory = [argv](const busbar::BackendSettings& settings) {
    return hostBackendWithFault(settings, busbar::test::parseFault(argv[1]));
  };
  if (std::string_view(argv[2]) == "cluster_check") return runClusterCheck(argc - 2, argv + 2, factory);
  if (std::string_view(argv[2]) == "comm_ops") return runCommOps(argc - 2, argv + 2, factory);
  return runBenchmark(argv[2], argc - 2, argv + 2, factory);
}
