// Fill and check for CPU memory.
#pragma once

#include "verifiable/pattern.h"
#include "verifiable/region.h"

namespace verifiable {

void fillOnHost(const Region& region, const Pattern& pattern);

void checkOnHost(const Region& region, const Pattern& pattern, Tally& tally);

// The bits of the element that starts at this byte of the pattern.
uint64_t elementAt(const Pattern& pattern, uint64_t byte);

}  // namespace verifiable
