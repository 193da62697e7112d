# libFuzzer programs for the parsers that Ferry wrote; docs/testing.md says how to run them for longer.
FUZZ := $(BUILD)/fuzz
FUZZ_FLAGS := -std=gnu11 -O1 -g -mcx16 -pthread -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all
FUZZERS := $(patsubst tests/fuzz/%.c,$(FUZZ)/%,$(wildcard tests/fuzz/*.c))
fuzzObjectsOf = $(patsubst %.c,$(BUILD)/obj/fuzz/%.o,$(1))
FUZZ_SOURCES := $(wildcard src/support/*.c src/image/*.c src/dialect/*.c) src/observe/event.c  \
                src/plugins/host/object.c $(wildcard src/report/view/*.c src/report/advice/*.c src/tools/*.c)

.PHONY: fuzzers
test-build: fuzzers
fuzzers: $(FUZZERS)

$(BUILD)/obj/fuzz/%.o: %.c
	@mkdir -p $(@D)
	clang-19 $(FERRY_CPPFLAGS) $(FUZZ_FLAGS) -MMD -MP -c $< -o $@

$(FUZZ)/libparsers.a: $(call fuzzObjectsOf,$(FUZZ_SOURCES))
	@mkdir -p $(@D)
	rm -f $@ && $(AR) rcs $@ $^

$(FUZZERS): $(FUZZ)/%: $(BUILD)/obj/fuzz/tests/fuzz/%.o $(FUZZ)/libparsers.a
	clang-19 $(FUZZ_FLAGS) $^ -lelf -ljansson -ldw -lxxhash -Wl,--wrap=errx -o $@
