/* Every environment variable that Ferry reads. They are parsed once, when the library loads, except those for one
 * device. */
#ifndef FERRY_SUPPORT_OPTIONS_H
#define FERRY_SUPPORT_OPTIONS_H

#include "support/base.h"

/* clang-format off */
#define OPTIONS(X) /* field, type, variable, default, help */ \
    X(plugins, PluginSet, "FERRY_PLUGINS", "cuda,amdgpu,host", "Plugins that may be used") \
    X(pluginPath, Text, "FERRY_PLUGIN_PATH", "", "Directory of the plugins, instead of ferry/ beside the library") \
    X(hostDevices, Count, "FERRY_HOST_DEVICES", "4", "Number of CPU devices") \
    X(poolLimit, Size, "FERRY_POOL_LIMIT", "auto", "Freed memory kept for reuse per device; auto follows recent need and free memory") \
    X(copyThreads, Count, "FERRY_COPY_THREADS", "auto", "Threads that share a large copy; auto is the process's cores, up to 12") \
    X(runAhead, Switch, "FERRY_RUN_AHEAD", "off", "Do not wait for a GPU construct that brings nothing back; the program's timers then miss its kernel") \
    X(timesAll, Switch, "FERRY_TIME_ALL", "off", "For OMPT tracing and `ferry report`, time every kernel and copy, and not only a sample of the short ones") \
    X(reportDirectory, Text, "FERRY_REPORT_DIRECTORY", "", "Where a process records for `ferry report`, which sets it") \
    X(checkDirectory, Text, "FERRY_CHECK_DIRECTORY", "", "Where a process records for `ferry check`, which sets it") \
    X(architectures, Text, "FERRY_ARCH", "", "Devices that the compiler wrappers build for, such as host,sm_90; empty is native") \
    X(cCompiler, Text, "FERRY_CC", "", "The clang that ferry-cc runs; empty is the best on PATH") \
    X(cxxCompiler, Text, "FERRY_CXX", "", "The clang++ that ferry-c++ runs") \
    X(fortranCompiler, Text, "FERRY_FC", "", "The flang that ferry-fc runs") \
    X(offload, OffloadPolicy, "OMP_TARGET_OFFLOAD", "default", "default, mandatory or disabled") \
    X(defaultDevice, Text, "OMP_DEFAULT_DEVICE", "", "The first default device; libomp reads it for clang's and flang's programs") \
    X(accDeviceNumber, Text, "ACC_DEVICE_NUM", "", "The same for OpenACC; empty follows OMP_DEFAULT_DEVICE") \
    X(accDeviceType, Text, "ACC_DEVICE_TYPE", "", "host leaves OpenACC's constructs to the host") \
    X(accDimensions, Text, "GOMP_OPENACC_DIM", "", "GANGS:WORKERS for the OpenACC kernels on a GPU that leave them open") \
    X(ptxOptions, Text, "GOMP_NVPTX_JIT", "", "-O0 to -O4: how far the driver optimizes GCC's PTX") \
    X(teamPoolSize, Count, "GOMP_NVPTX_LOWLAT_POOL", "8192", "Bytes of on-chip memory for each team's allocators, in the GPU code of GCC 14 and later") \
    X(gccStackSize, Count, "GOMP_NVPTX_NATIVE_GPU_THREAD_STACK_SIZE", "0", "For GCC's GPU code, the same as LIBOMPTARGET_STACK_SIZE") \
    X(teamLimit, Count, "OMP_NUM_TEAMS", "0", "Most teams in a GPU kernel; 0 is no limit") \
    X(threadLimit, Count, "OMP_TEAMS_THREAD_LIMIT", "0", "Most threads in a GPU team; 0 is no limit") \
    X(info, Mask, "LIBOMPTARGET_INFO", "0", "Events to print: 1 kernel arguments, 2 mapping exists, 4 table dump, 8 mapping changed, 16 launches, 32 transfers, 64 no counterpart, or all") \
    X(debug, Switch, "LIBOMPTARGET_DEBUG", "off", "Print each step of the runtime") \
    X(profile, Text, "LIBOMPTARGET_PROFILE", "", "File for a trace of every construct, which Perfetto opens") \
    X(offloadReport, Count, "OFFLOAD_REPORT", "0", "Print each offload: 1 its times, 2 also its bytes, 3 also its stages") \
    X(deviceDebug, Mask, "LIBOMPTARGET_DEVICE_RTL_DEBUG", "0", "Debug bits for the device runtime of a program built with -fopenmp-target-debug") \
    X(poolThreshold, Size, "LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "auto", "Largest allocation that is pooled; 0 turns the pool off, auto pools every size") \
    X(heapSize, Size, "LIBOMPTARGET_HEAP_SIZE", "0", "Bytes for malloc in GPU kernels; 0 keeps the default") \
    X(stackSize, Size, "LIBOMPTARGET_STACK_SIZE", "0", "Bytes of stack per GPU thread; 0 keeps the default") \
    X(sharedSize, Size, "LIBOMPTARGET_SHARED_MEMORY_SIZE", "0", "Bytes of dynamic shared memory per team") \
    X(lockMapped, LockPolicy, "LIBOMPTARGET_LOCK_MAPPED_HOST_BUFFERS", "off", "Page-lock host memory while it is mapped: off, on or mandatory") \
    X(attachesAlways, Switch, "LIBOMPTARGET_TREAT_ATTACH_AUTO_AS_ALWAYS", "off", "Attach a pointer even if it and its target were both present, as clang 19 and older do") \
    X(lowTripThreads, Count, "LIBOMPTARGET_MIN_THREADS_FOR_LOW_TRIP_COUNT", "32", "Fewest threads per team for a short loop") \
    X(reuseBlocks, Switch, "LIBOMPTARGET_REUSE_BLOCKS_FOR_HIGH_TRIP_COUNT", "on", "Cap the teams of a long loop, so that each thread runs several iterations") \
    X(teamsPerUnit, Count, "LIBOMPTARGET_AMDGPU_TEAMS_PER_CU", "4", "Default teams per compute unit of an AMD GPU") \
    X(shortcuts, Switch, "FERRY_TEST_SHORTCUTS", "on", "For Ferry's own tests: off sends every construct the full way, with the same results")
/* clang-format on */

#define OPTION_AUTO UINT64_MAX

enum { MAX_DEVICES = 256 };

/* In the order in which their devices are numbered. */
typedef enum { PLUGIN_CUDA, PLUGIN_AMDGPU, PLUGIN_HOST, PLUGIN_COUNT } PluginKind;
extern const char *const pluginNames[PLUGIN_COUNT + 1];

enum { OFFLOAD_DEFAULT, OFFLOAD_MANDATORY, OFFLOAD_DISABLED };
enum { LOCK_OFF, LOCK_ON, LOCK_MANDATORY };

typedef uint64_t OptionCount;
typedef uint64_t OptionSize;
typedef uint64_t OptionMask;
typedef uint64_t OptionSwitch;
typedef uint64_t OptionPluginSet; /* one bit per PluginKind */
typedef uint64_t OptionOffloadPolicy;
typedef uint64_t OptionLockPolicy;
typedef const char *OptionText;

#define OPTION_FIELD(field, type, ...) Option##type field;
typedef struct {
    OPTIONS(OPTION_FIELD)
} Options;

extern Options options;

/* Fills `options` from the environment. An unreadable value keeps the default, and it and each
 * unknown FERRY_ name get one line. */
void readOptions(void);

/* OpenMP's setting for one device: the first of VARIABLE_DEV_N, VARIABLE_DEV and VARIABLE_ALL that is a whole number,
 * or zero. */
uint32_t readDeviceSetting(const char *variable, int number);

#endif
