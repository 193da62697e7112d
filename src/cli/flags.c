/* `ferry flags`: what a compiler needs in order to build a program for Ferry and its device runtime. */
#include "cli/commands.h"
#include "cli/tree.h"
#include "device/plugins.h"

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define HOST_TRIPLE "x86_64-pc-linux-gnu"
#define NVIDIA_TRIPLE "nvptx64-nvidia-cuda"
#define AMD_TRIPLE "amdgcn-amd-amdhsa"

/* The device runtime is built for the first three. */
typedef enum { CLANG_22, CLANG_23, FLANG_22, OLDER_CLANG, COMPILER_COUNT = OLDER_CLANG + 8 } Compiler;
static const char *const compilerNames[COMPILER_COUNT] = {"clang-22", "clang-23", "flang-22", "clang-14",
                                                          "clang-15", "clang-16", "clang-17", "clang-18",
                                                          "clang-19", "clang-20", "clang-21"};

typedef struct {
    Compiler compiler;
    bool isDebug;
    bool hasHost;
    const char *gpuTriple;
    char gpu[64];
} Request;

/* The flags are printed only once nothing can fail any more. */
static FILE *flags;
#define ADD(...) (fputc(' ', flags), fprintf(flags, __VA_ARGS__))

static bool consistsOf(const char *text, const char *prefix, const char *allowed)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 && isdigit((unsigned char)text[length]) &&
           !text[length + strspn(text + length, allowed)];
}

/* That of the first GPU, or "host" on a machine with none. */
static void findNativeArchitecture(FerryDeviceInfo *info)
{
    readOptions();
    char *directory = pathInTree("lib/ferry");
    setPluginDirectory(directory);
    free(directory);
    for (PluginKind kind = 0; kind < PLUGIN_COUNT; kind++) {
        const Plugin *plugin = kind == PLUGIN_HOST ? NULL : getPlugin(kind);
        if (plugin && plugin->deviceCount > 0 && plugin->calls->describeDevice(0, info) == FERRY_OK)
            return;
    }
    warnx("no GPU was found, so these flags are for the CPU device; `ferry devices` says why");
    strcpy(info->architecture, "host");
}

