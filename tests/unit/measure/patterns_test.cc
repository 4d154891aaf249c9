// Seeded property tests of the guarantees in doc/contributing/data-patterns.md.
#include <algorithm>
#include <cmath>
#include <cstring>
#include <random>

#include "backend/host/arithmetic.h"
#include "tests/support/reductions.h"
#include "verifiable/floats.h"
#include "verifiable/host.h"

namespace busbar::test {
namespace {

using verifiable::Pattern;
using verifiable::Reduction;
using Bytes = std::vector<char>;

Bytes generate(const Pattern& pattern, size_t bytes, uint64_t origin) {
  Bytes data(bytes);
  fillOnHost({data.data(), bytes, origin}, pattern);
  return data;
}

uint64_t countWrong(Bytes data, const Pattern& pattern, uint64_t origin) {
  verifiable::Tally tally{};
  checkOnHost({data.data(), data.size(), origin}, pattern, tally);
  return tally.wrong;
}

// A stretch of a reduction's buffers, with the arithmetic of the element type.
struct Stretch {
  Reduction reduction;
  size_t bytes;
  uint64_t origin;
  Reducer reducer{reduction.type, reduction.op, reduction.ranks};
  size_t count = bytes / sizeOf(reduction.type);

  Bytes input(int rank) const { return generate(inputPattern(reduction, rank), bytes, origin); }
  Bytes term(int rank) const {
    Bytes loaded(bytes);
    reducer.load(loaded.data(), input(rank).data(), count, rank);
    return loaded;
  }
  Bytes combine(Bytes a, const Bytes& b) const {
    reducer.combine(a.data(), b.data(), count);
    return a;
  }
  uint64_t wrongIn(const Bytes& total) const {
    Bytes output(bytes);
    reducer.store(output.data(), total.data(), count);
    return countWrong(output, resultPattern(reduction), origin);
  }
};

class Patterns : public ForEveryTypeAndOp {
 protected:
  // Round each limit of a type's capacity, and some at random.
  std::vector<int> rankCounts(int most) {
    std::vector<int> counts{1,  2,  3,   4,   5,   7,   8,   15,  16,  31,  42,   43,
                            64, 89, 127, 128, 129, 255, 256, 341, 342, 512, 1023, 1024};
    for (const int large :
         {static_cast<int>(1025 + random_() % 4000), 23171 + static_cast<int>(random_() % 9000), 65536})
      counts.push_back(large);
    counts.erase(std::remove_if(counts.begin(), counts.end(), [&](int count) { return count > most; }), counts.end());
    return counts;
  }
  Stretch stretch(int ranks, size_t bytes) {
    return {reduction(ranks, random_()), bytes, random_() % (uint64_t{1} << 34) * 16};
  }

