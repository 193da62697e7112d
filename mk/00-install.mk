# Files under $(BUILD) that an installation needs, as shell patterns. A part adds its own with +=.
INSTALL_FILES = $(BUILD)/bin/ferry $(BUILD)/lib/libomptarget.so* $(PLUGIN_DIR)/*.so
