/* The driver's PTX compiler, for which the toolkit's assembler stands in. TEST_DRIVER_PTXAS is its path.
 * For GCC's texts, see nvptx.h. */
#include "entry.h"
#include "nvptx.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

struct CUlinkState_st {
    char *log;
    size_t logSize;
    void *cubin;
    size_t size;
};

/* Null if it is not given. */
static void **findOption(CUjit_option wanted, unsigned count, const CUjit_option *options, void **values)
{
    for (unsigned i = 0; i < count; i++)
        if (options[i] == wanted)
            return &values[i];
    return NULL;
}

static bool isAboutLogs(CUjit_option option)
{
    return (option >= CU_JIT_WALL_TIME && option <= CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES) || option == CU_JIT_LOG_VERBOSE;
}

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *linker)
{
    void **level = findOption(CU_JIT_OPTIMIZATION_LEVEL, count, options, values);
    startLibgomp();
    ENTER(NEEDS_CONTEXT, "level=%d", level ? (int)(intptr_t)*level : -1);
    for (unsigned i = 0; i < count; i++)
        if (!isAboutLogs(options[i]) && options[i] != CU_JIT_OPTIMIZATION_LEVEL)
            misuse("cuLinkCreate: option %d is not modelled", options[i]);
    void **log = findOption(CU_JIT_ERROR_LOG_BUFFER, count, options, values);
    void **logSize = findOption(CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, count, options, values);
    if (!log || !logSize)
        misuse("cuLinkCreate: only a linker with an error log is modelled");
    *linker = allocateOrAbort(sizeof **linker);
    **linker = (struct CUlinkState_st){.log = *log, .logSize = (size_t)*logSize};
    return CUDA_SUCCESS;
}

/* Reads the descriptor of the text, and writes those of the cubin and the log. */
static bool assemble(char *assembler, const int files[3])
{
    char target[32];
    snprintf(target, sizeof target, "-arch=sm_%d", presentArchitecture());
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    for (int at = 0; at < 3; at++)
        posix_spawn_file_actions_adddup2(&actions, files[at], at);
    char *words[] = {assembler, target, (char[]){"/dev/stdin"}, (char[]){"-o"}, (char[]){"/dev/stdout"}, NULL};
    pid_t child;
    int status = posix_spawn(&child, assembler, &actions, NULL, words, environ);
    posix_spawn_file_actions_destroy(&actions);
    return status == 0 && waitpid(child, &status, 0) == child && status == 0;
}

CUresult cuLinkAddData(CUlinkState linker, CUjitInputType type, void *data, size_t size, const char *name,
                       unsigned count, CUjit_option *options, void **values)
{
    ENTER(NEEDS_CONTEXT, "bytes=%zu hash=%zx name=%s", size, (size_t)XXH64(data, size, 0), name ? name : "");
    (void)options, (void)values;
    if (type != CU_JIT_INPUT_PTX || count || strnlen(data, size) == size)
        misuse("cuLinkAddData: only PTX is modelled, which ends in a zero");
    if (isGccText(data) || (linker->cubin && isLinkedGccImage(linker->cubin))) {
        linkGccText(&linker->cubin, &linker->size, data);
        return CUDA_SUCCESS;
    }
    if (linker->cubin)
        misuse("cuLinkAddData: only one input is modelled, unless they are GCC's");
    char *assembler = getenv("TEST_DRIVER_PTXAS");
    if (!assembler)
        return CUDA_ERROR_JIT_COMPILER_NOT_FOUND;
    int files[] = {memfd_create("text", 0), memfd_create("cubin", 0), memfd_create("log", 0)};
    bool isAssembled = write(files[0], data, strlen(data)) > 0 && assemble(assembler, files);
    linker->size = (size_t)lseek(files[1], 0, SEEK_END);
    linker->cubin = allocateOrAbort(linker->size + 1);
    if (pread(files[1], linker->cubin, linker->size, 0) < 0 || pread(files[2], linker->log, linker->logSize - 1, 0) < 0)
        misuse("cuLinkAddData: cannot read what the assembler wrote");
    for (int at = 0; at < 3; at++)
        close(files[at]);
    return isAssembled ? CUDA_SUCCESS : CUDA_ERROR_INVALID_PTX;
}

CUresult cuLinkComplete(CUlinkState linker, void **cubin, size_t *size)
{
    ENTER(NEEDS_CONTEXT, "");
    *cubin = linker->cubin;
    *size = linker->size;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState linker)
{
    ENTER(NEEDS_CONTEXT, "");
    if (linker->cubin)
        explicit_bzero(linker->cubin, linker->size);
    free(linker->cubin);
    free(linker);
    return CUDA_SUCCESS;
}
