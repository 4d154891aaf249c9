// One process's part in the probes: it carries out the first process's steps, with a thread per rank.
#pragma once

#include <deque>

#include "cluster/discover/node_observer.h"
#include "cluster/execute/gpu_tester.h"
#include "cluster/execute/local_ranks.h"
#include "cluster/execute/nvlink_setting.h"
#include "cluster/execute/probe_rank.h"
#include "job/thread_group.h"

namespace busbar::cluster {

class ProbeWorker {
 public:
  // A process without usable GPUs has no ranks, and only keeps step.
  ProbeWorker(Session& session, LocalRanks& local, NodeObserver& observer, NvlinkSetting& nvlink);

  // In the first process. These send every process its step, and return the answers by process.
  std::vector<std::vector<Outcome>> command(const std::vector<Step>& steps);
  std::vector<ProcessView> readHealth();
  void dismiss();

  // In the others, until they are dismissed.
  void serve();

 private:
  std::vector<Outcome> carryOut(const Step& step);
  Outcome carryOut(int thread, const Step& step);
  GpuResult testGpu(int thread, GpuOrder order, const std::function<void()>& meet);
  void addConnections(std::vector<Outcome>& outcomes);
  std::vector<ProcessView> gatherHealth();
  void endRound();

  Session& session_;
  Job& job_;
  LocalRanks& local_;
  NodeObserver& observer_;
  NvlinkSetting& nvlink_;
  ThreadGroup threads_;
  std::deque<ProbeRank> ranks_;
  std::deque<GpuTester> testers_;
};

}  // namespace busbar::cluster
