#include "cluster/execute/round_runner.h"

#include <algorithm>
#include <iterator>
#include <set>
#include <utility>

#include "cluster/execute/pacing.h"
#include "job/progress.h"
#include "util/clock.h"

namespace busbar::cluster {
namespace {

Transport weakestOf(const ConnectionCounts& connections) {
  const auto weakest = std::min_element(connections.begin(), connections.end(),
                                        [](const auto& a, const auto& b) { return a.first.grade() < b.first.grade(); });
  return weakest == connections.end() ? Transport{} : weakest->first;
}

class RoundRunner {
 public:
  RoundRunner(const RoundPlan& plan, const Workers& workers) : plan_(plan), workers_(workers) {
    for (const CommunicatorPlan& communicator : plan.communicators) {
      timeoutSeconds_ = std::max(timeoutSeconds_, communicator.timeoutSeconds);
    }
    for (size_t probe = 0; probe < plan.probes.size(); ++probe) probes_.push_back({probe, plan.probes[probe]});
    for (ProbeState& probe : probes_) all_.push_back(&probe);
  }

  RoundResult run() {
    setUp();
    if (plan_.turns.empty()) runTests(all_);
    for (const Turn& turn : plan_.turns) runTests(probesOf(turn));
    while (plan_.nextTurn) {
      const Turn turn = plan_.nextTurn(bestSpeeds());
      if (turn.empty()) break;
      runTests(probesOf(turn));
    }
    hold(plan_.turns.empty() ? all_ : probesOf(plan_.turns.back()));
    close(all_);
    for (const auto& [rank, ports] : portsOfRank_) result_.portsOfRank[rank] = {ports.begin(), ports.end()};
    return std::move(result_);
  }

  void connectAndKeepOpen() {
    connect(all_);
    close(all_, Action::KeepOpen);
  }

 private:
  struct Pace {
    int iterations = 0;
    double secondsPerRepeat = 0;  // the least so far, or 0
  };
  struct ProbeState {
    size_t number;
    const ProbePlan& plan;
    std::optional<Sample> broken{};
    bool breakIsReported = false;
    ConnectionCounts connections{};
    int sendChannels = 0;
    double heldSeconds = 0;                  // under load
    std::optional<double> latencySeconds{};  // until a result carries it
    std::map<size_t, Pace> paceOfTest{};
  };
  using Probes = std::vector<ProbeState*>;

  static bool isBroken(const ProbeState* probe) { return probe->broken.has_value(); }

  static Probes working(Probes probes) {
    probes.erase(std::remove_if(probes.begin(), probes.end(), isBroken), probes.end());
    return probes;
  }

  // A probe in a dip is under load too, but counts less of that time, and must not prolong the hold.
  static double longestHeld(const Probes& probes) {
    double seconds = 0;
    for (const ProbeState* probe : probes) seconds = std::max(seconds, probe->heldSeconds);
    return seconds;
  }

  static std::set<size_t> communicatorsOf(const Probes& probes) {
    std::set<size_t> numbers;
    for (const ProbeState* probe : probes) numbers.insert(probe->plan.communicator);
    return numbers;
  }

  Dispatch newDispatch(const std::string& what) const {
    return {workers_, plan_.activity + ", " + what, timeoutSeconds_};
  }
  double elapsed() const { return monotonicSeconds() - began_; }

  // The library makes its connections at their first use, so that is part of the set-up.
  void setUp() {
    connect(all_);
    if (!plan_.retriesSetUp) return;
    order(working(all_), 0, Action::Prepare);
    Probes failed;
    std::copy_if(all_.begin(), all_.end(), std::back_inserter(failed), isBroken);
    if (failed.empty()) return;
    close(failed);
    for (ProbeState* probe : failed) probe->broken.reset();
    connect(failed);
  }

