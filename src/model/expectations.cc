#include "model/expectations.h"

#include <limits>

#include "util/numbers.h"
#include "util/text.h"

namespace busbar {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

// An all-reduce may add in the NVSwitch, and plain transfers reach three quarters of that: 367 against 480 GB/s.
double transferRateInside(const CollectiveSetting& setting) { return 0.75 * setting.insideNode.value_or(kUnbounded); }

// Rings leave an island through all its NICs at once, and pass their data on once for each rank.
std::optional<Prediction> predictRing(const CollectiveSetting& setting, double secondsPerHop) {
  const double network = setting.rail.value_or(kUnbounded) * (setting.hasOneRing ? 1 : setting.ranksOfIsland);
  const double rate = std::min(transferRateInside(setting), network);
  const auto bytes = static_cast<double>(setting.bytes);
  const double movingSeconds = bytes / (rate * 1e9);
  const double waitingSeconds = secondsPerHop * setting.ranks;
  if (waitingSeconds > 2 * movingSeconds) return std::nullopt;
  return Prediction{bytes / (movingSeconds + waitingSeconds) / 1e9, margins::kRing, rate == network};
}

// Of each rank's n - 1 parts, those for its own island pass no NIC.
std::optional<Prediction> predictAlltoall(const CollectiveSetting& setting) {
  constexpr uint64_t kSmallestPart = 1 << 20;
  if (setting.bytes < kSmallestToFillLink || setting.bytes < kSmallestPart * setting.ranks) return std::nullopt;
  double network = kUnbounded;
  if (setting.rail) network = *setting.rail * (setting.ranks - 1) / (setting.ranks - setting.ranksOfIsland);
  const double rate = std::min(transferRateInside(setting), network);
  return Prediction{rate, margins::kAlltoall, rate == network};
}

bool restricts(const std::string& name, const std::string& value) {
  constexpr int kChannelsOfFullSpeed = 32;
  if (value.empty()) return false;
  if (name == "NCCL_ALGO") return true;
  if (name == "NCCL_PROTO") return contains(toUpper(value), "SIMPLE") == startsWith(value, "^");
  const bool limitsChannels = name == "NCCL_MAX_NCHANNELS" || name == "NCCL_MAX_CTAS" || name == "NCCL_MAX_NRINGS";
  return limitsChannels && parseInteger(value).value_or(0) < kChannelsOfFullSpeed;
}

}  // namespace

std::string restrictionIn(const Settings& settings) {
  for (const auto& [name, value] : settings) {
    if (restricts(name, value)) return name + "=" + value;
  }
  return "";
}

std::optional<Prediction> predict(std::string_view collective, const CollectiveSetting& setting) {
  // Fitted to ten nodes of eight H100s. An all-reduce may take a tree, which waits less.
  constexpr double kSecondsPerHopOfAllReduce = 5e-6;
  constexpr double kSecondsPerHopOfRing = 10.6e-6;
  if (!setting.insideNode && !setting.rail) return std::nullopt;
  if (setting.insideNode.value_or(1) <= 0 || setting.rail.value_or(1) <= 0) return std::nullopt;
  if (collective == "all_reduce") return predictRing(setting, kSecondsPerHopOfAllReduce);
  if (collective == "all_gather" || collective == "reduce_scatter") return predictRing(setting, kSecondsPerHopOfRing);
  // Inside a node, the others are all plain transfers.
  if (collective == "alltoall" || !setting.rail) return predictAlltoall(setting);
  return std::nullopt;
}

}  // namespace busbar
