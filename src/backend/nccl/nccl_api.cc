#include "backend/nccl/nccl_api.h"

#include "backend/nccl/status.h"
#include "model/run_info.h"
#include "util/text.h"

static_assert(NCCL_VERSION_CODE >= 21800, "busbar needs NCCL 2.18 or later");

namespace busbar {

const NcclApi& NcclApi::get() {
  static const NcclApi api = [] {
    NcclApi found;
    checkNccl(ncclGetVersion(&found.library), "ncclGetVersion");
    return found;
  }();
  return api;
}

void NcclApi::require(const Options& options) const {
  const auto need = [&](bool wanted, bool there, const std::string& what) {
    if (!wanted || there) return;
    throw Error(kExitUnavailable, what + ", but the library is " + ncclVersionText(library) + " and the headers were " +
                                      ncclVersionText(kHeaders));
  };
  need(options.registration == Registration::Local, commRegister.call != nullptr, "-R 1 needs NCCL 2.19");
  need(options.registration == Registration::Symmetric, windowRegister.call != nullptr, "-R 2 needs NCCL 2.27");
  need(options.ctaPolicy.has_value(), std::min(library, kHeaders) >= 22700, "-x needs NCCL 2.27");
  need(options.deviceKernel != 0, std::min(library, kHeaders) >= 22800, "-D needs NCCL 2.28");
  // Kernels embed the layout of NCCL's structures. From 2.29 a library serves older kernels, and itself refuses those
  // that it cannot serve.
  need(options.deviceKernel != 0, library == kHeaders || (kHeaders >= 22900 && library > kHeaders),
       "-D needs the NCCL that it was built with");
}

ncclConfig_t NcclApi::configure([[maybe_unused]] const Options& options, [[maybe_unused]] int maxPeers) {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  // An older library reads only the members that it knows.
#if NCCL_VERSION_CODE >= 22700
  if (options.ctaPolicy) config.CTAPolicy = *options.ctaPolicy;
#endif
#if NCCL_VERSION_CODE >= 22800
  config.nvlinkCentricSched = 1;
#endif
#if NCCL_VERSION_CODE >= 23000
  if (maxPeers > 0) config.maxP2pPeers = maxPeers;
#endif
  return config;
}

// DataType follows NCCL's numbering, which lets headers without fp8 drive a library with it.
ncclDataType_t toNccl(DataType type) {
  static_assert(static_cast<int>(DataType::Half) == ncclHalf && static_cast<int>(DataType::Bfloat16) == ncclBfloat16);
  return static_cast<ncclDataType_t>(type);
}

}  // namespace busbar
