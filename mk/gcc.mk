# libferry-gcc.so, which takes GCC's offloading calls from libgomp. The work is the core's, in src/gcc.
GCC_LIBRARY := $(BUILD)/lib/libferry-gcc.so
GCC_FORWARDED := $(BUILD)/obj/src/preload/forwarded.s
INSTALL_FILES += $(GCC_LIBRARY)

all: $(GCC_LIBRARY)

$(GCC_FORWARDED): src/preload/gcc.map
	@mkdir -p $(@D)
	grep -oE '\w+;' $< | sed 's/^/forward /' >$@

# No user flags: every process under `ferry run` loads it, so it must not need a sanitizer's runtime.
$(GCC_LIBRARY): src/preload/gcc.c src/preload/gcc.map src/gcc/binding.h $(GCC_FORWARDED)
	@mkdir -p $(@D)
	$(CC) $(FERRY_CPPFLAGS) $(WARNINGS) -O2 -g -fPIC -shared -nostartfiles -Wa,-I$(dir $(GCC_FORWARDED)) $< \
	    -Wl,-soname,$(@F),--version-script=src/preload/gcc.map,-z,defs,-z,nodelete,-z,noseparate-code -o $@

# clang-tidy ignores OpenACC's directives, and takes its header from GCC.
tidy/tests/gcc/%: TIDY_FLAGS += $(TIDY_OPENMP_FLAGS) -idirafter $(shell gcc -print-file-name=include)
