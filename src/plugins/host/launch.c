/* Runs a kernel on the calling thread. Its OpenMP surroundings are set up only when it first calls
 * the OpenMP runtime, so a kernel that never does pays nothing for them. */
#include "call.h"
#include "module.h"
#include "shared.h"

typedef struct {
    const FerryModule *module;
    const FerryLaunch *launch;
    /* Set by enterDevice. */
    Root *root;
    void *task;
    SharedMemory outerShared;
} Run;

/* libomp's ident_t. */
static struct {
    int32_t reserved, flags, unused[2];
    const char *source;
} location = {.flags = 2, .source = ";unknown;unknown;0;0;;"};

/* The gate uses these two. pendingRun is this thread's kernel until it has called the runtime. */
__attribute__((used)) THREAD_LOCAL Run *pendingRun;
__attribute__((used)) void enterDevice(void);

/* Jumps to the function in r11 with the caller's arguments intact, by way of enterDevice if due. */
__asm__(".pushsection .text\n"
        ".globl runtimeGate\n"
        ".hidden runtimeGate\n"
        ".type runtimeGate, @function\n"
        ".p2align 4\n"
        "runtimeGate:\n"
        "    .cfi_startproc\n"
        "    endbr64\n"
        "    mov pendingRun@gottpoff(%rip), %r10\n"
        "    cmpq $0, %fs:(%r10)\n"
        "    jne 1f\n"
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
        "    call enterDevice\n"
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

/* Each task has its own copy of the internal control variables, so changes end with it. */
static void beginTask(Run *run)
{
    enum { TIED = 1, TASK_BYTES = 64 };
    const Libomp *libomp = &run->module->libomp;
    int thread = libomp->threadNumber(&location);
    run->task = libomp->newTask(&location, thread, TIED, TASK_BYTES, 0, NULL);
    libomp->beginTask(&location, thread, run->task);
}

static void leaveHostTeam(Run *run, bool isInLeague)
{
    const Libomp *libomp = &run->module->libomp;
    /* The compiler applies `target thread_limit` to the launching task, not in the kernel. */
    int limit = libomp->setThreadLimit && !isInLeague ? libomp->threadLimit() : 0;
    run->root = impersonateRoot(libomp);
    if (limit && limit != libomp->threadLimit()) {
        beginTask(run);
        libomp->setThreadLimit(&location, libomp->threadNumber(&location), limit);
    }
}

void enterDevice(void)
{
    Run *run = pendingRun;
    pendingRun = NULL;
    const FerryModule *module = run->module;
    run->root = NULL;
    run->task = NULL;
    bool isInLeague = module->libomp.teamCount() > 1;
    if (isInLeague || module->libomp.level() > 0)
        leaveHostTeam(run, isInLeague);
    bool hasLimit = module->expectsThreadLimit && run->launch->threadLimit && module->libomp.setThreadLimit;
    if ((module->setsControlVariables || hasLimit) && !run->task)
        beginTask(run);
    if (hasLimit)
        module->libomp.setThreadLimit(&location, module->libomp.threadNumber(&location), (int)run->launch->threadLimit);
    if (module->usesSharedMemory)
        run->outerShared = beginSharedMemory(run->launch->sharedBytes);
}

static void leaveDevice(const Run *run)
{
    const Libomp *libomp = &run->module->libomp;
    if (run->module->usesSharedMemory)
        endSharedMemory(run->outerShared);
    if (run->task)
        libomp->endTask(&location, libomp->threadNumber(&location), run->task);
    if (run->root)
        stopImpersonating(run->root);
}

FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch)
{
    (void)queue;
    Run run, *outer = pendingRun;
    run.module = kernel->module;
    run.launch = launch;
    pendingRun = &run;
    FerryStatus status = launch->takesPointerArray
                             ? callWithPointerArray(kernel->function, launch->arguments, launch->argumentCount)
                             : callWithWords(kernel->function, launch->arguments, launch->argumentCount);
    if (!pendingRun)
        leaveDevice(&run);
    pendingRun = outer;
    return status;
}
