# make sanitize, make fuzz and make tidy. They need clang, and the first two build the host backend alone.
SANITIZED := build-sanitized
# NVML is called without its header, through types that match its own in layout but not in name.
SANITIZERS := -fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all
# A count of inputs makes a run that can be repeated. A run by the clock goes on from the corpus of earlier ones.
ifdef FUZZ_INPUTS
  FUZZ_SEED ?= 1
  FUZZ_LIMIT := -runs=$(FUZZ_INPUTS) -reload=0
  CORPUS := $(SANITIZED)/counted-corpus
else
  # 0 chooses a new seed each time.
  FUZZ_SEED ?= 0
  FUZZ_LIMIT := -max_total_time=$(or $(FUZZ_SECONDS),60)
  CORPUS := $(SANITIZED)/corpus
endif
FUZZED := options size split matrix record topology

.PHONY: sanitized-build sanitize fuzz tidy
sanitized-build:
	$(Q)$(MAKE) --no-print-directory BUILDDIR=$(SANITIZED) CUDA=0 MPI=0 CXX=clang++ LDFLAGS='$(SANITIZERS)' \
	  CXXFLAGS='-O0 -gline-tables-only $(SANITIZERS)' COVERAGE=-fsanitize=fuzzer-no-link \
	  $(SANITIZED)/tests/unit_tests $(SANITIZED)/tests/fuzzer

# Optimising under the sanitizers more than doubles the time to compile, which only these units win back.
BUSY_UNITS := verifiable src/backend/host $(addprefix src/cluster/,blame checks judge model stages stages/pairing) tests/worlds
$(BUSY_UNITS:%=$(SANITIZED)/obj/%.o): private UNIT_FLAGS += -O1

# These repeat, thousands of times, code that other tests run too. Under the sanitizers they would take minutes.
REPETITIVE := *AreExactInRingTreeAndRandomOrder*:*In500Orders*:*AfterAnyRound:*NeverDoesBetterFor*:*AtTheLargestSize*
REPETITIVE := $(REPETITIVE):*Mostly*:*IsNeverBlamed:*PassHealthyCables*:*HideNoHostOfOneRail*
# In two halves, which can run side by side.
sanitize: sanitize-0 sanitize-1
sanitize-%: sanitized-build
	GTEST_TOTAL_SHARDS=2 GTEST_SHARD_INDEX=$* $(SANITIZED)/tests/unit_tests --gtest_brief=1 --gtest_filter='-$(REPETITIVE)'

# Only the parsers' units report coverage, which would slow the others' tests.
$(addprefix $(OBJ)/src/,cli.o util.o collectives.o cluster.o cluster/record.o cluster/topology_files.o): private UNIT_FLAGS = $(COVERAGE)
$(TESTS)/fuzzer: $(OBJ)/tests/fuzz.o $(ARCHIVES)
	$(call announce,Linking)
	$(Q)$(LINK) -fsanitize=fuzzer $^ $(LIBRARIES) -o $@

fuzz: $(FUZZED:%=fuzz-%)
fuzz-%: sanitized-build
	$(Q)$(if $(FUZZ_INPUTS),rm -rf $(CORPUS)/$* &&) mkdir -p $(CORPUS)/$*
	$(Q)FUZZED=$* $(SANITIZED)/tests/fuzzer $(FUZZ_LIMIT) -seed=$(FUZZ_SEED) -timeout=20 \
	  -verbosity=0 -print_funcs=0 -print_final_stats=1 \
	  -dict=tests/fuzz/words.dict -artifact_prefix=$(SANITIZED)/ $(CORPUS)/$* $(wildcard tests/fuzz/$*) \
	  2>$(SANITIZED)/$*.log || { cat $(SANITIZED)/$*.log; false; }
	@echo "Fuzzed $*: $$(sed -n 's/^stat::number_of_executed_units: *//p' $(SANITIZED)/$*.log) inputs"

TIDIED := $(addprefix tests/,support preload/eight_gpus gpu bench faulty worlds simulation fuzz) $(UNIT_TESTS) $(UNITS) src/backend/nccl src/backend/cuda src/backend/no_nccl src/vendor/amd \
  verifiable
tidy: $(TIDIED:%=$(OBJ)/%.tidy) $(NCCL_INCLUDE)
	$(Q)clang-tidy --quiet --extra-arg=-fno-caret-diagnostics src/apps/*.cc tests/mpi_abi_check.cc -- $(CXXSTD) -Isrc -DBUSBAR_COLLECTIVE_NAME='""' \
	  $(patsubst -I%,-isystem %,$(filter -I%,$(shell mpicxx.mpich -show)))
$(OBJ)/%.tidy: $(OBJ)/%.unit.cc $(NCCL_INCLUDE)
	$(Q)clang-tidy --quiet --extra-arg=-fno-caret-diagnostics --config-file=.clang-tidy $< -- $(CXXSTD) -I. -Isrc $(CUDA_INCLUDES) -DBUSBAR_MPI_LIBRARY='""'
