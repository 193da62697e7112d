# The CUDA plugin and its driver double. Both need cuda.h, from release 12 or later, and nothing else of the toolkit.
CUDA_ROOTS := $(CUDA_HOME) /usr/local/cuda $(TOOLCHAINS)/cuda-12 $(TOOLCHAINS)/cuda-13
CUDA_INCLUDE ?= $(patsubst %/cuda.h,%,$(firstword $(wildcard $(addsuffix /include/cuda.h,$(CUDA_ROOTS)))))
CUDA_PLUGIN := $(PLUGIN_DIR)/libferry-cuda.so
CUDA_PLUGIN_OBJECTS := $(call objectsOf,$(wildcard src/plugins/cuda/*.c src/plugins/common/*.c))
CUDA_DOUBLE_OBJECTS := $(call objectsOf,$(wildcard tests/drivers/cuda/*.c))

ifeq ($(CUDA_INCLUDE),)
.PHONY: skip-cuda
all: skip-cuda
skip-cuda:
	@echo "skipping the cuda plugin: cuda.h was not found (set CUDA_HOME, or run scripts/setup test)"
else
all: $(CUDA_PLUGIN)
test-drivers: $(DRIVER_DIR)/libcuda.so
endif

$(CUDA_PLUGIN_OBJECTS) $(CUDA_DOUBLE_OBJECTS): FERRY_CPPFLAGS += -isystem $(CUDA_INCLUDE)
tidy/src/plugins/cuda/% tidy/tests/drivers/cuda/%: TIDY_FLAGS += -isystem $(CUDA_INCLUDE)
tidy/tests/cuda/%: TIDY_FLAGS += -isystem $(CUDA_INCLUDE) -isystem /usr/include/x86_64-linux-gnu/mpich $(TIDY_OPENMP_FLAGS)

$(CUDA_PLUGIN): $(CUDA_PLUGIN_OBJECTS) $(call objectsOf,src/support/elf.c)
	@mkdir -p $(@D)
	$(LINK) $(LTO) -shared -Wl,-z,nodelete $^ -lelf -o $@

$(DRIVER_DIR)/libcuda.so.1: $(CUDA_DOUBLE_OBJECTS) $(DRIVER_COMMON)
	@mkdir -p $(@D)
	$(LINK) $^ $(DRIVER_LINK_FLAGS) -Wl,-soname,libcuda.so.1 -o $@

$(DRIVER_DIR)/libcuda.so: $(DRIVER_DIR)/libcuda.so.1
	ln -sf $(<F) $@
