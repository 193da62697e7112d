/* ferry devices */
#include "cli/commands.h"
#include "cli/tree.h"
#include "device/plugins.h"

#include <stdio.h>
#include <stdlib.h>

static void printDevice(PluginKind kind, const Plugin *plugin, int ordinal, int number)
{
    FerryDeviceInfo info;
    if (plugin->calls->describeDevice(ordinal, &info) != FERRY_OK) {
        printf("%6d  %-6s  %s\n", number, pluginNames[kind], failureText());
        return;
    }
    printf("%6d  %-6s  %-22s  %6.1f GiB  %s (%s)\n", number, pluginNames[kind], info.architecture,
           (double)info.memoryBytes / (1024 * MIB), info.name, info.uid);
}

static int printDevices(void)
{
    int number = 0;
    for (PluginKind kind = 0; kind < PLUGIN_COUNT; kind++) {
        const Plugin *plugin = getPlugin(kind);
        for (int ordinal = 0; ordinal < plugin->deviceCount; ordinal++) {
            if (number == 0)
                printf("%6s  %-6s  %-22s  %10s  %s\n", "Device", "Plugin", "Architecture", "Memory", "Name (uid)");
            printDevice(kind, plugin, ordinal, number++);
        }
    }
    return number;
}

int devicesCommand(int argc, char **argv)
{
    if (argc > 1)
        return usageError("unexpected argument '%s'", argv[1]);
    readOptions();
    char *directory = pathInTree("lib/ferry");
    setPluginDirectory(directory);
    free(directory);

    const char *separator = printDevices() > 0 ? "\n" : "";
    for (PluginKind kind = 0; kind < PLUGIN_COUNT; kind++) {
        const char *reason = getPlugin(kind)->whyNoDevices;
        if (reason) {
            printf("%s%s: no devices: %s\n", separator, pluginNames[kind], reason);
            separator = "";
        }
    }
    return EXIT_SUCCESS;
}
