#include "device/plugins.h"

#include "support/loaded.h"
#include "support/log.h"
#include "support/memory.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

static char directory[PATH_MAX];
static Plugin *plugins[PLUGIN_COUNT];
static PluginWrapper *hostWrapper;

void wrapHostPlugin(PluginWrapper *wrapper)
{
    hostWrapper = wrapper;
}

void setPluginDirectory(const char *path)
{
    snprintf(directory, sizeof directory, "%s", path);
}

/* `ferry run` also serves versioned names that have no link, and the loader records the name that was asked for. */
static bool resolveOwnPath(const char *path)
{
    if (realpath(path, directory))
        return true;
    const char *suffix = strstr(basename(path), ".so.");
    char unversioned[PATH_MAX];
    snprintf(unversioned, sizeof unversioned, "%.*s.so", suffix ? (int)(suffix - path) : 0, path);
    return suffix && realpath(unversioned, directory);
}

/* At load time, because the library's path may be relative and the program may change directory. */
__attribute__((constructor(102))) static void findOwnDirectory(void)
{
    LoadedObject self;
    if (findLoadedObject((uintptr_t)directory, &self) && resolveOwnPath(self.path)) {
        char *name = strrchr(directory, '/');
        snprintf(name, sizeof directory - (size_t)(name - directory), "/ferry");
    } else {
        directory[0] = '\0';
    }
}

Status openComponent(const char *prefix, const char *name, const char *symbol, void **entry)
{
    const char *home = *options.pluginPath ? options.pluginPath : directory;
    char path[PATH_MAX + 32];
    if (!*home)
        return fail(FERRY_NOT_FOUND, "Ferry cannot find its own directory; set FERRY_PLUGIN_PATH");
    snprintf(path, sizeof path, "%s/%s%s.so", home, prefix, name);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return fail(FERRY_NOT_FOUND, "the plugin cannot be loaded: %s", dlerror());
    *entry = dlsym(library, symbol);
    if (!*entry)
        return fail(FERRY_FAILED, "%s is not a Ferry plugin: it lacks %s", path, symbol);
    debug("loaded %s", path);
    return FERRY_OK;
}

static Status openPlugin(PluginKind kind, const FerryPlugin **calls)
{
    if (!(options.plugins >> kind & 1))
        return fail(FERRY_NOT_FOUND, "FERRY_PLUGINS leaves it out");
    if (kind == PLUGIN_HOST && options.hostDevices == 0)
        return fail(FERRY_NOT_FOUND, "FERRY_HOST_DEVICES is 0");
    void *entry;
    TRY(openComponent("libferry-", pluginNames[kind], "ferryPlugin", &entry));
    /* NOLINTNEXTLINE(clang-analyzer-core.CallAndMessage): it cannot see that fail returns its status */
    *calls = ((__typeof__(ferryPlugin) *)entry)();
    if ((*calls)->abi != FERRY_PLUGIN_ABI)
        return fail(FERRY_UNSUPPORTED, "libferry-%s.so has plugin interface %u, and this Ferry has %d",
                    pluginNames[kind], (*calls)->abi, FERRY_PLUGIN_ABI);
    return FERRY_OK;
}

static void warnOfFailure(const char *attempt)
{
    say("warning: %s: %s", attempt, failureText());
}

static Status startPlugin(PluginKind kind, Plugin *plugin)
{
    static const FerryCore core = {fail, debug, warnOfFailure};
    int count = 0;
    if (kind == PLUGIN_HOST && hostWrapper)
        plugin->calls = hostWrapper(plugin->calls);
    TRY(plugin->calls->start(&core, &count));
    if (kind == PLUGIN_HOST && options.hostDevices > (size_t)count)
        say("FERRY_HOST_DEVICES is above the limit, so there are %d CPU devices", count);
    plugin->deviceCount = kind == PLUGIN_HOST ? (int)minSize((size_t)count, options.hostDevices) : count;
    return count > 0 ? FERRY_OK : fail(FERRY_NOT_FOUND, "the driver reports no device");
}

static void noteNoDevices(PluginKind kind, Plugin *plugin)
{
    plugin->whyNoDevices = copyText(failureText());
    debug("the %s plugin has no devices: %s", pluginNames[kind], plugin->whyNoDevices);
}

void loadPlugin(PluginKind kind)
{
    if (LOAD(plugins[kind]))
        return;
    Plugin *plugin = allocZeroed(1, sizeof *plugin);
    if (openPlugin(kind, &plugin->calls) != FERRY_OK)
        noteNoDevices(kind, plugin);
    if (!__sync_bool_compare_and_swap(&plugins[kind], NULL, plugin)) {
        free(plugin->whyNoDevices);
        free(plugin);
    }
}

const Plugin *getPlugin(PluginKind kind)
{
    loadPlugin(kind);
    Plugin *plugin = LOAD(plugins[kind]);
    if (plugin->deviceCount == 0 && !plugin->whyNoDevices && startPlugin(kind, plugin) != FERRY_OK)
        noteNoDevices(kind, plugin);
    return plugin;
}
