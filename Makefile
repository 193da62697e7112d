# `make` builds Ferry into build/ and installs nothing. Each part's rules are in mk/.
VERSION := 0.1.0
BUILD ?= build
# A list for -fsanitize=, as in `make BUILD=build/thread SANITIZE=thread`.
SANITIZE ?=
TOOLCHAINS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/ferry
export TOOLCHAINS

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla \
            -Wwrite-strings -Wpointer-arith $(if $(WERROR),-Werror)
SANITIZER_FLAGS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all -fno-omit-frame-pointer)
FERRY_CPPFLAGS := -D_GNU_SOURCE -DFERRY_VERSION='"$(VERSION)"' -Iinclude -Isrc
FERRY_CFLAGS := -std=gnu11 -fPIC -fvisibility=hidden -fno-plt -mcx16 -pthread $(WARNINGS) $(SANITIZER_FLAGS)

COMPILE = $(CC) $(FERRY_CPPFLAGS) $(CPPFLAGS) $(FERRY_CFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(FERRY_CFLAGS) $(CFLAGS) $(LDFLAGS)
PLUGIN_DIR := $(BUILD)/lib/ferry
objectsOf = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

.DELETE_ON_ERROR:
.PHONY: all clean test-drivers
all:
test-drivers:

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -c $< -o $@

clean:
	rm -rf $(BUILD)

include $(sort $(wildcard mk/*.mk))
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
