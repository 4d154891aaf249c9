# make check-image builds the container image over a stand-in base and runs it.
# doc/contributing/stand-ins.md says what that shows.
.PHONY: check-image
check-image:
	$(Q)tests/image/check '$(CUDA_HOME)' '$(NCCL_HEADER)' '$(NCCL_LIBRARY)' $(or $(MPI_FAMILY),openmpi mpich)
