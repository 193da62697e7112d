/* Uses the HSA double directly. The first two cases use it rightly, and each of the others breaks one rule. */
#include "../gpu/support.h"

#include <hsa/hsa.h>
#include <hsa/hsa_ext_amd.h>

#define CHECK_HSA(call) CHECK_EQUAL(call, HSA_STATUS_SUCCESS)

enum { RING = 64, FENCES = HSA_FENCE_SCOPE_SYSTEM << 9 | HSA_FENCE_SCOPE_SYSTEM << 11, BARRIER_BIT = 1 << 8 };

/* The explicit and hidden arguments of the kernel below. */
typedef struct {
    uint64_t environment;
    int *value;
    uint32_t blocks[3];
    uint16_t threads[3], remainders[3];
    uint64_t unused[5];
    uint16_t dimensions;
    char rest[190];
} Arguments;

/* Only puts a kernel in the images. */
void increment(int *value)
{
#pragma omp target is_device_ptr(value)
    ++*value;
}

static hsa_agent_t agents[2]; /* the CPU, then the GPU */
static hsa_amd_memory_pool_t pools[6];
static hsa_executable_t executable;
static hsa_queue_t *ring;
static int *host, *onDevice;
static Arguments *arguments;
static hsa_kernel_dispatch_packet_t packet;

static hsa_status_t addAgent(hsa_agent_t agent, void *count)
{
    agents[(*(int *)count)++] = agent;
    return HSA_STATUS_SUCCESS;
}

static hsa_status_t addPool(hsa_amd_memory_pool_t pool, void *count)
{
    pools[(*(int *)count)++] = pool;
    return HSA_STATUS_SUCCESS;
}

static void *allocateIn(int pool, size_t size)
{
    void *address;
    CHECK_HSA(hsa_amd_memory_pool_allocate(pools[pool], size, 0, &address));
    CHECK_HSA(hsa_amd_agents_allow_access(1, &agents[1], NULL, address));
    return address;
}

static hsa_signal_t newSignal(void)
{
    hsa_signal_t signal;
    CHECK_HSA(hsa_signal_create(1, 0, NULL, &signal));
    return signal;
}

static void await(hsa_signal_t signal)
{
    CHECK_EQUAL(hsa_signal_wait_scacquire(signal, HSA_SIGNAL_CONDITION_EQ, 0, UINT64_MAX, HSA_WAIT_STATE_BLOCKED), 0);
}

static hsa_signal_t upload(const int *from, const hsa_signal_t *after)
{
    hsa_signal_t done = newSignal();
    CHECK_HSA(hsa_amd_memory_async_copy(onDevice, agents[1], from, agents[0], sizeof *from, !!after, after, done));
    return done;
}

static hsa_signal_t dispatch(void)
{
    packet.completion_signal = newSignal();
    uint64_t index = hsa_queue_add_write_index_relaxed(ring, 1);
    ((hsa_kernel_dispatch_packet_t *)ring->base_address)[index % RING] = packet;
    hsa_signal_store_screlease(ring->doorbell_signal, (hsa_signal_value_t)index);
    return packet.completion_signal;
}

static uint64_t loadKernel(void)
{
    size_t size;
    const void *image = readImage(&size);
    hsa_code_object_reader_t reader;
    hsa_executable_symbol_t symbol;
    char name[256];
    uint64_t object;
    snprintf(name, sizeof name, "%s.kd", getenv("TEST_KERNEL"));
    CHECK_HSA(hsa_code_object_reader_create_from_memory(image, size, &reader));
    CHECK_HSA(hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_NEAR, NULL, &executable));
    CHECK_HSA(hsa_executable_load_agent_code_object(executable, agents[1], reader, NULL, NULL));
    CHECK_HSA(hsa_executable_freeze(executable, NULL));
    CHECK_HSA(hsa_executable_get_symbol_by_name(executable, name, &agents[1], &symbol));
    CHECK_HSA(hsa_executable_symbol_get_info(symbol, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT, &object));
    return object;
}

