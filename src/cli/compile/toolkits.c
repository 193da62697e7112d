#include "cli/compile/toolkits.h"

#include "cli/compile/words.h"

#include <libgen.h>
#include <unistd.h>

bool hasFile(const char *directory, const char *file)
{
    char *path = formatText("%s/%s", directory, file);
    bool exists = access(path, R_OK) == 0;
    free(path);
    return exists;
}

/* Null if the variable is unset or empty. */
static const char *readVariable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

/* Gives root/directory as an absolute path if `file` is in it. `root` may be null. */
static char *lookIn(const char *root, const char *directory, const char *file)
{
    if (!root)
        return NULL;
    char *path = formatText("%s/%s", root, directory);
    char *found = hasFile(path, file) ? realpath(path, NULL) : NULL;
    free(path);
    return found;
}

/* The same, in the directory that scripts/cache.sh names. */
static char *lookInCache(const char *directory, const char *file)
{
    if (readVariable("TOOLCHAINS"))
        return lookIn(readVariable("TOOLCHAINS"), directory, file);
    const char *caches = readVariable("XDG_CACHE_HOME");
    char *below = formatText("%sferry/%s", caches ? "" : ".cache/", directory);
    char *found = lookIn(caches ? caches : readVariable("HOME"), below, file);
    free(below);
    return found;
}

/* The same, in the directory above the bin that really holds a program. */
static char *lookBeside(const char *program, const char *directory, const char *file)
{
    char *link = findProgram(program);
    char *path = link ? realpath(link, NULL) : NULL;
    char *found = path ? lookIn(dirname(dirname(path)), directory, file) : NULL;
    free(path);
    free(link);
    return found;
}

char *findCuda(void)
{
    const char *chosen = readVariable("CUDA_PATH") ?: readVariable("CUDA_HOME");
    return lookIn(chosen, ".", LIBDEVICE) ?: lookBeside("ptxas", ".", LIBDEVICE)
        ?: lookIn("/usr/local", "cuda", LIBDEVICE) ?: lookIn("/usr/lib", "cuda", LIBDEVICE)
        ?: lookInCache("cuda-12", LIBDEVICE);
}

char *findAmdLibraries(void)
{
    /* Libraries without this file are too old for the code objects of clang 22. */
    static const char file[] = "oclc_abi_version_600.bc";
    static const char inRocm[] = "amdgcn/bitcode", inConda[] = "lib/amdgcn/bitcode";
    const char *chosen = readVariable("ROCM_PATH");
    if (chosen)
        return lookIn(chosen, inRocm, file) ?: lookIn(chosen, inConda, file) ?: lookIn(chosen, ".", file);
    return lookIn(readVariable("CONDA_PREFIX"), inConda, file) ?: lookIn("/opt/rocm", inRocm, file)
        ?: lookInCache("rocm/lib/amdgcn/bitcode", file);
}

char *findUnpackedOpenmp(const Compiler *compiler)
{
    char *headers = formatText("lib/clang/%d/include", compiler->release);
    char *unpacked = formatText("llvm-%d", compiler->release);
    char *own = lookBeside(compiler->command, headers, "omp.h") ?: lookBeside(compiler->command, "lib", "libomp.so");
    char *found = own ? NULL : lookInCache(unpacked, "libomp/libomp.so");
    free(own);
    free(unpacked);
    free(headers);
    return found;
}

char *findCondaEnvironment(const Compiler *compiler)
{
    return lookBeside(compiler->command, ".", "conda-meta");
}
