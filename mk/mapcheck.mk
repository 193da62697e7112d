# `ferry check`: the tool inside the program, the process that runs its kernels, and the command's view.
CHECK_TOOL := $(PLUGIN_DIR)/check.so
CHECK_DEVICE := $(PLUGIN_DIR)/check-device
CHECK_COMMON := $(wildcard src/check/*.c src/check/trail/*.c) src/support/loaded.c

$(FERRY): $(call objectsOf,$(wildcard src/check/view/*.c) src/dialect/names.c)

# The sanitizers replace malloc and claim addresses, as the checker does.
ifeq ($(SANITIZE),)
all: $(CHECK_TOOL) $(CHECK_DEVICE) $(CHECK_DEVICE).so
INSTALL_FILES += $(CHECK_DEVICE)
endif

# Their loops over bytes need vectors, which gcc leaves to -O3.
$(call objectsOf,$(addprefix src/check/tool/,marks.c snapshots.c storage.c transfers.c)): FERRY_CFLAGS += -ftree-vectorize -fvect-cost-model=dynamic

$(CHECK_TOOL): $(call objectsOf,$(wildcard src/check/tool/*.c src/check/tool/order/*.c src/check/mpi/*.c) $(CHECK_COMMON) \
                               src/dialect/names.c src/tools/clues.c src/tools/rank.c \
                               $(addprefix src/support/,elf.c index.c libgomp.c libomp.c log.c memory.c options.c status.c units.c))
	@mkdir -p $(@D)
	$(LINK) $(LTO) -shared -Wl,-z,nodelete,-z,defs,-z,now $^ -lZydis -lelf -o $@

CHECK_SERVER := $(filter-out %/main.c %/preloaded.c,$(wildcard src/check/device/*.c)) $(CHECK_COMMON) src/support/imports.c

$(CHECK_DEVICE): $(call objectsOf,src/check/device/main.c $(CHECK_SERVER))
	@mkdir -p $(@D)
	$(LINK) $(LTO) -rdynamic $^ -lZydis -o $@

$(CHECK_DEVICE).so: $(call objectsOf,src/check/device/preloaded.c $(CHECK_SERVER))
	@mkdir -p $(@D)
	$(LINK) $(LTO) -shared -Wl,-z,defs,-z,now $^ -lZydis -o $@

tidy/tests/check/%: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS) -isystem /usr/include/x86_64-linux-gnu/mpich
