// Conversions between double and the bits of any floating-point element type.
#pragma once

#include <cstdint>

#include "verifiable/types.h"

namespace verifiable {

// Rounds to nearest, ties to even. As in NCCL, fp8 saturates where wider types overflow to infinity.
uint64_t encodeFloat(DataType type, double value);

double decodeFloat(DataType type, uint64_t bits);

inline double roundTo(DataType type, double value) { return decodeFloat(type, encodeFloat(type, value)); }

}  // namespace verifiable
