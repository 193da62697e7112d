/* The calls that GCC emits for OpenACC's directives. */
#include "gcc/openacc.h"

#include "device/async.h"
#include "gcc/calls.h"
#include "gcc/naming.h"
#include "gcc/objects.h"
#include "gcc/updates.h"
#include "support/libgomp.h"

#include <stdarg.h>

_Static_assert((int)ACC_ASYNC_SYNC == (int)NO_QUEUE, "a queue's number is passed on as it is");

#define LIST_PARAMETERS size_t count, void **addresses, const size_t *sizes, const uint16_t *kinds
#define DIRECTIVE(kind, function)                                             \
    (&(Directive){{kind, false, NULL, __builtin_return_address(0), function}, \
                  {.convention = FERRY_CALL_GCC_OPENACC},                     \
                  {count, addresses, sizes, kinds, NULL}})

static COLD _Noreturn void refuseQueue(int queue)
{
    fail(FERRY_FAILED, "%d is not the number of a queue, nor acc_async_noval or acc_async_sync", queue);
    exitWithFailure();
}

GccTraits accTraits(int queue, const char *routine)
{
    if (UNLIKELY(queue < ACC_ASYNC_SYNC))
        refuseQueue(queue);
    return (GccTraits){.convention = FERRY_CALL_GCC_OPENACC,
                       .isAsync = queue != ACC_ASYNC_SYNC,
                       .asyncQueue = queue,
                       .routine = routine};
}

void waitForAccQueue(Target *target, int awaited, int waiting, const void *callSite)
{
    if (!target || awaited == NO_QUEUE)
        return;
    awaitAsync(&target->device, awaited, waiting);
    NOTE_ROUTINE_CALL(findProgramsCall(callSite));
    EMIT(.kind = EVENT_ASYNC_WAIT, .device = &target->device, .value = (uintptr_t)awaited, .size = (size_t)waiting);
}

/* The flags come inverted. They ask for the host after a false `if`, and from GCC 14 on for `self`. */
static ALWAYS_INLINE Target *chooseTarget(const Directive *directive, int flags)
{
    enum { ON_HOST = 0x3 };
    noteCaller(directive->site.callSite);
    return findGccTarget(directive, UNLIKELY(~flags & ON_HOST) ? INITIAL_DEVICE : currentAccDevice());
}

/* In a clause, acc_async_noval stands for all queues. */
static void waitForListedQueues(const Directive *directive, Target *target, int count, va_list *queues)
{
    int waiting = directive->traits.isAsync ? directive->traits.asyncQueue : NO_QUEUE;
    for (int at = 0; at < count; at++) {
        int awaited = accTraits(va_arg(*queues, int), NULL).asyncQueue;
        waitForAccQueue(target, awaited == ACC_ASYNC_NOVAL ? ALL_QUEUES : awaited, waiting, directive->site.callSite);
    }
}

/* The mask has a bit each for gangs, workers and lanes. On the CPU device, the host function is one of each. */
static ALWAYS_INLINE void readDimensions(const Target *target, unsigned mask, va_list *values, LaunchRequest *request)
{
    for (; mask; mask &= mask - 1) {
        unsigned value = va_arg(*values, unsigned);
        if (target && isGpu(&target->device))
            *(mask & 1 ? &request->teams[0] : mask & 2 ? &request->threads[1] : &request->threads[0]) = value;
    }
}

/* Each tag has a subject and an operand, and some are followed by values. The queue comes before the waits. */
static ALWAYS_INLINE void readLaunchTags(Directive *directive, Target *target, va_list *tags, LaunchRequest *request)
{
    enum { DIMENSIONS = 1, QUEUE = 2, WAITS = 3, VALUE_FOLLOWS = 0xffff };
    for (unsigned tag; (tag = va_arg(*tags, unsigned));) {
        unsigned subject = tag >> 28, operand = tag & 0xffff;
        if (subject == DIMENSIONS) {
            readDimensions(target, operand, tags, request);
        } else if (subject == QUEUE) {
            directive->traits = accTraits(operand == VALUE_FOLLOWS ? va_arg(*tags, int) : (int)operand, NULL);
        } else if (subject == WAITS) {
            waitForListedQueues(directive, target, (int)operand, tags);
        } else {
            fail(FERRY_UNSUPPORTED, "the compiler passes launch tag %#x, which none of GCC 12 to 15 is known to", tag);
            exitWithFailure();
        }
    }
}

