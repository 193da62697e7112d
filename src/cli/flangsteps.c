/* Compiles Fortran for each device. flang 22 has no way to give one device options of its own, cannot build for the
 * CPU device beside a GPU, and gets some device code wrong. So Ferry's flags make flang's driver run this program in
 * place of its front end, `flang -fc1`. For each source file the driver asks for three steps:
 *
 *   1. the host's code, as bitcode;
 *   2. the CPU device's code, given that bitcode;
 *   3. an object file, from the host's bitcode and the packed code of step 2.
 *
 * Step 2 is run for every device, with the repairs in the sed scripts of compile/data between flang's stages. It leaves
 * the GPUs' code in a directory beside the host's bitcode, and step 3 embeds that too. Everything else passes through.
 */
#include "cli/commands.h"
#include "cli/compile/recipe.h"
#include "cli/compile/toolkits.h"
#include "cli/tree.h"

#include <err.h>
#include <errno.h>
#include <ftw.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define EMBED_OPTION "-fembed-offload-object="
#define PACKED_GPUS "gpus.out"
/* Every stage says this of any OpenMP version that has devices, whatever the program, and even under -w. */
#define VERSION_WARNING " in flang is still incomplete"

/* One command of the driver, taken apart. */
typedef struct {
    Architectures architectures;
    const char *tools; /* the directory of the real flang */
    Words all;         /* every word but Ferry's own */
    Words common;      /* the options that suit any device */
    Words forCpu;      /* those that suit only x86-64 */
    const char *action, *language, *input, *output;
    const char *hostBitcode; /* only in step 2 */
    const char *embedded;    /* only in step 3 */
} Step;

static const char *scratch;

static bool isForCpuOnly(const char *option)
{
    return HAS_PREFIX(option, "-fveclib=", "-flto=", "-mcmodel=", "-mlarge-data-threshold=", "-mprefer-vector-width=",
                      "-mrecip", "-fprofile-", "-finstrument-functions");
}

/* Returns whether the option is one of those whose value matters here. */
static bool takeOptionAndValue(Step *step, const char *option, const char *value)
{
    if (IS_ONE_OF(option, "-triple", "-target-cpu", "-target-feature", "-tune-cpu", "-split-dwarf-file",
                  "-split-dwarf-output")) {
        ADD(&step->forCpu, option, value);
    } else if (strcmp(option, "-o") == 0) {
        step->output = value;
    } else if (strcmp(option, "-x") == 0) {
        step->language = value;
    } else if (strcmp(option, "-fopenmp-host-ir-file-path") == 0) {
        step->hostBitcode = value;
        ADD(&step->common, option, value);
    } else if (strcmp(option, "-resource-dir") == 0) {
        /* It is PREFIX/lib/clang/22, which may be a link to another place. */
        const char *below = strstr(value, "/clang/22");
        const char *prefixEnd = below ? memrchr(value, '/', (size_t)(below - value)) : NULL;
        step->tools = prefixEnd ? formatText("%.*s/bin", (int)(prefixEnd - value), value) : NULL;
        ADD(&step->common, option, value);
    } else {
        return false;
    }
    return true;
}

static void takeOption(Step *step, const char *option)
{
    if (IS_ONE_OF(option, "-emit-obj", "-emit-llvm-bc", "-emit-llvm", "-S"))
        step->action = option;
    else if (afterPrefix(option, EMBED_OPTION))
        step->embedded = option;
    else if (strcmp(option, "-debug-info-kind=line-tables-only") == 0)
        ADD(&step->common, "-debug-info-kind=standalone"); /* with less, flang crashes in device code */
    else
        ADD(isForCpuOnly(option) ? &step->forCpu : &step->common, option);
}

/* The driver passes on levels of optimisation that the front end then rejects. */
static const char *replaceUnknownLevel(const char *word)
{
    if (IS_ONE_OF(word, "-Os", "-Oz"))
        return "-O2";
    return strcmp(word, "-Og") == 0 ? "-O1" : word;
}

