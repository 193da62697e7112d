/* OpenACC's routines that choose and describe devices. The CPU device stands in for whichever kind of GPU a program
 * asks for, so that one which was written for a GPU runs unchanged. */
#include "abi/exports.h"
#include "device/async.h"
#include "gcc/calls.h"
#include "gcc/images.h"
#include "gcc/objects.h"
#include "gcc/openacc.h"
#include "gcc/openmp.h"
#include "mapping/rules.h"
#include "runtime/hostcode.h"
#include "support/log.h"

#include <strings.h>

typedef struct {
    int32_t number; /* kept while the host is current */
    bool isHost;
    bool isSet;
    uint8_t gpuType; /* that the program has asked for, or zero */
} Choice;

static THREAD_LOCAL Choice current;
/* A thread starts with the latest choice of any, as on other runtimes. */
static _Alignas(sizeof(uint64_t)) Choice latest;

static bool readIsHostType(void)
{
    static const char *const types[] = {"host", "", "default", "not_host", "nvidia", "radeon"};
    const char *type = options.accDeviceType + strspn(options.accDeviceType, " \t");
    size_t length = strcspn(type, " \t\r\n");
    for (size_t at = 0; at < COUNT_OF(types); at++)
        if (strlen(types[at]) == length && strncasecmp(type, types[at], length) == 0)
            return at == 0;
    say("ACC_DEVICE_TYPE=%s is not host, not_host, nvidia or radeon, and is ignored", options.accDeviceType);
    return false;
}

static Choice initial;

static void readInitialChoice(void)
{
    initial = (Choice){readDeviceNumber("ACC_DEVICE_NUM", options.accDeviceNumber, firstDefaultDevice()),
                       readIsHostType(), true, 0};
}

static Choice initialChoice(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, readInitialChoice);
    return initial;
}

static COLD void makeFirstChoice(void)
{
    __atomic_load(&latest, &current, __ATOMIC_ACQUIRE);
    if (!current.isSet)
        current = initialChoice();
}

static ALWAYS_INLINE Choice currentChoice(void)
{
    if (UNLIKELY(!current.isSet))
        makeFirstChoice();
    return current;
}

int currentAccDevice(void)
{
    Choice choice = currentChoice();
    if (LIKELY(!choice.isHost && (unsigned)choice.number < MAX_DEVICES && LOAD(targets[choice.number])))
        return choice.number;
    /* OpenACC leaves larger numbers to the runtime. They wrap round, so that a rank's number always serves. */
    return choice.isHost || choice.number < 0 || countTargets() == 0 ? INITIAL_DEVICE : choice.number % countTargets();
}

Target *requireAccTarget(const char *routine, const void *callSite)
{
    noteCaller(callSite);
    Target *target = countTargets() ? requireTarget(currentAccDevice(), routine) : NULL;
    if (target && isGpu(&target->device) && turnToDevice(&target->device) != FERRY_OK)
        abandonRoutine(routine);
    return target;
}

static bool isHostType(int type, const char *routine)
{
    if (type == ACC_DEVICE_CURRENT || type == ACC_DEVICE_NONE)
        return currentChoice().isHost || countTargets() == 0;
    if (type == ACC_DEVICE_DEFAULT)
        return initialChoice().isHost || countTargets() == 0;
    if (type != ACC_DEVICE_HOST && type != ACC_DEVICE_NOT_HOST && type != ACC_DEVICE_NVIDIA &&
        type != ACC_DEVICE_RADEON) {
        fail(FERRY_FAILED, "%d is not a device type", type);
        abandonRoutine(routine);
    }
    return type == ACC_DEVICE_HOST;
}

static void choose(int number, int type, const char *routine)
{
    Choice choice = currentChoice();
    choice.isHost = isHostType(type, routine);
    if (!choice.isHost && countTargets() == 0) {
        fail(FERRY_FAILED, "there are no devices: %s", whyNoTargets());
        abandonRoutine(routine);
    }
    choice.number = choice.isHost ? choice.number : number;
    if (type == ACC_DEVICE_NVIDIA || type == ACC_DEVICE_RADEON)
        choice.gpuType = (uint8_t)type;
    current = choice;
    __atomic_store(&latest, &choice, __ATOMIC_RELEASE);
}

