/* A table of offload entries, of either size. Names are the linker's work, so they are always valid here. */
#include "fuzz.h"

#include "dialect/registration.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const char *const names[] = {NULL, "", "kernel", "_decl_tgt_ref_ptr", "x_decl_tgt_ref_ptr"};
    char *bytes = copyInput(data, size, 0);
    static const uint8_t longStart[10] = {[8] = 1};
    bool areLong =
        size > 0 && size % 56 == 0 && memcmp(bytes, longStart, sizeof longStart) == 0 && data[10] <= 8 && !data[11];
    for (size_t at = areLong ? 24 : 8; at + 8 <= size; at += areLong ? 56 : 32)
        memcpy(bytes + at, (const void *)&names[data[at] % COUNT_OF(names)], sizeof names[0]);
    Contents contents = {0};
    readDescriptor(&(Descriptor){0, NULL, bytes, bytes + size}, &contents);
    FOR_EACH (symbol, contents.symbols)
        INSIST(symbol->host && symbol->name && symbol->host + symbol->size >= symbol->host);
    freeContents(&contents);
    free(bytes);
    return 0;
}
