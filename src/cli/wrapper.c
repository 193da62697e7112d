/* ferry-cc, ferry-c++ and ferry-fc: the compiler, with the flags of `ferry flags` put before the user's. */
#include "cli/commands.h"
#include "cli/compile/hostonly.h"
#include "cli/compile/recipe.h"
#include "cli/tree.h"
#include "support/options.h"

#include <err.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* Set while a wrapper's compiler runs, so that one which is itself a wrapper cannot start an endless chain. */
#define RUNNING_VARIABLE "_FERRY_WRAPPER"

typedef struct {
    const char *family;
    const char *variable;
    const OptionText *setting; /* that variable's value */
} Language;

/* The user's command line. */
typedef struct {
    Words passed;  /* what the compiler gets */
    Words devices; /* those that it named, in flags that are not passed on */
    bool namesGpuVendor;
    bool hasFile;
    bool stopsBeforeLink;
    bool onlyPreprocesses;
    bool isShown;
    bool refusesOpenmp;
} Arguments;

/* Projects that know clang name their devices in one of these ways. Returns the number of words taken. */
static int takeDevices(Arguments *arguments, char **words)
{
    const char *gpus = afterPrefix(words[0], "--offload-arch=");
    const char *triples = afterPrefix(words[0], "-fopenmp-targets=") ?: afterPrefix(words[0], "--offload-targets=");
    if (gpus) {
        ADD(&arguments->devices, gpus);
        return 1;
    }
    if (triples) {
        if (strstr(triples, "x86_64"))
            ADD(&arguments->devices, "host");
        arguments->namesGpuVendor |= strstr(triples, "nvptx") || strstr(triples, "amdgcn");
        return 1;
    }
    if (!afterPrefix(words[0], "-Xopenmp-target") || !words[1])
        return 0;
    gpus = afterPrefix(words[1], "-march=") ?: afterPrefix(words[1], "--offload-arch=");
    if (!gpus || !HAS_PREFIX(gpus, "sm_", "gfx"))
        return 0;
    ADD(&arguments->devices, gpus);
    return 2;
}

/* Build tools that do not know flang give it another compiler's flags. Returns the number of words taken. */
static int takeForeignFortranFlag(Arguments *arguments, char **words)
{
    /* An MPI that was built with gfortran adds these, and CMake tries -openmp, which flang would read as -o penmp. */
    if (HAS_PREFIX(words[0], "-fallow-argument-mismatch", "-fallow-invalid-boz", "-ffile-prefix-map=",
                   "-fdebug-prefix-map=", "-fstack-protector", "-fstack-clash-protection", "-fcf-protection") ||
        strcmp(words[0], "-openmp") == 0)
        return 1;
    /* libtool passes the linker's options bare. */
    int count = IS_ONE_OF(words[0], "--whole-archive", "--no-whole-archive", "--export-dynamic");
    if (words[1] && IS_ONE_OF(words[0], "-soname", "-version-script", "-retain-symbols-file"))
        count = 2;
    for (int at = 0; at < count; at++)
        ADD(&arguments->passed, "-Xlinker", words[at]);
    return count;
}

static Arguments readArguments(char **words, bool isFortran)
{
    Arguments arguments = {0};
    while (*words) {
        int taken = takeDevices(&arguments, words);
        if (!taken && isFortran)
            taken = takeForeignFortranFlag(&arguments, words);
        if (taken) {
            words += taken;
            continue;
        }
        const char *word = *words++;
        if (IS_ONE_OF(word, "--show", "-show", "--showme")) {
            arguments.isShown = true;
            continue;
        }
        ADD(&arguments.passed, word);
        /* The next word is for another program, whatever it looks like. */
        if (*words && IS_ONE_OF(word, "-Xlinker", "-Xclang", "-Xflang", "-Xpreprocessor", "-Xassembler"))
            ADD(&arguments.passed, *words++);
        arguments.hasFile |= word[0] != '-' || !word[1] || HAS_PREFIX(word, "-l", "-Wl,");
        if (IS_ONE_OF(word, "-fopenmp", "-fno-openmp") || afterPrefix(word, "-fopenmp="))
            arguments.refusesOpenmp = strcmp(word, "-fno-openmp") == 0;
        arguments.onlyPreprocesses |= IS_ONE_OF(word, "-E", "-M", "-MM");
        arguments.stopsBeforeLink |= arguments.onlyPreprocesses || IS_ONE_OF(word, "-c", "-S", "-fsyntax-only");
    }
    return arguments;
}

static Compiler chooseCompiler(const Language *language)
{
    Compiler compiler;
    const char *chosen = *language->setting;
    bool wantsFlang = strcmp(language->family, "flang") == 0;
    if (!chosen || !*chosen) {
        if (!findCompiler(language->family, &compiler))
            errx(EXIT_FAILURE, "no %s of release %s is on PATH; install one, or name it in %s", language->family,
                 wantsFlang ? "22" : "14 to 23", language->variable);
        return compiler;
    }
    const char *fault = identifyCompiler(chosen, &compiler);
    if (!fault && compiler.isFlang != wantsFlang)
        fault = formatText("it is not %s", language->family);
    if (fault)
        errx(EXIT_FAILURE, "cannot use %s='%s': %s; " COMPILER_ADVICE, language->variable, chosen, fault);
    return compiler;
}

