/* The runtime's variables. An image has one copy of them, however many times the code is inlined. */
#include "state.h"

#define DEFINE_TEAM_VARIABLE(Type, name, extent) Type SHARED name extent;
TEAM_VARIABLES(DEFINE_TEAM_VARIABLE)

HOST_VISIBLE DeviceEnvironment __omp_rtl_device_environment;
/* Tells the host that reductions leave their counters at zero, and that a print buffer may exist. */
HOST_VISIBLE char __ferry_deviceRuntime;
