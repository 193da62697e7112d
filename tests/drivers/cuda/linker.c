/* The driver's PTX compiler, for which the toolkit's assembler stands in. TEST_DRIVER_PTXAS is its path. */
#include "entry.h"

#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

struct CUlinkState_st {
    char *log;
    size_t logSize;
    void *cubin;
    size_t size;
};

CUresult cuLinkCreate(unsigned count, CUjit_option *options, void **values, CUlinkState *linker)
{
    ENTER(NEEDS_CONTEXT, "");
    if (count != 2 || options[0] != CU_JIT_ERROR_LOG_BUFFER || options[1] != CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES)
        misuse("cuLinkCreate: only an error log is modelled");
    *linker = allocateOrAbort(sizeof **linker);
    **linker = (struct CUlinkState_st){.log = values[0], .logSize = (size_t)values[1]};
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
    ENTER(NEEDS_CONTEXT, "bytes=%zu name=%s", size, name);
    (void)options, (void)values;
    if (type != CU_JIT_INPUT_PTX || count || linker->cubin || strnlen(data, size) == size)
        misuse("cuLinkAddData: only one input is modelled, which is PTX and ends in a zero");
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