static Step readStep(int argc, char **argv)
{
    Step step = {0};
    for (int at = 1; at < argc; at++) {
        const char *devices = afterPrefix(argv[at], DEVICES_OPTION);
        if (!devices)
            ADD(&step.all, replaceUnknownLevel(argv[at]));
        else if (addArchitectures(&step.architectures, devices))
            errx(EXIT_USAGE, "unknown architecture in '%s'", argv[at]);
    }
    /* The input comes last. */
    for (size_t at = 0; at < step.all.count; at++) {
        if (at + 1 == step.all.count)
            step.input = step.all.at[at];
        else if (takeOptionAndValue(&step, step.all.at[at], step.all.at[at + 1]))
            at++;
        else
            takeOption(&step, step.all.at[at]);
    }
    if (!step.tools || !step.language)
        errx(EXIT_USAGE, "this is a part of Ferry that only the driver of flang 22 can run");
    return step;
}

static int removeEntry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void removeScratch(void)
{
    if (scratch)
        nftw(scratch, removeEntry, 2, FTW_DEPTH | FTW_PHYS);
}

static void useScratchBeside(const char *hostBitcode)
{
    scratch = formatText("%s.ferry", hostBitcode);
    atexit(removeScratch);
}

#define RUN_SED(file, ...) runSed(file, (const char *const[]){__VA_ARGS__, NULL})
static Words runSed(const char *file, const char *const *options)
{
    Words command = {0};
    ADD(&command, "sed", "-E");
    addWords(&command, options);
    ADD(&command, "--", file);
    Words printed = runOrExit(&command);
    free(command.at);
    return printed;
}

static const char *findDataFile(const char *name)
{
    return pathInTree(formatText("lib/ferry/compile/%s", name));
}

static void repair(const char *file, const char *script)
{
    free(RUN_SED(file, "-i", "-f", findDataFile(script)).at);
}

static void repairOrderedLoops(const char *ir)
{
    Words edits = RUN_SED(ir, "-n", "-f", findDataFile("find-ordered.sed"));
    if (edits.count)
        free(RUN_SED(ir, "-i", "-e", joinWords(&edits, "\n")).at);
    free(edits.at);
}

static bool refusesPrivateOnTarget(const Words *messages)
{
    FOR_EACH (line, *messages)
        if (strstr(*line, "not yet implemented") && strstr(*line, "PRIVATE in TARGET construct"))
            return true;
    return false;
}

static void runFrontEnd(Words *command, bool showsWarnings)
{
    int status;
    Words messages = readLines(command, STDERR_FILENO, &status);
    /* flang takes `private` and `firstprivate` on `target` itself only with this option. It is still on trial, and
     * also changes how every region gets its other scalars, so only a file that needs it is given it. */
    if (status != 0 && refusesPrivateOnTarget(&messages)) {
        free(messages.at);
        ADD(command, "-mmlir", "--enable-delayed-privatization-staging");
        messages = readLines(command, STDERR_FILENO, &status);
    }
    FOR_EACH (line, messages)
        if ((showsWarnings || status != 0) && !strstr(*line, VERSION_WARNING))
            fprintf(stderr, "%s\n", *line);
    free(messages.at);
    exitIfFailed(command, status);
}

/* `stage` names the action and the files. Step 1 has already given the warnings. */
#define RUN_FLANG(step, target, ...) runFlang(step, target, (const char *const[]){__VA_ARGS__, NULL})
static void runFlang(const Step *step, const Words *target, const char *const *stage)
{
    Words command = {0};
    ADD(&command, formatText("%s/flang", step->tools));
    addAll(&command, &step->common);
    addAll(&command, target);
    ADD(&command, "-w");
    addWords(&command, stage);
    runFrontEnd(&command, false);
    free(command.at);
}

/* Bitcode has its symbols' names as plain text. */
static bool hostMentions(const Step *step, const char *symbol)
{
    return RUN_SED(step->hostBitcode, "-n", formatText("/%s/=", symbol)).count > 0;
}

