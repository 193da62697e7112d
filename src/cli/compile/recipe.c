#include "cli/compile/recipe.h"

#include "cli/compile/toolkits.h"
#include "device/plugins.h"

#include <err.h>
#include <string.h>

/* The compiler hands -Wl words to clang-linker-wrapper, which takes these for its link of one vendor's code. */
#define DEVICE_LINKER "-Wl,--device-linker="
#define DEVICE_COMPILER "-Wl,--device-compiler="

typedef struct {
    const Request *request;
    Words compiling; /* for every command */
    Words linking;
} Recipe;

/* The compiler splits -Wl at commas, and the loader a run path at colons. */
static const char *usablePath(const char *path)
{
    if (path && strpbrk(path, ",:"))
        errx(EXIT_FAILURE, "the path '%s' cannot be part of a flag; move it to one without ',' or ':'", path);
    return path;
}

static void refuseImpossible(const Request *request)
{
    if (request->compiler.release == 23 && request->architectures.amd.count)
        errx(EXIT_FAILURE, "clang-23 is not supported for AMD GPUs, because the linker of 22 cannot read its bitcode");
    if (request->compiler.release < 22 && hasGpu(&request->architectures))
        errx(EXIT_FAILURE,
             "for a GPU, Ferry's device runtime needs clang-22, clang-23 or flang-22, and %s is release %d",
             request->compiler.command, request->compiler.release);
}

static void addClangTargets(Recipe *recipe)
{
    const Architectures *architectures = &recipe->request->architectures;
    Words gpus = listGpus(architectures);
    if (architectures->hasHost)
        ADD_TEXT(&recipe->compiling, "-fopenmp-targets=" HOST_TRIPLE "%s%s",
                 architectures->nvidia.count ? "," NVIDIA_TRIPLE : "", architectures->amd.count ? "," AMD_TRIPLE : "");
    else
        ADD_TEXT(&recipe->compiling, "--offload-arch=%s", joinWords(&gpus, ","));
    free(gpus.at);
    /* Some flags serve only for compiling, and some only for linking. */
    ADD(&recipe->compiling, "--start-no-unused-arguments");
    if (architectures->hasHost && architectures->nvidia.count)
        ADD(&recipe->compiling, "-Xopenmp-target=" NVIDIA_TRIPLE,
            formatText("--offload-arch=%s", joinWords(&architectures->nvidia, ",")));
    if (architectures->hasHost && architectures->amd.count)
        ADD(&recipe->compiling, "-Xopenmp-target=" AMD_TRIPLE,
            formatText("--offload-arch=%s", joinWords(&architectures->amd, ",")));
}

/* flang's driver is told of the CPU device only. -B makes it run flangsteps.c, which compiles for each device. */
static void addFlangTargets(Recipe *recipe)
{
    const Architectures *architectures = &recipe->request->architectures;
    Words devices = listGpus(architectures);
    FOR_EACH (gpu, devices)
        ADD_TEXT(&recipe->linking, "-Wl,--should-extract=%s", *gpu);
    if (architectures->hasHost) {
        ADD(&devices, "host");
        ADD_TEXT(&recipe->linking, "--config=%s/ferry/compile/flang-cpu.cfg", recipe->request->libraries);
    }
    ADD(&recipe->compiling, "-fopenmp-targets=" HOST_TRIPLE);
    ADD(&recipe->compiling, formatText("-B%s/ferry/compile", recipe->request->libraries), "-Xflang",
        formatText(DEVICES_OPTION "%s", joinWords(&devices, ",")), "-Qunused-arguments");
    free(devices.at);
}

static const char *addDeviceRuntime(Recipe *recipe, const char *triple)
{
    char *runtime = formatText("%s/ferry/%s", recipe->request->libraries, triple);
    if (!hasFile(runtime, "libompdevice.a"))
        errx(EXIT_FAILURE, "this Ferry was built without the GPU device runtime, which needs clang-22 and llvm-22");
    ADD_TEXT(&recipe->linking, DEVICE_LINKER "%s=-L%s", triple, runtime);
    ADD_TEXT(&recipe->linking, DEVICE_LINKER "%s=-lompdevice", triple);
    if (recipe->request->compiler.isFlang)
        ADD_TEXT(&recipe->linking, DEVICE_COMPILER "%s=-O2", triple);
    return runtime;
}

static void addNvidia(Recipe *recipe)
{
    const Compiler *compiler = &recipe->request->compiler;
    const char *runtime = addDeviceRuntime(recipe, NVIDIA_TRIPLE);
    /* The linker of clang 22, which clang 23 borrows, cannot read the latter's bitcode. */
    if (compiler->release == 23)
        ADD_TEXT(&recipe->compiling, "--libomptarget-nvptx-bc-path=%s", runtime);

    const char *cuda = usablePath(findCuda());
    if (!cuda) {
        if (recipe->request->links)
            warnx("no CUDA toolkit was found, whose ptxas, nvlink and libdevice the link needs; set CUDA_PATH");
        return;
    }
    if (compiler->isFlang)
        ADD_TEXT(&recipe->linking, DEVICE_COMPILER NVIDIA_TRIPLE "=--cuda-path=%s", cuda);
    else
        ADD(&recipe->compiling, formatText("--cuda-path=%s", cuda), "-Wno-unknown-cuda-version");
    ADD(&recipe->linking, DEVICE_COMPILER NVIDIA_TRIPLE "=-Wno-unknown-cuda-version",
        formatText(DEVICE_LINKER NVIDIA_TRIPLE "=%s/layout.bc", runtime),
        formatText(DEVICE_LINKER NVIDIA_TRIPLE "=%s/" LIBDEVICE, cuda));
}

