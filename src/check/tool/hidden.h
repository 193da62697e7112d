/* The definitions that the tool's preloaded ones hide, such as the C library's malloc.
 *
 * They are all looked up at once, before the program's first allocation returns. A later dlsym would free the message
 * that dlerror is keeping for the program, and from inside `free` it would do so for ever. */
#ifndef FERRY_CHECK_HIDDEN_H
#define FERRY_CHECK_HIDDEN_H

#include "support/base.h"

typedef struct {
    const char *name;
    void *address;
} HiddenFunction;

void findHiddenFunctions(void);

/* The linker gathers the records into one array. The C library must have the name. */
#define HIDDEN_ADDRESS(name)                                                                         \
    __extension__({                                                                                  \
        static HiddenFunction hidden __attribute__((section("hidden_functions"), used)) = {name, 0}; \
        if (UNLIKELY(!LOAD(hidden.address)))                                                         \
            findHiddenFunctions();                                                                   \
        LOAD(hidden.address);                                                                        \
    })
#define NEXT(function) ((__typeof__(function) *)HIDDEN_ADDRESS(#function))

/* Inside a stand-in: an address in the instruction that called it. */
#define CALLER ((uintptr_t)__builtin_return_address(0) - 1)

#endif
