# The `ferry` command. A subcommand that needs more adds prerequisites to $(FERRY), and to CLI_LIBS.
FERRY := $(BUILD)/bin/ferry
CLI_CORE_SOURCES := src/device/plugins.c $(addprefix src/support/,loaded.c log.c memory.c options.c status.c)
AUDITOR := $(PLUGIN_DIR)/audit.so

all: $(FERRY) $(AUDITOR)

$(FERRY): $(call objectsOf,$(wildcard src/cli/*.c src/tools/*.c) $(CLI_CORE_SOURCES))
	@mkdir -p $(@D)
	$(LINK) $(LTO) $^ $(CLI_LIBS) -o $@

# No user flags: instrumentation would need libc.
$(AUDITOR): src/cli/audit/audit.c
	@mkdir -p $(@D)
	$(CC) $(FERRY_CPPFLAGS) $(WARNINGS) -O2 -fPIC -ffreestanding -fno-stack-protector -shared -nostdlib $< -o $@
