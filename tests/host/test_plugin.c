/* The CPU plugin, through the plugin interface. usage: test_plugin PLUGIN IMAGE */
#include "../programs/cause.h"

#include <ferry/plugin.h>

#include <dirent.h>
#include <dlfcn.h>
#include <elf.h>
#include <malloc.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define MIB ((size_t)1 << 20)
#define ASSERT_OK(call) assert_int_equal(call, FERRY_OK)
#define TEST(name) static void name(void **state __attribute__((unused)))

/* Exported, as -rdynamic exports a host's copy of a variable. */
__attribute__((visibility("default"))) int64_t counter = 500;

static const FerryPlugin *plugin;
static FerryDevice *devices[2];
static _Alignas(16) unsigned char original[1 << 18], edited[sizeof original];
static FerryImage image = {original, 0};

static FerryModule *load(int device, const FerryModuleSettings *settings)
{
    FerryModule *module;
    ASSERT_OK(plugin->loadImage(devices[device], &image, &module));
    if (settings)
        ASSERT_OK(plugin->startModule(module, settings));
    return module;
}

static void unload(FerryModule *module)
{
    ASSERT_OK(plugin->stopModule(module));
    ASSERT_OK(plugin->unloadImage(module));
}

static int64_t *variable(FerryModule *module, const char *name)
{
    void *address;
    size_t size;
    ASSERT_OK(plugin->findGlobal(module, name, &address, &size));
    assert_int_equal(size, sizeof(int64_t));
    return address;
}

static void launch(FerryModule *module, const char *name, FerryLaunch parameters)
{
    FerryKernel *kernel;
    uint32_t maxThreads;
    ASSERT_OK(plugin->findKernel(module, name, &kernel, &maxThreads));
    ASSERT_OK(plugin->launch(NULL, kernel, &parameters));
}

static const FerryModuleSettings plain = {.deviceCount = 2};

TEST(eachDeviceHasItsOwnGlobals)
{
    FerryModule *first = load(0, &plain), *second = load(1, &plain);
    launch(first, "count", (FerryLaunch){0});
    assert_int_equal(*variable(first, "counter"), 11);
    assert_int_equal(*variable(second, "counter"), 10);
    assert_int_equal(counter, 500);
    unload(first);
    unload(second);
}

TEST(namesOutsideTheImageAreNotFound)
{
    FerryModule *module = load(0, &plain);
    void *address;
    size_t size;
    FerryKernel *kernel;
    uint32_t maxThreads;
    assert_int_equal(plugin->findGlobal(module, "optind", &address, &size), FERRY_NOT_FOUND);
    assert_int_equal(plugin->findKernel(module, "puts", &kernel, &maxThreads), FERRY_NOT_FOUND);
    assert_int_equal(plugin->findKernel(module, "counter", &kernel, &maxThreads), FERRY_NOT_FOUND);
    unload(module);
}

TEST(constructorsAndDestructorsWaitForTheCore)
{
    int64_t exitLog = 0;
    FerryModule *module = load(1, NULL);
    assert_int_equal(*variable(module, "constructedOn"), -1);
    ASSERT_OK(plugin->startModule(module, &plain));
    assert_int_equal(*variable(module, "constructedOn"), 7);
    *variable(module, "exitLog") = (intptr_t)&exitLog;
    ASSERT_OK(plugin->stopModule(module));
    assert_int_equal(exitLog, 12);
    ASSERT_OK(plugin->unloadImage(module));
    assert_int_equal(exitLog, 12);
}

TEST(argumentsArriveInOrderAtEveryCount)
{
    FerryModule *module = load(0, &plain);
    uint64_t sum, expected = 0, words[302] = {(uintptr_t)&sum};
    for (uint32_t length = 1; length <= 300; length++) {
        words[1] = length;
        words[1 + length] = 0x100000001 * length;
        expected += length * words[1 + length];
        sum = 0;
        launch(module, "sumWeighted", (FerryLaunch){.arguments = words, .argumentCount = 2 + length});
        assert_int_equal(sum, expected);
    }
    launch(module, "sumPointed", (FerryLaunch){.arguments = words, .argumentCount = 3, .takesPointerArray = true});
    assert_int_equal(sum, words[1] + words[2]);
    unload(module);
}

