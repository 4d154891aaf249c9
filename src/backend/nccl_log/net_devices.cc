#include "backend/nccl_log/net_devices.h"

#include <algorithm>

#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

// From "[3]" and whatever follows it.
std::optional<int> leadingIndex(std::string_view word) {
  if (!startsWith(word, "[")) return std::nullopt;
  const auto index = parseInteger(word.substr(1, word.find(']') - 1));
  if (!index) return std::nullopt;
  return static_cast<int>(*index);
}

// NCCL lists a ConnectX-8's Data Direct path as a NIC of its own, with this ending.
std::string nicNamed(const std::string& name) {
  constexpr std::string_view kDataDirect = "_dma";
  return endsWith(name, kDataDirect) ? name.substr(0, name.size() - kDataDirect.size()) : name;
}

}  // namespace

void NetDevices::read(std::string_view text) {
  constexpr std::string_view kList = "NET/IB : Using ";
  constexpr std::string_view kMerge = "NET/IB : Made virtual device ";
  if (startsWith(text, kList)) readList(text.substr(kList.size(), text.find(';') - kList.size()));
  for (const std::string_view naming : {"Initialized NET plugin ", "Using network "}) {
    if (startsWith(text, naming))
      listedByNetwork_.try_emplace(std::string(trim(text.substr(naming.size()))), lastListed_);
  }
  if (!startsWith(text, kMerge)) return;
  // "[8] name=mlx5_0+mlx5_1 speed=400000 ndevs=2"
  const std::vector<std::string> words = split(trim(text.substr(kMerge.size())), ' ');
  if (words.size() < 2 || !startsWith(words[1], "name=")) return;
  if (const auto device = leadingIndex(words[0])) merged_[*device] = split(words[1].substr(5), '+');
}

// "[0]mlx5_0:1/IB [1]mlx5_1:1/RoCE [RO]". Some releases list merged NICs here: "[0]={[0] mlx5_0:1/IB, [1]
// mlx5_1:1/IB}".
void NetDevices::readList(std::string_view list) {
  lastListed_.clear();
  std::optional<int> device;
  bool inBraces = false;
  for (const std::string& word : split(list, ' ')) {
    if (!inBraces) device = leadingIndex(word);
    if (contains(word, "{")) inBraces = true;
    if (contains(word, "}")) inBraces = false;
    const std::string entry = word.substr(word.rfind(']') + 1);
    const std::vector<std::string> fields = split(entry.substr(0, entry.find('/')), ':');  // NIC, port, rail, plane
    if (device && fields.size() >= 2) lastListed_[*device].push_back(nicNamed(fields[0]) + ":" + fields[1]);
  }
}

std::vector<std::string> NetDevices::portsOf(const std::string& network, int device) const {
  const auto ofNetwork = listedByNetwork_.find(network);
  const NamesByDevice& list = ofNetwork == listedByNetwork_.end() ? lastListed_ : ofNetwork->second;
  if (const auto listed = list.find(device); listed != list.end()) return listed->second;
  const auto merged = merged_.find(device);
  if (merged == merged_.end()) return {};
  std::vector<std::string> ports;
  for (const auto& [number, candidates] : list) {
    for (const std::string& port : candidates) {
      const auto hasPort = [&](const std::string& nic) { return startsWith(port, nicNamed(nic) + ":"); };
      if (std::any_of(merged->second.begin(), merged->second.end(), hasPort)) ports.push_back(port);
    }
  }
  return ports;
}

}  // namespace busbar
