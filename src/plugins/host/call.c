#include "call.h"

#include <alloca.h>
#include <dlfcn.h>
#include <ffi.h>

#define FFI_SONAME "libffi.so.8"

#define FOUR(at) WORD(at), WORD((at) + 1), WORD((at) + 2), WORD((at) + 3)
#define SIXTEEN(at) FOUR(at), FOUR((at) + 4), FOUR((at) + 8), FOUR((at) + 12)
#define WORD(index) ((index) < count ? words[index] : 0)

/* Few programs need libffi, and linking it would slow the start of all. */
static struct {
    typeof(ffi_prep_cif) *_Atomic prepare;
    typeof(ffi_call) *_Atomic call; /* set last */
    ffi_type *_Atomic voidType;
    ffi_type *_Atomic wordType;
} ffi;

/* Threads repeat this rather than wait for each other, since one may hold the dynamic loader's lock. */
static void openFfi(void)
{
    void *library = dlopen(FFI_SONAME, RTLD_NOW | RTLD_LOCAL);
    if (!library)
        return;
    ffi.prepare = dlsym(library, "ffi_prep_cif");
    ffi.voidType = dlsym(library, "ffi_type_void");
    ffi.wordType = dlsym(library, "ffi_type_uint64");
    ffi.call = dlsym(library, "ffi_call");
}

static void pointAtWords(const uint64_t *words, uint32_t count, void **pointers)
{
    for (uint32_t i = 0; i < count; i++)
        pointers[i] = (void *)&words[i];
}

static FerryStatus callThroughFfi(Function function, const uint64_t *words, uint32_t count)
{
    if (!ffi.call)
        openFfi();
    if (!ffi.call)
        return core->fail(FERRY_FAILED, "a kernel with %u arguments needs %s, which cannot be loaded", count,
                          FFI_SONAME);
    ffi_type **types = (ffi_type **)alloca(count * sizeof(ffi_type *));
    for (uint32_t i = 0; i < count; i++)
        types[i] = ffi.wordType;
    ffi_cif signature;
    if (ffi.prepare(&signature, FFI_DEFAULT_ABI, count, ffi.voidType, types) != FFI_OK)
        return core->fail(FERRY_FAILED, "libffi cannot call a kernel with %u arguments", count);
    void **pointers = (void **)alloca(count * sizeof *pointers);
    pointAtWords(words, count, pointers);
    ffi.call(&signature, function, NULL, pointers);
    return FERRY_OK;
}

FerryStatus callWithManyWords(Function function, const uint64_t *words, uint32_t count)
{
    void (*call)(uint64_t, ...) = (void (*)(uint64_t, ...))function;
    if (count <= 8)
        call(FOUR(0), FOUR(4));
    else if (count <= 16)
        call(SIXTEEN(0));
    else if (count <= 64)
        call(SIXTEEN(0), SIXTEEN(16), SIXTEEN(32), SIXTEEN(48));
    else
        return callThroughFfi(function, words, count);
    return FERRY_OK;
}

FerryStatus callWithPointerArray(Function function, const uint64_t *words, uint32_t count)
{
    void **pointers = (void **)alloca((count + 1) * sizeof *pointers);
    pointAtWords(words, count, pointers);
    ((void (*)(void **))function)(pointers);
    return FERRY_OK;
}