/* Gives a source with private-calls.inc after the user's. It has the same name, whose ending tells the source form. */
static const char *keepPrivateCalls(const Step *step)
{
    if (!hostMentions(step, "_FortranAInitialize") || !hostMentions(step, "__omp_offloading_"))
        return step->input;
    const char *directory = step->input[0] == '/' ? "" : formatText("%s/", get_current_dir_name());
    const char *source = formatText("%s/%s", scratch, basename(step->input));
    FILE *file = fopen(source, "w");
    if (file)
        fprintf(file, "#include \"%s%s\"\n#include \"%s\"\n", directory, step->input,
                findDataFile("private-calls.inc"));
    if (!file || fclose(file) != 0)
        err(EXIT_FAILURE, "cannot write %s", source);
    return source;
}

static Words findCopyprivate(const Step *step)
{
    if (!hostMentions(step, "__kmpc_copyprivate"))
        return (Words){0};
    const char *hostIr = formatText("%s/host.ll", scratch);
    RUN_FLANG(step, &step->forCpu, "-emit-llvm", "-O0", "-o", hostIr, "-x", "ir", step->hostBitcode);
    return RUN_SED(hostIr, "-n", "-f", findDataFile("find-copyprivate.sed"));
}

/* For a device, flang drops a `single` construct that has `copyprivate`, with all its statements, and says nothing. */
static void refuseCopyprivate(const Step *step, const char *ir)
{
    Words functions = findCopyprivate(step);
    FOR_EACH (function, functions)
        if (RUN_SED(ir, "-n", formatText("/^define .*@%s\\(/=", *function)).count)
            errx(EXIT_FAILURE, "flang cannot compile `copyprivate` for a device, in %s; use a shared variable",
                 *function);
    free(functions.at);
}

/* Gives a file of LLVM IR that flang's own passes have optimised, but LLVM's not yet. */
static const char *makeRepairedIr(const Step *step, const Words *target, const char *language, const char *input)
{
    const char *ir = formatText("%s/device.ll", scratch);
    RUN_FLANG(step, target, "-emit-llvm", "-mllvm", "-opt-bisect-limit=0", "-mllvm", "-opt-bisect-verbose=false", "-o",
              ir, "-x", language, input);
    repair(ir, "ir-all.sed");
    repairOrderedLoops(ir);
    refuseCopyprivate(step, ir);
    return ir;
}

static void compileForCpu(const Step *step)
{
    const char *ir = makeRepairedIr(step, &step->forCpu, step->language, step->input);
    Words target = {0};
    addAll(&target, &step->forCpu);
    /* Without the bitcode the program calls the same loops in Ferry, only more slowly. */
    const char *runtime = pathInTree("lib/ferry/" HOST_TRIPLE);
    if (hasFile(runtime, "flang.bc"))
        ADD(&target, "-mlink-builtin-bitcode", formatText("%s/flang.bc", runtime));
    RUN_FLANG(step, &target, step->action, "-o", step->output, "-x", "ir", ir);
    free(target.at);
}

/* From a name such as gfx90a:xnack+. */
static Words describeGpu(const char *triple, const char *name)
{
    Words target = {0};
    ADD(&target, "-triple", triple, "-target-cpu", formatText("%.*s", (int)strcspn(name, ":"), name));
    for (const char *feature = strchr(name, ':'); feature; feature = strchr(feature + 1, ':')) {
        int length = (int)strcspn(feature + 1, "+-");
        ADD(&target, "-target-feature", formatText("%c%.*s", feature[1 + length], length, feature + 1));
    }
    return target;
}

