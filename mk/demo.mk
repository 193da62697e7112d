# The build is a make of its own, so that it sees the headers that the set-up has just installed.
.PHONY: demo
demo:
	@CC='$(CC)' CPPFLAGS='$(CPPFLAGS)' scripts/demo prepare
	$(MAKE) -s -j$(JOBS) all
	@BUILD=$(BUILD) scripts/demo run
