# The GPU device runtime, as bitcode for each vendor. `ferry flags` points the compilers at it.
DEVICE_TOOLS ?= /usr/lib/llvm-22/bin
DEVICE_TRIPLES := nvptx64-nvidia-cuda amdgcn-amd-amdhsa
DEVICE_CFLAGS := -std=gnu11 -O2 -ffreestanding -fno-builtin -nogpulib -flto -fvisibility=hidden -fconvergent-functions \
                 -Isrc $(filter-out -Wmissing-prototypes,$(WARNINGS))
DEVICE_UNITS := $(basename $(notdir $(wildcard src/devicertl/gpu/*.c)))
AMD_ONLY_UNITS := heap print debug
NVIDIA_ONLY_UNITS := maths

nvidiaObjects = $(patsubst %,$(BUILD)/obj/nvptx64-nvidia-cuda/%.bc,$(filter-out $(AMD_ONLY_UNITS) $(1),$(DEVICE_UNITS)))
amdObjects = $(patsubst %,$(BUILD)/obj/amdgcn-amd-amdhsa/%.bc,$(filter-out $(NVIDIA_ONLY_UNITS) $(1),$(DEVICE_UNITS)))
NVIDIA_RUNTIME := $(PLUGIN_DIR)/nvptx64-nvidia-cuda
AMD_RUNTIME := $(PLUGIN_DIR)/amdgcn-amd-amdhsa
CPU_RUNTIME := $(PLUGIN_DIR)/x86_64-pc-linux-gnu
DEVICE_FILES := libompdevice.a kernel.bc link.flags
DEVICE_RUNTIME := $(addprefix $(NVIDIA_RUNTIME)/,$(DEVICE_FILES) libomptarget-nvptx.bc flang.bc state.bc) \
                  $(addprefix $(AMD_RUNTIME)/,$(DEVICE_FILES) debug.bc) $(CPU_RUNTIME)/flang.bc

.PHONY: device-runtime
all: device-runtime
ifeq ($(words $(wildcard $(addprefix $(DEVICE_TOOLS)/,clang llvm-link llvm-ar opt))),4)
device-runtime: $(DEVICE_RUNTIME)
INSTALL_FILES += $(DEVICE_RUNTIME)
else
device-runtime:
	@echo "skipping the GPU device runtime: it needs clang-22 and llvm-22 in $(DEVICE_TOOLS) (DEVICE_TOOLS)"
endif

define DEVICE_RULE
$(BUILD)/obj/$(1)/%.bc: src/devicertl/gpu/%.c
	@mkdir -p $$(@D)
	$(DEVICE_TOOLS)/clang --target=$(1) $$(DEVICE_CFLAGS) -MMD -MP -c $$< -o $$@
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
$(NVIDIA_RUNTIME)/libomptarget-nvptx.bc: $(call nvidiaObjects,state defaults libc memory tasks subteam $(NVIDIA_ONLY_UNITS))
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/llvm-link $^ -o $@

# llvm-link drops the summary, with which the file would be linked after those that have none.
$(NVIDIA_RUNTIME)/state.bc: $(BUILD)/obj/nvptx64-nvidia-cuda/state.bc
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/llvm-link $< -o $@

# flang offers this file to its host code as well, so it defines only what host code never calls. With no
# triple and the host's data layout, it draws one warning from flang instead of four.
HOST_DATA_LAYOUT := e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128
FLANG_CALLS := __kmpc_target_*init,__kmpc_parallel_60,__kmpc_*_static_loop_*,__kmpc_nvptx_*,__kmpc_shuffle_*
FLANG_CALLS := $(FLANG_CALLS),__kmpc_get_hardware_*,__kmpc_get_warp_size,__kmpc_reduction_get_fixed_buffer
$(NVIDIA_RUNTIME)/flang.bc: $(NVIDIA_RUNTIME)/libomptarget-nvptx.bc
	$(DEVICE_TOOLS)/opt -passes=internalize,globaldce -internalize-public-api-list='$(FLANG_CALLS)' -S $< -o $@.ll
	sed -i '/^target triple/d; s/^target datalayout.*/target datalayout = "$(HOST_DATA_LAYOUT)"/' $@.ll
	$(DEVICE_TOOLS)/llvm-as $@.ll -o $@ && rm $@.ll

$(CPU_RUNTIME)/flang.bc: src/devicertl/cpu/bitcode/loops.c src/devicertl/bodyloops.h src/devicertl/schedule.h
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/clang -std=gnu11 -O2 -fPIC -Isrc $(filter-out -Wmissing-prototypes,$(WARNINGS)) -emit-llvm -c $< -o $@

# LLVM's OpenMP pass has done its work when each file was compiled. Run again over the inlined runtime, it takes
# minutes for a few dozen kernels. Extra rounds of ordinary passes remove the runtime's variables instead.
DEVICE_LINK_FLAGS := --plugin-opt=-openmp-opt-disable --lto-newpm-passes=default<O2>,default<O2>,lto<O2>
$(PLUGIN_DIR)/%/link.flags: mk/devicertl.mk
	@mkdir -p $(@D)
	printf -- '-Xoffload-linker-$* %s\n' $(DEVICE_LINK_FLAGS:%='%') >$@

# The same C for the host, over the simulator's intrinsics.
SIMULATED := $(BUILD)/tests/devicertl
SIMULATED_UNITS := $(filter-out libc ompx proof defaults debug $(NVIDIA_ONLY_UNITS),$(DEVICE_UNITS))
SIMULATED_FLAGS := -std=gnu11 -O1 -g -Isrc -Itests/devicertl $(filter-out -Wmissing-prototypes,$(WARNINGS))
SIMULATED_OBJECTS := $(patsubst %,$(BUILD)/obj/simulated/%.o,$(SIMULATED_UNITS:%=src/devicertl/gpu/%) \
                     src/devicertl/cpu/records tests/devicertl/simulator)
SIMULATED_TESTS := $(patsubst tests/devicertl/%.c,$(SIMULATED)/%,$(wildcard tests/devicertl/test_*.c))

.PHONY: device-runtime-tests
.SECONDARY: $(SIMULATED_OBJECTS) $(SIMULATED_TESTS:$(SIMULATED)/%=$(BUILD)/obj/simulated/tests/devicertl/%.o)
test-build: device-runtime-tests
device-runtime-tests: $(SIMULATED_TESTS)

$(BUILD)/obj/simulated/%.o: %.c
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/clang $(SIMULATED_FLAGS) -MMD -MP -c $< -o $@

$(SIMULATED)/%: $(BUILD)/obj/simulated/tests/devicertl/%.o $(SIMULATED_OBJECTS)
	@mkdir -p $(@D)
	$(DEVICE_TOOLS)/clang $^ -lcmocka -o $@

tidy/src/devicertl/gpu/% tidy/tests/devicertl/%: TIDY_FLAGS += -Itests/devicertl -ffreestanding
tidy/tests/devicertl/launches.c tidy/tests/devicertl/spmd.c: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS)
