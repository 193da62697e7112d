# The GPU device runtime, as bitcode for each vendor. `ferry flags` points the compilers at it.
DEVICE_TOOLS ?= /usr/lib/llvm-22/bin
DEVICE_TRIPLES := nvptx64-nvidia-cuda amdgcn-amd-amdhsa
DEVICE_CFLAGS := -std=gnu11 -O2 -ffreestanding -fno-builtin -nogpulib -flto -fvisibility=hidden -fconvergent-functions \
                 -Isrc $(filter-out -Wmissing-prototypes,$(WARNINGS))
DEVICE_UNITS := $(basename $(notdir $(wildcard src/devicertl/gpu/*.c)))
FORTRAN_UNITS := $(patsubst src/devicertl/%.c,%,$(wildcard src/devicertl/fortran/*.c))
DEVICE_UNITS += $(FORTRAN_UNITS)
AMD_ONLY_UNITS := heap print debug
# These are called seldom or are large, so they are linked once and not copied into each file.
LIBRARY_UNITS := libc stop records stdio strings cxx maths bessel complex $(FORTRAN_UNITS)

nvidiaObjects = $(patsubst %,$(BUILD)/obj/nvptx64-nvidia-cuda/%.bc,$(filter-out $(AMD_ONLY_UNITS) $(1),$(DEVICE_UNITS)))
amdObjects = $(patsubst %,$(BUILD)/obj/amdgcn-amd-amdhsa/%.bc,$(filter-out $(1),$(DEVICE_UNITS)))
NVIDIA_RUNTIME := $(PLUGIN_DIR)/nvptx64-nvidia-cuda
AMD_RUNTIME := $(PLUGIN_DIR)/amdgcn-amd-amdhsa
CPU_RUNTIME := $(PLUGIN_DIR)/x86_64-pc-linux-gnu
DEVICE_FILES := libompdevice.a kernel.bc
DEVICE_RUNTIME := $(addprefix $(NVIDIA_RUNTIME)/,$(DEVICE_FILES) libomptarget-nvptx.bc layout.bc) \
                  $(addprefix $(AMD_RUNTIME)/,$(DEVICE_FILES) debug.bc) $(CPU_RUNTIME)/flang.bc

.PHONY: device-runtime
# Sanitizers do not apply to bitcode, so their trees would only repeat the work.
all: $(if $(SANITIZE),,device-runtime)
ifeq ($(words $(wildcard $(addprefix $(DEVICE_TOOLS)/,clang llvm-link llvm-ar opt))),4)
device-runtime: $(DEVICE_RUNTIME)
INSTALL_FILES += $(DEVICE_RUNTIME)
else
device-runtime:
	@echo "skipping the GPU device runtime: it needs clang-22 and llvm-22 in $(DEVICE_TOOLS) (DEVICE_TOOLS)"
endif

compileForDevice = mkdir -p $(@D) && $(DEVICE_TOOLS)/clang --target=$(1) $(DEVICE_CFLAGS) -MMD -MP -c $< -o $@
define DEVICE_RULE
$(BUILD)/obj/$(1)/%.bc: src/devicertl/gpu/%.c
	$$(call compileForDevice,$(1))
$(BUILD)/obj/$(1)/fortran/%.bc: src/devicertl/fortran/%.c
	$$(call compileForDevice,$(1))
$(BUILD)/obj/$(1)/proof.bc: DEVICE_CFLAGS += -Xclang -disable-llvm-passes
$(PLUGIN_DIR)/$(1)/%.bc: $(BUILD)/obj/$(1)/%.bc
	install -D -m 644 $$< $$@
endef
$(foreach triple,$(DEVICE_TRIPLES),$(eval $(call DEVICE_RULE,$(triple))))
# Otherwise clang takes the PTX version from whichever CUDA is installed, and one too old if there is none.
$(BUILD)/obj/nvptx64-nvidia-cuda/%.bc: DEVICE_CFLAGS += --cuda-feature=+ptx63
$(BUILD)/obj/amdgcn-amd-amdhsa/%.bc: DEVICE_CFLAGS += -Xclang -mcode-object-version=none

$(NVIDIA_RUNTIME)/libompdevice.a: $(call nvidiaObjects)
$(AMD_RUNTIME)/libompdevice.a: $(call amdObjects,debug)
$(PLUGIN_DIR)/%/libompdevice.a:
	@mkdir -p $(@D)
	rm -f $@ && $(DEVICE_TOOLS)/llvm-ar rcs $@ $^

# Without link-time optimisation, the compiler copies from this file into every translation unit. So it holds
# only code that is always inlined.
$(NVIDIA_RUNTIME)/libomptarget-nvptx.bc: $(call nvidiaObjects,state defaults memory tasks subteam copyprivate atomics $(LIBRARY_UNITS))
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/llvm-link $^ -o $@

# An empty module. The link takes its data layout from the first file that has no summary, and libdevice has an old one.
$(NVIDIA_RUNTIME)/layout.bc:
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/clang --target=nvptx64-nvidia-cuda -nogpulib -emit-llvm -c -x c /dev/null -o $@

$(CPU_RUNTIME)/flang.bc: src/devicertl/cpu/bitcode/loops.c src/devicertl/bodyloops.h src/devicertl/schedule.h
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/clang -std=gnu11 -O2 -fPIC -Isrc $(filter-out -Wmissing-prototypes,$(WARNINGS)) -emit-llvm -c $< -o $@

# The same C for the host, over the simulator's intrinsics.
SIMULATED := $(BUILD)/tests/devicertl
SIMULATED_UNITS := $(filter-out ompx groupprivate proof defaults debug $(LIBRARY_UNITS),$(DEVICE_UNITS)) stop records
SIMULATED_FLAGS := -std=gnu11 -O1 -g -Isrc -Itests/devicertl $(filter-out -Wmissing-prototypes,$(WARNINGS))
SIMULATED_OBJECTS := $(patsubst %,$(BUILD)/obj/simulated/%.o,$(SIMULATED_UNITS:%=src/devicertl/gpu/%) \
                     src/devicertl/cpu/records src/devicertl/cpu/printf src/devicertl/cpu/statements tests/devicertl/simulator)
SIMULATED_TESTS := $(patsubst tests/devicertl/%.c,$(SIMULATED)/%,$(wildcard tests/devicertl/test_*.c))

.PHONY: device-runtime-tests
.SECONDARY: $(SIMULATED_OBJECTS) $(SIMULATED_TESTS:$(SIMULATED)/%=$(BUILD)/obj/simulated/tests/devicertl/%.o)
test-build: device-runtime-tests
device-runtime-tests: $(SIMULATED_TESTS) $(SIMULATED)/library.flags

$(BUILD)/obj/simulated/%.o: %.c
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/clang $(SIMULATED_FLAGS) -MMD -MP -c $< -o $@

$(SIMULATED)/%: $(BUILD)/obj/simulated/tests/devicertl/%.o $(SIMULATED_OBJECTS)
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/clang $^ -lcmocka -o $@

# The library alone, for a CPU image to use in place of flang's runtime and the C library. maths.c only renames.
# The compiler puts its own static libraries first, so calls of what they define are diverted with --wrap.
$(BUILD)/obj/library/%.o: %.c
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/clang $(SIMULATED_FLAGS) -fPIC -fvisibility=hidden -ffreestanding -MMD -MP -c $< -o $@

$(SIMULATED)/library.flags: $(patsubst %,$(BUILD)/obj/library/%.o,tests/devicertl/onethread $(FORTRAN_UNITS:%=src/devicertl/%) \
                           $(addprefix src/devicertl/gpu/,$(filter-out maths $(FORTRAN_UNITS),$(LIBRARY_UNITS))))
	@mkdir -p $(@D)
	$(LD) -r $^ -o $(@D)/library.o
	nm $(@D)/library.o | awk '/ [TW] (_FortranA|__(mul|div).c3)/ { print $$3, "__wrap_" $$3 }' >$@.names
	objcopy --redefine-syms=$@.names $(@D)/library.o
	awk '{ print "-Xoffload-linker --wrap=" $$1 }' $@.names >$@

tidy/src/devicertl/gpu/% tidy/src/devicertl/fortran/% tidy/tests/devicertl/%: TIDY_FLAGS += -Itests/devicertl -ffreestanding
tidy/tests/devicertl/programs/%: TIDY_FLAGS += -fhosted
tidy/tests/devicertl/programs/% tidy/tests/devicertl/launches.c tidy/tests/devicertl/spmd.c: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS)
