#include "cli/compile/compiler.h"

#include "cli/compile/words.h"

#include <string.h>

enum { OLDEST_CLANG = 14, NEWEST_CLANG = 23, BEST_RELEASE = 22 };

static bool readName(const char *name, Compiler *compiler)
{
    static const char *const prefixes[] = {"clang-", "clang++-", "flang-", "flang-new-"};
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        size_t length = strlen(prefixes[i]);
        if (strncasecmp(name, prefixes[i], length) == 0 && strlen(name) == length + 2 &&
            strspn(name + length, "0123456789") == 2) {
            compiler->isFlang = prefixes[i][0] == 'f';
            compiler->release = (int)strtol(name + length, NULL, 10);
            return true;
        }
    }
    return false;
}

/* As in "Debian flang version 22.1.8". */
static bool askVersion(Compiler *compiler)
{
    Words command = {0};
    ADD(&command, compiler->command, "--version");
    char *line = readFirstLine(&command);
    const char *version = line ? strstr(line, " version ") : NULL;
    bool isKnown = version && (strstr(line, "clang version ") || strstr(line, "flang"));
    if (isKnown) {
        compiler->isFlang = !strstr(line, "clang version ");
        compiler->release = (int)strtol(version + strlen(" version "), NULL, 10);
    }
    free(line);
    free(command.at);
    return isKnown;
}

static bool isInstalled(const char *command)
{
    char *path = findProgram(command);
    bool isFound = path != NULL;
    free(path);
    return isFound;
}

const char *identifyCompiler(const char *command, Compiler *compiler)
{
    *compiler = (Compiler){.command = command};
    if (!readName(command, compiler)) {
        if (!isInstalled(command))
            return "there is no such program";
        if (!askVersion(compiler))
            return "it is neither clang nor flang";
    }
    bool isSupported = compiler->isFlang ? compiler->release == BEST_RELEASE
                                         : compiler->release >= OLDEST_CLANG && compiler->release <= NEWEST_CLANG;
    return isSupported ? NULL : formatText("its release is %d", compiler->release);
}

static bool canUse(const char *command, Compiler *compiler)
{
    return isInstalled(command) && !identifyCompiler(command, compiler);
}

bool findCompiler(const char *family, Compiler *compiler)
{
    if (canUse(formatText("%s-%d", family, BEST_RELEASE), compiler))
        return true;
    Compiler plain;
    int plainRelease = canUse(family, &plain) ? plain.release : 0;
    for (int release = NEWEST_CLANG; release >= OLDEST_CLANG && release > plainRelease && plainRelease != BEST_RELEASE;
         release--)
        if (canUse(formatText("%s-%d", family, release), compiler))
            return true;
    if (plainRelease)
        *compiler = plain;
    return plainRelease != 0;
}
