# The CPU plugin.
HOST_PLUGIN := $(PLUGIN_DIR)/libferry-host.so

all: $(HOST_PLUGIN)

$(HOST_PLUGIN): $(call objectsOf,$(wildcard src/plugins/host/*.c))
	@mkdir -p $(@D)
	$(LINK) -shared -Wl,-z,nodelete $^ -o $@
