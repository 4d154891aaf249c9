// The speed of the fill and check kernels over 1 GiB, as a share of cudaMemset's on the same card.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <stdexcept>
#include <string>

#include "verifiable/device.h"
#include "verifiable/recipes.h"

namespace {

constexpr uint64_t kBytes = uint64_t{1} << 30;
constexpr int kLaunches = 20;
constexpr int kFewRanks = 8;

void must(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

class Rig {
 public:
  Rig() {
    must(cudaMalloc(&region_.base, kBytes));
    must(cudaMalloc(reinterpret_cast<void**>(&tally_), sizeof *tally_));
    must(cudaMemset(tally_, 0, sizeof *tally_));
    must(cudaEventCreate(&start_));
    must(cudaEventCreate(&end_));
  }

  double memsetSeconds() {
    return median([&] { return cudaMemsetAsync(region_.base, 0x5a, kBytes); });
  }
  double fillSeconds(const verifiable::Pattern& pattern) {
    return median([&] { return fillOnDevice(region_, pattern, nullptr); });
  }
  double checkSeconds(const verifiable::Pattern& pattern) {
    must(fillOnDevice(region_, pattern, nullptr));
    const double seconds = median([&] { return checkOnDevice(region_, pattern, tally_, nullptr); });
    verifiable::Tally found{};
    must(cudaMemcpy(&found, tally_, sizeof found, cudaMemcpyDeviceToHost));
    if (found.wrong > 0) throw std::runtime_error("the check disagrees with the fill");
    return seconds;
  }

 private:
  // Of five batches of back-to-back launches.
  double median(const std::function<cudaError_t()>& launch) {
    float milliseconds[5] = {};
    for (float& batch : milliseconds) {
      must(launch());
      must(cudaEventRecord(start_));
      for (int i = 0; i < kLaunches; ++i) must(launch());
      must(cudaEventRecord(end_));
      must(cudaEventSynchronize(end_));
      must(cudaEventElapsedTime(&batch, start_, end_));
    }
    std::sort(std::begin(milliseconds), std::end(milliseconds));
    return milliseconds[2] / 1e3 / kLaunches;
  }

  verifiable::Region region_{nullptr, kBytes};
  verifiable::Tally* tally_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t end_ = nullptr;
};

// A run fills inputs and checks results; it also poisons results and checks inputs, with the same kernels.
void measure(benchmark::State& state, Rig& rig, verifiable::DataType type, verifiable::ReduceOp op) {
  const verifiable::Reduction few{type, op, kFewRanks, 1};
  const verifiable::Reduction many{type, op, verifiable::kMaxRanks, 1};
  for ([[maybe_unused]] auto iteration : state) {
    const double memset = rig.memsetSeconds();
    const double fill = rig.fillSeconds(inputPattern(few, 3));
    const double check = rig.checkSeconds(resultPattern(few));
    state.SetIterationTime(fill + check);
    state.counters["memset_ms"] = 1e3 * memset;
    state.counters["fill_%"] = 100 * memset / fill;
    state.counters["check_%"] = 100 * memset / check;
    state.counters["fill_65536/8"] = rig.fillSeconds(inputPattern(many, 3)) / fill;
    state.counters["check_65536/8"] = rig.checkSeconds(resultPattern(many)) / check;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  Rig rig;
  for (const verifiable::TypeInfo& type : verifiable::kTypes) {
    for (const verifiable::OpInfo& op : verifiable::kOps) {
      const std::string name = std::string(type.name) + "/" + op.name;
      benchmark::RegisterBenchmark(name.c_str(),
                                   [&](benchmark::State& state) { measure(state, rig, type.type, op.op); })
          ->UseManualTime()
          ->Iterations(1)
          ->Unit(benchmark::kMillisecond);
    }
  }
  benchmark::Initialize(&argc, argv);
  benchmark::RunSpecifiedBenchmarks();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "kernel_bench: %s\n", error.what());
  return 1;
}