/* Returns the option that packs the GPU's bitcode. The link optimises that together with the device runtime. */
static const char *compileForGpu(const Step *step, const char *triple, const char *name)
{
    bool isNvidia = strcmp(triple, NVIDIA_TRIPLE) == 0;
    Words target = describeGpu(triple, name);

    /* For NVIDIA, flang rejects any module that mentions real(10), as ieee_arithmetic does. For AMD it does not, and
     * up to HLFIR the two hardly differ. */
    Words parsing = describeGpu(AMD_TRIPLE, isNvidia ? "gfx90a" : name);
    const char *hlfir = formatText("%s/device.mlir", scratch);
    RUN_FLANG(step, &parsing, "-emit-hlfir", "-mmlir", "--mlir-print-debuginfo", "-mmlir", "--mlir-print-op-generic",
              "-o", hlfir, "-x", step->language, step->input);
    repair(hlfir, isNvidia ? "hlfir-nvidia.sed" : "hlfir-amd.sed");

    /* For NVIDIA this pass gives up at a complex argument or result. Without it they are passed as structs, as in C. */
    if (isNvidia)
        ADD(&target, "-mmlir", "-disable-target-rewrite");
    const char *ir = makeRepairedIr(step, &target, "mlir", hlfir);
    repair(ir, "ir-gpu.sed");
    repair(ir, isNvidia ? "ir-nvidia.sed" : "ir-amd.sed");

    /* clang-22.cfg has the reasons for these options. */
    const char *bitcode = formatText("%s/%s.bc", scratch, name);
    RUN_FLANG(step, &target, "-emit-llvm-bc", "-mllvm", "-openmp-opt-disable-folding", "-mlink-builtin-bitcode",
              formatText("%s/%s/kernel.bc", pathInTree("lib/ferry"), triple), "-o", bitcode, "-x", "ir", ir);
    free(parsing.at);
    free(target.at);
    return formatText("--image=file=%s,triple=%s,arch=%s,kind=openmp", bitcode, triple, name);
}

static void compileForGpus(const Step *step)
{
    Words packing = {0};
    ADD(&packing, formatText("%s/llvm-offload-binary", step->tools), "-o", formatText("%s/" PACKED_GPUS, scratch));
    FOR_EACH (gpu, step->architectures.nvidia)
        ADD(&packing, compileForGpu(step, NVIDIA_TRIPLE, *gpu));
    FOR_EACH (gpu, step->architectures.amd)
        ADD(&packing, compileForGpu(step, AMD_TRIPLE, *gpu));
    free(runOrExit(&packing).at);
    free(packing.at);
}

static void compileForDevices(Step *step)
{
    useScratchBeside(step->hostBitcode);
    if (mkdir(scratch, S_IRWXU) != 0) {
        const char *refused = scratch;
        scratch = NULL;
        err(EXIT_FAILURE, "cannot make the directory %s", refused);
    }
    step->input = keepPrivateCalls(step);
    if (step->architectures.hasHost) {
        compileForCpu(step);
    } else {
        /* The driver goes on to pack this file, and step 3 drops it. */
        FILE *empty = fopen(step->output, "w");
        if (!empty || fclose(empty) != 0)
            err(EXIT_FAILURE, "cannot write %s", step->output);
    }
    if (hasGpu(&step->architectures)) {
        compileForGpus(step);
        scratch = NULL; /* step 3 removes it */
    }
}

int flangStepCommand(int argc, char **argv)
{
    Step step = readStep(argc, argv);
    bool readsIr = strcmp(step.language, "ir") == 0;
    if (step.action && step.hostBitcode && !readsIr) {
        compileForDevices(&step);
        return EXIT_SUCCESS;
    }
    bool embedsGpus = step.embedded && readsIr && hasGpu(&step.architectures);
    Words command = {0};
    ADD(&command, formatText("%s/flang", step.tools));
    FOR_EACH (word, step.all)
        if (!embedsGpus || step.architectures.hasHost || *word != step.embedded)
            ADD(&command, *word);
    if (embedsGpus) {
        useScratchBeside(step.input);
        ADD_TEXT(&command, EMBED_OPTION "%s/" PACKED_GPUS, scratch);
    }
    runFrontEnd(&command, true);
    free(command.at);
    return EXIT_SUCCESS;
}