  std::mt19937_64 random_{static_cast<uint64_t>(GetParam().type) * 6 + static_cast<uint64_t>(GetParam().op)};
};
FOR_EVERY_TYPE_AND_OP(Patterns);

TEST_P(Patterns, AreExactInRingTreeAndRandomOrder) {
  for (const int ranks : rankCounts(verifiable::kMaxRanks)) {
    const Stretch s = stretch(ranks, ranks > 1024 ? 16 : 64);
    std::vector<Bytes> terms(ranks);
    for (int rank = 0; rank < ranks; ++rank) terms[rank] = s.term(rank);
    const auto reduce = [&](const std::function<size_t(size_t last)>& partnerOfLast) {
      std::vector<Bytes> left = terms;
      for (size_t last = left.size() - 1; last > 0; --last)
        s.reducer.combine(left[partnerOfLast(last)].data(), left[last].data(), s.count);
      return s.wrongIn(left[0]);
    };
    std::rotate(terms.begin(), terms.begin() + static_cast<int>(random_() % ranks), terms.end());
    ASSERT_EQ(reduce([](size_t last) { return last - 1; }), 0U) << "ring of " << ranks;
    ASSERT_EQ(reduce([](size_t last) { return (last - 1) / 2; }), 0U) << "tree of " << ranks;
    std::shuffle(terms.begin(), terms.end(), random_);
    ASSERT_EQ(reduce([&](size_t last) { return random_() % last; }), 0U) << "random order of " << ranks;
  }
}

class WidenedSums : public Patterns {};
FOR_EACH_PAIR_WHERE(WidenedSums,
                    pair.op == ReduceOp::Avg || (pair.op == ReduceOp::Sum && verifiable::info(pair.type).isFloat()));

// As NVLS and the symmetric kernels do: sum first, then scale by 1/n as the accumulator's type holds it.
TEST_P(WidenedSums, AreExactInAWiderAccumulator) {
  const auto [type, op] = GetParam();
  for (const int ranks : rankCounts(40000)) {
    const Stretch s = stretch(ranks, 32);
    std::vector<long double> sums(s.count);
    for (int rank = 0; rank < ranks; ++rank) {
      const Pattern input = inputPattern(s.reduction, rank);
      for (size_t i = 0; i < s.count; ++i) {
        const uint64_t bits = elementAt(input, s.origin + i * elementBytes());
        const int spare = 64 - info(type).bits();
        sums[i] += info(type).isFloat()  ? static_cast<long double>(decodeFloat(type, bits))
                   : info(type).isSigned ? static_cast<long double>(static_cast<int64_t>(bits << spare) >> spare)
                                         : static_cast<long double>(bits);
      }
    }
    for (const DataType wide :
         {type, type == DataType::Double ? type : DataType::Float, isFp8(type) ? DataType::Half : type}) {
      Bytes output(s.bytes);
      for (size_t i = 0; i < s.count; ++i) {
        const double scale = op == ReduceOp::Avg && info(type).isFloat() ? roundTo(wide, 1.0 / ranks) : 1;
        const long double quotient = sums[i] / ranks;
        const uint64_t bits = info(type).isFloat() ? encodeFloat(type, static_cast<double>(sums[i]) * scale)
                              : quotient < 0       ? static_cast<uint64_t>(static_cast<int64_t>(quotient))
                                                   : static_cast<uint64_t>(quotient);
        std::memcpy(&output[i * elementBytes()], &bits, elementBytes());
      }
      ASSERT_EQ(countWrong(output, resultPattern(s.reduction), s.origin), 0U) << ranks << " ranks in " << name(wide);
    }
  }
}

TEST_P(Patterns, CatchEachDroppedOrDoubledRankWithinTheStatedLength) {
  const bool doublingShows = GetParam().op != ReduceOp::Max && GetParam().op != ReduceOp::Min;
  for (const int ranks : rankCounts(342)) {
    const uint64_t length = elementsToCatchAnyRank(reduction(ranks));
    if (ranks == 1 || length == 0) continue;
    Stretch s = stretch(ranks, std::max<size_t>(length * elementBytes(), 16));
    std::vector<Bytes> terms(ranks);
    for (int rank = 0; rank < ranks; ++rank) terms[rank] = s.term(rank);
    std::vector<Bytes> fromHere = terms;
    for (int rank = ranks - 2; rank >= 0; --rank) fromHere[rank] = s.combine(terms[rank], fromHere[rank + 1]);
    Bytes before;
    for (int rank = 0; rank < ranks; ++rank) {
      const Bytes without = rank == 0           ? fromHere[1]
                            : rank == ranks - 1 ? before
                                                : s.combine(before, fromHere[rank + 1]);
      ASSERT_GT(s.wrongIn(without), 0U) << "rank " << rank << " of " << ranks << " dropped";
      ASSERT_TRUE(!doublingShows || s.wrongIn(s.combine(fromHere[0], terms[rank])) > 0)
          << "rank " << rank << " of " << ranks << " doubled";
      before = rank == 0 ? terms[0] : s.combine(before, terms[rank]);
    }
  }
}

class LargestJobs : public Patterns {};
FOR_EACH_PAIR_WHERE(LargestJobs,
                    verifiable::elementsToCatchAnyRank({pair.type, pair.op, verifiable::kMaxRanks, 0}) > 0);

// Reducing 65,536 ranks over a whole period would take hours, so this finds one block in which the rank has its turn.
TEST_P(LargestJobs, CatchADroppedRankAtTheLargestSize) {
  const Reduction large = reduction(verifiable::kMaxRanks, random_());
  const uint64_t length = elementsToCatchAnyRank(large);
  const int dropped = 1 + static_cast<int>(random_() % (large.ranks - 1));
  const Pattern input = inputPattern(large, dropped);
  uint64_t block = 0;
  const bool everyRankCounts = length * elementBytes() <= 16;
  while (!everyRankCounts && (turnAt(input, block).word[0] | turnAt(input, block).word[1]) == 0) ++block;
  ASSERT_LT(block * 16, length * elementBytes());
  const Stretch s{large, 16, block * 16};
  Bytes total = s.term(0);
  for (int rank = 1; rank < large.ranks; ++rank) total = rank == dropped ? total : s.combine(total, s.term(rank));
  EXPECT_GT(s.wrongIn(total), 0U);
  EXPECT_EQ(s.wrongIn(s.combine(total, s.term(dropped))), 0U);
}

TEST_P(Patterns, CatchMovedChunksAndOldSeeds) {
  for (const int ranks : rankCounts(verifiable::kMaxRanks)) {
    const Stretch s = stretch(ranks, 64 * elementBytes());
    if (elementsToCatchAnyRank(s.reduction) == 0) continue;
    const Pattern result = resultPattern(s.reduction);
    for (const uint64_t distance :
         {uint64_t{16}, uint64_t{4096}, uint64_t{1} << 20, uint64_t{1} << 32, uint64_t{1} << 36}) {
      ASSERT_GT(countWrong(generate(result, s.bytes, s.origin + distance), result, s.origin), 8U)
          << ranks << " ranks, " << distance;
    }
    Bytes shifted = generate(result, s.bytes + 16, s.origin);
    shifted.erase(shifted.begin(), shifted.begin() + static_cast<int>(elementBytes()));
    ASSERT_GT(countWrong(shifted, result, s.origin), 8U) << ranks << " ranks, shifted by one";
    const Pattern next = resultPattern(reduction(ranks, s.reduction.seed + 1));
    ASSERT_GT(countWrong(generate(result, s.bytes, s.origin), next, s.origin), 8U) << ranks << " ranks, old seed";
  }
}

TEST_P(Patterns, PoisonIsWrongInEveryElement) {
  for (const int ranks : rankCounts(verifiable::kMaxRanks)) {
    const Stretch s = stretch(ranks, 1000 * elementBytes());
    const Pattern result = resultPattern(s.reduction);
    ASSERT_EQ(countWrong(generate(poison(result), s.bytes, s.origin), result, s.origin), s.count) << ranks;
  }
}

TEST(PatternLimits, TheAverageLapsesOnlyWhereItIsAlwaysZero) {
  const auto lapses = [](DataType type, int ranks) {
    return verifiable::elementsToCatchAnyRank({type, ReduceOp::Avg, ranks, 0}) == 0;
  };
  for (const auto& [type, first] : {std::pair{DataType::Int8, 129}, {DataType::Uint8, 256}, {DataType::F8E4M3, 1024}}) {
    EXPECT_FALSE(lapses(type, first - 1));
    EXPECT_TRUE(lapses(type, first));
  }
  for (const DataType type : {DataType::F8E5M2, DataType::Half, DataType::Int32})
    EXPECT_FALSE(lapses(type, verifiable::kMaxRanks));
}

TEST(PatternLimits, RanksOutOfRangeAreRefused) {
  EXPECT_THROW(verifiable::resultPattern({DataType::Float, ReduceOp::Sum, 65537, 0}), std::out_of_range);
  EXPECT_THROW(verifiable::inputPattern({DataType::Float, ReduceOp::Sum, 4, 0}, 4), std::out_of_range);
}

TEST(CopyPattern, DiffersBetweenRanksAndUsesEveryBit) {
  const Pattern pattern = copyPattern(DataType::Uint64, 7);
  EXPECT_EQ(countWrong(generate(pattern, 800, verifiable::copyOrigin(1)), pattern, verifiable::copyOrigin(2)), 100U);
  for (int bit = 0; bit < 64; ++bit) {
    uint64_t ones = 0;
    for (uint64_t i = 0; i < 4000; ++i) ones += (elementAt(pattern, 8 * i) >> bit) & 1;
    EXPECT_NEAR(static_cast<double>(ones), 2000, 150) << "bit " << bit;
  }
}

TEST(Floats, MatchKnownValuesAndRoundTrip) {
  EXPECT_EQ(encodeFloat(DataType::Half, 65504), 0x7bffU);
  EXPECT_EQ(encodeFloat(DataType::Half, 65520), 0x7c00U);
  EXPECT_EQ(encodeFloat(DataType::Half, 2049), encodeFloat(DataType::Half, 2048));
  EXPECT_EQ(encodeFloat(DataType::Half, 2051), encodeFloat(DataType::Half, 2052));
  EXPECT_EQ(encodeFloat(DataType::Bfloat16, -1), 0xbf80U);
  EXPECT_EQ(encodeFloat(DataType::F8E4M3, 1e9), 0x7eU);
  EXPECT_EQ(decodeFloat(DataType::F8E4M3, 0x7e), 448);
  EXPECT_EQ(decodeFloat(DataType::F8E5M2, 0x01), 1.0 / 65536);
  EXPECT_EQ(roundTo(DataType::Float, 1.0 / 3), 1.0F / 3);
  for (const DataType type : {DataType::Half, DataType::Bfloat16, DataType::F8E4M3}) {
    for (uint64_t bits = 0; bits >> info(type).bits() == 0; ++bits) {
      const double value = decodeFloat(type, bits);
      ASSERT_TRUE(std::isnan(value) || encodeFloat(type, value) == bits) << name(type) << " " << bits;
    }
  }
}

}  // namespace
}  // namespace busbar::test
