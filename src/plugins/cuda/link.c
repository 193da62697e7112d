#include "link.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The driver's cubin lasts only as long as its linker. */
static FerryStatus runLinker(CUlinkState linker, const FerryImage *texts, size_t count, const char *log,
                             FerryImage *linked)
{
    void *cubin = NULL;
    size_t size = 0;
    CUresult result = CUDA_SUCCESS;
    for (const FerryImage *text = texts; text < texts + count && result == CUDA_SUCCESS; text++)
        result =
            driver.cuLinkAddData_v2(linker, CU_JIT_INPUT_PTX, (void *)text->bytes, text->size, NULL, 0, NULL, NULL);
    const char *call = result == CUDA_SUCCESS ? "cuLinkComplete" : "cuLinkAddData_v2";
    if (result == CUDA_SUCCESS)
        result = driver.cuLinkComplete(linker, &cubin, &size);
    if (result != CUDA_SUCCESS) {
        char attempt[512];
        snprintf(attempt, sizeof attempt, "compiling its PTX%s%.*s: %s", *log ? ": " : "", (int)strcspn(log, "\n"), log,
                 call);
        return failWithResult(result, attempt);
    }
    void *copy = malloc(size);
    if (!copy)
        return failForHostMemory();
    *linked = (FerryImage){memcpy(copy, cubin, size), size};
    return FERRY_OK;
}

static FerryStatus linkInContext(const FerryImage *texts, size_t count, int level, FerryImage *linked)
{
    char log[400] = "";
    CUjit_option names[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, CU_JIT_OPTIMIZATION_LEVEL};
    void *values[] = {log, (void *)(sizeof log - 1), (void *)(intptr_t)level};
    CUlinkState linker = NULL;
    RETURN_IF_FAILED(CUDA(cuLinkCreate_v2, level == FERRY_DEFAULT_LEVEL ? 2 : 3, names, values, &linker));
    FerryStatus status = runLinker(linker, texts, count, log, linked);
    driver.cuLinkDestroy(linker);
    return status;
}

FerryStatus linkTexts(FerryDevice *device, const FerryImage *texts, size_t count, int level, FerryImage *linked)
{
    return IN_CONTEXT(device, linkInContext(texts, count, level, linked));
}

FerryStatus compileImage(FerryDevice *device, const FerryImage *text, FerryImage *compiled)
{
    char *terminated = strndup(text->bytes, text->size);
    if (!terminated)
        return failForHostMemory();
    FerryStatus status =
        linkTexts(device, &(FerryImage){terminated, strlen(terminated) + 1}, 1, FERRY_DEFAULT_LEVEL, compiled);
    free(terminated);
    return status;
}
