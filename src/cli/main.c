/* The `ferry` command. */
#include "cli/commands.h"

#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *arguments;
    const char *summary;
    const char *details; /* more lines for `ferry NAME --help`, such as its options; may be null */
} Command;

#define REPORT_OPTIONS                                                      \
    "  --json FILE  Save the report, for `ferry show` and other programs\n" \
    "  --html FILE  Write a page with a timeline and sortable tables\n"     \
    "  --all        Print every row, instead of one screen\n"

#define BIND_HELP "Give each rank of a node its own default device, near its cores\n"

static const Command commands[] = {
    {"run", runCommand, "[--ahead] [--bind] [--] PROGRAM [ARGUMENT...]", "Run an OpenMP or OpenACC program on Ferry",
     "  --ahead  Do not wait for a GPU construct that brings nothing back. Results are the same,\n"
     "           but the program's own timers see a kernel's launch and not its run\n"
     "  --bind   " BIND_HELP},
    {"check", checkCommand, "[OPTION...] [--] PROGRAM [ARGUMENT...]",
     "Run a program on a device with memory of its own, and report its mapping bugs",
     "  --precise        Watch every access, however long that takes\n"
     "  --bind           " BIND_HELP "  --strict         Fail on warnings too\n"
     "  --suppress FILE  Leave out the findings that FILE lists, one KIND [VARIABLE [PLACE]] a line\n"
     "  --baseline FILE  Fail only on findings that are not in FILE, which --json has saved\n"
     "  --json FILE      Save the findings, for `ferry show` and other programs\n"
     "  --sarif FILE     Write them in SARIF 2.1, for a code host or an editor\n"},
    {"devices", devicesCommand, "",
     "List the devices, their free memory and what --bind chooses, and why a plugin has none", NULL},
    {"env", envCommand, "", "List the environment variables, with their values and meanings", NULL},
    {"flags", flagsCommand, "[--compiler NAME] [--debug] ARCH...", "Print the compiler flags that build for a device",
     "ARCH is a GPU (sm_90, gfx90a), host for the CPU device, or native for this machine's GPUs.\n"
     "Several go into one program. The wrappers ferry-cc, ferry-c++ and ferry-fc add these flags themselves.\n\n"
     "  --compiler NAME  a name or path: clang 22 (the default) or 23, or flang 22; for host, also clang 14 to 21\n"
     "  --debug          let LIBOMPTARGET_DEVICE_RTL_DEBUG=2 trace the device runtime's calls\n"},
    {"report", reportCommand, "[--json FILE] [--html FILE] [--all] [--bind] [--] PROGRAM [ARGUMENT...]",
     "Run a program, and say where its offload time went and which transfers were wasted",
     REPORT_OPTIONS "  --bind       " BIND_HELP},
    {"show", showCommand, "[--json FILE] [--html FILE] [--all] [--compare [--fail-if-slower PERCENT]] FILE...",
     "Print saved reports or findings, merged into one, or compare two reports",
     REPORT_OPTIONS "  --compare    Show what changed from the first file to the second\n"
                    "  --fail-if-slower PERCENT\n"
                    "               Then exit with status 1 if the wall time grew by more than this\n"
                    "  --sarif FILE Write saved findings of `ferry check` in SARIF 2.1\n"},
};

static const Command *running;

static void printUsage(FILE *stream)
{
    if (running)
        fprintf(stream, "usage: ferry %s%s%s\n", running->name, *running->arguments ? " " : "", running->arguments);
    else
        fputs("usage: ferry COMMAND [ARGUMENT...]\n       ferry --help | --version\n", stream);
}

int usageError(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vwarnx(format, arguments);
    va_end(arguments);
    printUsage(stderr);
    return EXIT_USAGE;
}

static int printHelp(void)
{
    printUsage(stdout);
    if (running) {
        printf("\n%s.\n", running->summary);
        if (running->details)
            printf("\n%s", running->details);
        return EXIT_SUCCESS;
    }
    puts("\nFerry is an OpenMP offload runtime, a drop-in replacement for LLVM's libomptarget.\n");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        printf("  %-9s%s\n", commands[i].name, commands[i].summary);
    puts("\nSee also `ferry COMMAND --help` and `man ferry`.");
    return EXIT_SUCCESS;
}

static bool asksForHelp(const char *word)
{
    return word && (strcmp(word, "--help") == 0 || strcmp(word, "-h") == 0);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 1)
        return usageError("no command given; `ferry --help` lists them");
    if (asksForHelp(argv[0]) || strcmp(argv[0], "help") == 0)
        return printHelp();
    if (strcmp(argv[0], "--version") == 0) {
        puts("ferry " FERRY_VERSION);
        return EXIT_SUCCESS;
    }
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        if (strcmp(argv[0], commands[i].name) == 0)
            running = &commands[i];
    if (!running)
        return usageError("unknown command '%s'; `ferry --help` lists them", argv[0]);
    return asksForHelp(argv[1]) ? printHelp() : running->run(argc, argv);
}

/* mk/cli.mk makes the links that have these names. */
static int dispatchByName(int argc, char **argv)
{
    static const Command aliases[] = {{.name = "ferry-cc", .run = wrapC},
                                      {.name = "ferry-c++", .run = wrapCxx},
                                      {.name = "ferry-fc", .run = wrapFortran},
                                      {.name = "flang", .run = flangStepCommand}};
    for (size_t i = 0; i < COUNT_OF(aliases); i++)
        if (strcmp(program_invocation_short_name, aliases[i].name) == 0)
            return aliases[i].run(argc, argv);
    return dispatch(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    int status = dispatchByName(argc, argv);
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write the output");
    return status;
}
