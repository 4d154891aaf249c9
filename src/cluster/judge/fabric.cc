#include "cluster/judge/fabric.h"

#include <algorithm>

namespace busbar::cluster {
namespace {

// Pads the numbers, so that gpu9 comes before gpu10.
std::string naturalKey(const std::string& name) {
  constexpr size_t kDigits = 12;
  std::string key;
  for (size_t at = 0; at < name.size();) {
    const size_t end = std::min(name.find_first_not_of("0123456789", at), name.size());
    if (end == at) {
      key += name[at++];
      continue;
    }
    key.append(kDigits - std::min(kDigits, end - at), '0').append(name, at, end - at);
    at = end;
  }
  return key;
}

// A node with fewer tiers than others hangs from the top by its highest switch.
std::string switchAt(const Location& location, size_t tier) {
  if (location.switches.empty()) return location.block;
  return location.switches[std::min(tier, location.switches.size() - 1)];
}

}  // namespace

Partition::Partition(const std::vector<std::string>& names, const std::vector<int>& order)
    : indexOf_(names.size(), kNone) {
  std::map<std::string, int> indexes;
  for (const int node : order) {
    if (names[node].empty()) continue;
    const auto [entry, isNew] = indexes.try_emplace(names[node], static_cast<int>(sets_.size()));
    if (isNew) sets_.push_back({names[node], {}});
    sets_[entry->second].nodes.push_back(node);
    indexOf_[node] = entry->second;
  }
}

std::vector<std::string> expectedDomains(const Evidence& evidence) {
  std::vector<std::string> domains(evidence.nodes.size());
  if (!evidence.method.onGpus || !evidence.method.mayUseNvlink) return domains;
  std::map<std::string, int> traysOfDomain;
  std::map<std::string, std::map<std::string, int>> votesOfSet;
  const auto declaredSet = [](const Node& node) {
    return node.location.domain.empty() ? node.location.block : node.location.domain;
  };
  for (const Node& node : evidence.nodes) {
    ++traysOfDomain[node.inventory.nvlinkDomain];
    ++votesOfSet[declaredSet(node)][node.inventory.nvlinkDomain];
  }
  for (int index = 0; index < evidence.nodeCount(); ++index) {
    const Node& node = evidence.nodes[index];
    const std::string& reported = node.inventory.nvlinkDomain;
    domains[index] = reported;
    const bool hasMates = !reported.empty() && traysOfDomain[reported] > 1;
    if (hasMates || declaredSet(node).empty()) continue;
    // A tray that is alone belongs with the most of its declared domain or block. On HGX machines those report none.
    const std::map<std::string, int>& votes = votesOfSet[declaredSet(node)];
    int members = 0;
    for (const auto& [domain, count] : votes) members += count;
    for (const auto& [domain, count] : votes) {
      if (!domain.empty() && 2 * count > members) domains[index] = domain;
    }
  }
  return domains;
}

Fabric::Fabric(const Evidence& evidence, Moves moves)
    : nodes_(evidence.probedNodes()),
      placeOf_(evidence.nodes.size(), -2),
      canAvoidNvlink_(evidence.method.canAvoidNvlink),
      moves_(std::move(moves)) {
  const std::vector<std::string> domainNames = expectedDomains(evidence);
  std::vector<std::string> keys;
  size_t depth = 1;
  for (const Node& node : evidence.nodes) {
    keys.push_back(domainNames[keys.size()] + "\n" + naturalKey(node.nameForScheduler()) + "\n" +
                   naturalKey(node.name));
    depth = std::max(depth, node.location.switches.size());
  }
  std::stable_sort(nodes_.begin(), nodes_.end(), [&](int a, int b) { return keys[a] < keys[b]; });
  for (int place = 0; place < size(); ++place) placeOf_[nodes_[place]] = place;
  domains_ = Partition(domainNames, nodes_);

  for (size_t tier = 0; tier < depth; ++tier) {
    std::vector<std::string> names;
    for (const Node& node : evidence.nodes) names.push_back(switchAt(node.location, tier));
    for (const auto& [node, other] : moves_)
      names[node] = other == kNowhere ? "" : switchAt(evidence.nodes[other].location, tier);
    Partition switches(names, nodes_);
    const bool mergesSome = tiers_.empty() || switches.sets().size() < tiers_.back().sets().size();
    if (switches.sets().size() > 1 && mergesSome) tiers_.push_back(std::move(switches));
  }
}

const Partition& Fabric::localSets(Route route) const {
  if (route == Route::Nvlink) return domains_;
  return tiers_.empty() ? noSets_ : tiers_[0];
}

int Fabric::distance(int a, int b, Route route) const {
  if (route == Route::Nvlink) return kSameLeaf;
  if (tiers_.empty() || !tiers_[0].has(a) || !tiers_[0].has(b)) return kUnknown;
  size_t tier = 0;
  while (tier < tiers_.size() && !tiers_[tier].together(a, b)) ++tier;
  return static_cast<int>(tier);
}

bool Fabric::canPair(int a, int b, Route route) const {
  if (a == b) return false;
  if (route == Route::Nvlink) return domains_.together(a, b);
  return canAvoidNvlink_ || !domains_.together(a, b);
}

}  // namespace busbar::cluster