static bool addArchitecture(Request *request, char *name)
{
    FerryDeviceInfo native;
    if (strcasecmp(name, "native") == 0) {
        findNativeArchitecture(&native);
        name = native.architecture;
    }
    for (char *letter = name; *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (strcmp(name, "host") == 0) {
        request->hasHost = true;
        return true;
    }
    bool isNvidia = consistsOf(name, "sm_", "0123456789af");
    if (!isNvidia && !consistsOf(name, "gfx", "0123456789abcdefghijklmnopqrstuvwxyz:+-"))
        return false;
    if (request->gpuTriple)
        errx(EXIT_USAGE, "name one GPU architecture, not both %s and %s", request->gpu, name);
    request->gpuTriple = isNvidia ? NVIDIA_TRIPLE : AMD_TRIPLE;
    return snprintf(request->gpu, sizeof request->gpu, "%s", name) < (int)sizeof request->gpu;
}

/* The shell splits what $(ferry flags) gives, and the compiler splits -Wl at commas. */
static char *usablePath(char *path)
{
    if (path[strcspn(path, " \t\n,:*?[")])
        errx(EXIT_FAILURE, "the path '%s' cannot be part of a flag; move it to one without spaces or punctuation",
             path);
    return path;
}

static void addTargets(const Request *request)
{
    if (!request->gpuTriple)
        ADD("-fopenmp-targets=" HOST_TRIPLE);
    else if (!request->hasHost)
        ADD("--offload-arch=%s", request->gpu);
    else
        ADD("-fopenmp-targets=" HOST_TRIPLE ",%s -Xopenmp-target=%s -march=%s", request->gpuTriple, request->gpuTriple,
            request->gpu);
}

/* Gives the directory of a vendor's bitcode under $variable or else `root`, or null if `file` is not in it. */
static char *findVendorLibrary(const char *variable, const char *root, const char *directory, const char *file)
{
    const char *chosen = getenv(variable);
    char *found = formatText("%s/%s", chosen && *chosen ? chosen : root, directory);
    char *path = formatText("%s/%s", found, file);
    bool exists = access(path, R_OK) == 0;
    free(path);
    if (exists)
        return usablePath(found);
    free(found);
    return NULL;
}

static void addNvidiaRuntime(const Request *request, const char *runtime)
{
    if (request->compiler == FLANG_22) {
        char *maths = findVendorLibrary("CUDA_PATH", "/usr/local/cuda", "nvvm/libdevice", "libdevice.10.bc");
        /* flang cannot optimise NVIDIA code at link time, and would leave sin() to a back end that has none. */
        ADD("-Xflang -mlink-builtin-bitcode -Xflang %s/flang.bc -mmlir --math-runtime=precise", runtime);
        /* The first file sets the data layout, and libdevice has an old one. */
        if (maths)
            ADD("-Xoffload-linker %s/state.bc -Xoffload-linker %s/libdevice.10.bc", runtime, maths);
        free(maths);
        return;
    }
    /* The linker of clang 22, which clang 23 borrows, cannot read the latter's bitcode. */
    if (request->compiler == CLANG_23)
        ADD("--libomptarget-nvptx-bc-path=%s", runtime);
    else
        ADD("-foffload-lto");
}

static void addAmdRuntime(const Request *request, const char *runtime)
{
    char *maths = findVendorLibrary("ROCM_PATH", "/opt/rocm", "amdgcn/bitcode", "oclc_abi_version_600.bc");
    if (maths)
        ADD("--rocm-device-lib-path=%s", maths);
    else
        ADD("-nogpulib -Xoffload-linker-" AMD_TRIPLE " -lompdevice");
    if (request->isDebug)
        ADD("-Xoffload-linker-" AMD_TRIPLE " %s/debug.bc", runtime);
    free(maths);
}

static void addDeviceRuntime(const Request *request, const char *libraries)
{
    char *runtime = formatText("%s/ferry/%s", libraries, request->gpuTriple);
    if (access(runtime, R_OK) != 0)
        errx(EXIT_FAILURE, "this Ferry was built without the GPU device runtime, which needs clang-22 and llvm-22");
    /* The file holds flags that a shell would misread; see mk/devicertl.mk. */
    ADD("-Xoffload-linker-%s -L%s @%s/link.flags", request->gpuTriple, runtime, runtime);
    if (strcmp(request->gpuTriple, NVIDIA_TRIPLE) == 0)
        addNvidiaRuntime(request, runtime);
    else
        addAmdRuntime(request, runtime);
    /* Folding would replace the size of a block by its upper limit. clang passes a plain -mllvm on to GNU ld. */
    int processor = (int)strcspn(request->gpuTriple, "-");
    if (request->compiler == FLANG_22)
        ADD("-mllvm -openmp-opt-disable-folding");
    else
        ADD("-Xarch_%.*s -Wp,-mllvm,-openmp-opt-disable-folding", processor, request->gpuTriple);
    if (request->compiler == CLANG_22) {
        /* Only with a kernel's start in sight does clang give a generic kernel direct calls to its regions. */
        ADD("-Xarch_%.*s -Wp,-mlink-builtin-bitcode,%s/kernel.bc", processor, request->gpuTriple, runtime);
        /* A slot for each team that a large GPU can hold at once. */
        ADD("-fopenmp-cuda-teams-reduction-recs-num=4096");
    }
    if (request->isDebug)
        ADD("-fopenmp-target-debug");
    free(runtime);
}

/* Without the bitcode the program calls the same loops in Ferry, only more slowly. */
static void addCpuLoops(const char *libraries)
{
    char *loops = formatText("%s/ferry/" HOST_TRIPLE "/flang.bc", libraries);
    if (access(loops, R_OK) == 0)
        ADD("-Xflang -mlink-builtin-bitcode -Xflang %s", loops);
    free(loops);
}

static int printFlags(const Request *request)
{
    if (request->compiler == FLANG_22 && request->hasHost && request->gpuTriple)
        errx(EXIT_FAILURE, "flang-22 cannot build for the host and a GPU at once");
    if (request->compiler == CLANG_23 && request->gpuTriple && strcmp(request->gpuTriple, AMD_TRIPLE) == 0)
        errx(EXIT_FAILURE, "clang-23 is not supported for AMD GPUs, because the linker of 22 cannot read its bitcode");
    if (request->compiler >= OLDER_CLANG && request->gpuTriple)
        errx(EXIT_FAILURE, "for a GPU, Ferry's device runtime needs clang-22, clang-23 or flang-22");
    char *libraries = usablePath(pathInTree("lib")), *text = NULL;
    size_t length;
    if (!(flags = open_memstream(&text, &length)))
        err(EXIT_FAILURE, NULL);
    addTargets(request);
    /* Some flags serve only for compiling, and some only for linking. */
    bool isClang = request->compiler != FLANG_22;
    /* Ferry needs the list items' names to tell which elements a section has. Like -g, asking for any remark makes
     * clang pass them, and this adds no debug information and leaves the program's own -g alone. */
    if (isClang)
        ADD("--start-no-unused-arguments -Xarch_host -Rpass-missed=ferry-needs-names");
    if (request->gpuTriple)
        addDeviceRuntime(request, libraries);
    else if (!isClang)
        addCpuLoops(libraries);
    ADD("-L%s -Wl,-rpath,%s", libraries, libraries);
    if (isClang)
        ADD("--end-no-unused-arguments");
    if (fclose(flags) != 0)
        err(EXIT_FAILURE, NULL);
    printf("-fopenmp%s\n", text);
    free(text);
    free(libraries);
    return EXIT_SUCCESS;
}

static Compiler findCompiler(const char *name)
{
    Compiler compiler = 0;
    while (compiler < COMPILER_COUNT && strcasecmp(name, compilerNames[compiler]) != 0)
        compiler++;
    return compiler;
}

int flagsCommand(int argc, char **argv)
{
    static const struct option known[] = {
        {"compiler", required_argument, NULL, 'c'}, {"debug", no_argument, NULL, 'd'}, {0}};
    Request request = {.compiler = CLANG_22};
    opterr = 0;
    for (int option; (option = getopt_long(argc, argv, "", known, NULL)) != -1;) {
        if (option == '?')
            return usageError("cannot use the option '%s'", argv[optind - 1]);
        if (option == 'd')
            request.isDebug = true;
        else if ((request.compiler = findCompiler(optarg)) == COMPILER_COUNT)
            return usageError("unknown compiler '%s'; use one of clang-14 to clang-23, or flang-22", optarg);
    }
    if (optind == argc)
        return usageError("no architecture given");
    for (int at = optind; at < argc; at++)
        if (!addArchitecture(&request, argv[at]))
            return usageError("unknown architecture '%s'; use host, native, or a name like sm_90 or gfx90a", argv[at]);
    return printFlags(&request);
}
