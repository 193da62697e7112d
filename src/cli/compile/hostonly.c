#include "cli/compile/hostonly.h"

#include <err.h>
#include <fnmatch.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Empty beyond either end. */
static const char *wordAt(const Words *arguments, size_t at)
{
    return at < arguments->count ? arguments->at[at] : "";
}

static bool isValueOfOption(const Words *arguments, size_t at)
{
    const char *before = wordAt(arguments, at - 1);
    return HAS_PREFIX(before, "-X") || IS_ONE_OF(before, "-o", "-MF", "-MT", "-MQ", "-include", "-imacros", "-I", "-D");
}

static bool namesLanguage(const Words *arguments, size_t at, const char *pattern)
{
    const char *language = afterPrefix(arguments->at[at], "-x");
    return language && fnmatch(pattern, *language ? language : wordAt(arguments, at + 1), 0) == 0;
}

static bool hasLanguage(const Words *arguments, const char *pattern)
{
    for (size_t at = 0; at < arguments->count; at++)
        if (namesLanguage(arguments, at, pattern))
            return true;
    return false;
}

bool compilesHeader(const Words *arguments)
{
    if (hasLanguage(arguments, "*"))
        return hasLanguage(arguments, "*-header");
    bool hasHeader = false, hasSource = false;
    for (size_t at = 0; at < arguments->count; at++) {
        const char *suffix = strrchr(arguments->at[at], '.');
        if (!suffix || arguments->at[at][0] == '-' || isValueOfOption(arguments, at))
            continue;
        hasHeader |= IS_ONE_OF(suffix, ".h", ".hh", ".hpp", ".hxx", ".H");
        hasSource |= IS_ONE_OF(suffix, ".c", ".cc", ".cpp", ".cxx", ".C", ".o");
    }
    return hasHeader && !hasSource;
}

/* These need a library that device code lacks, or a file beside the object. */
static bool isForHostOnly(const Request *request, const char *option)
{
    /* ThreadSanitizer can watch the CPU device; see docs/check-races.md. */
    if (strcmp(option, "-fsanitize=thread") == 0)
        return hasGpu(&request->architectures);
    return HAS_PREFIX(option, "-fsanitize=", "-gsplit-dwarf", "-fprofile-generate", "-fprofile-instr-generate",
                      "-fcf-protection") ||
           IS_ONE_OF(option, "--coverage", "-coverage", "-fprofile-arcs", "-ftest-coverage", "-fcoverage-mapping",
                     "-pg");
}

/* A precompiled header holds the host's view only, so every pass reads the header's text instead. Returns the number
 * of words taken. */
static size_t takePrecompiledHeader(Words *adapted, const Words *arguments, size_t at)
{
    const char *word = arguments->at[at], *next = wordAt(arguments, at + 1);
    /* CMake passes both the precompiled header and its text in this way. */
    if (strcmp(word, "-Xclang") == 0 && strcmp(next, "-include-pch") == 0 && containsWord(arguments, "-include"))
        return 4;
    if (strcmp(word, "-include-pch") == 0)
        errx(EXIT_FAILURE, "-include-pch cannot serve the devices too; name the header itself with -include");
    /* The driver would put such a file in the header's place. */
    if (strcmp(word, "-include") == 0 &&
        (access(formatText("%s.gch", next), F_OK) == 0 || access(formatText("%s.pch", next), F_OK) == 0)) {
        ADD(adapted, "-Xpreprocessor", word, "-Xpreprocessor", next);
        return 2;
    }
    return 0;
}

/* The CPU device's image is linked with the program's libraries, and cannot take a sanitizer's static one. */
static void linkSharedSanitizers(Words *adapted, const Request *request)
{
    Words question = {0};
    ADD(&question, request->compiler.command, "-print-resource-dir");
    const char *resources = readFirstLine(&question);
    ADD(adapted, "-shared-libsan", "-frtlib-add-rpath");
    if (resources)
        ADD(adapted, "-rpath", formatText("%s/lib/linux", resources));
    if (request->compiler.release >= 15)
        ADD(adapted, "-Xoffload-linker-" HOST_TRIPLE,
            formatText("-T%s/ferry/compile/sanitizers.ld", request->libraries));
    free(question.at);
}

/* flang cannot assemble its own output. clang would give the -Wp options of clang-22.cfg to its preprocessor alone. */
static void refuseSeparateStages(const Request *request, const char *option)
{
    if (!HAS_PREFIX(option, "-save-temps", "--save-temps", "-no-integrated-cpp"))
        return;
    if (request->compiler.isFlang || hasGpu(&request->architectures))
        errx(EXIT_FAILURE, "%s does not work %s; -S gives the host's code, and -Wl,--save-temps keeps the devices'",
             option, request->compiler.isFlang ? "with flang" : "in a build for a GPU");
}

Words adaptToDevices(const Request *request, const Words *arguments)
{
    Words adapted = {0};
    bool isClang = !request->compiler.isFlang;
    bool sanitizes = false;
    FOR_EACH (word, *arguments)
        sanitizes |= HAS_PREFIX(*word, "-fsanitize=");
    if (sanitizes && isClang && request->links && request->architectures.hasHost)
        linkSharedSanitizers(&adapted, request);
    for (size_t at = 0; at < arguments->count;) {
        size_t taken = isClang ? takePrecompiledHeader(&adapted, arguments, at) : 0;
        const char *word = arguments->at[at];
        refuseSeparateStages(request, word);
        if (isClang && !isValueOfOption(arguments, at) && isForHostOnly(request, word))
            ADD(&adapted, "-Xarch_host");
        if (!taken)
            ADD(&adapted, word);
        at += taken ? taken : 1;
    }
    return adapted;
}

/* Unlike a pipe, a file starts from its beginning each time that /dev/stdin is opened. */
static void turnInputIntoFile(void)
{
    int file = memfd_create("source", MFD_CLOEXEC);
    char bytes[BUFSIZ];
    ssize_t size;
    do
        size = read(STDIN_FILENO, bytes, sizeof bytes);
    while (size > 0 && write(file, bytes, (size_t)size) == size);
    if (size != 0 || dup2(file, STDIN_FILENO) < 0)
        err(EXIT_FAILURE, "cannot save standard input");
}

static bool hasFileAfter(const Words *arguments, size_t at)
{
    for (at++; at < arguments->count; at++)
        if (arguments->at[at][0] != '-' && !isValueOfOption(arguments, at))
            return true;
    return false;
}

Words saveStandardInput(const Request *request, const Words *arguments)
{
    Words adapted = {0};
    for (size_t at = 0; at < arguments->count; at++) {
        if (strcmp(arguments->at[at], "-") != 0 || isValueOfOption(arguments, at)) {
            ADD(&adapted, arguments->at[at]);
            continue;
        }
        turnInputIntoFile();
        /* A source on standard input finds its headers in the current directory. */
        ADD(&adapted, request->compiler.isFlang ? "-I." : "-iquote.");
        if (hasLanguage(arguments, "*"))
            ADD(&adapted, "/dev/stdin");
        else if (request->compiler.isFlang)
            ADD(&adapted, "-x", "f95-cpp-input", "/dev/stdin", hasFileAfter(arguments, at) ? "-xnone" : NULL);
        else
            ADD(&adapted, "-"); /* clang asks for -x */
    }
    return adapted;
}
