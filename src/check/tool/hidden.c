#include "check/tool/hidden.h"

#include <dlfcn.h>

extern HiddenFunction firstHidden[] __asm__("__start_hidden_functions");
extern HiddenFunction endOfHidden[] __asm__("__stop_hidden_functions");

/* As a constructor, it serves a program that has a malloc of its own. */
__attribute__((constructor)) void findHiddenFunctions(void)
{
    for (HiddenFunction *hidden = firstHidden; hidden != endOfHidden; hidden++)
        if (!LOAD(hidden->address))
            STORE(hidden->address, dlsym(RTLD_NEXT, hidden->name));
}