static Architectures chooseArchitectures(const Arguments *arguments)
{
    Architectures chosen = {0};
    const char *unknown = addArchitectures(&chosen, options.architectures ? options.architectures : "");
    if (unknown)
        errx(EXIT_FAILURE, "unknown architecture '%s' in FERRY_ARCH; " ARCHITECTURE_ADVICE, unknown);
    if (chosen.hasHost || hasGpu(&chosen))
        return chosen;
    FOR_EACH (list, arguments->devices) {
        unknown = addArchitectures(&chosen, *list);
        if (unknown)
            errx(EXIT_FAILURE, "unknown architecture '%s' on the command line; " ARCHITECTURE_ADVICE, unknown);
    }
    if (!hasGpu(&chosen) && (!chosen.hasHost || arguments->namesGpuVendor))
        addArchitectures(&chosen, "native");
    return chosen;
}

/* CMake, Autoconf and libtool learn a language's libraries from the output of -v, and would take those of a device's
 * link. So a wrapper answers -v with what the compiler says of the same link without devices. */
static void describeHostLink(const Request *request, const Words *passed)
{
    Words command = {0};
    ADD(&command, request->compiler.command, "-###", "-fopenmp");
    addHostFlags(&command, request);
    addAll(&command, passed);
    ADD(&command, "-lomptarget");
    int status;
    Words answer = readLines(&command, STDERR_FILENO, &status);
    FOR_EACH (each, answer) {
        char *line = formatText("%s\n", *each);
        /* Unlike -v, -### quotes every word. */
        bool isCommand = afterPrefix(line, " \"");
        for (char *rest = line, *part; isCommand && (part = strsep(&rest, "\""));) {
            bool needsQuotes = part != line && part[0] != ' ' && strchr(part, ' ');
            fprintf(stderr, needsQuotes ? "\"%s\"" : "%s", part);
        }
        if (!isCommand && !strstr(line, "error: ") && !strstr(line, "warning: "))
            fputs(line, stderr);
        free(line);
    }
    free(answer.at);
    free(command.at);
}

static int wrap(const Language *language, char **argv)
{
    if (getenv(RUNNING_VARIABLE))
        errx(EXIT_FAILURE, "the compiler that %s names leads back to this wrapper", language->variable);
    setenv(RUNNING_VARIABLE, "1", 1);
    Request request = beginRequest(pathInTree("lib"));
    request.compiler = chooseCompiler(language);
    Arguments arguments = readArguments(argv + 1, request.compiler.isFlang);
    Words command = {0};
    ADD(&command, request.compiler.command);

    /* Without a file the command is a question such as -v, which flags for the linker would turn into a link. */
    if ((arguments.hasFile || arguments.isShown) && !arguments.refusesOpenmp) {
        request.architectures = chooseArchitectures(&arguments);
        bool isHeader = compilesHeader(&arguments.passed);
        request.links = !arguments.stopsBeforeLink && !isHeader;
        Words flags = makeFlags(&request);
        addAll(&command, &flags);
        free(flags.at);
        /* These have one output, which is the host's. */
        if ((arguments.onlyPreprocesses || isHeader) && request.compiler.release >= 15)
            ADD(&command, "--offload-host-only");
        arguments.passed = adaptToDevices(&request, &arguments.passed);
        if (!arguments.onlyPreprocesses && !arguments.isShown)
            arguments.passed = saveStandardInput(&request, &arguments.passed);
        /* flang's default is OpenMP 3.1, which has no devices, and libtool knows no flag for a shared library's code.
         * The user's flags come later, and win. */
        if (request.compiler.isFlang)
            ADD(&command, "-fopenmp-version=52", "-fPIC");
    }
    if (request.links && !arguments.isShown && containsWord(&arguments.passed, "-v")) {
        removeWord(&arguments.passed, "-v");
        describeHostLink(&request, &arguments.passed);
    }
    addAll(&command, &arguments.passed);
    if (!arguments.isShown)
        becomeCommand(&command);
    printCommand(&command);
    return EXIT_SUCCESS;
}

int wrapC(int argc, char **argv)
{
    (void)argc;
    return wrap(&(Language){"clang", "FERRY_CC", &options.cCompiler}, argv);
}

int wrapCxx(int argc, char **argv)
{
    (void)argc;
    return wrap(&(Language){"clang++", "FERRY_CXX", &options.cxxCompiler}, argv);
}

int wrapFortran(int argc, char **argv)
{
    (void)argc;
    return wrap(&(Language){"flang", "FERRY_FC", &options.fortranCompiler}, argv);
}
