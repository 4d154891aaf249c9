// All that depends on the version of NCCL's host API. Functions newer than 2.18 are looked up at run time, so one
// build starts with any library and uses what that library has.
#pragma once

#include <dlfcn.h>
#include <nccl.h>

#include <optional>

#include "model/options.h"

namespace busbar {

template <typename Function>
Function* findNcclFunction(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

// Each function is null if the library lacks it.
struct NcclApi {
  using Rooted = ncclResult_t(const void*, void*, size_t, ncclDataType_t, int, ncclComm_t, cudaStream_t);
  template <typename Function>
  struct Optional {
    Function* call;
    explicit Optional(const char* name) : call(findNcclFunction<Function>(name)) {}
  };

  Optional<ncclResult_t(void**, size_t)> memAlloc{"ncclMemAlloc"};
  Optional<ncclResult_t(void*)> memFree{"ncclMemFree"};
  Optional<ncclResult_t(ncclComm_t, void*, size_t, void**)> commRegister{"ncclCommRegister"};
  Optional<ncclResult_t(ncclComm_t, void*)> commDeregister{"ncclCommDeregister"};
  Optional<ncclResult_t(ncclComm_t, void*, size_t, void**, int)> windowRegister{"ncclCommWindowRegister"};
  Optional<ncclResult_t(ncclComm_t, void*)> windowDeregister{"ncclCommWindowDeregister"};
  Optional<ncclResult_t(const void*, void*, size_t, ncclDataType_t, ncclComm_t, cudaStream_t)> allToAll{"ncclAlltoAll"};
  Optional<Rooted> gather{"ncclGather"};
  Optional<Rooted> scatter{"ncclScatter"};

  static constexpr int kHeaders = NCCL_VERSION_CODE;
  static constexpr int kSymmetricWindow = 1;
  int library = 0;

  static const NcclApi& get();

  bool hasFp8() const { return library >= 22400; }
  // Throws if an option needs what the headers or the library lack.
  void require(const Options& options) const;
  static ncclConfig_t configure(const Options& options, int maxPeers);
};

ncclDataType_t toNccl(DataType type);

}  // namespace busbar
