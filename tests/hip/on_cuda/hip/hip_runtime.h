// HIP's names for CUDA's runtime, so that a HIP build runs on an NVIDIA GPU. doc/contributing/stand-ins.md says what
// that shows.
#pragma once

#include <cuda_runtime.h>

#include <cstdio>
#include <cstdlib>

#define HIP_VERSION 70000000

using hipError_t = cudaError_t;
using hipEvent_t = cudaEvent_t;
using hipFuncAttributes = cudaFuncAttributes;
using hipGraphExec_t = cudaGraphExec_t;
using hipGraph_t = cudaGraph_t;
using hipStream_t = cudaStream_t;

constexpr auto hipErrorNoDevice = cudaErrorNoDevice;
constexpr auto hipErrorNotReady = cudaErrorNotReady;
constexpr auto hipErrorOutOfMemory = cudaErrorMemoryAllocation;
constexpr auto hipDeviceAttributeMemoryClockRate = cudaDevAttrMemoryClockRate;
constexpr auto hipEventDefault = cudaEventDefault;
constexpr auto hipEventDisableTiming = cudaEventDisableTiming;
constexpr auto hipMemcpyDefault = cudaMemcpyDefault;
constexpr auto hipStreamCaptureModeThreadLocal = cudaStreamCaptureModeThreadLocal;
constexpr auto hipStreamNonBlocking = cudaStreamNonBlocking;
constexpr auto hipSuccess = cudaSuccess;
constexpr auto hipMemAttachGlobal = cudaMemAttachGlobal;
constexpr auto hipEventDestroy = cudaEventDestroy;
constexpr auto hipFree = cudaFree;
constexpr auto hipGraphDestroy = cudaGraphDestroy;
constexpr auto hipGraphExecDestroy = cudaGraphExecDestroy;
constexpr auto hipStreamDestroy = cudaStreamDestroy;
constexpr auto hipHostFree = cudaFreeHost;
constexpr auto hipHostMallocDefault = cudaHostAllocDefault;

// CUDA's header has these as macros, and verifiable/gpu_runtime.h defines them anew.
#undef cudaEventDefault
#undef cudaEventDisableTiming
#undef cudaStreamNonBlocking

#define FORWARD_TO_CUDA(name)              \
  template <typename... Arguments>         \
  auto hip##name(Arguments... arguments) { \
    return cuda##name(arguments...);       \
  }
FORWARD_TO_CUDA(EventCreateWithFlags)
FORWARD_TO_CUDA(EventElapsedTime)
FORWARD_TO_CUDA(EventQuery)
FORWARD_TO_CUDA(EventRecord)
FORWARD_TO_CUDA(FuncGetAttributes)
FORWARD_TO_CUDA(GetDeviceCount)
FORWARD_TO_CUDA(GetErrorString)
FORWARD_TO_CUDA(GraphInstantiateWithFlags)
FORWARD_TO_CUDA(GraphLaunch)
FORWARD_TO_CUDA(LaunchHostFunc)
FORWARD_TO_CUDA(LaunchKernel)
FORWARD_TO_CUDA(Malloc)
FORWARD_TO_CUDA(MemGetInfo)
FORWARD_TO_CUDA(MemcpyAsync)
FORWARD_TO_CUDA(MemsetAsync)
FORWARD_TO_CUDA(SetDevice)
FORWARD_TO_CUDA(StreamBeginCapture)
FORWARD_TO_CUDA(StreamCreateWithFlags)
FORWARD_TO_CUDA(StreamEndCapture)
FORWARD_TO_CUDA(StreamQuery)
FORWARD_TO_CUDA(StreamSynchronize)
FORWARD_TO_CUDA(DeviceGetAttribute)
FORWARD_TO_CUDA(DeviceGetPCIBusId)
FORWARD_TO_CUDA(MallocManaged)

struct hipDeviceProp_t : cudaDeviceProp {
  char gcnArchName[256];
};

struct hipUUID {
  char bytes[16];
};

// By default it passes for a GPU with the same fp8 as NVIDIA's.
inline cudaError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int ordinal) {
  const char* asked = std::getenv("STAND_IN_GPU_ARCH");
  std::snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "%s:sramecc+:xnack-",
                asked != nullptr ? asked : "gfx950");
  return cudaGetDeviceProperties(properties, ordinal);
}

// AMD's is 16 hexadecimal digits, as text.
inline cudaError_t hipDeviceGetUuid(hipUUID* uuid, int ordinal) {
  cudaDeviceProp properties{};
  const cudaError_t status = cudaGetDeviceProperties(&properties, ordinal);
  for (int i = 0; i < 16; ++i) uuid->bytes[i] = "0123456789abcdef"[properties.uuid.bytes[i] & 15];
  return status;
}

inline cudaError_t hipRuntimeGetVersion(int* version) {
  *version = HIP_VERSION;
  return cudaSuccess;
}

inline cudaError_t hipExtMallocWithFlags(void** memory, size_t bytes, unsigned /*flags*/) {
  return cudaMalloc(memory, bytes);
}

inline cudaError_t hipHostMalloc(void** memory, size_t bytes, unsigned flags) {
  return cudaHostAlloc(memory, bytes, flags);
}
