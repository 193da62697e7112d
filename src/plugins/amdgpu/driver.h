/* The HSA runtime's entry points, and the translation of its errors. */
#ifndef FERRY_AMDGPU_DRIVER_H
#define FERRY_AMDGPU_DRIVER_H

#include "plugins/common/vendor.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

/* Attributes that are newer than some supported headers. An older runtime refuses them. */
#define AGENT_FREE_MEMORY 0xA015
#define AGENT_CLOCK_HERTZ 0xA016
#define AGENT_NEAREST_CPU 0xA113
#define SYSTEM_INTERFACE_MAJOR 0x207
#define SYSTEM_INTERFACE_MINOR 0x208

#define HSA_CALLS(X)                             \
    X(hsa_init)                                  \
    X(hsa_status_string)                         \
    X(hsa_system_get_info)                       \
    X(hsa_amd_register_system_event_handler)     \
    X(hsa_iterate_agents)                        \
    X(hsa_agent_get_info)                        \
    X(hsa_agent_iterate_isas)                    \
    X(hsa_isa_get_info_alt)                      \
    X(hsa_amd_agent_iterate_memory_pools)        \
    X(hsa_amd_memory_pool_get_info)              \
    X(hsa_amd_agent_memory_pool_get_info)        \
    X(hsa_amd_memory_pool_allocate)              \
    X(hsa_amd_memory_pool_free)                  \
    X(hsa_amd_agents_allow_access)               \
    X(hsa_amd_memory_lock)                       \
    X(hsa_amd_memory_unlock)                     \
    X(hsa_amd_pointer_info)                      \
    X(hsa_amd_svm_attributes_get)                \
    X(hsa_amd_memory_async_copy)                 \
    X(hsa_amd_memory_async_copy_rect)            \
    X(hsa_amd_memory_fill)                       \
    X(hsa_signal_create)                         \
    X(hsa_signal_load_scacquire)                 \
    X(hsa_signal_silent_store_relaxed)           \
    X(hsa_signal_store_screlease)                \
    X(hsa_signal_wait_scacquire)                 \
    X(hsa_queue_create)                          \
    X(hsa_queue_destroy)                         \
    X(hsa_queue_add_write_index_relaxed)         \
    X(hsa_queue_load_read_index_scacquire)       \
    X(hsa_amd_profiling_set_profiler_enabled)    \
    X(hsa_amd_profiling_get_dispatch_time)       \
    X(hsa_code_object_reader_create_from_memory) \
    X(hsa_code_object_reader_destroy)            \
    X(hsa_executable_create_alt)                 \
    X(hsa_executable_load_agent_code_object)     \
    X(hsa_executable_freeze)                     \
    X(hsa_executable_destroy)                    \
    X(hsa_executable_get_symbol_by_name)         \
    X(hsa_executable_symbol_get_info)

#define HSA_FIELD(name) __typeof__(name) *name;
typedef struct {
    HSA_CALLS(HSA_FIELD)
} HsaDriver;

extern HsaDriver driver;
/* Of the clock behind wait timeouts and packet times. */
extern uint64_t systemClockHertz;

FerryStatus startDriver(const FerryCore *callbacks);
/* Fails if the runtime is too old to load such an image. */
FerryStatus checkCodeObjectVersion(int version);
const char *describeStatus(hsa_status_t status);
__attribute__((cold)) FerryStatus failCall(hsa_status_t status, const char *call);

static inline FerryStatus check(hsa_status_t status, const char *call)
{
    return status == HSA_STATUS_SUCCESS ? FERRY_OK : failCall(status, call);
}

/* Calls the runtime, and records the cause of a failure. */
#define HSA(call, ...) check(driver.call(__VA_ARGS__), #call)

#endif
