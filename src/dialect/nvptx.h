/* The image that GCC 12 to 15 register for NVIDIA GPUs: texts of PTX, which hold their own device runtime. */
#ifndef FERRY_DIALECT_NVPTX_H
#define FERRY_DIALECT_NVPTX_H

#include "dialect/registration.h"

enum { GANGS, WORKERS, VECTOR_LANES, DIMENSION_COUNT };

typedef struct {
    const char *name;
    uint16_t dimensions[DIMENSION_COUNT]; /* OpenACC's; zero leaves one to the launch */
} NvptxKernel;

/* The object's functions and variables. They match the image's by position alone. */
typedef struct {
    const uintptr_t *functions, *functionsEnd;
    const struct ListedVariable *variables, *variablesEnd;
    const uintptr_t *indirectFunctions, *indirectFunctionsEnd; /* only with FORMAT_GCC_14 */
} GccHostTable;

#define IS_LINK ((size_t)1 << 63)

typedef struct ListedVariable {
    uintptr_t address;
    size_t size; /* with IS_LINK */
} ListedVariable;

/* The upper half of the version that is registered. GCC 15 has 14's. */
typedef enum { FORMAT_GCC_12 = 1, FORMAT_GCC_13, FORMAT_GCC_14 } GccFormat;

/* It begins as GCC's own table does. */
typedef struct NvptxCode {
    const FerryImage *texts; /* each size counts a terminating zero */
    uint32_t textCount;
    const char *const *variableNames; /* for a `link` variable, that of a pointer to it */
    uint32_t variableCount;
    const NvptxKernel *kernels;
    uint32_t kernelCount;
    uint32_t indirectCount;
    const uintptr_t *indirectFunctions; /* the host's */
    GccFormat format;
} NvptxCode;

/* Takes the arguments of the registration. Returns null, or what keeps Ferry from running the code, such as "requires
 * reverse_offload". */
const char *readNvptxCode(unsigned version, const GccHostTable *host, const void *registered, NvptxCode *code);

/* Each kernel's symbol has the position of its NvptxKernel. */
void readNvptxImage(const GccHostTable *host, const NvptxCode *code, Contents *contents);

/* The runtime's messages about fatal errors do not count, as the kernel then faults. */
bool mayNvptxCodePrint(const NvptxCode *code);

#endif
