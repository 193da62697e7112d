#include "readers/tool.h"

#include "device/direct.h"

const TargetTaskCalls *toolsTaskCalls;

static const void *getRoutineCallSite(void)
{
    return routineCallSite;
}

static Status openTool(const char *name)
{
    static const ToolCore core = {&options,           addEventReader, initLock,        shareWork,
                                  getRoutineCallSite, wrapHostPlugin, &toolsTaskCalls, copySection};
    void *entry;
    TRY(openComponent("", name, TOOL_ENTRY_NAME, &entry));
    ((__typeof__(startTool) *)entry)(&core);
    return FERRY_OK;
}

void loadTool(const char *name)
{
    if (openTool(name) != FERRY_OK) {
        addContext(FERRY_FAILED, "starting the %s tool", name);
        exitWithFailure();
    }
}
