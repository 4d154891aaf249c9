// A wrapper round the host backend that makes one rank misbehave.
#pragma once

#include "backend/backend.h"

namespace busbar::test {

enum class FaultKind {
  None,
  Drop,
  Double,
  Swap,
  Stale,
  Flip,
  Overrun,
  Underrun,
  DamageInput,
  Slow,
  Hang,
  Error,
  MuteCheck
};

struct Fault {
  FaultKind kind = FaultKind::None;
  int rank = 0;           // in the job
  uint64_t minBytes = 0;  // smaller operations are spared
  int64_t only = 0;       // if above 0, the one operation of that rank to strike, counted from 1
  double seconds = 0;     // of Slow
};

// Such as "flip,rank=2,minBytes=1024".
Fault parseFault(const std::string& text);

std::unique_ptr<Backend> withFault(std::unique_ptr<Backend> inner, const Fault& fault);

}  // namespace busbar::test
