#include "rowcopy.h"

#include <pthread.h>

enum { MIN_ROWS = 4096, MAX_WIDTH = 32, MAX_UNITS_PER_ROW = 8, BLOCK_THREADS = 256 };

/* Each thread moves one unit of 1, 4 or 8 bytes. The driver compiles this for the GPU at hand, and caches it. */
static const char source[] = //
    ".version 6.0\n"
    ".target sm_50\n"
    ".address_size 64\n"
    ".entry ferryCopyRows(.param .u64 pTo, .param .u64 pFrom, .param .u64 pToPitch, .param .u64 pFromPitch,\n"
    "                     .param .u64 pUnitsPerRow, .param .u64 pRows, .param .u64 pUnit)\n"
    "{\n"
    "    .reg .u32 block, blockSize, thread;\n"
    "    .reg .u64 to, from, pitch, unitsPerRow, rows, unit, index, row, column, value;\n"
    "    .reg .pred beyond, isByte, isWord, isLong;\n"
    "    mov.u32 block, %ctaid.x;\n"
    "    mov.u32 blockSize, %ntid.x;\n"
    "    mov.u32 thread, %tid.x;\n"
    "    cvt.u64.u32 index, thread;\n"
    "    mad.wide.u32 index, block, blockSize, index;\n"
    "    ld.param.u64 unitsPerRow, [pUnitsPerRow];\n"
    "    div.u64 row, index, unitsPerRow;\n"
    "    rem.u64 column, index, unitsPerRow;\n"
    "    ld.param.u64 rows, [pRows];\n"
    "    setp.ge.u64 beyond, row, rows;\n"
    "    @beyond ret;\n"
    "    ld.param.u64 unit, [pUnit];\n"
    "    ld.param.u64 to, [pTo];\n"
    "    ld.param.u64 pitch, [pToPitch];\n"
    "    mad.lo.u64 to, row, pitch, to;\n"
    "    mad.lo.u64 to, column, unit, to;\n"
    "    ld.param.u64 from, [pFrom];\n"
    "    ld.param.u64 pitch, [pFromPitch];\n"
    "    mad.lo.u64 from, row, pitch, from;\n"
    "    mad.lo.u64 from, column, unit, from;\n"
    "    setp.eq.u64 isByte, unit, 1;\n"
    "    setp.eq.u64 isWord, unit, 4;\n"
    "    setp.eq.u64 isLong, unit, 8;\n"
    "    @isByte ld.global.u8 value, [from];\n"
    "    @isByte st.global.u8 [to], value;\n"
    "    @isWord ld.global.u32 value, [from];\n"
    "    @isWord st.global.u32 [to], value;\n"
    "    @isLong ld.global.u64 value, [from];\n"
    "    @isLong st.global.u64 [to], value;\n"
    "    ret;\n"
    "}\n";

static size_t unitOf(const FerryCopy *copy)
{
    size_t bits = (uintptr_t)copy->to | (uintptr_t)copy->from | copy->width | copy->toPitch | copy->fromPitch;
    return bits % 8 == 0 ? 8 : bits % 4 == 0 ? 4 : 1;
}

/* The driver's PTX compiler is a separate library, which may be absent or switched off. */
static CUfunction compileKernel(void)
{
    CUmodule module;
    CUfunction kernel;
    CUresult result = driver.cuModuleLoadData(&module, source);
    if (result == CUDA_SUCCESS)
        result = driver.cuModuleGetFunction(&kernel, module, "ferryCopyRows");
    if (result == CUDA_SUCCESS)
        return kernel;
    core->debug("strided copies will use the copy engines: compiling their kernel gave CUDA error %d", result);
    return NULL;
}

bool hasRowKernel(FerryDevice *device)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&lock);
    if (!device->triedRowKernel)
        device->rowKernel = compileKernel();
    device->triedRowKernel = true;
    pthread_mutex_unlock(&lock);
    return device->rowKernel;
}

bool prefersRowKernel(FerryDevice *device, const FerryCopy *copy)
{
    return copy->rows >= MIN_ROWS && copy->width <= MAX_WIDTH && copy->width / unitOf(copy) <= MAX_UNITS_PER_ROW &&
           hasRowKernel(device);
}

FerryStatus launchRowKernel(const FerryQueue *queue, const FerryCopy *copy)
{
    FerryCopy shape = *copy;
    size_t unit = unitOf(copy), unitsPerRow = copy->width / unit;
    void *arguments[] = {&shape.to, &shape.from, &shape.toPitch, &shape.fromPitch, &unitsPerRow, &shape.rows, &unit};
    unsigned blocks = (copy->rows * unitsPerRow + BLOCK_THREADS - 1) / BLOCK_THREADS;
    return CUDA(cuLaunchKernel, queue->device->rowKernel, blocks, 1, 1, BLOCK_THREADS, 1, 1, 0, queue->stream,
                arguments, NULL);
}
