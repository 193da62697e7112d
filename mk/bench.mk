# `make bench ARGS='present mapper*'` times Ferry beside LLVM's runtimes; see docs/benchmarks.md.
BENCH := $(BUILD)/bench
BENCH_CLANGS := 14 15 19 22
# Aligned loops, so that where a kernel happens to land does not decide its speed.
# For the CPU only: PTX has no way to ask for it.
BENCH_ALIGNMENT := -falign-loops=64 -falign-functions=64
BENCH_FLAGS := -O2 -g -D_GNU_SOURCE -fopenmp-version=51 -Wall -Wextra $(if $(WERROR),-Werror)
BENCH_HEADERS := $(wildcard bench/workloads/*.h)
benchSources = $(patsubst %,bench/workloads/%.c,$(1))

# A CPU image that has a `parallel` in any kernel may cost more to enter, so such kernels have a program of their own.
BENCH_PROGRAMS := plain interfaces parallel unified tool shapes
BENCH_FILES_plain := arrays regions threads table scattered structs transfers allocation loading
BENCH_FILES_interfaces := counters copies tasks indirect interop
BENCH_FILES_parallel := counters parallel
BENCH_FILES_unified := counters unified
BENCH_FLAGS_unified := -DREQUIRE_UNIFIED_MEMORY
BENCH_FILES_tool := arrays tool
BENCH_FILES_shapes := counters shapes

.PHONY: bench bench-programs
bench:
	@scripts/setup bench
	@$(MAKE) -s all bench-programs
	@bench/cpu.py --build $(BUILD) $(ARGS)

bench-programs: $(foreach clang,$(BENCH_CLANGS),$(addprefix $(BENCH)/clang-$(clang)/, \
                    $(BENCH_PROGRAMS) one-region offload-library.so host-library.so)) $(BENCH)/clang-22/fortran

# Every side is timed by the same machine code.
$(BENCH)/rounds.o: bench/workloads/rounds.c $(BENCH_HEADERS)
	@mkdir -p $(@D)
	$(CC) -O2 -g -D_GNU_SOURCE -fPIC $(WARNINGS) -c $< -o $@

define benchProgramRule
$(BENCH)/clang-%/$(1): $(call benchSources,runtime $(BENCH_FILES_$(1))) $(BENCH)/rounds.o $(BENCH_HEADERS)
	@mkdir -p $$(@D)
	scripts/ompcc $$* cpu $(BENCH_FLAGS) $(BENCH_ALIGNMENT) $(BENCH_FLAGS_$(1)) $$(filter-out %.h,$$^) -o $$@
endef
$(foreach program,$(BENCH_PROGRAMS),$(eval $(call benchProgramRule,$(program))))

$(BENCH)/clang-22/%.o: bench/workloads/%.c $(BENCH_HEADERS)
	@mkdir -p $(@D)
	scripts/ompcc 22 cpu $(BENCH_FLAGS) $(BENCH_ALIGNMENT) -c $< -o $@

# Only Ferry can run flang's kernels on the CPU, so the program links against it.
$(BENCH)/clang-22/fortran: bench/workloads/fortran.f90 $(patsubst %,$(BENCH)/clang-22/%.o,fortran runtime arrays regions) \
                           $(BENCH)/rounds.o | all
	BUILD=$(BUILD) scripts/ompcc 22 cpu -O2 -fopenmp-version=52 -fdo-concurrent-to-openmp=device -module-dir $(@D) $^ -o $@

$(BENCH)/clang-%/one-region: bench/workloads/one_region.c
	@mkdir -p $(@D)
	scripts/ompcc $* cpu $(BENCH_FLAGS) $(BENCH_ALIGNMENT) $< -o $@

$(BENCH)/clang-%/offload-library.so: bench/workloads/library.c
	@mkdir -p $(@D)
	scripts/ompcc $* cpu $(BENCH_FLAGS) $(BENCH_ALIGNMENT) -fPIC -shared $< -o $@

$(BENCH)/clang-%/host-library.so: bench/workloads/library.c
	@mkdir -p $(@D)
	clang-$* -O2 -fPIC -shared $< -o $@

.PHONY: paced-driver
paced-driver: $(BENCH)/paced/libcuda.so.1
$(BENCH)/paced/libcuda.so.1: $(wildcard bench/paced/*.c)
	@mkdir -p $(@D)
	$(CC) -O2 -g -D_GNU_SOURCE -fPIC -shared -Wall -Wextra -Wno-unused-parameter $(if $(WERROR),-Werror) -isystem $(CUDA_INCLUDE) $^ -o $@

tidy/bench/paced/%: TIDY_FLAGS += -isystem $(CUDA_INCLUDE)
