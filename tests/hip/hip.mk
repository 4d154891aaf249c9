# What can be shown of the HIP build without an AMD GPU.
# doc/contributing/stand-ins.md describes both targets. NCCL stands in for RCCL.
HIP_CHECK := $(CURDIR)/build-hip
STAND_IN_NCCL := $(abspath $(or $(NCCL_HOME),$(patsubst %/include/nccl.h,%,$(call firstPresent,\
  $(addsuffix /include/nccl.h,$(CUDA_HOME) /usr/local/cuda /usr/local /usr)))))
STAND_IN_LIBRARY := $(call firstPresent,$(addsuffix /libnccl.so.2,$(addprefix $(STAND_IN_NCCL)/,lib lib64 lib/*-linux-gnu)))

# $(1) becomes an NCCL_HOME with RCCL's file names.
define standInRccl
	$(if $(STAND_IN_LIBRARY),,$(error NCCL was not found, and must stand in for RCCL. Set NCCL_HOME))
	$(Q)mkdir -p $(1) && ln -sf $(STAND_IN_NCCL)/include/nccl.h $(1)/rccl.h
	$(Q)ln -sf $(STAND_IN_LIBRARY) $(1)/librccl.so && ln -sf $(STAND_IN_LIBRARY) $(1)/libnccl.so.2
endef

$(HIP_CHECK)/rocm/llvm/bin/amdclang++: scripts/install-hip-toolchain
	$< $(HIP_CHECK)/rocm

.PHONY: check-hip hip-on-cuda
# The host code is not optimised, which would double the time.
check-hip: $(HIP_CHECK)/rocm/llvm/bin/amdclang++
	$(call standInRccl,$(HIP_CHECK)/rccl)
	$(Q)cp -p tests/hip/rccl/cuda_runtime.h $(HIP_CHECK)/rccl
	$(Q)cd $(HIP_CHECK)/rccl && for type in fp16 bf16 fp8; do [ -e cuda_$$type.h ] || touch cuda_$$type.h; done
	$(Q)$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) HIP=1 CUDA= HIPCC= CUSTOM_RCCL_LIB= \
	  NAME_SUFFIX= BUILDDIR=build-hip ROCM_PATH=$(HIP_CHECK)/rocm NCCL_HOME=$(HIP_CHECK)/rccl GPU_TARGETS=gfx90a,gfx942 \
	  CXXFLAGS=-O0 build-hip/all_reduce_perf build-hip/cluster_check
	$(Q)tests/hip/check-programs build-hip/all_reduce_perf build-hip/cluster_check

ON_CUDA := $(CURDIR)/build-hip-on-cuda
TOOLKIT := $(abspath $(or $(CUDA_HOME),/usr/local/cuda))
hip-on-cuda:
	$(call standInRccl,$(ON_CUDA)/rccl)
	$(Q)mkdir -p $(ON_CUDA)/rocm/lib && ln -sfn $(CURDIR)/tests/hip/on_cuda $(ON_CUDA)/rocm/include
	$(Q)ln -sf $(call firstPresent,$(TOOLKIT)/lib64/libcudart.so $(TOOLKIT)/lib/libcudart.so) $(ON_CUDA)/rocm/lib/libamdhip64.so
	$(Q)$(MAKE) --no-print-directory HIP=1 BUILDDIR=build-hip-on-cuda ROCM_PATH=$(ON_CUDA)/rocm NCCL_HOME=$(ON_CUDA)/rccl \
	  HIPCC=tests/hip/on_cuda/hipcc GPU_TARGETS=gfx950 CPPFLAGS='-idirafter $(TOOLKIT)/include' \
	  LDFLAGS='-Wl,-rpath,$(TOOLKIT)/lib64:$(TOOLKIT)/lib'

# The tests' program with AMD's options, text and advice. Its own vendor comes before that of the archive.
$(TESTS)/faulty_amd: $(OBJ)/tests/faulty.o $(OBJ)/tests/support.o $(OBJ)/src/vendor/amd.o $(ARCHIVES)
	$(call announce,Linking)
	$(Q)$(LINK) $^ $(LIBRARIES) -o $@
tests: $(TESTS)/faulty_amd
