/* Runs a kernel on the calling thread. libomp hears of it only when it calls libomp, through the gate. */
#include "call.h"
#include "cores.h"
#include "hostcode.h"
#include "shared.h"

/* Jumps to the function in r11 with the caller's arguments intact, by way of announceRegion if due. */
__asm__(".pushsection .text\n"
        ".globl runtimeGate\n"
        ".hidden runtimeGate\n"
        ".type runtimeGate, @function\n"
        ".p2align 4\n"
        "runtimeGate:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    mov here@gottpoff(%rip), %r10\n"
        "    cmpl $0, %fs:(%r10)\n"
        "    je 1f\n"
        "    jmp *%r11\n"
        "1:  .irp name, rax, rdi, rsi, rdx, rcx, r8, r9, r11\n"
        "    push %\\name\n"
        "    .cfi_adjust_cfa_offset 8\n"
        "    .endr\n"
        "    sub $136, %rsp\n"
        "    .cfi_adjust_cfa_offset 136\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movups %xmm\\n, 16 * \\n(%rsp)\n"
        "    .endr\n"
        "    call announceRegion\n"
        "    .irp n, 0, 1, 2, 3, 4, 5, 6, 7\n"
        "    movups 16 * \\n(%rsp), %xmm\\n\n"
        "    .endr\n"
        "    add $136, %rsp\n"
        "    .cfi_adjust_cfa_offset -136\n"
        "    .irp name, r11, r9, r8, rcx, rdx, rsi, rdi, rax\n"
        "    pop %\\name\n"
        "    .cfi_adjust_cfa_offset -8\n"
        "    .endr\n"
        "    jmp *%r11\n"
        "    .cfi_endproc\n"
        ".size runtimeGate, . - runtimeGate\n"
        ".popsection");

FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch)
{
    (void)queue;
    if (!kernel->module->hasLibomp)
        return launch->convention == FERRY_CALL_LLVM ? callKernel(kernel->function, launch)
                                                     : runGccKernel(kernel, launch);
    Run run = {.kernel = kernel, .launch = launch};
    Team team = {.run = &run, .count = 1, .sharedMemory = allocateSharedMemory(&run)};
    Region region = {.team = &team};
    Position outer = enterAlone(&region);
    FerryStatus status = callKernel(kernel->function, launch);
    leaveAlone(outer);
    if (run.cores)
        releaseCores(run.cores);
    if (run.root)
        stopImpersonating(run.root);
    releaseSharedMemory(team.sharedMemory);
    return status;
}
