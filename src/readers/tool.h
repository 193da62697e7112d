/* Readers of the event stream that live in shared objects beside the plugins, so that their libraries
 * stay out of an ordinary start. A tool reads the core's own structs, so it is built with the core. */
#ifndef FERRY_READERS_TOOL_H
#define FERRY_READERS_TOOL_H

#include "device/plugins.h"
#include "observe/event.h"
#include "support/crew.h"
#include "support/lock.h"
#include "support/options.h"

typedef struct {
    const Options *options;
    __typeof__(addEventReader) *addEventReader;
    __typeof__(initLock) *initLock;
    __typeof__(shareWork) *shareWork;
    const void *(*routineCallSite)(void);
    __typeof__(wrapHostPlugin) *wrapHostPlugin;
} ToolCore;

/* What a tool exports. The name holds the version, so that another release's tool is not found. */
#define TOOL_ENTRY_NAME "ferryStartTool_" FERRY_VERSION
EXPORT void startTool(const ToolCore *core) __asm__(TOOL_ENTRY_NAME);

/* Loads and starts NAME.so, before any library has registered. Failure ends the process. */
void loadTool(const char *name);

#endif
