// A pattern is an endless array whose every 16-byte block is a pure function of its index. This one definition is
// compiled for host and device. It knows nothing of element types: each constant is repeated over the lanes of a
// 64-bit word, and all lanes are computed at once. doc/data-check.md explains the arithmetic.
#pragma once

#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define VERIFIABLE_INLINE __host__ __device__ __forceinline__
#else
#define VERIFIABLE_INLINE inline
#endif

namespace verifiable {

constexpr int kBlockBytes = 16;

struct alignas(kBlockBytes) Block {
  uint64_t word[2];
};

// A source of random bits. The value-initialised one gives zeros.
struct Noise {
  uint32_t multiplier[2][2];
  uint64_t addend;
  uint64_t parity;  // replaces the first bit of each block, where neighbouring ranks must differ
};

// The elements to which a rank contributes: some lanes of up to two blocks in every period.
struct Turns {
  uint32_t periodMask;
  uint32_t phase[2];
  uint64_t lanes[2][2];
};

enum class Kind { Bits, WrappingSum, ScaledSum, IntegerAverage, FloatSum, Product, Extreme };

struct Pattern {
  Kind kind;
  uint32_t elementBytes;
  uint32_t positionKey;
  uint32_t shift;
  Noise shared;  // the same for all ranks
  Noise own;
  Noise next;  // the `own` of the next rank or seat, so that sums telescope
  Turns turns;
  uint64_t topBits;  // of every lane
  uint64_t lowBits;
  uint64_t sharedMask;
  uint64_t noiseMask;
  uint64_t base;
  uint64_t offTurn;  // what a rank gives out of its turn
  uint64_t factor;
  uint64_t flip;
  uint64_t orderFlip;
  uint64_t complement;       // all ones for poison
  uint64_t alternatives[2];  // an element is also right if it is larger by one of these
};

// The same pattern with every bit wrong.
inline Pattern poison(Pattern pattern) {
  pattern.complement = ~pattern.complement;
  return pattern;
}

namespace detail {

// One-to-one within 64 GiB, and unrelated between such spans.
VERIFIABLE_INLINE uint32_t scramble(uint64_t block, uint32_t key) {
  uint32_t x = (static_cast<uint32_t>(block) ^ key) * 0x9e3779b1U;
  x = (x ^ (x >> 15)) + static_cast<uint32_t>(block >> 32) * 0x6c8e9cf5U;
  x *= 0xb5297a4dU;
  return x ^ (x >> 14);
}

VERIFIABLE_INLINE uint32_t fold(uint64_t product) {
  return static_cast<uint32_t>(product) ^ static_cast<uint32_t>(product >> 32);
}

VERIFIABLE_INLINE uint64_t draw(const Noise& noise, uint64_t position, int word) {
  const uint64_t low = fold(position * noise.multiplier[word][0] + noise.addend);
  const uint64_t high = fold(position * noise.multiplier[word][1] + noise.addend);
  return low | (high << 32);
}

VERIFIABLE_INLINE uint64_t drawWithParity(const Noise& noise, uint64_t position, int word) {
  const uint64_t bits = draw(noise, position, word);
  return word == 0 ? (bits & ~uint64_t{1}) | noise.parity : bits;
}

VERIFIABLE_INLINE uint64_t turnMask(const Turns& turns, uint64_t block, int word) {
  const uint32_t phase = static_cast<uint32_t>(block) & turns.periodMask;
  return (phase == turns.phase[0] ? turns.lanes[0][word] : 0) | (phase == turns.phase[1] ? turns.lanes[1][word] : 0);
}

VERIFIABLE_INLINE uint64_t select(uint64_t mask, uint64_t whereSet, uint64_t elsewhere) {
  return (whereSet & mask) | (elsewhere & ~mask);
}

// Turns the top bit of each lane into all the bits below it.
VERIFIABLE_INLINE uint64_t bitsBelow(uint64_t topBits, uint32_t shift) { return topBits - (topBits >> shift); }

VERIFIABLE_INLINE uint64_t wrappingSum(const Pattern& p, uint64_t position, int word) {
  const uint64_t to = drawWithParity(p.next, position, word);
  const uint64_t from = drawWithParity(p.own, position, word);
  return ((to | p.topBits) - (from & ~p.topBits)) ^ ((to ^ ~from) & p.topBits);  // no borrow crosses a lane
}

// noiseMask holds the even lanes, so that each product overflows into a lane that is then dropped.
VERIFIABLE_INLINE uint64_t scaledSum(const Pattern& p, uint64_t position, int word) {
  const uint64_t term = wrappingSum(p, position, word);
  return select(p.noiseMask, (term & p.noiseMask) * p.factor, (term & ~p.noiseMask) * p.factor);
}

VERIFIABLE_INLINE uint64_t boundedStep(const Pattern& p, uint64_t position, int word) {
  return (draw(p.next, position, word) & p.noiseMask) - (draw(p.own, position, word) & p.noiseMask);
}

VERIFIABLE_INLINE uint64_t integerAverage(const Pattern& p, uint64_t position, int word, uint64_t turn) {
  const uint64_t magnitude = (p.base + boundedStep(p, position, word)) * p.factor;
  const uint64_t negative = draw(p.shared, position, word) & p.sharedMask;
  // In the negative lanes, (top bit - magnitude) ^ top bit is the two's complement.
  return (((magnitude ^ bitsBelow(negative, p.shift)) + (negative >> p.shift)) | negative) & turn;
}

VERIFIABLE_INLINE uint64_t floatSum(const Pattern& p, uint64_t position, int word, uint64_t turn) {
  const uint64_t signAndScale = draw(p.shared, position, word) & p.sharedMask;
  return ((p.base + signAndScale + (boundedStep(p, position, word) >> p.shift)) ^ p.flip) & turn;
}

VERIFIABLE_INLINE uint64_t product(const Pattern& p, uint64_t position, int word, uint64_t turn) {
  const uint64_t magnitude = select(turn, (draw(p.shared, position, word) & p.sharedMask) | p.base, p.offTurn);
  const uint64_t negative = drawWithParity(p.next, position, word) ^ drawWithParity(p.own, position, word);
  return magnitude ^ ((negative & p.lowBits) * p.factor);
}

// Works on keys that order as unsigned integers, then maps them to the type. noiseMask holds the sign bits of floats.
VERIFIABLE_INLINE uint64_t extreme(const Pattern& p, uint64_t position, int word, uint64_t turn) {
  const uint64_t winner = (draw(p.shared, position, word) & p.sharedMask) | p.base;
  const uint64_t loser = (draw(p.own, position, word) & p.sharedMask & (winner | ~p.topBits)) | p.offTurn;
  const uint64_t key = select(turn, winner, loser) ^ p.orderFlip;
  return key ^ p.flip ^ bitsBelow(~key & p.noiseMask, p.shift);
}

template <Kind kKind>
VERIFIABLE_INLINE uint64_t wordAt(const Pattern& p, uint64_t block, uint64_t position, int word) {
  const uint64_t turn = turnMask(p.turns, block, word);
  switch (kKind) {
    case Kind::WrappingSum:
      return wrappingSum(p, position, word);
    case Kind::ScaledSum:
      return scaledSum(p, position, word);
    case Kind::IntegerAverage:
      return integerAverage(p, position, word, turn);
    case Kind::FloatSum:
      return floatSum(p, position, word, turn);
    case Kind::Product:
      return product(p, position, word, turn);
    case Kind::Extreme:
      return extreme(p, position, word, turn);
    default:
      return draw(p.shared, position, word);
  }
}

}  // namespace detail

template <Kind kKind>
VERIFIABLE_INLINE Block blockAt(const Pattern& pattern, uint64_t block) {
  const uint64_t position = detail::scramble(block, pattern.positionKey);
  return {{detail::wordAt<kKind>(pattern, block, position, 0) ^ pattern.complement,
           detail::wordAt<kKind>(pattern, block, position, 1) ^ pattern.complement}};
}

constexpr Kind kKinds[] = {Kind::Bits,     Kind::WrappingSum, Kind::ScaledSum, Kind::IntegerAverage,
                           Kind::FloatSum, Kind::Product,     Kind::Extreme};

// Calls `visit` with the kind as a compile-time constant.
template <int kIndex = 0, typename Visit>
auto withKind(Kind kind, const Visit& visit) {
  constexpr Kind kCandidate = kKinds[kIndex];
  if constexpr (kIndex + 1 < sizeof kKinds / sizeof kKinds[0]) {
    if (kind != kCandidate) return withKind<kIndex + 1>(kind, visit);
  }
  return visit(std::integral_constant<Kind, kCandidate>{});
}

}  // namespace verifiable
