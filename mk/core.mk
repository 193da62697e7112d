# libomptarget.so, and the unit tests of its parts.
SONAME_VERSIONS := 15 16 17 18 18.1 19.1 20.1 21.1 22.1 23.1
# Development builds, ROCm's among them.
SONAME_VERSIONS += 15git 16git 17git 18git 19.0git 20.0git 21.0git 22.0git 23.0git
CORE := $(BUILD)/lib/libomptarget.so
CORE_LINKS := $(addprefix $(CORE).,$(SONAME_VERSIONS))

# These parts know no compiler and need neither libomp nor a plugin.
MAPPING_SOURCES := $(wildcard src/support/*.c src/device/*.c src/mapping/*.c) src/observe/event.c src/dialect/names.c
CORE_SOURCES := $(sort $(MAPPING_SOURCES) $(wildcard $(addsuffix /*.c,src/abi src/gcc src/routines src/dialect src/image src/readers src/runtime src/devicertl/cpu)))

# A construct passes through many small functions in different files.
LTO ?= $(if $(SANITIZE),,-flto=auto)
$(call objectsOf,$(CORE_SOURCES)): FERRY_CFLAGS += $(LTO) -fno-semantic-interposition -fno-tree-vectorize --param=max-inline-insns-auto=60
# Otherwise an edit in one function can shift the next ones, and change a construct's time by a fifth.
$(call objectsOf,$(CORE_SOURCES)): FERRY_CFLAGS += -falign-functions=64
# gcc clears a struct of 100 bytes with `rep stos`, which is slow to start.
$(call objectsOf,$(CORE_SOURCES)): FERRY_CFLAGS += -mmemset-strategy=vector_loop:512:noalign,libcall:-1:noalign

all: $(CORE) $(CORE_LINKS)

# Never unloaded: exit handlers, thread keys and helper threads point into it.
$(CORE): $(call objectsOf,$(CORE_SOURCES)) src/abi/exports.map
	@mkdir -p $(@D)
	$(LINK) $(LTO) -shared -Wl,-soname,libomptarget.so,--version-script=src/abi/exports.map,-Bsymbolic-functions \
	    -Wl,-z,nodelete,-z,defs,--as-needed $(filter %.o,$^) -lelf $(CORE_LIBRARIES) -o $@

# Links, not copies, so that a process with several compilers' code has one runtime.
$(CORE_LINKS): | $(CORE)
	ln -sf libomptarget.so $@

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/tests/unit/%,$(wildcard tests/unit/test_*.c))
UNIT_SUPPORT := $(filter-out tests/unit/test_%,$(wildcard tests/unit/*.c))

.PHONY: unit-tests
unit-tests: $(UNIT_TESTS)

$(BUILD)/tests/libunit.a: $(call objectsOf,$(sort $(MAPPING_SOURCES) $(UNIT_SUPPORT) $(wildcard src/image/*.c src/dialect/*.c)))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(UNIT_TESTS): $(BUILD)/tests/unit/%: $(BUILD)/obj/tests/unit/%.o $(BUILD)/tests/libunit.a
	@mkdir -p $(@D)
	$(LINK) $(LTO) $^ -lcmocka -lelf -o $@