static void runCompute(int flags, GccFunction *function, LIST_PARAMETERS, ...)
{
    Directive *directive = DIRECTIVE(CONSTRUCT_TARGET, (const void *)function);
    Target *target = chooseTarget(directive, flags);
    va_list tags;
    va_start(tags, kinds);
    LaunchRequest request = {0};
    readLaunchTags(directive, target, &tags, &request);
    va_end(tags);
    if (UNLIKELY(!target || !runGccRegion(directive, target, &request)))
        function((void *)addresses);
}
SERVE(GOACC_parallel_keyed, runCompute);

static ALWAYS_INLINE void runDataDirective(const Directive *directive, Target *target)
{
    if (directive->site.kind == CONSTRUCT_UPDATE && UNLIKELY(LOAD(mayHaveDeclared) || directive->list.count == 0))
        runMendedUpdate(directive, target);
    else
        runGccData(directive, target, 0);
}

#define DEFINE_DATA_CALL(name, function, kind)                                      \
    static void function(int flags, LIST_PARAMETERS, int queue, int waitCount, ...) \
    {                                                                               \
        Directive *directive = DIRECTIVE(kind, NULL);                               \
        directive->traits = accTraits(queue, NULL);                                 \
        Target *target = chooseTarget(directive, flags);                            \
        va_list queues;                                                             \
        va_start(queues, waitCount);                                                \
        waitForListedQueues(directive, target, waitCount, &queues);                 \
        va_end(queues);                                                             \
        if (LIKELY(target))                                                         \
            runDataDirective(directive, target);                                    \
    }                                                                               \
    SERVE(name, function)

DEFINE_DATA_CALL(GOACC_enter_data, enterAccData, CONSTRUCT_ENTER_DATA);
DEFINE_DATA_CALL(GOACC_exit_data, exitAccData, CONSTRUCT_EXIT_DATA);
DEFINE_DATA_CALL(GOACC_update, updateAccData, CONSTRUCT_UPDATE);

/* Also for host_data. */
static void beginAccData(int flags, LIST_PARAMETERS)
{
    Directive *directive = DIRECTIVE(CONSTRUCT_ENTER_DATA, NULL);
    directive->traits.isStructured = true;
    beginDataRegion(directive, chooseTarget(directive, flags));
}
SERVE(GOACC_data_start, beginAccData);

static void endAccData(void)
{
    endDataRegion(__builtin_return_address(0));
}
SERVE(GOACC_data_end, endAccData);

static void waitInDirective(int queue, int waitCount, ...)
{
    const Directive directive = {{.callSite = __builtin_return_address(0)}, accTraits(queue, NULL), {0}};
    Target *target = requireAccTarget("acc wait", directive.site.callSite);
    va_list queues;
    va_start(queues, waitCount);
    waitForListedQueues(&directive, target, waitCount, &queues);
    va_end(queues);
    if (waitCount == 0)
        waitForAccQueue(target, ALL_QUEUES, queue, directive.site.callSite);
}
SERVE(GOACC_wait, waitInDirective);

/* For a C function's own variables, once where they are declared and once where they go. GCC never unmaps those of
 * `copyin`, so the next call would find an old copy, unless the copies are always made. */
static void declareLocals(int flags, LIST_PARAMETERS)
{
    uint8_t first = count ? (uint8_t)(kinds[0] & ~KIND_FORCED) : KIND_ALLOC;
    bool isEnd = first == KIND_FROM || first == KIND_RELEASE || first == KIND_DELETE;
    Directive *directive = DIRECTIVE(isEnd ? CONSTRUCT_EXIT_DATA : CONSTRUCT_ENTER_DATA, NULL);
    directive->traits.isStructured = true;
    Target *target = chooseTarget(directive, flags);
    if (target)
        runGccData(directive, target, MAP_ALWAYS);
}
SERVE(GOACC_declare, declareLocals);
