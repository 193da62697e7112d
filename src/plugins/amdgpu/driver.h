/* The HSA runtime's entry points, and the translation of its errors. */
#ifndef FERRY_AMDGPU_DRIVER_H
#define FERRY_AMDGPU_DRIVER_H

#include "plugins/common/vendor.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#define HSA_CALLS(X) /* field, symbol */                           \
    X(init, hsa_init)                                              \
    X(statusString, hsa_status_string)                             \
    X(systemInfo, hsa_system_get_info)                             \
    X(registerEventHandler, hsa_amd_register_system_event_handler) \
    X(iterateAgents, hsa_iterate_agents)                           \
    X(agentInfo, hsa_agent_get_info)                               \
    X(iterateIsas, hsa_agent_iterate_isas)                         \
    X(isaInfo, hsa_isa_get_info_alt)                               \
    X(iteratePools, hsa_amd_agent_iterate_memory_pools)            \
    X(poolInfo, hsa_amd_memory_pool_get_info)                      \
    X(agentPoolInfo, hsa_amd_agent_memory_pool_get_info)           \
    X(allocate, hsa_amd_memory_pool_allocate)                      \
    X(free, hsa_amd_memory_pool_free)                              \
    X(allowAccess, hsa_amd_agents_allow_access)                    \
    X(lock, hsa_amd_memory_lock)                                   \
    X(unlock, hsa_amd_memory_unlock)                               \
    X(pointerInfo, hsa_amd_pointer_info)                           \
    X(copy, hsa_amd_memory_async_copy)                             \
    X(copyRectangle, hsa_amd_memory_async_copy_rect)               \
    X(fill, hsa_amd_memory_fill)                                   \
    X(createSignal, hsa_signal_create)                             \
    X(loadSignal, hsa_signal_load_scacquire)                       \
    X(resetSignal, hsa_signal_silent_store_relaxed)                \
    X(storeSignal, hsa_signal_store_screlease)                     \
    X(waitSignal, hsa_signal_wait_scacquire)                       \
    X(createQueue, hsa_queue_create)                               \
    X(destroyQueue, hsa_queue_destroy)                             \
    X(addWriteIndex, hsa_queue_add_write_index_relaxed)            \
    X(loadReadIndex, hsa_queue_load_read_index_scacquire)          \
    X(enableProfiling, hsa_amd_profiling_set_profiler_enabled)     \
    X(packetTime, hsa_amd_profiling_get_dispatch_time)             \
    X(createReader, hsa_code_object_reader_create_from_memory)     \
    X(destroyReader, hsa_code_object_reader_destroy)               \
    X(createExecutable, hsa_executable_create_alt)                 \
    X(loadCodeObject, hsa_executable_load_agent_code_object)       \
    X(freezeExecutable, hsa_executable_freeze)                     \
    X(destroyExecutable, hsa_executable_destroy)                   \
    X(findSymbol, hsa_executable_get_symbol_by_name)               \
    X(symbolInfo, hsa_executable_symbol_get_info)

#define HSA_FIELD(field, symbol) __typeof__(symbol) *field;
typedef struct {
    HSA_CALLS(HSA_FIELD)
} HsaDriver;

extern HsaDriver hsa;
/* Of the clock behind wait timeouts and packet times. */
extern uint64_t systemClockHertz;

FerryStatus startDriver(const FerryCore *callbacks);
const char *describeStatus(hsa_status_t status);
FerryStatus failCall(hsa_status_t status, const char *action);

/* `action` completes "cannot ...". */
static inline FerryStatus check(hsa_status_t status, const char *action)
{
    return status == HSA_STATUS_SUCCESS ? FERRY_OK : failCall(status, action);
}

#endif
