#include "cluster/execute/probe_rank.h"

#include <algorithm>
#include <limits>

#include "cluster/execute/peer_transfers.h"
#include "measure/time_and_check.h"
#include "util/clock.h"

namespace busbar::cluster {
namespace {

constexpr uint64_t kPingBytes = 32;

void runOnce(RankBatch& batch) {
  batch.enqueue(0);
  batch.wait();
}

}  // namespace

ProbeRank::ProbeRank(Backend& backend, Progress& progress, Rank& rank, bool queuesWork)
    : backend_(backend), progress_(progress), rank_(rank), queuesWork_(queuesWork) {}

double ProbeRank::elapsed() const { return monotonicSeconds() - orderBegan_; }

Outcome ProbeRank::carryOut(const Order& order, const ProbeHooks& hooks) {
  orderBegan_ = monotonicSeconds();
  Outcome outcome;
  try {
    perform(order, hooks, outcome);
  } catch (const Error& error) {
    const Failure& failure = error.failure();
    if (failure.kind == FailureKind::Internal) throw;  // of the tool, not of the cluster
    Sample& sample = outcome.samples.back();
    sample.status = failure.kind == FailureKind::Timeout ? ProbeStatus::Hang : ProbeStatus::Error;
    sample.detail = failure.cause;
    sample.endedAfter = elapsed();
    if (order.action == Action::Run) hooks.loadEnds();
    backend_.abandonGroups();
    disconnect();
  }
  return outcome;
}

void ProbeRank::perform(const Order& order, const ProbeHooks& hooks, Outcome& outcome) {
  Sample& sample = outcome.samples.emplace_back();
  rank_.device->select();
  switch (order.action) {
    case Action::Rest:
      break;
    case Action::MakeId:
      outcome.id = backend_.newCommunicatorId();
      break;
    case Action::Connect:
      connect(order);
      break;
    case Action::Prepare:
    case Action::Estimate: {
      // Small first: a large all-reduce may use NVLS alone, which logs no transport.
      RankBatch small = batchFor(order.task, kPingBytes);
      runOnce(small);
      if (order.action == Action::Estimate) sample.secondsPerOperation = estimate(order.task, hooks);
      break;
    }
    case Action::Ping:
      sample.secondsPerOperation = ping(order.task);
      break;
    case Action::Run:
      run(order, hooks, outcome.samples);
      break;
    case Action::Disconnect:
      disconnect();
      break;
    case Action::KeepOpen:
      keptOpen_ = std::move(rank_.communicator);
      break;
  }
}

void ProbeRank::connect(const Order& order) {
  // NCCL reckons 14 GB/s per channel. These fill an 800 Gb/s NIC, and are a multiple of any GPU's number of NICs.
  constexpr int kChannelsPerRail = 8;
  timeoutSeconds_ = order.timeoutSeconds;
  CommunicatorSpec spec;
  spec.id = order.id;
  spec.members = rank_.members = fromSpans(order.spans);
  spec.timeoutSeconds = order.timeoutSeconds;
  spec.stripes = order.stripes;
  if (order.holdsWholeNodes) {
    spec.maxPeers = 2;
    spec.channelsPerNetworkPeer = std::max(kChannelsPerRail, order.stripes);
  }
  const auto place = std::find(spec.members.begin(), spec.members.end(), rank_.number) - spec.members.begin();
  rank_.communicator = std::move(backend_.connect(spec, {{rank_.device.get(), static_cast<int>(place)}}).at(0));
}

void ProbeRank::disconnect() {
  rank_.communicator.reset();
  progress_.tick();
}

RankBatch ProbeRank::batchFor(const Task& task, uint64_t bytes) {
  RankBatch batch(backend_, progress_, probeCollectiveNamed(task.collective), traffic_, {&rank_}, timeoutSeconds_);
  batch.select({DataType::Float, ReduceOp::Sum, task.root, bytes}, task.inPlace);
  return batch;
}

double ProbeRank::estimate(const Task& task, const ProbeHooks& hooks) {
  RankBatch batch = batchFor(task, task.bytes);
  runOnce(batch);  // another size may take another algorithm, which connects at its first use
  hooks.startTogether();
  const double start = monotonicSeconds();
  runOnce(batch);
  return monotonicSeconds() - start;
}

// Each exchange waits for the other rank's part, so any two in a row take a round trip at least. Chance only ever
// lengthens that, so the shortest counts.
double ProbeRank::ping(const Task& task) {
  constexpr size_t kRoundTrips = 8;
  constexpr int kCopiesAhead = 32;
  RankBatch batch = batchFor(task, kPingBytes);
  batch.reserveMarkers(kRoundTrips + 1);
  // Enqueueing an exchange takes longer than running it, so the GPU is kept busy until all are in its queue.
  for (int copy = 0; queuesWork_ && copy < kCopiesAhead; ++copy) {
    rank_.device->copy(rank_.buffers.output(DataType::Float), rank_.buffers.input(DataType::Float), task.bytes);
  }
  for (size_t mark = 0; mark <= kRoundTrips; ++mark) {
    batch.enqueue(0);
    batch.enqueue(0);
    batch.mark(mark);
  }
  batch.wait();
  double shortest = std::numeric_limits<double>::max();
  for (size_t mark = 0; mark < kRoundTrips; ++mark) {
    shortest = std::min(shortest, batch.secondsBetweenMarks(mark, mark + 1));
  }
  return shortest / 2;
}

// Only the first repeat starts together. After that each probe goes at its own pace, so that no link waits for another.
void ProbeRank::run(const Order& order, const ProbeHooks& hooks, std::vector<Sample>& samples) {
  RankBatch batch = batchFor(order.task, order.task.bytes);
  MeasureSettings settings;
  settings.iterations = order.iterations;
  settings.heartbeatSeconds = timeoutSeconds_ / 4;
  for (int repeat = 0; repeat < order.repeats; ++repeat) {
    Sample& sample = repeat == 0 ? samples.back() : samples.emplace_back();
    sample.startedAfter = elapsed();
    MeasureHooks measureHooks;
    measureHooks.startTogether = [&] {
      if (repeat == 0) hooks.startTogether();
      hooks.loadBegins();
    };
    measureHooks.checksBegin = hooks.loadEnds;
    const CheckedTiming result = timeAndCheck(batch, settings, measureHooks);
    sample.secondsPerOperation = result.timing.total;
    sample.busbw = batch.busBytes() / result.timing.total / 1e9;
    sample.endedAfter = elapsed();
    if (const std::optional<WrongData>& wrong = result.check.value().first) {
      sample.status = ProbeStatus::WrongData;
      sample.detail = describe(*wrong);
    }
  }
}

}  // namespace busbar::cluster
