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
#include <sys/resource.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

#define DEVICE_PROGRAM "check-device"

static pthread_mutex_t deviceLock = PTHREAD_MUTEX_INITIALIZER;
static bool hasStarted, hasEnded;
static cpu_set_t processors;

void noteProcessors(void)
{
    sched_getaffinity(0, sizeof processors, &processors);
}

/* An image brings Ferry into the device process too, where it must not start another check. Nor do the host's limits on
 * threads bind a GPU. `added` is one more setting, or null. The caller frees the list. */
static char **deviceEnvironment(char *added)
{
    static const char *const dropped[] = {"FERRY_",          "LD_PRELOAD=",   "OMP_TOOL",          "OMP_DISPLAY_ENV=",
                                          "OFFLOAD_REPORT=", "LIBOMPTARGET_", "OMP_THREAD_LIMIT=", "OMP_DYNAMIC="};
    VECTOR(char *) kept = {0};
    for (char **setting = environ; setting && *setting; setting++) {
        size_t at = 0;
        while (at < COUNT_OF(dropped) && strncmp(*setting, dropped[at], strlen(dropped[at])) != 0)
            at++;
        if (at == COUNT_OF(dropped))
            *PUSH(kept) = *setting;
    }
    *PUSH(kept) = added;
    *PUSH(kept) = NULL;
    return kept.at;
}

/* A limit on the size of files applies to a memory file, and not to a System V segment. But some sites limit those. */
static SharedFile createSharedFile(void)
{
    size_t size = VIEW_COUNT * VIEW_BYTES;
    struct rlimit limit;
    getrlimit(RLIMIT_FSIZE, &limit);
    if (limit.rlim_cur < size)
        return (SharedFile){-1, shmget(IPC_PRIVATE, size, IPC_CREAT | SHM_NORESERVE | 0600)};
    int descriptor = memfd_create("ferry-check", MFD_CLOEXEC);
    bool isSized = descriptor >= 0 && ftruncate(descriptor, (off_t)size) == 0;
    return (SharedFile){isSized ? descriptor : -1, -1};
}

static void prepareChannel(Channel *channel)
{
    sem_init(&channel->toDevice.isPosted, true, 0);
    sem_init(&channel->toProgram.isPosted, true, 0);
    pthread_mutexattr_t attributes;
    pthread_mutexattr_init(&attributes);
    pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&channel->whileAlive, &attributes);
    channel->processors = processors;
}

/* Returns an error number. */
static int spawnDevice(char *program, char *preload, const char *pluginPath, int startup, SharedFile memory)
{
    int spare = (int)maxSize((size_t)startup, MEMORY_DESCRIPTOR) + 1;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, memory.descriptor < 0 ? startup : memory.descriptor, spare);
    posix_spawn_file_actions_adddup2(&actions, startup, STARTUP_DESCRIPTOR);
    posix_spawn_file_actions_adddup2(&actions, spare, MEMORY_DESCRIPTOR);
    posix_spawn_file_actions_addclosefrom_np(&actions, MEMORY_DESCRIPTOR + (memory.descriptor >= 0));
    char segment[16];
    snprintf(segment, sizeof segment, "%d", memory.segment);
    char *arguments[] = {program, (char *)pluginPath, segment, NULL}, **environment = deviceEnvironment(preload);
    pid_t child;
    int error = posix_spawn(&child, program, &actions, NULL, arguments, environment);
    while (!error && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        ;
    free((void *)environment);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

/* See device/preloaded.c. The link's path has no space, at which the dynamic loader would split it. */
static Status prepareSecondRun(char program[NAME_BYTES], char preload[NAME_BYTES])
{
    char library[NAME_BYTES + sizeof ".so"], link[NAME_BYTES / 2];
    snprintf(library, sizeof library, "%s.so", program);
    snprintf(link, sizeof link, "%s/" DEVICE_PROGRAM ".so", journalDirectory);
    const char *path = strpbrk(library, " :") ? link : library;
    /* Without the library, the program's main would run again. */
    if ((path == link && symlink(library, link) != 0 && errno != EEXIST) || access(path, R_OK) != 0)
        return fail(FERRY_FAILED, "cannot use %s: %m", library);
    if (strpbrk(path, " :") || snprintf(preload, NAME_BYTES, "LD_PRELOAD=%s", path) >= NAME_BYTES)
        return fail(FERRY_FAILED, "cannot preload %s, whose path has a space or is too long", path);
    snprintf(program, NAME_BYTES, "/proc/self/exe");
    return FERRY_OK;
}

static Status spawnAndAwaitDevice(const char *pluginPath, SharedFile memory)
{
    char program[NAME_BYTES], preload[NAME_BYTES], unused;
    snprintf(program, sizeof program, "%.*s/" DEVICE_PROGRAM, (int)(strrchr(pluginPath, '/') - pluginPath), pluginPath);
    bool runsAgain = LOAD(hasGccCode);
    if (runsAgain)
        TRY(prepareSecondRun(program, preload));
    int startup[2];
    if (pipe2(startup, O_CLOEXEC) != 0)
        return fail(FERRY_FAILED, "cannot run %s: %m", program);
    int error = spawnDevice(program, runsAgain ? preload : NULL, pluginPath, startup[1], memory);
    close(startup[1]);
    /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): no request can be made until then */
    while (read(startup[0], &unused, 1) < 0 && errno == EINTR)
        ;
    close(startup[0]);
    return error ? fail(FERRY_FAILED, "cannot run %s: %s", program, strerror(error)) : FERRY_OK;
}

Status startDeviceProcess(const char *pluginPath)
{
    SharedFile memory = createSharedFile();
    bool isMapped = (memory.descriptor >= 0 || memory.segment >= 0) && mapViews(memory);
    int error = errno;
    if (memory.segment >= 0)
        shmctl(memory.segment, IPC_RMID, NULL); /* takes effect when the last process has let go of it */
    if (!isMapped)
        return fail(FERRY_FAILED,
                    "cannot reserve addresses for device memory: %s; `ulimit -v` must be unlimited, and so must "
                    "`ulimit -f` or else kernel.shmmax",
                    strerror(error));
    prepareChannel(CHANNEL);
    hasStarted = true;
    Status status = spawnAndAwaitDevice(pluginPath, memory);
    if (memory.descriptor >= 0)
        close(memory.descriptor);
    return status;
}

bool hasDeviceStarted(void)
{
    return hasStarted;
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
    sendMessage(&CHANNEL->toDevice, isReal ? REPLY_RECORDED : REPLY_HARMLESS);
}

static Message awaitAnswer(Channel *channel)
{
    if (pollBriefly(&channel->toProgram))
        return channel->toProgram.message;
    for (bool isAlive = true;;) {
        struct timespec deadline;
        clock_gettime(CLOCK_MONOTONIC, &deadline);
        deadline.tv_sec += isAlive;
        /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): callers lock in order to take turns */
        if (sem_clockwait(&channel->toProgram.isPosted, CLOCK_MONOTONIC, &deadline) == 0)
            return channel->toProgram.message;
        if (!isAlive)
            return TELL_NOTHING;
        isAlive = pthread_mutex_trylock(&channel->whileAlive) == EBUSY;
    }
}

Status ask(Message request)
{
    Channel *channel = CHANNEL;
    enterChecker();
    takeClosings(channel);
    leaveChecker();
    sendMessage(&channel->toDevice, request);
    Message answer = awaitAnswer(channel);
    for (; answer == TELL_FAULT; answer = awaitAnswer(channel))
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
