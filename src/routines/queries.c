/* Questions about devices. */
#include "abi/exports.h"
#include "readers/info.h"

#include <stdio.h>
#include <string.h>

static const char hostUid[] = "HOST";

/* libomp asks this one, and answers the program's own calls with it. */
ENTRY_POINT(int __tgt_get_num_devices(void))
{
    return countTargets();
}

ENTRY_POINT(int omp_get_num_devices(void))
{
    return countTargets();
}

ENTRY_POINT(int omp_get_initial_device(void))
{
    return countTargets();
}

/* Device code has its own. */
ENTRY_POINT(int omp_get_device_num(void))
{
    return countTargets();
}

ENTRY_POINT(const char *omp_get_uid_from_device(int number))
{
    const Target *target = peekTarget(number);
    if (target)
        return target->device.info.uid;
    return number == countTargets() || number == INITIAL_DEVICE ? hostUid : NULL;
}

ENTRY_POINT(int omp_get_device_from_uid(const char *uid))
{
    for (int number = 0; uid && number <= countTargets(); number++)
        if (strcmp(uid, omp_get_uid_from_device(number)) == 0)
            return number;
    return INVALID_DEVICE;
}

/* A CPU image imports the next three, and its plugin binds them to that device's own. On the host a
 * function is its own twin, and there is no shared memory. */
ENTRY_POINT(void *__llvm_omp_indirect_call_lookup(void *function))
{
    return function;
}

ENTRY_POINT(void *llvm_omp_target_dynamic_shared_alloc(void))
{
    return NULL;
}

ENTRY_POINT(void *llvm_omp_get_dynamic_shared(void))
{
    return NULL;
}

ENTRY_POINT(void __tgt_set_info_flag(uint32_t mask))
{
    setInfoMask(mask);
}

ENTRY_POINT(void ompx_dump_mapping_tables(void))
{
    for (int number = 0; number < countTargets(); number++)
        if (LOAD(targets[number]->isStarted))
            printTable(&targets[number]->table, NULL);
}

ENTRY_POINT(int __tgt_print_device_info(int64_t number))
{
    const Target *target = number == (int)number ? peekTarget((int)number) : NULL;
    if (!target)
        return false;
    const FerryDeviceInfo *info = &target->device.info;
    printf("Device (%d):\n    Name: %s\n    Architecture: %s\n    UID: %s\n    Memory: %zu bytes\n",
           target->device.number, info->name, info->architecture, info->uid, info->memoryBytes);
    if (info->computeUnits)
        printf("    Compute units: %u\n    Warp size: %u\n    Threads per block: %u\n    Shared memory per block: %u "
               "bytes\n",
               info->computeUnits, info->warpSize, info->maxThreadsPerBlock, info->maxSharedBytes);
    return true;
}