static void setUp(void)
{
    int agentCount = 0, poolCount = 0;
    CHECK_HSA(hsa_init());
    CHECK_HSA(hsa_iterate_agents(addAgent, &agentCount));
    for (int i = 0; i < agentCount; i++)
        CHECK_HSA(hsa_amd_agent_iterate_memory_pools(agents[i], addPool, &poolCount));
    CHECK_HSA(hsa_queue_create(agents[1], RING, HSA_QUEUE_TYPE_MULTI, NULL, NULL, UINT32_MAX, UINT32_MAX, &ring));
    host = allocateIn(0, sizeof *host);
    arguments = allocateIn(1, sizeof *arguments);
    onDevice = allocateIn(3, sizeof *onDevice);
    *host = 0;
    *arguments = (Arguments){.value = host, .blocks = {1, 1, 1}, .threads = {256, 1, 1}, .dimensions = 1};
    packet = (hsa_kernel_dispatch_packet_t){HSA_PACKET_TYPE_KERNEL_DISPATCH | FENCES,
                                            1,
                                            256,
                                            1,
                                            1,
                                            0,
                                            256,
                                            1,
                                            1,
                                            .group_segment_size = 4096,
                                            .kernel_object = loadKernel(),
                                            .kernarg_address = arguments};
}

static void onlyAwaitedWorkRuns(void)
{
    dispatch();
    await(dispatch());
    CHECK_EQUAL(*host, 1);
}

static void barrierBitWaitsForEarlierPackets(void)
{
    dispatch();
    packet.header |= BARRIER_BIT;
    await(dispatch());
    CHECK_EQUAL(*host, 2);
}

static void pageableSource(void)
{
    upload(&(int){0}, NULL);
}

static void accessNotAllowed(void)
{
    CHECK_HSA(hsa_amd_agents_allow_access(1, &agents[0], NULL, host));
    upload(host, NULL);
}

static void stagingReusedEarly(void)
{
    hsa_signal_t done = upload(host, NULL);
    *host = 1;
    await(done);
}

static void freedUnderACopy(void)
{
    hsa_signal_t done = upload(host, NULL);
    CHECK_HSA(hsa_amd_memory_pool_free(onDevice));
    await(done);
}

static void signalReusedEarly(void)
{
    hsa_signal_t first = upload(host, NULL);
    upload(host, &first);
    await(first);
    hsa_signal_store_relaxed(first, 1);
}

static void argumentsReusedEarly(void)
{
    hsa_signal_t done = dispatch();
    arguments->value = onDevice;
    await(done);
}

static void argumentsInOrdinaryMemory(void)
{
    packet.kernarg_address = memcpy(allocateIn(0, sizeof *arguments), arguments, sizeof *arguments);
    dispatch();
}

static void wrongHiddenArgument(void)
{
    arguments->blocks[0] = 2;
    dispatch();
}

static void missingFences(void)
{
    packet.header &= ~FENCES;
    dispatch();
}

static void overfullQueue(void)
{
    for (int i = 0; i <= RING; i++)
        dispatch();
}

static void unloadedUnderAKernel(void)
{
    hsa_signal_t done = dispatch();
    CHECK_HSA(hsa_executable_destroy(executable));
    await(done);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    chosenCase = argv[1];
    setUp();
    RUN(onlyAwaitedWorkRuns);
    RUN(barrierBitWaitsForEarlierPackets);
    RUN(pageableSource);
    RUN(accessNotAllowed);
    RUN(stagingReusedEarly);
    RUN(freedUnderACopy);
    RUN(signalReusedEarly);
    RUN(argumentsReusedEarly);
    RUN(argumentsInOrdinaryMemory);
    RUN(wrongHiddenArgument);
    RUN(missingFences);
    RUN(overfullQueue);
    RUN(unloadedUnderAKernel);
    return endChecks();
}
