#include "cluster/execute/probe_worker.h"

#include <map>
#include <utility>

namespace busbar::cluster {

ProbeWorker::ProbeWorker(Session& session, LocalRanks& local, NodeObserver& observer, NvlinkSetting& nvlink)
    : session_(session),
      job_(session.job()),
      local_(local),
      observer_(observer),
      nvlink_(nvlink),
      threads_(job_, session.options().ranksPerProcess()) {
  const bool onGpus = session.options().backend != BackendKind::Host;
  for (Rank& rank : local.ranks) {
    ranks_.emplace_back(session.backend(), job_.progress(), rank, onGpus);
    testers_.emplace_back(job_.progress(), rank);
  }
}

std::vector<std::vector<Outcome>> ProbeWorker::command(const std::vector<Step>& steps) {
  std::vector<std::vector<Outcome>> outcomes = job_.gather(carryOut(job_.scatter(steps)));
  if (steps[0].endsRound) endRound();
  return outcomes;
}

std::vector<ProcessView> ProbeWorker::readHealth() {
  job_.broadcast(Step{StepKind::ReadHealth});
  return gatherHealth();
}

std::vector<ProcessView> ProbeWorker::gatherHealth() {
  job_.progress().enter("health readings");
  return job_.gather(observer_.view());
}

void ProbeWorker::dismiss() { job_.broadcast(Step{StepKind::Dismiss}); }

void ProbeWorker::serve() {
  while (true) {
    const Step step = job_.scatter(std::vector<Step>());
    if (step.kind == StepKind::Dismiss) return;
    if (step.kind == StepKind::ReadHealth) {
      gatherHealth();
      continue;
    }
    job_.gather(carryOut(step));
    if (step.endsRound) endRound();
  }
}

void ProbeWorker::endRound() {
  session_.limitStall(session_.options().timeoutSeconds);
  session_.backend().forgetWarnings();
}

std::vector<Outcome> ProbeWorker::carryOut(const Step& step) {
  job_.progress().enter(step.phase);
  // A rank that outlasts its own deadline is stuck inside the library, where nothing can abort it.
  constexpr int kSecondsToAbort = 10;
  session_.limitStall(static_cast<int>(2 * step.timeoutSeconds) + kSecondsToAbort);
  nvlink_.avoid(step.avoidsNvlink);
  std::vector<Outcome> outcomes(step.orders.size());
  session_.inThreads(static_cast<int>(outcomes.size()), [&](int thread) { outcomes[thread] = carryOut(thread, step); });
  addConnections(outcomes);
  return outcomes;
}

Outcome ProbeWorker::carryOut(int thread, const Step& step) {
  bool hasToMeet = step.startsTogether;
  const auto meet = [&] {
    if (std::exchange(hasToMeet, false)) threads_.startTogether(thread);
  };
  Outcome outcome;
  if (const Order& order = step.orders[thread]; order.action != Action::Rest) {
    const ProbeHooks hooks{meet, [&] { observer_.beginLoad(thread); }, [&] { observer_.endLoad(thread); }};
    outcome = ranks_.at(thread).carryOut(order, hooks);
  } else if (order.gpu) {
    outcome.gpu = testGpu(thread, *order.gpu, meet);
  }
  meet();  // if it rested, or failed before its clock started
  return outcome;
}

GpuResult ProbeWorker::testGpu(int thread, GpuOrder order, const std::function<void()>& meet) {
  order.mayFillMemory &= !local_.devices.at(thread).usesHostMemory;
  const GpuHooks hooks{meet, [&](bool isLoaded) { observer_.setTested(thread, isLoaded); },
                       [&](const std::function<void()>& work) { runOnCores(observer_.coresBeside(thread), work); }};
  GpuResult result = testers_.at(thread).carryOut(order, hooks);
  const RecentLoad load = observer_.takeRecentLoad(thread);
  result.watts = load.meanWatts;
  result.celsius = load.highestCelsius;
  result.pcie = load.bestLink;
  return result;
}

// The log tells GPUs apart, not ranks, so ranks that share a GPU get the same.
void ProbeWorker::addConnections(std::vector<Outcome>& outcomes) {
  std::map<int, const Outcome*> firstOfGpu;
  for (size_t rank = 0; rank < local_.devices.size(); ++rank) {
    const int ordinal = local_.devices[rank].ordinal;
    Outcome& outcome = outcomes[rank];
    const auto [first, isFirst] = firstOfGpu.try_emplace(ordinal, &outcome);
    if (isFirst) {
      outcome.connections = session_.backend().takeConnections(ordinal);
      outcome.ports = session_.backend().takePorts(ordinal);
      outcome.sendChannels = session_.backend().takeSendChannels(ordinal);
    } else {
      outcome.connections = first->second->connections;
      outcome.ports = first->second->ports;
      outcome.sendChannels = first->second->sendChannels;
    }
  }
}

}  // namespace busbar::cluster