TEST(indirectCallsUseTheirModulesTable)
{
    static const FerryIndirectCall calls[] = {{10, 110}, {20, 120}, {30, 130}};
    FerryModule *with = load(0, &(FerryModuleSettings){2, calls, 3}), *without = load(0, &plain);
    for (uint64_t host = 5; host <= 35; host += 5) {
        uint64_t function = host, word = (uintptr_t)&function;
        launch(without, "translate", (FerryLaunch){.arguments = &word, .argumentCount = 1});
        assert_int_equal(function, host);
        launch(with, "translate", (FerryLaunch){.arguments = &word, .argumentCount = 1});
        assert_int_equal(function, host % 10 ? host : host + 100);
    }
    unload(with);
    unload(without);
}

static int countFiles(void)
{
    int count = 0;
    DIR *directory = opendir("/proc/self/fd");
    while (directory && readdir(directory))
        count++;
    assert_true(directory && closedir(directory) == 0);
    return count;
}

static size_t memoryInUse(const char *field)
{
    size_t kibibytes = 0;
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status) && !kibibytes)
        if (strncmp(line, field, strlen(field)) == 0)
            kibibytes = strtoul(line + strlen(field), NULL, 10);
    assert_true(status && fclose(status) == 0 && kibibytes);
    return kibibytes << 10;
}

static void cycle(int times)
{
    for (int i = 0; i < times; i++) {
        FerryModule *module = load(0, &plain);
        assert_int_equal((*variable(module, "counter"))++, 10);
        unload(module);
    }
}

TEST(loadingAndUnloadingLeavesNothing)
{
    FerryModule *kept = load(0, &plain);
    *variable(kept, "counter") = 99;
    cycle(50);
    int files = countFiles();
    size_t heap = mallinfo2().uordblks, mapped = memoryInUse("VmSize:");
    cycle(2000);
    assert_int_equal(countFiles(), files);
    assert_in_range(mallinfo2().uordblks, 0, heap + 8192);
    assert_in_range(memoryInUse("VmSize:"), 0, mapped + MIB);
    unload(kept);
}

TEST(aProgramMayCloseEveryDescriptor)
{
    FerryModule *first = load(0, &plain);
    *variable(first, "counter") = 99;
    closefrom(STDERR_FILENO + 1);
    cycle(1);
    int own = dup(STDERR_FILENO);
    unload(first);
    assert_int_equal(close(own), 0);
}

static Elf64_Ehdr *copyImage(void)
{
    return memcpy(edited, original, image.size);
}

TEST(otherKindsOfImageAreRefused)
{
    ASSERT_OK(plugin->checkImage(0, &image));
    copyImage()->e_machine = EM_AARCH64;
    assert_int_equal(plugin->checkImage(0, &(FerryImage){edited, image.size}), FERRY_UNSUPPORTED);
    assert_non_null(strstr(lastCause, "not x86-64"));
    copyImage()->e_type = ET_REL;
    assert_int_equal(plugin->checkImage(0, &(FerryImage){edited, image.size}), FERRY_UNSUPPORTED);
    assert_non_null(strstr(lastCause, "not a shared object"));
}

/* The core has checked this much before a plugin sees an image. */
static bool segmentsFit(const Elf64_Ehdr *header)
{
    const Elf64_Phdr *segments = (const Elf64_Phdr *)(edited + header->e_phoff);
    for (int i = 0; i < header->e_phnum; i++)
        if (segments[i].p_offset > image.size || segments[i].p_filesz > image.size - segments[i].p_offset)
            return false;
    return true;
}

static size_t damageOneByte(const Elf64_Ehdr *header, unsigned *seed)
{
    const Elf64_Phdr *first = (const Elf64_Phdr *)(edited + header->e_phoff), *dynamic = first;
    while (dynamic->p_type != PT_DYNAMIC)
        dynamic++;
    size_t offset = rand_r(seed) % 4 ? sizeof *header + rand_r(seed) % (first->p_filesz - sizeof *header)
                                     : dynamic->p_offset + rand_r(seed) % dynamic->p_filesz;
    edited[offset] ^= 1U << rand_r(seed) % 8;
    return offset;
}

