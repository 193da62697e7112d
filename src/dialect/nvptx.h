/* The image that GCC 12 registers for NVIDIA GPUs: texts of PTX, which hold their own device runtime. */
#ifndef FERRY_DIALECT_NVPTX_H
#define FERRY_DIALECT_NVPTX_H

#include "dialect/registration.h"

enum { NVPTX_IMAGE_VERSION = 0x10001 };
enum { GANGS, WORKERS, VECTOR_LANES, DIMENSION_COUNT };

typedef struct {
    const char *name;
    uint16_t dimensions[DIMENSION_COUNT]; /* OpenACC's; zero leaves one to the launch */
} NvptxKernel;

/* The object's functions and variables. They match the image's by position alone. */
typedef struct {
    const uintptr_t *functions, *functionsEnd;
    const struct ListedVariable *variables, *variablesEnd;
} GccHostTable;

#define IS_LINK ((size_t)1 << 63)

typedef struct ListedVariable {
    uintptr_t address;
    size_t size; /* with IS_LINK */
} ListedVariable;

typedef struct NvptxCode {
    const FerryImage *texts; /* each size counts a terminating zero */
    uint32_t textCount;
    const char *const *variableNames; /* for a `link` variable, that of a pointer to it */
    uint32_t variableCount;
    const NvptxKernel *kernels;
    uint32_t kernelCount;
} NvptxCode;

/* Each kernel's symbol has the position of its NvptxKernel. */
void readNvptxImage(const GccHostTable *host, const NvptxCode *code, Contents *contents);

/* The runtime's messages about fatal errors do not count, as the kernel then faults. */
bool mayNvptxCodePrint(const NvptxCode *code);

#endif
