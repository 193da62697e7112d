# The CPU plugin.
HOST_PLUGIN := $(PLUGIN_DIR)/libferry-host.so

all: $(HOST_PLUGIN)

# A kernel may have thousands of small teams, and each passes through all these files.
$(call objectsOf,$(patsubst %,src/plugins/host/%.c,call cores fork loops parallel reduction region teams)): FERRY_CFLAGS += $(LTO)

$(HOST_PLUGIN): $(call objectsOf,$(wildcard src/plugins/host/*.c) $(addprefix src/support/,elf.c imports.c libgomp.c loaded.c))
	@mkdir -p $(@D)
	$(LINK) $(LTO) -shared -Wl,-z,nodelete $^ -lelf -o $@

$(BUILD)/tests/unit/test_room: $(call objectsOf,src/plugins/host/room.c)

test-build: $(BUILD)/tests/host/test_plugin $(BUILD)/tests/host/image.so
tidy/tests/host/%: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS)

$(BUILD)/tests/host/test_plugin: $(call objectsOf,tests/host/test_plugin.c)
	@mkdir -p $(@D)
	$(LINK) -rdynamic $^ -lcmocka -o $@

$(BUILD)/tests/host/image.so: $(call objectsOf,tests/host/image.c)
	@mkdir -p $(@D)
	$(LINK) -shared $^ -o $@
