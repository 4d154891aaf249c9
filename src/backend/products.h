// Large matrix products on a stream of their own. Each is checked exactly; doc/contributing/probes.md says how.
#pragma once

#include <cstdint>
#include <optional>

namespace busbar {

constexpr int kMatrixSide = 8192;
constexpr double kOperationsOfProduct = 2.0 * kMatrixSide * kMatrixSide * kMatrixSide;

struct WrongProduct {
  uint64_t number = 0;  // from 1
  int column = 0;
  int row = -1;  // -1 if the column's sum was wrong, but each element was right when it was read again
  float expected = 0;
  float found = 0;
};

// For one thread at a time.
class Products {
 public:
  static constexpr int kMostQueued = 8;

  virtual ~Products() = default;

  virtual void enqueue() = 0;
  // The seconds that the oldest one took, without its check, once that check has run. It never waits.
  virtual std::optional<double> takeOldest() = 0;
  // The first that was wrong, of those that were taken.
  virtual std::optional<WrongProduct> firstWrong() const = 0;
};

}  // namespace busbar