/* The library reads its settings from constants, each in a file of its own. */
static void linkAmdMaths(Recipe *recipe, const char *directory)
{
    /* One link command serves all AMD GPUs. The library treats them alike from gfx900 on. */
    static const char *const files[] = {"ocml.bc",
                                        "oclc_isa_version_900.bc",
                                        "oclc_finite_only_off.bc",
                                        "oclc_unsafe_math_off.bc",
                                        "oclc_daz_opt_off.bc",
                                        "oclc_correctly_rounded_sqrt_on.bc"};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        if (hasFile(directory, files[i]))
            ADD_TEXT(&recipe->linking, DEVICE_LINKER AMD_TRIPLE "=%s/%s", directory, files[i]);
}

static void addAmd(Recipe *recipe)
{
    const Request *request = recipe->request;
    const char *runtime = addDeviceRuntime(recipe, AMD_TRIPLE);
    if (request->isDebug)
        ADD_TEXT(&recipe->linking, DEVICE_LINKER AMD_TRIPLE "=%s/debug.bc", runtime);

    const char *maths = usablePath(findAmdLibraries());
    if (maths)
        linkAmdMaths(recipe, maths);
    else if (request->links)
        warnx("AMD's maths library was not found, so a kernel that calls sin, exp or the like will not link; "
              "install rocm-device-libs 6.1 or later, which conda-forge has, and set ROCM_PATH to its prefix");
    if (request->compiler.isFlang)
        return;
    if (maths)
        ADD_TEXT(&recipe->compiling, "--rocm-device-lib-path=%s", maths);
    else
        ADD(&recipe->compiling, "-Xarch_amdgcn", "-nogpulib");
}

/* The files hold the flags that never vary, with their reasons. */
static void addGpus(Recipe *recipe)
{
    const Request *request = recipe->request;
    ADD_TEXT(&recipe->linking, "--config=%s/ferry/compile/link.cfg", recipe->request->libraries);
    if (!request->compiler.isFlang)
        ADD_TEXT(&recipe->compiling, "--config=%s/ferry/compile/clang-%d.cfg", recipe->request->libraries,
                 request->compiler.release);
    if (request->isDebug)
        ADD(&recipe->compiling, "-fopenmp-target-debug");
    if (request->architectures.nvidia.count)
        addNvidia(recipe);
    if (request->architectures.amd.count)
        addAmd(recipe);
}

static void addLibraryDirectory(Words *flags, const char *directory)
{
    ADD(flags, formatText("-L%s", directory), formatText("-Wl,-rpath,%s", usablePath(directory)));
}

void addHostFlags(Words *flags, const Request *request)
{
    const char *openmp = findUnpackedOpenmp(&request->compiler);
    const char *conda = findCondaEnvironment(&request->compiler);
    if (openmp && !request->compiler.isFlang)
        ADD_TEXT(flags, "-idirafter%s/include", openmp);
    /* A compiler from conda brings an older C library than the one that Ferry is built on. */
    if (conda)
        ADD(flags, "--sysroot=/", "--gcc-toolchain=/usr");
    if (!request->links)
        return;
    addLibraryDirectory(flags, request->libraries);
    if (conda)
        addLibraryDirectory(flags, formatText("%s/lib", conda));
    if (openmp) {
        addLibraryDirectory(flags, formatText("%s/libomp", openmp));
        /* clang 15 to 19 name an archive from here in every link. */
        ADD_TEXT(flags, "-L%s/lib", openmp);
    }
}

Request beginRequest(const char *libraries)
{
    readOptions();
    setPluginDirectory(formatText("%s/ferry", libraries));
    return (Request){.libraries = libraries};
}

Words makeFlags(const Request *request)
{
    refuseImpossible(request);
    if (request->links && request->architectures.lacksNativeGpu)
        warnx("no GPU was found, so `native` builds for the CPU device; `ferry devices` says why");
    bool isClang = !request->compiler.isFlang;
    Recipe recipe = {.request = request};
    ADD(&recipe.compiling, "-fopenmp");
    if (isClang) {
        addClangTargets(&recipe);
        /* Ferry needs the list items' names to tell which elements a section has. Like -g, asking for any remark makes
         * clang pass them, and this adds no debug information and leaves the program's own -g alone. */
        ADD(&recipe.compiling, "-Xarch_host", "-Rpass-missed=ferry-needs-names");
    } else {
        addFlangTargets(&recipe);
    }
    if (hasGpu(&request->architectures))
        addGpus(&recipe);
    /* Otherwise a static library's code for the CPU device is left out, unless some object file has such code too. */
    if (request->architectures.hasHost && request->compiler.release >= 22)
        ADD(&recipe.linking, "-Wl,--should-extract=,--should-extract=generic,--should-extract=native");

    Words flags = recipe.compiling;
    if (request->links)
        addAll(&flags, &recipe.linking);
    free(recipe.linking.at);
    addHostFlags(&flags, request);
    if (isClang)
        ADD(&flags, "--end-no-unused-arguments");
    return flags;
}
