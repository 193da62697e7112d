# names.so, which finds the lines and variables of GCC's directives. The core loads it only when they are needed.
NAMER := $(PLUGIN_DIR)/names.so
NAMER_SOURCES := $(wildcard src/naming/*.c) src/gcc/list.c src/dialect/names.c \
                 $(addprefix src/tools/,debuginfo.c fortran.c places.c source.c text.c wording.c) \
                 $(addprefix src/support/,elf.c elfcheck.c loaded.c log.c memory.c options.c status.c)

all: $(NAMER)

$(NAMER): $(call objectsOf,$(NAMER_SOURCES))
	@mkdir -p $(@D)
	$(LINK) $(LTO) -shared -Wl,-z,nodelete,-z,defs $^ -ldw -lelf -o $@
