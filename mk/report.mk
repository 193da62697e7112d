# `ferry report`: the recorder that runs inside the program, and the views that the command makes of its ledger.
RECORDER := $(PLUGIN_DIR)/report.so
RECORDER_CORE_SOURCES := src/support/elf.c src/device/clock.c src/dialect/names.c src/mapping/terms.c $(addprefix src/support/,index.c loaded.c log.c memory.c options.c recent.c status.c)

all: $(RECORDER)

$(call objectsOf,$(wildcard src/report/recorder/*.c)): FERRY_CFLAGS += $(LTO)

$(RECORDER): $(call objectsOf,$(wildcard src/report/recorder/*.c) $(addprefix src/tools/,clues.c output.c rank.c text.c) $(RECORDER_CORE_SOURCES))
	@mkdir -p $(@D)
	$(LINK) $(LTO) -shared -Wl,-z,nodelete,-z,defs $^ -lxxhash -ldw -lelf -o $@

$(FERRY): $(call objectsOf,$(wildcard src/report/view/*.c src/report/advice/*.c) src/support/elf.c)
CLI_LIBS += -ljansson -ldw -lelf -lxxhash

$(call objectsOf,src/report/view/page.c): $(addprefix src/report/view/,page.html page.js tracks.js timeline.js)

tidy/tests/report/%: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS)
