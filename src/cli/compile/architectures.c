#include "cli/compile/architectures.h"

#include "device/plugins.h"

#include <ctype.h>
#include <regex.h>
#include <string.h>

static bool matches(const char *text, const char *pattern)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        abort();
    bool isMatch = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return isMatch;
}

static void addOnce(Words *gpus, const char *name)
{
    if (!containsWord(gpus, name))
        ADD(gpus, copyText(name));
}

static bool addGpu(Architectures *architectures, const char *name)
{
    if (matches(name, "^sm_[0-9]{2,3}[af]?$"))
        addOnce(&architectures->nvidia, name);
    else if (matches(name, "^gfx[0-9][0-9a-z-]+(:(sramecc|xnack)[+-])*$"))
        addOnce(&architectures->amd, name);
    else
        return false;
    return true;
}

/* Every kind of GPU in this machine, or else the CPU device. */
static void addNative(Architectures *architectures)
{
    bool isFound = false;
    for (PluginKind kind = 0; kind < PLUGIN_COUNT; kind++) {
        const Plugin *plugin = kind == PLUGIN_HOST ? NULL : getPlugin(kind);
        for (int device = 0; plugin && device < (int)plugin->deviceCount; device++) {
            FerryDeviceInfo info;
            if (plugin->calls->describeDevice(device, &info) == FERRY_OK)
                isFound |= addGpu(architectures, info.architecture);
        }
    }
    architectures->lacksNativeGpu = !isFound;
    architectures->hasHost |= !isFound;
}

static bool addArchitecture(Architectures *architectures, const char *word)
{
    char *name = copyText(word);
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    bool isKnown = true;
    if (IS_ONE_OF(name, "host", "cpu"))
        architectures->hasHost = true;
    else if (strcmp(name, "native") == 0)
        addNative(architectures);
    else
        isKnown = addGpu(architectures, name);
    free(name);
    return isKnown;
}

const char *addArchitectures(Architectures *architectures, const char *list)
{
    /* CMake separates a list with semicolons. Quotes are left over where no shell has read the setting. */
    static const char separators[] = ",; \t\r\n\"'";
    for (list += strspn(list, separators); *list; list += strspn(list, separators)) {
        char *word = formatText("%.*s", (int)strcspn(list, separators), list);
        if (!addArchitecture(architectures, word))
            return word;
        list += strlen(word);
        free(word);
    }
    return NULL;
}

Words listGpus(const Architectures *architectures)
{
    Words gpus = {0};
    addAll(&gpus, &architectures->nvidia);
    addAll(&gpus, &architectures->amd);
    return gpus;
}
