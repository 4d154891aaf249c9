#include "cluster/cluster_check.h"

#include "cluster/entry.h"
#include "cluster/execute/gpu_rounds.h"
#include "cluster/execute/gpu_shares.h"
#include "cluster/execute/job_nodes.h"
#include "cluster/execute/job_prober.h"
#include "cluster/judge/inventory/differences.h"
#include "cluster/live_check.h"
#include "cluster/model/round_title.h"
#include "cluster/options.h"
#include "cluster/record/baseline.h"
#include "cluster/record/earlier_record.h"
#include "cluster/rejudge/rejudge.h"
#include "cluster/stages/investigation.h"
#include "cluster/topology_files/topology.h"
#include "runtime/consistency.h"
#include "runtime/placement.h"
#include "util/clock.h"
#include "util/text.h"

namespace busbar::cluster {
namespace {

Method methodOf(const Options& options) {
  const auto& asked = options.part<ClusterOptions>();
  Method method;
  method.onGpus = options.backend != BackendKind::Host;
  method.vendor = &builtFor();
  if (!method.onGpus) {
    method.probeBytes = 4 << 20;
    method.iterations = 5;
  }
  if (asked.probeBytes > 0) method.probeBytes = asked.probeBytes;
  if (asked.iterations > 0) method.iterations = asked.iterations;
  method.allPairs = asked.allPairs;
  method.soakSeconds = asked.soakSeconds.value_or(0);
  return method;
}

ProbeSettings probeSettingsOf(Session& session) {
  const auto& asked = session.options().part<ClusterOptions>();
  return {asked.iterations == 0, asked.probeTimeoutSeconds, session.options().timeoutSeconds,
          session.info().versions.nccl};
}

// From here on, a job that breaks up still leaves a record of its nodes.
void startEvidence(Session& session, LiveCheck& check) {
  const Job& job = session.job();
  const auto lock = check.lockEvidence();
  check.evidence().method = methodOf(session.options());
  applyGivenGates(session.options(), check.evidence().criteria);
  check.expectNodes(nodesOfJob(job.roster(), job.absentNodes()), job.roster().ranksPerProcess);
  for (const std::string& note : notesOnNames(job.roster(), job.absentNodes())) check.note(note);
}

// Every process runs it, but only the first has evidence.
class ClusterCheck {
 public:
  ClusterCheck(Session& session, LiveCheck& check, NvlinkSetting& nvlink)
      : session_(session), check_(check), nvlink_(nvlink) {}

  std::optional<Failure> run() {
    Settings shared = sharedOptions(clusterCheckProgram(), options_);
    shared["busbar's version"] = kVersion;
    requireSame(job_, shared);
    if (const auto leftOut = shareOutGpus(session_, asked_.gpus)) check_.note(*leftOut);
    listNodes();
    takeInventory();
    if (job_.broadcast(canProbe())) runProbes();
    job_.progress().enter("teardown");
    if (!job_.isFirst()) return std::nullopt;
    return check_.conclude();
  }

 private:
  int rankCount() const { return job_.size() * options_.ranksPerProcess(); }

  bool canProbe() const {
    const auto lock = check_.lockEvidence();
    return !evidence_.probedNodes().empty() && !inventoryForbidsProbes(evidence_);
  }

  // Changes the evidence in the first process. What that throws ends all processes in good order.
  template <typename Change>
  void changeEvidence(const Change& change) {
    job_.together([&] {
      if (!job_.isFirst()) return;
      const auto lock = check_.lockEvidence();
      change();
    });
  }

  void refuseTinyProbes() const {
    const uint64_t bytes = evidence_.method.probeBytes;
    if (bytes >= uint64_t{16} * rankCount()) return;
    throw Error(FailureKind::Usage, "-b (--minbytes) is " + humanBytes(static_cast<double>(bytes)) +
                                        ", but a probe takes at least 16 bytes for each rank");
  }

  void loadBaselineFor(const Evidence& current) {
    if (!asked_.baselineFile.empty()) evidence_.criteria.baseline = readBaseline(asked_.baselineFile, current);
  }

  // All that can be refused without the inventory is refused here, before any GPU is opened.
  void listNodes() {
    const std::vector<ProcessLocation> locations =
        job_.gather(ProcessLocation{locationFromSlurm(session_.environment())});
    changeEvidence([&] {
      refuseTinyProbes();
      nodes_ = nodesOfJob(job_.roster(), job_.absentNodes(), locations);
      const auto came = std::count_if(nodes_.begin(), nodes_.end(), [](const Node& node) { return node.gpus() > 0; });
      if (asked_.allPairs) refuseTooManyPairs(static_cast<int>(came), rankCount());
      if (!asked_.topologyFile.empty()) topology_ = readTopology(asked_.topologyFile);
      if (topology_ && !topology_->subnet) applyTopology(*topology_, nodes_);
      loadBaselineFor(Evidence{nodes_, evidence_.method});
      check_.expectNodes(nodes_, options_.ranksPerProcess());
    });
  }

