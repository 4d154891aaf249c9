// How far error counters may rise. A healthy link corrects a stray bit now and then, so most are judged as rates.
#pragma once

#include "cluster/model/inventory.h"

namespace busbar::cluster {

enum class ErrorLevel { Normal, Raised, TooHigh };

// The counter of one GPU or port that came nearest to its limit, or went furthest over it.
struct WorstCounter {
  std::string name{};
  double rise = 0;   // over all of a GPU's links
  double limit = 0;  // for the time that it was watched; 0 if one event is a fault
  ErrorLevel level = ErrorLevel::Normal;
};

WorstCounter worstCounterOf(const ErrorRises& rises, double watchedSeconds);

}  // namespace busbar::cluster
