# The AMD plugin and its test double. With ROCm's own headers: make HSA_INCLUDE=/opt/rocm/include
HSA_INCLUDE ?= $(patsubst %/hsa/hsa.h,%,$(firstword $(wildcard /usr/include/hsa/hsa.h /opt/rocm/include/hsa/hsa.h)))
HSA_FLAGS := $(addprefix -isystem ,$(filter-out /usr/include,$(HSA_INCLUDE)))
# The library's name changed in its release 6.
MSGPACK_LIBRARY := $(firstword $(filter /%,$(foreach name,msgpack-c msgpackc,$(shell $(CC) -print-file-name=lib$(name).so 2>/dev/null))))

AMDGPU_OBJECTS := $(call objectsOf,$(wildcard src/plugins/amdgpu/*.c src/plugins/common/*.c))
$(BUILD)/obj/src/plugins/amdgpu/%.o $(BUILD)/obj/tests/drivers/hsa/%.o: FERRY_CPPFLAGS += $(HSA_FLAGS)
tidy/src/plugins/amdgpu/% tidy/tests/drivers/hsa/%: TIDY_FLAGS += $(HSA_FLAGS)
tidy/tests/gpu/% tidy/tests/amdgpu/%: TIDY_FLAGS += $(HSA_FLAGS) $(TIDY_OPENMP_FLAGS)

$(PLUGIN_DIR)/libferry-amdgpu.so: $(AMDGPU_OBJECTS)
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,defs,-z,nodelete $^ -lelf $(MSGPACK_LIBRARY) -o $@

HSA_DOUBLE := $(DRIVER_DIR)/libhsa-runtime64.so
$(HSA_DOUBLE).1: $(call objectsOf,$(wildcard tests/drivers/hsa/*.c)) $(DRIVER_COMMON)
	@mkdir -p $(@D)
	$(LINK) $^ $(DRIVER_LINK_FLAGS) -Wl,-soname,$(@F) $(MSGPACK_LIBRARY) -o $@

$(HSA_DOUBLE): $(HSA_DOUBLE).1
	ln -sf $(<F) $@

ifneq ($(and $(HSA_INCLUDE),$(MSGPACK_LIBRARY)),)
all: $(PLUGIN_DIR)/libferry-amdgpu.so
test-drivers: $(HSA_DOUBLE)
else
.PHONY: skip-amdgpu
all: skip-amdgpu
skip-amdgpu:
	@echo "skipping the amdgpu plugin: it needs the HSA headers and msgpack-c (libhsa-runtime-dev, libmsgpack-dev)"
endif
