#include "gcc/references.h"

#include "support/index.h"
#include "support/memory.h"
#include "support/symbols.h"

#include <string.h>

/* In x86-64 code, the bytes that come before a distance from the instruction's end. */
enum { CALL = 0xe8, JUMP = 0xe9, OPERAND_MASK = 0xc7, RELATIVE_OPERAND = 0x05 };

typedef struct {
    VECTOR(Range) unread;
    Index found;
} Functions;

static void addIfFunction(Functions *functions, uintptr_t address)
{
    Range code = findHostSymbol(address).range;
    if (!code.end || code.begin != address || findExactly(&functions->found, address))
        return;
    insertKey(&functions->found, address, functions);
    *PUSH(functions->unread) = code;
}

void forEachReference(const void *function, ReferenceVisitor *visit, void *context)
{
    Functions functions = {0};
    addIfFunction(&functions, (uintptr_t)function);
    while (functions.unread.count) {
        Range code = functions.unread.at[--functions.unread.count];
        int32_t distance;
        for (const uint8_t *at = (const uint8_t *)code.begin; (uintptr_t)(at + sizeof distance) < code.end; at++) {
            memcpy(&distance, at + 1, sizeof distance);
            uintptr_t address = (uintptr_t)(at + 1 + sizeof distance) + (uintptr_t)(intptr_t)distance;
            if (*at == CALL || *at == JUMP)
                addIfFunction(&functions, address);
            else if ((*at & OPERAND_MASK) == RELATIVE_OPERAND)
                visit(context, address);
        }
    }
    free(functions.unread.at);
    destroyIndex(&functions.found);
}
