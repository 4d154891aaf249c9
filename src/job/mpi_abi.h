// The few facts about each MPI family's binary interface that let one executable load either at run time.
// tests/mpi_abi_check.cc holds them to the real mpi.h of both.
#pragma once

#include <cstddef>

// Every function that busbar calls, in terms of a family's Handle and Status.
#define BUSBAR_MPI_FUNCTIONS(X)                                          \
  X(MPI_Init_thread, int(int*, char***, int, int*))                      \
  X(MPI_Finalize, int())                                                 \
  X(MPI_Get_library_version, int(char*, int*))                           \
  X(MPI_Comm_set_errhandler, int(Handle, Handle))                        \
  X(MPI_Comm_rank, int(Handle, int*))                                    \
  X(MPI_Comm_size, int(Handle, int*))                                    \
  X(MPI_Isend, int(const void*, int, Handle, int, int, Handle, Handle*)) \
  X(MPI_Irecv, int(void*, int, Handle, int, int, Handle, Handle*))       \
  X(MPI_Iprobe, int(int, int, Handle, int*, Status*))                    \
  X(MPI_Get_count, int(const Status*, Handle, int*))                     \
  X(MPI_Test, int(Handle*, int*, Status*))                               \
  X(MPI_Ibarrier, int(Handle, Handle*))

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
