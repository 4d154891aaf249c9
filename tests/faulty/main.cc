// faulty FAULT PROGRAM [options]: runs a collective's benchmark with a planted fault.
#include "driver/benchmark.h"
#include "tests/support/faulty_backend.h"

int main(int argc, char** argv) {
  if (argc < 3) return busbar::kExitUsage;
  const busbar::BackendFactory factory = [argv](const busbar::BackendSettings& settings) {
    return withFault(makeHostBackend(settings), busbar::test::parseFault(argv[1]));
  };
  return runBenchmark(argv[2], argc - 2, argv + 2, factory);
}
