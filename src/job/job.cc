#include "job/job.h"

#include "job/node_names.h"
#include "util/clock.h"
#include "util/text.h"

namespace busbar {
namespace {

struct Admission {
  int rank = 0;
  int size = 0;
  int localRank = 0;
  Identity first{};
  Identity self{};  // with its names settled

  BUSBAR_FIELDS(rank, size, localRank, first, self)
};

}  // namespace

std::string Job::await(int from, Waiting waiting) {
  std::optional<std::string> data;
  waitUntil([&] { return (data = switchboard_.receive(from)).has_value(); }, waiting);
  progress_.tick();
  return *data;
}

void Job::gatherBytes(const std::string& mine, const std::function<void(const std::string&)>& take, Waiting waiting) {
  progress_.advance();
  if (!isFirst()) return switchboard_.send(0, mine);
  take(mine);
  for (int process = 1; process < size(); ++process) take(await(process, waiting));
}

std::string Job::scatterBytes(const std::function<std::string(int)>& bytesFor, Waiting waiting) {
  progress_.advance();  // before the wait, so that a first process which never gets here is seen to be behind
  std::string mine = isFirst() ? bytesFor(0) : await(0, waiting);
  for (int process = 1; isFirst() && process < size(); ++process) switchboard_.send(process, bytesFor(process));
  return mine;
}

// In the order of their coming, so that a diagnosis can name the hosts that have joined.
void Job::gatherIdentities(const Forming& forming) {
  constexpr double kSecondsBetweenNews = 0.2;
  int absent = size() - 1;
  int absentAtLastNews = absent;
  double lastNews = 0;
  const double start = monotonicSeconds();
  waitUntil([&] {
    for (const auto& [process, bytes] : switchboard_.receiveFromAny()) {
      roster_.processes.at(process) = unpack<Identity>(bytes);
      --absent;
      progress_.tick();
    }
    if (absent > 0 && absent != absentAtLastNews && monotonicSeconds() > lastNews + kSecondsBetweenNews) {
      forming.onRoster(roster_);
      absentAtLastNews = absent;
      lastNews = monotonicSeconds();
    }
    if (!forming.limitSeconds) return absent <= 0;
    progress_.tick();  // this wait has a limit of its own
    return absent <= 0 || monotonicSeconds() >= start + *forming.limitSeconds;
  });
}

void Job::leaveOutIncompleteNodes(const Forming& forming) {
  for (const int process : switchboard_.departed()) roster_.processes[process].node.clear();  // came, and went again
  const WholeNodes whole = forming.choose(roster_);
  std::vector<Identity> members;
  members.reserve(whole.members.size());
  for (const int process : whole.members) members.push_back(roster_.processes[process]);
  roster_.processes = std::move(members);
  absentNodes_ = whole.absent;
  switchboard_.keepOnly(whole.members, pack(std::optional<Admission>()));
  forming.onRoster(roster_);
}

bool Job::form(const Forming& forming) {
  roster_.ranksPerProcess = forming.ranksPerProcess;
  roster_.processes.resize(size());
  roster_.processes[rank()] = forming.self;
  forming.onRoster(roster_);
  std::vector<std::optional<Admission>> admissions;
  if (isFirst()) {
    if (forming.limitSeconds) switchboard_.tolerateLosses();
    gatherIdentities(forming);
    settleNames(roster_);
    if (forming.limitSeconds) leaveOutIncompleteNodes(forming);
    std::map<std::string, int> onHost;
    for (int process = 0; process < size(); ++process) {
      const Identity& identity = roster_.processes[process];
      admissions.emplace_back(Admission{process, size(), onHost[identity.hostKey]++, roster_.processes[0], identity});
    }
  } else {
    switchboard_.send(0, pack(forming.self));
  }
  const std::optional<Admission> admission = scatter(admissions);
  if (!admission) return false;
  switchboard_.renumber(admission->rank, admission->size);
  localRank_ = admission->localRank;
  if (!isFirst()) roster_.processes.assign(size(), {});
  roster_.processes[rank()] = admission->self;
  roster_.processes[0] = admission->first;
  forming.onRoster(roster_);
  return true;
}

void Job::barrier(Waiting waiting) {
  if (size() == 1) return progress_.advance();
  if (switchboard_.startBarrier()) {
    progress_.advance();
    return waitUntil([this] { return switchboard_.barrierDone(); }, waiting);
  }
  // Releases go out one by one. Each tells its process to hold back for those still to come, or the early ones would
  // start their clocks and then time their wait for the late ones.
  gatherBytes(
      "", [](const std::string&) {}, waiting);
  const double start = monotonicSeconds();
  const auto holdBack = unpack<double>(
      scatterBytes([&](int process) { return pack(secondsPerRelease_ * (size() - 1 - process)); }, waiting));
  const double now = monotonicSeconds();
  if (!isFirst()) return waitUntil([&] { return monotonicSeconds() >= now + holdBack; }, waiting);
  const double seen = (now - start) / (size() - 1);
  secondsPerRelease_ = secondsPerRelease_ == 0 ? seen : std::min(secondsPerRelease_, seen);
}

void Job::refuseIfAny(const std::optional<Failure>& mine) {
  const std::vector<std::optional<Failure>> all = gather(mine);
  std::optional<Failure> first;
  std::vector<int> alike;
  for (size_t process = 0; process < all.size(); ++process) {
    if (!first) first = all[process];
    if (all[process] && all[process]->cause == first->cause) alike.push_back(static_cast<int>(process));
  }
  if (first && !mine) first->details.push_back("Seen by " + roster_.describe(alike) + ".");
  first = broadcast(first);
  if (first) throw Refusal{*first};
}

}  // namespace busbar