  // A GPU that is missing or will not open is a fault of its node, unless most nodes have such trouble: then the launch
  // is wrong, and is refused as a benchmark's would be. A lone node has only its baseline to show that it had the GPUs.
  bool isLaunchedWrongly() const {
    int present = 0;
    int troubled = 0;
    for (const Node& node : nodes_) {
      if (node.presence == Presence::Absent) continue;
      ++present;
      if (!node.inventory.hasUsableGpus()) ++troubled;
    }
    return 2 * troubled > present && !(present == 1 && baselineHadTheGpus());
  }

  bool baselineHadTheGpus() const {
    const std::optional<Baseline>& baseline = evidence_.criteria.baseline;
    if (!baseline) return false;
    const bool asksForAnyGpu = rankCount() == 1 && !asked_.gpus && !options_.firstDevice;
    return asksForAnyGpu || baseline->insideNode.count(rankCount()) > 0;
  }

  void takeInventory() {
    job_.progress().enter("inventory");
    const bool hasGpus = session_.backend().hasGpus();
    std::vector<GpuTenants> tenants;
    if (hasGpus) tenants = readTenants(devicesToOpen(session_), options_.backend != BackendKind::Host);
    job_.barrier();
    local_ = openLocalRanks(session_);
    observer_.emplace(session_.info(), session_.environment(), local_.devices,
                      local_.trouble ? local_.trouble->cause : "");
    observer_->setTenants(tenants);
    setInventories(job_.gather(observer_->lastView()), options_.ranksPerProcess(), nodes_);
    if (job_.broadcast(isLaunchedWrongly())) job_.refuseIfAny(local_.trouble);
    // A subnet is matched by the GUIDs and roles of the ports.
    changeEvidence([&] {
      if (topology_ && topology_->subnet) applyTopology(*topology_, nodes_);
    });
    if (!job_.isFirst()) return;

    const std::optional<std::string> sharing = sharingNote(session_.info());
    check_.begin(session_.info());
    for (const std::string& note : session_.earlyNotes()) check_.note(note);
    if (sharing) check_.note(*sharing);
    if (const auto note = noteOn(evidence_.criteria.baseline)) check_.note(*note);
    check_.progress("inventory: " + counted(nodes_.size(), "node") + ", " + counted(rankCount(), "GPU"));
    const auto lock = check_.lockEvidence();
    evidence_.nodes = std::move(nodes_);
    fitEarlierBaseline(evidence_);
    evidence_.method.ranksShareGpus = sharing.has_value();
    evidence_.method.testsGpus = hasGpus && !asked_.skipsGpus;
    evidence_.method.mayUseNvlink = nvlink_.isAllowed();
    evidence_.method.canAvoidNvlink = nvlink_.canBeAvoided(session_.info().versions.nccl);
    check_.evidenceChanged();
  }

  void prepareBuffers() {
    job_.progress().enter("buffer set-up");
    Method& method = evidence_.method;
    const uint64_t forExchange = 2 * std::max(method.probeBytes, kLeastStripedBytes);
    const uint64_t capacity =
        allocateBuffers(session_, local_, std::max(forExchange, wholeClusterBytes(method, rankCount())));
    const bool shrinks = job_.isFirst() && capacity < method.probeBytes;
    if (shrinks) {
      check_.warn("the probes shrank to " + humanBytes(static_cast<double>(capacity)) +
                  ", as some GPU has no more free memory.");
    }
    changeEvidence([&] {
      method.bufferBytes = capacity;
      if (!shrinks) return;
      method.probeBytes = capacity;
      refuseTinyProbes();
      loadBaselineFor(evidence_);
    });
  }

  void runProbes() {
    session_.backend().joinJob(job_);
    prepareBuffers();
    ProbeWorker worker(session_, local_, *observer_, nvlink_);
    if (!job_.isFirst()) return worker.serve();
    JobProber prober(session_, worker, probeSettingsOf(session_), began_);
    if (wantsNicLoops()) prober.startNicLoops(evidence_.method.probeBytes);
    prober.start();
    investigateWith(prober, worker);
    readHealth(worker);
    worker.dismiss();
  }

  // With other nodes the rails test the NICs better, and without RDMA a loop would never leave the kernel.
  bool wantsNicLoops() const {
    const auto lock = check_.lockEvidence();
    return evidence_.method.onGpus && job_.size() == 1 && rankCount() > 1 && evidence_.nodes[0].inventory.lineRate;
  }