static int loadInChild(const FerryImage *damaged)
{
    pid_t child = fork();
    if (child == 0) {
        signal(SIGSEGV, SIG_DFL);
        signal(SIGBUS, SIG_DFL);
        alarm(20);
        FerryModule *module;
        if (plugin->loadImage(devices[0], damaged, &module) == FERRY_OK)
            plugin->unloadImage(module);
        _exit(0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    return status;
}

TEST(damagedTablesNeverCrashTheLoader)
{
    unsigned seed = 1;
    int refused = 0, crashed = 0;
    for (int round = 0; round < 1500; round++) {
        const Elf64_Ehdr *header = copyImage();
        size_t offset = damageOneByte(header, &seed);
        FerryImage damaged = {edited, image.size};
        if (!segmentsFit(header))
            continue;
        if (plugin->checkImage(0, &damaged) != FERRY_OK) {
            refused++;
        } else if (loadInChild(&damaged) != 0) {
            print_error("crash after changing byte %#zx from %#x to %#x\n", offset, original[offset], edited[offset]);
            crashed++;
        }
    }
    assert_int_equal(crashed, 0);
    assert_in_range(refused, 100, 1400);
}

TEST(aSmallProgramGetsSmallPages)
{
    void *arena;
    size_t before = memoryInUse("RssAnon:");
    ASSERT_OK(plugin->allocate(devices[1], FERRY_MEMORY_DEVICE, 4 * MIB, &arena));
    ((volatile char *)arena)[2 * MIB] = 1;
    assert_in_range(memoryInUse("RssAnon:"), 0, before + MIB);
    ASSERT_OK(plugin->release(devices[1], FERRY_MEMORY_DEVICE, arena, 4 * MIB));
}

TEST(blocksAreAlignedAndGivenBack)
{
    static const size_t sizes[] = {1, 257, 4096, MIB / 8 - 1, MIB / 8, 4 * MIB, 9 * MIB + 1};
    size_t before = memoryInUse("VmSize:");
    void *block;
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++) {
        for (FerryMemoryKind kind = FERRY_MEMORY_DEVICE; kind <= FERRY_MEMORY_MANAGED; kind++) {
            ASSERT_OK(plugin->allocate(devices[0], kind, sizes[i], &block));
            assert_int_equal((uintptr_t)block % 256, 0);
            memset(block, 1, sizes[i]);
            ASSERT_OK(plugin->release(devices[0], kind, block, sizes[i]));
        }
    }
    assert_in_range(memoryInUse("VmSize:"), 0, before + MIB);
    assert_int_equal(plugin->allocate(devices[0], FERRY_MEMORY_DEVICE, SIZE_MAX, &block), FERRY_OUT_OF_MEMORY);
    assert_int_equal(plugin->allocate(devices[0], FERRY_MEMORY_DEVICE, SIZE_MAX / 4, &block), FERRY_OUT_OF_MEMORY);
}

static bool setUp(const char *pluginPath, const char *imagePath)
{
    static const FerryCore core = {.fail = recordCause, .debug = print_error};
    FILE *file = fopen(imagePath, "r");
    if (!file)
        return false;
    image.size = fread(original, 1, sizeof original, file);
    fclose(file);
    void *library = dlopen(pluginPath, RTLD_NOW);
    if (!library)
        return false;
    plugin = ((typeof(ferryPlugin) *)dlsym(library, "ferryPlugin"))();
    int deviceCount;
    return plugin->start(&core, &deviceCount) == FERRY_OK &&
           plugin->openDevice(0, &(FerryDeviceSettings){.number = 6}, &devices[0]) == FERRY_OK &&
           plugin->openDevice(1, &(FerryDeviceSettings){.number = 7}, &devices[1]) == FERRY_OK;
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(eachDeviceHasItsOwnGlobals),
        cmocka_unit_test(namesOutsideTheImageAreNotFound),
        cmocka_unit_test(constructorsAndDestructorsWaitForTheCore),
        cmocka_unit_test(argumentsArriveInOrderAtEveryCount),
        cmocka_unit_test(indirectCallsUseTheirModulesTable),
        cmocka_unit_test(loadingAndUnloadingLeavesNothing),
        cmocka_unit_test(aProgramMayCloseEveryDescriptor),
        cmocka_unit_test(otherKindsOfImageAreRefused),
        cmocka_unit_test(damagedTablesNeverCrashTheLoader),
        cmocka_unit_test(aSmallProgramGetsSmallPages),
        cmocka_unit_test(blocksAreAlignedAndGivenBack),
    };
    if (argc != 3 || !setUp(argv[1], argv[2])) {
        fputs("usage: test_plugin PLUGIN IMAGE\n", stderr);
        return 2;
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