  void connect(const Probes& probes) {
    const std::set<size_t> numbers = communicatorsOf(probes);
    Dispatch ids = newDispatch(kConnectingPhase);
    for (const size_t number : numbers) ids.orderOf(plan_.communicators[number].members[0]).action = Action::MakeId;
    ids.send();

    std::map<size_t, std::optional<Sample>> breaks;
    Dispatch connections = newDispatch(kConnectingPhase);
    for (const size_t number : numbers) {
      const CommunicatorPlan& communicator = plan_.communicators[number];
      breaks[number] = ids.breakAmong({communicator.members[0]});
      if (breaks[number]) continue;
      const Order join{Action::Connect,
                       ids.outcomeOf(communicator.members[0]).id,
                       toSpans(communicator.members),
                       communicator.holdsWholeNodes,
                       communicator.timeoutSeconds,
                       communicator.stripes};
      for (const int rank : communicator.members) {
        connections.orderOf(rank) = join;
        connections.stepOf(rank).avoidsNvlink = communicator.avoidsNvlink;
      }
    }
    connections.send();

    for (auto& [number, broken] : breaks) {
      if (!broken) broken = connections.breakAmong(plan_.communicators[number].members);
    }
    for (ProbeState* probe : probes) {
      probe->broken = breaks[probe->plan.communicator];
      // Some versions connect their rings at once. Those of two whole nodes are no rail's.
      if (!plan_.communicators[probe->plan.communicator].holdsWholeNodes) noteConnections(*probe, connections);
    }
  }

  void close(const Probes& probes, Action ofFirstRankInProcess = Action::Disconnect) {
    Dispatch dispatch = newDispatch("closing");
    for (const size_t number : communicatorsOf(probes)) {
      for (const int rank : plan_.communicators[number].members)
        dispatch.orderOf(rank).action =
            rank % workers_.ranksPerProcess == 0 ? ofFirstRankInProcess : Action::Disconnect;
    }
    dispatch.setEverywhere(&Step::endsRound);
    dispatch.send();
  }

  void noteConnections(ProbeState& probe, const Dispatch& dispatch) {
    for (const int rank : probe.plan.ranks) {
      const Outcome& outcome = dispatch.outcomeOf(rank);
      for (const auto& [transport, count] : outcome.connections) probe.connections[transport] += count;
      for (const std::string& port : outcome.ports) portsOfRank_[rank].insert(port);
      probe.sendChannels = std::max(probe.sendChannels, outcome.sendChannels);
    }
  }

  // Gives the probes, which must be working, one action on one test. Returns the samples of each.
  std::vector<std::vector<Sample>> order(const Probes& probes, size_t test, Action action) {
    if (probes.empty()) return {};
    Dispatch dispatch = newDispatch(plan_.tests[test].name);
    if (action == Action::Estimate || action == Action::Run) dispatch.setEverywhere(&Step::startsTogether);
    for (ProbeState* probe : probes) {
      Order each{action};
      const Pace& pace = probe->paceOfTest[test];
      each.iterations = pace.iterations;
      // A sender would run ahead into TCP's buffers, and its receiver would then time less than the link takes.
      const bool keepsItsOwnPace = pace.secondsPerRepeat > 0 && !plan_.tests[test].isOneWay;
      if (keepsItsOwnPace) each.repeats = repeatsUntilNextReport(pace.secondsPerRepeat, secondsLeft_);
      for (size_t member = 0; member < probe->plan.ranks.size(); ++member) {
        each.task = probe->plan.tasks[test][member];
        dispatch.orderOf(probe->plan.ranks[member]) = each;
      }
    }
    dispatch.send();
    std::vector<std::vector<Sample>> samples;
    for (ProbeState* probe : probes) {
      noteConnections(*probe, dispatch);
      probe->broken = dispatch.breakAmong(probe->plan.ranks);
      samples.push_back(dispatch.samplesOf(probe->plan.ranks));
    }
    return samples;
  }

  std::vector<double> bestSpeeds() const {
    std::vector<double> bests(probes_.size());
    for (const TestResult& run : result_.tests) {
      if (!probes_[run.probe].broken) bests[run.probe] = std::max(bests[run.probe], run.sample.busbw);
    }
    return bests;
  }

  Probes probesOf(const Turn& turn) {
    Probes probes;
    for (const size_t number : turn) probes.push_back(&probes_[number]);
    return probes;
  }

  void runTests(const Probes& probes) {
    for (size_t test = 0; test < plan_.tests.size(); ++test) {
      prepare(working(probes), test);
      if (plan_.tests[test].timesLatency) ping(working(probes), test);
      // A probe that is broken fails each test that it has not run.
      for (ProbeState* probe : probes) probe->breakIsReported = false;
      measure(probes, test);
    }
  }

