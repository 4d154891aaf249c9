#include "job/attendance.h"

#include <algorithm>
#include <set>

#include "job/stall_detector.h"

namespace busbar {
namespace {

// Losses this close to the first are taken to share its cause. Later ones are its effect.
constexpr double kSameLossSeconds = 0.1;
// A silence is older than a signal or a loss only if the question went out this long before it.
constexpr double kEarlierSeconds = 0.25;
// Open MPI kills a second after it signals, and the files are still to be written.
constexpr double kSecondsAfterSignal = 0.5;

bool cameBefore(double time, std::optional<double> event) { return !event || time <= *event - kEarlierSeconds; }

}  // namespace

void Attendance::asked(int process, double now) {
  Peer& peer = peers_[process];
  if (!peer.unansweredSince) peer.unansweredSince = now;
}

void Attendance::heard(int process) { peers_[process].unansweredSince.reset(); }

void Attendance::lost(int process, double now) {
  Peer& peer = peers_[process];
  if (peer.lostAt || peer.gaveReason) return;
  peer.lostAt = now;
  peer.wasLostAfterSignal = firstSignalAt_.has_value();
  if (!firstLossAt_) firstLossAt_ = now;
}

void Attendance::signalled(int process, double now) {
  peers_[process].wasSignalled = true;
  failed(process);
  if (!firstSignalAt_) firstSignalAt_ = now;
}

bool Attendance::isSettled(double now) const {
  if (firstSignalAt_ && now >= *firstSignalAt_ + kSecondsAfterSignal) return true;
  return std::none_of(peers_.begin(), peers_.end(), [&](const auto& entry) {
    return entry.second.isSilent() && now < *entry.second.unansweredSince + kAnswerSeconds;
  });
}

std::map<int, Fate> Attendance::fates() const {
  std::optional<double> firstOverdueAt;  // when the oldest silence became too long for a live process
  for (const auto& [process, peer] : peers_) {
    if (!peer.isSilent()) continue;
    const double overdueAt = *peer.unansweredSince + kAnswerSeconds;
    firstOverdueAt = std::min(firstOverdueAt.value_or(overdueAt), overdueAt);
  }
  std::map<int, Fate> fates;
  for (const auto& [process, peer] : peers_) {
    if (peer.wasSignalled) {
      fates[process] = Fate::Signalled;
    } else if (peer.lostAt) {
      const bool followsLoss = *peer.lostAt > *firstLossAt_ + kSameLossSeconds;
      const bool followsSilence = firstOverdueAt && *peer.lostAt > *firstOverdueAt;
      fates[process] = peer.wasLostAfterSignal || followsLoss || followsSilence ? Fate::Echo : Fate::Lost;
    } else if (peer.isSilent()) {
      const double since = *peer.unansweredSince;
      fates[process] = cameBefore(since, firstSignalAt_) && cameBefore(since, firstLossAt_) ? Fate::Silent : Fate::Echo;
    }
  }
  return fates;
}

std::vector<int> Attendance::processesThatWere(Fate fate) const {
  std::vector<int> processes;
  for (const auto& [process, itsFate] : fates()) {
    if (itsFate == fate) processes.push_back(process);
  }
  return processes;
}

// If half of the nodes are out of reach, the fault may as well lie with the first process's own node or its link.
std::vector<MissingNode> Attendance::deadNodes(const Roster& roster, const std::map<int, Fate>& fates) const {
  std::set<std::string> all;
  for (const Identity& identity : roster.processes) all.insert(identity.nodeKey);
  std::set<std::string> survivors = all;
  std::vector<MissingNode> dead;
  std::map<std::string, size_t> placeInDead;
  for (const auto& [process, fate] : fates) {
    if (fate == Fate::Signalled) continue;
    const Identity& identity = roster.processes[process];
    survivors.erase(identity.nodeKey);
    if (fate == Fate::Echo) continue;
    const auto [place, isNew] = placeInDead.try_emplace(identity.nodeKey, dead.size());
    if (isNew) dead.push_back({identity.node, identity.schedulerName()});
    MissingNode& node = dead[place->second];
    node.processes.push_back(process);
    node.isSilent = fate == Fate::Silent && (isNew || node.isSilent);
  }
  if (2 * survivors.size() <= all.size()) dead.clear();
  return dead;
}

Casualties Attendance::casualties(const Roster& roster) const {
  std::map<int, Fate> all = fates();
  const int size = static_cast<int>(roster.processes.size());
  bool jobHadFormed = size > 0 && all.lower_bound(size) == all.end();
  for (int process = 0; process < size; ++process) {
    if (roster.hasJoined(process)) continue;
    all.try_emplace(process, Fate::NeverJoined);
    jobHadFormed = false;
  }
  Casualties casualties;
  casualties.anySignalled = firstSignalAt_.has_value();
  for (const auto& [process, fate] : all) casualties.processes.push_back({process, fate, roster.nodeOf(process)});
  if (jobHadFormed) casualties.deadNodes = deadNodes(roster, all);
  return casualties;
}

}  // namespace busbar
