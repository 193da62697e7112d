/* Kernels that call the host as LLVM's C library for GPUs does. WARP is the GPU's number of lanes. */
#include "check.h"

#ifndef WARP
#define WARP 64
#endif
#include "client.h"

#define VALUES        \
    {                 \
        int number;   \
        double real;  \
        int width;    \
        char *first;  \
        char *none;   \
        char *second; \
        long large;   \
    }
typedef struct VALUES Aligned;
typedef struct __attribute__((packed)) VALUES Packed;

static void prints(void)
{
    int result = 0;
    printf("before\n");
#pragma omp target map(tofrom : result)
    {
        const char *format = "%d %.1Lf [%*s] %s %s %ld 100%%\n";
        char *lengthy = "a string that is too long for the first packet, and for the second one too, so that it takes "
                        "three of them to reach the host";
        result = printFromTwoLanes(PRINTF, format, &(Aligned){-1, 2.5, 4, "ab", NULL, lengthy, 1L << 40}, "lane %d\n",
                                   &(int){2});
        printFromTwoLanes(PACKED_PRINTF, "no values\n", NULL, format, &(Packed){-1, 2.5, -4, "ab", NULL, "", 7});
        beginCall(WRITE_LINE, 2);
        sendMessages((Message){"line", 4}, (Message){"", 0});
        beginCall(WRITE_ERROR, 1);
        sendMessages((Message){"error\n", 6}, (Message){0});
        callWithWord(FLUSH, 2);
    }
    printf("after %d\n", result);
}

static void allocates(void)
{
    uint64_t small = 0, slab = 0, huge = 1;
#pragma omp target map(tofrom : small, slab, huge)
    {
        small = callWithWord(MALLOC, 24);
        slab = callWithWord(MALLOC, 2 << 20);
        huge = callWithWord(MALLOC, 1ULL << 50);
    }
    CHECK(small && slab && slab % (2 << 20) == 0 && !huge);
    uint64_t (*bytesAllocated)(void) =
        (uint64_t (*)(void))dlsym(dlopen("libhsa-runtime64.so.1", RTLD_LAZY), "testDriverBytesAllocated");
    uint64_t before = bytesAllocated();
#pragma omp target
    {
        ((char *)slab)[(2 << 20) - 1] = *(char *)small = 1;
        callWithWord(FREE, small);
        beginCall(FREE, 1);
        packetOf(0)[0] = slab;
        handOver();
    }
    CHECK(bytesAllocated() + (2 << 20) < before);
}

static void endWith(uint32_t call)
{
    printf("buffered\n");
#pragma omp target
    {
        callWithWord(call, 0);
        packetOf(0)[0] = 7;
        handOver();
    }
    printf("survived\n");
}

static void exits(void)
{
    endWith(EXIT);
}

static void aborts(void)
{
    endWith(ABORT);
}

static void opensFile(void)
{
    endWith(FOPEN);
}

int main(int argc, char **argv)
{
    beginChecks(argc, argv);
    RUN(prints);
    RUN(allocates);
    RUN(exits);
    RUN(aborts);
    RUN(opensFile);
    return endChecks();
}