static int countAccDevices(int type)
{
    bool hasNone = type == ACC_DEVICE_NONE || (type == ACC_DEVICE_RADEON && findRunner() == RUNNER_NVIDIA);
    return hasNone ? 0 : isHostType(type, "acc_get_num_devices") ? 1 : countTargets();
}
SERVE(acc_get_num_devices, countAccDevices);

static void setDeviceType(int type)
{
    choose(currentChoice().number, type, "acc_set_device_type");
}
SERVE(acc_set_device_type, setDeviceType);

static void setDeviceNumber(int number, int type)
{
    choose(number < 0 ? initialChoice().number : number, type, "acc_set_device_num");
    /* MPI and cuBLAS may come before the first construct, and they use the GPU whose context is current. */
    if (findRunner() == RUNNER_NVIDIA)
        requireAccTarget("acc_set_device_num", __builtin_return_address(0));
}
SERVE(acc_set_device_num, setDeviceNumber);

static int getDeviceType(void)
{
    if (isHostType(ACC_DEVICE_CURRENT, NULL))
        return ACC_DEVICE_HOST;
    return findRunner() == RUNNER_NVIDIA ? ACC_DEVICE_NVIDIA : currentChoice().gpuType ?: ACC_DEVICE_NOT_HOST;
}
SERVE(acc_get_device_type, getDeviceType);

static int getDeviceNumber(int type)
{
    return isHostType(type, "acc_get_device_num") ? 0 : currentChoice().number;
}
SERVE(acc_get_device_num, getDeviceNumber);

static int isOnDevice(int type)
{
    return type == ACC_DEVICE_NONE || (type == ACC_DEVICE_HOST) == (findRunningDevice() < 0);
}
SERVE(acc_on_device, isOnDevice);

static void initialize(int type)
{
    choose(currentChoice().number, type, "acc_init");
    requireAccTarget("acc_init", __builtin_return_address(0));
}
SERVE(acc_init, initialize);

static void unmapEverything(Target *target, const void *callSite)
{
    waitForAccQueue(target, ALL_QUEUES, NO_QUEUE, callSite);
    Construct *construct = openConstruct(&(Site){.kind = CONSTRUCT_EXIT_DATA, .callSite = callSite}, target);
    construct->gcc = accTraits(ACC_ASYNC_SYNC, "acc_shutdown");
    construct->gccDirective = NULL;
    FOR_EACH_HIT (hit, &target->table.byBegin) {
        Sighting seen;
        if (sight(entryOf(hit), &seen) && !isPermanent(seen.state))
            addItem(construct, seen.host.begin, seen.host.end - seen.host.begin, 0, NULL, MAP_DELETE);
    }
    executeData(construct, NULL);
}

static void shutDown(int type)
{
    for (int number = 0; !isHostType(type, "acc_shutdown") && number < countTargets(); number++)
        if (LOAD(targets[number]->isStarted))
            unmapEverything(targets[number], __builtin_return_address(0));
}
SERVE(acc_shutdown, shutDown);

/* Null for the host, and for a device that does not exist. */
static const Target *findDescribed(int number, int type)
{
    return isHostType(type, "acc_get_property") ? NULL
                                                : peekTarget(type == ACC_DEVICE_CURRENT ? currentAccDevice() : number);
}

static size_t getProperty(int number, int type, int property)
{
    const Target *target = findDescribed(number, type);
    if (!target || (property != ACC_PROPERTY_MEMORY && property != ACC_PROPERTY_FREE_MEMORY))
        return 0;
    Device *device = requireDevice(target->device.number, "acc_get_property");
    return property == ACC_PROPERTY_MEMORY ? device->info.memoryBytes : measureRoomForProgram(device);
}
SERVE(acc_get_property, getProperty);

static const char *getTextProperty(int number, int type, int property)
{
    static const char *const vendors[] = {
        [FERRY_VENDOR_CPU] = "Ferry", [FERRY_VENDOR_NVIDIA] = "NVIDIA", [FERRY_VENDOR_AMD] = "AMD"};
    const Target *target = findDescribed(number, type);
    if (!target && !isHostType(type, "acc_get_property_string"))
        return NULL;
    if (property == ACC_PROPERTY_NAME)
        return target ? target->device.info.name : "host";
    if (property == ACC_PROPERTY_VENDOR)
        return vendors[target ? target->device.info.vendor : FERRY_VENDOR_CPU];
    return property == ACC_PROPERTY_DRIVER ? "Ferry " FERRY_VERSION : NULL;
}
SERVE(acc_get_property_string, getTextProperty);
