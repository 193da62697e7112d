# `make gpu-kit` packs tests and the benchmark for a GPU machine that has no compiler; see docs/benchmarks.md.
GPU_ARCH ?= sm_90
# With x86-64 twins of every kernel, the kit runs on a driver double instead of a GPU.
KIT_TWINS ?=
KIT ?= $(BUILD)/gpu-kit
KIT_XZ_LEVEL ?= 6
# Names from tests/programs; by default all that suit a GPU.
KIT_TESTS ?=
# A part adds tests that it builds itself, for $(KIT_TARGETS), to KIT_EXTRA_TESTS. Each passes by exit status 0.
KIT_EXTRA_TESTS +=

KIT_TARGETS := $(if $(KIT_TWINS),cpu+)$(GPU_ARCH)
KIT_OBJECTS := $(BENCH)/$(KIT_TARGETS)
KIT_PROGRAMS := $(KIT_OBJECTS)/gpu $(KIT_OBJECTS)/tool $(if $(filter sm_%,$(GPU_ARCH)),$(KIT_OBJECTS)/limit)
KIT_PROGRAMS += $(if $(KIT_TWINS),,$(KIT_OBJECTS)/kernels-19 $(KIT_OBJECTS)/kernels-22 $(KIT_OBJECTS)/fortran)
KIT_CUDA := $(TOOLCHAINS)/cuda-12
# The programs that flang builds rightly only with Ferry's flags.
KIT_FORTRAN := $(addprefix $(KIT_OBJECTS)/flang-,numbers simd constructs)
KIT_EXTRA_TESTS += $(if $(KIT_TESTS),,$(KIT_FORTRAN))
# GCC's programs are built once for each language, and are their own twins.
KIT_GCC ?= $(filter sm_%,$(GPU_ARCH))
KIT_GCC_TESTS := $(addprefix $(KIT_OBJECTS)/gcc-,constructs-openmp constructs-openacc arrays-openmp arrays-openacc \
    regions-openmp queues-openacc)
KIT_PROGRAMS += $(if $(KIT_GCC),$(KIT_OBJECTS)/gcc-openmp $(KIT_OBJECTS)/gcc-openacc)
KIT_EXTRA_TESTS += $(if $(KIT_GCC),$(if $(KIT_TESTS),,$(KIT_GCC_TESTS)))

.PHONY: gpu-kit pack-gpu-kit
gpu-kit:
	@scripts/setup gpu-kit
	@$(MAKE) -s pack-gpu-kit

pack-gpu-kit: all $(PLUGIN_DIR)/libferry-$(if $(filter sm_%,$(GPU_ARCH)),cuda,amdgpu).so $(KIT_PROGRAMS) $(KIT_EXTRA_TESTS)
	BUILD=$(abspath $(BUILD)) bench/pack_kit.py --build $(BUILD) --targets $(KIT_TARGETS) --objects $(KIT_OBJECTS)/tests --output $(KIT) \
	    --level $(KIT_XZ_LEVEL) --only $(KIT_TESTS) --program $(KIT_PROGRAMS) --test $(KIT_EXTRA_TESTS)

# LLVM 19 ignores cubins from CUDA 13.
$(KIT_OBJECTS)/gpu: $(call benchSources,runtime arrays regions structs transfers gpu steps)
$(KIT_OBJECTS)/tool: $(call benchSources,runtime arrays tool)
$(KIT_OBJECTS)/gpu $(KIT_OBJECTS)/tool: $(BENCH)/rounds.o $(BENCH_HEADERS)
	@mkdir -p $(@D)
	CUDA=12 scripts/ompcc 19 $(KIT_TARGETS) $(BENCH_FLAGS) -g0 $(filter-out %.h,$^) -o $@

$(KIT_OBJECTS)/kernels-22: $(DEVICE_RUNTIME) $(FERRY) | $(CORE)
$(KIT_OBJECTS)/kernels-19 $(KIT_OBJECTS)/kernels-22: $(call benchSources,runtime kernels) $(BENCH)/rounds.o $(BENCH_HEADERS)
	@mkdir -p $(@D)
	BUILD=$(BUILD) scripts/ompcc $(@F:kernels-%=%) $(KIT_TARGETS) $(BENCH_FLAGS) -g0 $(filter %.c %.o,$^) -o $@

