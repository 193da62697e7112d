/* --bind: each rank of a node gets a default device of its own, near its cores. */
#ifndef FERRY_CLI_BIND_H
#define FERRY_CLI_BIND_H

#include "ferry/plugin.h"
#include "tools/rank.h"

typedef struct {
    int device;
    int deviceCount; /* of the first plugin that has any; zero if none does */
    bool isNear;     /* it is nearer to this process's cores than some others are */
    LocalRank rank;
} Binding;

/* Has read the options, and told where the plugins are. */
void preparePlugins(void);

/* After preparePlugins. Starts a driver, but no device. The process then holds its place until it ends. */
Binding chooseDevice(void);

/* Sets the environment that `command` will inherit. False after a complaint. */
bool bindProgram(char *const *command, bool onlyCpuDevices);

#endif
