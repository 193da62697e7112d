/* Starts the device process, and talks to it. */
#include "check/tool/buffers.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEVICE_PROGRAM "check-device"

static pthread_mutex_t deviceLock = PTHREAD_MUTEX_INITIALIZER;
static int deviceSocket = -1;
static bool hasEnded;
static cpu_set_t processors;

void noteProcessors(void)
{
    sched_getaffinity(0, sizeof processors, &processors);
}

/* An image brings Ferry into the device process too, where it must not start another check. The caller frees the list.
 */
static char **deviceEnvironment(void)
{
    static const char *const dropped[] = {"FERRY_",           "LD_PRELOAD=",     "OMP_TOOL",
                                          "OMP_DISPLAY_ENV=", "OFFLOAD_REPORT=", "LIBOMPTARGET_"};
    VECTOR(char *) kept = {0};
    for (char **setting = environ; setting && *setting; setting++) {
        size_t at = 0;
        while (at < COUNT_OF(dropped) && strncmp(*setting, dropped[at], strlen(dropped[at])) != 0)
            at++;
        if (at == COUNT_OF(dropped))
            *PUSH(kept) = *setting;
    }
    *PUSH(kept) = NULL;
    return kept.at;
}

/* Returns an error number. */
static int spawnDevice(char *program, const char *pluginPath, int socket, int memory)
{
    int spare = (int)maxSize(maxSize((size_t)socket, (size_t)memory), MEMORY_DESCRIPTOR) + 1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, memory, spare);
    posix_spawn_file_actions_adddup2(&actions, socket, SOCKET_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, spare, MEMORY_DESCRIPTOR);
    posix_spawn_file_actions_addclosefrom_np(&actions, MEMORY_DESCRIPTOR + 1);
    char **environment = deviceEnvironment();
    pid_t child;
    int error =
        posix_spawn(&child, program, &actions, NULL, (char *[]){program, (char *)pluginPath, NULL}, environment);
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        ;
    free((void *)environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

Status startDeviceProcess(const char *pluginPath)
{
    int sockets[2];
    int memory = memfd_create("ferry-check", MFD_CLOEXEC);
    if (memory < 0 || ftruncate(memory, VIEW_COUNT * VIEW_BYTES) != 0 || !mapViews(memory) ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail(FERRY_FAILED,
                    "cannot reserve addresses for device memory: %m; `ulimit -v` and -f must be unlimited");
    CHANNEL->processors = processors;
    char program[NAME_BYTES];
    snprintf(program, sizeof program, "%.*s/" DEVICE_PROGRAM, (int)(strrchr(pluginPath, '/') - pluginPath), pluginPath);
    int error = spawnDevice(program, pluginPath, sockets[1], memory);
    close(sockets[1]);
    close(memory);
    deviceSocket = sockets[0];
    return error ? fail(FERRY_FAILED, "cannot run %s: %s", program, strerror(error)) : FERRY_OK;
}

bool abandonDeviceProcess(void)
{
    if (deviceSocket < 0)
        return false;
    close(deviceSocket);
    deviceSocket = -1;
    return true;
}

Status lockDevice(void)
{
    if (isForkedChild)
        return core->fail(FERRY_UNSUPPORTED, "under `ferry check`, as on a GPU, a child cannot use the device that "
                                             "its parent started before fork");
    if (LOAD(hasEnded))
        return core->fail(FERRY_SHUT_DOWN, "a kernel has ended the device's process");
    pthread_mutex_lock(&deviceLock);
    return FERRY_OK;
}

void unlockDevice(void)
{
    pthread_mutex_unlock(&deviceLock);
}

static void answerFault(const Fault *fault)
{
    enterChecker();
    bool isReal = reportKernelFault(fault);
    leaveChecker();
    if (fault->isWild)
        endAfterFinding();
    sendMessage(deviceSocket, isReal ? REPLY_RECORDED : REPLY_HARMLESS);
}

Status ask(Message request)
{
    Channel *channel = CHANNEL;
    enterChecker();
    takeClosings(channel);
    leaveChecker();
    sendMessage(deviceSocket, request);
    Message answer;
    while ((answer = receiveMessage(deviceSocket)) == TELL_FAULT)
        answerFault(&channel->fault);
    channel->accessAllowance = 0;
    if (answer == TELL_DONE)
        return channel->status == FERRY_OK ? FERRY_OK : core->fail(channel->status, "%s", channel->text);
    /* The program ends as it would have with the kernel in its own process. */
    STORE(hasEnded, true);
    if (answer == TELL_EXITED)
        exit(channel->number);
    if (answer == TELL_CRASHED)
        raise(channel->number);
    return core->fail(FERRY_FAILED, "the device's process has died; a kernel may have overflowed its stack");
}
