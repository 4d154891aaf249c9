// The few facts about each MPI family's binary interface that let one executable load either at run time.
// tests/mpi_abi_check.cc holds them to the real mpi.h of both.
#pragma once

#include <cstddef>

namespace busbar {

constexpr int kMpiThreadSerialized = 2;
constexpr int kMpiLongestVersion = 8192;

// Its handles are the addresses of exported objects.
struct OpenMpiAbi {
  using Handle = void*;
  struct Status {
    int source, tag, error, cancelled;
    size_t count;
  };
  static constexpr int kAnySource = -1;
  static constexpr const char* kWorldSymbol = "ompi_mpi_comm_world";
  static constexpr const char* kByteSymbol = "ompi_mpi_byte";
  static constexpr const char* kErrorsReturnSymbol = "ompi_mpi_errors_return";
};

// Also Intel MPI, MVAPICH and Cray MPICH.
struct MpichAbi {
  using Handle = int;
  struct Status {
    int countLow, countHigh, source, tag, error;
  };
  static constexpr int kAnySource = -2;
  static constexpr Handle kWorld = 0x44000000;
  static constexpr Handle kByte = 0x4c00010d;
  static constexpr Handle kErrorsReturn = 0x54000001;
};

}  // namespace busbar
