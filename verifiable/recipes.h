// Chooses the pattern for a rank's input and for the expected result. Every function is O(1) in the rank count.
#pragma once

#include <cstdint>

#include "verifiable/pattern.h"
#include "verifiable/types.h"

namespace verifiable {

// Random bits, for data that is only copied. Rank r's input starts at byte copyOrigin(r).
Pattern copyPattern(DataType type, uint64_t seed);
constexpr uint64_t copyOrigin(int rank) { return static_cast<uint64_t>(rank) << 44; }

// Random bytes unrelated to any input, for memory that nothing may write.
Pattern guardPattern(uint64_t seed);

struct Reduction {
  DataType type;
  ReduceOp op;
  int ranks;  // 1 to kMaxRanks
  uint64_t seed;
};

Pattern inputPattern(const Reduction& reduction, int rank);
Pattern resultPattern(const Reduction& reduction);

// The bits of the scalar by which mulsum must multiply this rank's input.
uint64_t mulSumScalar(DataType type, int rank);

// A dropped or doubled rank changes some element in any run of this many. It is 0 where the result is zero whatever
// the inputs, so that nothing can be caught.
uint64_t elementsToCatchAnyRank(const Reduction& reduction);

}  // namespace verifiable
