# `make -j2 lint` checks everything; `make tidy/src/abi/launch.c` checks one file.
# A part gives clang-tidy its own flags with a line such as
#     tidy/src/plugins/cuda/%: TIDY_FLAGS += -isystem $(CUDA_INCLUDE)
TIDY_FLAGS = $(FERRY_CPPFLAGS) $(if $(filter %.cpp,$@),-std=gnu++17,-std=gnu11) -mcx16
TIDY_OPENMP_FLAGS = -fopenmp -fopenmp-version=51 -isystem $(TOOLCHAINS)/llvm-22/include -Itests/programs
tidy/tests/programs/% tidy/bench/% tidy/examples/%: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS)

# How far the analyzer follows the paths of one function. Its default, 225000, takes over four times as long,
# and reaches hardly any more code.
TIDY_STEPS ?= 40000

filesNamed = $(shell find . -path ./build -prune -o -path ./.git -prune -o -type f -name '$(1)' -printf '%P\n')
TIDY_GOALS := $(addprefix tidy/,$(call filesNamed,*.c) $(call filesNamed,*.cpp))

.PHONY: lint lint-format lint-shell lint-python $(TIDY_GOALS)
lint: lint-format lint-shell lint-python $(TIDY_GOALS)

lint-format:
	clang-format-19 --dry-run -Werror $(call filesNamed,*.[ch]) $(call filesNamed,*.cpp)

lint-shell:
	grep -rlIE --exclude-dir=build --exclude-dir=.git '^#(!.*\b(ba)?sh$$| shellcheck shell=)' . | xargs shellcheck -x

lint-python:
	flake8
	mypy $(call filesNamed,*.py)

$(TIDY_GOALS): tidy/%:
	clang-tidy-19 --quiet $* -- $(TIDY_FLAGS) -fno-caret-diagnostics -Xclang -analyzer-config -Xclang max-nodes=$(TIDY_STEPS)
