/* ferry devices */
#include "cli/bind.h"
#include "cli/commands.h"
#include "device/plugins.h"

#include <stdio.h>
#include <stdlib.h>

#define GIB ((double)(1024 * MIB))

/* The driver says only once the device has started, which itself takes some. */
static void printFreeMemory(const FerryPlugin *plugin, int ordinal, int number, bool mayStart)
{
    FerryDevice *device;
    bool isStarted = mayStart && plugin->measureFreeMemory &&
                     plugin->openDevice(ordinal, &(FerryDeviceSettings){.number = number}, &device) == FERRY_OK;
    size_t bytes = isStarted ? plugin->measureFreeMemory(device) : SIZE_MAX;
    if (bytes == SIZE_MAX)
        printf("%10s", mayStart ? "unknown" : "");
    else
        printf("%6.1f GiB", (double)bytes / GIB);
}

static void printDevice(PluginKind kind, const Plugin *plugin, int ordinal, int number, const Binding *binding)
{
    FerryDeviceInfo info;
    if (plugin->calls->describeDevice(ordinal, &info) != FERRY_OK) {
        printf("%6d  %-6s  %s\n", number, pluginNames[kind], failureText());
        return;
    }
    printf("%6d  %-6s  %-22s  %6.1f GiB  ", number, pluginNames[kind], info.architecture,
           (double)info.memoryBytes / GIB);
    printFreeMemory(plugin->calls, ordinal, number, binding->rank.count == 1 || number == binding->device);
    printf("  %s (%s)\n", info.name, info.uid);
}

static void printDevices(const Binding *binding)
{
    printf("%6s  %-6s  %-22s  %10s  %10s  %s\n", "Device", "Plugin", "Architecture", "Memory", "Free", "Name (uid)");
    int number = 0;
    for (PluginKind kind = 0; kind < PLUGIN_COUNT; kind++) {
        const Plugin *plugin = getPlugin(kind);
        for (int ordinal = 0; ordinal < plugin->deviceCount; ordinal++)
            printDevice(kind, plugin, ordinal, number++, binding);
    }
    printf("\n--bind chooses device %d", binding->device);
    if (binding->rank.count != 1)
        printf(" for rank %d of this node", binding->rank.number);
    puts(binding->isNear ? ", which is near its cores" : "");
}

int devicesCommand(int argc, char **argv)
{
    if (argc > 1)
        return usageError("unexpected argument '%s'", argv[1]);
    preparePlugins();
    Binding binding = chooseDevice();
    if (binding.deviceCount > 0)
        printDevices(&binding);
    for (PluginKind kind = 0; kind < PLUGIN_COUNT; kind++) {
        const char *reason = getPlugin(kind)->whyNoDevices;
        if (reason)
            printf("%s: no devices: %s\n", pluginNames[kind], reason);
    }
    return EXIT_SUCCESS;
}
