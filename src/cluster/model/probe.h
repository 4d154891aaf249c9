// What the planner asks to have measured.
#pragma once

#include <functional>

#include "cluster/model/gpu_run.h"

namespace busbar::cluster {

// Some ranks form a communicator and run tests in it.
struct Probe {
  // In the order in which they run, and without results. They share their set of ranks: the `gpus` of each of the
  // `nodes`, or all GPUs if there are no `gpus`. A Duplex test also times a small message, for Metric::Latency.
  std::vector<Measurement> tests;
};

inline Probe allReduceInside(int node, std::vector<int> gpus) {
  return {{{Scope::Node, Route::Network, ProbeStatus::Ok, 0, std::string("all_reduce"), {}, {node}, std::move(gpus)}}};
}

// Some of a round's probes, by their places in it.
using Turn = std::vector<size_t>;
// From the best busbw of each probe so far, which is 0 after a failure. An empty turn ends the round.
using NextTurn = std::function<Turn(const std::vector<double>& bests)>;

// Probes that run at the same time, test by test. All have the same tests, and no rank is in two of them.
struct Round {
  std::vector<Probe> probes{};
  // If above 0, the tests repeat in the same communicators for this long, and each repeat is a measurement.
  double holdSeconds = 0;
  bool isSoak = false;
  int number = 0;  // from 1, among the rounds of its kind
  // All of one test, and without results. Only a soak has them beside probes.
  std::vector<GpuRun> gpuRuns{};
  bool endsSoak = false;
  // If there are any, all probes connect at once but run turn by turn. Only the last is held.
  std::vector<Turn> turns{};
  NextTurn nextTurn{};  // if set, it adds turns after those
};

// Runs a round and returns its tests with their results: on the job, or in a simulation.
using Prober = std::function<std::vector<Measurement>(const Round& round)>;

// The same for its gpuRuns. In a soak the GPUs begin before the probes, and `run` only ends their round.
struct GpuProber {
  std::function<void(const Round& round)> beginSoakRound{};
  std::function<std::vector<GpuRun>(const Round& round)> run{};
};

}  // namespace busbar::cluster
