// The speed of the fill and check kernels over 1 GiB, as a share of cudaMemset's on the same card.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "verifiable/device.h"
#include "verifiable/recipes.h"

namespace {

constexpr uint64_t kBytes = uint64_t{1} << 30;
constexpr int kLaunches = 4;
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
    return batch([&] { return cudaMemsetAsync(region_.base, 0x5a, kBytes); });
  }

  // The seconds to fill with the pattern, and to check it.
  std::pair<double, double> secondsFor(const verifiable::Pattern& pattern) {
    const double fill = batch([&] { return fillOnDevice(region_, pattern, nullptr); });
    const double check = batch([&] { return checkOnDevice(region_, pattern, tally_, nullptr); });
    verifiable::Tally found{};
    must(cudaMemcpy(&found, tally_, sizeof found, cudaMemcpyDeviceToHost));
    if (found.wrong > 0) throw std::runtime_error("the check disagrees with the fill");
    return {fill, check};
  }

 private:
  double batch(const std::function<cudaError_t()>& launch) {
    must(launch());
    must(cudaEventRecord(start_));
    for (int i = 0; i < kLaunches; ++i) must(launch());
    must(cudaEventRecord(end_));
    must(cudaEventSynchronize(end_));
    float milliseconds = 0;
    must(cudaEventElapsedTime(&milliseconds, start_, end_));
    return milliseconds / 1e3 / kLaunches;
  }

  verifiable::Region region_{nullptr, kBytes};
  verifiable::Tally* tally_ = nullptr;
  cudaEvent_t start_ = nullptr;
  cudaEvent_t end_ = nullptr;
};

// A run fills and checks both an input and a result; the slower of the two counts.
std::pair<double, double> secondsFor(Rig& rig, const verifiable::Reduction& reduction) {
  const auto [fillInput, checkInput] = rig.secondsFor(inputPattern(reduction, 3));
  const auto [fillResult, checkResult] = rig.secondsFor(resultPattern(reduction));
  return {std::max(fillInput, fillResult), std::max(checkInput, checkResult)};
}

// The measures alternate, because the card lowers its clock as it nears its power limit.
void measure(benchmark::State& state, Rig& rig, verifiable::DataType type, verifiable::ReduceOp op) {
  std::map<std::string, std::vector<double>> samples;
  for ([[maybe_unused]] auto iteration : state) {
    const double memset = rig.memsetSeconds();
    const auto [fill, check] = secondsFor(rig, {type, op, kFewRanks, 1});
    const auto [fillMany, checkMany] = secondsFor(rig, {type, op, verifiable::kMaxRanks, 1});
    state.SetIterationTime(fill + check);
    samples["memset_ms"].push_back(1e3 * memset);
    samples["fill_%"].push_back(100 * memset / fill);
    samples["check_%"].push_back(100 * memset / check);
    samples["fill_65536/8"].push_back(fillMany / fill);
    samples["check_65536/8"].push_back(checkMany / check);
  }
  for (auto& [name, values] : samples) {
    std::sort(values.begin(), values.end());
    state.counters[name] = values[values.size() / 2];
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
          ->Iterations(9)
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
