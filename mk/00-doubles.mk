# The half that all driver doubles share. A double links $(DRIVER_COMMON) with $(DRIVER_LINK_FLAGS).
DRIVER_DIR := $(BUILD)/test-drivers
DRIVER_COMMON := $(call objectsOf,$(wildcard tests/drivers/common/*.c))
# A double owns a thread and signal handlers, so it must never be unloaded.
DRIVER_LINK_FLAGS := -shared -Wl,-z,defs,-z,nodelete -lffi

test-drivers: $(DRIVER_COMMON)
