#include "cli/bind.h"

#include "cli/commands.h"
#include "cli/nearness.h"
#include "cli/tree.h"
#include "device/plugins.h"

#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

/* Without the number of ranks, this many may share a device. */
enum { UNKNOWN_SHARE = 1024 };

typedef struct {
    int count;
    FerryDeviceInfo info[MAX_DEVICES];
} Devices;

void preparePlugins(void)
{
    readOptions();
    char *directory = pathInTree("lib/ferry");
    setPluginDirectory(directory);
    free(directory);
}

/* A program numbers the devices of this plugin first. */
static void listFirstDevices(Devices *devices)
{
    for (PluginKind kind = 0; kind < PLUGIN_COUNT && devices->count == 0; kind++) {
        const Plugin *plugin = getPlugin(kind);
        for (int ordinal = 0; ordinal < plugin->deviceCount && devices->count < MAX_DEVICES; ordinal++)
            devices->count += plugin->calls->describeDevice(ordinal, &devices->info[devices->count]) == FERRY_OK;
    }
}

/* The ranks of a node start at different times, and know nothing of each other's cores. So a place is a name among the
 * system's abstract sockets, which one process has at a time, and which outlives no process. Returns its descriptor. */
static int takePlace(const char *name, int number)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "ferry-bind/%u/%s/%d", getuid(), name, number);
    int place = socket(AF_UNIX, SOCK_STREAM, 0);
    bool isTaken = place >= 0 && bind(place, (struct sockaddr *)&address, sizeof address) == 0;
    if (!isTaken)
        close(place);
    return isTaken ? place : -1;
}

/* Among the devices that are near, or else among those that are not. Negative if none has that place free. */
static int takeDevice(const Devices *devices, const bool *isNear, bool wantsNear, int rank, int place)
{
    for (int step = 0; step < devices->count; step++) {
        int device = (rank + step) % devices->count;
        bool isTaken = isNear[device] == wantsNear && takePlace(devices->info[device].uid, place) >= 0;
        if (isTaken)
            return device;
    }
    return -1;
}

/* Every device has the same number of places, and as many as there are ranks left over have one more. The turns for
 * those are negative places of the first device, so that a job on other devices has its own. */
static int shareEvenly(const Devices *devices, const bool *isNear, bool wantsNear, LocalRank rank)
{
    int share = rank.count ? rank.count / devices->count : UNKNOWN_SHARE;
    int device = -1, leftOver = -1;
    for (int place = 0; place < share && device < 0; place++)
        device = takeDevice(devices, isNear, wantsNear, rank.number, place);
    for (int at = 0; at < rank.count % devices->count && device < 0 && leftOver < 0; at++)
        leftOver = takePlace(devices->info->uid, -1 - at);
    if (leftOver >= 0)
        device = takeDevice(devices, isNear, wantsNear, rank.number, share);
    if (leftOver >= 0 && device < 0)
        close(leftOver);
    return device;
}

/* Slurm's --gpu-bind and --gpus-per-task show each rank some of the node's GPUs. */
static bool maySeeOnlySome(const Devices *devices)
{
    bool isGpu = *devices->info->pciAddress;
    return isGpu && (getenv("CUDA_VISIBLE_DEVICES") || getenv("ROCR_VISIBLE_DEVICES"));
}

static Binding chooseAmong(const Devices *devices)
{
    Binding binding = {.deviceCount = devices->count, .rank = findLocalRank()};
    if (devices->count == 0)
        return binding;
    Nearness nearness = findNearDevices(devices->info, devices->count);
    /* A rank's number decides only if all ranks choose among the same devices. */
    bool mustAgree = !nearness.areAllNear || nearness.dependsOnCores || maySeeOnlySome(devices);
    binding.device = mustAgree ? shareEvenly(devices, nearness.isNear, true, binding.rank) : -1;
    binding.isNear = binding.device >= 0 && !nearness.areAllNear;
    if (binding.device < 0 && !nearness.areAllNear)
        binding.device = shareEvenly(devices, nearness.isNear, false, binding.rank);
    /* Also if other jobs have the places. */
    if (binding.device < 0)
        binding.device = binding.rank.number % devices->count;
    return binding;
}

Binding chooseDevice(void)
{
    static Devices devices;
    listFirstDevices(&devices);
    return chooseAmong(&devices);
}

static bool isLauncher(const char *program)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "srun", "aprun", "prterun", "orterun"};
    const char *name = basename(program);
    for (size_t at = 0; at < COUNT_OF(launchers); at++)
        if (strcspn(name, ".") == strlen(launchers[at]) && strncmp(name, launchers[at], strlen(launchers[at])) == 0)
            return true;
    return false;
}

/* In a process of its own, because a driver that has started does not survive the program's fork or exec. */
static const Devices *listApart(bool onlyCpuDevices)
{
    Devices *devices = mmap(NULL, sizeof *devices, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    pid_t child = devices == MAP_FAILED ? -1 : fork();
    if (child < 0)
        err(EXIT_FAILURE, "cannot list the devices for --bind");
    if (child == 0) {
        close(STDERR_FILENO); /* the program will complain of the same settings */
        preparePlugins();
        options.plugins = onlyCpuDevices ? 1 << PLUGIN_HOST : options.plugins;
        if (options.offload != OFFLOAD_DISABLED)
            listFirstDevices(devices);
        _exit(EXIT_SUCCESS);
    }
    int status = 0;
    waitpid(child, &status, 0);
    if (status != 0)
        errx(EXIT_FAILURE, "listing the devices for --bind crashed; try `ferry devices`");
    return devices;
}

static void setNumber(const char *variable, int number)
{
    char *text = formatText("%d", number);
    if (setenv(variable, text, 1) != 0)
        err(EXIT_FAILURE, "cannot set %s", variable);
    free(text);
}

bool bindProgram(char *const *command, bool onlyCpuDevices)
{
    if (isLauncher(command[0])) {
        usageError("--bind works inside each rank, so put the launcher first: %s ... ferry ... --bind PROGRAM",
                   command[0]);
        return false;
    }
    const Devices *devices = listApart(onlyCpuDevices);
    if (devices->count == 0)
        return true;
    setNumber("OMP_DEFAULT_DEVICE", chooseAmong(devices).device);
    /* A program that has only CPU code needs a device of that number too. */
    enum { USUAL_CPU_DEVICES = 4 };
    if (devices->count > USUAL_CPU_DEVICES && !getenv("FERRY_HOST_DEVICES"))
        setNumber("FERRY_HOST_DEVICES", devices->count);
    return true;
}