  void hold(const Probes& probes) {
    for (size_t repeat = 0; !working(probes).empty(); ++repeat) {
      secondsLeft_ = plan_.holdSeconds - longestHeld(working(probes));
      if (secondsLeft_ <= 0) break;
      measure(probes, repeat % plan_.tests.size());
    }
  }

  void prepare(const Probes& probes, size_t test) {
    for (ProbeState* probe : probes) probe->paceOfTest[test].iterations = plan_.iterations;
    const auto samples = order(probes, test, plan_.fillsTime ? Action::Estimate : Action::Prepare);
    if (!plan_.fillsTime) return;
    std::vector<double> secondsPerOperation;
    for (size_t i = 0; i < probes.size(); ++i) {
      if (!probes[i]->broken) secondsPerOperation.push_back(samples[i].at(0).secondsPerOperation);
    }
    const std::vector<int> iterations = iterationsForEqualTime(secondsPerOperation, plan_.iterations);
    const Probes estimated = working(probes);
    for (size_t i = 0; i < estimated.size(); ++i) estimated[i]->paceOfTest[test].iterations = iterations[i];
  }

  // A step of its own, so that no link is loaded meanwhile.
  void ping(const Probes& probes, size_t test) {
    const auto samples = order(probes, test, Action::Ping);
    for (size_t i = 0; i < probes.size(); ++i) probes[i]->latencySeconds = samples[i].at(0).secondsPerOperation;
  }

  void measure(const Probes& probes, size_t test) {
    const double start = elapsed();
    const Probes running = working(probes);
    const auto samples = order(running, test, Action::Run);
    for (size_t i = 0; i < running.size(); ++i) {
      Pace& pace = running[i]->paceOfTest[test];
      for (const Sample& sample : samples[i]) {
        report(*running[i], test, sample, start);
        const double seconds = sample.endedAfter - sample.startedAfter;
        // Nothing says yet how long a first repeat should take, so it counts for nothing.
        const bool isFirst = pace.secondsPerRepeat == 0;
        if (isFirst || seconds < pace.secondsPerRepeat) pace.secondsPerRepeat = seconds;
        if (!isFirst) running[i]->heldSeconds += secondsUnderLoad(seconds, pace.secondsPerRepeat);
      }
    }
    for (ProbeState* probe : probes) {
      if (probe->broken && !probe->breakIsReported)
        report(*probe, test, {probe->broken->status, probe->broken->detail}, start);
    }
  }

  void report(ProbeState& probe, size_t test, Sample sample, double stepStart) {
    probe.breakIsReported = sample.brokeCommunicator();
    sample.startedAfter += stepStart;
    sample.endedAfter += stepStart;
    // Channels limit only a send between whole nodes: a collective's carry more each, and an alltoall has many peers.
    // The user's settings may also leave a probe fewer stripes than it asked for.
    const CommunicatorPlan& communicator = plan_.communicators[probe.plan.communicator];
    const bool channelsMatter = communicator.holdsWholeNodes || communicator.stripes > 0;
    result_.tests.push_back({probe.number, test, std::move(sample), std::exchange(probe.latencySeconds, std::nullopt),
                             weakestOf(probe.connections), channelsMatter ? probe.sendChannels : 0});
  }

  const RoundPlan& plan_;
  const Workers& workers_;
  const double began_ = monotonicSeconds();
  double timeoutSeconds_ = 0;
  double secondsLeft_ = 0;  // of the hold
  std::vector<ProbeState> probes_;
  Probes all_;
  std::map<int, std::set<std::string>> portsOfRank_;
  RoundResult result_;
};

}  // namespace

RoundResult runRound(const RoundPlan& plan, const Workers& workers) { return RoundRunner(plan, workers).run(); }

// A rank that fails here fails in the probes too, where the failure can be attributed.
void startLibrary(const std::vector<int>& ranks, double timeoutSeconds, const Workers& workers) {
  RoundPlan plan;
  plan.activity = "starting the library";
  for (const int rank : ranks) {
    plan.probes.push_back({plan.communicators.size(), {rank}});
    plan.communicators.push_back({{rank}, timeoutSeconds});
  }
  RoundRunner(plan, workers).connectAndKeepOpen();
}

}  // namespace busbar::cluster
