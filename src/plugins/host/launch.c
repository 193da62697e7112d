#include "call.h"
#include "module.h"

FerryStatus launchKernel(FerryQueue *queue, FerryKernel *kernel, const FerryLaunch *launch)
{
    (void)queue;
    if (launch->takesPointerArray)
        return callWithPointerArray(kernel->function, launch->arguments, launch->argumentCount);
    return callWithWords(kernel->function, launch->arguments, launch->argumentCount);
}
