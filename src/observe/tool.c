#include "observe/tool.h"

#include "device/plugins.h"

static Status openTool(const char *name)
{
    static const ToolCore core = {&options, addEventReader};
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
