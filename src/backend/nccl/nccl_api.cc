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

void NcclApi::need(bool there, const std::string& what) const {
  if (there) return;
  throw Error(FailureKind::Unavailable, what + ", but the library is " + ncclVersionText(library) +
                                            " and the headers were " + ncclVersionText(kHeaders));
}

void NcclApi::require(const Options& options) const {
  need(library >= 21800, "busbar needs NCCL 2.18");
  if (options.hostRma > 0) need(putSignal.call != nullptr, "-H needs NCCL 2.29");
  if (options.hostRma > 1) need(bothAtLeast(23100), "-H above 1 needs NCCL 2.31");
  if (options.registration == Registration::Local) need(commRegister.call != nullptr, "-R 1 needs NCCL 2.19");
  if (options.registration == Registration::Symmetric) need(windowRegister.call != nullptr, "-R 2 needs NCCL 2.27");
  if (options.ctaPolicy) need(bothAtLeast(22700), "-x needs NCCL 2.27");
  if (options.deviceKernel == 0) return;
  need(bothAtLeast(22800), "-D needs NCCL 2.28");
  // Kernels embed the layout of NCCL's structures. From 2.29 a library serves older kernels, and itself refuses those
  // that it cannot serve.
  need(library == kHeaders || (kHeaders >= 22900 && library > kHeaders), "-D needs the NCCL that it was built with");
}

SignalLimits NcclApi::signalLimits(const Options& options) const {
  constexpr int kSignalsPerContext = 4;
  if (options.hostRma == 0 || !bothAtLeast(23100)) return {};
  return {options.hostRma, kSignalsPerContext};
}

ncclConfig_t NcclApi::configure([[maybe_unused]] const Options& options,
                                [[maybe_unused]] const CommunicatorSpec& spec) const {
  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  // An older library reads only the members that it knows.
#if NCCL_VERSION_CODE >= 22700
  if (options.ctaPolicy) config.CTAPolicy = *options.ctaPolicy;
#endif
#if NCCL_VERSION_CODE >= 22800
  config.nvlinkCentricSched = 1;
  if (spec.channelsPerNetworkPeer > 0) config.nChannelsPerNetPeer = spec.channelsPerNetworkPeer;
#endif
#if NCCL_VERSION_CODE >= 23000
  if (spec.maxPeers > 0) config.maxP2pPeers = spec.maxPeers;
#endif
#if NCCL_VERSION_CODE >= 23100
  if (options.hostRma > 0) {
    config.numRmaCtx = signalLimits(options).contexts;
    config.numRmaSig = signalLimits(options).indexes;
  }
#endif
  // Each channel has connections of its own. NCCL refuses a least number without a greatest.
  if (spec.stripes > 0) config.minCTAs = config.maxCTAs = spec.stripes;
  return config;
}

// DataType follows NCCL's numbering, which lets headers without fp8 drive a library with it.
ncclDataType_t toNccl(DataType type) {
  static_assert(static_cast<int>(DataType::Half) == ncclHalf && static_cast<int>(DataType::Bfloat16) == ncclBfloat16);
  return static_cast<ncclDataType_t>(withoutFnuz(type));
}

}  // namespace busbar