  // The planner has the evidence to itself, and the watchdog can have it while a round runs.
  void investigateWith(JobProber& prober, ProbeWorker& worker) {
    constexpr double kSecondsBetweenHealthReadings = 60;  // so that a long check which is cut short has them too
    const bool canLoopNics = prober.canLoopNics();
    if (wantsNicLoops() && !canLoopNics) {
      check_.note("a second process could not use the GPUs, so the NICs were not looped; see their compute mode.");
    }
    auto lock = check_.lockEvidence();
    evidence_.method.canLoopNics = canLoopNics;
    const auto withoutLock = [&](const std::string& activity, const auto& work) {
      lock.unlock();
      if (!activity.empty()) check_.progress(activity);
      auto results = work();
      if (monotonicSeconds() > healthReadAt_ + kSecondsBetweenHealthReadings) readHealth(worker);
      lock.lock();
      return results;
    };
    const auto probe = [&](const Round& round) {
      const RoundPlan plan = prober.plan(round, evidence_);
      std::vector<Measurement> measurements = withoutLock(plan.activity, [&] { return prober.probe(round, plan); });
      prober.reportPorts(evidence_.nodes);
      return measurements;
    };
    GpuRounds gpus(prober.workers(), probeSettingsOf(session_), began_);
    const auto beginSoakRound = [&](const Round& round) {
      gpus.plan(round, evidence_);
      withoutLock("", [&] { return gpus.beginSoakRound(); });
    };
    const auto testGpus = [&](const Round& round) {
      if (!round.isSoak) gpus.plan(round, evidence_);
      return withoutLock(round.probes.empty() ? titleOf(round) : "", [&] { return gpus.run(); });
    };
    investigate(evidence_, probe, [this] { check_.evidenceChanged(); }, {beginSoakRound, testGpus});
  }

  void readHealth(ProbeWorker& worker) {
    const std::vector<ProcessView> views = worker.readHealth();
    const auto lock = check_.lockEvidence();
    setInventories(views, options_.ranksPerProcess(), evidence_.nodes);
    healthReadAt_ = monotonicSeconds();
  }

  Session& session_;
  LiveCheck& check_;
  NvlinkSetting& nvlink_;
  const Options& options_ = session_.options();
  const ClusterOptions& asked_ = options_.part<ClusterOptions>();
  Job& job_ = session_.job();
  Evidence& evidence_ = check_.evidence();
  const double began_ = monotonicSeconds();
  double healthReadAt_ = began_;
  std::vector<Node> nodes_;  // until the inventory makes them evidence
  std::optional<Topology> topology_;
  LocalRanks local_;
  std::optional<NodeObserver> observer_;
};

// The process that a check starts to loop its NICs: see execute/nic_loop_process.h.
int runNicLoops(int argc, const char* const* argv, const BackendFactory& factory) {
  Program program = clusterCheckProgram();
  program.alwaysJoins = false;
  program.defaults.job = JobMode::Alone;
  const auto serve = [](Session& session) {
    LocalRanks local = openLocalRanks(session);
    const uint64_t bytes = methodOf(session.options()).probeBytes;
    if (local.trouble) return local.trouble;
    if (allocateBuffers(session, local, bytes) < bytes) throw Error(FailureKind::Unavailable, "too little free memory");
    session.backend().joinJob(session.job());
    NodeObserver observer(session.info(), session.environment(), local.devices, "");
    NvlinkSetting untouched;
    ProbeWorker worker(session, local, observer, untouched);
    JobProber prober(session, worker, probeSettingsOf(session), monotonicSeconds());
    prober.start();
    serveNicLoops([&](const RoundPlan& plan) { return prober.run(plan); }, session.job().progress());
    return std::optional<Failure>();
  };
  LiveCheck unopened;
  return runApplication({program, unopened, [](const RunInfo&) {}, serve, factory}, argc, argv);
}

std::optional<Failure> judgeStoredRecord(const Options& options, LiveCheck& check) {
  const auto& asked = options.part<ClusterOptions>();
  const auto applyGates = [&](Criteria& criteria) { applyGivenGates(options, criteria); };
  RecordToJudge record = recordToJudge({asked.judgeFile, asked.topologyFile, asked.baselineFile, applyGates});
  check.adopt(std::move(record.stored));
  const std::optional<Failure> failure = check.conclude();
  return failure ? failure : record.doubt;
}

int runCheck(int argc, const char* const* argv, const BackendFactory& factory) {
  const Program& program = clusterCheckProgram();
  LiveCheck check;
  NvlinkSetting nvlink;
  const auto makeBackendWithNvlinkSetting = [&](const BackendSettings& settings) {
    if (settings.options.backend != BackendKind::Host) nvlink.install(settings.environment);
    return factory(settings);
  };
  const auto run = [&](Session& session) {
    if (program.runsOffline(session.options())) return judgeStoredRecord(session.options(), check);
    return ClusterCheck(session, check, nvlink).run();
  };
  const auto open = [&](const RunInfo& info) {
    const auto& asked = info.options.part<ClusterOptions>();
    check.open(info, {info.options.recordFile, asked.badHostsFile, asked.prometheusFile});
  };
  const auto onJobFormed = [&](Session& session) {
    if (!program.runsOffline(session.options())) startEvidence(session, check);
  };
  const auto verdictLine = [&] { return check.verdictLine(); };
  return runApplication({program, check, open, run, makeBackendWithNvlinkSetting, onJobFormed, verdictLine}, argc,
                        argv);
}

}  // namespace
}  // namespace busbar::cluster

namespace busbar {

int runClusterCheck(int argc, const char* const* argv, const BackendFactory& factory) {
  if (cluster::isNicLoopProcess(Environment::ofThisProcess())) return cluster::runNicLoops(argc, argv, factory);
  return cluster::runCheck(argc, argv, factory);
}

int clusterCheckMain(int argc, const char* const* argv) { return runClusterCheck(argc, argv, makeBackend); }

}  // namespace busbar
