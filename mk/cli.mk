# The `ferry` command. A subcommand that needs more adds prerequisites to $(FERRY), and to CLI_LIBS.
FERRY := $(BUILD)/bin/ferry
CLI_CORE_SOURCES := src/device/plugins.c $(addprefix src/support/,elf.c elfcheck.c loaded.c log.c memory.c options.c status.c)
AUDITOR := $(PLUGIN_DIR)/audit.so

# The compiler wrappers are the same program under other names, and so is the step that flang's driver runs.
WRAPPERS := $(addprefix $(BUILD)/bin/ferry-,cc c++ fc)
FLANG_STEP := $(PLUGIN_DIR)/compile/flang
COMPILE_DATA := $(patsubst src/cli/compile/data/%,$(PLUGIN_DIR)/compile/%,$(wildcard src/cli/compile/data/*))
INSTALL_FILES += $(WRAPPERS) $(FLANG_STEP) $(COMPILE_DATA)

all: $(FERRY) $(AUDITOR) $(WRAPPERS)

CLI_LIBS += -lelf -lhwloc

$(FERRY): | $(FLANG_STEP) $(COMPILE_DATA)

$(WRAPPERS): | $(FERRY)
	ln -sf ferry $@

$(FLANG_STEP):
	@mkdir -p $(@D)
	ln -sf ../../../bin/ferry $@

$(PLUGIN_DIR)/compile/%: src/cli/compile/data/%
	install -D -m 644 $< $@

$(FERRY): $(call objectsOf,$(wildcard src/cli/*.c src/cli/compile/*.c src/tools/*.c) $(CLI_CORE_SOURCES))
	@mkdir -p $(@D)
	$(LINK) $(LTO) $^ $(CLI_LIBS) -o $@

# No user flags: instrumentation would need libc.
$(AUDITOR): src/cli/audit/audit.c src/dialect/releases.h
	@mkdir -p $(@D)
	$(CC) $(FERRY_CPPFLAGS) $(WARNINGS) -O2 -fPIC -ffreestanding -fno-stack-protector -shared -nostdlib $< -o $@

tidy/tests/wrappers/%: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS)
