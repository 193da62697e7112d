/* Finding and starting the plugins. */
#ifndef FERRY_DEVICE_PLUGINS_H
#define FERRY_DEVICE_PLUGINS_H

#include "support/options.h"
#include "support/status.h"

typedef struct {
    const FerryPlugin *calls;
    int deviceCount;
    char *whyNoDevices; /* null if it has some */
} Plugin;

/* The part of getPlugin that needs the dynamic loader, for a thread to do before it takes a lock. */
void loadPlugin(PluginKind kind);
/* Starts the plugin on the first call. Callers exclude each other. */
const Plugin *getPlugin(PluginKind kind);

/* A tool may put a plugin of its own in front of the CPU's, before that starts. */
typedef const FerryPlugin *PluginWrapper(const FerryPlugin *plugin);
void wrapHostPlugin(PluginWrapper *wrapper);

/* Loads PREFIXNAME.so from the plugins' directory for good, and finds one symbol in it. */
Status openComponent(const char *prefix, const char *name, const char *symbol, void **entry);

/* Replaces the default directory, which is ferry/ beside the file that holds this code. */
void setPluginDirectory(const char *directory);

#endif
