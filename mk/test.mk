# `make test PYTEST_FLAGS='-k mapper'` runs a part of the suite.
PYTEST_FLAGS ?=
JOBS ?= $(shell nproc)

# A part whose tests need more built adds it to test-build.
.PHONY: test test-build unit-tests build-asan build-tsan
test-build: all test-drivers unit-tests build-asan build-tsan

build-asan: SANITIZERS := address,undefined
build-tsan: SANITIZERS := thread
build-asan build-tsan: build-%:
	$(MAKE) BUILD=$(BUILD)/$* SANITIZE=$(SANITIZERS) all unit-tests

# The build is a make of its own, so that it sees the headers that the set-up has just installed.
test:
	scripts/setup test
	$(MAKE) -j$(JOBS) test-build
	BUILD=$(BUILD) /usr/bin/python3 -m pytest -n $(JOBS) $(PYTEST_FLAGS)

tidy/tests/toolchains/%: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS)
