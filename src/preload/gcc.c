/* libferry-gcc.so. Each function in gcc.map is a jump through a slot, which its first call fills with the core's
 * function. So the core sees the program's own return address, and a process that makes no such call never loads it. */
#include "gcc/binding.h"

#include <dlfcn.h>
#include <err.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

#define CORE "/libomptarget.so"

typedef struct {
    void *function;
    const char *name;
} Slot;

__attribute__((used)) static void *fillSlot(Slot *slot)
{
    /* $ORIGIN would be that of a sanitizer's stand-in for dlopen. */
    char path[PATH_MAX + sizeof CORE];
    void *self = dlopen("libferry-gcc.so", RTLD_LAZY | RTLD_NOLOAD);
    void *core =
        self && dlinfo(self, RTLD_DI_ORIGIN, path) == 0 ? dlopen(strcat(path, CORE), RTLD_NOW | RTLD_LOCAL) : NULL;
    GccBinder *bind = core ? dlsym(core, GCC_BINDER_NAME) : NULL;
    if (!bind)
        errx(EXIT_FAILURE, "cannot start Ferry for %s: %s", slot->name, dlerror());
    void *function = bind(slot->name);
    __atomic_store_n(&slot->function, function, __ATOMIC_RELEASE);
    return function;
}

/* firstCall finds the slot in r11. None of the functions has a floating-point argument. */
__asm__(".pushsection .text\n"
        ".type firstCall, @function\n"
        "firstCall:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    .irp name, rax, rdi, rsi, rdx, rcx, r8, r9\n"
        "    push %\\name\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .endr\n"
        "    mov %r11, %rdi\n"
        "    call fillSlot\n"
        "    mov %rax, %r11\n"
        "    .irp name, r9, r8, rcx, rdx, rsi, rdi, rax\n"
        "    pop %\\name\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    .endr\n"
        "    jmp *%r11\n"
        "    .cfi_endproc\n"
        ".size firstCall, . - firstCall\n"
        ".popsection\n"

        ".macro forward name\n"
        ".pushsection .rodata\n"
        "1:  .asciz \"\\name\"\n"
        ".section .data\n"
        ".p2align 3\n"
        "2:  .quad firstCall, 1b\n"
        ".section .text\n"
        ".globl \\name\n"
        ".type \\name, @function\n"
        ".p2align 4\n"
        "\\name:\n"
        "    endbr64\n"
        "    lea 2b(%rip), %r11\n"
        "    jmp *(%r11)\n"
        ".size \\name, . - \\name\n"
        ".popsection\n"
        ".endm\n"

        ".include \"forwarded.s\"");
