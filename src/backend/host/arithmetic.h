// Reductions of CPU memory, computed in the element type as NCCL computes them.
#pragma once

#include <cstddef>

#include "model/options.h"

namespace busbar {

class Reducer {
 public:
  Reducer(DataType type, ReduceOp op, int ranks) : type_(type), op_(op), ranks_(ranks) {}

  // Copies a rank's input, times the scalar of mulsum or of a floating-point average.
  void load(char* to, const char* input, size_t count, int rank) const;
  void combine(char* accumulator, const char* other, size_t count) const;
  // Copies the result, divided if it is an integer average.
  void store(char* output, const char* accumulator, size_t count) const;

 private:
  DataType type_;
  ReduceOp op_;
  int ranks_;
};

}  // namespace busbar
