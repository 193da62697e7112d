# make install, uninstall, dist and deb. docs/install.md describes what they give.
PREFIX ?= /usr/local
DESTDIR ?=

.PHONY: install uninstall dist deb
# Through the environment, a path needs no quoting.
install uninstall: export INSTALL_ROOT = $(DESTDIR)$(if $(filter ~/%,$(PREFIX)),$(subst ~/,$(HOME)/,$(PREFIX)),$(PREFIX))
install dist deb: export BUILD := $(BUILD)
install dist deb: export VERSION := $(VERSION)

install: all
	packaging/install "$$INSTALL_ROOT" $(INSTALL_FILES)

uninstall:
	packaging/uninstall "$$INSTALL_ROOT"

dist: all
	packaging/tarball $(INSTALL_FILES)

deb: all
	packaging/deb $(INSTALL_FILES)
