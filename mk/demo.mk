# The build is a make of its own, so that it sees the headers that the set-up has just installed.
.PHONY: demo
demo:
	scripts/setup demo
	$(MAKE) -s -j$(JOBS) all
	@mkdir -p $(BUILD)/examples
	BUILD=$(BUILD) scripts/ompcc 22 cpu -O2 examples/pi.c -o $(BUILD)/examples/pi
	LD_LIBRARY_PATH="$(TOOLCHAINS)/llvm-22/libomp" $(FERRY) run -- $(BUILD)/examples/pi
