#include "cluster/execute/gpu_shares.h"

#include <algorithm>
#include <map>
#include <set>

#include "util/text.h"

namespace busbar::cluster {
namespace {

// A UUID, and which of its listings: one card may be shown as several.
using ListedGpu = std::pair<std::string, int>;

// The GPUs that a node sees, and the processes that take from them. With NCCL_HOSTID, other nodes' may be among those.
struct GpuPool {
  std::string node;
  std::set<ListedGpu> gpus;
  std::set<int> processes;

  int size() const { return static_cast<int>(gpus.size()); }
  int takers() const { return static_cast<int>(processes.size()); }
  int leftOver(int perProcess) const { return size() - takers() * perProcess; }
};

std::vector<ListedGpu> listedGpusOf(const GpuView& view) {
  std::map<std::string, int> listings;
  std::vector<ListedGpu> ids;
  ids.reserve(view.uuids.size());
  for (const std::string& uuid : view.uuids) ids.emplace_back(uuid, listings[uuid]++);
  return ids;
}

// In the order of the nodes' first processes.
std::vector<GpuPool> poolsOf(const std::vector<GpuView>& views, const Roster& roster) {
  const int processes = static_cast<int>(views.size());
  std::map<std::string, std::map<ListedGpu, std::vector<int>>> seersOnHost;
  for (int process = 0; process < processes; ++process) {
    for (const ListedGpu& gpu : listedGpusOf(views[process]))
      seersOnHost[roster.processes[process].hostKey][gpu].push_back(process);
  }
  std::vector<GpuPool> pools;
  std::map<std::string, size_t> placeOfKey;
  for (int process = 0; process < processes; ++process) {
    const Identity& identity = roster.processes[process];
    const auto [place, isNew] = placeOfKey.try_emplace(identity.nodeKey, pools.size());
    if (isNew) pools.push_back({identity.node, {}, {}});
    GpuPool& pool = pools[place->second];
    pool.processes.insert(process);
    for (const ListedGpu& gpu : listedGpusOf(views[process])) {
      const std::vector<int>& seers = seersOnHost[identity.hostKey][gpu];
      if (pool.gpus.insert(gpu).second) pool.processes.insert(seers.begin(), seers.end());
    }
  }
  return pools;
}

// The most that each process of every fullest node can have.
int shareOfFullestNodes(const std::vector<GpuPool>& pools) {
  std::pair<int, int> fullest{0, 1};  // its GPUs, and their takers
  for (const GpuPool& pool : pools) fullest = std::max(fullest, {pool.size(), pool.takers()});
  return std::max(1, fullest.first / fullest.second);
}

Error unevenShares(const GpuPool& pool, int perProcess) {
  return Error(Failure{
      FailureKind::Usage,
      format("host %s has %s for %s, and with %d each, %d would go untested", pool.node.c_str(),
             counted(pool.takers(), "process").c_str(), counted(pool.size(), "GPU").c_str(), perProcess,
             pool.leftOver(perProcess)),
      "",
      {"All processes of a job take equally many GPUs. Start one per host or one per GPU, or give -g to test fewer."}});
}

std::string untestedNote(const std::string& choice, const std::vector<GpuPool>& underused, int perProcess) {
  const GpuPool& first = underused[0];
  std::vector<std::string> others;
  for (size_t at = 1; at < underused.size(); ++at) others.push_back(underused[at].node);
  return format("%s leaves visible GPUs untested: %d of %d on %s", choice.c_str(), first.leftOver(perProcess),
                first.size(), first.node.c_str()) +
         (others.empty() ? "." : ", and some on " + listSome(others) + ".");
}

GpuView viewOf(Session& session) {
  GpuView view{{}, session.options().firstDevice.has_value()};
  Backend& backend = session.backend();
  // A GPU that cannot be listed will not open either, and is reported then.
  failureOf([&] {
    const int count = backend.deviceCount();
    for (int ordinal = 0; ordinal < count; ++ordinal) view.uuids.push_back(backend.describeDevice(ordinal).uuid);
  });
  return view;
}

}  // namespace

GpuShares gpuSharesOf(const std::vector<GpuView>& views, const Roster& roster, const std::vector<MissingNode>& absent,
                      std::optional<int> given) {
  std::vector<GpuPool> pools = poolsOf(views, roster);
  for (const MissingNode& missing : absent) {
    if (missing.isFirst) pools.erase(pools.begin());  // it came in part, and takes no probes
  }
  const bool isPinned = std::any_of(views.begin(), views.end(), [](const GpuView& view) { return view.isPinned; });
  const bool isUsersChoice = given || isPinned;
  GpuShares shares{isUsersChoice ? given.value_or(1) : shareOfFullestNodes(pools)};

  std::vector<GpuPool> underused;
  std::copy_if(pools.begin(), pools.end(), std::back_inserter(underused),
               [&](const GpuPool& pool) { return pool.leftOver(shares.perProcess) > 0; });
  if (underused.empty()) return shares;
  if (!isUsersChoice) throw unevenShares(underused[0], shares.perProcess);
  shares.note = untestedNote(given ? format("-g %d", *given) : "NCCL_TESTS_DEVICE", underused, shares.perProcess);
  return shares;
}

std::optional<std::string> shareOutGpus(Session& session, std::optional<int> given) {
  Job& job = session.job();
  const std::vector<GpuView> views = job.gather(viewOf(session));
  GpuShares shares;
  job.together([&] {
    if (job.isFirst()) shares = gpuSharesOf(views, job.roster(), job.absentNodes(), given);
  });
  session.setGpusPerThread(job.broadcast(shares.perProcess));
  return shares.note;
}

}  // namespace busbar::cluster
