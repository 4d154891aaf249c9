#include "cluster/judge/inventory/error_rates.h"

#include <algorithm>
#include <cmath>

namespace busbar::cluster {
namespace {

struct AllowedRate {
  const char* counter;
  double events;
  double perSeconds;
};

// Those of GPUs are DCGM's, and those of ports NVSentinel's. Blackwell counts damaged packets as receive errors. Any
// other counter means that a link broke or had to recover, and may not rise at all.
constexpr AllowedRate kAllowedRates[] = {
    {kPcieReplays, 31, 60},      {"nvlink_crc_flit", 100, 1},
    {"nvlink_crc_data", 100, 1}, {"nvlink_receive_errors", 100, 1},
    {"symbol_error", 120, 3600}, {"link_error_recovery", 5, 60},
};

constexpr double kRaisedShare = 0.1;  // of the limit

// Errors come in bursts, so a short check is allowed those of a whole period.
double limitOf(const std::string& counter, double watchedSeconds) {
  for (const AllowedRate& rate : kAllowedRates) {
    if (counter == rate.counter) return std::floor(rate.events * std::max(1.0, watchedSeconds / rate.perSeconds));
  }
  return 0;
}

}  // namespace

WorstCounter worstCounterOf(const ErrorRises& rises, double watchedSeconds) {
  std::map<std::string, double> totals;
  for (const auto& [name, rise] : rises) totals[name.substr(0, name.find(kOnLink))] += static_cast<double>(rise);
  WorstCounter worst;
  double worstShare = 0;
  for (const auto& [name, rise] : totals) {
    if (rise <= 0) continue;
    const double limit = limitOf(name, watchedSeconds);
    const double share = limit > 0 ? rise / limit : INFINITY;
    if (share <= worstShare) continue;
    worst = {name, rise, limit};
    worstShare = share;
  }
  if (worstShare > kRaisedShare) worst.level = ErrorLevel::Raised;
  if (worstShare > 1) worst.level = ErrorLevel::TooHigh;
  return worst;
}

}  // namespace busbar::cluster
