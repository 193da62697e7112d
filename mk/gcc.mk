# libferry-gcc.so, which takes GCC's offloading calls from libgomp. The work is the core's, in src/gcc.
GCC_LIBRARY := $(BUILD)/lib/libferry-gcc.so
GCC_FORWARDED := $(BUILD)/obj/src/preload/forwarded.s
INSTALL_FILES += $(GCC_LIBRARY)

all: $(GCC_LIBRARY)

$(GCC_FORWARDED): src/preload/gcc.map
	@mkdir -p $(@D)
	grep -oE '\w+;' $< | sed 's/^/forward /' >$@

# No user flags: every process under `ferry run` loads it, so it must not need a sanitizer's runtime.
$(GCC_LIBRARY): src/preload/gcc.c src/preload/gcc.map src/gcc/binding.h $(GCC_FORWARDED)
	@mkdir -p $(@D)
	$(CC) $(FERRY_CPPFLAGS) $(WARNINGS) -O2 -g -fPIC -shared -nostartfiles -Wa,-I$(dir $(GCC_FORWARDED)) $< \
	    -Wl,-soname,$(@F),--version-script=src/preload/gcc.map,-z,defs,-z,nodelete,-z,noseparate-code -o $@

# clang-tidy ignores OpenACC's directives, and takes its header from GCC.
tidy/tests/gcc/%: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS) -idirafter $(shell gcc -print-file-name=include)
tidy/tests/gcc/gpu/%: TIDY_FLAGS += -isystem $(CUDA_INCLUDE)

# `make bench-gcc` times GCC's programs beside libgomp; see docs/benchmarks.md.
.PHONY: bench-gcc bench-gcc-programs
bench-gcc:
	@scripts/setup bench
	@$(MAKE) -s all bench-gcc-programs
	@bench/gcc.py --build $(BUILD) $(ARGS)

bench-gcc-programs: $(addprefix $(BENCH)/gcc/,openmp openacc libgomp-plugin-nvptx.so.1)

$(BENCH)/gcc/openmp $(BENCH)/gcc/openacc: $(BENCH)/gcc/%: bench/gcc/workloads.c bench/gcc/fortran.F90 $(BENCH)/rounds.o $(BENCH_HEADERS)
	@mkdir -p $(@D)
	gfortran-12 -O2 -g -D_GNU_SOURCE -fopenmp -f$* -foffload=disable $(BENCH_ALIGNMENT) $(filter-out %.h,$^) -o $@

$(BENCH)/gcc/libgomp-plugin-nvptx.so.1: bench/gcc/peer.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -fPIC -shared $(WARNINGS) $< -o $@
