#include "dialect/rpc.h"

#include "support/elf.h"

#include <string.h>

/* Up to LLVM 19. */
#define OLDER_CLIENT_NAME "__llvm_libc_rpc_client"
#define SERVED_RELEASES RELEASES(20, 22)

enum { SERVED_CLIENT_BYTES = 552, DOORBELL_CLIENT_BYTES = 2096 };

const char *nameOfUnservedCall(uint32_t call)
{
    static const char *const names[] = {
        [6] = "fread or fgetc", [7] = "fgets",   [8] = "fopen",     [9] = "fclose", [12] = "rpc_host_call",
        [14] = "feof",          [15] = "ferror", [16] = "clearerr", [17] = "fseek", [18] = "ftell",
        [20] = "ungetc",        [27] = "remove", [28] = "rename",   [29] = "system"};
    return call - C_LIBRARY_CALLS < COUNT_OF(names) ? names[call - C_LIBRARY_CALLS] : NULL;
}

Status failUnservedRelease(Releases releases)
{
    fail(FERRY_UNSUPPORTED,
         "the image calls the host through the GPU C library of LLVM %u, and Ferry serves those of LLVM 20 to 22",
         OLDEST_RELEASE + floorLog2(releases));
    return addAdvice(FERRY_UNSUPPORTED,
                     "build with ferry-cc or `ferry flags`, which bring their own printf and malloc");
}

typedef struct {
    ElfSymbol client;
    bool hasOlderClient;
} Clients;

static void noteClient(void *context, const ElfSymbol *symbol)
{
    Clients *clients = context;
    if (symbol->size && strcmp(symbol->name, RPC_CLIENT_NAME) == 0)
        clients->client = *symbol;
    clients->hasOlderClient |= symbol->size && strcmp(symbol->name, OLDER_CLIENT_NAME) == 0;
}

Status findRpcClient(FerryImage image, Releases releases, ClientKind *kind)
{
    Clients clients = {0};
    forEachElfSymbol(image, noteClient, &clients);
    *kind = CLIENT_NONE;
    if (clients.hasOlderClient)
        return failUnservedRelease(releases);
    /* LLVM's device runtime defines the variable in images that make no call, too. */
    if (!clients.client.size || !mayUseElfSymbol(image, &clients.client))
        return FERRY_OK;
    if (clients.client.size == SERVED_CLIENT_BYTES && hasHabit(releases, SERVED_RELEASES) != ANSWER_NO)
        *kind = CLIENT_SERVED;
    else if (clients.client.size == DOORBELL_CLIENT_BYTES)
        *kind = CLIENT_WITH_DOORBELL;
    return *kind == CLIENT_NONE ? failUnservedRelease(releases) : FERRY_OK;
}

ClientStart describePorts(ClientKind kind, uint32_t portCount, const PortArrays *arrays, const void *doorbell)
{
    ClientStart start = {{portCount}};
    uint64_t *pointers = &start.words[1];
    if (kind == CLIENT_WITH_DOORBELL)
        *pointers++ = (uintptr_t)doorbell;
    memcpy(pointers, arrays, sizeof *arrays);
    return start;
}
