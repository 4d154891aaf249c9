#include "cluster/rdma_ports.h"

#include <algorithm>
#include <map>

#include "util/files.h"
#include "util/name_rule.h"
#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

// Its entries are "device[:port]".
bool ruleAllows(const NameRule& rule, const std::string& device, const std::string& port) {
  if (rule.list.empty()) return true;
  for (const std::string& entry : split(rule.list, ',')) {
    const std::vector<std::string> parts = split(entry, ':');
    const bool named = !entry.empty() && rule.fits(device, parts[0]);
    if (named && (parts.size() == 1 || parts[1].empty() || parts[1] == port)) return !rule.excludes;
  }
  return rule.excludes;
}

}  // namespace

std::vector<RdmaPort> readRdmaPorts(const std::string& rule, const std::string& folder) {
  std::vector<RdmaPort> ports;
  for (const std::string& device : listFolder(folder)) {
    const std::string portsFolder = join({folder, device, "ports"}, "/");
    for (const std::string& port : listFolder(portsFolder)) {
      if (!ruleAllows(NameRule(rule), device, port)) continue;
      // Such as "4: ACTIVE" and "400 Gb/sec (4X NDR)".
      const auto read = [&](const char* file) { return split(readValue(join({portsFolder, port, file}, "/")), ' '); };
      ports.push_back({join({device, port}, ":"), read("state").back(), parseAmount(read("rate").front()).value_or(0)});
    }
  }
  return ports;
}

std::optional<double> lineRateOfRail(const std::vector<RdmaPort>& ports, int rails) {
  std::map<double, int> counts;
  for (const RdmaPort& port : ports) {
    if (port.isActive() && port.gigabits > 0) ++counts[port.gigabits];
  }
  if (counts.empty()) return std::nullopt;
  const auto [gigabits, count] =
      *std::max_element(counts.begin(), counts.end(), [](const auto& a, const auto& b) { return a.second < b.second; });
  return gigabits / 8 * std::min(count, rails) / rails;
}

}  // namespace busbar
