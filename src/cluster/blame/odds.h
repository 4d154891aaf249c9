// The numbers that blame rests on. doc/contributing/blame-model.md explains the model.
#pragma once

#include <cmath>

#include "cluster/judge/dips.h"

namespace busbar::cluster::blame {

// The least chance that healthy parts look bad. What they are seen to do raises it.
constexpr double kChanceOfRun = 0.01;      // that one run is slow
constexpr double kChanceOfMeeting = 1e-4;  // that several runs of one meeting are
constexpr double kChanceOfDip = 1e-3;      // that all rails dip at one moment, or a meeting of a soak does
constexpr double kChanceOfFailure = 1e-9;  // a hang or wrong data is never chance

// Odds, as natural logarithms.
inline const double kSure = std::log(1000.0);            // what a finding, and a blame, must win by
inline const double kClear = std::log(20.0);             // enough to name no alternative to a part that is no host
inline const double kWorthRetest = std::log(1 / 200.0);  // a dip is retested until the odds on it are this long
inline const double kCostOfPart = std::log(400.0);       // one host or switch in 400 is faulty
inline const double kCostOfDetail = std::log(8.0);       // one rail, one direction, a late start, coming and going
inline const double kMustNotPass = std::log(1 / 8.0);    // from these odds on weak uplinks, the check is inconclusive
inline const double kOneRun = -std::log(kChanceOfRun);   // the most that a single slow run tells

constexpr double kRepeatability = 0.03;       // runs that nothing disturbs differ by less
constexpr double kMostChangeOfRepeat = 0.05;  // of flows that keep their places on a full link
constexpr double kLeastSpeed = 1e-9;          // GB/s; stands for 0, so that a share still tells what was expected
constexpr double kHashedShare = 0.35;         // of a full load of exchanges, hashed routes carry more than this
constexpr double kEvenlyHashedShare = 0.68;   // and more than this, if every flow meets the fullest link
constexpr double kLuckyShare = 0.8;           // and one send in ten gets more than this
constexpr double kTenantDuty = 0.5;           // other tenants are away at least this much of the time
constexpr double kBurstSeconds = 5;           // runs further apart than this may meet them independently
constexpr int kBurstsPerHold = 4;
constexpr int kNodesPerQuietPair = 12;  // so few pairs cannot fill an uplink

}  // namespace busbar::cluster::blame