$(KIT_FORTRAN): $(KIT_OBJECTS)/flang-%: tests/wrappers/%.f90 $(DEVICE_RUNTIME) $(COMPILE_DATA) $(FERRY) | $(CORE)
	@mkdir -p $(@D)
	BUILD=$(BUILD) scripts/ompcc 22 $(KIT_TARGETS) -O2 -g -fopenmp-version=52 -module-dir $(@D) $< -o $@

$(KIT_OBJECTS)/gcc-openmp $(KIT_OBJECTS)/gcc-openacc: $(KIT_OBJECTS)/gcc-%: bench/gcc/workloads.c bench/gcc/fortran.F90 \
                                                      $(BENCH)/rounds.o $(BENCH_HEADERS)
	@mkdir -p $(@D)
	scripts/gcc-nvptx gfortran -O2 -D_GNU_SOURCE -f$* $(filter-out %.h,$^) -lgomp -o $@

$(filter %/gcc-constructs-openmp %/gcc-constructs-openacc,$(KIT_GCC_TESTS)): tests/gcc/gpu/constructs.c
$(filter %/gcc-arrays-openmp %/gcc-arrays-openacc,$(KIT_GCC_TESTS)): tests/gcc/arrays.F90
$(KIT_OBJECTS)/gcc-regions-openmp: tests/gcc/gpu/regions.c
$(KIT_OBJECTS)/gcc-queues-openacc: tests/gcc/gpu/queues.c $(DRIVER_DIR)/libcuda.so
$(KIT_GCC_TESTS):
	@mkdir -p $@-modules
	scripts/gcc-nvptx $(if $(filter %.F90,$^),gfortran -J$@-modules -foffload-options=-lgfortran,gcc) -O2 -w -D_GNU_SOURCE \
	    -f$(lastword $(subst -, ,$@)) -Itests/programs -isystem $(KIT_CUDA)/include $^ -o $@

$(KIT_OBJECTS)/%.o: bench/workloads/%.c $(BENCH_HEADERS) $(DEVICE_RUNTIME) $(FERRY)
	@mkdir -p $(@D)
	BUILD=$(BUILD) scripts/ompcc 22 $(KIT_TARGETS) $(BENCH_FLAGS) -g0 -c $< -o $@

$(KIT_OBJECTS)/fortran: bench/workloads/fortran.f90 $(patsubst %,$(KIT_OBJECTS)/%.o,fortran runtime arrays regions) \
                        $(BENCH)/rounds.o | $(CORE)
	BUILD=$(BUILD) scripts/ompcc 22 $(KIT_TARGETS) -O2 -fopenmp-version=52 -fdo-concurrent-to-openmp=device \
	    -module-dir $(@D) $^ -o $@

$(KIT_OBJECTS)/kernels.cubin: bench/limit/kernels.c bench/limit/kernels.h
	@mkdir -p $(@D)
	clang-19 --target=nvptx64-nvidia-cuda -march=$(GPU_ARCH) --cuda-path=$(KIT_CUDA) -Wno-unknown-cuda-version \
	    -O2 -S $< -o $@.ptx
	$(KIT_CUDA)/bin/ptxas -arch=$(GPU_ARCH) $@.ptx -o $@

$(KIT_OBJECTS)/kernels.offload: bench/limit/kernels.c $(KIT_OBJECTS)/kernels.cubin
	$(CC) -O2 -fPIC -shared $< -o $@.so
	clang-offload-packager-19 -o $@ --image=file=$@.so,triple=x86_64-pc-linux-gnu \
	    --image=file=$(@D)/kernels.cubin,triple=nvptx64-nvidia-cuda

$(KIT_OBJECTS)/limit: bench/limit/driver.c bench/limit/workloads.c bench/limit/streams.c bench/limit/image.S $(BENCH)/rounds.o \
                      $(wildcard bench/limit/*.h) $(BENCH_HEADERS) $(KIT_OBJECTS)/kernels.$(if $(KIT_TWINS),offload,cubin)
	$(CC) -O2 -g $(WARNINGS) -Wno-missing-field-initializers -isystem $(KIT_CUDA)/include -Wa,-I$(@D) \
	    $(if $(KIT_TWINS),-DOFFLOAD_SECTION) $(filter %.c %.S %.o,$^) -o $@

tidy/bench/limit/%: TIDY_FLAGS += -isystem $(KIT_CUDA)/include
